"""Bounds the daemon's memory. The owner who holds the most pays, and being evicted is never a verdict."""

from collections import Counter

from logwatch.diagnose.entities.incident import IncidentState
from logwatch.diagnose.entities.run import Run
from logwatch.diagnose.incidents import lifecycle
from logwatch.diagnose.runs import boundaries
from logwatch.diagnose.store import Store
from logwatch.support.shares import Holding, over_their_share

MOST_ROWS = 16384
"""The limit for each of the runs, the logs and the incidents."""


def evict(store: Store, evicted: Counter[str]) -> None:
    """Make room in each table that is over the limit, and count what went."""
    if len(store.runs.rows) > MOST_ROWS:
        runs = (Holding(key, run.origin.owner, key[:2], _worth(run)) for key, run in store.runs.rows.items())
        for key in over_their_share(runs, _surplus(len(store.runs.rows))):
            boundaries.end_run(store, key, "limit")
            evicted["runs"] += 1
    if len(store.logs.rows) > MOST_ROWS:
        logs = (
            Holding(name, log.origin.owner, log.origin.key, bool(log.tracebacks.traces))
            for name, log in store.logs.rows.items()
        )
        for name in over_their_share(logs, _surplus(len(store.logs.rows))):
            store.logs.remove(name)
            evicted["logs"] += 1
    if len(store.incidents.rows) > MOST_ROWS:
        incidents = (
            Holding(incident, incident.root.origin.owner, subject[:2], incident.is_open)
            for subject, incident in store.incidents.rows.items()
            if not _is_trusted_fault(incident)
        )
        for incident in over_their_share(incidents, _surplus(len(store.incidents.rows))):
            lifecycle.end(store, incident, "limit")
            evicted["incidents"] += 1


def _surplus(rows: int) -> int:
    """We go a little below the limit, so that the sort is paid for once in many arrivals."""
    return rows - MOST_ROWS + MOST_ROWS // 32


def _worth(run: Run) -> int:
    """A run that has hung is the longest idle of all, so age alone would evict just those that matter."""
    if run.incident and run.incident.is_open:
        return 2
    return int(run.activity is not None and run.activity.writer == "alive")


def _is_trusted_fault(incident: IncidentState) -> bool:
    return incident.is_hardware_fault and incident.root.origin.trust == "kernel"
