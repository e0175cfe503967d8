"""Time as the core sees it: always passed in, never read."""

from datetime import UTC, datetime
from typing import NamedTuple

_LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


class Moment(NamedTuple):
    wall: float
    """Seconds since the epoch, for timestamps."""
    watched: float
    """Seconds that logwatch has spent watching, for timers. It survives restarts and stands still during downtime."""


def utc_time(wall: float) -> datetime:
    """A log may show any time at all, so one that a calendar cannot hold becomes the nearest that it can."""
    return datetime.fromtimestamp(min(max(wall, 0.0), _LATEST), UTC)


def rfc3339(wall: float) -> str:
    return utc_time(wall).isoformat(timespec="milliseconds").replace("+00:00", "Z")
