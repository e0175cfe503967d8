"""Turns observations into incidents. It does no I/O, and is given the time."""

from logwatch.diagnose.diagnoser import Diagnoser
from logwatch.diagnose.settings import Settings

__all__ = ["Diagnoser", "Settings"]
