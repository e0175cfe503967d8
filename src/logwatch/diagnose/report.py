"""Writes a case up as the public incident."""

from typing import Any

from msgspec.structs import replace

from logwatch.diagnose.case import Case, Fault
from logwatch.diagnose.memory import read_shortage
from logwatch.diagnose.place import Place
from logwatch.model.clock import rfc3339
from logwatch.model.incident import Incident


def write_up(case: Case, place: Place, reason: str | None) -> Incident:
    root, rule, origin = case.root, case.root.rule, case.root.origin
    fields: dict[str, Any] = dict(root.fields)
    advice, action = rule.advice, rule.action
    if rule.category == "gpu_oom" and (shortage := read_shortage(root.text)):
        fields |= shortage.fields
        if rule.builtin_advice:
            advice, action = shortage.advice, shortage.action
    if reason:
        fields["suspect"] = reason
        advice = f"Look at rank {place.rank} first: it is {reason}. {advice}"
    incident = Incident(
        id=case.id,
        revision=case.revision,
        status=case.status,
        first_seen=_time(case.first_seen),
        last_seen=_time(case.last_seen),
        closed_at=_time(case.closed_at),
        category=rule.category,
        rule=rule.id,
        role=rule.role,
        title=rule.title,
        advice=advice,
        severity=rule.severity,
        blame=rule.blame,
        action=action,
        workload=origin.workload,
        job_id=origin.job_id,
        owner=origin.owner,
        labels=origin.labels,
        rank=place.rank,
        local_rank=place.local_rank,
        ranks=tuple(sorted(case.ranks if place.rank is None else case.ranks | {place.rank})),
        host=place.host,
        gpu=place.gpu,
        pci=place.pci,
        gpu_uuid=case.gpu_uuid,
        line=root.text,
        source=origin.source,
        line_number=root.number,
        location=root.location or case.location,
        last_step=case.last_step,
        fields=fields,
        context=tuple(root.context),
        count=case.count,
    )
    return _blame_hardware(incident, case.fault) if case.fault else incident


def _blame_hardware(incident: Incident, fault: Fault) -> Incident:
    return replace(
        incident,
        blame="hardware",
        severity="critical",
        action=fault.action,
        advice=f"At the same time the kernel of {incident.host} reported: {fault.title}. {fault.advice}",
        pci=incident.pci or fault.pci,
        gpu_uuid=fault.gpu_uuid,
        fields=incident.fields | {"kernel_rule": fault.rule, "kernel_line": fault.text},
    )


def _time(wall: float | None) -> str | None:
    return None if wall is None else rfc3339(wall)
