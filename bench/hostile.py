"""Text that is made of the patterns' own words, so that the matcher's filters let much of it through."""

import random

from logwatch import Matcher
from logwatch.match.plan import make_plan
from logwatch.rulebook import load_rulebook


def _literals(patterns: list[str]) -> list[bytes]:
    runs = (run for each in make_plan(patterns).requirements for sign in each.signs for run in sign.runs)
    return sorted({run.symbols.encode() for run in runs if run.symbols.isascii()})


def _damaged(rng: random.Random, matcher: Matcher, message: bytes) -> bytes:
    while matcher.find(message):
        at = rng.randrange(len(message))
        message = message[:at] + b"~" + message[at + 1 :]
    return message


def hostile_texts(patterns: list[str]) -> dict[str, bytes]:
    rng, matcher, literals = random.Random(0), Matcher(patterns), _literals(patterns)
    harmless = [literal for literal in literals if not matcher.find(b"see " + literal + b"x")]
    examples = [rule.examples for rule in load_rulebook()]
    look_alikes = [line.encode() for each in examples for line in each.no_match if not matcher.find(line.encode())]
    damaged = [_damaged(rng, matcher, line.encode()) for each in examples for line in each.match * 6]

    def near_miss() -> bytes:
        return b"2026-03-14 09:26:53 INFO [worker.py:%d] see %sx, which is no failure" % (
            rng.randrange(999),
            rng.choice(harmless),
        )

    def almost_literals(count: int) -> bytes:
        return b"~".join(rng.choice(literals)[:-1] for _ in range(count))

    return {
        "the rules' harmless look-alikes": b"\n".join(rng.choices(look_alikes, k=100_000)),
        "failure messages, damaged until they do not match": b"\n".join(rng.choices(damaged, k=100_000)),
        "a whole literal on each line, and no match": b"\n".join(near_miss() for _ in range(100_000)),
        "nothing but literals less their last byte": b"\n".join(almost_literals(5) for _ in range(60_000)),
        "the same in one 1 MB line": almost_literals(40_000),
        "the same in one 10 MB line": almost_literals(400_000),
    }
