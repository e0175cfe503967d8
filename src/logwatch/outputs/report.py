"""Failures counted by host, GPU, owner or category, as a table or CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from logwatch.outputs import text
from logwatch.outputs.history import LoggedIncident
from logwatch.outputs.timestamps import utc_text
from logwatch.support.redaction import redact_name

GROUPINGS = ("host", "gpu", "owner", "category")
UNKNOWN = "(not shown)"

_PCI = re.compile(r"(?:pci:)?(?:0*([0-9a-f]{4}):)?([0-9a-f]{2}:[0-9a-f]{2})(?:\.\d)?")
# A spreadsheet would run such text as a formula, or rewrite it as a number or a date.
_FORMULA_STARTS = frozenset("=+-@\uff1d\uff0b\uff0d\uff20")
_NUMERIC = re.compile(r"[\d.,:/ eE+-]+")


class Row(NamedTuple):
    name: str
    failures: int
    critical: int
    jobs: int
    recovered: int
    top_category: str
    top_blame: str
    last_failure: str


def tally(records: Collection[LoggedIncident], by: str) -> list[Row]:
    """Return the rows with the most failures first. Incidents whose log does not show `by` make the last row."""
    name_of = _gpu_namer(records) if by == "gpu" else lambda record: getattr(record, by)
    groups: dict[str, list[LoggedIncident]] = {}
    for record in records:
        if record.status in ("failed", "recovered"):
            groups.setdefault(redact_name(name_of(record) or UNKNOWN), []).append(record)
    rows = [_row(name, group) for name, group in groups.items()]
    return sorted(rows, key=lambda row: (row.name == UNKNOWN, -row.failures, -row.critical, row.name))


def as_table(rows: Sequence[Row], by: str) -> str:
    header = [name.replace("_", " ").upper() for name in _header(by)]
    lines = [header, *([f"{c:,}" if isinstance(c, int) else text.inert(c) for c in _cells(row, by)] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = [str.rjust if isinstance(cell, int) else str.ljust for cell in _cells(rows[0], by)]
    return "".join(
        "  ".join(align(cell, width) for align, cell, width in zip(aligns, line, widths, strict=True)).rstrip() + "\n"
        for line in lines
    )


def as_csv(rows: Sequence[Row], by: str) -> str:
    out = io.StringIO()
    # Names are quoted, or a spreadsheet that splits at semicolons could find a formula inside one.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    out.write(",".join(_header(by)) + "\n")
    writer.writerows([cell if isinstance(cell, int) else _as_text(cell) for cell in _cells(row, by)] for row in rows)
    return out.getvalue()


def _header(by: str) -> list[str]:
    return [by, *(name for name in Row._fields[1:] if name != f"top_{by}")]


def _cells(row: Row, by: str) -> list[str | int]:
    return [row.name, *(getattr(row, name) for name in _header(by)[1:])]


def _as_text(cell: str) -> str:
    cell = text.inert(cell)
    return f"'{cell}" if cell.lstrip()[:1] in _FORMULA_STARTS or _NUMERIC.fullmatch(cell) else cell


def _row(name: str, records: Sequence[LoggedIncident]) -> Row:
    failed = [record for record in records if record.status == "failed"]
    last = max((record.first_seen for record in failed if record.first_seen), default=None)
    jobs = {(each.owner, each.job_id or each.workload) for each in failed if not each.workload.startswith("node/")}
    return Row(
        name,
        failures=len(failed),
        critical=sum(record.severity == "critical" for record in failed),
        jobs=len(jobs),
        recovered=len(records) - len(failed),
        top_category=_commonest(record.category for record in failed),
        top_blame=_commonest(record.blame for record in failed),
        last_failure=utc_text(last.timestamp(), "%Y-%m-%dT%H:%M:%SZ") if last else "",
    )


def _commonest(values: Iterable[str]) -> str:
    counts = Counter(values)
    return min(counts, key=lambda value: (-counts[value], value), default="")


def _gpu_namer(records: Iterable[LoggedIncident]) -> Callable[[LoggedIncident], str | None]:
    """Name a GPU by its slot, or else its UUID. The index that a job prints counts only the GPUs it was given."""
    slots = {record.gpu_uuid: _slot(record) for record in records if record.gpu_uuid and record.pci}
    return lambda record: _slot(record) or (record.gpu_uuid and slots.get(record.gpu_uuid, record.gpu_uuid))


def _slot(record: LoggedIncident) -> str | None:
    if not record.pci:
        return None
    match = _PCI.fullmatch(record.pci.lower())
    return f"{record.host or UNKNOWN} {f'{match[1] or 0:0>4}:{match[2]}' if match else record.pci}"
