"""Weighs a job's stacks, its dumps and NCCL's counts against each other. It is imported only when there are some."""

from msgspec.structs import replace

from logwatch.diagnose.entities.finding import HangFinding
from logwatch.diagnose.health.collectives import explain_counts, explain_records
from logwatch.diagnose.health.hangs import explain_stacks, find_straggler, group_ranks
from logwatch.model.inspection import Inspection
from logwatch.stacks.ranks import find_trainers
from logwatch.stacks.waits import FOR_OTHERS, does_long_work, waits_in_samples


def explain_hang(inspection: Inspection) -> HangFinding | None:
    trainers = find_trainers(inspection.processes)
    by_stacks = explain_stacks(group_ranks(trainers), inspection.processes)
    finding = combined(by_stacks, explain_records(inspection.records))
    if not (finding and finding.names_process):
        world_size = max((each.world_size or 0 for each in trainers), default=0)
        by_counts = explain_counts(inspection.communicators, world_size, by_stacks.waiting if by_stacks else ())
        finding = combined(finding, by_counts)
    if inspection.problem:
        finding = combined(finding, HangFinding(inspection.problem, fields={"stacks": "unavailable"}))
    return finding


def explain_slowness(inspection: Inspection) -> HangFinding | None:
    return find_straggler(find_trainers(inspection.processes))


def combined(first: HangFinding | None, second: HangFinding | None) -> HangFinding | None:
    """The first leads, unless only the second names a process. If they name different ones, the second is dropped."""
    if first is None or second is None or second.summary in first.summary:
        return first or second
    if first.names_process and second.names_process and first.process.rank != second.process.rank:
        return first
    if second.names_process and not first.names_process:
        first, second = second, first
    return replace(
        first,
        summary=f"{first.summary} {second.summary}",
        advice=first.advice or second.advice,
        location=first.location or (None if first.names_process else second.location),
        waiting=tuple(sorted({*first.waiting, *second.waiting} - {first.process.rank})),
        fields=second.fields | first.fields,
        lines=first.lines or second.lines,
    )


def is_suspended(inspection: Inspection) -> bool:
    """A launcher that runs on beside its stopped ranks changes nothing."""
    processes = [each.process for each in find_trainers(inspection.processes)] or inspection.processes
    return bool(processes) and all(each.stopped for each in processes)


def is_at_work(inspection: Inspection) -> bool:
    """Whether some rank is compiling, saving or evaluating, and the rest only wait for it."""
    trainers = find_trainers(inspection.processes)
    others = [each for each in trainers if not does_long_work(each)]
    all_wait = all(any(wait.kind in FOR_OTHERS for wait in waits_in_samples(each)) for each in others)
    return len(others) < len(trainers) and all_wait
