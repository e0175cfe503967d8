"""How every output words a run."""

import signal
from collections.abc import Mapping
from contextlib import suppress

from logwatch.model.incident import Incident
from logwatch.model.run import Outcome, Run
from logwatch.outputs import text

FAILURES: tuple[Outcome, ...] = ("failed", "timed_out", "preempted")
"""The outcomes of runs that were cut short against their owner's will."""
_ORDER = ("succeeded", *FAILURES, "cancelled", "unknown")


def outcome_words(outcome: str) -> str:
    return outcome.replace("_", " ")


def outcome_counts(counts: Mapping[str, int]) -> str:
    """Return text such as `190 succeeded, 10 timed out`, always in the same order."""
    outcomes = dict.fromkeys([*(each for each in _ORDER if each in counts), *sorted(counts)])
    return text.inert(", ".join(f"{counts[outcome]:,} {outcome_words(outcome)}" for outcome in outcomes))


def root_of(run: Run) -> Incident | None:
    """Return the incident that explains the end. A run that succeeded has got over whatever failed in it."""
    return run.incidents[0] if run.incidents and run.outcome != "succeeded" else None


def cause(run: Run) -> str:
    root = root_of(run)
    return text.prose(root.title) if root else ""


def title(run: Run) -> str:
    """Return text such as `slurm/4242 (bert), attempt 2`."""
    name = f" ({run.name})" if run.name and run.name not in run.workload else ""
    attempt = f", attempt {run.attempt}" if run.attempt > 1 else ""
    return text.inert(text.clip(f"{'standard input' if run.workload == '-' else run.workload}{name}", 200)) + attempt


def exit_status(run: Run) -> str:
    if run.signal:
        with suppress(ValueError):
            return f"signal {run.signal} ({signal.Signals(run.signal).name})"
        return f"signal {run.signal}"
    return "" if run.exit_code is None else f"status {run.exit_code}"


def steps(run: Run) -> str:
    """Return text such as `1200 of 5000`."""
    if run.last_step is None:
        return ""
    return f"{run.last_step} of {run.total_steps}" if run.total_steps else str(run.last_step)


def hours(value: float | None) -> str:
    """Return a number of hours with no more digits than a reader needs, and never 0 for something."""
    if value is None:
        return ""
    if 0 < value < 0.005:
        return "<0.01"
    return f"{value:,.2f}" if 0 < value < 10 else f"{value:,.1f}" if 0 < value < 1000 else f"{value:,.0f}"


def retry_advice(run: Run) -> str:
    if run.retry:
        return "yes, running it again unchanged is likely to help"
    return "no, nothing shows that running it again unchanged would help" if run.outcome in FAILURES else ""


def verdict(run: Run) -> list[tuple[str, str]]:
    """Return the labels and values to show under the outcome. What is not known is left out."""
    rows = [
        ("Exit", exit_status(run)),
        ("Last step", steps(run)),
        ("Checkpoint", text.checkpoint(run.last_checkpoint_step)),
        ("Lost", f"{hours(run.lost_gpu_hours)} GPU-hours" if run.lost_gpu_hours else ""),
        ("Retry", retry_advice(run)),
    ]
    return [(label, value) for label, value in rows if value]
