"""Fits a rule's advice to one failure, with the names and numbers that its lines show."""

from collections.abc import Sequence

from logwatch.diagnose.entities.evidence import Evidence
from logwatch.rulebook.hints import Hint
from logwatch.rulebook.rule import compiled
from logwatch.support.lazy import lazy

_PLAIN_NAME = lazy(r"[A-Za-z0-9_./][A-Za-z0-9_./:@+=,-]{0,119}")
"""A job can print anything, and advice is pasted into shells. This holds no space, quote, glob or leading dash."""
_LONGEST_LINE = 2000


def advice_for(root: Evidence, hints: Sequence[Hint]) -> str:
    """The first hint that fits, and then the rule's own advice. A user's advice is left as it is."""
    rule = root.rule
    fitting = [hint for hint in hints if rule.id in hint.rules] if rule.builtin_advice else []
    if not fitting:
        return rule.advice
    # The root comes first, so that a name is taken from it rather than from a line near it.
    text = "\n".join(line[:_LONGEST_LINE] for line in (root.text, *root.context))
    for hint in fitting:
        if (step := fill(hint, text)) is not None:
            return step if hint.alone else f"{step} {rule.advice}"
    return rule.advice


def fill(hint: Hint, text: str) -> str | None:
    """None if the hint does not fit the text, or would have to repeat anything but plain names."""
    match = compiled(hint.when).search(text)
    if not match:
        return None
    names = match.groupdict()
    if not all(name and _PLAIN_NAME.fullmatch(name) for name in names.values()):
        return None
    return hint.say.format_map(names)
