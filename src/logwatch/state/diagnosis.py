"""Copies diagnosis's entities into their records, and back. Most fields go by name, which a test holds true."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import msgspec
from msgspec import json
from msgspec.structs import asdict

from logwatch.diagnose import Diagnoser
from logwatch.diagnose.entities.facts import RunFacts
from logwatch.diagnose.entities.incident import IncidentState, Subject
from logwatch.diagnose.entities.log import LogContext
from logwatch.diagnose.entities.node import DeviceKey, Node
from logwatch.diagnose.entities.provisional import Provisional, SavedSubject
from logwatch.diagnose.entities.rank_map import RankMap
from logwatch.diagnose.entities.run import RunState
from logwatch.diagnose.table import Table
from logwatch.model.batch import Line
from logwatch.model.run import RunId, RunKey
from logwatch.state import records

T = TypeVar("T")


def copy_as(value: object, kind: type[T]) -> T:
    return msgspec.convert(value, kind, from_attributes=True)


def record_name(prefix: str, key: object) -> str:
    return prefix + (key if isinstance(key, str) else json.encode(key).decode())


class StoredDiagnosis:
    """A `Durable`."""

    def __init__(self, diagnoser: Diagnoser) -> None:
        self._diagnoser, self._store = diagnoser, diagnoser.store
        store = self._store
        self._tables: dict[str, tuple[Table[Any, Any], type]] = {
            "run/": (store.runs, records.RunRecord),
            "ranks/": (store.rank_maps, records.RankMapRecord),
            "incident/": (store.incidents, records.IncidentRecord),
            "survived/": (store.survived, tuple[records.IncidentRecord, ...]),
            "node/": (store.nodes, records.NodeRecord),
            "log/": (store.logs, records.LogRecord),
        }

    def restore(self, stored: Mapping[str, bytes]) -> None:
        store = self._store
        for _, run in self._load(stored, "run/", RunState):
            store.runs.load(run.id.key, run)
        for key, rank_map in self._load(stored, "ranks/", RankMap):
            store.rank_maps.load(json.decode(key, type=RunKey), rank_map)
        for _, incident in sorted(self._load(stored, "incident/", IncidentState), key=lambda each: each[1].onset):
            store.incidents.load(incident.subject, incident)
        for key, survived in self._load(stored, "survived/", list[IncidentState]):
            store.survived.load(json.decode(key, type=RunKey), survived)
        for name, node in self._load(stored, "node/", Node):
            store.nodes.load(name, node)
        for name, log in self._load(stored, "log/", LogContext):
            store.logs.load(name, log)
        for key, record in _under(stored, "provisional/", records.ProvisionalRecord):
            store.provisional.load(json.decode(key, type=RunKey), self._provisional(record))
        self._diagnoser.resume()

    def unsaved(self) -> dict[str, bytes | None]:
        changes: dict[str, bytes | None] = {}
        for prefix, (table, kind) in self._tables.items():
            for key, row in table.take_changes():
                changes[record_name(prefix, key)] = None if row is None else json.encode(copy_as(row, kind))
        for key, provisional in self._store.provisional.take_changes():
            data = None if provisional is None else json.encode(_provisional_record(provisional))
            changes[record_name("provisional/", key)] = data
        return changes

    def _load(self, stored: Mapping[str, bytes], prefix: str, kind: type[T]) -> Iterator[tuple[str, T]]:
        found: Iterator[tuple[str, object]] = _under(stored, prefix, self._tables[prefix][1])
        return ((key, copy_as(record, kind)) for key, record in found)

    def _provisional(self, record: records.ProvisionalRecord) -> Provisional:
        def line(stored: records.LineRecord) -> Line:
            rule = self._diagnoser.rulebook.get(stored.rule) if stored.rule else None
            return Line(stored.text, stored.index, stored.number, rule, stored.signals, stored.time, stored.repeats)

        def incident(stored: records.IncidentRecord) -> IncidentState:
            """One that is still current has a record of its own, which is the newer."""
            state = copy_as(stored, IncidentState)
            current = self._store.incidents.get(state.subject)
            return current if current and current.onset == state.onset else state

        def subject(saved: records.SavedSubjectRecord) -> Subject:
            return saved.run or DeviceKey(*saved.device or (None, "", "", ""))

        return Provisional(
            lines={name: tuple(map(line, lines)) for name, lines in record.lines.items()},
            cut_off=list(record.cut_off),
            run_before=copy_as(record.run_before, RunId) if record.run_before else None,
            facts_before=copy_as(record.facts_before, RunFacts) if record.facts_before else None,
            logs_before=copy_as(record.logs_before, list[LogContext]),
            survived_before=copy_as(record.survived_before, list[IncidentState]),
            subjects=[
                SavedSubject(
                    subject(saved), copy_as(saved.before, IncidentState) if saved.before else None, saved.after
                )
                for saved in record.subjects
            ],
            incidents=list(map(incident, record.incidents)),
        )


def _provisional_record(provisional: Provisional) -> records.ProvisionalRecord:
    def line(line: Line) -> dict[str, object]:
        return asdict(line) | {"rule": line.rule.id if line.rule else None}

    def subject(saved: SavedSubject) -> dict[str, object]:
        return asdict(saved) | {"device" if isinstance(saved.subject, DeviceKey) else "run": saved.subject}

    lines = {name: list(map(line, lines)) for name, lines in provisional.lines.items()}
    changes = {"lines": lines, "subjects": list(map(subject, provisional.subjects))}
    return copy_as(asdict(provisional) | changes, records.ProvisionalRecord)


def _under(stored: Mapping[str, bytes], prefix: str, kind: type[T]) -> Iterator[tuple[str, T]]:
    for name, data in stored.items():
        if name.startswith(prefix):
            yield name.removeprefix(prefix), json.decode(data, type=kind)
