import pytest

from logwatch import Matcher
from logwatch.match.literals import cost
from logwatch.match.plan import make_plan


def literals(pattern):
    """For each part that is looked for at first, its literals, with ? for a set of bytes."""
    return [
        sorted("".join(symbol if ord(symbol) < 256 else "?" for symbol in run.symbols) for run in sign.runs)
        for requirement in make_plan([pattern]).requirements
        for sign in requirement.signs
    ]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("CUDA (error|failure)", ["CUDA error", "CUDA failure"]),
        (r"loss[:=] ?nan\b", ["loss? nan?", "loss?nan?"]),
        (r"rank .* caught collective timeout", [" caught collective timeout"]),
        (r"^Killed$", ["?Killed?"]),
        (r"(ab){3}c", ["abababc"]),
        (r"Xid \d+", ["Xid ?"]),
        (r"(?i)oom-1", ["???-1"]),
    ],
)
def test_required_literals(pattern, expected):
    assert literals(pattern) == [expected]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("Error: .*(NCCL|Gloo)", [["Error: "]]),
        ("Error: .*(timed out|refused)", [["Error: "], ["refused", "timed out"]]),
        ("Error: .*the rendezvous has failed", [["the rendezvous has failed"]]),
        ("Error: (no peer.*is reachable|refused)", [["Error: refused"], ["Error: no peer"], ["is reachable"]]),
    ],
)
def test_the_parts_that_are_looked_for(pattern, expected):
    assert literals(pattern) == expected


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("(?i)out of memory", "fast"),
        (r"loss:\s*nan", "fast"),
        ("|".join(f"error number {n}" for n in range(500)), "fast"),
        ("Xid", "short"),
        (r"\bE\d{4}\b", "short"),
        (r"[A-Z]{3}-\d+ \w+ed", "short"),
        ("out of memory|OOM", "short"),
        (r"\w+\s\w+", "slow"),
        ("out of memory|", "slow"),
        ("(out of memory)?", "slow"),
    ],
)
def test_cost(pattern, expected):
    assert cost(pattern) == expected


@pytest.mark.parametrize(
    "pattern", ["(?=a)b", "(?<!a)b", r"(a)\1", "a++", "(", "a{1001}", "\\", r"\x{110000}", "\udcff"]
)
def test_syntax_that_re2_lacks_is_refused(pattern):
    with pytest.raises(ValueError, match=r"pattern 1 .*not an RE2 pattern"):
        Matcher(["fine", pattern])


def test_deep_nesting_still_matches():
    assert Matcher(["(?:" * 900 + "CUDA error" + ")" * 900]).find(b"CUDA error") == [(0, 10, 0)]


@pytest.mark.parametrize("patterns", ["CUDA error", [b"CUDA error"]])
def test_patterns_must_be_a_list_of_str(patterns):
    with pytest.raises(TypeError):
        Matcher(patterns)


def test_a_block_must_be_bytes():
    with pytest.raises(TypeError):
        Matcher(["CUDA error"]).find("CUDA error")
