"""Writes a branch as a nondeterministic automaton, by Thompson's construction. native/automaton.c takes it further."""

import sys
from array import array
from functools import reduce
from operator import or_
from typing import NamedTuple

from logwatch._match import MOST_INSTRUCTIONS
from logwatch.match.syntax import (
    ANY_BYTE,
    NON_ASCII,
    Boundary,
    Branch,
    Choice,
    Node,
    OneOf,
    Repeat,
    Text,
    byte_set,
    cut_at_gaps,
    fold_case,
)

_ACCEPT, _CONSUME, _FORK, _GAP = range(4)
_ASSERTIONS = {"start": 4, "end": 5, "word": 6}
_MOST_LOOSE_COPIES = 3


class Program(NamedTuple):
    instructions: bytes
    sets: bytes
    entry: int
    exact: bool
    """On ASCII text it matches just what the branch does. Otherwise it may match more, and never less."""
    repeated: bytes
    """The set of bytes of which a part's match can hold any number."""
    most_others: int
    """How many other bytes it can hold."""


def _members(node: Text | OneOf) -> list[int]:
    """The set of each character."""
    if isinstance(node, OneOf):
        return [node.members]
    return [fold_case(1 << byte) if node.caseless and byte < 128 else 1 << byte for byte in node.text.encode()]


def _repeated(node: Node, in_loop: bool = False) -> int:
    if isinstance(node, Repeat):
        return _repeated(node.item, in_loop or node.most is None)
    if isinstance(node, Choice):
        return reduce(or_, (_repeated(item, in_loop) for branch in node.branches for item in branch), 0)
    return reduce(or_, _members(node)) if in_loop and not isinstance(node, Boundary) else 0


def _most_others(node: Node, repeated: int) -> int:
    if isinstance(node, Repeat):
        return (node.most or 0) * _most_others(node.item, repeated)
    if isinstance(node, Choice):
        return max(sum(_most_others(item, repeated) for item in branch) for branch in node.branches)
    return 0 if isinstance(node, Boundary) else sum(members & ~repeated != 0 for members in _members(node))


class _Writer:
    """Works from the end backwards: each method is told which instruction follows, and returns its own first one."""

    def __init__(self, loose: bool) -> None:
        self.fields = array("H", [_ACCEPT, 0, 0])
        self.sets: dict[int, int] = {}
        self.exact = True
        self._loose = loose

    def _add(self, kind: int, after: int, operand: int = 0) -> int:
        place = len(self.fields) // 3
        if place == MOST_INSTRUCTIONS:
            raise OverflowError
        self.fields.extend((kind, after, operand))
        return place

    def _consume(self, members: int, after: int) -> int:
        return self._add(_CONSUME, after, self.sets.setdefault(members, len(self.sets)))

    def _close_loop(self, fork: int, body: int) -> int:
        self.fields[3 * fork + 2] = body
        return body

    def branch(self, parts: list[Branch], gaps: list[Repeat]) -> int:
        after = self._sequence(parts[-1], _ACCEPT)
        for part, gap in reversed(list(enumerate(gaps))):
            self.exact &= gap.item in (OneOf(ANY_BYTE), OneOf(ANY_BYTE ^ byte_set("\n")))
            after = self._add(_GAP, after, part + 1)
            after = self._sequence([*parts[part], gap._replace(most=gap.least)], after)
        return after

    def _sequence(self, items: Branch, after: int) -> int:
        for item in reversed(items):
            after = self._node(item, after)
        return after

    def _node(self, node: Node, after: int) -> int:
        if isinstance(node, Text):
            for members in reversed(_members(node)):
                after = self._consume(members, after)
            return after
        if isinstance(node, OneOf):
            return self._character(node, after)
        if isinstance(node, Boundary):
            self.exact &= node.kind in _ASSERTIONS
            return self._add(_ASSERTIONS[node.kind], after) if node.kind in _ASSERTIONS else after
        if isinstance(node, Repeat):
            return self._repeat(node, after)
        first, *others = (self._sequence(branch, after) for branch in node.branches)
        for other in others:
            first = self._add(_FORK, first, other)
        return first

    def _character(self, node: OneOf, after: int) -> int:
        """Beyond ASCII, any bytes that are not ASCII pass for one character."""
        self.exact &= node.exact
        if not node.members & NON_ASCII:
            return self._consume(node.members, after)
        more = self._add(_FORK, after)
        wide = self._close_loop(more, self._consume(NON_ASCII, more))
        return self._add(_FORK, wide, self._consume(node.members & ~NON_ASCII, after))

    def _repeat(self, node: Repeat, after: int) -> int:
        item, least, most = node
        if self._loose and (most or least) > _MOST_LOOSE_COPIES:
            least, most, self.exact = min(least, _MOST_LOOSE_COPIES), None, False
        if most is None:
            entry = self._add(_FORK, after)
            if isinstance(item, OneOf):  # in a loop, a character's bytes can be taken one at a time
                self.exact &= item.exact
                self._close_loop(entry, self._consume(item.members | (item.members & NON_ASCII and NON_ASCII), entry))
            else:
                self._close_loop(entry, self._node(item, entry))
        else:
            entry = after
            for _ in range(most - least):
                entry = self._add(_FORK, after, self._node(item, entry))
        for _ in range(least):
            entry = self._node(item, entry)
        return entry


def write_program(branch: Branch, loose: bool = False) -> Program | None:
    """Return None if the branch is too large. A `loose` program counts no long repeat, which keeps its states few."""
    writer, (parts, gaps) = _Writer(loose), cut_at_gaps(branch)
    try:
        entry = writer.branch(parts, gaps)
        repeated = NON_ASCII | _repeated(Choice(parts))  # a character's length in bytes then does not matter
        most_others = min(_most_others(Choice(parts), repeated), sys.maxsize)
    except (OverflowError, RecursionError):
        return None
    sets = b"".join(members.to_bytes(32, "little") for members in writer.sets)
    return Program(writer.fields.tobytes(), sets, entry, writer.exact, repeated.to_bytes(32, "little"), most_others)
