"""Does what is due at each tick of the daemon's clock. `scan` has no clock, and no use for this."""

import math
from collections.abc import Collection

from logwatch.diagnose.entities.node import DeviceKey
from logwatch.diagnose.entities.run import Activity, RunState
from logwatch.diagnose.health.inspections import Inspections
from logwatch.diagnose.health.stalls import Stalls
from logwatch.diagnose.health.writers import Writers
from logwatch.diagnose.incidents import repeats
from logwatch.diagnose.incidents.deadlines import (
    CLOSE_SECONDS,
    DECIDE_SECONDS,
    FORGET_SECONDS,
    check_deadlines,
    restart_timers,
)
from logwatch.diagnose.runs import boundaries, endings
from logwatch.diagnose.runs.verdict import reported_outcome
from logwatch.diagnose.store import Store
from logwatch.diagnose.unfinished import UnfinishedReader
from logwatch.model.clock import Moment
from logwatch.model.observation import RunEnd
from logwatch.model.run import WorkloadKey
from logwatch.rulebook import Rulebook

_WRITER_CHECK_SECONDS = 3600.0
"""After a pending error or a stall, we keep looking for the writer until the log has been silent this long."""


class Timers:
    def __init__(
        self,
        store: Store,
        unfinished: UnfinishedReader,
        stalls: Stalls,
        writers: Writers,
        inspections: Inspections,
        rulebook: Rulebook,
    ) -> None:
        self._inspections, self._rulebook = inspections, rulebook
        self._store, self._unfinished, self._stalls, self._writers = store, unfinished, stalls, writers

    def tick(self, now: Moment, elapsed: float, blind: Collection[WorkloadKey]) -> None:
        store = self._store
        for workload in blind:
            if (run := store.latest_runs.get(workload)) and run.activity:
                # Its clock must not run back past what was read in this very interval.
                run.activity.paused += min(elapsed, max(0.0, run.clock(now) - run.activity.written_at))
        for subject in store.alarms.ringing(now.watched):
            if isinstance(subject, DeviceKey):
                if incident := store.incidents.get(subject):
                    store.alarms.set(subject, check_deadlines(store, incident, None, now.watched))
            elif (run := store.runs.get(subject)) is None:
                continue
            elif run.activity is None:
                self._check_earlier_attempt(run, now)
            elif subject[:2] in blind:
                store.alarms.set(subject, now.watched + 1)
            else:
                self._check(run, run.activity, run.clock(now))
        for subject in store.recount_alarms.ringing(now.watched):
            if incident := store.incidents.get(subject):
                store.recount(incident)
            if not isinstance(subject, DeviceKey):
                repeats.publish_counts(store, subject)

    def _check(self, run: RunState, activity: Activity, at: float) -> None:
        store, forget_at = self._store, activity.written_at + FORGET_SECONDS
        if at < (due := self._check_reported_end(run, at)) < math.inf:
            store.alarms.set(run.id.key, due + activity.paused)
            return  # Nothing is decided by silence while the last lines may still be on their way.
        due = min(forget_at, self._check_unfinished(run, activity, at))
        if incident := run.incident:
            due = min(due, check_deadlines(store, incident, activity, at))
            if incident.status == "failed" and not incident.is_stall:
                activity.pace.doing = "end"
            elif incident.is_open and at < activity.written_at + _WRITER_CHECK_SECONDS:
                due = min(due, self._writers.request_check(run, activity, at))
        if not run.facts.is_concluded:
            if run.incident is None or (run.incident.phase == "pending" and run.incident.looks_handled):
                due = min(due, self._stalls.check(run, activity, at))
            due = min(due, self._check_inferred_end(run, activity, at))
        due = min(due, self._inspections.check(run, activity, at))
        if at >= forget_at:
            boundaries.end_run(store, run.id.key, "quiet")
        else:
            store.alarms.set(run.id.key, due + activity.paused)

    def conclude_as_reported(self, run: RunState, end: RunEnd) -> None:
        store = self._store
        if reported_outcome(end) != "succeeded":
            for log in filter(None, map(store.logs.get, run.activity.logs_with_tracebacks if run.activity else ())):
                self._unfinished.read_cut_off(run, log)
        self._unfinished.make_final(run.id.key)
        endings.explain_end(store, run, end, self._rulebook)
        restart_timers(store)
        boundaries.conclude(store, run, run.incident)
        run.facts.judged_errors = run.incident.count if run.incident else 0

    def _check_reported_end(self, run: RunState, at: float) -> float:
        """Judge the run by its reported end, and again if late lines bring errors. Return when that will be due."""
        facts, errors = run.facts, run.incident.count if run.incident else 0
        if facts.end is None or facts.stopped_at is None or errors == facts.judged_errors:
            return math.inf
        if at < facts.stopped_at + endings.LAST_LINES_SECONDS:
            return facts.stopped_at + endings.LAST_LINES_SECONDS
        self.conclude_as_reported(run, facts.end)
        return math.inf

    def _check_inferred_end(self, run: RunState, activity: Activity, at: float) -> float:
        due = endings.inferred_end_time(run, activity, at)
        if at >= due:
            boundaries.conclude(self._store, run, run.incident)
            return math.inf
        silent = at - activity.written_at
        if endings.seems_over(run) and not run.facts.details and silent < _WRITER_CHECK_SECONDS:
            # Its processes are about to exit, so we look often at first.
            due = min(due, self._writers.request_check(run, activity, at, max(1.0, silent / 4)))
        return due

    def _check_unfinished(self, run: RunState, activity: Activity, at: float) -> float:
        """Silence inside a traceback first counts as its being cut off, and after a long time stands for good."""
        store, silent_since = self._store, activity.written_at
        if not activity.logs_with_tracebacks and store.provisional.get(run.id.key) is None:
            return math.inf
        if at < silent_since + DECIDE_SECONDS:
            return silent_since + DECIDE_SECONDS
        logs = list(filter(None, map(store.logs.get, activity.logs_with_tracebacks)))
        for log in logs:
            self._unfinished.read_cut_off(boundaries.run_writing(store, log.origin), log)
        if at < silent_since + CLOSE_SECONDS:
            return silent_since + CLOSE_SECONDS
        self._unfinished.make_final(run.id.key)
        for log in filter(None, map(store.logs.get, activity.logs_with_tracebacks)):
            log.tracebacks.traces.clear()
            store.logs.touch(log.origin.source)
        activity.logs_with_tracebacks = []
        return math.inf

    def _check_earlier_attempt(self, run: RunState, now: Moment) -> None:
        """It stays while it has an incident, and for as long as its workload does, so that it keeps its id."""
        store, key = self._store, run.id.key
        if now.watched < (due := self._check_reported_end(run, now.watched)) < math.inf:
            store.alarms.set(key, due)
            return
        due = check_deadlines(store, run.incident, None, now.watched) if run.incident else math.inf
        if not run.facts.is_concluded and not (run.incident and run.incident.phase == "pending"):
            run.facts.stopped_at = run.facts.stopped_at or now.watched
            if now.watched >= (over_at := run.facts.stopped_at + endings.wait_after_stop(run)):
                boundaries.conclude(store, run, run.incident)
            else:
                due = min(due, over_at)
        if run.incident is None and key[:2] not in store.latest_runs:
            boundaries.end_run(store, key, "quiet")
        else:
            store.alarms.set(key, min(due, now.watched + FORGET_SECONDS))
