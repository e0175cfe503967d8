"""Puts into words why a line became the root, was folded in or was dismissed. Only `scan --explain` asks."""

from collections import Counter
from collections.abc import Sequence

from logwatch.diagnose.entities.evidence import RuleSummary
from logwatch.diagnose.entities.incident import IncidentState
from logwatch.diagnose.incidents import root_cause
from logwatch.diagnose.incidents.root_cause import strength
from logwatch.diagnose.store import Store
from logwatch.model.explanation import LogNotes, Note, Outcome
from logwatch.parse import levels
from logwatch.parse.announcements import is_crash_output, letters_of
from logwatch.parse.errors import ErrorLine
from logwatch.parse.prefixes import split_prefix
from logwatch.parse.progress import read_progress
from logwatch.rulebook import Rule
from logwatch.support.lazy import lazy

_UNUSUAL_LINES = 8
_MOST_COPIES = 8
"""Each rank of a node may print the same last words."""
_KINDS = (
    (root_cause.HARDWARE, "a hardware fault"),
    (root_cause.SITE_RULE, "a rule of your own"),
    (root_cause.ASSERTION, "a line that explains other errors"),
    (root_cause.CAUSE, "a specific error"),
    (root_cause.MASKING_CAUSE, "an error that may hide another"),
    (root_cause.EXCEPTION, "an exception or a weak cause"),
    (root_cause.NAMED_SYMPTOM, "a timeout or a death"),
    (root_cause.BARE_SUMMARY + 1, "a lost connection"),
    (root_cause.STALL, "a summary"),
)
_LEVELS = {
    levels.WARNING: "logged as a warning or about one request",
    levels.LOGGED: "printed on its own or by a logger",
    levels.PRINTED: "in a traceback that something may have caught",
    levels.UNCAUGHT: "in a traceback from the program's top level",
    levels.FATAL: "known to be fatal",
}
_LAUNCHERS_WORDS = lazy(r"Traceback \(|torch[/.]distributed[/.](?:elastic|run)|^\S{1,60}: error: \S+ tasks? \d")


def note_error(store: Store, error: ErrorLine, incident: IncidentState, outcome: Outcome, reason: str) -> None:
    if store.notes is not None:
        line = error.line
        store.notes[error.origin.source].add(Note(outcome, reason, error.rule.id, line.text, line.number, incident.id))


def note_dismissal(notes: LogNotes, text: str, rule: Rule, reason: str) -> None:
    """The matcher drops these lines before they are numbered."""
    notes.add(Note("dismissed", reason, rule.id, text))


def why_first(error: ErrorLine) -> str:
    return f"the first error, {_LEVELS[error.level]}"


def why_better(error: ErrorLine, incident: IncidentState) -> str:
    rule, old = error.rule, incident.root.rule
    if strength(rule) > strength(old):
        return f"{_kind(rule)} outranks {_kind(old)}"
    if error.trace and error.trace.start == incident.root.chain:
        return "a later exception of the same chain, and no vaguer"
    return "it says more than the error before it"


def why_lesser(error: ErrorLine, incident: IncidentState) -> str:
    rule, old = error.rule, incident.root.rule
    if rule.id == old.id:
        return "the same error again"
    if strength(rule) < strength(old):
        return f"{_kind(rule)} yields to {_kind(old)}"
    if strength(rule) == strength(old):
        return "of the same weight as the root, and later"
    return "it is known to follow from the root"


def _kind(rule: Rule | RuleSummary) -> str:
    return next(words for least, words in _KINDS if strength(rule) >= least)


def unusual_lines(tail: Sequence[str]) -> list[str]:
    """The last few lines that are no progress, no part of a stack or a launcher's summary, and seldom repeated."""
    bodies = [split_prefix(text)[1] for text in tail]
    shapes = [letters_of(body[:200]) for body in bodies]
    copies = Counter(shapes)
    found: dict[str, str] = {}
    for text, body, shape in zip(reversed(tail), reversed(bodies), reversed(shapes), strict=True):
        if not shape or copies[shape] > _MOST_COPIES or body[0] in " \t" or is_crash_output(body):
            continue
        if not _LAUNCHERS_WORDS.search(text) and not read_progress(body, ()):
            found.setdefault(shape, text)
            if len(found) == _UNUSUAL_LINES:
                break
    return list(reversed(found.values()))
