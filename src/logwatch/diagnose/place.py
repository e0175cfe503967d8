"""Where a process ran, as far as the log shows."""

from msgspec import Struct
from msgspec.structs import astuple

from logwatch.support.lazy import lazy

_ADDRESS = lazy(r"[\d.]+|.*:.*")


class Place(Struct, frozen=True, omit_defaults=True, gc=False):
    rank: int | None = None
    local_rank: int | None = None
    task: int | None = None
    """Slurm's."""
    host: str | None = None
    pid: int | None = None
    gpu: int | None = None
    pci: str | None = None

    @property
    def named(self) -> bool:
        """It tells this process from the job's others."""
        return self.rank is not None or self.local_rank is not None or self.task is not None

    def filled_from(self, other: "Place") -> "Place":
        return Place(
            *(mine if mine is not None else its for mine, its in zip(astuple(self), astuple(other), strict=True))
        )

    def could_be(self, other: "Place") -> bool:
        """Nothing that both show differs. Hosts go by several names, so only their plain names count."""
        numbers = ((self.rank, other.rank), (self.local_rank, other.local_rank), (self.task, other.task))
        if any(mine != its and None not in (mine, its) for mine, its in (*numbers, (self.pid, other.pid))):
            return False
        if not self.host or not other.host or _ADDRESS.fullmatch(self.host) or _ADDRESS.fullmatch(other.host):
            return True
        return short_host(self.host) == short_host(other.host)

    def is_surely(self, other: "Place") -> bool:
        return (self.rank is not None and self.rank == other.rank) or (
            self.pid is not None and self.pid == other.pid and self.could_be(other)
        )


NOWHERE = Place()


def short_host(host: str) -> str:
    """Slurm and the kernel say `node7` where torchrun says `node7.example.com`."""
    return host if _ADDRESS.fullmatch(host) else host.partition(".")[0].lower()
