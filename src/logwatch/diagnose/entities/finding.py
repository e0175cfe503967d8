"""What stacks or dumps have shown about a hang or a slow run, and the state of our requests for them."""

from msgspec import Struct

from logwatch.model.inspection import Purpose, StackFrame
from logwatch.model.process import UNKNOWN_PROCESS, Process

EXPLAINED = ("stall", "collective_timeout", "slowdown")
"""The categories that a finding explains. Any other error is itself the better explanation."""


class HangFinding(Struct, frozen=True):
    summary: str
    """Whole sentences, which go before the rule's advice."""
    advice: str = ""
    """It replaces the built-in advice for a stall."""
    process: Process = UNKNOWN_PROCESS
    """The one that holds up the others, if the evidence leaves no doubt."""
    location: str | None = None
    waiting: tuple[int, ...] = ()
    """The ranks that are seen to be waiting for others."""
    fields: dict[str, str] = {}
    lines: tuple[str, ...] = ()
    """Where each group of ranks is."""
    at: float = 0.0
    """When it was asked for, on the run's clock."""

    @property
    def names_process(self) -> bool:
        return self.process != UNKNOWN_PROCESS


class PrintedStack(Struct):
    """The main thread's stack as one rank last printed it, the innermost frame first."""

    source: str
    rank: int | None
    local_rank: int | None
    frames: list[StackFrame] = []
    printed_at: float | None = None
    """In seconds since the epoch."""
    unfinished: list[StackFrame] = []
    """The frames so far of the thread that it is printing."""
    index: int = -1
    generation: int = 0
    """These two place its latest frame in its log."""


class Looks(Struct):
    """Times are on the run's clock. After a restart we look again, so none of this is stored."""

    asked: dict[Purpose, float] = {}
    answered: dict[Purpose, float] = {}
    """When the latest request that has been answered was made."""
    finding: HangFinding | None = None
    straggler: HangFinding | None = None
    excused_until: float = 0.0
    """No stall is due before this, since the job was suspended or at work."""
    excused_at_move: int | None = None
