"""Reads the numbers in PyTorch's out-of-memory message, to tell its three causes apart."""

import re
from typing import Any

from msgspec import Struct

from logwatch.model.incident import Action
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


class Shortage(Struct, frozen=True):
    advice: str
    action: Action
    fields: dict[str, Any]


def read_shortage(text: str) -> Shortage | None:
    """None unless the line shows enough to judge by."""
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
    kind, advice, action = _judge(sizes)
    return Shortage(advice, action, {"shortage": kind} | {f"{name}_bytes": size for name, size in sizes.items()})


def _held_by_others(text: str, sizes: dict[str, int]) -> int:
    reserved = sizes["allocated"] + sizes.get("unallocated", 0)
    # In a container the process does not know its own pid, and is listed among the others.
    listed = [
        size for size in map(_bytes, _PROCESS.finditer(text)) if reserved <= size <= reserved + 3 * _CONTEXT_BYTES
    ]
    own = sizes.get("own") or min(listed, default=reserved + _CONTEXT_BYTES)
    return max(0, sizes["capacity"] - sizes["free"] - own)


def _judge(sizes: dict[str, int]) -> tuple[str, str, Action]:
    requested, capacity, free, others = (sizes[name] for name in ("requested", "capacity", "free", "others"))
    unallocated = sizes.get("unallocated", 0)
    if requested > capacity:
        advice = (
            f"One tensor of {_show(requested)} is larger than the whole GPU ({_show(capacity)}). Check the shapes at "
            "this line for an unintended broadcast or a very long sequence; otherwise lower the batch size or "
            "compute it in chunks."
        )
        return "too_large", advice, "resize"
    if others >= capacity / 8 and others + free >= requested and others >= unallocated:
        advice = (
            f"Another process holds {_show(others)} of this GPU's {_show(capacity)}. Find it with `nvidia-smi` and "
            "stop it, or use a free GPU. If it is another rank of this job, call torch.cuda.set_device(local_rank) "
            "first, and load checkpoints with map_location='cpu'."
        )
        return "other_process", advice, "fix_environment"
    if unallocated >= capacity / 10 and unallocated + free >= requested:
        advice = (
            f"Memory is fragmented: PyTorch has reserved {_show(unallocated)} that it is not using, but in pieces too "
            f"small for {_show(requested)}. Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True (max_split_size_mb "
            "before PyTorch 2.1), and pad inputs to fewer distinct shapes."
        )
        return "fragmentation", advice, "fix_environment"
    advice = (
        f"The job does not fit: its tensors take {_show(sizes['allocated'])} of the GPU's {_show(capacity)}, and it "
        f"asked for {_show(requested)} more. Lower the batch size or sequence length, use activation checkpointing "
        "or mixed precision, or shard the model over more GPUs."
    )
    return "too_large", advice, "resize"


def _bytes(match: re.Match[str]) -> int:
    return int(float(match[1]) * _UNITS[match[2]])


def _show(size: int) -> str:
    return f"{size / (1 << 30):.2f} GiB" if size >= 1 << 30 else f"{size / (1 << 20):.0f} MiB"
