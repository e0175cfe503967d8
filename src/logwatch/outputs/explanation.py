"""The account that `scan --explain` gives of each log, with a rule to start from where none knew the cause."""

import re
from collections.abc import Iterator, Mapping, Sequence

from logwatch.model.explanation import LogNotes, Note
from logwatch.model.incident import Incident
from logwatch.outputs import text
from logwatch.outputs.redact import MASK, redact_text

_LONGEST_LINE = 200
_SAY_NO_CAUSE = frozenset(
    {"python.exception", "python.cut_off", "python.relayed_exception", "cpp.exception", "process.aborted"}
    | {"worker.died", "torchrun.child_failed", "launcher.rank_failed", "launcher.silent_exit", "slurm.step_cancelled"}
)
_TROUBLE = re.compile(r"(?i)error|fatal|fail|cannot|unable|abort|denied|refus|invalid")
_FIXED_WORDS = re.compile(r"(?<![\w/.'\"-])[A-Za-z]+(?:[:,]? [A-Za-z]+(?![\w/-]|\.\w))+")
"""A run of plain words, which holds no number, path or quoted name, and nothing that a pattern must escape."""
_SHORTEST_PATTERN = 8


def explain(notes: Mapping[str, LogNotes], incidents: Sequence[Incident]) -> str:
    """`incidents` must hold the recovered ones too. The text has no final newline."""
    by_id = {incident.id: incident for incident in incidents}
    return "\n\n".join("\n".join(_explain_log(source, log, by_id)) for source, log in notes.items())


def _explain_log(source: str, log: LogNotes, incidents: Mapping[str, Incident]) -> Iterator[str]:
    yield f"How {text.inert(source)} was read"
    notes = list(log.notes.values())
    roots = {note.incident: note for note in notes if note.outcome == "root"}
    for note in notes:
        verdict = _verdict(note, roots.get(note.incident) is note, incidents.get(note.incident or ""))
        place = f"line {note.number}" if note.number else "a line"
        others = f" and {note.times - 1:,} like it" if note.times > 1 else ""
        yield f"  {verdict:<10} {place}{others}, {text.inert(note.rule)}: {note.reason}"
        yield f"  {'':<10} {_show(note.text)}"
    if log.left_out:
        yield f"  {text.plural(log.left_out, 'more line')} of other kinds are left out."
    # A kernel's lines make incidents without notes, and a root may lie in another of the run's logs.
    noted = {note.incident for note in notes}
    own = [each for each in incidents.values() if each.source == source or each.id in noted]
    failures = [incident for incident in own if incident.status == "failed"]
    if not log.unusual_lines or any(incident.rule not in _SAY_NO_CAUSE for incident in failures):
        return
    opening = "No rule knows why it failed." if failures else "If it failed, no rule knows why."
    yield f"  {opening} Its last unusual lines:"
    # They are redacted as one text, because a private key or a name and its value can span lines.
    lines = redact_text("\n".join(log.unusual_lines)).split("\n")
    yield from (f"    {_show(line)}" for line in lines)
    yield from _starter_rule(lines)


def _verdict(note: Note, is_last_root: bool, incident: Incident | None) -> str:
    if note.outcome != "root":
        return note.outcome
    if not is_last_root:
        return "replaced"
    return "root" if incident and incident.status == "failed" else "survived"


def _show(line: str) -> str:
    return text.inert(text.clip(redact_text(line).strip(), _LONGEST_LINE))


def _starter_rule(lines: Sequence[str]) -> Iterator[str]:
    line = next((each for each in reversed(lines) if _TROUBLE.search(each)), lines[-1])
    example = text.inert(line.strip()[:_LONGEST_LINE])
    words = max(_FIXED_WORDS.findall(example.partition(MASK)[0]), key=len, default="")
    if len(words) < _SHORTEST_PATTERN:
        return
    quoted = example.replace("'", "''")
    yield "  A rule to start from. Save it as site.yaml, and scan again with `--rules site.yaml`:"
    yield from (
        "    rules:",
        "      - id: site.my_failure",
        "        category: process_crash",
        f"        pattern: '{words}'",
        "        title: Say what happened",
        "        advice: Say what to do.",
        f"        examples: {{match: ['{quoted}']}}",
    )
