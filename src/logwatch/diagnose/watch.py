"""What is known of a live workload apart from its errors."""

from typing import Literal

from msgspec import Struct, field

from logwatch.diagnose.rhythm import Rhythm
from logwatch.model.batch import Origin

Writer = Literal["alive", "gone", "unknown"]


class Watch(Struct, omit_defaults=True):
    """Its times are on the workload's own timer, which stands still while we cannot see it."""

    origin: Origin
    attempt: int = 0
    """The highest restart count among its files."""
    paused: float = 0.0
    """How far its timer is behind ours."""
    written_at: float = 0.0
    """When any of its files last grew."""
    unseen_lines: int = 0
    """Written since we last looked at its latest."""
    started_at: float | None = None
    """When we saw it begin, if we did."""
    writer: Writer = "unknown"
    seen_alive: bool = False
    asked_at: float | None = None
    """When we last asked after its writer."""
    saved_at: float = 0.0
    tracing: str | None = None
    """A file whose last lines belong to a traceback."""
    rhythm: Rhythm = field(default_factory=Rhythm)

    @property
    def key(self) -> str:
        """Of its present run's case."""
        return run_key(self.origin.workload, self.attempt)

    @property
    def left(self) -> bool:
        """A job that opens its log anew for each line is never seen to hold it, and has not left for that."""
        return self.writer == "gone" and self.seen_alive


def run_key(workload: str, attempt: int) -> str:
    return f"{workload}\n{attempt}"
