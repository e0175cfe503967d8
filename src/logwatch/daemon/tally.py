"""The counters and recent incidents, which outlive the streams and runs that they came from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice

from msgspec import json

from logwatch.model.incident import Incident
from logwatch.support.shares import Holding, over_their_share

CLOSED_INCIDENTS = 500
"""Open incidents all stay in view. Diagnosis bounds their number."""
COUNTED_INCIDENTS = 20_000
"""How many ids are remembered, so that a late revision is not taken for a new failure."""


class Tally:
    """A `Durable`."""

    def __init__(self) -> None:
        self.counters: dict[str, Counter[str]] = defaultdict(Counter)
        self._recent: dict[str, Incident] = {}
        self._closed: set[str] = set()
        self._counted: dict[str, tuple[int, int]] = {}
        """For each incident that has failed: its place in the order of failures, and its last revision."""
        self._saved_counters = b""
        self._unsaved: dict[str, bytes | None] = {}

    def has_failed(self, incident: Incident) -> bool:
        return incident.id in self._counted

    def record(self, incident: Incident) -> bool:
        """Return whether this is news: a failure, or a revision of one."""
        if incident.status == "pending":
            return False
        self._remember(incident)
        order, revision = self._counted.get(incident.id, (0, None))
        if revision is None:
            if incident.status != "failed":
                return False
            self.counters["failures"][incident.category] += 1
            self.counters["failures_by_blame"][incident.blame] += 1
            order = self.counters["failures"].total()
        elif incident.revision > revision:
            self.counters["revisions"][""] += 1
        else:
            return False
        self._counted[incident.id] = order, incident.revision
        self._unsaved[f"counted/{incident.id}"] = json.encode(self._counted[incident.id])
        return True

    def _remember(self, incident: Incident) -> None:
        self._recent[incident.id] = incident
        self._unsaved[f"recent/{incident.id}"] = incident.to_json()
        (self._closed.add if incident.closed_at else self._closed.discard)(incident.id)

    def trim(self) -> None:
        """Forget what is over the limits. A job that fails again and again pushes out only its own history."""
        if (surplus := len(self._closed) - CLOSED_INCIDENTS) > 0:
            closed = (
                Holding(each.id, each.owner, each.workload, 2 if each.status == "failed" else 1)
                for each in self._recent.values()
                if each.closed_at
            )
            for id in over_their_share(closed, surplus):
                del self._recent[id]
                self._closed.remove(id)
                self._unsaved[f"recent/{id}"] = None
        if (surplus := len(self._counted) - COUNTED_INCIDENTS) > 0:
            for id in list(islice((id for id in self._counted if id not in self._recent), surplus)):
                del self._counted[id]
                self._unsaved[f"counted/{id}"] = None

    def recent(self) -> tuple[Incident, ...]:
        return tuple(self._recent.values())

    def copy_counters(self) -> dict[str, dict[str, int]]:
        return {name: dict(values) for name, values in self.counters.items()}

    def restore(self, records: Mapping[str, bytes]) -> None:
        self._saved_counters = records.get("counters", b"{}")
        for name, values in json.decode(self._saved_counters, type=dict[str, dict[str, int]]).items():
            self.counters[name].update(values)
        recent = (json.decode(record, type=Incident) for _, record in _under("recent/", records))
        self._recent = {incident.id: incident for incident in sorted(recent, key=lambda each: each.first_seen or "")}
        self._closed = {incident.id for incident in self._recent.values() if incident.closed_at}
        counted = ((id, json.decode(record, type=tuple[int, int])) for id, record in _under("counted/", records))
        self._counted = dict(sorted(counted, key=lambda item: item[1]))

    def unsaved(self) -> dict[str, bytes | None]:
        unsaved, self._unsaved = self._unsaved, {}
        if (counters := json.encode(self.copy_counters())) != self._saved_counters:
            unsaved["counters"] = self._saved_counters = counters
        return unsaved


def _under(prefix: str, records: Mapping[str, bytes]) -> Iterable[tuple[str, bytes]]:
    return ((key.removeprefix(prefix), record) for key, record in records.items() if key.startswith(prefix))
