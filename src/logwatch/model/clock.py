"""Time as the core sees it: always passed in, never read."""

from datetime import UTC, datetime
from typing import NamedTuple


class Moment(NamedTuple):
    wall: float
    """Seconds since the epoch, for timestamps."""
    watched: float
    """Seconds that logwatch has spent watching, for timers. It survives restarts and stands still during downtime."""


def rfc3339(wall: float) -> str:
    return datetime.fromtimestamp(wall, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
