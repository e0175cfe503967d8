"""What every outbox shares: stored records, bounds, and the pace at which it may send. No I/O; time is passed in."""

import logging
import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import ItemsView, Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import msgspec

from logwatch.model.incident import Incident

log = logging.getLogger(__name__)

T = TypeVar("T")
Outcome = Literal["delivered", "rejected", "failed"]

CAPACITY = 1000
MAX_AGE = 24 * 3600.0
MAX_BACKOFF = 30.0
MAX_RETRY_AFTER = 3600.0
HURRIED_RETRY = 0.3
# The first line of a cascade is often not its cause. An alert waits until the cause has stood for a moment.
QUIET = 2.0
WAIT_FOR_A_CAUSE = 4.0
MAX_SETTLING = 6.0


class Answer(NamedTuple):
    outcome: Outcome
    """`rejected` is final; `failed` is worth another try."""
    detail: str = ""
    retry_after: float | None = None


class Waiting(NamedTuple):
    """An alert that the receiver has not had yet."""

    key: str
    since: float
    critical: bool


def settled_at(incident: Incident, since: float, now: float) -> float:
    """When to send an incident that was first offered at `since`, and whose cause changed just now."""
    earliest = since if incident.role == "cause" else since + WAIT_FOR_A_CAUSE
    return min(max(now + QUIET, earliest), since + MAX_SETTLING)


def is_broken_hardware(incident: Incident) -> bool:
    """The kernel's own report. It closes only once the device is known to be good again."""
    return incident.category == "gpu_hardware" and incident.workload.startswith("node/")


class Records(MutableMapping[str, T]):
    """A dict of structs that remembers which of them the state file lacks."""

    def __init__(self, model: type[T]) -> None:
        self._model = model
        self._items: dict[str, T] = {}
        self._changed: set[str] = set()

    def __getitem__(self, key: str) -> T:
        return self._items[key]

    def __setitem__(self, key: str, value: T) -> None:
        self._items[key] = value
        self._changed.add(key)

    def __delitem__(self, key: str) -> None:
        del self._items[key]
        self._changed.add(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def items(self) -> ItemsView[str, T]:
        # The inherited view looks each key up through Python, and every decision scans the whole outbox.
        return self._items.items()

    def load(self, key: str, record: bytes) -> None:
        try:
            self._items[key] = msgspec.json.decode(record, type=self._model)
        except (msgspec.DecodeError, UnicodeError) as error:
            log.warning("dropping a stored alert that cannot be read: %s", error)
            self._changed.add(key)

    def unsaved(self) -> Iterator[tuple[str, bytes | None]]:
        changed, self._changed = self._changed, set()
        return ((key, msgspec.json.encode(self[key]) if key in self._items else None) for key in changed)


class Outbox(ABC, Generic[T]):
    """The alerts for one URL. Its owner loops: wait for `next_due`, `take`, send what was taken, `answered`.

    While `hurry` is set the process is about to exit, so only the receiver's own limits hold anything back.
    """

    spacing: float
    """The least time from one answer to the next request."""

    def __init__(self, **tables: Records[Any]) -> None:
        self.hurry = False
        self.dropped: Counter[str] = Counter()
        self._tables = tables
        self._uncommitted: set[str] = set()
        self._failures = 0
        self._permitted_at = 0.0
        self._retry_at = 0.0

    @abstractmethod
    def offer(self, incident: Incident, routed: bool, now: float) -> None:
        """Take note of a new revision. `routed` says whether the routes, as it stands now, send it here."""

    @abstractmethod
    def waiting(self) -> list[Waiting]: ...

    @abstractmethod
    def _due_times(self) -> Iterable[float]:
        """When each thing should go, whatever the receiver's limits. Zero means at once."""

    @abstractmethod
    def _take(self, now: float) -> Sequence[T]: ...

    @abstractmethod
    def _conclude(self, outcome: Outcome, now: float) -> None:
        """Record what became of the last things taken."""

    @abstractmethod
    def _discard(self, key: str) -> None: ...

    @abstractmethod
    def _trim(self) -> None:
        """Keep to the capacity. Once a commit, not once an offer, so that a storm costs no more than a sort."""

    def release(self) -> bool:
        """Allow what has been offered to be sent. Returns whether there was any."""
        self._trim()
        offered, self._uncommitted = self._uncommitted, set()
        return bool(offered)

    def next_due(self) -> float | None:
        due = min(self._due_times(), default=None)
        return None if due is None else max(due, self._permitted_at, 0.0 if self.hurry else self._retry_at)

    def is_pressing(self) -> bool:
        """Something would be sent at once, were it not for the receiver's limits."""
        return 0.0 in self._due_times()

    def take(self, now: float) -> Sequence[T]:
        """What to send in one request, which may be nothing."""
        due = self.next_due()
        if due is None or due > now:
            return ()
        for alert in self.waiting():
            if now - alert.since > MAX_AGE and not alert.critical:
                self._drop(alert.key, "expired")
        return self._take(now)

    def answered(self, answer: Answer, now: float) -> None:
        self._failures = self._failures + 1 if answer.outcome == "failed" else 0
        pause = max(self.spacing, HURRIED_RETRY if self._failures else 0)
        self._permitted_at = now + pause
        self._retry_at = 0.0
        # The jitter keeps nodes that failed together from coming back together.
        if answer.retry_after is not None:
            self._permitted_at = now + min(max(answer.retry_after, pause), MAX_RETRY_AFTER)
            self._retry_at = self._permitted_at + random.random()
        elif self._failures:
            self._retry_at = now + min(2 ** min(self._failures - 1, 16), MAX_BACKOFF) * random.uniform(0.5, 1)
        self._conclude(answer.outcome, now)

    def restore(self, records: Mapping[str, bytes]) -> None:
        for name, record in records.items():
            table, _, key = name.partition("/")
            if table in self._tables:
                self._tables[table].load(key, record)

    def unsaved(self) -> dict[str, bytes | None]:
        self._trim()
        return {f"{name}/{key}": record for name, table in self._tables.items() for key, record in table.unsaved()}

    def erase(self) -> None:
        for table in self._tables.values():
            table.clear()

    def _drop_least_urgent(self, count: int) -> None:
        for alert in sorted(self.waiting(), key=lambda alert: (alert.critical, alert.since))[:count]:
            self._drop(alert.key, "overflow")

    def _drop(self, key: str, reason: Literal["expired", "overflow"]) -> None:
        self.dropped[reason] += 1
        self._discard(key)
