"""Runs rules' examples, and finds the patterns that would slow a scan down."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from logwatch.match.literals import cost
from logwatch.match.matcher import Matcher
from logwatch.rulebook.book import Rulebook
from logwatch.rulebook.rule import CATEGORIES, Rule, compiled
from logwatch.support.documents import suggestion

_SLOW = (
    "it has no fixed text to look for, so it takes a pass of its own over every log; "
    "put a word that the message always holds into each of its alternatives"
)


class Finding(NamedTuple):
    rule: Rule
    message: str


def failing_examples(book: Rulebook, rules: Iterable[Rule]) -> Iterator[Finding]:
    """Examples go through the matcher and precedence, as a log's lines do."""
    matcher = Matcher(book.patterns)

    def classify(line: str) -> Rule | None:
        return book.classify(line, sorted({index for _, _, index in matcher.find(line.encode() + b"\n")}))

    for rule in rules:
        for line in rule.examples.match:
            if (winner := classify(line)) is not rule:
                yield Finding(rule, f"should match {line!r}, but {_why_not(rule, winner, line)}")
        for line in rule.examples.no_match:
            if classify(line) is rule:
                yield Finding(rule, f"should not match {line!r}")


def slow_patterns(rules: Iterable[Rule]) -> Iterator[Finding]:
    owners = {pattern: rule for rule in rules if not rule.refines for pattern in rule.pattern}
    for pattern, rule in owners.items():
        if cost(pattern) == "slow":
            yield Finding(rule, f"slow pattern {pattern!r}: {_SLOW}")


def likely_typos(rules: Iterable[Rule]) -> Iterator[Finding]:
    """Any category is allowed, so a misspelt one would quietly become a new one."""
    for rule in rules:
        if rule.category not in CATEGORIES and (near := suggestion(rule.category, CATEGORIES, cutoff=0.8)):
            yield Finding(rule, f"{rule.category!r} is a new category{near}")


def _why_not(rule: Rule, winner: Rule | None, line: str) -> str:
    if not any(compiled(pattern).contains(line) for pattern in rule.pattern):
        return "no pattern of the rule does"
    if any(compiled(pattern).contains(line) for pattern in rule.unless):
        return "its 'unless' excludes the line"
    if winner is None:
        return "the line reads as a warning, a quotation or a handled error"
    return f"{winner.id} takes the line ({winner.role}, priority {winner.priority})"
