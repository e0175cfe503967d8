"""Chooses anew what to look for, from what each branch has cost on the text so far. Any choice finds every match."""

import marshal
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from heapq import nlargest

from logwatch.match.estimates import BYTE_CHANCES, COST_OF_SHORT_LITERALS
from logwatch.match.literals import Requirement, Sign, requirements
from logwatch.match.program import Program, write_program
from logwatch.match.shapes import Alphabet, FixedRun
from logwatch.match.syntax import Branch, parse

COST_OF_LOOKING = 600_000
"""In cycles, of working out a branch's other requirements. It is paid only for a branch that has cost as much."""
MOST_NEWCOMERS = 64
"""How many more branches one revision looks into, which keeps it short."""
FADING = 0.8
"""A requirement that was dropped looks cheaper at each revision, so it gets another try once the text has changed."""
RELUCTANCE = 1.5
"""A branch keeps its requirement unless another promises to be this much cheaper."""

Trial = Callable[[list[int], list[Requirement]], Sequence[float]]
"""Gives what each of the branches would cost on the sample of the text, with the requirement beside it."""


class Adapter:
    """One finder's choices. Its costs are in cycles for each byte of text. One thread at a time may use it."""

    byte_chances = BYTE_CHANCES

    def __init__(
        self, patterns: list[str], owners: list[int], chosen: list[Requirement], alphabet: Alphabet, patience: float
    ) -> None:
        self.alphabet = alphabet.copy()
        self.chosen = list(chosen)
        self._packed_away = b""
        self._patterns, self._owners = patterns, owners
        self._cost_of_looking = patience * COST_OF_LOOKING
        self._costs: dict[int, dict[Requirement, float]] = {}
        """For the branches that have been costly: what each of their requirements is thought to cost."""
        self._parsed: tuple[int, list[Branch]] = -1, []

    @cached_property
    def chosen(self) -> list[Requirement]:
        """For each branch, what is looked for."""
        return [
            Requirement(
                tuple([Sign(part, tuple(map(FixedRun._make, runs)), *rest) for part, runs, *rest in signs]), last
            )
            for signs, last in marshal.loads(self._packed_away)
        ]

    def pack_away(self) -> None:
        """Keep `chosen` as bytes until it is next read. As objects, the built-in rules' would hold a megabyte."""
        plain = [
            ([(sign.part, list(map(tuple, sign.runs)), *sign[2:]) for sign in signs], last)
            for signs, last in self.chosen
        ]
        self._packed_away = marshal.dumps(plain)
        del self.chosen

    def branch(self, index: int) -> Branch:
        """Few branches are ever needed again, so they are parsed again and not kept."""
        owner = self._owners[index]
        if self._parsed[0] != owner:
            self._parsed = owner, parse(self._patterns[owner])[0]
        return self._parsed[1][index - bisect_left(self._owners, owner)]

    def programs(self, index: int) -> Iterator[Program]:
        """The ways to make the branch's automaton, best first."""
        return filter(None, (write_program(self.branch(index), loose) for loose in (False, True)))

    def revise(self, spent: Sequence[int], text_size: float, trial: Trial) -> None:
        """Update `chosen`, given the cycles that each branch has spent on the text since the last revision."""
        costly = [index for index, cycles in enumerate(spent) if cycles > self._cost_of_looking]
        newcomers = (index for index in costly if index not in self._costs)
        for index in sorted(nlargest(MOST_NEWCOMERS, newcomers, key=spent.__getitem__)):
            others = requirements(self.branch(index), self.alphabet)
            self._costs[index] = {each: each.cost for each in others}
        rivals = []
        for index, costs in self._costs.items():
            costs.update({each: max(each.cost, FADING * cost) for each, cost in costs.items()})
            to_beat = costs[self.chosen[index]] = spent[index] / text_size / RELUCTANCE
            rivals += [(index, each) for each, cost in costs.items() if cost < to_beat]
        measured = trial([index for index, _ in rivals], [each for _, each in rivals]) if rivals else ()
        for (index, each), cost in zip(rivals, measured, strict=True):
            self._costs[index][each] = max(self._costs[index][each], each.cost + cost if each.signs else cost)
        for index, requirement in self._cheapest().items():
            self.chosen[index] = requirement

    def _cheapest(self) -> dict[int, Requirement]:
        """Short literals share one pass, so either they save enough between them to pay for it, or none is used."""
        with_short = {index: min(costs, key=costs.__getitem__) for index, costs in self._costs.items()}
        settled = (each for index, each in enumerate(self.chosen) if index not in self._costs)
        if any(sign.is_short for each in settled for sign in each.signs):
            return with_short
        without = {
            index: min((each for each in costs if not each.is_short), key=costs.__getitem__)
            for index, costs in self._costs.items()
        }
        saving = sum(costs[without[index]] - costs[with_short[index]] for index, costs in self._costs.items())
        return with_short if saving > COST_OF_SHORT_LITERALS else without
