"""Reads how far a run has come from the few lines that say so: checkpoints, the end of training, and a log's tail."""

from collections.abc import Sequence

from logwatch.diagnose.entities.log import LogContext
from logwatch.diagnose.entities.run import RunState
from logwatch.model.batch import Line
from logwatch.parse.announcements import announced
from logwatch.parse.checkpoints import read_checkpoint
from logwatch.parse.nccl import stated_world_size
from logwatch.parse.progress import Reading, read_progress
from logwatch.parse.signals import CHECKPOINT, FINISH
from logwatch.parse.stamps import Stamp, stamp_in
from logwatch.rulebook.formats import LineFormat
from logwatch.support.regex import Regex

_RATE_LINES = 50
"""In a log's tail, the rate is measured between progress lines that are at most this many lines apart."""
_STAMP_LINES = 50


class Milestones:
    def __init__(self, patterns: Sequence[Regex], formats: Sequence[LineFormat]) -> None:
        self._patterns, self._formats = patterns, formats

    def read_line(self, run: RunState, log: LogContext, line: Line) -> None:
        training = run.facts.training
        if CHECKPOINT in line.signals and not line.rule and (saving := read_checkpoint(line.text, self._formats)):
            step = saving.step
            if step is None and (found := self._last_progress([*log.context(), line.text])):
                step = found[1].step
            if step is None:  # This completes the checkpoint that was announced, if any was.
                step = training.saving_step if saving.is_complete else None
            if step is not None:
                training.saved_step = step if saving.is_complete else training.checkpoint_by(step)
                training.saving_step = None if saving.is_complete else step
        if FINISH in line.signals:
            self._move_to_last(run, log.context())
            training.finished_in = log.origin.source

    def read_tail(self, run: RunState, log: LogContext | None, lines: Sequence[str], source: str) -> None:
        """If a run has failed before in this log, the tail may hold steps of that one."""
        facts, training = run.facts, run.facts.training
        is_first_run = not run.id.rerun
        if is_first_run and log:
            facts.gpus = facts.gpus or stated_world_size(log.opening)
            first, last = _first_stamp(log.opening), _first_stamp(lines[: -_STAMP_LINES - 1 : -1])
            if first and last and (seconds := _seconds_between(first, last)):
                facts.seconds = max(facts.seconds or 0.0, seconds)
        if (is_first_run or not run.incident) and (found := self._move_to_last(run, lines)):
            number, reading = found
            if training.finished_in == source and all(announced(text) != "end" for text in lines[number:]):
                training.finished_in = None if reading.loss is not None or reading.total else source
            training.measured_rate = training.measured_rate or self._rate_by_stamps(lines, number, reading)

    def _move_to_last(self, run: RunState, lines: Sequence[str]) -> tuple[int, Reading] | None:
        training, found = run.facts.training, self._last_progress(lines)
        if found is None:
            return None
        number, reading = found
        step = int(reading.epoch or 0) if reading.step is None else reading.step
        if step > (training.step or -1):
            since = training.rate_since
            training.move(step, reading, lines[number][:400], None)
            training.rate_since = since
        return found

    def _last_progress(self, lines: Sequence[str]) -> tuple[int, Reading] | None:
        """Errors and notes also mention steps, so a line with a loss or a total is preferred."""
        bare = None
        for number in range(len(lines) - 1, -1, -1):
            reading = read_progress(lines[number], self._patterns)
            if reading is None or reading.auxiliary:
                continue
            if reading.step is not None and (reading.loss is not None or reading.total):
                return number, reading
            # The Hugging Face trainer prints the epoch beside the loss, and the step in its bar.
            counts_epochs = reading.loss is not None and reading.epoch is not None and "'epoch'" not in lines[number]
            if reading.step is not None or counts_epochs:
                if bare and bare[1].series == reading.series:
                    return bare
                bare = number, reading
        return bare

    def _rate_by_stamps(self, lines: Sequence[str], number: int, last: Reading) -> float | None:
        if last.step is None or (end := stamp_in(lines[number])) is None:
            return None
        for text in lines[max(0, number - _RATE_LINES) : number]:
            reading = read_progress(text, self._patterns)
            if reading and (reading.series, reading.epoch) == (last.series, last.epoch) and (start := stamp_in(text)):
                steps, seconds = last.step - (reading.step or 0), _seconds_between(start, end)
                return steps / seconds if steps > 0 and seconds else None
        return None


def _first_stamp(lines: Sequence[str]) -> Stamp | None:
    return next(filter(None, map(stamp_in, lines)), None)


def _seconds_between(start: Stamp, end: Stamp) -> float | None:
    seconds = end.since(start)
    return seconds if seconds is not None and seconds > 0 else None
