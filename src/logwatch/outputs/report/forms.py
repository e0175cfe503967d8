"""Writes a report as text, Markdown, JSON or CSV."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import json

from logwatch.outputs import markdown, run_text, tables, text
from logwatch.outputs.report import sums
from logwatch.outputs.report.names import UNKNOWN
from logwatch.outputs.report.records import LoggedIncident, LoggedRun
from logwatch.outputs.tables import Cell, Column
from logwatch.outputs.timestamps import utc_text

_OVERVIEW = ("cause", "blame", "owner", "host")
_OVERVIEW_ROWS = 10
_NOT_KNOWN = "?"


class Ledger(NamedTuple):
    """What a report covers."""

    incidents: Sequence[LoggedIncident]
    runs: Sequence[LoggedRun]
    since: float
    """In seconds since the epoch, or 0 for all time."""
    by: str | None
    """With None, runs are broken down in each of the usual ways, and incidents by category."""

    def rows(self, by: str) -> list[sums.Row]:
        return sums.rows(self.incidents, self.runs, by)


def as_document(ledger: Ledger, in_markdown: bool) -> str:
    table = tables.as_markdown if in_markdown else tables.as_text
    period = f" since {utc_text(ledger.since, '%Y-%m-%d %H:%M UTC')}" if ledger.since else ""
    parts = []
    if ledger.runs:
        heading, *totals = _totals(ledger.runs, period)
        marked = f"## {markdown.prose(heading)}\n\n" + "\n".join(f"- {markdown.prose(line)}" for line in totals)
        parts.append(marked if in_markdown else "\n".join([heading, *totals]))
        for by in [ledger.by] if ledger.by else _OVERVIEW:
            rows = [row for row in ledger.rows(by) if row.cost.runs]
            shown = rows if ledger.by else rows[:_OVERVIEW_ROWS]
            parts.append(table(_cost_columns(shown, by)))
            if len(shown) < len(rows):
                parts.append(f"And {len(rows) - len(shown):,} more; --by {by} shows them.")
    by = ledger.by or "category"
    if rows := sums.rows(ledger.incidents, (), by):
        parts.append(table(_failure_columns(rows, by)))
    return "\n\n".join(parts or [f"No incidents{period}."]) + "\n"


def as_csv(ledger: Ledger) -> str:
    by = ledger.by or "category"
    counted, costs = _counted(by), sums.Cost._fields if ledger.runs else ()
    rows: list[list[Cell]] = [
        [row.name, *(getattr(row.counts, name) for name in counted), *row.cost[: len(costs)]] for row in ledger.rows(by)
    ]
    return tables.as_csv([by, *counted, *costs], rows)


def as_json(ledger: Ledger) -> str:
    def figures(counts: sums.FailureCounts, cost: sums.Cost) -> dict[str, object]:
        return cost._asdict() | counts._asdict()

    report = {
        "since": utc_text(ledger.since, "%Y-%m-%dT%H:%M:%SZ") if ledger.since else None,
        **figures(sums.count(ledger.incidents), sums.cost_of(ledger.runs)),
        "outcomes": dict(sorted(Counter(run.outcome for run in ledger.runs).items())),
    }
    for by in [ledger.by] if ledger.by else _OVERVIEW:
        report[f"by_{by}"] = [
            {by: None if row.name == UNKNOWN else row.name, **figures(row.counts, row.cost)} for row in ledger.rows(by)
        ]
    return json.format(json.encode(report)).decode() + "\n"


def _totals(runs: Sequence[LoggedRun], period: str) -> list[str]:
    cost = sums.cost_of(runs)

    def line(label: str, value: str, left_out: int) -> str:
        rest = f", leaving out {left_out:,} of {text.plural(cost.runs, 'run')}" if left_out else ""
        return f"{label}: {value}{rest}" if value else f"{label}: not known"

    outcomes = run_text.outcome_counts(Counter(run.outcome for run in runs))
    return [
        f"{text.plural(cost.runs, 'run')}{period}: {outcomes}",
        line("GPU-hours", run_text.hours(cost.gpu_hours), cost.runs_without_gpu_hours),
        line("Lost GPU-hours", run_text.hours(cost.lost_gpu_hours), cost.runs_without_lost_gpu_hours),
        line("Goodput", _percent(cost.goodput), cost.runs_without_goodput),
    ]


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _cost_columns(rows: Sequence[sums.Row], by: str) -> list[Column]:
    costs = [row.cost for row in rows]
    figures = {
        "runs": [f"{cost.runs:,}" for cost in costs],
        "GPU-hours": [run_text.hours(cost.gpu_hours) for cost in costs],
        "lost": [run_text.hours(cost.lost_gpu_hours) for cost in costs],
        "goodput": [_percent(cost.goodput) for cost in costs],
        "runs left out": [f"{cost.runs_without_goodput:,}" for cost in costs],
    }
    return [
        Column(by, [row.name for row in rows]),
        *(
            Column(title, [cell or _NOT_KNOWN for cell in cells], holds_numbers=True)
            for title, cells in figures.items()
        ),
    ]


def _counted(by: str) -> list[str]:
    return [name for name in sums.FailureCounts._fields if name != f"top_{by.replace('cause', 'category')}"]


def _failure_columns(rows: Sequence[sums.Row], by: str) -> list[Column]:
    columns = [Column(by, [row.name for row in rows])]
    for name in _counted(by):
        cells = [getattr(row.counts, name) for row in rows]
        numbers = isinstance(cells[0], int)
        columns.append(
            Column(name.replace("_", " "), [f"{each:,}" if numbers else each or "" for each in cells], numbers)
        )
    return columns
