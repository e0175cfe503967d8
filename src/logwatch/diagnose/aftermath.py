"""What a log says after an error: did the same run go on, has a new one begun, or was that its last breath?"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from logwatch.diagnose.firmness import FATAL, LOGGED, PRINTED, SHRUGGED, UNCAUGHT, carries_on
from logwatch.parse.prefixes import split_prefix
from logwatch.parse.progress import UNCOUNTED, Reading, read_progress
from logwatch.support.lazy import lazy

Outcome = Literal["went on", "perhaps rerun", "rerun"]

BUFFER_BYTES = 16384
"""More than Python holds back from a redirected stdout, and flushes as it dies."""
_LONG_WAY = 200
"""Lines of ordinary output: more than any error's message."""
UNRELATED_LINES = 30
"""More than most errors' messages."""
START_UP_LINES = 8
_STEPS_AFTER_CAUGHT = 10
"""A program may also catch an error, print it, exit and flush a few."""
_MOST_SERIES = 8

_DEBRIS = lazy(
    r"frame #|Thread 0x|Exception |Stack \(|Extension modules|[-=*_~^#]{3}|\[[WEF][\d ]|[WEF]\d{4} |wandb:|\++ |srun: "
    r"|CUDA kernel errors|For debugging|Compile with|Search for|Set the env|Failures:|Root Cause|\[\d+\]:$|Last error"
    r"|\S{1,200} FAILED$|\S{1,100} \[\d+\] \S{0,200} ?NCCL |[│╭╰]|.{0,60}Killing subprocess"
)
_NOT_LETTERS = lazy(r"[^A-Za-z]+")


class Aftermath(Struct, omit_defaults=True):
    """Tallies of the root's own file. A line that was sampled stands for those skipped before it."""

    marks: dict[str, tuple[float, int]] = {}
    """The position that each loop had reached."""
    unconfirmed: list[str] = []
    """Loops that have not been heard from since the error."""
    banners: list[str] = []
    ordinary: int = 0
    """Lines since the last error that are neither progress nor the debris of a crash."""
    start_up: int = 0
    """Ordinary lines before progress resumed."""
    advances: int = 0
    steps: int = 0
    volume: int = 0
    fell_back: Literal["", "a little", "to the start"] = ""
    greeted: bool = False
    """The file's opening line has come again."""
    resumed: bool = False
    """A loop from before the error has been heard from, or there was none."""
    handled: bool = False
    finished: bool = False
    finite_loss: bool = False

    def error_seen(self, firmness: int) -> None:
        self.ordinary, self.handled, self.finite_loss = 0, False, False
        if firmness > LOGGED:
            self.start_up = self.advances = self.steps = self.volume = 0

    def read(self, text: str, body: str, weight: int, firmness: int, patterns: Sequence[Any]) -> bool:
        """False if the line says nothing either way."""
        if not body or _DEBRIS.match(body):
            return False
        if self.ordinary < 2 and not self.advances and firmness < FATAL and carries_on(body):
            self.handled = True
        if reading := read_progress(body, patterns):
            self._advance(reading, weight, len(text))
            return True
        if self.banners and _shape(body[:200]) in self.banners:
            self.greeted = True
        if body[0] not in " \t":
            self.ordinary += weight
            self.start_up += weight if self.advances < 2 else 0
        return True

    def _advance(self, reading: Reading, weight: int, length: int) -> None:
        series, position = reading.series, reading.position
        mark = self.marks.get(series)
        if series in self.unconfirmed:
            self.unconfirmed.remove(series)
            self.resumed = True
            # A bar or an epoch's counter that has come to its end starts again in the same run.
            if mark and position < mark and not reading.chore and mark[1] != reading.total:
                self.fell_back = "to the start" if sum(position) <= sum(mark) / 2 else "a little"
        if mark or len(self.marks) < _MOST_SERIES:
            self.marks[series] = position
        if reading.loss is not None and math.isfinite(reading.loss):
            self.finite_loss = True
        # A dying process draws its bars once more, so the first sight of one shows nothing.
        if series == UNCOUNTED or (position > mark if mark else not series.startswith("bar")):
            self.advances += 1
            self.steps += weight
            self.volume += weight * (length + 1)

    def outcome(self, firmness: int, importing: bool, launcher_reported: bool) -> Outcome | None:
        if firmness <= SHRUGGED:
            return "went on" if self.advances or self.finished or self.ordinary >= _LONG_WAY else None
        if self.handled:
            firmness = LOGGED
        restarted = self.fell_back if firmness > LOGGED else ""
        if self.greeted or restarted:
            moving = self.advances >= (1 if self.greeted else 2)
            if launcher_reported or (moving and (self.greeted or restarted == "to the start")):
                return "rerun"
            return "rerun" if self.volume > BUFFER_BYTES else "perhaps rerun"
        if firmness == LOGGED or (importing and firmness < FATAL):
            if self.advances >= 2 or self.finished or self.ordinary >= _LONG_WAY:
                return "went on"
        elif firmness == PRINTED and (
            self.finished or self.steps >= _STEPS_AFTER_CAUGHT or self.ordinary >= 2 * _LONG_WAY
        ):
            return "went on"
        same_run = firmness == UNCAUGHT and self.resumed and self.start_up < START_UP_LINES
        if self.advances >= 2 and (self.volume > BUFFER_BYTES or (same_run and self.finished)):
            return "went on" if same_run else "rerun"
        if firmness >= UNCAUGHT and self.advances >= 2 and (launcher_reported or self.start_up >= START_UP_LINES):
            return "perhaps rerun"
        return None


def aftermath_of(opening: list[str], recent: list[str], patterns: Sequence[Any]) -> tuple[Aftermath, int | None]:
    """Set out from the lines before an error. Also returns the last step among them."""
    aftermath, last_step = Aftermath(), None
    for text in recent:
        reading = _reading_in(text, tuple(patterns))
        if reading and (reading.series in aftermath.marks or len(aftermath.marks) < _MOST_SERIES):
            aftermath.marks[reading.series] = reading.position
            last_step = last_step if reading.step is None or reading.chore else reading.step
    aftermath.unconfirmed = list(aftermath.marks)
    aftermath.resumed = not aftermath.marks
    bodies = [split_prefix(text)[1][:200] for text in opening if not _reading_in(text, tuple(patterns))]
    # An indented line is no greeting, but part of a report that the log began in the middle of.
    shapes = [_shape(body) for body in bodies if not body.startswith((" ", "\t"))]
    # What several ranks print, a slow one may still print after a fast one has failed.
    aftermath.banners = [shape for shape in shapes[:3] if len(shape) >= 12 and shapes.count(shape) == 1]
    return aftermath, last_step


@lru_cache(maxsize=64)  # Errors in quick succession have much the same lines before them.
def _reading_in(text: str, patterns: tuple[Any, ...]) -> Reading | None:
    return read_progress(split_prefix(text)[1], patterns)


@lru_cache(maxsize=256)
def _shape(text: str) -> str:
    return _NOT_LETTERS.sub("", text)
