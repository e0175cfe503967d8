"""Keeps the timers of workloads that are being followed. `scan` has no use for any of this."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from logwatch.diagnose.alarms import Alarms
from logwatch.diagnose.case import LASTING_NAN, Case
from logwatch.diagnose.firmness import LOGGED
from logwatch.diagnose.ledger import Ledger
from logwatch.diagnose.rhythm import SHORTEST_WAIT, Rhythm
from logwatch.diagnose.selection import FINISH, LAUNCH
from logwatch.diagnose.settings import Settings
from logwatch.diagnose.settling import FORGET_SECONDS, SETTLE_SECONDS, check_case, job_moved
from logwatch.diagnose.stalls import may_alert, raise_silent, silence_deadline
from logwatch.diagnose.table import Table
from logwatch.diagnose.watch import Watch, Writer
from logwatch.model.batch import Batch, Origin
from logwatch.model.clock import Moment
from logwatch.model.snapshot import Progress
from logwatch.rulebook import Rulebook

MOST_WORKLOADS = 4096
MOST_GAUGES = 2000
GAUGE_SECONDS = 3600.0
_SAVE_SECONDS = 30.0
_REFRESH_SECONDS = 10.0
_NOTICE_SECONDS = 2.0
"""How long before a stall we ask after the writer."""
_ASK_SECONDS = 10.0
_ORPHAN_SECONDS = 300.0
"""An alarm outlives its case by no more than this."""


class Live:
    def __init__(self, ledger: Ledger, read_cut_off: Callable[[str], None]) -> None:
        self.watches = Table("watch/", Watch, MOST_WORKLOADS, self._forget)
        self._ledger = ledger
        self._read_cut_off = read_cut_off
        self._alarms = Alarms()
        self._case_alarms = Alarms()
        """For cases that no watch looks after: a kernel's, an earlier run's, or a forgotten workload's."""
        self._refreshes = Alarms()
        self._wanted: dict[str, None] = {}
        self._ticked_at: float | None = None
        self._restored: list[Watch] = []

    def configure(self, rulebook: Rulebook, settings: Settings, patterns: Sequence[Any]) -> None:
        self._rulebook, self._settings, self._patterns = rulebook, settings, patterns
        self._shortest_wait = (settings.stall_after or SHORTEST_WAIT) - _NOTICE_SECONDS
        for workload in self.watches.rows:
            self._alarms.set(workload, 0.0)

    def restore(self, records: Mapping[str, bytes]) -> None:
        self.watches.restore(records)
        self._restored = list(self.watches.rows.values())
        for workload, watch in self.watches.rows.items():
            watch.writer, watch.asked_at = "unknown", None
            self._alarms.set(workload, 0.0)
        for key in self._ledger.cases.rows:
            self._case_alarms.set(key, 0.0)

    def watch(self, origin: Origin, now: Moment | None) -> Watch:
        watch = self.watches.put(origin.workload, Watch(origin))
        if now:
            watch.written_at = watch.saved_at = now.watched
            self._alarms.set(origin.workload, now.watched)
        return watch

    def announce(self, origin: Origin, now: Moment) -> None:
        watch = self.watches.get(origin.workload) or self.watch(origin, now)
        if watch.started_at is None:
            watch.started_at = now.watched - watch.paused
            self._wake(watch, now)
        self.set_writer(origin.workload, "alive", now)

    def set_writer(self, workload: str, writer: Writer, now: Moment) -> None:
        watch = self.watches.get(workload)
        if watch and writer != watch.writer:
            watch.writer = writer
            watch.seen_alive |= writer == "alive"
            self._wake(watch, now)

    def writers_wanted(self) -> list[str]:
        wanted = list(self._wanted)
        self._wanted.clear()
        return wanted

    def lines_read(self, batch: Batch, watch: Watch, tracing: bool, now: Moment) -> None:
        if batch.rewritten:
            self.start_afresh(watch, now)
        for line in batch.lines:
            if line.index == 0 and line.number and not batch.backlog and watch.started_at is None:
                watch.started_at = now.watched - watch.paused
            if LAUNCH in line.signals:
                self.start_afresh(watch, now)
            elif FINISH in line.signals:
                watch.rhythm.doing = "end"
        if tracing:
            watch.tracing = batch.origin.source
        self._wake(watch, now)

    def start_afresh(self, watch: Watch, now: Moment) -> None:
        """A new run has its own rhythm, and its own start-up to get through."""
        watch.rhythm, watch.started_at = Rhythm(), now.watched - watch.paused

    def error_read(self, case: Case, watch: Watch | None, now: Moment) -> None:
        self._refreshes.set(case.key, now.watched + _REFRESH_SECONDS)
        if watch is None or watch.key != case.key:
            case.error_at = now.watched
            self._case_alarms.set(case.key, now.watched)
            return
        case.error_at = now.watched - watch.paused
        case.last_step = watch.rhythm.step if case.last_step is None else case.last_step
        watch.asked_at = None

    def latest_read(self, batch: Batch, watch: Watch, now: Moment) -> None:
        workload, rhythm, at = watch.origin.workload, watch.rhythm, now.watched - watch.paused
        reading = rhythm.read(batch.latest, self._patterns, at, now.wall, timed=not batch.backlog)
        if batch.backlog or watch.unseen_lines > len(batch.latest):
            rhythm.excuse(at)
        watch.unseen_lines = 0
        if reading and not batch.backlog:
            watch.origin = batch.origin
            if watch.writer == "gone":
                watch.writer = "unknown"
            if rhythm.moves == 1 and not watch.seen_alive:
                self._ask_after_writer(watch, at)  # So that its going can be told from its never being visible.
            if case := self._ledger.cases.get(watch.key):
                self._ledger.now = now
                job_moved(self._ledger, case, watch, reading, at)
            elif rhythm.bad_losses >= LASTING_NAN and (case := self._raise("loss.nan", watch, at, now)):
                case.firmness, case.bad_losses = LOGGED, LASTING_NAN  # Only a user's pattern can read this loss.
        self._alarms.set(workload, now.watched + self._shortest_wait)
        if at - watch.saved_at >= _SAVE_SECONDS or (reading and rhythm.moves <= 1):
            watch.saved_at = at
            self.watches.touch(workload)

    def tick(self, now: Moment, blind: Collection[str]) -> None:
        cases = self._ledger.cases
        elapsed = 0.0 if self._ticked_at is None else now.watched - self._ticked_at
        self._ticked_at = now.watched
        while self._restored:
            watch = self._restored.pop()
            watch.rhythm.excuse(now.watched - watch.paused)  # Its record may be a little older than its last step.
        for workload in blind:
            if unseen := self.watches.get(workload):
                # Its timer must not run back past what was read in this very interval.
                unseen.paused += min(elapsed, max(0.0, now.watched - unseen.paused - unseen.written_at))
        for workload in self._alarms.ringing(now.watched):
            if workload in blind:
                self._alarms.set(workload, now.watched + 1)
            elif ringing := self.watches.get(workload):
                self._check(ringing, now)
        for key in self._case_alarms.ringing(now.watched):
            if case := cases.get(key):
                self._check_orphan(case, now)
        for key in self._refreshes.ringing(now.watched):
            if case := cases.get(key):
                self._ledger.refresh(case)

    def progress(self) -> list[Progress]:
        now, gauges = self._ticked_at or 0.0, []
        for workload, watch in reversed(self.watches.rows.items()):
            rhythm = watch.rhythm
            if rhythm.updated is not None and now - watch.paused - watch.written_at < GAUGE_SECONDS:
                loss = None if rhythm.loss is None else float(rhythm.loss)
                gauges.append(Progress(workload, rhythm.step, loss, rhythm.accuracy, rhythm.updated))
                if len(gauges) == MOST_GAUGES:
                    break
        return gauges

    def _wake(self, watch: Watch, now: Moment) -> None:
        self._alarms.set(watch.origin.workload, now.watched)
        self.watches.touch(watch.origin.workload)

    def _check(self, watch: Watch, now: Moment) -> None:
        workload, at, cases = watch.origin.workload, now.watched - watch.paused, self._ledger.cases
        due = watch.written_at + FORGET_SECONDS
        if watch.tracing and at < watch.written_at + SETTLE_SECONDS:
            due = watch.written_at + SETTLE_SECONDS
        elif watch.tracing:
            self._read_cut_off(watch.tracing)
            watch.tracing = None
            if (case := cases.get(watch.key)) and not case.error_at:
                case.error_at = watch.written_at
        if case := cases.get(watch.key):
            due = min(due, check_case(self._ledger, case, watch, at))
            if case.status == "failed" and not case.stalled:
                watch.rhythm.doing = "end"
            elif not case.closed and at < watch.written_at + 3600:
                due = min(due, self._ask_after_writer(watch, at))
        if case is None or case.status == "recovered" or (case.status == "pending" and case.shrugged_off):
            due = min(due, self._check_silence(watch, at, now))
        if at >= watch.written_at + FORGET_SECONDS:
            self._forget(workload, watch)
            self.watches.remove(workload)
            self._ledger.rosters.remove(workload)
        else:
            self._alarms.set(workload, due + watch.paused)

    def _check_silence(self, watch: Watch, at: float, now: Moment) -> float:
        rule_id, due = silence_deadline(watch, self._settings)
        if at < due - _NOTICE_SECONDS:
            return due - _NOTICE_SECONDS
        if watch.asked_at is None or watch.asked_at < due - _NOTICE_SECONDS:
            watch.asked_at = None
            self._ask_after_writer(watch, at)
            return max(due, at + 0.1)  # The answer comes before the next tick, or soon after.
        if at < due:
            return due
        if not may_alert(watch, self._settings):
            return math.inf  # Any news of its writer wakes it again.
        if pending := self._ledger.cases.get(watch.key):
            self._ledger.close(pending, "recovered")
        self._raise(rule_id, watch, at, now)
        return at + _ASK_SECONDS if watch.key in self._ledger.cases.rows else math.inf

    def _raise(self, rule_id: str, watch: Watch, at: float, now: Moment) -> Case | None:
        rule = self._rulebook.get(rule_id)
        if rule is None or not rule.enabled:
            return None
        return raise_silent(self._ledger, rule, watch, self._settings.host, at, now.wall)

    def _ask_after_writer(self, watch: Watch, at: float) -> float:
        """Return when to ask again."""
        if watch.asked_at is None or at >= watch.asked_at + _ASK_SECONDS:
            watch.asked_at = at
            self._wanted[watch.origin.workload] = None
        return watch.asked_at + _ASK_SECONDS

    def _check_orphan(self, case: Case, now: Moment) -> None:
        watch = self.watches.get(case.root.origin.workload)
        if watch is None or watch.key != case.key:
            due = check_case(self._ledger, case, None, now.watched)
            if due < math.inf:
                self._case_alarms.set(case.key, min(due, now.watched + _ORPHAN_SECONDS))

    def _forget(self, workload: str, watch: Watch) -> None:
        self._alarms.cancel(workload)
        self._wanted.pop(workload, None)
        if watch.key in self._ledger.cases.rows:
            self._case_alarms.set(watch.key, 0.0)
