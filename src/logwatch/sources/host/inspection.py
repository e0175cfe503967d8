"""Looks at one job: its processes, their stacks, its flight recorder's dumps, and NCCL's own account."""

import os
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from logwatch.model.inspection import FlightRecord, Inspection, JobProcess, Purpose
from logwatch.sources.host import dumps, ras
from logwatch.sources.host.processes import environment_of, uid_of
from logwatch.sources.host.programs import within
from logwatch.sources.host.stacks import Sampler, describe_processes

_ROUNDS: dict[Purpose, int] = {"silence": 2, "stall": 2, "slowdown": 10}
_STACK_SECONDS = 6.0
_ALL_SECONDS = 11.0
_NOT_ASKED = "To have the rank and the line named here, set `stacks: true` in logwatch's config."


class Sighting(NamedTuple):
    """Where a job is to be found."""

    pids: Collection[int]
    dump_prefixes: Sequence[str] = ()
    """Places to look in, after the one that its processes' environment names."""
    uid: int | None = None
    """Whose dumps count, if none of its processes is left to show that."""
    is_whole_tree: bool = False


def inspect_job(job: Sighting, purpose: Purpose, not_before: float, may_attach: bool = True) -> Inspection:
    """Dumps from before `not_before` are another run's."""
    started, problem = time.monotonic(), None
    deadline, found = started + _ALL_SECONDS, describe_processes(job.pids)
    pythons = [each for each in found if each.is_python]
    is_live = bool(pythons) and not all(each.stopped for each in pythons)
    if purpose == "silence" and not any(each.variables for each in pythons):
        return Inspection()  # Only a job with ranks can time out in a collective.
    if purpose in _ROUNDS and is_live:
        sampler = Sampler(started + _STACK_SECONDS)
        found = sampler.sample(found, _ROUNDS[purpose]) if may_attach else found
        problem = sampler.problem if may_attach else _NOT_ASKED
    records, communicators = None, None
    asks_ranks = purpose == "stall" and is_live and may_attach
    if purpose in ("stall", "dumps"):
        records = within(deadline - time.monotonic(), partial(_records, job, pythons, asks_ranks, not_before, deadline))
    if asks_ranks and (address := ras.own_address([each.pid for each in pythons])):
        communicators = ras.ask_ras(address, deadline)
    return Inspection(tuple(found), records or (), communicators or (), problem, job.is_whole_tree)


def _records(
    job: Sighting, pythons: list[JobProcess], ask: bool, not_before: float, deadline: float
) -> tuple[FlightRecord, ...]:
    uid = job.uid
    prefixes = list(job.dump_prefixes)
    # A launcher may set the variables for its workers alone, and they are the last to start.
    for process in reversed(pythons):
        environment = environment_of(process.pid)
        if prefix := dumps.prefix_in(environment):
            uid, prefix = uid_of(process.pid), _as_seen_by(process.pid, prefix)
            prefixes.insert(0, prefix)
            if ask and (stem := environment.get("TORCH_NCCL_DEBUG_INFO_PIPE_FILE")):
                ranks = {each.variables["RANK"] for each in pythons if "RANK" in each.variables}
                dumps.ask_for_dumps((_as_seen_by(process.pid, f"{stem}{rank}.pipe") for rank in ranks), prefix, uid)
            break
    found = (dumps.read_dumps(dumps.files_with(prefix), deadline, not_before, uid) for prefix in prefixes)
    return next(filter(None, found), ())


def _as_seen_by(pid: int, path: str) -> str:
    return f"/proc/{pid}/root{path}" if os.path.isabs(path) else f"/proc/{pid}/cwd/{path}"
