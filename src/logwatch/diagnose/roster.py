"""Which rank ran where, from the line that NCCL prints as each communicator is made."""

from collections.abc import Iterable

from msgspec import Struct

from logwatch.diagnose.peers import MOST_RANKS
from logwatch.diagnose.place import Place
from logwatch.parse.prefixes import nccl_process
from logwatch.support.lazy import lazy

_MOST_UNREAD = 2048
_MOST_STORED = 80
"""Where raw lines would swell the state file and the daemon."""
_INIT = lazy(r" rank (\d{1,6}) nranks (\d{1,6}) cudaDev (\d{1,3}) (?:nvmlDev \d+ )?busId ([0-9a-f]{1,12})\b")
_WORLD_SIZE = lazy(r"(?i)(?<![\w-])(?<!local )(?<!parallel )world[_ ]size['\"]?(?: ?[:=] ?| is | )(\d{1,6})\b")


class Member(Struct, frozen=True, array_like=True, gc=False):
    host: str
    pid: int
    gpu: int
    bus: int


class Roster(Struct, omit_defaults=True):
    """The ranks of the largest communicator, which is the whole job's unless more GPUs than that have been seen."""

    unread: list[str] = []
    """Parsing waits for an incident, which most jobs never have."""
    size: int = 0
    members: dict[int, Member] = {}
    gpus: set[str] = set()

    def add(self, text: str, stored: bool) -> None:
        self.unread.append(text[:400])
        if len(self.unread) >= (_MOST_STORED if stored else _MOST_UNREAD):
            self.read()

    def read(self) -> None:
        for text in self.unread:
            process, init = nccl_process(text), _INIT.search(text)
            if not process or not init:
                continue
            rank, size, gpu, bus = int(init[1]), int(init[2]), int(init[3]), int(init[4], 16)
            if len(self.gpus) < MOST_RANKS:
                self.gpus.add(f"{process[0]} {bus:x}")
            if self.size < size <= MOST_RANKS:
                self.size, self.members = size, {}
            if rank < size == self.size:
                self.members[rank] = Member(process[0], process[1], gpu, bus)
        self.unread.clear()

    def world_size(self) -> int | None:
        self.read()
        return self.size if self.members and len(self.gpus) <= self.size else None

    def complete(self, place: Place) -> Place:
        if self.world_size() is None:
            return place
        rank = place.rank
        if rank is None and place.pid is not None:
            ranks = [r for r, m in self.members.items() if m.pid == place.pid and place.host in (None, m.host)]
            rank = ranks[0] if len(ranks) == 1 else None
        if rank is None or (member := self.members.get(rank)) is None:
            hosts = {member.host for member in self.members.values()}
            alone = len(hosts) == 1 and len(self.members) == self.size
            return place.filled_from(Place(host=hosts.pop())) if alone else place
        pci = f"{member.bus >> 20:04x}:{member.bus >> 12 & 0xFF:02x}:{member.bus >> 4 & 0xFF:02x}"
        return place.filled_from(Place(rank, host=member.host, gpu=member.gpu, pci=pci))


def stated_world_size(lines: Iterable[str]) -> int | None:
    sizes = {int(match[1]) for text in lines if "orld" in text.lower() and (match := _WORLD_SIZE.search(text))}
    return sizes.pop() if len(sizes) == 1 else None
