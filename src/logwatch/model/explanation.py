"""What `scan --explain` shows of how diagnosis judged each line."""

from typing import Literal

from msgspec import Struct

Outcome = Literal["root", "folded", "dismissed"]

MOST_NOTES = 200
"""For each log. Past this, lines of a kind that has no note yet are only counted."""


class Note(Struct):
    """The first line of a kind, standing for all that were judged alike."""

    outcome: Outcome
    reason: str
    rule: str
    text: str
    number: int | None = None
    incident: str | None = None
    times: int = 1


class LogNotes(Struct):
    notes: dict[tuple[str | None, str, Outcome, str], Note] = {}
    """In the order of their first lines."""
    left_out: int = 0
    unusual_lines: list[str] = []
    """The last lines that are unlike the others near the log's end."""

    def add(self, note: Note) -> None:
        key = note.incident, note.rule, note.outcome, note.reason
        if known := self.notes.get(key):
            known.times += 1
            if note.outcome == "root":  # The later root is the one that stands, so it goes last.
                note.times = self.notes.pop(key).times
                self.notes[key] = note
        elif len(self.notes) < MOST_NOTES:
            self.notes[key] = note
        else:
            self.left_out += 1
