"""Derives the literals of which every match of a branch must hold one, for one or more of the branch's parts."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Literal, NamedTuple

from logwatch._match import UNBOUNDED
from logwatch.match.estimates import COST_OF_SHORT_LITERALS, NO_LITERAL_COST, literal_cost
from logwatch.match.shapes import ALWAYS_SPARSE, MAX_SYMBOLS, Alphabet, FixedRun, Speller, spell_text
from logwatch.match.syntax import ANYTHING, Branch, Choice, Node, OneOf, Repeat, Text, cut_at_gaps, parse
from logwatch.support.regex import compile_pattern, normalise

RARE_WEIGHT = 16.0
"""Runs this specific are seldom printed unless their pattern matches, so no other part need be looked for at first."""
_MOST_COMPARED = 128
_DEPTH = 3
"""Spelled this deeply, `loss[ :]+nan` no longer comes down to `loss: `, which healthy lines print."""


class Sign(NamedTuple):
    """Every match of one part of a branch holds one of the runs."""

    part: int
    runs: tuple[FixedRun, ...]
    reach: int
    """The part's match starts at most this many bytes before its run."""
    decisive: bool
    """Wherever a run is found, the part matches, and the next part may start right after it."""
    cost: float
    """A first guess, in cycles for each byte of text."""
    is_short: bool


class Requirement(NamedTuple):
    """A matching line shows all the signs, in order. If there are none, the branch is tried on all of the text."""

    signs: tuple[Sign, ...]
    last_part: int

    @property
    def cost(self) -> float:
        return sum(sign.cost for sign in self.signs) if self.signs else NO_LITERAL_COST

    @property
    def is_short(self) -> bool:
        return any(sign.is_short for sign in self.signs)


NO_REQUIREMENT = Requirement((), 0)


def _drop_implied(runs: list[FixedRun]) -> tuple[tuple[FixedRun, ...], int]:
    """A run that holds a shorter one adds nothing. Return the others, and how far into a dropped run one can lie."""
    if not 1 < len(runs) <= _MOST_COMPARED:
        return tuple(dict.fromkeys(runs)), 0
    kept: list[FixedRun] = []
    farthest = 0
    for run in sorted(runs, key=lambda run: len(run.symbols)):
        for shorter in kept:
            if shorter.symbols in run.symbols and shorter.lead == run.lead:
                farthest = max(farthest, run.symbols.index(shorter.symbols))
                break
        else:
            kept.append(run)
    return tuple(kept), farthest


def _is_plain(node: Node) -> bool:
    """Whether it is only fixed text and choices of it, which the native code compares exactly."""
    if isinstance(node, Text):
        return node.text.isprintable()
    if isinstance(node, OneOf):
        return node.is_one_letter
    if isinstance(node, Repeat):
        return node.most == 1 and _is_plain(node.item)
    return isinstance(node, Choice) and all(_is_plain(item) for branch in node.branches for item in branch)


def _none_holds_another(shapes: list[str], runs: tuple[FixedRun, ...]) -> bool:
    """Of shapes that are fixed text, given the runs that `_drop_implied` left of them."""
    return len(shapes) == 1 or (len(runs) == len(shapes) <= _MOST_COMPARED and all(map(str.isascii, shapes)))


def _stretches(part: Branch) -> Iterator[tuple[bool, Branch]]:
    """The whole part, then what lies between one repeat and the next, each with whether it starts the part."""
    yield True, part
    cuts = {
        place: item._replace(most=item.least)
        for place, item in enumerate(part)
        if isinstance(item, Repeat) and item.most not in (1, item.least)
    }
    fewest = [cuts.get(place, item) for place, item in enumerate(part)]
    for first, last in pairwise([-1, *cuts, len(part)] if cuts else []):
        yield first < 0, fewest[max(first, 0) : last + 1]


class _SignFinder:
    def __init__(self, branch: Branch, alphabet: Alphabet) -> None:
        self._speller, self._deep_speller = Speller(alphabet), Speller(alphabet, _DEPTH)
        self._parts, self._gaps = cut_at_gaps(branch)

    def likeliest(self) -> list[Sign]:
        """At most one for each part."""
        signs = []
        with suppress(RecursionError):
            for part, items in enumerate(self._parts):
                signs += self._sign(part, self._speller.sequence(items), True, all(map(_is_plain, items)))
        return signs

    def others(self) -> list[Sign]:
        signs = []
        with suppress(RecursionError):
            for part, items in enumerate(self._parts):
                signs += self._sign(part, self._deep_speller.sequence(items), True, False)
                for starts_part, stretch in _stretches(items):
                    for shapes in self._speller.spellings(stretch):
                        signs += self._sign(part, shapes, starts_part, False)
        return signs

    def require(self, *signs: Sign) -> Requirement:
        return Requirement(signs, len(self._gaps)) if signs else NO_REQUIREMENT

    def is_rare(self, sign: Sign) -> bool:
        return all(self._speller.weight(run.symbols) >= RARE_WEIGHT for run in sign.runs)

    def _sign(self, part: int, shapes: list[str], starts_part: bool, plain: bool) -> list[Sign]:
        """The list is empty if some shape has no run."""
        marked = list(map(self._speller.best_run, shapes))
        runs, reach = _drop_implied([self._speller.finish(run) for run in dict.fromkeys(marked)])
        if not all(run.symbols for run in runs):
            return []
        if not (starts_part and all(map(str.startswith, shapes, marked))):
            reach = UNBOUNDED
        decisive = plain and marked == shapes and max(map(len, shapes)) <= MAX_SYMBOLS
        if part < len(self._gaps):  # the next part needs to know where this one first ends
            decisive &= self._gaps[part] == ANYTHING and _none_holds_another(shapes, runs)
        cost = sum(literal_cost(self._speller.weight(run.symbols), run.stride) for run in runs)
        return [Sign(part, runs, reach, decisive, cost, any(run.stride < 4 for run in runs))]


def requirements(branch: Branch, alphabet: Alphabet) -> list[Requirement]:
    """The different ways to look for a branch. Any one of them finds every match."""
    finder = _SignFinder(branch, alphabet)
    likeliest = finder.likeliest()
    alone = {(sign.part, sign.runs): finder.require(sign) for sign in (*finder.others(), *likeliest)}
    together = finder.require(*likeliest), finder.require(*(sign for sign in likeliest if not sign.is_short))
    return list(dict.fromkeys([NO_REQUIREMENT, *alone.values(), *together]))


def _cost_alone(choice: Sign | Requirement) -> float:
    return choice.cost + COST_OF_SHORT_LITERALS * choice.is_short


def first_requirement(branch: Branch, alphabet: Alphabet) -> Requirement:
    """The best guess before any text has been seen. It runs at start-up, so it takes the first that is good enough."""
    if (
        len(branch) == 1 and isinstance(text := branch[0], Text) and len(text.text) >= ALWAYS_SPARSE
    ):  # most are just this
        symbols = spell_text(text, alphabet)
        decisive = len(symbols) <= MAX_SYMBOLS and _is_plain(text)
        run = FixedRun(symbols[:MAX_SYMBOLS], False, 8)
        return Requirement((Sign(0, (run,), 0, decisive, literal_cost(len(run.symbols), run.stride), False),), 0)
    finder = _SignFinder(branch, alphabet)
    cheap = [sign for sign in finder.likeliest() if _cost_alone(sign) < COST_OF_SHORT_LITERALS]
    if not cheap:
        return min(requirements(branch, alphabet), key=_cost_alone)
    rare = list(filter(finder.is_rare, cheap)) if len(cheap) > 1 else []
    return finder.require(min(rare, key=_cost_alone)) if rare else finder.require(*cheap)


def cost(pattern: str) -> Literal["fast", "short", "slow"]:
    """`short` needs the pass for short literals, which all patterns share. `slow` needs a pass of its own."""
    compile_pattern(pattern)
    alphabet = Alphabet()
    chosen = [first_requirement(branch, alphabet) for branch in parse(normalise(pattern))[0]]
    return "slow" if NO_REQUIREMENT in chosen else "short" if any(each.is_short for each in chosen) else "fast"
