"""Tells a job's ranks from its launchers and workers, and numbers them by their environment."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from logwatch.model.inspection import JobProcess, StackFrame

_NUMBERINGS = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
)
_LAUNCHERS = (
    *("torch/distributed/run.py", "torch/distributed/launch.py", "torch/distributed/launcher/"),
    *("deepspeed/launcher/", "accelerate/commands/", "logwatch/cli/"),
)
_SPAWN = "torch/multiprocessing/spawn.py"


class Trainer(Struct):
    """The process that trains as one rank. What its environment does not show is None."""

    process: JobProcess
    workers: list[JobProcess]
    """Its descendants, such as a data loader's workers."""
    rank: int | None = None
    local_rank: int | None = None
    world_size: int | None = None


def main_frames(process: JobProcess) -> tuple[StackFrame, ...]:
    return process.samples[-1][0].frames if process.samples else ()


def find_trainers(processes: Sequence[JobProcess]) -> list[Trainer]:
    """They come in the order of their ranks."""
    children: dict[int, list[JobProcess]] = {}
    for process in processes:
        children.setdefault(process.parent, []).append(process)

    def descendants(process: JobProcess) -> list[JobProcess]:
        found = list(children.get(process.pid, ()))
        for each in found:
            found += children.get(each.pid, ()) if len(found) <= len(processes) else ()
        return found

    pids, trainers = {process.pid for process in processes}, []
    waiting = [process for process in processes if process.parent not in pids]
    for process in waiting:
        below = descendants(process)
        others = [each for each in below if each.is_python and _is_other_rank(each, process)]
        if process.is_python and _is_first_of_its_ranks(process, others):
            ranks = [each for each in others if each.parent == process.pid]
            theirs = {each.pid for rank in ranks for each in (rank, *descendants(rank))}
            trainers.append(_as_first_rank(process, ranks[0], [each for each in below if each.pid not in theirs]))
            waiting += ranks
        elif not process.is_python or others or _is_launcher(process):
            waiting += children.get(process.pid, ())
        elif not _is_bystander(process):
            trainers.append(_numbered(process, below))
    if any(trainer.local_rank is not None for trainer in trainers):
        trainers = [trainer for trainer in trainers if trainer.local_rank is not None]
    times = Counter(trainer.rank for trainer in trainers)
    for trainer in trainers:
        if times[trainer.rank] > 1:  # They have inherited the number, or belong to different jobs.
            trainer.rank = trainer.local_rank = trainer.world_size = None
    return sorted(trainers, key=lambda each: (each.rank or 0, each.local_rank or 0, each.process.pid))


def _is_other_rank(process: JobProcess, ancestor: JobProcess) -> bool:
    if _was_spawned(process) and not _was_spawned(ancestor):
        return True
    return any(process.variables.get(name, value) != value for name, value in _numbers(ancestor).items())


def _numbers(process: JobProcess) -> dict[str, int | None]:
    names = ("RANK", "LOCAL_RANK", *(name for name, _ in _NUMBERINGS))
    return {name: process.variables.get(name) for name in names}


def _was_spawned(process: JobProcess) -> bool:
    return any(frame.function == "_wrap" and frame.path.endswith(_SPAWN) for frame in main_frames(process))


def _is_launcher(process: JobProcess) -> bool:
    return any(name in frame.path for frame in main_frames(process) for name in _LAUNCHERS)


def _is_bystander(process: JobProcess) -> bool:
    """Python's multiprocessing starts a tracker beside the ranks."""
    frames = main_frames(process)
    return bool(frames) and frames[0].path.endswith("resource_tracker.py")


def _is_first_of_its_ranks(process: JobProcess, others: list[JobProcess]) -> bool:
    """Lightning's first process starts the node's other ranks, and is local rank 0 itself."""
    started = {each.variables.get("LOCAL_RANK") for each in others if each.parent == process.pid}
    by_torchrun = any("LOCAL_WORLD_SIZE" in each.variables or "RANK" in each.variables for each in others)
    return bool(started) and not (started & {0, None} or by_torchrun or _is_launcher(process))


def _as_first_rank(process: JobProcess, other: JobProcess, workers: list[JobProcess]) -> Trainer:
    is_first_node = other.variables.get("NODE_RANK", 0) == 0
    return Trainer(process, workers, 0 if is_first_node else None, 0, other.variables.get("WORLD_SIZE"))


def _numbered(process: JobProcess, workers: list[JobProcess]) -> Trainer:
    variables = process.variables
    if _was_spawned(process):
        return Trainer(process, workers)  # It sets its variables after it has started, where we cannot see them.
    local_rank, world_size = variables.get("LOCAL_RANK"), variables.get("WORLD_SIZE")
    if "RANK" in variables:
        return Trainer(process, workers, variables["RANK"], local_rank, world_size)
    if local_rank is not None and "NODE_RANK" in variables:
        return Trainer(process, workers, local_rank if variables["NODE_RANK"] == 0 else None, local_rank, world_size)
    rank, size = next((names for names in _NUMBERINGS if names[0] in variables), ("", ""))
    return Trainer(process, workers, variables.get(rank), local_rank, variables.get(size))
