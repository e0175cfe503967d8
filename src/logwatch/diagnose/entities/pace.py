"""Learns how long a job may stay quiet, and reads its gauges, from the last lines that it has written."""

import math
import zlib
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from logwatch.diagnose.entities.trend import LossTrend, SpeedTrend
from logwatch.parse.announcements import announced
from logwatch.parse.progress import UNCOUNTED, Reading, read_progress
from logwatch.support.lazy import lazy
from logwatch.support.regex import Regex

Doing = Literal["", "steps", "pause", "other", "end"]

SHORTEST_WAIT = 120.0
UNKNOWN_WORK_WAIT = 300.0
"""The least wait after a line that is not progress."""
ANNOUNCED_WAIT = 1800.0
"""The wait after the job has said that it evaluates, saves or compiles, until it has shown how long that takes."""
_WIDER_INTERVAL = {1: 100, 5: 100, 10: 1000, 20: 200, 50: 500, 100: 1000}
"""Scripts log each of their first few steps, up to one of these, and from then on only one in so many."""

_MOST_WORDINGS = 32
_NOT_WORDS = lazy(r"[\d\W]+")


class Pace(Struct):
    """Times are on the run's own clock."""

    step: int | None = None
    loss: str | None = None
    """It is kept as text, since JSON has no NaN."""
    accuracy: float | None = None
    updated: float | None = None
    """When the step last moved, in seconds since the epoch."""
    last_line: str = ""
    progress_line: str = ""
    """The last one that showed training. It is not stored."""
    fingerprint: int = 0
    """A hash of the latest lines, which may be shown to us again. It is not stored."""
    doing: Doing = ""
    stepped: bool = False
    """It has got past its start-up."""

    series: str = ""
    total: int | None = None
    position: tuple[float, int] = (-1.0, -1)
    restarts_count: bool = False
    """Its counter starts again, as a bar does each epoch."""
    last_epoch: bool = False
    fell_back: bool = False
    """Its last move was backwards, and not for a new epoch."""
    bad_losses: int = 0

    moves: int = 0
    """How many times it has been seen to make progress."""
    moved_at: float = 0.0
    wrote_at: float = 0.0
    per_step: float = 0.0
    stride: int = 0
    """Steps between the last two progress lines that were seen."""
    usual_gap: float = 0.0
    longest_gap: float = 0.0
    pauses: dict[int, float] = {}
    """The longest silence after each wording of an announcement."""

    trend_series: str = ""
    """The loop whose speed and loss are followed."""
    other_readings: int = 0
    """How many progress lines in a row have come from some other loop."""
    speed: SpeedTrend = field(default_factory=SpeedTrend)
    losses: LossTrend = field(default_factory=LossTrend)

    def read(
        self, latest: tuple[str, ...], patterns: Sequence[Regex], at: float, wall: float, timed: bool
    ) -> Reading | None:
        """Return the reading if the job has moved. Unless `timed`, the lines are old and serve only the gauges."""
        if hash(latest) == self.fingerprint:
            return None
        was_doing, line_before = self.doing, self.last_line
        self.fingerprint, self.last_line = hash(latest), latest[-1][:400]
        reading, doing = self._newest_reading(latest, patterns)
        moved = reading is not None and (
            (reading.position, reading.series) != (self.position, self.series)
            if reading.series != UNCOUNTED
            else not doing
        )
        if reading and moved:
            self._move(reading, at, wall, timed)
            at_reading = self._doing_at(reading)
            self.doing = "end" if at_reading == "end" else doing or at_reading
        elif was_doing != "end":
            self.doing = doing if self.stepped and doing else was_doing
        if not timed or was_doing == "pause":
            self.speed.start = None  # The time since the last step says nothing about the speed of a step.
        if timed:
            if self.moves > moved:
                self._learn(at - self.wrote_at, was_doing, line_before, moved)
            self.wrote_at = at
        return reading if moved else None

    def assume_moved(self, at: float) -> None:
        """Start the wait again, since the job may have moved without our seeing it."""
        self.moved_at = self.wrote_at = at

    def allowed_silence(self) -> float:
        """Seconds of silence after which the job has stalled."""
        wait = max(SHORTEST_WAIT, _with_margin(self.usual_gap), 1.5 * self.longest_gap)
        if self.doing == "pause":
            shown = self.pauses.get(_wording(self.last_line))
            return max(wait, ANNOUNCED_WAIT if shown is None else max(UNKNOWN_WORK_WAIT, _with_margin(shown)))
        if self.doing == "other":
            wait = max(wait, UNKNOWN_WORK_WAIT)
        step = self.position[1]
        if (
            step in _WIDER_INTERVAL
            and self.stride < step
            and not self.series.startswith("bar")
            and not self.restarts_count
        ):
            wait = max(wait, min(ANNOUNCED_WAIT, 1.5 * self.per_step * _WIDER_INTERVAL[step]))
        return wait

    def _newest_reading(self, latest: Sequence[str], patterns: Sequence[Regex]) -> tuple[Reading | None, Doing]:
        """The last line that shows training, and what it and the lines after it say that the job is doing."""
        doing: Doing = ""
        for number in range(len(latest) - 1, -1, -1):
            text = latest[number]
            reading = read_progress(text, patterns)
            if reading and (reading.auxiliary or self._is_inner_bar(reading)):
                reading = None
            if doing != "end" and (reading is None or reading.loss is None):
                doing = announced(text) or doing or ("other" if reading is None and text.strip() else "")
            if reading:
                reading = self._with_neighbour(reading, latest[:number], patterns)
                self._update_gauges(reading)
                self.progress_line = text[:400]
                return reading, doing
        return None, doing

    def _is_inner_bar(self, reading: Reading) -> bool:
        """Whether it is an evaluation's bar, drawn while the longer one of the training waits."""
        if not (self.total and reading.total and reading.series[:3] == self.series[:3] == "bar"):
            return False
        return reading.total < self.total and 0 < self.position[1] < self.total

    def _update_gauges(self, reading: Reading) -> None:
        if reading.loss is not None:
            self.loss = repr(reading.loss)
        if reading.accuracy is not None:
            self.accuracy = reading.accuracy
        if reading.step is not None:
            self.step = reading.step
        elif reading.epoch is not None and reading.epoch.is_integer():
            only_epochs = self.step is None or self.step == self.position[0]
            self.step = int(reading.epoch) if only_epochs else self.step

    def _with_neighbour(self, newest: Reading, earlier: Sequence[str], patterns: Sequence[Regex]) -> Reading:
        """Some trainers print the step and the loss on separate lines."""
        if newest.loss is None:
            for text in reversed(earlier):
                if "oss" in text and (other := read_progress(text, patterns)) and other.loss is not None:
                    return newest if other.auxiliary else replace(newest, loss=other.loss)
        elif newest.step is None and (newest.epoch is None or "'epoch'" in self.last_line or newest.epoch % 1):
            for text in reversed(earlier):
                if (other := read_progress(text, patterns)) and other.step is not None and not other.auxiliary:
                    return replace(other, loss=newest.loss)
        return newest

    def _move(self, reading: Reading, at: float, wall: float, timed: bool) -> None:
        position, before = reading.position, self.position
        self.fell_back = False
        if reading.series == self.series:
            steps = position[1] - before[1]
            self.restarts_count |= position[1] < before[1] / 2 and (
                position[0] > before[0] or reading.total is not None
            )
            self.fell_back = position < before and not reading.series.startswith("bar")
            if steps > 0 and timed and self.moves:
                self.per_step, self.stride = (at - self.moved_at) / steps, steps
        if reading.loss is not None:
            self.bad_losses = 0 if math.isfinite(reading.loss) else self.bad_losses + 1
        if reading.epochs is not None:
            self.last_epoch = position[0] >= reading.epochs
        self.stepped |= position[1] > 0 or reading.loss is not None or position[0] > before[0] >= 0
        if reading.series != UNCOUNTED:
            self.series, self.total, self.position = reading.series, reading.total, position
        self.updated = wall
        if timed:
            self.moves, self.moved_at = self.moves + 1, at

    def _doing_at(self, reading: Reading) -> Doing:
        if reading.step is None:
            return "end" if self.last_epoch and reading.loss is not None else "steps"
        # Loops that count from 0 end one short of their total.
        if reading.total is None or reading.step < reading.total - (not reading.series.startswith("bar")):
            return "steps"
        return "pause" if (self.restarts_count or reading.epoch is not None) and not self.last_epoch else "end"

    def _learn(self, quiet: float, was_doing: Doing, line_before: str, moved: bool) -> None:
        if was_doing in ("pause", "end"):
            wording = _wording(line_before)
            if wording in self.pauses or len(self.pauses) < _MOST_WORDINGS:
                self.pauses[wording] = max(quiet, self.pauses.get(wording, 0.0))
            return
        self.longest_gap = max(self.longest_gap, quiet)
        if moved:
            rate = 1 if not self.usual_gap else 1 / 4 if quiet > self.usual_gap else 1 / 8
            self.usual_gap += (quiet - self.usual_gap) * rate


def _with_margin(seconds: float) -> float:
    """Short waits vary by several times their length, long ones by a part of it."""
    return seconds + min(3 * seconds, max(240, seconds / 2))


def _wording(text: str) -> int:
    return zlib.crc32(_NOT_WORDS.sub("", text).encode(errors="replace"))
