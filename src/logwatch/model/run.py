"""What identifies a workload, and each run of it."""

import hashlib

from msgspec import Struct

WorkloadKey = tuple[str | None, str]
"""An owner and a workload's name. See `Origin.key`."""
RunKey = tuple[str | None, str, int]
"""A workload's key and an attempt. One run at a time has this key."""


class RunId(Struct, frozen=True):
    owner: str | None
    workload: str
    attempt: int = 0
    """The restart count of torchrun or the kubelet, from the log's path."""
    rerun: int = 0
    """How many times the logs have shown the job starting again within this attempt."""
    instance: str = ""
    """Tells apart the jobs that write to one path over time, by a digest of the first line."""

    @property
    def key(self) -> RunKey:
        return self.owner, self.workload, self.attempt

    def __str__(self) -> str:
        """The public `run_id`. It leaves out our host, so every node that sees part of a run gives the same one."""
        return digest(self.owner, self.workload, self.attempt, self.rerun, self.instance)


def digest(*parts: object) -> str:
    """Ids are made of this, so pass only strings, numbers and their tuples and lists, whose repr never changes."""
    return hashlib.blake2b(repr(parts).encode(errors="replace"), digest_size=8).hexdigest()
