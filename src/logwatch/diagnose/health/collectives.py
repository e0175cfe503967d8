"""Lines up the ranks' collectives, from their flight recorders or from NCCL's counts, to find where they part."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from logwatch.diagnose.entities.finding import HangFinding
from logwatch.model.inspection import Collective, CommunicatorStatus, FlightRecord, GroupRecord
from logwatch.model.process import UNKNOWN_PROCESS, Process
from logwatch.stacks.waits import location_of, user_frames
from logwatch.support.ranges import rank_ranges

_SAME_SHAPES = ("all_reduce", "broadcast", "reduce", "_all_gather_base", "_reduce_scatter_base")
"""In the others, such as all-to-all, the ranks' inputs may differ."""
_ADVICE = "Every rank must call the same collectives in the same order, with tensors of the same size and type."


class _Gap(NamedTuple):
    group: str
    collective: Collective
    entered: list[int]
    missing: list[int]


def explain_records(records: Sequence[FlightRecord]) -> HangFinding | None:
    """A rank that has left no dump is never blamed."""
    groups: dict[str, dict[int, GroupRecord]] = {}
    for record in records:
        for group in record.groups:
            groups.setdefault(group.name, {})[record.rank] = group
    if mismatch := next(filter(None, (_mismatch(name, accounts) for name, accounts in groups.items())), None):
        return mismatch
    gaps = list(filter(None, (_gap(name, accounts) for name, accounts in groups.items())))
    waiting = {rank for gap in gaps for rank in gap.entered} | {each.rank for each in records if _is_waiting(each)}
    idle = {rank for gap in gaps for rank in gap.missing} - waiting
    gap = next((each for each in gaps if idle.intersection(each.missing)), None)
    if gap is None:
        return None
    missing, caller = idle.intersection(gap.missing), _caller(gap.collective)
    summary = (
        f"The flight recorder shows that {_names(missing)} never called {_title(gap.group, gap.collective)}, "
        f"which {_names(gap.entered)} called{f' at {caller}' if caller else ''}."
    )
    fields = _fields("missing_collective", gap.group, gap.collective) | {"missing_ranks": rank_ranges(missing)}
    return _finding(summary, idle, "missing from a collective", caller, waiting, fields)


def _is_waiting(record: FlightRecord) -> bool:
    return record.waits_for_peer or any(not each.finished for group in record.groups for each in group.collectives)


def _gap(name: str, accounts: dict[int, GroupRecord]) -> _Gap | None:
    number = min(account.last_number for account in accounts.values()) + 1
    entered = {rank: account for rank, account in accounts.items() if account.last_number >= number}
    for account in entered.values():
        # If it is waiting in a later one, the other dump is merely older.
        waits_later = any(not each.finished for each in account.collectives)
        for collective in account.collectives:
            if collective.number == number and not (collective.finished and waits_later):
                return _Gap(name, collective, sorted(entered), sorted(accounts.keys() - entered.keys()))
    return None


def _mismatch(name: str, accounts: dict[int, GroupRecord]) -> HangFinding | None:
    calls: dict[int, dict[int, Collective]] = {}
    for rank, account in accounts.items():
        for collective in account.collectives:
            calls.setdefault(collective.number, {})[rank] = collective
    size = max(len(accounts), *(len(account.members) for account in accounts.values()))
    last_common = min(account.last_number for account in accounts.values())
    for number, by_rank in sorted(calls.items()):
        sides: dict[str, list[int]] = {}
        for rank, collective in by_rank.items():
            sides.setdefault(_signature(collective), []).append(rank)
        if len(sides) < 2 or (number < last_common and all(each.finished for each in by_rank.values())):
            continue
        (usual, many), *others = sorted(sides.items(), key=lambda side: -len(side[1]))
        signature, few = others[-1]
        caller = _caller(by_rank[few[0]])
        summary = (
            f"The flight recorder shows that at collective {number} of group {name}, {_names(few)} called "
            f"{signature}{f' at {caller}' if caller else ''}, but {_names(many)} called {usual}."
        )
        is_clear = len(others) == 1 and len(many) * 2 > size
        fields = _fields("mismatched_collective", name, by_rank[many[0]]) | {"mismatched_ranks": rank_ranges(few)}
        return _finding(summary, few if is_clear else (), "in a different collective", caller, many, fields)
    return None


def explain_counts(
    communicators: Sequence[CommunicatorStatus], world_size: int, waiting: Collection[int]
) -> HangFinding | None:
    """Only in a communicator of the whole job are NCCL's ranks the job's. `waiting` is what the stacks show."""
    whole = [each for each in communicators if each.size == world_size]
    fields = {"evidence": "nccl_ras"}
    if silent := {rank for each in whole for rank in each.unresponsive}:
        summary = f"NCCL gets no answer from {_names(silent)}."
        return _finding(summary, silent, "not answering NCCL", None, (), fields | {"hang": "unresponsive"}, "")
    uneven = [each for each in communicators if len(set(each.launched.values())) > 1]
    if len(uneven) != 1 or uneven[0] not in whole:
        return None
    launched = uneven[0].launched
    most = max(launched.values())
    behind = {rank for rank, count in launched.items() if count < most}
    # A rank that logs the loss waits for its GPU sooner than the rest, and so has launched less. That is often rank 0.
    suspects = () if 0 in behind or behind.intersection(waiting) else behind
    summary = f"NCCL counts fewer collectives on {_names(behind)} than on the others."
    fields |= {"hang": "missing_collective", "missing_ranks": rank_ranges(behind)}
    return _finding(summary, suspects, "behind in launched collectives", None, (), fields)


def _finding(
    summary: str,
    suspects: Collection[int],
    reason: str,
    caller: str | None,
    waiting: Collection[int],
    fields: dict[str, str],
    advice: str = _ADVICE,
) -> HangFinding:
    if len(suspects) != 1:
        return HangFinding(summary, advice, UNKNOWN_PROCESS, caller, tuple(sorted(waiting)), fields)
    return HangFinding(
        summary, advice, Process(min(suspects)), caller, tuple(sorted(waiting)), fields | {"suspect": reason}
    )


def _fields(kind: str, group: str, collective: Collective) -> dict[str, str]:
    fields = {"hang": kind, "evidence": "flight_recorder", "collective": collective.operation, "process_group": group}
    caller = _caller(collective)
    return fields | {"sequence_number": str(collective.number)} | ({"caller": caller} if caller else {})


def _signature(collective: Collective) -> str:
    has_shapes = collective.operation in _SAME_SHAPES and collective.shapes
    return f"{collective.operation} of {collective.shapes}" if has_shapes else collective.operation


def _title(group: str, collective: Collective) -> str:
    return f"{collective.operation} (collective {collective.number} of group {group})"


def _caller(collective: Collective) -> str | None:
    return next(map(location_of, user_frames(collective.frames)), None)


def _names(ranks: Collection[int]) -> str:
    return f"rank{'s' * (len(ranks) > 1)} {rank_ranges(ranks)}"
