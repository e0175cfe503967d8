"""Holds all that diagnosis remembers, and notes what has to be saved, published or looked at again."""

from collections import defaultdict

from logwatch.diagnose.alarms import Alarms
from logwatch.diagnose.entities.incident import IncidentState, Subject
from logwatch.diagnose.entities.log import LogContext
from logwatch.diagnose.entities.node import DeviceKey, Node
from logwatch.diagnose.entities.provisional import Provisional
from logwatch.diagnose.entities.rank_map import RankMap
from logwatch.diagnose.entities.run import RunState
from logwatch.diagnose.table import Table
from logwatch.model.clock import Moment
from logwatch.model.explanation import LogNotes
from logwatch.model.run import RunId, RunKey, WorkloadKey

_RECOUNT_SECONDS = 10.0


class Store:
    def __init__(self) -> None:
        self.runs: Table[RunKey, RunState] = Table()
        self.incidents: Table[Subject, IncidentState] = Table()
        """The current incident of each run and device. A closed one stays, so that late symptoms find it."""
        self.survived: Table[RunKey, list[IncidentState]] = Table()
        """Each run's recovered incidents, one for each kind of error."""
        self.nodes: Table[str, Node] = Table()
        self.logs: Table[str, LogContext] = Table()
        self.rank_maps: Table[RunKey, RankMap] = Table()
        self.provisional: Table[RunKey, Provisional] = Table()

        self.latest_runs: dict[WorkloadKey, RunState] = {}
        """The run of each workload's highest attempt."""
        self.now: Moment | None = None
        """The time of the observation or tick in hand. It is None in `scan`."""
        self.onsets = 0
        self.alarms = Alarms()
        self.recount_alarms = Alarms()
        self.unpublished: dict[str, IncidentState] = {}
        self.verdicts: dict[RunId, RunState] = {}
        """The runs whose verdicts are new or revised, and not yet published."""
        self.gives_verdicts = True
        self.recounted: set[str] = set()
        """The ids of incidents to publish even if only their counts have changed."""
        self.with_new_errors: dict[str, IncidentState] = {}
        self.notes: defaultdict[str, LogNotes] | None = None
        """How each log's lines were judged, if `scan --explain` asks. They are never stored."""

    @property
    def wall(self) -> float | None:
        return self.now.wall if self.now else None

    def run_of(self, subject: Subject) -> RunState | None:
        return None if isinstance(subject, DeviceKey) else self.runs.get(subject)

    def run_with(self, id: RunId) -> RunState | None:
        """That very run, if it is current or its verdict has yet to be published."""
        run = self.runs.get(id.key)
        return run if run and run.id == id else self.verdicts.get(id)

    def attach(self, incident: IncidentState) -> None:
        """Make it the current incident of its run or device."""
        self.incidents.put(incident.subject, incident)
        if run := self.run_of(incident.subject):
            run.incident = incident

    def detach(self, subject: Subject) -> None:
        self.incidents.remove(subject)
        if run := self.run_of(subject):
            run.incident = None

    def touch(self, incident: IncidentState) -> None:
        """Save the incident, and publish it if it has changed in substance."""
        self.incidents.touch(incident.subject)
        self.unpublished[incident.id] = incident

    def recount(self, incident: IncidentState) -> None:
        self.touch(incident)
        self.recounted.add(incident.id)

    def recount_later(self, subject: Subject) -> None:
        """Counts change with every line, so they are published only now and then."""
        if self.now:
            self.recount_alarms.set(subject, self.now.watched + _RECOUNT_SECONDS)

    def note_error(self, incident: IncidentState) -> None:
        """Queue the incident for saving and a timer reset. It is cheap, since a storm has a million errors."""
        self.with_new_errors[incident.id] = incident

    def wake(self, run: RunState) -> None:
        """Save the run, and look at its timers at the next tick."""
        self.runs.touch(run.id.key)
        if self.now:
            self.alarms.set(run.id.key, self.now.watched)
