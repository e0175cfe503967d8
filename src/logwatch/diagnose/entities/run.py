"""A run: one attempt of a workload, from its start until a rerun takes its place."""

from msgspec import Struct, field

from logwatch.diagnose.entities.facts import RunFacts
from logwatch.diagnose.entities.finding import Looks
from logwatch.diagnose.entities.incident import IncidentState
from logwatch.diagnose.entities.pace import Pace
from logwatch.model.batch import Origin
from logwatch.model.clock import Moment
from logwatch.model.observation import WriterState
from logwatch.model.run import RunId


class Activity(Struct):
    """A workload's signs of life. Times are on its own clock, which stands still while we cannot read its logs."""

    paused: float = 0.0
    """How far its clock is behind ours."""
    written_at: float = 0.0
    """When any of its logs last grew."""
    unseen_lines: int = 0
    """How many lines it has written since we last looked at its latest ones."""
    started_at: float | None = None
    """When we saw it begin, if we did."""
    writer: WriterState = "unknown"
    writer_checked_at: float | None = None
    writer_seen_alive: bool = False
    saved_at: float = 0.0
    logs_with_tracebacks: list[str] = []
    """The logs whose latest lines belong to a traceback."""
    pace: Pace = field(default_factory=Pace)
    looks: Looks = field(default_factory=Looks)

    @property
    def writer_exited(self) -> bool:
        """Whether a process held the log open, and none does now. Some jobs open their log anew for each line."""
        return self.writer == "gone" and self.writer_seen_alive


class RunState(Struct):
    id: RunId
    origin: Origin
    activity: Activity | None = None
    """Only the daemon has it, and only for a workload's latest attempt."""
    incident: IncidentState | None = None
    """The incident that a further error would join."""
    facts: RunFacts = field(default_factory=RunFacts)
    past_instances: list[str] = []
    """Those of the last few runs in its place, whose ends may be reported again."""
    degradations: list[IncidentState] = []
    """Its open incidents for a slowdown and for a loss that diverges, which no error ever joins."""

    def clock(self, now: Moment) -> float:
        return now.watched - self.activity.paused if self.activity else now.watched
