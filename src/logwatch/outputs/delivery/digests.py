"""The outbox of a receiver that people read."""

from collections.abc import Sequence

from msgspec.structs import replace

from logwatch.model.incident import Incident
from logwatch.outputs.delivery.events import EventOutbox, oldest_first
from logwatch.outputs.delivery.outbox import CAPACITY, Outcome, Records
from logwatch.outputs.delivery.records import LoopRecord, QueuedRecord


class DigestOutbox(EventOutbox):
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
        self._loops = self._tables["loops"] = Records(LoopRecord)
        self._refilled_at = 0.0

    def offer(self, incident: Incident, routed: bool, now: float) -> None:
        super().offer(replace(incident, context=(), fields={}), routed, now)

    def _due(self, queued: QueuedRecord) -> float:
        if self.hurry:
            return 0.0
        due = max(queued.due, self._refilled_at - (self._BURST - 1) * self._REFILL)
        loop = self._loops.get(_loop_key(queued.incident))
        if loop is None or loop.messages < self._FREE_REPEATS:
            return due
        pause = self._FIRST_PAUSE * 2 ** min(loop.messages - self._FREE_REPEATS, 16)
        return max(due, loop.last + min(pause, self._MAX_PAUSE))

    def _choose(self, now: float) -> Sequence[QueuedRecord]:
        committed = oldest_first(self._committed())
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
                self._loops[key] = LoopRecord(self._loops[key].messages + 1 if key in self._loops else 1, now)
        super()._conclude(outcome, now)


def _loop_key(incident: Incident) -> str:
    # A job's retries are new pods, and so new workloads, under one job id.
    return f"{incident.category} {incident.job_id or incident.workload}"
