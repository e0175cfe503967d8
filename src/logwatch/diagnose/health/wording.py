"""Adds to a public incident what has been found out about its run by other means than its error lines."""

from msgspec.structs import replace

from logwatch.diagnose.entities.finding import HangFinding
from logwatch.diagnose.entities.incident import IncidentState
from logwatch.model.incident import Incident
from logwatch.support.ranges import rank_ranges


def with_findings(incident: Incident, state: IncidentState) -> Incident:
    if finding := state.explanation:
        incident = _explained(incident, finding, state.root.rule.builtin_advice)
    if state.leftovers:
        pids, held = rank_ranges(state.leftovers), " and holding GPUs" if state.leftovers_hold_gpus else ""
        fields = {"leftover_pids": list(state.leftovers), "leftovers_hold_gpus": state.leftovers_hold_gpus}
        advice = f"{incident.advice} Processes of this run were still running{held} after it had failed: {pids}."
        incident = replace(incident, advice=advice, fields=incident.fields | fields)
    if step := incident.fields.get("last_good_step"):
        checkpoint = incident.fields.get("last_good_checkpoint_step")
        resume = f", and the last checkpoint before it went wrong is of step {checkpoint}" if checkpoint else ""
        incident = replace(incident, advice=f"The loss was last good at step {step}{resume}. {incident.advice}")
    return incident


def _explained(incident: Incident, finding: HangFinding, has_builtin_advice: bool) -> Incident:
    is_replaced = finding.advice and has_builtin_advice and (incident.category == "stall" or finding.names_process)
    waiting = {"waiting_ranks": rank_ranges(finding.waiting)} if finding.waiting else {}
    return replace(
        incident,
        advice=f"{finding.summary} {finding.advice if is_replaced else incident.advice}".lstrip(),
        location=finding.location or incident.location,
        ranks=tuple(sorted({*incident.ranks, *finding.waiting})),
        fields=incident.fields | finding.fields | waiting,
        context=(*incident.context[:-1], *finding.lines, *incident.context[-1:]),
    )
