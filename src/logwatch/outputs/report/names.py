"""Says in which row of a report an incident or a run belongs."""

import re
from collections.abc import Iterable

from logwatch.outputs.report.records import LoggedIncident, LoggedRun
from logwatch.support.redaction import redact_name

GROUPINGS = ("host", "gpu", "owner", "category", "cause", "blame")
"""A failure's cause is its category, so those two differ only in their heading."""
UNKNOWN = "(not shown)"

_PCI = re.compile(r"(?:pci:)?(?:0*([0-9a-f]{4}):)?([0-9a-f]{2}:[0-9a-f]{2})(?:\.\d)?")


class RowNamer:
    def __init__(self, by: str, incidents: Iterable[LoggedIncident]) -> None:
        self._by = "category" if by == "cause" else by
        self._slots = {each.gpu_uuid: _slot(each) for each in incidents if by == "gpu" and each.gpu_uuid and each.pci}

    def of_incident(self, incident: LoggedIncident) -> str:
        return redact_name(self._field(incident) or UNKNOWN)

    def of_run(self, run: LoggedRun) -> str:
        """A run goes whole to the host where its failure began, or to its only host. Bystanders are never charged."""
        name = self._field(run.root) if run.root else None
        if self._by == "owner":
            name = run.owner
        elif self._by == "host" and not name and run.hosts:
            name = run.hosts[0] if len(run.hosts) == 1 else "(several)"
        elif self._by in ("category", "blame") and not name and run.outcome in ("succeeded", "cancelled"):
            name = f"({run.outcome})"
        return redact_name(name or UNKNOWN)

    def _field(self, incident: LoggedIncident) -> str | None:
        if self._by != "gpu":
            value: str | None = getattr(incident, self._by)
            return value
        # The index that a job prints counts only the GPUs that it was given, so a GPU is named by its slot or UUID.
        return _slot(incident) or (incident.gpu_uuid and self._slots.get(incident.gpu_uuid, incident.gpu_uuid))


def _slot(incident: LoggedIncident) -> str | None:
    if not incident.pci:
        return None
    match = _PCI.fullmatch(incident.pci.lower())
    return f"{incident.host or UNKNOWN} {f'{match[1] or 0:0>4}:{match[2]}' if match else incident.pci}"
