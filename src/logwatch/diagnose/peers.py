"""Finds the rank that the others were waiting for, from what they report."""

from msgspec import Struct

from logwatch.support.lazy import lazy

MOST_RANKS = 65536
_FEWEST_REPORTERS = 3
"""Where the size of the job is unknown, fewer than this leave a gap by chance."""

_NAMED = lazy(r"Ranks? (\d{1,6}) failed to pass monitoredBarrier")
_ENQUEUED = lazy(r"ast enqueued (?:NCCL )?work: (-?\d{1,18})")
_GROUP = lazy(r"\[PG (?:ID \d+ PG GUID )?([^\s(\]]{1,64})")
_STUCK = lazy(r"at (?:NCCL )?work(?: sequence id)?: (\d{1,18})")
_ECHOES = ("dump signal", "dump debug info", "should dump")


class Group(Struct, omit_defaults=True):
    """One process group's ranks that have enqueued least."""

    stuck: int | None = None
    """The sequence number of the first collective that timed out."""
    lowest: int | None = None
    ranks: list[int] = []
    """At most two: all that matters is whether there is just one."""
    others: bool = False


class Peers(Struct, omit_defaults=True):
    timed_out: set[int] = set()
    disconnected: set[int] = set()
    named: int | None = None
    groups: dict[str, Group] = {}

    def read_timeout(self, text: str, rank: int | None) -> None:
        if "monitoredBarrier" in text and (named := _NAMED.search(text)) and self.named is None:
            self.named = int(named[1])
        # The guilty rank's watchdog also passes on the others' alarm.
        if rank is not None and rank not in self.timed_out and not _is_echo(text):
            add_rank(self.timed_out, rank)

    def read_work(self, text: str, rank: int) -> None:
        enqueued, name, stuck = _ENQUEUED.search(text), _GROUP.search(text), _STUCK.search(text)
        key = name[1] if name else "0"
        if not enqueued or (key not in self.groups and len(self.groups) >= 1024):
            return
        group, work = self.groups.get(key) or self.groups.setdefault(key, Group()), int(enqueued[1])
        if stuck:
            group.stuck = min(int(stuck[1]), group.stuck or int(stuck[1]))
        if group.lowest is None or work < group.lowest:
            group.others = group.lowest is not None
            group.lowest, group.ranks = work, [rank]
        elif work > group.lowest:
            group.others = True
        elif rank not in group.ranks and len(group.ranks) < 2:
            group.ranks.append(rank)

    def suspect(self, world_size: int | None) -> tuple[int, str] | None:
        """The rank, and what shows it."""
        if self.named is not None:
            return self.named, "named by the barrier"
        behind = {
            group.ranks[0]
            for group in self.groups.values()
            if group.others and len(group.ranks) == 1 and (group.stuck is None or (group.lowest or 0) < group.stuck)
        }
        if len(behind) == 1:
            return behind.pop(), "behind in enqueued work"
        reporters = self.timed_out or self.disconnected
        size = max(reporters, default=0) + 1
        if world_size is not None and world_size >= size:
            size = world_size
        elif len(reporters) < _FEWEST_REPORTERS:
            return None
        if reporters and len(reporters) == size - 1:
            return size * (size - 1) // 2 - sum(reporters), "the only silent rank"
        return None


def _is_echo(text: str) -> bool:
    return "dump" in text and any(echo in text for echo in _ECHOES)


def add_rank(ranks: set[int], rank: int) -> None:
    if len(ranks) < MOST_RANKS:
        ranks.add(rank)
