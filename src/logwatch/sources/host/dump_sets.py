"""Tells flight-recorder dumps from logs among the inputs of `scan`, and says which log each set of them goes with."""

import math
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

from logwatch.support.lazy import lazy

K = TypeVar("K")
DumpSets = dict[str, dict[int, str]]
"""The path of each rank's dump, by the prefix that they share."""

_DUMP_NAME = lazy(r"(?:trace|rank|dump|fr)[^/]*?(?<!\d)(\d{1,6})$")
_PICKLE = b"\x80"
_SAME_FAILURE_SECONDS = 1800.0


def dumps_among(paths: Iterable[str]) -> DumpSets:
    sets: DumpSets = {}
    for path in paths:
        if path[-1:].isdecimal() and (name := _DUMP_NAME.search(path)):
            with suppress(OSError), open(path, "rb") as file:
                if file.read(1) == _PICKLE:
                    sets.setdefault(path[: name.start(1)], {})[int(name[1])] = path
    return sets


def lies_beside(prefix: str, log: str) -> bool:
    """Whether the dumps are in the log's folder, or in one directly under it."""
    folder = os.path.dirname(os.path.abspath(prefix))
    return os.path.dirname(os.path.abspath(log)) in (folder, os.path.dirname(folder))


def written_at(path: str) -> float:
    try:
        return os.lstat(path).st_mtime
    except OSError:
        return -math.inf


def owner_of(prefix: str, files: Collection[str], logs: Mapping[K, Collection[str]]) -> K | None:
    """A dump names no job. So it must have been written about when the logs of just one of these jobs ended."""
    dumped_at = max(map(written_at, files))
    near = {job: paths for job, paths in logs.items() if any(lies_beside(prefix, path) for path in paths)} or logs
    jobs = [job for job, paths in near.items() if abs(max(map(written_at, paths)) - dumped_at) < _SAME_FAILURE_SECONDS]
    return jobs[0] if len(jobs) == 1 else None


def oldest_time(files: Collection[str]) -> float:
    """A later job with fewer ranks overwrites only some of an earlier one's dumps."""
    return max(map(written_at, files)) - _SAME_FAILURE_SECONDS / 3
