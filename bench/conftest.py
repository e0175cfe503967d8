import os
import shutil
import tempfile
from pathlib import Path

import pytest

from bench.chart import bar_chart
from bench.corpus import Corpus
from logwatch.parse.signals import selection_for
from logwatch.rulebook import load_rulebook

_ROWS = []


class Report:
    """A missed target is reported, not failed: only unequal matches fail a benchmark."""

    def row(self, measure, value, unit, at_least=None, under=None):
        target = f"at least {at_least:,}" if at_least else f"under {under:,}" if under else ""
        missed = (at_least and value < at_least) or (under and value >= under)
        _ROWS.append((measure, f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}", target, missed))

    def rates(self, title, rates):
        for name, rate in rates.items():
            self.row(f"{title}: {name}", rate, "MB/s")

    def chart(self, title, rates):
        if path := os.environ.get("CHART"):
            Path(path).write_text(bar_chart(title, rates))


@pytest.fixture(scope="session")
def report():
    return Report()


@pytest.fixture(scope="session")
def corpus():
    corpus = Corpus(os.environ.get("CORPUS"))
    _ROWS.append((f"({corpus.name})", "", "", False))
    return corpus


@pytest.fixture(scope="session")
def built_in():
    """Every pattern that the daemon looks for."""
    rulebook = load_rulebook()
    return [*rulebook.patterns, *(signal.pattern for signal in selection_for(rulebook).signals)]


@pytest.fixture
def folder():
    """Unlike tmp_path, it is removed at once, gigabytes and all."""
    with tempfile.TemporaryDirectory(prefix="logwatch-bench-") as path:
        yield Path(path)


@pytest.fixture(scope="session")
def has():
    def has(program):
        if not (found := shutil.which(program)):
            _ROWS.append((f"({program} is not installed, so it is left out)", "", "", False))
        return bool(found)

    return has


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("figures")
    for measure, value, target, missed in dict.fromkeys(_ROWS):
        terminalreporter.line(f"{measure:<72}{value:>18}  {target}{'  MISSED' if missed else ''}".rstrip())
