"""The run: one attempt of a workload. This holds what identifies it, and its public JSON form."""

import hashlib
from typing import Literal

from msgspec import Struct, json

from logwatch.model.incident import Incident

Outcome = Literal["running", "succeeded", "failed", "cancelled", "preempted", "timed_out", "unknown"]
OutcomeSource = Literal["process", "scheduler", "log"]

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
    """Tells apart the jobs that have one name over time: what the scheduler gives, or a digest of the first line."""

    @property
    def key(self) -> RunKey:
        return self.owner, self.workload, self.attempt

    def __str__(self) -> str:
        """The public `run_id`. It leaves out our host, so every node that sees part of a run gives the same one."""
        return digest(self.owner, self.workload, self.attempt, self.rerun, self.instance)


class Run(Struct, frozen=True, kw_only=True):
    """How one attempt of a workload ended, and what it cost. What is not known is None. See docs/runs.md."""

    id: str
    workload: str
    job_id: str | None = None
    name: str | None = None
    owner: str | None = None
    labels: dict[str, str] = {}
    attempt: int = 1
    hosts: tuple[str, ...] | None = None
    gpus: int | None = None
    started_at: str | None = None
    ended_at: str | None = None

    outcome: Outcome
    outcome_source: OutcomeSource | None = None
    exit_code: int | None = None
    signal: int | None = None
    retry: bool = False

    last_step: int | None = None
    total_steps: int | None = None
    steps_per_second: float | None = None
    last_checkpoint_step: int | None = None
    gpu_hours: float | None = None
    lost_gpu_hours: float | None = None
    incidents: tuple[Incident, ...] = ()

    def to_json(self) -> bytes:
        return json.encode(self)


def digest(*parts: object) -> str:
    """Ids are made of this, so pass only strings, numbers and their tuples and lists, whose repr never changes."""
    return hashlib.blake2b(repr(parts).encode(errors="replace"), digest_size=8).hexdigest()
