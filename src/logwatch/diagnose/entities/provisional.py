"""What it takes to undo the reading of unfinished text. `diagnose/unfinished.py` explains why."""

from msgspec import Struct

from logwatch.diagnose.entities.facts import RunFacts
from logwatch.diagnose.entities.incident import IncidentState, Subject
from logwatch.diagnose.entities.log import LogContext
from logwatch.model.batch import Line
from logwatch.model.run import RunId


class SavedSubject(Struct):
    subject: Subject
    before: IncidentState | None
    """A copy of its incident from before the unfinished text was read."""
    after: int | None = None
    """The onset of its incident just afterwards."""


class Provisional(Struct):
    lines: dict[str, tuple[Line, ...]] = {}
    """The unfinished lines of each of the run's logs."""
    cut_off: list[str] = []
    """The logs that have gone silent in the middle of a traceback."""
    run_before: RunId | None = None
    facts_before: RunFacts | None = None
    logs_before: list[LogContext] = []
    survived_before: list[IncidentState] = []
    subjects: list[SavedSubject] = []
    incidents: list[IncidentState] = []
    """Every incident that the unfinished text may have changed or opened, as it is now."""
