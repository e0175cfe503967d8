"""Compiles patterns into all that the native matcher needs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from logwatch.match.common_words import COMMON_WORDS
from logwatch.match.literals import Alphabet, require
from logwatch.support.errors import InputError
from logwatch.support.regex import Regex, compile_pattern


class RequiredLiteral(NamedTuple):
    symbols: str
    lead: bool
    pattern: int
    clues: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    regexes: list[Regex]
    literals: list[RequiredLiteral]
    sets: bytes
    stride: int
    caseless: list[int]
    unfiltered: list[int]
    """Patterns with no usable literal, tried on every line."""
    common_words: tuple[tuple[bytes, float], ...] = COMMON_WORDS


def make_plan(patterns: Iterable[str]) -> Plan:
    alphabet = Alphabet()
    regexes, caseless, unfiltered = [], [], []
    literals: list[RequiredLiteral] = []
    stride = 4
    for index, pattern in enumerate(patterns):
        if not isinstance(pattern, str):
            raise TypeError(f"pattern {index} is {type(pattern).__name__}, not str")
        try:
            regexes.append(compile_pattern(pattern))
        except InputError as error:
            raise InputError(f"pattern {index} ({pattern!r}): {error}") from None
        required = require(pattern, alphabet)
        if not required.stride:
            unfiltered.append(index)
            continue
        stride = min(stride, required.stride)
        literals += (RequiredLiteral(run.symbols, run.lead, index, run.clues) for run in required.runs)
        if required.caseless:
            caseless.append(index)
    return Plan(regexes, literals, alphabet.packed, stride, caseless, unfiltered)
