"""What the clock does to an incident: settles it, ends it when the job moves on, and closes it when all is quiet."""

import math

from logwatch.diagnose.aftermath import START_UP_LINES, UNRELATED_LINES
from logwatch.diagnose.case import Case
from logwatch.diagnose.firmness import FATAL, LOGGED
from logwatch.diagnose.ledger import Ledger
from logwatch.diagnose.rhythm import ANNOUNCED_WAIT
from logwatch.diagnose.watch import Watch
from logwatch.parse.progress import Reading

SETTLE_SECONDS = 60.0
CLOSE_SECONDS = 900.0
"""Longer than NCCL's watchdog takes to add its symptoms."""
FORGET_SECONDS = 86400.0
_LAST_WORDS_SECONDS = 1.0
"""What is left in a pipe arrives after its writer has gone."""
_FLUSH_SECONDS = 30.0
"""Dying ranks flush their buffered steps within this long."""


def check_case(ledger: Ledger, case: Case, watch: Watch | None, at: float) -> float:
    """Do what is due at `at`, on the workload's timer, and return when the next thing will be."""
    if case.status == "pending":
        if at < (due := _settling_time(case, watch)):
            return due
        if case.shrugged_off:
            ledger.close(case, "recovered")
            return math.inf
        case.status = "failed"
        ledger.touch(case)
    if case.held_open:
        return math.inf
    wait = CLOSE_SECONDS
    if case.stalled and not case.closed:
        wait = 0.0 if watch is None or watch.left else FORGET_SECONDS
    if at < case.error_at + wait:
        return case.error_at + wait
    if not (case.closed and case.lapsed):
        case.lapsed = True
        ledger.close(case, "failed")
    if at < case.error_at + FORGET_SECONDS:
        return case.error_at + FORGET_SECONDS
    ledger.cases.remove(case.key)
    return math.inf


def job_moved(ledger: Ledger, case: Case, watch: Watch, reading: Reading, at: float) -> None:
    """The job has just printed a new step."""
    if case.stalled:
        if not watch.rhythm.stepped:
            return
        rerun = watch.rhythm.fell_back or case.lapsed
    elif case.bad_losses and case.firmness <= LOGGED:
        if reading.loss is None or at <= case.error_at:
            return
        if not math.isfinite(reading.loss):
            case.error_at = at
            return
        rerun = watch.rhythm.fell_back
    else:
        # What a dying process flushes comes at once. Steps that keep coming are a live one's.
        if at - case.error_at < 1:
            return
        case.moves += 1
        many, late = case.moves >= 3, at - case.error_at >= _FLUSH_SECONDS
        if not ((many and late) if case.firmness >= FATAL else (many or late)):
            return
        started_up = case.plainly_fatal and case.aftermath.start_up >= START_UP_LINES
        rerun = case.firmness >= FATAL or case.lapsed or started_up
    if rerun:
        ledger.retire(case)
    else:
        ledger.close(case, "recovered")


def is_last_word(case: Case) -> bool:
    """Nothing that the log holds after a pending error suggests that the job is alive."""
    if case.plainly_fatal:
        return case.moves < 2  # One burst of steps may be its flush.
    if case.shrugged_off or case.moves:
        return False
    aftermath = case.aftermath
    return aftermath.ordinary < START_UP_LINES and (case.bad_losses > 0 or not aftermath.advances)


def _settling_time(case: Case, watch: Watch | None) -> float:
    if watch is None:
        return case.error_at + SETTLE_SECONDS
    if watch.left or (watch.writer == "gone" and case.plainly_fatal):
        return watch.written_at + _LAST_WORDS_SECONDS
    if case.plainly_fatal or case.lapsed:
        return max(case.error_at, watch.rhythm.moved_at) + SETTLE_SECONDS
    starting_up = case.root.importing and (case.aftermath.ordinary > 0 or watch.writer == "alive")
    if case.shrugged_off or starting_up:
        return case.error_at + FORGET_SECONDS  # The next step may be many minutes away.
    if case.bad_losses >= 3 and (case.last_seen or 0) - (case.first_seen or 0) >= SETTLE_SECONDS:
        return case.error_at
    lived_on = case.aftermath.ordinary >= (
        UNRELATED_LINES if case.root.chain or case.root.rule.role != "symptom" else 1
    )
    if lived_on and not case.bad_losses:
        return watch.written_at + ANNOUNCED_WAIT  # This silence has some other reason.
    return watch.written_at + max(SETTLE_SECONDS, 2 * watch.rhythm.usual_gap)
