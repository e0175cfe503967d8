"""Keeps track of whether a run's writer is alive. The daemon does the looking, since that takes I/O."""

from logwatch.diagnose.entities.run import Activity, RunState
from logwatch.diagnose.store import Store
from logwatch.model.observation import WriterState
from logwatch.model.run import WorkloadKey

CHECK_SECONDS = 10.0


class Writers:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._wanted: dict[WorkloadKey, None] = {}

    def request_check(self, run: RunState, activity: Activity, at: float, every: float = CHECK_SECONDS) -> float:
        """Ask for a look, unless there has just been one. Return when to ask again."""
        if activity.writer_checked_at is None or at >= activity.writer_checked_at + every:
            activity.writer_checked_at = at
            self._wanted[run.id.key[:2]] = None
        return activity.writer_checked_at + every

    def take_requests(self) -> list[WorkloadKey]:
        wanted = [workload for workload in self._wanted if workload in self._store.latest_runs]
        self._wanted.clear()
        return wanted

    def seen(self, run: RunState, state: WriterState) -> None:
        if run.activity and state != run.activity.writer and run.facts.end is None:
            run.activity.writer = state
            run.activity.writer_seen_alive |= state == "alive"
            self._store.wake(run)

    def job_started(self, run: RunState) -> None:
        store = self._store
        if run.activity and store.now and run.activity.started_at is None:
            run.activity.started_at = run.clock(store.now)
            run.facts.started_at = run.facts.started_at or store.now.wall
            store.wake(run)
        self.seen(run, "alive")
