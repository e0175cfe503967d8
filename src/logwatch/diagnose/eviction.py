"""Bounds the daemon's memory. The owner who holds the most pays, and being evicted is never a verdict."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from logwatch.diagnose.entities.incident import IncidentState
from logwatch.diagnose.entities.log import LogContext
from logwatch.diagnose.entities.run import RunState
from logwatch.diagnose.incidents import lifecycle
from logwatch.diagnose.runs import boundaries
from logwatch.diagnose.store import Store
from logwatch.model.clock import Moment
from logwatch.support.shares import Holding, over_their_share

K = TypeVar("K")

MOST_RUNS = 16384
MOST_INCIDENTS = 16384
MOST_LOGS = 32768
MOST_RANK_DETAILS = 524288
"""Tracebacks under way, entries of rank maps, and ranks that incidents list, all together."""
_RANK_CHECK_SECONDS = 5.0
_ACTIVE_SECONDS = 3600.0
"""A run that has been silent for longer, with no open incident and no writer, is over: to forget it is no loss."""


class _RankDetails(NamedTuple):
    size: int
    owner: str | None
    drop: Callable[[], object]


class Evictor:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.losses: Counter[str] = Counter()
        """How many rows that still mattered have gone, by table."""
        self._next_rank_check = 0.0

    def evict(self, now: Moment) -> None:
        store = self._store
        if len(store.runs.rows) > MOST_RUNS:
            self._evict_runs(now)
        if len(store.logs.rows) > MOST_LOGS:
            self._evict_logs()
        if len(store.incidents.rows) > MOST_INCIDENTS:
            self._evict_incidents()
        if now.watched >= self._next_rank_check:
            self._next_rank_check = now.watched + _RANK_CHECK_SECONDS
            self._evict_rank_details()

    def _evict_runs(self, now: Moment) -> None:
        store = self._store
        runs = [Holding(key, run.origin.owner, key[:2], _worth(run, now)) for key, run in store.runs.rows.items()]
        for key in self._choose("runs", runs, len(runs) - MOST_RUNS, MOST_RUNS):
            boundaries.end_run(store, key, "limit")

    def _evict_logs(self) -> None:
        store = self._store
        logs = [
            Holding(name, log.origin.owner, log.origin.key, self._log_worth(log))
            for name, log in store.logs.rows.items()
        ]
        for name in self._choose("logs", logs, len(logs) - MOST_LOGS, MOST_LOGS):
            store.logs.remove(name)

    def _evict_incidents(self) -> None:
        store = self._store
        incidents = [
            Holding(subject, incident.root.origin.owner, subject[:2], incident.is_open)
            for subject, incident in store.incidents.rows.items()
            if not _is_trusted_fault(incident)
        ]
        surplus = len(store.incidents.rows) - MOST_INCIDENTS
        for subject in self._choose("incidents", incidents, surplus, MOST_INCIDENTS):
            lifecycle.end(store, store.incidents.rows[subject], "limit")

    def _choose(self, table: str, holdings: list[Holding[K]], surplus: int, limit: int) -> list[K]:
        """We go a little below the limit, so that the sort is paid for once in many arrivals."""
        chosen = over_their_share(holdings, surplus + limit // 32)
        valued = {holding.key for holding in holdings if holding.worth}
        self.losses[table] += len(valued.intersection(chosen))
        return chosen

    def _log_worth(self, log: LogContext) -> int:
        if log.origin.trust == "job" and log.origin.key not in self._store.latest_runs:
            return 0
        return 2 if log.tracebacks.traces else 1

    def _evict_rank_details(self) -> None:
        """One job of many ranks can hold as much as thousands of small ones, so these are bounded by their size."""
        by_owner: dict[str | None, list[_RankDetails]] = defaultdict(list)
        held: Counter[str | None] = Counter()
        for details in self._rank_details():
            by_owner[details.owner].append(details)
            held[details.owner] += details.size
        if (surplus := held.total() - MOST_RANK_DETAILS) <= 0:
            return
        for holdings in by_owner.values():
            holdings.sort(key=lambda details: details.size)
        while surplus > 0:
            largest = by_owner[held.most_common(1)[0][0]].pop()
            largest.drop()
            held[largest.owner] -= largest.size
            surplus -= largest.size
            self.losses["ranks"] += 1

    def _rank_details(self) -> Iterator[_RankDetails]:
        store = self._store
        for name, log in store.logs.rows.items():
            if log.tracebacks.traces:
                yield _RankDetails(len(log.tracebacks.traces), log.origin.owner, partial(store.logs.remove, name))
        for key, rank_map in store.rank_maps.rows.items():
            owner = run.origin.owner if (run := store.runs.get(key)) else None
            yield _RankDetails(len(rank_map.members) + len(rank_map.gpus), owner, partial(store.rank_maps.remove, key))
        for incident in store.incidents.rows.values():
            if size := len(incident.ranks.reporting):
                drop = partial(lifecycle.end, store, incident, "limit")
                yield _RankDetails(size, incident.root.origin.owner, drop)


def _worth(run: RunState, now: Moment) -> int:
    """A run that has hung is the longest idle of all, so age alone would evict just those that matter."""
    if run.incident and run.incident.is_open:
        return 2
    activity = run.activity
    return int(
        bool(activity and (activity.writer == "alive" or run.clock(now) - activity.written_at < _ACTIVE_SECONDS))
    )


def _is_trusted_fault(incident: IncidentState) -> bool:
    return incident.is_hardware_fault and incident.root.origin.trust == "kernel"
