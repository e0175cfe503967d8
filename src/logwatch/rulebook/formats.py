"""One-line messages of launchers and trainers, which say that a run starts, saves, ends or has lost a process."""

from typing import Literal

from msgspec import Struct


class FormatExample(Struct, frozen=True, forbid_unknown_fields=True):
    line: str
    names: dict[str, str] = {}
    """What the line says of the process or the step, by the names of the groups."""


class LineFormat(Struct, frozen=True, forbid_unknown_fields=True):
    """rules/README.md describes each field."""

    id: str
    kind: Literal["launch", "finish", "crash", "exit", "saving", "saved"]
    pattern: str
    examples: tuple[FormatExample, ...]
    process: tuple[str, ...] = ()
    step: str | None = None
