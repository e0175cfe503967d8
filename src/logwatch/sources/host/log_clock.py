"""Turns the stamps of the kernel's log records into wall-clock times.

The kernel stamps records with a clock of its own. It starts with the monotonic clock, but NTP does not steer it, so the
two can be minutes or hours apart on a node that has been up for long. User space cannot read that clock. It can only
see when a record arrives, and learn the difference from that.
"""

import time
from collections.abc import Sequence


class LogClock:
    def __init__(self, skew: float) -> None:
        self.skew = skew
        """Adding this to a record's stamp gives the monotonic time at which it was written."""
        self.caught_up = False
        self._empty_at: float | None = None
        """The monotonic time at which the log last had nothing more to read. None until it has been read through."""

    def date(self, stamps: Sequence[float], caught_up: bool) -> list[float]:
        """Return the times of the records that were just read. `caught_up` says that no more were waiting."""
        now = time.monotonic()
        booted = time.time() - now
        if self._empty_at is None:
            # A backlog keeps its spacing and the last known skew, unless that would put a record in the future.
            if stamps:
                self.skew = min(self.skew, now - max(stamps))
            written = [stamp + self.skew for stamp in stamps]
        else:
            written = [self._calibrate(stamp, self._empty_at, now) for stamp in stamps]
        self.caught_up = caught_up
        if caught_up:
            self._empty_at = now
        return [booted + moment for moment in written]

    def _calibrate(self, stamp: float, earliest: float, latest: float) -> float:
        """A live record was written between two reads, which are at most half a second apart unless we were held up."""
        if not earliest <= stamp + self.skew <= latest:
            self.skew = latest - stamp
        return stamp + self.skew
