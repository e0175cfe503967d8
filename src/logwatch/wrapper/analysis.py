"""Diagnoses one attempt with the daemon's engine, from the copy of its output that the relays provide."""

import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from logwatch.config.setup import Setup
from logwatch.daemon.engine import Checkpoint, Engine, WatchClock
from logwatch.daemon.inspector import Inspector
from logwatch.daemon.intake import Intake
from logwatch.diagnose.runs.verdict import reported_outcome
from logwatch.model.batch import Origin
from logwatch.model.inspection import InspectionRequest
from logwatch.model.observation import JobDetails, JobEnded, JobStarted, LogTail, Observation, RunEnd
from logwatch.pipeline import Tail
from logwatch.sources.cursor import Cursor
from logwatch.sources.files.reading import QUIET_SECONDS
from logwatch.sources.stdin import StandardInput
from logwatch.wrapper.processes import Attempt

if TYPE_CHECKING:
    from logwatch.sources.host.inspection import Sighting

_EXIT_SECONDS = 1.0
"""Workers that outlive the job's first process by less than this are no leftovers."""


class _IntakeWithTail(Intake):
    """The last steps may be followed at once by other output, and so never be among a stream's latest lines."""

    def __init__(self, engine: Engine, origin: Origin, ignoring: threading.Event) -> None:
        super().__init__(engine)
        self._origin, self._tail, self._ignoring = origin, Tail(), ignoring

    def data(
        self, stream: int, size: int, cursor: Cursor, backlog: bool, note: tuple[str, bytes] | None = None
    ) -> None:
        if not self._ignoring.is_set():
            self._tail.add(self.buffer.space[:size])
            super().data(stream, size, cursor, backlog, note)

    def end(self, stream: int) -> None:
        _observe(self._engine, LogTail(self._origin, self._tail.lines()))
        super().end(stream)


class Analysis:
    def __init__(
        self, setup: Setup, attempt: Attempt, origin: Origin, details: JobDetails, processes: Callable[[], set[int]]
    ) -> None:
        settings = replace(setup.settings, looks_early=True)
        self._engine = engine = Engine(setup.rulebook, setup.classifier, settings, WatchClock())
        self._attempt, self._processes = attempt, processes
        self._inspector = Inspector(engine, self._locate, may_attach=True)
        self._origin, self._details = replace(origin, source=attempt.streams[0].name), details
        _observe(engine, JobStarted(self._origin, details))
        self._readers, self._ignoring = [], threading.Event()
        for stream in attempt.streams:
            named = replace(origin, source=stream.name)
            source = StandardInput(_IntakeWithTail(engine, named, self._ignoring), stream.copy.fileno(), origin=named)
            self._readers.append(threading.Thread(target=_read, args=[source], name=stream.name, daemon=True))
            self._readers[-1].start()

    def _locate(self, request: InspectionRequest) -> "Sighting":
        from logwatch.sources.host.dumps import prefixes_in
        from logwatch.sources.host.inspection import Sighting

        own = [prefix] if (prefix := self._attempt.recorder.prefix) else []
        return Sighting(self._processes(), [*own, *prefixes_in(".")], os.getuid(), is_whole_tree=True)

    def ignore_the_rest(self) -> None:
        """What a job prints while we kill it would hide why we did."""
        self._ignoring.set()

    def has_read_all(self, patience: float) -> bool:
        for reader in self._readers:
            reader.join(patience)
        return not any(reader.is_alive() for reader in self._readers)

    def changes(self) -> Checkpoint | None:
        return self._engine.checkpoint(())

    def finish(self, end: RunEnd) -> Checkpoint:
        """The result holds the attempt's run."""
        _observe(self._engine, JobEnded(self._origin, self._details, end))
        if self._attempt.pid and reported_outcome(end) == "failed":
            self._inspect_remains()
        with self._engine.diagnosis() as (diagnoser, now):
            diagnoser.finish(now)
        checkpoint = self._engine.checkpoint((), force=True)
        assert checkpoint is not None
        return checkpoint

    def _inspect_remains(self) -> None:
        deadline = time.monotonic() + _EXIT_SECONDS
        while self._processes() and time.monotonic() < deadline:
            time.sleep(0.05)
        with self._engine.diagnosis() as (diagnoser, now):
            requests = diagnoser.last_inspections(self._origin.key, now)
        for request in requests:
            self._inspector.answer(request)


def _observe(engine: Engine, observation: Observation) -> None:
    with engine.diagnosis() as (diagnoser, now):
        diagnoser.observe(observation, now)


def _read(source: StandardInput) -> None:
    while not source.ended:
        source.turn(QUIET_SECONDS)
