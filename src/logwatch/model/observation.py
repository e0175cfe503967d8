"""Everything that diagnosis can be told. A batch of log lines carries the trust of its origin."""

from typing import Literal

from msgspec import Struct

from logwatch.model.batch import Batch, Origin
from logwatch.model.inspection import FlightRecord, Inspection, InspectionRequest
from logwatch.model.run import Outcome, WorkloadKey

WriterState = Literal["alive", "gone", "unknown"]
EndReason = Literal["out_of_memory", "node_failure", "evicted", "not_admitted", "bad_image", "not_started"]


class JobDetails(Struct, frozen=True):
    """What a scheduler, or `logwatch exec`, knows of one attempt of a job. A later report adds to an earlier one."""

    instance: str
    """It differs for each attempt, and is the same in every report of one: a pod's UID and restart count, say."""
    name: str | None = None
    job_id: str | None = None
    """It replaces the one that the log's path suggests."""
    attempt: int | None = None
    """Counted from 1."""
    hosts: tuple[str, ...] = ()
    gpus: int | None = None
    labels: dict[str, str] = {}
    started_at: float | None = None
    """In seconds since the epoch."""
    container: str | None = None
    """Of a pod's containers, the one whose restarts are the attempts."""

    def is_sidecar(self, labels: dict[str, str]) -> bool:
        """Whether a log with these labels is another container's, which neither starts nor decides a run."""
        return self.container is not None and labels.get("container", self.container) != self.container


class RunEnd(Struct, frozen=True):
    """How a run ended, from whoever knows. Whether it failed is said here, and why is mostly in its log."""

    source: Literal["process", "scheduler"]
    outcome: Outcome | None = None
    """None leaves it to the exit status."""
    exit_code: int | None = None
    signal: int | None = None
    reason: EndReason | None = None
    message: str = ""
    """The scheduler's own words, which may quote a user's."""
    failed_host: str | None = None
    at: float | None = None
    """In seconds since the epoch. None means now."""


class JobStarted(Struct, frozen=True):
    """A job is alive, though it may have written nothing yet. It does no harm to say so again."""

    origin: Origin
    details: JobDetails | None = None
    """Whoever gives these will also report the job's end."""


class JobEnded(Struct, frozen=True):
    """The verdict waits a moment for the job's last lines. A second report of the same attempt is ignored."""

    origin: Origin
    details: JobDetails
    end: RunEnd


class LogTail(Struct, frozen=True):
    """The last lines of a log that has ended, which show how far its job came."""

    origin: Origin
    lines: tuple[str, ...]


class WriterSeen(Struct, frozen=True):
    """Whether any process is still there to write a workload's logs."""

    workload: WorkloadKey
    state: WriterState


class JobInspected(Struct, frozen=True):
    """The answer to a request for a live job's stacks and dumps. It has the job's trust."""

    request: InspectionRequest
    inspection: Inspection


class DumpsFound(Struct, frozen=True):
    """`scan` has found flight-recorder dumps that belong to a workload. They have the job's trust."""

    origin: Origin
    records: tuple[FlightRecord, ...]


class WorkloadRead(Struct, frozen=True):
    """`scan` has read the last of a workload's logs to its end."""

    workload: WorkloadKey


class Boot(Struct, frozen=True):
    """This host's kernel has this boot id."""

    boot_id: str


Observation = Batch | JobStarted | JobEnded | LogTail | WriterSeen | JobInspected | DumpsFound | WorkloadRead | Boot
