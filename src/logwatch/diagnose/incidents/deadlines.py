"""What time does to an incident: silence decides and then closes it, and steps that keep coming end it."""

import math

from logwatch.diagnose.entities.after_error import START_UP_LINES, UNRELATED_LINES
from logwatch.diagnose.entities.incident import IncidentState
from logwatch.diagnose.entities.pace import ANNOUNCED_WAIT, Pace
from logwatch.diagnose.entities.run import Activity
from logwatch.diagnose.incidents import lifecycle
from logwatch.diagnose.incidents.survival import Sequel
from logwatch.diagnose.store import Store
from logwatch.parse.levels import FATAL, LOGGED
from logwatch.parse.progress import Reading

DECIDE_SECONDS = 60.0
CLOSE_SECONDS = 900.0
"""NCCL's watchdog takes less than this to add its symptoms."""
FORGET_SECONDS = 86400.0
_DRAIN_SECONDS = 1.0
"""What is left in a pipe arrives this long after its writer has gone."""
_FLUSH_SECONDS = 30.0
"""Dying ranks flush their buffered steps within this long."""


def restart_timers(store: Store, from_last_write: bool = False) -> None:
    """Start the deadlines again for each incident that has just taken an error."""
    now = store.now
    for incident in store.with_new_errors.values():
        subject = incident.subject
        if store.incidents.get(subject) is not incident:
            continue
        store.touch(incident)
        if now is None:
            continue
        store.alarms.set(subject, now.watched)
        store.recount_later(subject)
        run = store.run_of(subject)
        incident.error_at = run.clock(now) if run else now.watched
        if run and (activity := run.activity):
            activity.writer_checked_at = None
            if from_last_write:
                incident.error_at = activity.written_at
            elif incident.last_step is None:
                incident.last_step = activity.pace.step
    store.with_new_errors.clear()


def check_deadlines(store: Store, incident: IncidentState, activity: Activity | None, at: float) -> float:
    """Do what is due at `at`, on the run's clock, and return when the next thing will be."""
    if incident.phase == "pending":
        if at < (due := _decision_time(incident, activity)):
            return due
        lifecycle.decide(store, incident, confirmed=activity is not None and activity.writer_exited)
    if incident.status == "recovered" or incident.phase == "held":
        return math.inf
    wait = CLOSE_SECONDS
    if incident.is_stall and incident.is_open:
        wait = 0.0 if activity is None or activity.writer_exited else FORGET_SECONDS
    if at < incident.error_at + wait:
        return incident.error_at + wait
    if not incident.timed_out:
        lifecycle.time_out(store, incident)
    if at < incident.error_at + FORGET_SECONDS:
        return incident.error_at + FORGET_SECONDS
    lifecycle.end(store, incident, "quiet")
    return math.inf


def sequel_after_step(incident: IncidentState, pace: Pace, reading: Reading, at: float) -> Sequel | None:
    """The job has just printed a new step. Return what that shows, which the time of its arrival may decide."""
    if incident.is_stall:
        if not pace.stepped:
            return None
        rerun = pace.fell_back or incident.may_be_over
    elif incident.bad_losses and incident.level <= LOGGED:
        if reading.loss is None or at <= incident.error_at:
            return None
        if not math.isfinite(reading.loss):
            incident.error_at = at
            return None
        rerun = pace.fell_back
    else:
        # What a dying process flushes comes at once. Steps that keep coming are a live one's.
        if at - incident.error_at < 1:
            return None
        incident.moves += 1
        many, late = incident.moves >= 3, at - incident.error_at >= _FLUSH_SECONDS
        if not ((many and late) if incident.level >= FATAL else (many or late)):
            return None
        started_up = incident.looks_uncaught and incident.after_error.start_up_lines >= START_UP_LINES
        rerun = incident.level >= FATAL or incident.may_be_over or started_up
    return "rerun" if rerun else "went on"


def _decision_time(incident: IncidentState, activity: Activity | None) -> float:
    if activity is None:
        return incident.error_at + DECIDE_SECONDS
    if activity.writer_exited or (activity.writer == "gone" and incident.looks_uncaught):
        return activity.written_at + _DRAIN_SECONDS
    if incident.looks_uncaught or incident.may_be_over:
        return max(incident.error_at, activity.pace.moved_at) + DECIDE_SECONDS
    root, ordinary_lines = incident.root, incident.after_error.ordinary_lines
    starting_up = root.importing and (ordinary_lines > 0 or activity.writer == "alive")
    if incident.looks_handled or starting_up:
        return incident.error_at + FORGET_SECONDS  # The next step may be many minutes away.
    if incident.bad_losses >= 3 and (incident.last_seen or 0) - (incident.first_seen or 0) >= DECIDE_SECONDS:
        return incident.error_at
    lived_on = ordinary_lines >= (UNRELATED_LINES if root.chain or root.rule.role != "symptom" else 1)
    if lived_on and not incident.bad_losses:
        return activity.written_at + ANNOUNCED_WAIT  # This silence has some other reason.
    return activity.written_at + max(DECIDE_SECONDS, 2 * activity.pace.usual_gap)
