"""Starts and ends runs. No other module does.

| a run starts when                                     | and the one before it              |
|-------------------------------------------------------|------------------------------------|
| a workload first writes, or a scheduler announces it  |                                    |
| a log's path shows a new attempt                      | stays, for the rest of its logs    |
| its log is truncated, or shows a rerun                | ends, and its incident closes      |

A run also ends when its input does, when it has been silent for a day, or when it is evicted.
"""

from msgspec.structs import replace

from logwatch.diagnose.entities.pace import Pace
from logwatch.diagnose.entities.run import Activity, Run
from logwatch.diagnose.incidents import lifecycle, repeats
from logwatch.diagnose.incidents.survival import Sequel
from logwatch.diagnose.store import Store
from logwatch.model.batch import Line, Origin
from logwatch.model.run import RunId, RunKey, WorkloadKey, digest
from logwatch.parse.levels import WARNING


def latest_run(store: Store, origin: Origin) -> Run:
    """The run of the workload's highest attempt so far, which is started if there is none."""
    run = store.latest_runs.get(origin.key)
    if run is None:
        now = store.now
        activity = Activity(written_at=now.watched, saved_at=now.watched) if now else None
        run = store.latest_runs[origin.key] = _start(store, origin, origin.attempt or 0, activity)
    return run


def run_writing(store: Store, origin: Origin) -> Run:
    """The run that a log belongs to. Each attempt is a run of its own, in whatever order their logs are read."""
    latest = latest_run(store, origin)
    if origin.attempt is None or origin.attempt == latest.id.attempt:
        return latest
    if origin.attempt < latest.id.attempt:
        return store.runs.get((*origin.key, origin.attempt)) or _start(store, origin, origin.attempt, None)
    run = store.latest_runs[origin.key] = _start(store, origin, origin.attempt, latest.activity)
    latest.activity = None
    store.wake(latest)
    begin_start_up(store, run)
    if incident := latest.incident:
        # With other labels it is only another container of the pod that has restarted.
        if incident.root.origin.labels == origin.labels:
            lifecycle.settle(store, incident, "rerun")
        store.note_error(incident)  # Its deadlines now go by our own clock.
    return run


def identify(run: Run, first: Line) -> None:
    """A workload that is just a path has no job id, so its first line tells it from earlier jobs at that path."""
    if not run.id.instance and run.origin.workload == run.origin.source:
        run.id = replace(run.id, instance=digest(first.text[:400]))


def begin_start_up(store: Store, run: Run) -> None:
    """A job that has just been launched has its own pace, and its own start-up to get through."""
    if run.activity and store.now:
        run.activity.pace, run.activity.started_at = Pace(), run.clock(store.now)


def start_rerun(store: Store, run: Run, relaunched: bool = False) -> None:
    """End the run, and start the next in its place."""
    if incident := run.incident:
        harmless = not incident.confirmed and incident.level <= WARNING
        lifecycle.end(store, incident, "recovery" if harmless else "rerun")
    repeats.forget(store, run.id.key)
    # Without a launcher's line, the new run has printed where its ranks are before we could tell that it was new.
    if relaunched:
        store.rank_maps.remove(run.id.key)
    run.id = replace(run.id, rerun=run.id.rerun + 1)
    store.runs.touch(run.id.key)


def log_rewritten(store: Store, run: Run, source: str) -> None:
    """One of the run's logs has been truncated or replaced. The run goes on if it has an incident in another."""
    is_just_a_path = run.origin.workload == run.origin.source
    has_read_nothing = is_just_a_path and not run.id.instance and run.incident is None
    if not has_read_nothing and (run.incident is None or run.incident.root.origin.source == source):
        start_rerun(store, run)
        run.id = replace(run.id, instance="")
    store.rank_maps.remove(run.id.key)
    begin_start_up(store, latest_run(store, run.origin))


def follow_sequel(store: Store, run: Run, sequel: Sequel | None) -> None:
    """Act on what has followed the run's error."""
    if sequel == "rerun":
        start_rerun(store, run)
    elif sequel == "went on" and run.incident:
        lifecycle.apply(store, run.incident, "recovery")


def return_to(store: Store, run: Run, id: RunId) -> None:
    """Take back any rerun that an unfinished line seemed to show."""
    run.id = id
    store.runs.touch(id.key)


def end_run(store: Store, key: RunKey, event: lifecycle.Event) -> None:
    """End a run that no other follows, and forget it."""
    run = store.runs.get(key)
    if run is None:
        return
    if run.incident:
        lifecycle.end(store, run.incident, event)
    if store.latest_runs.get(key[:2]) is run:
        del store.latest_runs[key[:2]]
    repeats.forget(store, key)
    store.runs.remove(key)
    store.rank_maps.remove(key)
    store.provisional.remove(key)
    store.alarms.cancel(key)


def end_workload(store: Store, workload: WorkloadKey) -> None:
    """All of a workload's logs have been read to their end, so each of its attempts is over."""
    latest = store.latest_runs.get(workload)
    if latest is None:
        return
    has_earlier = latest.id.attempt > 0
    for key in [key for key in store.runs.rows if key[:2] == workload] if has_earlier else [latest.id.key]:
        if incident := store.incidents.get(key):
            lifecycle.settle(store, incident, "exit")
        end_run(store, key, "exit")


def resume_runs(store: Store) -> None:
    """Link up runs and incidents that have been loaded. An incident whose run could not be read gets a new one."""
    for incident in store.incidents.rows.values():
        if incident.run:
            run = store.runs.get(incident.run.key) or store.runs.put(
                incident.run.key, Run(incident.run, incident.root.origin)
            )
            run.incident = incident
    for key, run in store.runs.rows.items():
        store.alarms.set(key, 0.0)
        if run.activity:
            store.latest_runs[key[:2]] = run


def _start(store: Store, origin: Origin, attempt: int, activity: Activity | None) -> Run:
    id = RunId(*origin.key, attempt)
    run = store.runs.put(id.key, store.runs.get(id.key) or Run(id, origin))
    run.activity = activity
    store.wake(run)
    return run
