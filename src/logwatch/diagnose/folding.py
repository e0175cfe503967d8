"""Folds a job's errors into one incident for each failure, by content and order alone."""

import math
from collections.abc import Sequence
from typing import Any

from logwatch.diagnose import gathering
from logwatch.diagnose.aftermath import START_UP_LINES, Outcome
from logwatch.diagnose.case import Case, digest
from logwatch.diagnose.evidence import Sighting, evidence_of
from logwatch.diagnose.firmness import FATAL, IGNORED, LOGGED, SHRUGGED
from logwatch.diagnose.ledger import Ledger
from logwatch.diagnose.precedence import displaces
from logwatch.diagnose.runs import announces_rerun, carried_on_before, starts_new_run
from logwatch.diagnose.selection import FINISH, LAUNCH
from logwatch.diagnose.settings import Settings
from logwatch.diagnose.source import Source
from logwatch.diagnose.tracebacks import Trace
from logwatch.model.batch import Line
from logwatch.parse.prefixes import Speaker, split_prefix
from logwatch.parse.progress import read_progress
from logwatch.rulebook import Rule, Rulebook

MOST_SURVIVED = 100
"""A job may catch an error at every step. After this many incidents in a file, only failures are published."""
_LONE_NAN_LINES = 900
"""A single NaN that this many lines have not repeated was a passing one."""


class Folder:
    """Each method that takes a run's case returns what is that run's case afterwards."""

    def __init__(self, ledger: Ledger, rulebook: Rulebook, settings: Settings, patterns: Sequence[Any]) -> None:
        self._ledger = ledger
        self._host = settings.host
        self._patterns = patterns
        rule = rulebook.get("python.exception")
        self._any_exception = rule if rule and rule.enabled else None
        self.arrival: float | None = None
        """When the lines in hand were written, if they came to us at once."""

    def read(self, key: str, case: Case | None, source: Source, line: Line) -> Case | None:
        speaker, body = split_prefix(line.text)
        rule, signals, trace = line.rule, line.signals, None
        if source.tracebacks.traces or signals or (rule and rule.role == "generic"):
            trace, in_stack = source.tracebacks.read(line, speaker.key, body, source.recent)
            if trace and in_stack:
                source.troubled = True
                if case:
                    gathering.read_stack(case, trace)
                if rule is None or rule.certainty != "sure":
                    return case
            elif trace and rule is None and trace.exception and trace.said == 0:
                rule = self._any_exception
        if case and signals and announces_rerun(case, source, line):
            self._ledger.retire(case)
            if LAUNCH in signals:
                self._ledger.rosters.remove(source.origin.workload)  # It may run on other hosts this time.
            case = None
        if rule and (sighting := self._sight(source, line, rule, speaker, body, trace)):
            case = self._fold(key, case, source, sighting)
        elif case:
            case.aftermath.finished |= FINISH in signals
            if source.origin.source == case.root.origin.source:
                case = self._follow(case, source, line, speaker, body)
        if case and signals:
            gathering.read_reports(case, source, line, speaker)
        return case

    def read_cut_off(self, key: str, source: Source) -> None:
        """The log has ended, perhaps inside a traceback, whose exception will then never be known."""
        trace, rule, case = source.tracebacks.unfinished(), self._any_exception, self._ledger.cases.get(key)
        near_end = source.index - source.tracebacks.last_index <= 8
        source.tracebacks.traces.clear()
        if trace is None or rule is None or trace.firmness == IGNORED or not near_end:
            return
        if case and case.firmness > SHRUGGED:
            return
        text = trace.lines[0] if trace.lines else "Traceback (most recent call last):"
        speaker, line = split_prefix(text)[0], Line(text, trace.start, trace.number)
        level = SHRUGGED if "import" in trace.lead else trace.firmness_of("", generic=True)
        case = self._fold(key, case, source, Sighting(line, rule, source.origin, speaker, level, trace, speaker.rank))
        if case and trace.lines:
            case.root.context = trace.lines

    def _sight(
        self, source: Source, line: Line, rule: Rule, speaker: Speaker, body: str, trace: Trace | None
    ) -> Sighting | None:
        """None if the lines round it show that it is no error."""
        level = LOGGED
        if rule.certainty == "sure":
            level = FATAL
        elif trace and trace.exception is not None:
            level = trace.firmness_of(body, rule.role == "generic")
            if level == IGNORED:
                return None
        elif rule.category == "numerics" and (rule.id != "loss.nan" or body.count("oss") > 1):
            reading = read_progress(body, self._patterns)
            if reading and reading.loss is not None and math.isfinite(reading.loss):
                return None  # Some other figure on the line is NaN.
        source.troubled = True
        rank = speaker.rank
        if rank is None:
            rank = trace.rank if trace and trace.rank is not None else source.origin.rank
        return Sighting(line, rule, source.origin, speaker, level, trace, rank)

    def _fold(self, key: str, case: Case | None, source: Source, sighting: Sighting) -> Case | None:
        ledger, line = self._ledger, sighting.line
        if sighting.rule.certainty == "notice":
            if case:
                case.count, source.counted_in = case.count + 1, key
            return case
        if case and case.status == "pending" and carried_on_before(case, sighting):
            ledger.close(case, "recovered")
            case = None
        elif case and (case.lapsed or sighting.trace) and starts_new_run(case, sighting):
            ledger.retire(case)
            case = None
        seen = line.time or (ledger.now.wall if ledger.now else None)
        if case is None:
            place = source.origin.source, source.generation, line.index
            id = digest(self._host, key, place, source.opening, line.text)
            case = ledger.open(key, id, evidence_of(sighting, source.context()), seen)
            source.incidents += 1
            case.muted = source.incidents > MOST_SURVIVED
            gathering.set_out(case, source, sighting, self._patterns, line.time or self.arrival)
        elif sighting.firmness == SHRUGGED < case.firmness:
            return case
        elif displaces(sighting, case.root, case.launchers.reported) and not _is_after_effect(case, sighting):
            gathering.replace_root(case, source, sighting)
            gathering.set_out(case, source, sighting, self._patterns, line.time or self.arrival)
        else:
            gathering.add_detail(case, sighting, self._patterns)
        case.last_seen, source.counted_in = seen, key
        ledger.strike(case)
        gathering.tally(case, sighting)
        return case

    def _follow(self, case: Case, source: Source, line: Line, speaker: Speaker, body: str) -> Case | None:
        """Read a line of the root's file that is no error."""
        if case.stalled:
            return case  # A timer raised it, and new steps will end it.
        gathering.extend_message(case, line, speaker)
        if not case.aftermath.read(line.text, body, line.index - source.index, case.firmness, self._patterns):
            return case
        outcome = _outcome(case)
        if outcome == "went on" and not case.lapsed:
            self._ledger.close(case, "recovered")
        elif outcome in ("went on", "rerun"):
            self._ledger.retire(case)
        else:
            case.lapsed |= outcome == "perhaps rerun"
            return case
        return None


def _outcome(case: Case) -> Outcome | None:
    aftermath = case.aftermath
    outcome = aftermath.outcome(case.firmness, case.root.importing, case.launchers.reported)
    if not case.bad_losses or case.firmness > LOGGED:
        return outcome
    if aftermath.finite_loss:
        another = not aftermath.resumed and aftermath.start_up >= START_UP_LINES
        return "rerun" if another or aftermath.fell_back == "to the start" or aftermath.greeted else "went on"
    # Steps go on after a NaN, and prove nothing unless they show a loss.
    passed = case.bad_losses == 1 and aftermath.ordinary + aftermath.steps >= _LONE_NAN_LINES
    return outcome if outcome != "went on" or passed else None


def _is_after_effect(case: Case, sighting: Sighting) -> bool:
    """A rank whose collective has timed out runs on with garbage, and may fail in any way at all."""
    if sighting.rank not in case.peers.timed_out:
        return False
    return sighting.rule.category not in ("gpu_hardware", "scheduler", "collective_timeout")
