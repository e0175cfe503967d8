"""Writes a set of numbers briefly."""

from collections.abc import Iterable


def rank_ranges(ranks: Iterable[int], limit: int = 12) -> str:
    """Return text such as `0-3, 8, 10-11`, with at most `limit` parts."""
    runs: list[list[int]] = []
    for rank in sorted(set(ranks)):
        if runs and rank == runs[-1][1] + 1:
            runs[-1][1] = rank
        else:
            runs.append([rank, rank])
    parts = [str(first) if first == last else f"{first}-{last}" for first, last in runs[:limit]]
    return ", ".join([*parts, "…"] if len(runs) > limit else parts)
