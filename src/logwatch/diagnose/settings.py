"""What the user can set about diagnosis."""

from msgspec import Struct


class Settings(Struct, frozen=True):
    host: str | None = None
    """The host that logwatch runs on."""
    stall_after: float | None = None
    """Seconds without progress that make a stall, in place of the learned pace."""
    startup_deadline: float | None = None
    """Seconds that a live job may take to reach its first step; None for no limit."""
    progress_patterns: tuple[str, ...] = ()
    """RE2 patterns with groups named step, total, loss or accuracy, tried before the built-in formats."""
    verdicts: bool = True
    """Whether runs are reported, and not only incidents."""
    inspects: bool = False
    """Whether someone answers our requests to look at a job's processes."""
    looks_early: bool = False
    """Whether to ask for stacks in a silence that is no stall yet, in case a collective times out first."""
