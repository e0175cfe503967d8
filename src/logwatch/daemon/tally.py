"""The counters and recent incidents, which outlive the streams and cases that they came from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from msgspec import json

from logwatch.model.incident import Incident

RECENT_INCIDENTS = 500
COUNTED_INCIDENTS = 20_000
"""How many ids are remembered, so that a late revision is not taken for a new failure."""


class Tally:
    """A `Durable`."""

    def __init__(self) -> None:
        self.counters: dict[str, Counter[str]] = defaultdict(Counter)
        self._recent: dict[str, Incident] = {}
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
        if len(self._counted) > COUNTED_INCIDENTS:
            oldest = next(id for id in self._counted if id not in self._recent)
            del self._counted[oldest]
            self._unsaved[f"counted/{oldest}"] = None
        return True

    def _remember(self, incident: Incident) -> None:
        self._recent[incident.id] = incident
        self._unsaved[f"recent/{incident.id}"] = incident.to_json()
        if len(self._recent) > RECENT_INCIDENTS:
            # A broken GPU must stay in view however many jobs fail after it.
            expendable = (old for old in self._recent.values() if old.closed_at or old.blame != "hardware")
            oldest = next(expendable, incident).id
            del self._recent[oldest]
            self._unsaved[f"recent/{oldest}"] = None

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
        counted = ((id, json.decode(record, type=tuple[int, int])) for id, record in _under("counted/", records))
        self._counted = dict(sorted(counted, key=lambda item: item[1]))

    def unsaved(self) -> dict[str, bytes | None]:
        unsaved, self._unsaved = self._unsaved, {}
        if (counters := json.encode(self.copy_counters())) != self._saved_counters:
            unsaved["counters"] = self._saved_counters = counters
        return unsaved


def _under(prefix: str, records: Mapping[str, bytes]) -> Iterable[tuple[str, bytes]]:
    return ((key.removeprefix(prefix), record) for key, record in records.items() if key.startswith(prefix))
