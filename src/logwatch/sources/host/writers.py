"""Looks for processes that hold a log open, to tell a hung job from a finished one."""

import os
from collections.abc import Collection


def _writes(pid: str, fd: str) -> bool:
    with open(f"/proc/{pid}/fdinfo/{fd}") as info:
        flags = next(int(line.split()[1], 8) for line in info if line.startswith("flags:"))
    return flags & os.O_ACCMODE != os.O_RDONLY


def paths_being_written(paths: Collection[str]) -> set[str]:
    """Compare names only, because a stat through /proc would block on any process's hung mount."""
    written = set()
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        try:
            descriptors = os.listdir(f"/proc/{pid}/fd") if int(pid) != os.getpid() else []
        except OSError:
            continue
        for fd in descriptors:
            try:
                if (path := os.readlink(f"/proc/{pid}/fd/{fd}")) in paths and _writes(pid, fd):
                    written.add(path)
            except (OSError, StopIteration):
                continue
    return written
