"""Whether an error belongs to the incident in hand, or comes after its end."""

from logwatch.diagnose.aftermath import UNRELATED_LINES
from logwatch.diagnose.case import Case
from logwatch.diagnose.evidence import Sighting
from logwatch.diagnose.firmness import LOGGED, PRINTED, SHRUGGED, UNCAUGHT
from logwatch.diagnose.precedence import BARE_SUMMARY, NAMED_SYMPTOM, strength
from logwatch.diagnose.selection import EXIT, LAUNCH
from logwatch.diagnose.source import Source
from logwatch.model.batch import Line

_FEW_LINES = 3


def announces_rerun(case: Case, source: Source, line: Line) -> bool:
    """A launcher starts again in the file in which the failure was."""
    if source.origin.source != case.root.origin.source or (case.firmness <= LOGGED and case.status == "pending"):
        return False
    reported_again = EXIT in line.signals and line.index != source.index and case.launchers.restarted(line.text)
    return LAUNCH in line.signals or reported_again


def carried_on_before(case: Case, sighting: Sighting) -> bool:
    """The pending error was survived: the job got as far as another."""
    rule, root, between = sighting.rule, case.root, case.aftermath.ordinary
    if sighting.trace and sighting.trace.start == root.chain and (case.firmness > SHRUGGED or not sighting.trace.said):
        return False
    if case.firmness <= SHRUGGED:
        bare_summary = rule.role == "symptom" and strength(rule) <= BARE_SUMMARY
        return sighting.firmness > SHRUGGED and not (bare_summary and between == 0)
    if case.lapsed or case.bad_losses or sighting.origin.source != root.origin.source or rule.id == root.rule.id:
        return False
    if (rule.role == "symptom" and strength(rule) < NAMED_SYMPTOM) or rule.category == "collective_timeout":
        return False  # It may be just what that error did to the other ranks.
    if sighting.firmness < UNCAUGHT or (case.firmness > PRINTED and not root.importing):
        return False
    rival = rule.role == "cause" and rule.category != root.rule.category and strength(rule) >= strength(root.rule)
    return between >= (_FEW_LINES if rival and root.chain is None else UNRELATED_LINES)


def starts_new_run(case: Case, sighting: Sighting) -> bool:
    """Errors from the other ranks and nodes of the old run may still be arriving."""
    if _dies_again(case, sighting):
        return True
    if not case.lapsed:
        return False
    rule, rank, aftermath = sighting.rule, sighting.rank, case.aftermath
    late_starter = rank is not None and bool(case.ranks) and rank not in case.ranks
    if late_starter and aftermath.greeted and not aftermath.fell_back:
        return False
    return rule.role != "symptom" or rule.id == case.root.rule.id


def _dies_again(case: Case, sighting: Sighting) -> bool:
    """A process dies only once."""
    trace, root, between = sighting.trace, case.root, case.aftermath.ordinary
    if trace is None or not trace.frames or sighting.firmness < UNCAUGHT or trace.start == root.chain:
        return False
    if sighting.origin.source != root.origin.source:
        return False
    if sighting.rank is not None:
        return sighting.rank in case.buried or (between >= UNRELATED_LINES and sighting.rank in case.crashed)
    if sighting.speaker.task is not None and not case.launchers.torchrun:
        return sighting.speaker.task in case.buried
    if not case.launchers.reported or trace.location is None or sighting.rule.role == "symptom":
        return False
    return between >= (1 if case.launchers.torchrun and sighting.rule.id != root.rule.id else _FEW_LINES)
