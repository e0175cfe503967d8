"""What is known of a run apart from its errors: who runs it, how far it has come, and how it ended."""

from msgspec import Struct, field

from logwatch.diagnose.entities.finding import PrintedStack
from logwatch.model.incident import Incident
from logwatch.model.observation import JobDetails, RunEnd
from logwatch.parse.progress import Reading
from logwatch.parse.throughput import printed_rate

_RATE_SECONDS = 300.0
"""A measured rate covers between half of this and all of it."""


class Training(Struct):
    """Times are on the run's clock."""

    step: int | None = None
    total: int | None = None
    stated_total: int | None = None
    """The number of steps that it announced at its start, for progress lines that show none."""
    line: str = ""
    """The progress line that showed that step."""
    stepped_at: float | None = None
    rate_since: tuple[float, float] | None = None
    """An earlier step and its time, from which the rate is measured."""
    measured_rate: float | None = None
    at_last_step: bool = False
    finished_in: str | None = None
    """The log that has said that training is over, unless it has shown steps since."""
    saved_step: int | None = None
    saving_step: int | None = None
    """Some trainers announce a checkpoint but not its completion, which a later step then shows."""

    @property
    def is_complete(self) -> bool:
        return self.at_last_step or self.finished_in is not None

    @property
    def rate(self) -> float | None:
        return printed_rate(self.line) or self.measured_rate

    def checkpoint_by(self, step: int | None) -> int | None:
        """The last checkpoint that was complete when the job had come to this step."""
        saving = self.saving_step
        is_done = saving is not None and (self.is_complete or (step is not None and step > saving))
        return saving if is_done else self.saved_step

    def move(self, step: int | None, reading: Reading, line: str, at: float | None) -> None:
        """`at` is None if the line's time is not known."""
        self.step, self.total, self.line, self.stepped_at = step, reading.total, line, at
        self.at_last_step = _is_last_step(reading)
        if step is None or at is None:
            self.rate_since = None
            return
        since_step, since = self.rate_since or (step, at)
        if step < since_step:
            since_step, since = step, at
        elif at - since >= 1:
            self.measured_rate = (step - since_step) / (at - since) or None
        if at - since > _RATE_SECONDS:
            since_step, since = (since_step + step) / 2, (since + at) / 2
        self.rate_since = since_step, since


def _is_last_step(reading: Reading) -> bool:
    """A full bar proves little: bars also count epochs' batches, and work that comes before training."""
    if reading.step is None or not reading.total or reading.step < reading.total:
        return False
    if reading.epoch is not None:
        return reading.epochs is not None and reading.epoch >= reading.epochs
    # Set-up scripts also say "step 3/3", but they have few steps and no loss.
    return reading.series.startswith(("step", "iteration")) and (reading.loss is not None or reading.total >= 100)


class RunFacts(Struct):
    """A rerun starts with none of these."""

    details: JobDetails | None = None
    """If it is set, someone supervises the run and will report its end. Only they can then start another."""
    end: RunEnd | None = None
    has_output: bool = False
    has_kernel_lines: bool = False
    started_at: float | None = None
    ended_at: float | None = None
    """These two are in seconds since the epoch."""
    seconds: float | None = None
    """How long it ran by the times in its log, which may lack a zone."""
    hung_seconds: float | None = None
    gpus: int | None = None
    hosts: tuple[str, ...] = ()
    """These two are as its log shows them."""
    training: Training = field(default_factory=Training)
    printed_stacks: dict[str, PrintedStack] = {}
    incidents: list[Incident] = []
    """Those that have failed, as last published."""
    root_id: str | None = None
    """The incident with which it ended."""
    stopped_at: float | None = None
    """When we learned that its processes were gone, on its clock."""
    judged_errors: int | None = None
    """How many errors its incident had when it was judged by its reported end."""
    concluded_at: float | None = None
    """When it was given its verdict, on its clock."""

    @property
    def is_concluded(self) -> bool:
        return self.concluded_at is not None

    @property
    def is_supervised(self) -> bool:
        return self.details is not None and not self.is_concluded
