"""Lays out a table for a terminal, Markdown or a spreadsheet. Its text cells are untrusted."""

import csv
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

from logwatch.outputs import markdown, text

Cell = str | int | float | None

# A spreadsheet would run such text as a formula, or rewrite it as a number or a date.
_FORMULA_STARTS = frozenset("=+-@\uff1d\uff0b\uff0d\uff20")
_NUMERIC = re.compile(r"[\d.,:/ eE+-]+")


class Column(NamedTuple):
    title: str
    cells: Sequence[str]
    holds_numbers: bool = False
    """We wrote these cells ourselves, and they are aligned to the right."""


def as_text(columns: Sequence[Column]) -> str:
    padded = []
    for title, cells, holds_numbers in columns:
        shown = [title.upper(), *map(text.inert, cells)]
        width = max(map(len, shown))
        padded.append([cell.rjust(width) if holds_numbers else cell.ljust(width) for cell in shown])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def as_markdown(columns: Sequence[Column]) -> str:
    marked = [
        [
            title[:1].upper() + title[1:],
            "--:" if holds_numbers else "---",
            *(cells if holds_numbers else map(markdown.cell, cells)),
        ]
        for title, cells, holds_numbers in columns
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*marked, strict=True))


def as_csv(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    """What is not known is an empty cell."""
    out = io.StringIO()
    # Names are quoted, or a spreadsheet that splits at semicolons could find a formula inside one.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    out.write(",".join(header) + "\n")
    writer.writerows([_defused(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return out.getvalue()


def _defused(cell: str) -> str:
    cell = text.inert(cell)
    return f"'{cell}" if cell.lstrip()[:1] in _FORMULA_STARTS or _NUMERIC.fullmatch(cell) else cell
