"""Holds the cases, and tells readers of each change once."""

from collections.abc import Mapping

from logwatch.diagnose.aftermath import UNRELATED_LINES
from logwatch.diagnose.case import Case, Fault, digest
from logwatch.diagnose.culprit import find_culprit
from logwatch.diagnose.evidence import Evidence
from logwatch.diagnose.firmness import SHRUGGED
from logwatch.diagnose.hardware import HardwareJoin
from logwatch.diagnose.place import Place
from logwatch.diagnose.report import write_up
from logwatch.diagnose.roster import Roster
from logwatch.diagnose.table import Table
from logwatch.model.clock import Moment
from logwatch.model.incident import Incident, Status

_MOST_CASES = 1280


class Ledger:
    def __init__(self) -> None:
        self.cases = Table("case/", Case, _MOST_CASES, self._evict, _is_broken_hardware)
        self.rosters = Table("roster/", Roster, limit=1024)
        self.hardware = HardwareJoin()
        self.now: Moment | None = None
        """None in `scan`."""
        self._onsets = 0
        self._changed: dict[str, Case] = {}
        self._refreshed: set[str] = set()
        self._struck: dict[str, Case] = {}

    def open(self, key: str, id: str, root: Evidence, wall: float | None) -> Case:
        self._onsets += 1
        case = self.cases.put(key, Case(id, key, root, self._onsets, first_seen=wall, last_seen=wall))
        self._changed[id] = case
        return case

    def touch(self, case: Case) -> None:
        """It may have changed."""
        self.cases.touch(case.key)
        self._changed[case.id] = case

    def strike(self, case: Case) -> None:
        """It has taken an error line. Cheap, since a storm has a million."""
        self._struck[case.id] = case

    def take_struck(self) -> list[Case]:
        """The cases still in hand that have taken a line since the last call."""
        struck = [case for case in self._struck.values() if self.cases.get(case.key) is case]
        self._struck.clear()
        for case in struck:
            self.touch(case)
        return struck

    def enrol(self, workload: str, text: str) -> None:
        roster = self.rosters.get(workload) or self.rosters.put(workload, Roster())
        roster.add(text, stored=self.now is not None)
        if self.now:
            self.rosters.touch(workload)

    def refresh(self, case: Case) -> None:
        """Publish it at the next drain, even if only its tallies have changed."""
        self.touch(case)
        self._refreshed.add(case.id)

    def close(self, case: Case, status: Status) -> None:
        """A failed case stays in the table, where late symptoms find it."""
        case.muted &= case.status != "failed"
        if not case.closed or status != case.status:
            case.closed, case.status = True, status
            case.closed_at = self.now.wall if self.now else None
        self.refresh(case)
        if status == "recovered":
            self._drop(case)

    def retire(self, case: Case) -> None:
        """Its run is over, and another has begun."""
        self.close(case, "recovered" if case.status == "pending" and case.firmness <= SHRUGGED else "failed")
        self._drop(case)

    def settle(self, case: Case) -> None:
        """Nothing more will be read of it."""
        status = case.status
        if status == "pending":
            status = "recovered" if _was_survived(case) else "failed"
        if case.held_open:
            case.status = status
            self.refresh(case)
        else:
            self.close(case, status)

    def blame(self, host: str, fault: Fault) -> None:
        """Revise the cases that a hardware fault explains, closed ones too."""
        for case in self.hardware.add_fault(host, fault):
            self.touch(case)

    def drain(self) -> list[Incident]:
        if not self._changed:
            return []
        incidents = map(self._publish, sorted(self._changed.values(), key=lambda case: case.onset))
        published = [incident for incident in incidents if incident]
        self._changed.clear()
        self._refreshed.clear()
        return published

    def restore(self, records: Mapping[str, bytes]) -> None:
        for table in (self.cases, self.rosters, self.hardware.faults):
            table.restore(records)
        for case in self.cases.rows.values():
            self._onsets = max(self._onsets, case.onset)
            self.hardware.look_up(case, self._culprit(case)[0])

    def unsaved(self) -> dict[str, bytes | None]:
        return self.cases.unsaved() | self.rosters.unsaved() | self.hardware.faults.unsaved()

    def _culprit(self, case: Case) -> tuple[Place, str | None]:
        # Healthy jobs shrug errors off, and must not pay for reading the roster.
        harmless = case.firmness <= SHRUGGED and case.status != "failed"
        return case.culprit or find_culprit(case, None if harmless else self.rosters.get(case.root.origin.workload))

    def _drop(self, case: Case) -> None:
        case.culprit = self._culprit(case)
        self.cases.remove(case.key)

    def _publish(self, case: Case) -> Incident | None:
        if case.muted and case.status != "failed":
            return None
        place, reason = self._culprit(case)
        case.fault = self.hardware.look_up(case, place)
        root = case.root
        news = digest(
            case.status, case.closed, root.rule.id, root.text, place, root.location or case.location, case.fault
        )
        if news != case.published:
            # `scan` shows an incident once, and its output must not depend on where reads ended.
            case.published, case.revision = news, case.revision + 1 if self.now else 1
        elif self.now and (case.id not in self._refreshed or case.count == case.published_count):
            return None
        case.published_count = case.count
        return write_up(case, place, reason)

    def _evict(self, key: str, case: Case) -> None:
        self.settle(case)
        if not case.closed:
            self.close(case, case.status)


def _is_broken_hardware(case: Case) -> bool:
    return case.held_open and case.root.origin.kernel


def _was_survived(case: Case) -> bool:
    """For a pending error, once the input has ended."""
    aftermath = case.aftermath
    if case.firmness <= SHRUGGED:
        return True
    if case.bad_losses or aftermath.greeted or case.plainly_fatal:
        return False
    return aftermath.handled or aftermath.finished or (case.root.importing and aftermath.ordinary >= UNRELATED_LINES)
