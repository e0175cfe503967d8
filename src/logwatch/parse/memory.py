"""Reads the numbers in PyTorch's out-of-memory message."""

import re

from logwatch.support.lazy import lazy

_UNITS = {"bytes": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40}
_SIZE = r"(?<![\d.])(\d{1,15}(?:\.\d{1,6})?) (bytes|[KMGT]iB)"
_FIGURES = {
    name: [lazy(form.replace("#", _SIZE)) for form in forms]
    for name, forms in {
        "requested": ["Tried to allocate #"],
        "capacity": ["total capaci?ty of #", "# total capacity"],
        "free": ["of which # is free", "# free"],
        "allocated": ["# is allocated by PyTorch", "# already allocated"],
        "unallocated": ["# is reserved by PyTorch but unallocated", "# cached"],
        "reserved": ["# reserved in total"],
        "own": ["this process has #"],
    }.items()
}
_PROCESS = lazy(rf"Process \d+ has {_SIZE}")
_CONTEXT_BYTES = 3 << 29
"""What CUDA's context, NCCL and the libraries may hold outside PyTorch's allocator."""


def read_memory_sizes(text: str) -> dict[str, int] | None:
    """Bytes requested, capacity, free, allocated, unallocated and held by others. None if the line shows too few."""
    sizes = {}
    for name, forms in _FIGURES.items():
        if match := next(filter(None, (form.search(text) for form in forms)), None):
            sizes[name] = _bytes(match)
    if "reserved" in sizes and "allocated" in sizes:
        sizes["unallocated"] = max(0, sizes.pop("reserved") - sizes["allocated"])
    if not sizes.keys() >= {"requested", "capacity", "free", "allocated"}:
        return None
    sizes["others"] = _held_by_others(text, sizes)
    sizes.pop("own", None)
    return sizes


def _held_by_others(text: str, sizes: dict[str, int]) -> int:
    reserved = sizes["allocated"] + sizes.get("unallocated", 0)
    # In a container the process does not know its own pid, and is listed among the others.
    listed = [
        size for size in map(_bytes, _PROCESS.finditer(text)) if reserved <= size <= reserved + 3 * _CONTEXT_BYTES
    ]
    own = sizes.get("own") or min(listed, default=reserved + _CONTEXT_BYTES)
    return max(0, sizes["capacity"] - sizes["free"] - own)


def _bytes(match: re.Match[str]) -> int:
    return int(float(match[1]) * _UNITS[match[2]])
