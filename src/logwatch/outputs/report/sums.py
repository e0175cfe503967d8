"""Adds up failures and what runs cost, in all and row by row."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from logwatch.outputs.report.names import UNKNOWN, RowNamer
from logwatch.outputs.report.records import LoggedIncident, LoggedRun
from logwatch.outputs.timestamps import utc_text


class FailureCounts(NamedTuple):
    failures: int
    critical: int
    jobs: int
    recovered: int
    top_category: str | None
    top_blame: str | None
    last_failure: str | None


class Cost(NamedTuple):
    """Each figure covers the runs that show it, and is None if none does."""

    runs: int
    gpu_hours: float | None
    lost_gpu_hours: float | None
    goodput: float | None
    """The share of GPU time that was not lost, among the runs that show both."""
    runs_without_gpu_hours: int
    runs_without_lost_gpu_hours: int
    runs_without_goodput: int


class Row(NamedTuple):
    name: str
    counts: FailureCounts
    cost: Cost


def rows(incidents: Collection[LoggedIncident], runs: Iterable[LoggedRun], by: str) -> list[Row]:
    """Return the rows that lost most first, then those with most failures. What does not show `by` is the last row."""
    namer = RowNamer(by, incidents)
    groups: dict[str, tuple[list[LoggedIncident], list[LoggedRun]]] = defaultdict(lambda: ([], []))
    for incident in incidents:
        if incident.status in ("failed", "recovered"):
            groups[namer.of_incident(incident)][0].append(incident)
    for run in runs:
        groups[namer.of_run(run)][1].append(run)

    def order(row: Row) -> tuple[bool, float, int, int, str]:
        return (
            row.name == UNKNOWN,
            -(row.cost.lost_gpu_hours or 0),
            -row.counts.failures,
            -row.counts.critical,
            row.name,
        )

    return sorted((Row(name, count(group[0]), cost_of(group[1])) for name, group in groups.items()), key=order)


def count(incidents: Collection[LoggedIncident]) -> FailureCounts:
    failed = [each for each in incidents if each.status == "failed"]
    last = max((each.first_seen for each in failed if each.first_seen), default=None)
    jobs = {(each.owner, each.job_id or each.workload) for each in failed if not each.workload.startswith("node/")}
    return FailureCounts(
        failures=len(failed),
        critical=sum(each.severity == "critical" for each in failed),
        jobs=len(jobs),
        recovered=sum(each.status == "recovered" for each in incidents),
        top_category=_commonest(each.category for each in failed),
        top_blame=_commonest(each.blame for each in failed),
        last_failure=utc_text(last.timestamp(), "%Y-%m-%dT%H:%M:%SZ") if last else None,
    )


def cost_of(runs: Collection[LoggedRun]) -> Cost:
    used = [run.gpu_hours for run in runs if run.gpu_hours is not None]
    lost = [run.lost_gpu_hours for run in runs if run.lost_gpu_hours is not None]
    both = [
        (run.gpu_hours, run.lost_gpu_hours)
        for run in runs
        if run.gpu_hours is not None and run.lost_gpu_hours is not None
    ]
    # A run that was watched for only part of its time can have lost more than we saw it use.
    kept, measured = math.fsum(max(0.0, hours - loss) for hours, loss in both), math.fsum(hours for hours, _ in both)
    # Successes lose nothing, so by themselves they would pass off runs whose loss is unknown as free.
    is_blind = len(lost) < len(runs) and all(run.outcome == "succeeded" or run.lost_gpu_hours is None for run in runs)
    return Cost(
        runs=len(runs),
        gpu_hours=round(math.fsum(used), 6) if used else None,
        lost_gpu_hours=round(math.fsum(lost), 6) if lost and not is_blind else None,
        goodput=round(kept / measured, 6) if measured and not is_blind else None,
        runs_without_gpu_hours=len(runs) - len(used),
        runs_without_lost_gpu_hours=len(runs) - len(lost),
        runs_without_goodput=len(runs) - len(both),
    )


def _commonest(values: Iterable[str]) -> str | None:
    counts = Counter(values)
    return min(counts, key=lambda value: (-counts[value], value), default=None)
