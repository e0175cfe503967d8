"""What a look at a job's processes and dumps can show. The job controls all of it, so it has the job's trust."""

from typing import Literal

from msgspec import Struct

from logwatch.model.batch import Origin
from logwatch.model.run import RunId

Purpose = Literal["silence", "stall", "slowdown", "dumps", "leftovers"]


class InspectionRequest(Struct, frozen=True):
    run: RunId
    origin: Origin
    purpose: Purpose
    asked_at: float = 0.0
    """On the run's clock."""
    dumps_since: float = 0.0
    """In seconds since the epoch. An older dump is not of this trouble."""


class StackFrame(Struct, frozen=True, gc=False):
    path: str
    line: int
    function: str
    statement: str = ""
    """The source text from that line on, where it could be read. It may hold secrets, and is never shown."""
    preceding: str = ""
    """The few lines of source before it."""


class ThreadStack(Struct, frozen=True):
    frames: tuple[StackFrame, ...]
    """The innermost comes first."""
    name: str = ""
    is_main: bool = False
    holds_gil: bool = False
    state: str = ""
    """The kernel's letter for it, such as R for running."""
    kernel_function: str = ""
    """The function in which the kernel has put it to sleep."""


class JobProcess(Struct, frozen=True):
    pid: int
    parent: int = 0
    variables: dict[str, int] = {}
    """Those of its environment's variables that number ranks."""
    age: float = 0.0
    """Seconds since it started."""
    is_python: bool = False
    uses_gpu: bool = False
    stopped: bool = False
    busy: bool = False
    """It computed or wrote while it was sampled."""
    samples: tuple[tuple[ThreadStack, ...], ...] = ()
    """Its threads, at each time that they could be read."""


class Collective(Struct, frozen=True, gc=False):
    number: int
    """Its sequence number within its process group."""
    operation: str
    shapes: str
    """The sizes and types of its inputs."""
    finished: bool
    frames: tuple[StackFrame, ...] = ()


class GroupRecord(Struct, frozen=True):
    """One rank's account of one process group."""

    name: str
    members: tuple[int, ...]
    """It is empty where the dump does not say."""
    last_number: int
    collectives: tuple[Collective, ...]
    """Those round the first that has not finished, or else the last few."""


class FlightRecord(Struct, frozen=True):
    """What one rank's flight recorder has dumped."""

    rank: int
    groups: tuple[GroupRecord, ...]
    waits_for_peer: bool = False
    """A send or a receive has not finished."""


class CommunicatorStatus(Struct, frozen=True):
    """What NCCL's RAS service says of one communicator, if it said the same twice."""

    size: int
    launched: dict[int, int]
    """How many collectives each rank has launched."""
    unresponsive: tuple[int, ...] = ()


class Inspection(Struct, frozen=True):
    processes: tuple[JobProcess, ...] = ()
    records: tuple[FlightRecord, ...] = ()
    communicators: tuple[CommunicatorStatus, ...] = ()
    problem: str | None = None
    """Why there are no stacks, and what would allow them."""
    is_whole_tree: bool = False
    """We started the job, so these processes are surely its own."""
