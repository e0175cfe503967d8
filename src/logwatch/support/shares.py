"""Chooses what to give up when something that several owners share is full."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

K = TypeVar("K")


class Holding(NamedTuple, Generic[K]):
    key: K
    owner: Hashable
    workload: Hashable
    worth: int = 0
    """What is worth nothing goes first, whoever holds it. After that it orders only one owner's own holdings."""


def over_their_share(holdings: Iterable[Holding[K]], count: int) -> list[K]:
    """Return the keys of `count` holdings, which are given oldest first.

    The owner with the most pays first. Within an owner the workload with the most does, and then the oldest holding.
    It sorts them all, so make room for many at once.
    """
    in_workload: Counter[tuple[Hashable, Hashable]] = Counter()
    ranked = []
    for age, holding in enumerate(reversed(list(holdings))):
        in_workload[holding.owner, holding.workload] += 1
        ranked.append(((-holding.worth, in_workload[holding.owner, holding.workload], age), holding))
    ranked.sort(key=lambda entry: entry[0])
    in_owner: Counter[Hashable] = Counter()
    excess = []
    for rank, holding in ranked:
        in_owner[holding.owner] += 1
        excess.append(((not holding.worth, in_owner[holding.owner], rank), holding.key))
    excess.sort(key=lambda entry: entry[0], reverse=True)
    return [key for _, key in excess[:count]]
