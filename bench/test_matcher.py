"""`Matcher.find` on blocks in memory, beside its peers, with the same patterns and equal matches."""

import os

import pytest

from bench.corpus import blocks
from bench.hostile import hostile_texts
from bench.measure import child_cpu, own_cpu, race
from bench.patterns import AWKWARD, FOREIGN, lists_in, many
from bench.peers import PythonRe, Ripgrep, fastest_hyperscan, hyperscans
from logwatch import Matcher
from logwatch._match import KERNELS, Finder
from logwatch.match.plan import make_plan

OTHER_LISTS = {"other programs' messages": FOREIGN, **lists_in(os.environ.get("PATTERNS"))}
SHARE_OF_TARGET = {"avx512": 1, "avx2": 0.75}
ROUNDS = 9


def rate(find, pieces):
    return lambda: sum(map(len, pieces)) / 1e6 / own_cpu(lambda: [find(piece) for piece in pieces])


def against_hyperscan(benchmark, report, text, name, patterns, target, others=None):
    """Each kernel starts with a new matcher, so the time that it spends on adapting falls in the rounds."""
    plan, peers, pieces = make_plan(patterns), hyperscans(patterns), blocks(text)
    found = [other.find(text) for other in (*(Finder(plan, kernel) for kernel in KERNELS), *peers.values())]
    assert all(each == found[0] for each in found)
    scans = {kernel: Finder(plan, kernel).find for kernel in KERNELS} | {who: peer.scan for who, peer in peers.items()}
    rates = race(benchmark, {who: rate(scan, pieces) for who, scan in scans.items()} | (others or {}), ROUNDS)
    report.rates(f"find, {name}", rates)
    for kernel in (kernel for kernel in KERNELS if kernel in SHARE_OF_TARGET):
        ratio = rates[kernel] / fastest_hyperscan(rates)
        report.row(f"find, {name}, {kernel} against Hyperscan", ratio, "x", at_least=target * SHARE_OF_TARGET[kernel])
    return rates


def test_built_in_rules(benchmark, report, corpus, built_in, folder, has):
    text, matcher, python = corpus.text(), Matcher(built_in), PythonRe(built_in)
    expected, sample = matcher.find(text), blocks(text, 2000)[::100]
    assert expected
    assert list(map(python.find, sample)) == list(map(matcher.find, sample))
    contenders = {"Python re": rate(python.find, sample[::10])}
    if has("rg"):
        ripgrep, copies = Ripgrep(built_in, folder), 4
        for name, content in {"once": text, "more": text * (copies + 1)}.items():
            (folder / name).write_bytes(content)
        assert ripgrep.line_starts(folder / "once") == sorted({start for start, _, _ in expected})

        def ripgrep_rate():
            """Per further byte, which leaves out compiling the patterns and warming the automaton."""
            seconds = child_cpu(*ripgrep.command, folder / "more") - child_cpu(*ripgrep.command, folder / "once")
            return copies * len(text) / 1e6 / seconds

        contenders["ripgrep"] = ripgrep_rate
    rates = against_hyperscan(benchmark, report, text, f"{len(built_in)} built-in patterns", built_in, 4, contenders)
    if "ripgrep" in rates:
        report.row("find, built-in patterns, against ripgrep", rates[KERNELS[0]] / rates["ripgrep"], "x", at_least=3)


@pytest.mark.parametrize("name", OTHER_LISTS)
def test_other_patterns(benchmark, report, corpus, name):
    against_hyperscan(benchmark, report, corpus.text(), name, OTHER_LISTS[name], 3)


@pytest.mark.parametrize("awkward", AWKWARD)
@pytest.mark.parametrize("name", ["built-in", *OTHER_LISTS])
def test_one_awkward_pattern(benchmark, report, corpus, built_in, name, awkward):
    patterns = [*OTHER_LISTS.get(name, built_in), AWKWARD[awkward]]
    against_hyperscan(benchmark, report, corpus.text(), f"{name} and {awkward}", patterns, 2)


def test_thousands_of_patterns(benchmark, report, corpus, built_in):
    against_hyperscan(benchmark, report, corpus.text(), "3,000 patterns", many(built_in, 3000), 4)


def test_ten_times_the_rules(benchmark, report, corpus, built_in):
    pieces = blocks(corpus.text())
    few, more = Matcher(built_in), Matcher(many(built_in, 10 * len(built_in)))
    rates = race(benchmark, {"few": rate(few.find, pieces), "more": rate(more.find, pieces)}, 9)
    report.row("time for ten times the rules", rates["few"] / rates["more"], "x", under=10)


def test_hostile_text(benchmark, report, built_in):
    contenders = {name: rate(Matcher(built_in).find, blocks(text)) for name, text in hostile_texts(built_in).items()}
    for name, value in race(benchmark, contenders, ROUNDS).items():
        report.row(f"find, {name}", value, "MB/s", at_least=300)
