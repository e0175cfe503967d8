"""The life of an incident. Only this module sets its phase, and only by the table below.

`held` is a hardware fault, which stays true when its log goes quiet. `held` and `closed` are published as `failed`.
"""

from typing import Literal

from logwatch.diagnose.entities.evidence import Evidence
from logwatch.diagnose.entities.incident import IncidentState, Phase
from logwatch.diagnose.entities.node import Device
from logwatch.diagnose.incidents import repeats
from logwatch.diagnose.incidents.culprit import find_culprit
from logwatch.diagnose.incidents.survival import was_survived
from logwatch.diagnose.store import Store
from logwatch.model.incident import ClosedBy
from logwatch.model.run import RunId

Event = Literal["failure", "hardware_failure"] | ClosedBy

TRANSITIONS: dict[Event, dict[Phase, Phase]] = {
    "failure": {"pending": "failed", "held": "failed"},
    "hardware_failure": {"pending": "held", "failed": "held"},
    "recovery": {"pending": "recovered", "failed": "recovered", "held": "recovered", "closed": "recovered"},
    # No error has come for a while, or the input has ended.
    "quiet": {"failed": "closed"},
    "exit": {"failed": "closed"},
    # A new run, or a new incident of the same device, takes its place.
    "rerun": {"pending": "closed", "failed": "closed"},
    "replaced": {"pending": "closed", "failed": "closed", "held": "closed"},
    "ack": {"failed": "closed", "held": "closed"},
    # The host has rebooted, or the driver has given the all-clear.
    "repair": {"pending": "closed", "failed": "closed", "held": "closed"},
    # It is evicted. That is no verdict, so a pending incident never becomes a failure by it.
    "limit": {"failed": "closed", "held": "closed"},
}
"""For each event, the phases that it changes and what it changes them to. It leaves the others alone."""


def open_incident(store: Store, id: str, root: Evidence, about: RunId | Device, seen: float | None) -> IncidentState:
    store.onsets += 1
    incident = IncidentState(id, store.onsets, root, first_seen=seen, last_seen=seen)
    if isinstance(about, Device):
        incident.device = about
    else:
        incident.run = about
    store.attach(incident)
    store.touch(incident)
    return incident


def apply(store: Store, incident: IncidentState, event: Event) -> None:
    phase = TRANSITIONS[event].get(incident.phase)
    if phase is None:
        return
    incident.phase = phase
    store.touch(incident)
    if event != "failure" and event != "hardware_failure":
        incident.closed_at, incident.closed_by = store.wall, event
        store.recount(incident)
    if phase == "recovered":
        _release(store, incident)
        repeats.add_survived(store, incident)


def fail(store: Store, incident: IncidentState, confirmed: bool = True) -> None:
    incident.confirmed |= confirmed
    apply(store, incident, "hardware_failure" if incident.is_hardware_fault else "failure")


def time_out(store: Store, incident: IncidentState) -> None:
    incident.timed_out = incident.confirmed = True
    store.touch(incident)
    apply(store, incident, "quiet")


def decide(store: Store, incident: IncidentState, confirmed: bool = False) -> None:
    """Give the verdict that the log supports if nothing more is written to it."""
    if not incident.confirmed and was_survived(incident):
        apply(store, incident, "recovery")
    else:
        fail(store, incident, confirmed)


def settle(store: Store, incident: IncidentState, event: Literal["exit", "rerun"]) -> None:
    """Decide and close an incident. It stays current, since its other logs may yet add to it."""
    decide(store, incident)
    apply(store, incident, event)
    store.recount(incident)


def end(store: Store, incident: IncidentState, event: Event) -> None:
    """Close an incident for good, so that the next error of its run or device opens another."""
    apply(store, incident, event)
    if incident.phase != "recovered":
        store.recount(incident)
        _release(store, incident)


def take_over(store: Store, incident: IncidentState, provisional: IncidentState) -> None:
    """Put an incident in the place of one that rested on unfinished text. A failure never goes back to pending."""
    store.unpublished.pop(incident.id, None)
    incident.id, incident.publication = provisional.id, provisional.publication
    incident.first_seen = provisional.first_seen
    store.recount(incident)
    if provisional.is_released:
        return
    if provisional.status == "failed" and incident.phase == "pending":
        fail(store, incident, confirmed=False)
    if provisional.timed_out:
        time_out(store, incident)
    if provisional.closed_by and incident.is_open:
        apply(store, incident, provisional.closed_by)
        incident.closed_at = None if incident.is_open else provisional.closed_at


def _release(store: Store, incident: IncidentState) -> None:
    incident.ranks.final_culprit = find_culprit(store, incident)
    if store.incidents.get(incident.subject) is incident:
        store.detach(incident.subject)
