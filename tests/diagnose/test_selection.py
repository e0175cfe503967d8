import pytest

from logwatch.match.literals import cost
from logwatch.parse.signals import selection_for
from logwatch.rulebook import load_rulebook


@pytest.mark.parametrize("signal", selection_for(load_rulebook()).signals, ids=lambda signal: signal.name)
def test_no_signal_slows_the_matcher(signal):
    assert cost(signal.pattern) == "fast"
