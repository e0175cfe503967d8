"""Adds to a case what each of its lines shows: ranks, frames, times, and launchers' reports."""

from collections.abc import Sequence
from typing import Any

from logwatch.diagnose.aftermath import UNRELATED_LINES, aftermath_of
from logwatch.diagnose.case import LASTING_NAN, Case
from logwatch.diagnose.evidence import Sighting, evidence_of, place_of
from logwatch.diagnose.firmness import FATAL, LOGGED, SHRUGGED, UNCAUGHT, carries_on
from logwatch.diagnose.hardware import JOINABLE
from logwatch.diagnose.peers import add_rank
from logwatch.diagnose.place import Place
from logwatch.diagnose.precedence import LOST_PEER, strength
from logwatch.diagnose.roster import stated_world_size
from logwatch.diagnose.selection import EXIT, NCCL_WORK, SUMMARY
from logwatch.diagnose.source import Source
from logwatch.diagnose.stamps import stamp_in, stamp_of_epoch
from logwatch.diagnose.tracebacks import Trace
from logwatch.model.batch import Line
from logwatch.parse.prefixes import Speaker, default_group_rank, nccl_process, split_prefix
from logwatch.parse.progress import read_progress

_MESSAGE_LINES = 4
_SHUTDOWN_LINES = 200
"""After the end of training, peers and background threads lose each other as they exit."""
_MOST_STAMP_SEARCHES = 200


def replace_root(case: Case, source: Source, sighting: Sighting) -> None:
    """A kernel's assertion has no frame and no rank, but the error that it displaces may have both."""
    old = case.root
    if old.rule.role != "symptom":
        case.location = case.location or old.location
        case.witness = case.witness or (old.place if old.place.named else None)
    case.root = evidence_of(sighting, source.context())


def set_out(case: Case, source: Source, sighting: Sighting, patterns: Sequence[Any], wall: float | None) -> None:
    """Start from a new root, which was written at `wall` if that is known."""
    root, text = case.root, sighting.line.text
    if sighting.firmness == SHRUGGED:
        return  # Any step will end it, so what came before does not matter; and healthy jobs are full of these.
    case.bad_losses = int(_is_bad_loss(sighting))
    before = [*source.recent, text] if case.bad_losses else source.recent
    case.aftermath, last_step = aftermath_of(source.opening, before, patterns)
    case.last_step = case.last_step if last_step is None else last_step
    case.world_size = case.world_size or stated_world_size([*source.opening, *source.recent])
    just_finished = source.finished_at is not None and root.index - source.finished_at <= _SHUTDOWN_LINES
    if just_finished and (root.rule.role == "symptom" or (sighting.trace and sighting.trace.in_worker)):
        case.aftermath.finished = True
    if root.rule.category in JOINABLE:
        own = stamp_of_epoch(wall) if wall else stamp_in(text)
        earlier = own or next(filter(None, map(stamp_in, reversed(source.recent))), None)
        root.stamps, root.dated = [earlier] if earlier else [], own is not None


def add_detail(case: Case, sighting: Sighting, patterns: Sequence[Any]) -> None:
    """Take from a lesser error what the root does not show."""
    root, trace, text = case.root, sighting.trace, sighting.line.text
    extend_message(case, sighting.line, sighting.speaker)
    wants_time = not root.dated and case.count < _MOST_STAMP_SEARCHES and root.rule.category in JOINABLE
    if wants_time and (stamp := stamp_in(text)):
        root.stamps, root.dated = [*root.stamps, stamp], True
    if sighting.rule.role == "symptom":
        return
    if root.place.host is None and sighting.rule.id == root.rule.id and len(case.ranks) < 2 and sighting.rank is None:
        process = nccl_process(text)  # NCCL's own report of the same error says where it was.
        root.place = root.place.filled_from(Place(host=process[0], gpu=process[2])) if process else root.place
    may_name = sighting.speaker.key or sighting.rank is not None or "ank" in text or "TP" in text or "ANK" in text
    if may_name and case.witness is None and not root.place.named:
        place = place_of(sighting, {})
        case.witness = place if place.named else None
    if trace and not case.location and (sighting.rank is None or root.place.rank in (None, sighting.rank)):
        case.location = trace.location
    if case.bad_losses and _is_bad_loss(sighting):
        count_bad_loss(case, text, 1, patterns)


def read_stack(case: Case, trace: Trace) -> None:
    if trace.innermost_first:
        case.location = case.location or trace.location  # faulthandler prints the stack after the signal.
    elif trace.firmness > SHRUGGED:
        case.aftermath.handled = False  # Whatever it said, it has not coped.


def count_bad_loss(case: Case, text: str, times: int, patterns: Sequence[Any]) -> None:
    if case.bad_losses >= LASTING_NAN:
        return
    reading = read_progress(split_prefix(text)[1], patterns)
    if reading and any(reading.position):
        if case.aftermath.marks.get(reading.series) == reading.position:
            return  # Another rank's line for the same step.
        case.aftermath.marks[reading.series], times = reading.position, 1
    case.bad_losses = min(LASTING_NAN, case.bad_losses + times)
    if case.bad_losses == LASTING_NAN:
        case.status = "failed"


def tally(case: Case, sighting: Sighting) -> None:
    line, rule, rank, level = sighting.line, sighting.rule, sighting.rank, sighting.firmness
    trace = sighting.trace
    case.count += 1
    case.moves = 0
    timeout = rule.category == "collective_timeout"
    if rank is None and EXIT not in line.signals:
        rank = default_group_rank(line.text) if timeout else None
        rank = sighting.speaker.task if rank is None and not case.launchers.torchrun else rank
    if timeout:
        case.peers.read_timeout(line.text, rank)
    if rank is not None:
        add_rank(case.ranks, rank)
        if level >= UNCAUGHT and trace and trace.frames:
            add_rank(case.crashed, rank)
        if rule.category == "comm_error" and strength(rule) <= LOST_PEER:
            add_rank(case.peers.disconnected, rank)
    if level > case.firmness:
        case.firmness = level
    if level == FATAL or (level == UNCAUGHT and rule.role == "cause" and not case.root.importing):
        case.status = "failed"
    if sighting.origin.source == case.root.origin.source:
        case.aftermath.error_seen(level)
        case.aftermath.finished &= rule.role == "symptom" or level <= LOGGED or bool(trace and trace.in_worker)
        if level == LOGGED and case.status == "pending" and not trace:
            case.aftermath.handled = carries_on(line.text)


def read_reports(case: Case, source: Source, line: Line, speaker: Speaker) -> None:
    """Read what launchers and watchdogs say of the ranks."""
    root, signals = case.root, line.signals
    if NCCL_WORK in signals:
        rank = speaker.rank if speaker.rank is not None else default_group_rank(line.text)
        if rank is not None:
            case.peers.read_work(line.text, rank)
    if SUMMARY in signals:
        case.launchers.read_summary(line.text, source.recent)
    if EXIT not in signals:
        return
    if case.firmness > LOGGED or (case.firmness > SHRUGGED and case.aftermath.ordinary < UNRELATED_LINES):
        case.firmness, case.status, case.aftermath.handled = FATAL, "failed", False
    if (place := case.launchers.read_exit(line.text, source.recent)) is not None:
        if (root.index, root.text) == (line.index, line.text):
            root.place = place.filled_from(Place(host=source.origin.host))
        elif root.place.is_surely(place):
            root.place = root.place.filled_from(place)
    if case.launchers.reported and case.crashed:
        case.buried |= case.crashed
        case.crashed = set()


def extend_message(case: Case, line: Line, speaker: Speaker) -> None:
    """A message may run on for some lines after the one that decides."""
    root = case.root
    if not 0 < line.index - root.index <= _MESSAGE_LINES or speaker.key != root.speaker or len(root.context) > 40:
        return
    if line.text.strip() and not line.signals:
        root.context.append(line.text[:300])


def _is_bad_loss(sighting: Sighting) -> bool:
    return sighting.rule.category == "numerics" and sighting.firmness == LOGGED and sighting.trace is None
