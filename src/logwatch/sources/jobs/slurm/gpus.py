"""Counts a job's GPUs from the fields in which Slurm shows them."""

import re
from collections.abc import Mapping

_ALLOCATED = re.compile(r"(?:^|,)gres/gpu=([0-9]{1,9})(?:,|$)")
_REQUESTED = re.compile(r"(?:gres[:/])?gpu(?::[^:=]+?)??(?:[:=]([0-9]{1,9}))?")
_UNITS = {"TresPerJob": None, "TresPerNode": "NumNodes", "TresPerTask": "NumTasks"}


def count_gpus(fields: Mapping[str, str]) -> int | None:
    """`fields` has scontrol's names. A cluster may not manage its GPUs at all, so a job with none gives None.

    The allocation lists GPUs only where they are accounted for. Elsewhere the request has to do.
    """
    if allocated := _ALLOCATED.search(fields.get("AllocTRES") or fields.get("TRES", "")):
        return int(allocated[1])
    for request, unit in _UNITS.items():
        each = sum(
            int(found[1] or 1) for found in map(_REQUESTED.fullmatch, fields.get(request, "").split(",")) if found
        )
        times = fields.get(unit, "") if unit else "1"
        if each and times.isdecimal():
            return each * int(times)
    return None
