"""The outbox of one Alertmanager, which must be told again and again that an alert still fires."""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from logwatch.model.incident import Incident, Role
from logwatch.outputs.delivery.outbox import (
    CAPACITY,
    QUIET,
    Outbox,
    Outcome,
    Records,
    Waiting,
    is_broken_hardware,
    settled_at,
)
from logwatch.outputs.delivery.records import AlertRecord
from logwatch.outputs.receivers import alertmanager

RESEND = 60.0
RESOLVE_FOR = 300.0
# Each outlasts Alertmanager's five-minute group interval. Each also outlasts the weaker roles that it inhibits on
# other nodes, though a watchdog reports its symptom ten minutes late; else they would notify as it resolved.
HOLD: dict[Role, float] = {"cause": 1800.0, "generic": 1500.0, "symptom": 600.0}
# A node with a broken GPU may well be down for hours, and us with it.
HARDWARE_LEASE = 4 * 3600.0
_BATCH = 64


def _ends_at(alert: AlertRecord, now: float) -> float:
    if alert.resolved_at is not None:
        return alert.resolved_at
    if alert.closed_at is None:
        return now + (HARDWARE_LEASE if alert.hardware else alert.hold)
    return max(alert.closed_at, now if alert.starts_at is None else alert.starts_at) + alert.hold


def _is_over(alert: AlertRecord, now: float) -> bool:
    return alert.told and now >= _ends_at(alert, now) + (0 if alert.resolved_at is None else RESOLVE_FOR)


class _Taken(NamedTuple):
    key: str
    alert: AlertRecord


class FiringOutbox(Outbox[alertmanager.Posting]):
    spacing = 0.2

    def __init__(self, host: str) -> None:
        self.labels: dict[str, str] = {}
        self._host = host
        self._alerts = Records(AlertRecord)
        self._in_flight: list[_Taken] = []
        self._resend_at_start = True
        super().__init__(alert=self._alerts)

    def offer(self, incident: Incident, routed: bool, now: float) -> None:
        key = incident.id
        old = self._alerts.get(key)
        labels = alertmanager.labels(incident, self._host, self.labels)
        firing = routed and incident.status == "failed"
        succeeds = old is not None and old.sent and (not firing or _is_another_alert(old.labels, labels))
        if old is not None and succeeds:
            self._put(_ended_key(old.labels), _resolved(old, now, due=now))
        if old is not None and (succeeds or not firing):
            del self._alerts[key]
            old = None
        if not firing:
            return
        if old is not None and old.sent:
            alert = _revised(old, incident, now)
        else:
            since = old.since if old else now
            alert = AlertRecord(
                labels=labels,
                annotations=alertmanager.annotations(incident),
                hold=HOLD[incident.role],
                since=since,
                # A successor goes with its predecessor's end, so that what that inhibited stays inhibited.
                due=now if succeeds else settled_at(incident, since, now),
                closed_at=None if incident.closed_at is None else now,
                hardware=is_broken_hardware(incident),
            )
            # Repeating the end of an earlier alert with these labels would end this one.
            self._alerts.pop(_ended_key(labels), None)
        self._put(key, alert)

    def waiting(self) -> list[Waiting]:
        return [
            Waiting(key, each.since, each.resolved_at is None and each.labels["severity"] == "critical")
            for key, each in self._alerts.items()
            if not each.told
        ]

    def _put(self, key: str, alert: AlertRecord) -> None:
        self._alerts[key] = alert
        self._uncommitted.add(key)

    def _trim(self) -> None:
        if (excess := len(self._alerts) - CAPACITY) <= 0:
            return
        # One that was delivered runs out by itself, which is a smaller loss than one that never arrives.
        delivered = [(each.since, key) for key, each in self._alerts.items() if each.told and not each.hardware]
        for _, key in sorted(delivered)[:excess]:
            del self._alerts[key]
        self._drop_least_urgent(len(self._alerts) - CAPACITY)

    def _discard(self, key: str) -> None:
        del self._alerts[key]

    def _due(self, alert: AlertRecord) -> float:
        if self.hurry:
            # Stopping closes incidents, which repairs no GPU.
            return 0.0 if not alert.told and not (alert.hardware and alert.resolved_at) else alert.due
        return 0.0 if self._resend_at_start and alert.sent else alert.due

    def _committed(self) -> Iterator[_Taken]:
        return (_Taken(key, each) for key, each in self._alerts.items() if key not in self._uncommitted)

    def _due_times(self) -> Iterator[float]:
        return (self._due(each.alert) for each in self._committed())

    def _take(self, now: float) -> Sequence[alertmanager.Posting]:
        for key in [key for key, each in self._alerts.items() if _is_over(each, now)]:
            del self._alerts[key]
        # Resends that are nearly due go along, so that they come to share one request a minute.
        due = [each for each in self._committed() if self._due(each.alert) <= now + each.alert.told * RESEND / 2]
        self._resend_at_start = False
        self._in_flight = []
        for key, alert in sorted(due, key=lambda each: (each.alert.told, each.alert.due))[:_BATCH]:
            if not alert.sent:
                self._alerts[key] = replace(alert, sent=True)
            self._in_flight.append(_Taken(key, self._alerts[key]))
        return [_posting(each.alert, now) for each in self._in_flight]

    def _conclude(self, outcome: Outcome, now: float) -> None:
        sent, self._in_flight = self._in_flight, []
        for key, alert in sent if outcome != "failed" else ():
            current = self._alerts.get(key)
            if current is None or current.labels != alert.labels:
                continue
            if current is alert:
                current = replace(current, told=True, due=now + RESEND)
            self._alerts[key] = replace(current, starts_at=now if current.starts_at is None else current.starts_at)


def _ended_key(labels: dict[str, str]) -> str:
    return f"{labels['incident_id']}/{zlib.crc32(repr(sorted(labels.items())).encode()):08x}"


def _is_another_alert(old: dict[str, str], new: dict[str, str]) -> bool:
    """A symptom that turns out to have its cause here counts too: it must now inhibit, and not be inhibited."""
    found_cause = old["role"] == "symptom" and new["role"] != "symptom"
    return found_cause or any(old[name] != new[name] for name in ("category", "blame"))


def _resolved(alert: AlertRecord, now: float, due: float) -> AlertRecord:
    return alert if alert.resolved_at is not None else replace(alert, resolved_at=now, since=now, due=due, told=False)


def _revised(old: AlertRecord, incident: Incident, now: float) -> AlertRecord:
    alert = replace(old, annotations=alertmanager.annotations(incident), due=min(old.due, now + QUIET))
    if incident.closed_at is None:
        return replace(alert, closed_at=None, resolved_at=None)
    if old.hardware and old.starts_at is not None:
        return _resolved(alert, now, due=now + QUIET)
    return alert if old.closed_at is not None else replace(alert, closed_at=now)


def _posting(alert: AlertRecord, now: float) -> alertmanager.Posting:
    # A start in the past would skip the group wait, in which other nodes' causes get to inhibit a symptom.
    ends_at = _ends_at(alert, now)
    starts_at = min(now if alert.starts_at is None else alert.starts_at, ends_at)
    return alertmanager.Posting(alert.labels, alert.annotations, starts_at, ends_at)
