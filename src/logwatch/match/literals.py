"""Derives the literals of which every line that a pattern matches must hold one.

A pattern is spelled out as *shapes*: strings of symbols with gaps, such that every match fits at least one shape.
`loss:\\s*nan` has the shapes `loss:nan`, `loss:␣nan` and `loss:␣␣…␣␣nan`. Each shape then gives its best run.
A symbol below 256 is that byte; the others stand for byte sets, so `\\d` costs no expansion here.
Where shapes have runs to spare, those become *clues*, of which a matching line holds one besides its literal.
"""

from collections.abc import Collection
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

from logwatch._match import widest_stride
from logwatch.match.syntax import (
    ANY_BYTE,
    NON_ASCII,
    WORD,
    Boundary,
    Node,
    OneOf,
    Repeat,
    Text,
    byte_set,
    fold_case,
    parse,
)
from logwatch.support.regex import compile_pattern, normalise

MAX_SHAPES = 32
"""Of a product; a plain alternation keeps all its branches."""
MAX_SYMBOLS = 96
MAX_SETS = 4096
MAX_CLUES = 96
AMPLE_WEIGHT = 24.0
"""A run this specific needs no help from its neighbours."""

_GAP, _START, _END, _WORD_EDGE = "\ue000", "\ue001", "\ue002", "\ue003"
_MARKS = {"start": _START, "end": _END, "word": _WORD_EDGE, "other": ""}
_NO_MARKS = dict.fromkeys(map(ord, (_START, _END, _WORD_EDGE)))
_LINE_BREAKS = byte_set("\r\n")


class Run(NamedTuple):
    symbols: str
    lead: bool
    """The first symbol is the byte before the match."""
    clues: tuple[str, ...] = ()


class Requirement(NamedTuple):
    runs: list[Run]
    stride: int
    """The widest at which all the runs can be found, or 0 if the pattern must be tried on every line."""
    caseless: bool


class Alphabet:
    """The byte sets of one matcher, and how much each symbol narrows a search."""

    def __init__(self) -> None:
        self._members = {chr(byte): 1 << byte for byte in range(256)}
        self._symbols = {members: symbol for symbol, members in self._members.items()}
        self.weights = {symbol: 0.5 if symbol in " 0123456789" else 1.0 for symbol in self._members}
        self.weights.update(dict.fromkeys((_START, _END, _WORD_EDGE), 0.3))
        self.packed = b""
        self.caseless = {byte: self.symbol(fold_case(1 << byte)) for byte in range(128) if chr(byte).isalpha()}

    def symbol(self, members: int) -> str:
        if members not in self._symbols:
            if len(self._symbols) >= MAX_SETS and members != ANY_BYTE:
                return self.symbol(ANY_BYTE)
            symbol = self._symbols[members] = chr(len(self._symbols))
            self._members[symbol] = members
            size = members.bit_count()
            self.weights[symbol] = 1.0 if size <= 2 else 0.5 if size <= 6 else 0.2 if size <= 16 else 0.02
            self.packed += members.to_bytes(32, "little")
        return self._symbols[members]

    def is_word(self, symbol: str) -> bool:
        return not self._members[symbol] & ~WORD


def _join(parts: list[list[str]]) -> list[str]:
    return list(dict.fromkeys(map("".join, product(*parts))))


class _Speller:
    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet = alphabet
        self.weight = cache(self._weigh)

    def _weigh(self, run: str) -> float:
        # Healthy logs name no exception, so `TypeError: ` is rarer than its length suggests.
        return sum(map(self._alphabet.weights.__getitem__, run)) + 3 * ("Error" in run)

    def best_run(self, shape: str) -> str:
        inner = shape.strip(_GAP)
        return max(inner.split(_GAP), key=self.weight) if _GAP in inner else inner

    def shapes(self, node: Node) -> list[str]:
        if isinstance(node, Text):
            spelled = node.text.encode().decode("latin-1")
            return [spelled.translate(self._alphabet.caseless) if node.caseless else spelled]
        if isinstance(node, OneOf):
            symbol = self._alphabet.symbol(node.members & ~_LINE_BREAKS)
            # Of a character that may be several bytes long, we know the first byte and the last.
            return [symbol, symbol + _GAP + symbol] if node.members & NON_ASCII else [symbol]
        if isinstance(node, Boundary):
            return [_MARKS[node.kind]]
        if isinstance(node, Repeat):
            return self._repeat(node)
        return list(dict.fromkeys(shape for branch in node.branches for shape in self.sequence(branch)))

    def _repeat(self, node: Repeat) -> list[str]:
        once = self.shapes(node.item)
        if node.most == 0:
            return [""]
        shapes = [""] if node.least == 0 else []
        least = max(node.least, 1)
        if len(once) > 1:
            if least == 1 and node.most == 1:
                return shapes + once
            if isinstance(node.item, OneOf):
                return [_GAP]
            return shapes + [shape + _GAP for shape in once]
        if least * len(once[0]) > MAX_SYMBOLS:
            return [*shapes, once[0] * (MAX_SYMBOLS // len(once[0]) or 1) + _GAP]
        shapes.append(once[0] * least)
        if node.most is None or node.most > least:
            longer = once[0] * (least + 1)
            shapes.append(longer if node.most == least + 1 else longer + _GAP + longer)
        return shapes

    def sequence(self, items: list[Node]) -> list[str]:
        return self.spellings(items)[0]

    def spellings(self, items: list[Node]) -> list[list[str]]:
        """Lists of shapes, the most telling first. A match fits a shape in each of them."""
        parts: list[list[str]] = []
        for item in items:
            shapes = self.shapes(item)
            if parts and len(shapes) == len(parts[-1]) == 1:
                parts[-1] = [parts[-1][0] + shapes[0]]
            else:
                parts.append(shapes)
        if len(parts) <= 1:
            return parts or [[""]]
        fixed = max((self.best_run(shapes[0]) for shapes in parts if len(shapes) == 1), key=self.weight, default="")
        if self.weight(fixed) >= AMPLE_WEIGHT:
            return [[_GAP + fixed + _GAP]]
        products = self._widest_products(parts)
        return products if len(products) == 1 else sorted(products, key=self._merit, reverse=True)

    def _widest_products(self, parts: list[list[str]]) -> list[list[str]]:
        """Spell out each longest stretch of parts whose product is small enough."""
        products, reached = [], 0
        for first in range(len(parts)):
            last, count = first + 1, len(parts[first])
            while last < len(parts) and (count * len(parts[last]) <= MAX_SHAPES or 1 in (count, len(parts[last]))):
                count *= len(parts[last])
                last += 1
            if last > reached:
                before, after = [_GAP] if first else [""], [_GAP] if last < len(parts) else [""]
                products.append(_join([before, *parts[first:last], after]))
                reached = last
        return products

    def _merit(self, shapes: list[str]) -> tuple[float, int]:
        return min(min(self.weight(self.best_run(shape)) for shape in shapes), AMPLE_WEIGHT), -len(shapes)

    def clues(self, spellings: list[list[str]], literals: Collection[str]) -> tuple[str, ...]:
        """A run from each shape of one spelling, chosen to say the most that `literals` do not."""

        def news(run: str) -> tuple[bool, float]:
            return run not in literals, self.weight(run)

        if len(spellings) == 1 and not any(_GAP in shape.strip(_GAP) for shape in spellings[0]):
            return ()
        choices = [{max(shape.strip(_GAP).split(_GAP), key=news) for shape in shapes} for shapes in spellings]
        usable = (runs for runs in choices if len(runs) <= MAX_CLUES and not runs.issuperset(literals))
        best = max(usable, key=lambda runs: min(map(news, runs)), default=())
        return tuple(sorted(run.translate(_NO_MARKS)[:MAX_SYMBOLS] for run in best))

    def finish(self, marked: str, clues: tuple[str, ...]) -> Run:
        """Turn a boundary at either end into the byte that must stand there."""
        core = marked.translate(_NO_MARKS)
        if not core or len(core) > MAX_SYMBOLS:
            return Run(core[:MAX_SYMBOLS], False, clues)
        before, after = self._edge(marked[0], _START, core[0]), self._edge(marked[-1], _END, core[-1])
        return Run(before + core + after, bool(before), clues)

    def _edge(self, mark: str, line_mark: str, neighbour: str) -> str:
        if mark == line_mark:
            return self._alphabet.symbol(_LINE_BREAKS)
        if mark == _WORD_EDGE and self._alphabet.is_word(neighbour):
            return self._alphabet.symbol(ANY_BYTE ^ WORD)
        return ""


def _drop_implied(runs: list[Run]) -> list[Run]:
    """A run that holds a shorter one adds nothing."""
    if not 1 < len(runs) <= 4 * MAX_SHAPES:
        return runs
    kept: list[Run] = []
    for run in sorted(runs, key=lambda run: len(run.symbols)):
        if not any(shorter.symbols in run.symbols and shorter.lead == run.lead for shorter in kept):
            kept.append(run)
    return kept


def require(pattern: str, alphabet: Alphabet) -> Requirement:
    """`pattern` must be one that `compile_pattern` accepts."""
    tree, caseless = parse(normalise(pattern))
    speller, stride = _Speller(alphabet), 4
    runs: list[Run] = []
    for branch in tree.branches:
        if len(branch) == 1 and isinstance(branch[0], Text) and len(branch[0].text) >= 8:  # most are just this
            runs.append(Run(speller.shapes(branch[0])[0][:MAX_SYMBOLS], False))
            continue
        try:
            spellings = speller.spellings(branch)
        except RecursionError:
            return Requirement([], 0, caseless)
        literals = dict.fromkeys(map(speller.best_run, spellings[0]))
        clues = speller.clues(spellings, literals)
        for run in _drop_implied([speller.finish(literal, clues) for literal in literals]):
            runs.append(run)
            stride = min(stride, widest_stride(alphabet.packed, run.symbols))
    return Requirement(list(dict.fromkeys(runs)), stride, caseless)


def cost(pattern: str) -> Literal["fast", "short", "slow"]:
    """`short` makes the whole scan probe twice as often; `slow` runs RE2 on every line."""
    compile_pattern(pattern)
    stride = require(pattern, Alphabet()).stride
    return "fast" if stride == 4 else "short" if stride == 2 else "slow"
