"""Decides when to look at a job's processes and dumps, and takes in what was seen. Whoever runs us does the looking."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from logwatch.diagnose.entities.finding import EXPLAINED
from logwatch.diagnose.entities.incident import IncidentState
from logwatch.diagnose.entities.pace import ANNOUNCED_WAIT, SHORTEST_WAIT
from logwatch.diagnose.entities.run import Activity, RunState
from logwatch.diagnose.runs.verdict import timeout_seconds
from logwatch.diagnose.settings import Settings
from logwatch.diagnose.store import Store
from logwatch.model.inspection import FlightRecord, Inspection, InspectionRequest, Purpose
from logwatch.model.run import RunKey

EARLY_SECONDS = 4.0
_EARLY_IN_A_PAUSE = 30.0
_LONGEST_BETWEEN_LOOKS = 240.0
_PATIENCE = 13.0
"""An incident waits this long for an answer."""
_DUMP_DELAYS = (3.0, 20.0, 90.0)
"""After a timeout, the ranks take up to a minute or so to write their dumps."""
_EXIT_SECONDS = 15.0
"""A launcher gets at least this long to end its workers after a failure."""
_MOST_LEFTOVERS = 64


class Inspections:
    """All times are on the run's clock."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._wanted: dict[tuple[RunKey, Purpose], InspectionRequest] = {}
        self.settings = Settings()

    @property
    def _wait(self) -> float:
        return self.settings.stall_after or SHORTEST_WAIT

    def take_requests(self) -> list[InspectionRequest]:
        wanted, self._wanted = list(self._wanted.values()), {}
        return wanted

    def answer_due(self, run: RunState, activity: Activity, purpose: Purpose, since: float, at: float) -> float:
        """Ask for a look, unless one has been asked for since then. Return until when to wait for its answer."""
        looks = activity.looks
        if not self.settings.inspects or looks.answered.get(purpose, -math.inf) >= since:
            return at
        if looks.asked.get(purpose, -math.inf) < since:
            self._ask(run, activity, purpose, at)
        return looks.asked[purpose] + _PATIENCE

    def check(self, run: RunState, activity: Activity, at: float) -> float:
        """Ask for the looks that no incident waits for, and return when the next is due."""
        incident, due = run.incident, math.inf
        if not self.settings.inspects:
            return due
        if self.settings.looks_early and _is_undisturbed(run) and activity.pace.doing != "end":
            due = self._ask_at(run, activity, "silence", _early_look_time(activity), at)
        if incident and incident.root.rule.category == "collective_timeout" and incident.is_open:
            times = (incident.error_at + delay for delay in _DUMP_DELAYS)
            when = next((each for each in times if each > activity.looks.asked.get("dumps", -math.inf)), math.inf)
            due = min(due, self._ask_at(run, activity, "dumps", when, at))
        if incident and _has_died(incident, self.settings) and not activity.writer_exited:
            when = activity.written_at + max(self._wait, _EXIT_SECONDS)
            if activity.looks.asked.get("leftovers", -math.inf) < when:
                due = min(due, self._ask_at(run, activity, "leftovers", when, at))
        return due

    def request_for(self, run: RunState, activity: Activity, purpose: Purpose, at: float) -> InspectionRequest:
        """A dump from before the last step is of some earlier trouble. A dying job may still flush old steps."""
        started_at = (run.facts.details and run.facts.details.started_at) or run.facts.started_at
        first_seen = run.incident.first_seen if run.incident else None
        latest = min(filter(None, (activity.pace.updated, first_seen)), default=0.0) if activity.pace.updated else 0.0
        return InspectionRequest(run.id, run.origin, purpose, at, max((started_at or 0.0) - 1, latest - 10))

    def _ask_at(self, run: RunState, activity: Activity, purpose: Purpose, when: float, at: float) -> float:
        if at < when:
            return when
        self._ask(run, activity, purpose, at)
        return at + EARLY_SECONDS

    def _ask(self, run: RunState, activity: Activity, purpose: Purpose, at: float) -> None:
        activity.looks.asked[purpose] = at
        self._wanted[run.id.key, purpose] = self.request_for(run, activity, purpose, at)

    def take(self, request: InspectionRequest, inspection: Inspection) -> None:
        store, run = self._store, self._store.runs.get(request.run.key)
        if run is None or run.id.rerun != request.run.rerun or run.activity is None or store.now is None:
            return
        run.activity.looks.answered[request.purpose] = request.asked_at
        store.wake(run)
        if request.purpose == "leftovers":
            self._take_leftovers(run, inspection, run.clock(store.now))
        elif request.purpose == "dumps":
            if run.incident and inspection.records:
                add_dumps(store, run.incident, inspection.records)
        elif not (inspection.processes or inspection.records):
            run.activity.looks.finding = None
        elif request.purpose == "slowdown":
            from logwatch.diagnose.health.findings import explain_slowness

            run.activity.looks.straggler = explain_slowness(inspection)
        elif _is_undisturbed(run):  # Once ranks have begun to die, their stacks would mislead.
            self._take_stacks(run, run.activity, request, inspection, run.clock(store.now))

    def _take_stacks(
        self, run: RunState, activity: Activity, request: InspectionRequest, inspection: Inspection, at: float
    ) -> None:
        from logwatch.diagnose.health import findings

        looks, pace = activity.looks, activity.pace
        looks.finding = None
        if findings.is_suspended(inspection):
            pace.assume_moved(at)
            looks.excused_until, looks.excused_at_move = at + self._wait, pace.moves
        elif at - pace.moved_at < ANNOUNCED_WAIT and pace.stepped and findings.is_at_work(inspection):
            looks.excused_until, looks.excused_at_move = at + self._wait, pace.moves
        else:
            if looks.excused_at_move == pace.moves:  # It may have gone back to training only a moment ago.
                looks.excused_until, looks.excused_at_move = at + self._wait, None
            finding = findings.explain_hang(inspection)
            looks.finding = finding and replace(finding, at=request.asked_at)
        incident = run.incident
        if incident and incident.is_stall and (new := looks.finding):
            old = incident.finding
            if old is None or (new.names_process and new.process.rank != old.process.rank):
                incident.finding = new
                self._store.touch(incident)

    def _take_leftovers(self, run: RunState, inspection: Inspection, at: float) -> None:
        alive = [each for each in inspection.processes if not each.stopped or each.uses_gpu]
        if run.incident and not run.facts.end and any(each.age < at - run.incident.error_at for each in alive):
            return  # The job has started something since, so it is going on.
        if not inspection.is_whole_tree:  # A shell that merely holds the log open is not worth a word.
            alive = [each for each in alive if each.uses_gpu or "LOCAL_RANK" in each.variables]
        if run.incident and alive:
            run.incident.leftovers = tuple(each.pid for each in alive[:_MOST_LEFTOVERS])
            run.incident.leftovers_hold_gpus = any(each.uses_gpu for each in alive)
            self._store.touch(run.incident)

    def explain_timeout(self, incident: IncidentState, activity: Activity, at: float) -> None:
        """A look explains a timeout if it was taken while the collective was already waiting."""
        if incident.root.rule.category != "collective_timeout" or incident.finding_is_checked:
            return
        incident.finding_is_checked = True
        waited = timeout_seconds(incident.root.text)
        since = activity.pace.moved_at if waited is None else at - waited - EARLY_SECONDS / 2
        latest = activity.looks.finding
        valid = [each for each in (incident.finding, latest) if each and each.at >= since]
        incident.finding = max(valid, key=lambda each: each.names_process, default=None)
        self._store.touch(incident)


def add_dumps(store: Store, incident: IncidentState, records: Sequence[FlightRecord]) -> None:
    from logwatch.diagnose.health.collectives import explain_records
    from logwatch.diagnose.health.findings import combined

    finding, old = explain_records(records), incident.finding
    if finding and incident.root.rule.category in EXPLAINED:
        is_from_earlier_dumps = old is not None and old.fields.get("evidence") == "flight_recorder"
        incident.finding = finding if is_from_earlier_dumps else combined(old, finding)
        store.touch(incident)


def _is_undisturbed(run: RunState) -> bool:
    incident = run.incident
    if run.facts.is_concluded or run.facts.end:
        return False
    return incident is None or incident.is_stall or (incident.phase == "pending" and incident.looks_handled)


def _has_died(incident: IncidentState, settings: Settings) -> bool:
    """A job whose loss is NaN runs on, and a stalled one has not ended."""
    # After any other error, a silence counts only if the user has said how long one may last.
    is_sure = incident.status == "failed" and (
        incident.confirmed or incident.looks_uncaught or settings.stall_after is not None
    )
    return is_sure and incident.is_open and not (incident.is_stall or incident.bad_losses)


def _early_look_time(activity: Activity) -> float:
    """A collective may time out before a stall is due, and end the ranks. So we look whenever the silence doubles."""
    pace = activity.pace
    since = pace.moved_at if pace.moves else activity.written_at
    least = EARLY_SECONDS if pace.moves and pace.doing != "pause" else _EARLY_IN_A_PAUSE
    last = max(activity.looks.asked.get("silence", since), activity.looks.asked.get("stall", since))
    if last > since:
        return last + min(max(last - since, EARLY_SECONDS), _LONGEST_BETWEEN_LOOKS)
    return since + min(max(least, 3 * pace.usual_gap, 1.2 * pace.longest_gap), _LONGEST_BETWEEN_LOOKS)
