"""One process of a job and where it ran, as far as the log shows."""

from msgspec import Struct
from msgspec.structs import astuple

from logwatch.support.lazy import lazy

_ADDRESS = lazy(r"[\d.]+|.*:.*")


class Process(Struct, frozen=True, gc=False):
    rank: int | None = None
    local_rank: int | None = None
    task: int | None = None
    """Slurm's task number."""
    host: str | None = None
    pid: int | None = None
    gpu: int | None = None
    pci: str | None = None

    @property
    def identified(self) -> bool:
        """Whether it can be told from the job's other processes."""
        return self.rank is not None or self.local_rank is not None or self.task is not None

    def filled_from(self, other: "Process") -> "Process":
        return Process(
            *(mine if mine is not None else its for mine, its in zip(astuple(self), astuple(other), strict=True))
        )

    def could_be(self, other: "Process") -> bool:
        """Whether the two agree in all that both show. A host has several names, so only short names are compared."""
        numbers = ((self.rank, other.rank), (self.local_rank, other.local_rank), (self.task, other.task))
        if any(mine != its and None not in (mine, its) for mine, its in (*numbers, (self.pid, other.pid))):
            return False
        if not self.host or not other.host or _ADDRESS.fullmatch(self.host) or _ADDRESS.fullmatch(other.host):
            return True
        return short_host(self.host) == short_host(other.host)

    def is_surely(self, other: "Process") -> bool:
        return (self.rank is not None and self.rank == other.rank) or (
            self.pid is not None and self.pid == other.pid and self.could_be(other)
        )


UNKNOWN_PROCESS = Process()


def short_host(host: str) -> str:
    """Slurm and the kernel say `node7` where torchrun says `node7.example.com`."""
    return host if _ADDRESS.fullmatch(host) else host.partition(".")[0].lower()
