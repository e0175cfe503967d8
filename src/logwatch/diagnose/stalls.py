"""Failures that print no error: when silence becomes one, and the incident for it."""

import math

from logwatch.diagnose.case import Case, digest
from logwatch.diagnose.evidence import Sighting, evidence_of
from logwatch.diagnose.firmness import IGNORED
from logwatch.diagnose.ledger import Ledger
from logwatch.diagnose.settings import Settings
from logwatch.diagnose.watch import Watch
from logwatch.model.batch import Line
from logwatch.rulebook import Rule

STALLED = "progress.stalled"
NEVER_STARTED = "progress.never_started"

_FEWEST_MOVES = 3
"""To learn a rhythm from."""
_CHATTER_SECONDS = 3600.0
"""How long output that is not progress can put off a stall."""
_LATEST_SECONDS = 1.5
"""A stream's latest lines come at most once a second."""


def silence_deadline(watch: Watch, settings: Settings) -> tuple[str, float]:
    """The rule that applies if nothing more happens, and when, on the workload's timer."""
    rhythm = watch.rhythm
    if rhythm.doing == "end":
        return STALLED, math.inf
    if not rhythm.stepped:
        if settings.startup_deadline is None or watch.started_at is None:
            return NEVER_STARTED, math.inf
        return NEVER_STARTED, watch.started_at + settings.startup_deadline
    if settings.stall_after is not None and rhythm.moves:
        due = (rhythm.heard_at if rhythm.doing == "pause" else rhythm.moved_at) + settings.stall_after
        return STALLED, max(due, rhythm.heard_at + _LATEST_SECONDS) if watch.unseen_lines else due
    if rhythm.moves < _FEWEST_MOVES:
        return STALLED, math.inf
    wait = rhythm.allowance()
    return STALLED, min(rhythm.heard_at + wait, rhythm.moved_at + max(_CHATTER_SECONDS, 2 * wait))


def may_alert(watch: Watch, settings: Settings) -> bool:
    """Silence alone cannot tell a job that has finished from one that hangs."""
    return watch.writer == "alive" or (settings.stall_after is not None and not watch.left)


def raise_silent(ledger: Ledger, rule: Rule, watch: Watch, host: str | None, at: float, wall: float) -> Case:
    rhythm = watch.rhythm
    line = rhythm.last_line or "(no output)"
    root = evidence_of(Sighting(Line(line, -1), rule, watch.origin, firmness=IGNORED), [])
    if rule.category == "stall":
        since = rhythm.moved_at if rhythm.stepped else watch.started_at or 0.0
        root.fields["silent_seconds"] = f"{at - since:.0f}"
    case = ledger.open(watch.key, digest(host, watch.key, rule.id, line, rhythm.updated, watch.started_at), root, wall)
    case.status, case.error_at, case.last_step = "failed", at, rhythm.step
    return case
