"""Learns a run's usual step time and loss, and notices when either has become much worse. Times are on its clock."""

import math

from msgspec import Struct

_SLOW_FACTOR = 2.3
"""Healthy runs on shared machines have been seen to take twice as long for half an hour."""
_RECOVERED_FACTOR = 1.5
_PERIODS_IN_A_WAIT = 8
_FEWEST_USUAL_PERIODS = 4
_MOST_USUAL_PERIODS = 24
_FEWEST_SLOW_PERIODS = 6
_RECOVERED_PERIODS = 3
_FEWEST_LOSSES = 20
_HIGH_FACTOR, _HIGH_MARGIN = 2.0, 1.0


class SpeedTrend(Struct):
    """The step time is measured over short periods, each of which ends at a progress line."""

    start: tuple[int, float] | None = None
    """The step and the time at which the current period began."""
    usual: list[float] = []
    """The seconds per step of the latest periods that were not slow."""
    slow_since: tuple[int, float] | None = None
    slow_periods: int = 0
    slow_seconds: float = 0.0
    slow_steps: int = 0
    normal_periods: int = 0
    """How many in a row have been about as fast as usual."""
    rank_times: dict[str, dict[int, float]] = {}
    """For each timer that the ranks print, the shortest time of each rank since the run became slow."""

    @property
    def usual_step_time(self) -> float:
        return sorted(self.usual)[len(self.usual) // 2]

    @property
    def has_recovered(self) -> bool:
        return self.normal_periods >= _RECOVERED_PERIODS

    def is_slow(self, wait: float) -> bool:
        return self.slow_periods >= _FEWEST_SLOW_PERIODS and self.slow_seconds >= wait

    def add(self, step: int, at: float, wait: float, is_reported: bool) -> None:
        """While a slowdown is reported, the usual time stays what it was before."""
        if self.start is None or step <= self.start[0]:
            self.start = step, at
            return
        steps, seconds = step - self.start[0], at - self.start[1]
        if seconds < wait / _PERIODS_IN_A_WAIT:
            return
        factor = seconds / steps / self.usual_step_time if len(self.usual) >= _FEWEST_USUAL_PERIODS else 1.0
        self.normal_periods = self.normal_periods + 1 if factor < _RECOVERED_FACTOR else 0
        if factor >= _SLOW_FACTOR:
            self.slow_since = self.slow_since or self.start
            self.slow_periods, self.slow_steps = self.slow_periods + 1, self.slow_steps + steps
            self.slow_seconds += seconds
        else:
            self.slow_since, self.slow_periods, self.slow_seconds, self.slow_steps = None, 0, 0.0, 0
            self.rank_times = {}
            if not is_reported:
                self.usual = [*self.usual[1 - _MOST_USUAL_PERIODS :], seconds / steps]
        self.start = step, at


class LossTrend(Struct):
    readings: int = 0
    smoothed: float = 0.0
    best: float | None = None
    """The lowest that the smoothed loss has been."""
    has_been_negative: bool = False
    """A loss that crosses zero, as in reinforcement learning, has no scale to compare with."""
    high_since: float | None = None
    high_readings: int = 0
    normal_readings: int = 0
    good_step: int | None = None
    good_checkpoint: int | None = None
    """These two are from the last time that the loss was near its best."""

    @property
    def has_recovered(self) -> bool:
        return self.normal_readings >= _FEWEST_LOSSES // 4

    def has_diverged(self, at: float, wait: float) -> bool:
        return self.high_since is not None and self.high_readings >= _FEWEST_LOSSES and at - self.high_since >= wait

    def add(self, loss: float, step: int | None, checkpoint: int | None, at: float) -> None:
        if not math.isfinite(loss):
            return
        self.has_been_negative |= loss < 0
        best = None if self.has_been_negative else self.best
        limit = math.inf if best is None else max(_HIGH_FACTOR * best, best + _HIGH_MARGIN)
        if loss > limit:
            self.high_since = at if self.high_since is None else self.high_since
            self.high_readings, self.normal_readings = self.high_readings + 1, 0
            return
        self.high_since, self.high_readings, self.readings = None, 0, self.readings + 1
        self.smoothed += (loss - self.smoothed) / min(self.readings, 8)
        if self.readings >= _FEWEST_LOSSES // 2:
            self.best = self.smoothed if self.best is None else min(self.best, self.smoothed)
        if best is None or loss <= (best + limit) / 2:
            self.good_step, self.good_checkpoint, self.normal_readings = step, checkpoint, self.normal_readings + 1
