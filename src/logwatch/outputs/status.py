"""What `logwatch status` shows of a node."""

from collections.abc import Iterable, Sequence

import msgspec

from logwatch.model.incident import Incident
from logwatch.model.run import Run
from logwatch.outputs import run_text, tables, terminal, text
from logwatch.outputs.tables import Column
from logwatch.outputs.timestamps import epoch_seconds, utc_text

_MOST_RUNNING, _MOST_ENDED, _MOST_INCIDENTS = 20, 10, 10


class NodeStatus(msgspec.Struct, frozen=True):
    host: str
    runs: tuple[Run, ...]
    """Those that are running, and then those that have ended lately."""
    incidents: tuple[Incident, ...]
    """The open failures, newest first."""


def node_status(host: str, runs: Iterable[Run], newest_first: Iterable[Incident]) -> NodeStatus:
    still_open = (each for each in newest_first if each.status == "failed" and each.closed_at is None)
    return NodeStatus(host, tuple(runs), tuple(still_open))


def as_text(status: NodeStatus) -> str:
    running = [run for run in status.runs if run.outcome == "running"]
    ended = [run for run in status.runs if run.outcome != "running"]
    counts = (
        f"{len(running):,} running, {len(ended):,} ended lately, {text.plural(len(status.incidents), 'open incident')}"
    )
    parts = [f"{text.inert(status.host)}: {counts}"]
    if runs := [*running[:_MOST_RUNNING], *ended[:_MOST_ENDED]]:
        parts.append(tables.as_text(_columns(runs)))
    incidents = sorted(status.incidents, key=lambda each: (each.severity != "critical", each.trust == "job"))[
        :_MOST_INCIDENTS
    ]
    if incidents:
        parts.append("\n".join(["Open incidents", *(f"  {terminal.summary(each)}" for each in incidents)]))
    if hidden := len(status.runs) + len(status.incidents) - len(runs) - len(incidents):
        parts.append(f"--format json has {hidden:,} more.")
    return "\n\n".join(parts) + "\n"


def _columns(runs: Sequence[Run]) -> list[Column]:
    def numbers(title: str, values: Iterable[float | None], spec: str = "") -> Column:
        return Column(title, ["" if value is None else format(value, spec) for value in values], holds_numbers=True)

    columns = [
        Column("run", [text.clip(run_text.title(run), 60) for run in runs]),
        Column("owner", [text.clip(run.owner or "", 20) for run in runs]),
        Column("outcome", [run_text.outcome_words(run.outcome) for run in runs]),
        Column("step", [run_text.steps(run) for run in runs], holds_numbers=True),
        numbers("checkpoint", (run.last_checkpoint_step for run in runs)),
        numbers("steps/s", (run.steps_per_second for run in runs), ".3g"),
        Column("GPU-hours lost", [run_text.hours(run.lost_gpu_hours) for run in runs], holds_numbers=True),
        Column(
            "ended (UTC)",
            [utc_text(epoch_seconds(run.ended_at), "%m-%d %H:%M") if run.ended_at else "" for run in runs],
        ),
        Column("cause", [text.clip(run_text.cause(run), 60) for run in runs]),
    ]
    return [column for column in columns if any(column.cells)]
