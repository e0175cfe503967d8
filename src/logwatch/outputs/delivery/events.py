"""The outbox of a receiver that is told things once: Slack, or a webhook."""

from collections.abc import Iterator, Sequence

from logwatch.model.incident import Incident
from logwatch.outputs.delivery.outbox import CAPACITY, Outbox, Outcome, Records, Waiting, is_broken_hardware, settled_at
from logwatch.outputs.delivery.records import QueuedRecord, ToldRecord
from logwatch.outputs.receivers.kind import AlertEvent, Notice

_MAX_TOLD = 5000


class EventOutbox(Outbox[Notice]):
    """One request for each piece of news, oldest first."""

    spacing = 0.0
    reports_clearing = True

    def __init__(self) -> None:
        self._queue = Records(QueuedRecord)
        self._told = Records(ToldRecord)
        self._in_flight: dict[str, Notice] = {}
        super().__init__(queued=self._queue, told=self._told)

    def offer(self, incident: Incident, routed: bool, now: float) -> None:
        key = incident.id
        old = self._queue.get(key)
        if key in self._told or key in self._in_flight:
            wanted = key in self._in_flight or self._event(incident) is not None
        else:
            wanted = routed and (incident.status == "failed" or old is not None)
        if not wanted:
            self._queue.pop(key, None)
            return
        since = old.since if old else now
        same_cause = old is not None and (old.incident.rule, old.incident.rank) == (incident.rule, incident.rank)
        due = old.due if old and same_cause else settled_at(incident, since, now)
        self._queue[key] = QueuedRecord(incident, since, due)
        self._uncommitted.add(key)

    def _trim(self) -> None:
        if len(self._queue) > CAPACITY:
            self._drop_least_urgent(len(self._queue) - CAPACITY)

    def waiting(self) -> list[Waiting]:
        return [Waiting(key, each.since, each.incident.severity == "critical") for key, each in self._queue.items()]

    def _event(self, incident: Incident) -> AlertEvent | None:
        """The news in this revision, given what the receiver has heard."""
        told = self._told.get(incident.id)
        if told is None or told.status != incident.status:
            return "recovered" if incident.status == "recovered" else "failed"
        if incident.status == "recovered":
            return None
        # Learning the rank is detail, except of a timeout: there, who kept the others waiting is all the cause we have.
        rank_matters = told.rank is not None or incident.category == "collective_timeout"
        other_rank = rank_matters and incident.rank not in (None, told.rank)
        if (told.category, told.blame) != (incident.category, incident.blame) or other_rank:
            return "revised"
        return "cleared" if told.awaits_clearing and incident.closed_at is not None else None

    def _committed(self) -> list[QueuedRecord]:
        return [each for key, each in self._queue.items() if key not in self._uncommitted]

    def _due(self, queued: QueuedRecord) -> float:
        # Stopping closes incidents, which repairs no GPU.
        return 0.0 if self.hurry and self._event(queued.incident) != "cleared" else queued.due

    def _due_times(self) -> Iterator[float]:
        return map(self._due, self._committed())

    def _choose(self, now: float) -> Sequence[QueuedRecord]:
        return oldest_first([each for each in self._committed() if self._due(each) <= now])[:1]

    def _is_repeat(self, incident: Incident, now: float) -> bool:
        return False

    def _take(self, now: float) -> Sequence[Notice]:
        self._in_flight = {}
        for queued in self._choose(now):
            incident = queued.incident
            if event := self._event(incident):
                self._in_flight[incident.id] = Notice(event, incident, self._is_repeat(incident, now))
            else:
                del self._queue[incident.id]
        return list(self._in_flight.values())

    def _conclude(self, outcome: Outcome, now: float) -> None:
        sent, self._in_flight = self._in_flight, {}
        if outcome == "failed":
            return
        for key, (event, incident, _) in sent.items():
            self._remember(incident, now, self.reports_clearing and event != "cleared" and is_broken_hardware(incident))
            if key in self._queue and self._event(self._queue[key].incident) is None:
                del self._queue[key]

    def _discard(self, key: str) -> None:
        queued = self._queue.pop(key)
        # Otherwise its next revision, if only the one that closes it, would queue it again as news.
        self._remember(queued.incident, queued.since, awaits_clearing=False)

    def _remember(self, incident: Incident, now: float, awaits_clearing: bool) -> None:
        self._told[incident.id] = ToldRecord(
            incident.status, incident.category, incident.blame, incident.rank, now, awaits_clearing
        )
        if len(self._told) > _MAX_TOLD:
            by_age = sorted(self._told.items(), key=lambda item: (item[1].awaits_clearing, item[1].at))
            for key, _ in by_age[: _MAX_TOLD // 10]:
                del self._told[key]


def oldest_first(queued: list[QueuedRecord]) -> list[QueuedRecord]:
    return sorted(queued, key=lambda each: each.since)
