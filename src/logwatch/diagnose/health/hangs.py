"""Compares the stacks of a job's ranks, and names the one that holds up the others if they leave no doubt."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from logwatch.diagnose.entities.finding import HangFinding
from logwatch.model.inspection import JobProcess
from logwatch.model.process import UNKNOWN_PROCESS, Process
from logwatch.stacks.ranks import Trainer
from logwatch.stacks.waits import FOR_OTHERS, Wait, WaitKind, location_of, steady_wait, thread_places, waits_in_samples
from logwatch.support.ranges import rank_ranges

_WORDING: dict[WaitKind, tuple[str, str]] = {
    "collective": ("waiting in a collective", ""),
    "device": ("waiting for the GPU", ""),
    "data_loader": ("waiting for data", "Check what the data set reads at that line, and give the loader a `timeout`."),
    "lock": ("waiting for a lock or a queue", "Find what holds it or should fill it, and give the wait a timeout."),
    "sleep": ("sleeping", "Check why that sleep, or the loop round it, does not end."),
    "child_process": ("waiting for a child process", "Check why that program does not end, and give it a timeout."),
    "file_system": ("waiting for a file", "Check the file and its mount, and `dmesg` for a server that is down."),
    "network": ("waiting for the network", "Check the server that it talks to, and give the request a timeout."),
    "loop": ("busy in a loop that does not end", "Check the condition that should end it."),
    "stopped": ("stopped by a signal or a debugger", "`kill -CONT` lets it go on."),
    "unknown": ("blocked", "Check what that line waits for."),
}
_EVERY_RANK = "Every rank must call the same collectives in the same order: look for a branch or an uneven data set."
_HARDWARE = "check `dmesg` for an Xid, and the network's links."
_OWN_TROUBLE: tuple[WaitKind, ...] = ("data_loader", "file_system")
"""These need no other rank as a witness, since a rank never waits for its peers in this way."""
_MOST_LINES = 8
_FEWEST_SAMPLES = 6


class RankGroup(NamedTuple):
    """Ranks with equal stacks. They have no wait if they are moving on, or could not be read."""

    trainers: list[Trainer]
    wait: Wait | None

    @property
    def location(self) -> str | None:
        return location_of(self.wait.frame) if self.wait and self.wait.frame else None

    @property
    def waits_for_others(self) -> bool:
        return self.wait is not None and self.wait.kind in FOR_OTHERS

    @property
    def doing(self) -> str:
        if self.wait is None:
            return "moving on" if len(self.trainers[0].process.samples) > 1 else "not readable"
        return f"waiting in {self.wait.operation}" if self.wait.operation else _WORDING[self.wait.kind][0]


def group_ranks(trainers: Sequence[Trainer]) -> list[RankGroup]:
    """The largest group comes first."""
    waiting = [each for each in trainers if (wait := steady_wait(each)) and wait.kind in FOR_OTHERS]
    usual_places = frozenset[str]().union(*(thread_places(each.process) for each in waiting))
    groups: dict[object, RankGroup] = {}
    for trainer in trainers:
        wait = steady_wait(trainer, usual_places)
        key = (wait.place, wait.behind) if wait else len(trainer.process.samples) > 1
        groups.setdefault(key, RankGroup([], wait)).trainers.append(trainer)
    return sorted(groups.values(), key=lambda group: -len(group.trainers))


def names_of(trainers: Sequence[Trainer]) -> str:
    """Return text such as `ranks 0-1, 3`, or `process 812` where ranks are not known."""
    ranks, many = _ranks(trainers), len(trainers) > 1
    if len(ranks) == len(trainers):
        return f"rank{'s' * many} {rank_ranges(ranks)}"
    local_ranks = {each.local_rank for each in trainers if each.local_rank is not None}
    if len(local_ranks) == len(trainers):
        return f"local rank{'s' * many} {rank_ranges(local_ranks)}"
    return f"process{'es' * many} {rank_ranges(each.process.pid for each in trainers)}"


def explain_stacks(groups: Sequence[RankGroup], processes: Sequence[JobProcess]) -> HangFinding | None:
    if not any(group.wait for group in groups):
        return None
    trainers = [trainer for group in groups for trainer in group.trainers]
    world_size = max(trainer.world_size or 0 for trainer in trainers)
    is_whole = len(trainers) >= world_size and (world_size > 0 or len(trainers) == 1)
    stuck = [group for group in groups if not group.waits_for_others]
    if odd := _stuck_rank(groups, stuck, is_whole):
        assert odd.wait is not None
        return _finding(odd.wait.kind, groups, odd, _WORDING[odd.wait.kind][1], is_guilty=True)
    if stuck:
        only = stuck[0] if len(stuck) == 1 else None
        if only and only.wait:
            return _finding(only.wait.kind, groups, only, _WORDING[only.wait.kind][1])
        return _finding("unclear", groups, None, "The stacks single out no rank. Compare where they are.")
    if len(groups) == 1 and (rank := _exited_rank(trainers, processes)):
        summary = f"Rank {rank.rank} has exited, while {_sentence(groups[0])}."
        fields = _fields("exited", groups) | {"suspect": "the only rank that has exited"}
        return HangFinding(summary, "Check why it left early.", rank, None, _ranks(trainers), fields, _lines(groups))
    if is_whole and (odd := _rank_in_other_collective(groups)):
        return _finding("skipped_collective", groups, odd, _EVERY_RANK, is_guilty=True)
    main = groups[0] if len(groups) == 1 else None
    if len(trainers) < world_size:
        return _finding("other_node", groups, main, f"Look at the job's other nodes; if all ranks wait, {_HARDWARE}")
    if main:
        return _finding("collective", groups, main, f"No rank differs: compare the tensors' sizes, and {_HARDWARE}")
    return _finding("skipped_collective", groups, None, f"The stacks do not show which side is wrong. {_EVERY_RANK}")


def _stuck_rank(groups: Sequence[RankGroup], stuck: list[RankGroup], is_whole: bool) -> RankGroup | None:
    """The one rank that is not waiting for the others. Being different is not enough: it may be the only victim."""
    stopped = [group for group in stuck if group.wait and group.wait.kind == "stopped"]
    stuck = stopped or stuck
    if len(stuck) != 1 or len(stuck[0].trainers) != 1 or (wait := stuck[0].wait) is None:
        return None
    if stopped or is_whole:
        return stuck[0]
    return stuck[0] if not wait.polls and (len(groups) > 1 or wait.kind in _OWN_TROUBLE) else None


def _rank_in_other_collective(groups: Sequence[RankGroup]) -> RankGroup | None:
    """A lone rank in a receive, a gather or a smaller group may be waiting for one of the many, so it is not named."""
    if len(groups) != 2 or len(groups[0].trainers) < 2 or len(groups[1].trainers) != 1:
        return None
    usual, odd = groups[0].wait, groups[1].wait
    assert usual is not None
    assert odd is not None
    return groups[1] if odd.needs_all_ranks or (odd.operation == "backward" and usual.needs_all_ranks) else None


def _exited_rank(trainers: Sequence[Trainer], processes: Sequence[JobProcess]) -> Process | None:
    """torchrun says how many ranks it has started. One is gone if we see its launcher and all its other children."""
    first = trainers[0]
    size, launcher = first.process.variables.get("LOCAL_WORLD_SIZE", 0), first.process.parent
    children = [each for each in processes if each.parent == launcher]
    if first.rank is None or first.local_rank is None or not size - 1 == len(trainers) == len(children):
        return None
    absent = set(range(size)) - {each.variables.get("LOCAL_RANK") for each in children}
    if len(absent) != 1 or not any(each.pid == launcher for each in processes):
        return None
    return Process(first.rank - first.local_rank + min(absent), min(absent))


def find_straggler(trainers: Sequence[Trainer]) -> HangFinding | None:
    """The rank that is nearly always at work while each of the others mostly waits."""
    samples = [waits_in_samples(trainer) for trainer in trainers]
    if len(trainers) < 2 or min(map(len, samples)) < _FEWEST_SAMPLES:
        return None
    shares = [sum(wait.kind in FOR_OTHERS for wait in waits) / len(waits) for waits in samples]
    least, next_least = sorted(shares)[:2]
    if least > 0.25 or next_least < 0.5 or next_least - least < 0.4:
        return None
    slowest, waits = trainers[shares.index(least)], samples[shares.index(least)]
    places = Counter(location_of(wait.frame) for wait in waits if wait.frame and wait.kind not in FOR_OTHERS)
    location = next((place for place, times in places.most_common(1) if times * 2 >= len(waits)), None)
    summary = f"The other ranks mostly wait for {names_of([slowest])}{f', which is at {location}' if location else ''}."
    waiting = _ranks([each for each in trainers if each is not slowest])
    return HangFinding(
        summary, "", _process(slowest), location, waiting, {"suspect": "the rank that the others wait for"}
    )


def _finding(
    kind: str, groups: Sequence[RankGroup], subject: RankGroup | None, advice: str, is_guilty: bool = False
) -> HangFinding:
    shown = [subject, *(group for group in groups if group is not subject)] if subject else groups
    summary = "; ".join(map(_sentence, shown[:3])) + ("; and more." if len(shown) > 3 else ".")
    victims = [group for group in groups if group.waits_for_others and not (is_guilty and group is subject)]
    fields, process = _fields(kind, victims), UNKNOWN_PROCESS
    if subject and is_guilty:
        process = _process(subject.trainers[0])
        fields |= {"suspect": subject.doing, "pid": str(process.pid)}
    waiting = _ranks([trainer for group in victims for trainer in group.trainers])
    location = subject.location if subject else None
    return HangFinding(summary[0].upper() + summary[1:], advice, process, location, waiting, fields, _lines(groups))


def _fields(kind: str, victims: Sequence[RankGroup]) -> dict[str, str]:
    location = victims[0].location if victims else None
    return {"hang": kind, "evidence": "stacks"} | ({"waiting_at": location} if location else {})


def _sentence(group: RankGroup) -> str:
    verb, place = "are" if len(group.trainers) > 1 else "is", f" at {group.location}" if group.location else ""
    return f"{names_of(group.trainers)} {verb} {group.doing}{place}"


def _lines(groups: Sequence[RankGroup]) -> tuple[str, ...]:
    lines = []
    for group in groups:
        frames = [*filter(None, [group.wait.behind]), *group.wait.frames[:3]] if group.wait else []
        lines.append(", from ".join([f"{names_of(group.trainers)}: {group.doing}", *map(location_of, frames)]))
    return tuple(lines[:_MOST_LINES])


def _ranks(trainers: Sequence[Trainer]) -> tuple[int, ...]:
    return tuple(sorted(each.rank for each in trainers if each.rank is not None))


def _process(trainer: Trainer) -> Process:
    return Process(trainer.rank, trainer.local_rank, pid=trainer.process.pid)
