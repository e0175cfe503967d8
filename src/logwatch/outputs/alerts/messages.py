"""The outbox of a receiver that is told things once: Slack, or a webhook."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from logwatch.model.incident import Incident
from logwatch.outputs.alerts.outbox import CAPACITY, Outbox, Outcome, Records, Waiting, is_broken_hardware, settled_at

Event = Literal["failed", "revised", "recovered", "cleared", "test"]

_MAX_TOLD = 5000


class Notice(NamedTuple):
    event: Event
    incident: Incident
    repeated: bool = False
    """The same job failed in the same way a short while ago."""


class Queued(Struct, frozen=True):
    """The latest revision of an incident that the receiver is behind on."""

    incident: Incident
    since: float
    due: float


class Told(Struct, frozen=True, omit_defaults=True):
    """What the receiver last heard of an incident."""

    status: str
    category: str
    blame: str
    rank: int | None = None
    at: float = 0.0
    awaits_clearing: bool = False


class MessageOutbox(Outbox[Notice]):
    """One request for each piece of news, oldest first."""

    spacing = 0.0
    reports_clearing = True

    def __init__(self) -> None:
        self._queue = Records(Queued)
        self._told = Records(Told)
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
        self._queue[key] = Queued(incident, since, due)
        self._uncommitted.add(key)

    def _trim(self) -> None:
        if len(self._queue) > CAPACITY:
            self._drop_least_urgent(len(self._queue) - CAPACITY)

    def waiting(self) -> list[Waiting]:
        return [Waiting(key, each.since, each.incident.severity == "critical") for key, each in self._queue.items()]

    def _event(self, incident: Incident) -> Event | None:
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

    def _committed(self) -> list[Queued]:
        return [each for key, each in self._queue.items() if key not in self._uncommitted]

    def _due(self, queued: Queued) -> float:
        # Stopping closes incidents, which repairs no GPU.
        return 0.0 if self.hurry and self._event(queued.incident) != "cleared" else queued.due

    def _due_times(self) -> Iterator[float]:
        return map(self._due, self._committed())

    def _choose(self, now: float) -> Sequence[Queued]:
        return _oldest_first([each for each in self._committed() if self._due(each) <= now])[:1]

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
        self._told[incident.id] = Told(
            incident.status, incident.category, incident.blame, incident.rank, now, awaits_clearing
        )
        if len(self._told) > _MAX_TOLD:
            by_age = sorted(self._told.items(), key=lambda item: (item[1].awaits_clearing, item[1].at))
            for key, _ in by_age[: _MAX_TOLD // 10]:
                del self._told[key]


class Loop(Struct, frozen=True):
    """How many messages one job's failures of one category have caused lately."""

    messages: int
    last: float


class DigestOutbox(MessageOutbox):
    """For people: what would be a flood of messages goes as a digest."""

    spacing = 1.0
    reports_clearing = False

    _CROWD = 4
    """This many at once are one digest."""
    _BURST, _REFILL = 10, 30.0
    """After this many messages in quick succession, one in this many seconds."""
    _FREE_REPEATS, _FIRST_PAUSE, _MAX_PAUSE, _MEMORY = 2, 30.0, 1800.0, 3600.0
    """After two messages on a crash loop, the pause before each digest doubles. An hour's peace resets it."""

    def __init__(self) -> None:
        super().__init__()
        self._loops = self._tables["loops"] = Records(Loop)
        self._refilled_at = 0.0

    def offer(self, incident: Incident, routed: bool, now: float) -> None:
        super().offer(replace(incident, context=(), fields={}), routed, now)

    def _due(self, queued: Queued) -> float:
        if self.hurry:
            return 0.0
        due = max(queued.due, self._refilled_at - (self._BURST - 1) * self._REFILL)
        loop = self._loops.get(_loop_key(queued.incident))
        if loop is None or loop.messages < self._FREE_REPEATS:
            return due
        pause = self._FIRST_PAUSE * 2 ** min(loop.messages - self._FREE_REPEATS, 16)
        return max(due, loop.last + min(pause, self._MAX_PAUSE))

    def _choose(self, now: float) -> Sequence[Queued]:
        committed = _oldest_first(self._committed())
        due = [each for each in committed if self._due(each) <= now]
        # Those that only wait to settle failed at the same time, and belong in the same digest.
        together = [each for each in committed if self._due(each) <= max(now, each.due)]
        if not due or self.hurry or len(together) >= self._CROWD or self._is_spent(now):
            return together if due else ()
        return [each for each in together if _loop_key(each.incident) == _loop_key(due[0].incident)]

    def _is_spent(self, now: float) -> bool:
        """This message is the last that the burst allows."""
        return self._refilled_at - now > (self._BURST - 2) * self._REFILL

    def _is_repeat(self, incident: Incident, now: float) -> bool:
        loop = self._loops.get(_loop_key(incident))
        return loop is not None and now - loop.last < self._MEMORY and incident.id not in self._told

    def _conclude(self, outcome: Outcome, now: float) -> None:
        if outcome != "failed":
            self._refilled_at = max(self._refilled_at, now) + self._REFILL
            by_age = sorted(self._loops.items(), key=lambda item: -item[1].last)
            for index, (key, loop) in enumerate(by_age):
                if index >= CAPACITY or now - loop.last >= self._MEMORY:
                    del self._loops[key]
            for key in {_loop_key(each.incident) for name, each in self._in_flight.items() if name not in self._told}:
                self._loops[key] = Loop(self._loops[key].messages + 1 if key in self._loops else 1, now)
        super()._conclude(outcome, now)


def _loop_key(incident: Incident) -> str:
    # A job's retries are new pods, and so new workloads, under one job id.
    return f"{incident.category} {incident.job_id or incident.workload}"


def _oldest_first(queued: list[Queued]) -> list[Queued]:
    return sorted(queued, key=lambda each: each.since)
