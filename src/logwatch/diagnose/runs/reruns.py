"""Recognises in a log that the job has started again since its incident. These functions change nothing."""

from logwatch.diagnose.entities.after_error import UNRELATED_LINES
from logwatch.diagnose.entities.incident import IncidentState
from logwatch.diagnose.entities.log import LogContext
from logwatch.diagnose.incidents.survival import FEW_LINES
from logwatch.model.batch import Line
from logwatch.parse.errors import ErrorLine
from logwatch.parse.levels import FATAL, LOGGED, UNCAUGHT
from logwatch.parse.signals import EXIT, LAUNCH


def launcher_starts_again(incident: IncidentState, log: LogContext, line: Line) -> bool:
    """Only the log that holds the root counts, since the logs of a run are read in no set order."""
    if log.origin.source != incident.root.origin.source or (incident.level <= LOGGED and not incident.confirmed):
        return False
    if LAUNCH in line.signals:
        return True
    return EXIT in line.signals and line.index != log.index and incident.ranks.launchers.is_second_report(line.text)


def is_from_new_run(incident: IncidentState, error: ErrorLine) -> bool:
    """Errors from the other ranks and nodes of the old run may still be arriving, so it takes good evidence."""
    if _dies_again(incident, error):
        return True
    if not incident.may_be_over:
        return False
    reporting, after = incident.ranks.reporting, incident.after_error
    late_starter = error.rank is not None and bool(reporting) and error.rank not in reporting
    if late_starter and after.banner_repeated and not after.fell_back:
        return False
    return error.rule.role != "symptom" or error.rule.id == incident.root.rule.id


def _dies_again(incident: IncidentState, error: ErrorLine) -> bool:
    """A process dies only once, so a second death is that of its successor."""
    trace, root, ranks, between = error.trace, incident.root, incident.ranks, incident.after_error.ordinary_lines
    if trace is None or not trace.frames or error.level < UNCAUGHT or trace.start == root.chain:
        return False
    if error.origin.source != root.origin.source:
        return False
    if error.rank is not None:
        # A process may print its traceback twice, but PyTorch's hook does not print one on each side of new steps.
        apart = between >= UNRELATED_LINES or (trace.level == FATAL and incident.after_error.advances >= 2)
        return error.rank in ranks.crashed_before_exit or (apart and error.rank in ranks.crashed)
    if error.prefix.task is not None and not ranks.launchers.torchrun:
        return error.prefix.task in ranks.crashed_before_exit
    if not ranks.launchers.reported or trace.location is None or error.rule.role == "symptom":
        return False
    return between >= (1 if ranks.launchers.torchrun and error.rule.id != root.rule.id else FEW_LINES)
