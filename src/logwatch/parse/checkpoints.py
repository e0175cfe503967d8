"""Reads a trainer's line about a checkpoint. The formats are data, in rules/formats/."""

from collections.abc import Sequence
from typing import NamedTuple

from logwatch.rulebook.formats import LineFormat
from logwatch.rulebook.rule import compiled
from logwatch.support.lazy import lazy

_NOT_SAVING = lazy(
    r"(?i)\b(?:not|no|fail\w*|error|skip\w*|load\w*|resum\w*|restor\w*|found|from (?:the )?saved|every)\b"
)


class CheckpointLine(NamedTuple):
    is_complete: bool
    step: int | None


def read_checkpoint(text: str, formats: Sequence[LineFormat]) -> CheckpointLine | None:
    """Return None for a line that only speaks of one, as "Loading the saved checkpoint" does."""
    if _NOT_SAVING.search(text, 0, 400):
        return None
    for each in formats:
        if each.kind in ("saving", "saved") and compiled(each.pattern).contains(text):
            match = compiled(each.step).search(text) if each.step else None
            return CheckpointLine(each.kind == "saved", int(match[1]) if match else None)
    return None
