"""How the page's templates format values."""

from collections.abc import Callable

from logwatch.model.incident import Incident
from logwatch.model.run import Run
from logwatch.outputs import run_text, text
from logwatch.outputs.timestamps import epoch_seconds, utc_text

_MAX_CHARACTERS = 1000
_TONES = {
    "running": "info",
    "succeeded": "recovered",
    "failed": "critical",
    "timed_out": "critical",
    "preempted": "warning",
}
_SOURCES = {"process": "its exit status", "scheduler": "the scheduler", "log": "its log, by inference"}


def printable(value: object) -> object:
    """Shorten any text that a template prints, and spell out its control characters, which escaping leaves alone."""
    # Markup that a template has produced itself is a subclass of str, and passes unchanged.
    return text.inert(text.clip(value, _MAX_CHARACTERS)) if type(value) is str else value


def _facts(incident: Incident) -> list[tuple[str, str]]:
    times = [("Began", incident.first_seen), ("Closed", incident.closed_at)]
    return [
        *text.facts(incident),
        ("Trust", incident.trust),
        *((label, _time(stamp)) for label, stamp in times if stamp),
    ]


def _details(incident: Incident) -> list[tuple[str, str]]:
    return [
        *([("All ranks", text.rank_ranges(incident.ranks, 200))] if len(incident.ranks) > 1 else []),
        *incident.labels.items(),
        *dict(_field(name, value) for name, value in incident.fields.items()).items(),
        ("Rule", incident.rule),
        ("Lines folded in", f"{incident.count:,}"),
        *([("Run", incident.run_id)] if incident.run_id else []),
        ("Incident", f"{incident.id}, revision {incident.revision}"),
    ]


def _run_details(run: Run) -> list[tuple[str, str]]:
    rows = [
        ("Outcome known from", _SOURCES.get(run.outcome_source or "")),
        ("Owner", run.owner),
        ("Job", run.job_id),
        ("Hosts", ", ".join(run.hosts or ())),
        ("GPUs", _number(run.gpus)),
        ("GPU-hours", run_text.hours(run.gpu_hours)),
        ("Steps a second", _number(run.steps_per_second, ".3g")),
        ("Started", _time(run.started_at)),
        ("Ended", _time(run.ended_at)),
        *run.labels.items(),
        ("Run", run.id),
    ]
    return [(label, value) for label, value in rows if value]


def _field(name: str, value: object) -> tuple[str, str]:
    if name.endswith("_bytes") and isinstance(value, int) and value.bit_length() <= 64:
        return name.removesuffix("_bytes"), f"{value / 2**30:.2f} GiB"
    return name, str(value)


def _time(moment: str | float | None) -> str:
    seconds = epoch_seconds(moment) if isinstance(moment, str) else moment
    return "" if moment is None else utc_text(seconds, "%Y-%m-%d %H:%M:%S UTC")


def _number(value: float | None, spec: str = ",") -> str:
    return "" if value is None else format(value, spec)


def _size(byte_count: int) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if byte_count >= size:
            return f"{byte_count / size:.1f}\xa0{unit}"
    return f"{byte_count}\xa0B"


FILTERS: dict[str, Callable[..., object]] = {
    "cause": run_text.cause,
    "details": _details,
    "facts": _facts,
    "hours": run_text.hours,
    "number": _number,
    "outcome": run_text.outcome_words,
    "prose": text.prose,
    "run_details": _run_details,
    "run_title": run_text.title,
    "size": _size,
    "time": _time,
    "tone": lambda outcome: _TONES.get(outcome, "unknown"),
    "verdict": run_text.verdict,
}
