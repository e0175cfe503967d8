"""Finds a job's processes in /proc, and reads what the kernel shows of each without attaching to it."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from logwatch.model.batch import Origin
from logwatch.sources.layouts import user_name

_FROZEN = ("do_freezer_trap", "__refrigerator")


class ProcessStatus(NamedTuple):
    state: str
    parent: int
    cpu_ticks: int
    started: int


def read_proc(pid: int | str, name: str) -> str:
    """It is empty if the process has gone, or is not ours to see."""
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return file.read(16 << 20).decode(errors="surrogateescape")
    except OSError:
        return ""


def status_of(pid: int, name: str = "stat") -> ProcessStatus | None:
    fields = read_proc(pid, name).rpartition(") ")[2].split()
    if len(fields) < 20 or fields[0] in "ZX":
        return None
    return ProcessStatus(fields[0], int(fields[1]), int(fields[11]) + int(fields[12]), int(fields[19]))


def is_stopped(pid: int, status: ProcessStatus) -> bool:
    """By a signal or a debugger, or by the freezer of its control group."""
    return status.state in "Tt" or read_proc(pid, "wchan") in _FROZEN


def environment_of(pid: int) -> dict[str, str]:
    """It is the one that the process was started with."""
    entries = (entry.partition("=") for entry in read_proc(pid, "environ").split("\0"))
    return {name: value for name, equals, value in entries if equals}


def uid_of(pid: int) -> int | None:
    fields = read_proc(pid, "status").partition("\nUid:")[2].split(maxsplit=1)
    return int(fields[0]) if fields else None


def open_files(pid: int) -> dict[int, str]:
    """Only names are read, because a stat through /proc would block on a hung mount."""
    found = {}
    with suppress(OSError):
        for fd in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                found[int(fd)] = os.readlink(f"/proc/{pid}/fd/{fd}")
    return found


class ProcessTable:
    """The live processes of this host at one moment."""

    def __init__(self) -> None:
        pids = (int(name) for name in os.listdir("/proc") if name.isdecimal())
        self.parents = {pid: status.parent for pid in pids if (status := status_of(pid))}
        self._children: dict[int, list[int]] = {}
        for pid, parent in self.parents.items():
            self._children.setdefault(parent, []).append(pid)
        self._slurm_jobs: dict[tuple[str, str], set[int]] | None = None

    def trees(self, roots: Iterable[int]) -> set[int]:
        """These processes and all their descendants."""
        found, waiting = set[int](), [pid for pid in roots if pid in self.parents]
        while waiting:
            if (pid := waiting.pop()) not in found:
                found.add(pid)
                waiting += self._children.get(pid, ())
        return found

    def with_fellow_ranks(self, pid: int) -> set[int]:
        """The tree of this process, or that of its launcher if it belongs to one rank."""
        rank = environment_of(pid).get("LOCAL_RANK")
        top = pid
        while rank is not None and (parent := self.parents.get(top, 0)) > 1:
            if environment_of(top := parent).get("LOCAL_RANK") != rank:
                return self.trees([top])
        return self.trees([pid])

    def of_job(self, origin: Origin, logs: Collection[str]) -> set[int]:
        if origin.workload.startswith("k8s/"):
            return self._of_pod(logs)
        is_slurm = origin.workload.startswith("slurm/")
        return (is_slurm and self.of_slurm_job(origin.workload.removeprefix("slurm/"), origin.owner)) or self.writing(
            logs
        )

    def of_slurm_job(self, job_id: str, owner: str | None) -> set[int]:
        """Anyone can set these variables, so only the owner's processes count."""
        if self._slurm_jobs is None:
            self._slurm_jobs = {}
            for pid in self.parents:
                environment = environment_of(pid)
                if "SLURM_JOB_ID" in environment and (uid := uid_of(pid)) is not None:
                    task = f"{environment.get('SLURM_ARRAY_JOB_ID')}_{environment.get('SLURM_ARRAY_TASK_ID')}"
                    for name in (environment["SLURM_JOB_ID"], task):
                        self._slurm_jobs.setdefault((name, user_name(uid)), set()).add(pid)
        jobs = (pids for (name, user), pids in self._slurm_jobs.items() if name == job_id and owner in (None, user))
        return set[int]().union(*jobs) - {os.getpid()}

    def writing(self, logs: Collection[str]) -> set[int]:
        """Those whose output goes to one of these files, directly or through a program such as tee."""
        holders = [each for log in logs for each in self._holders.get(log, ())]
        writers = {pid for pid, fd in holders if _is_open_for_writing(pid, fd)}
        # What feeds tee is the job, but what feeds a trainer's own input is not.
        pipes = [open_files(pid).get(0, "") for pid in writers if not is_python(pid)]
        holders += [each for pipe in pipes if pipe.startswith("pipe:") for each in self._holders.get(pipe, ())]
        direct = [pid for pid, fd in holders if fd in (1, 2)]
        # A program that runs a sweep may hold the logs of all its jobs, so its children are not taken for this one.
        ranks = [pid for pid in writers if "LOCAL_RANK" in environment_of(pid)]
        return writers.union(self.trees(direct), *map(self.with_fellow_ranks, ranks)) - {os.getpid()}

    @cached_property
    def _holders(self) -> dict[str, list[tuple[int, int]]]:
        """The processes and descriptors that have each file or pipe open."""
        holders: dict[str, list[tuple[int, int]]] = {}
        for pid in self.parents.keys() - {os.getpid()}:
            for fd, name in open_files(pid).items():
                holders.setdefault(name, []).append((pid, fd))
        return holders

    def _of_pod(self, logs: Collection[str]) -> set[int]:
        """The folder of a pod's logs ends in its UID, which also names its control group."""
        uids = {path.split("/")[-3].rpartition("_")[2] for path in logs if path.count("/") >= 3}
        names = {f"pod{spelling}" for uid in uids if len(uid) >= 32 for spelling in (uid, uid.replace("-", "_"))}
        return {pid for pid in self.parents if any(name in read_proc(pid, "cgroup") for name in names)} - {os.getpid()}


def is_python(pid: int) -> bool:
    with suppress(OSError):
        if "python" in os.path.basename(os.readlink(f"/proc/{pid}/exe")):
            return True
    return read_proc(pid, "comm").startswith(("python", "pt_")) or "/libpython" in read_proc(pid, "maps")


def _is_open_for_writing(pid: int, fd: int) -> bool:
    flags = read_proc(pid, f"fdinfo/{fd}").partition("flags:")[2].split(maxsplit=1)
    return bool(flags) and int(flags[0], 8) & os.O_ACCMODE != os.O_RDONLY
