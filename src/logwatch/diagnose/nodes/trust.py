"""Keeps what a job prints from speaking for another host.

Only the daemon needs this. `scan` reads the files that its user chose, and its results start nothing.
"""

from msgspec.structs import replace

from logwatch.model.incident import Incident, urgency
from logwatch.model.process import short_host

_UNVERIFIED = "Only a job's own log says this, and of another host. Check that host's kernel log before you act."


def limit_to_trust(incident: Incident, known_host: str | None) -> Incident:
    """`known_host` is where its source shows the log to be written, or else the host that we run on."""
    named = incident.host
    if named is None and incident.trust == "job" and incident.category == "scheduler" and urgency(incident.action):
        # The scheduler has lost some node of the job, and a reader must not take it to be the one that reports.
        return replace(incident, action="investigate", advice=f"{_UNVERIFIED} {incident.advice}")
    if named is None or named == known_host:
        return incident
    is_known = known_host is not None and short_host(named) == short_host(known_host)
    is_about_device = incident.run_id is None
    if incident.trust != "job":
        # A job's error was matched to a kernel's by the short name, so the job may have made up the rest.
        return incident if is_about_device else replace(incident, host=known_host if is_known else short_host(named))
    if not (is_about_device or urgency(incident.action)):
        return incident
    if is_known:
        return replace(incident, host=known_host)
    # A launcher's report of where a rank ran is about the job itself. A kernel's line is about the host.
    return replace(
        incident,
        action="investigate" if urgency(incident.action) else incident.action,
        advice=f"{_UNVERIFIED} {incident.advice}",
        host=None if is_about_device else named,
        fields=incident.fields | {"claimed_host": named},
    )
