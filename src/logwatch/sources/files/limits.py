"""Divides the limit on followed files between owners.

Nobody is held back while there is room. At the limit, owners with few files keep them all, and the others share the
rest equally. This is max-min fairness.
"""

from collections import Counter
from collections.abc import Mapping

from logwatch.sources.fair_queue import Owner


def has_room_for(owner: Owner, counts: Mapping[Owner, int], limit: int) -> bool:
    """Whether one more file is within the owner's share. If so, an owner with more files may have to give one up."""
    wanted = counts.get(owner, 0) + 1
    return wanted + sum(min(count, wanted) for other, count in counts.items() if other != owner) <= limit


def excess_files(counts: Mapping[Owner, int], limit: int) -> Counter[Owner]:
    """How many files each owner must give up to bring the total down to the limit."""
    excess: Counter[Owner] = Counter()
    room = limit
    for served, (owner, count) in enumerate(sorted(counts.items(), key=lambda entry: entry[1])):
        kept = min(count, room // (len(counts) - served))
        room -= kept
        excess[owner] = count - kept
    return +excess
