"""How the page's templates format values."""

from collections.abc import Callable

from logwatch.model.incident import Incident
from logwatch.outputs import text
from logwatch.outputs.timestamps import epoch_seconds, utc_text

_MAX_CHARACTERS = 1000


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
    "details": _details,
    "facts": _facts,
    "number": _number,
    "prose": text.prose,
    "size": _size,
    "time": _time,
}
