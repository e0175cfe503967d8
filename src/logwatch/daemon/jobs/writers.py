"""Answers diagnosis when it asks whether anything is still there to write a workload's logs."""

import asyncio
import time
from collections.abc import Callable, Mapping
from functools import partial

from logwatch.daemon.jobs.reporter import JobReporter
from logwatch.model.observation import WriterSeen, WriterState
from logwatch.model.run import WorkloadKey
from logwatch.sources.files.tailer import Tailer
from logwatch.sources.host.writers import paths_being_written
from logwatch.sources.threads import Worker

MOST_KNOWN_WRITERS = 20_000

KnownWriters = Callable[[list[WorkloadKey]], Mapping[WorkloadKey, WriterState]]
"""Given the workloads that are wanted, it answers for those that need no search, and perhaps for others."""


class WriterSearch:
    def __init__(self, reporter: JobReporter, tailer: Tailer, known: KnownWriters) -> None:
        self._reporter, self._tailer, self._known = reporter, tailer, known
        self._seen_writing: dict[WorkloadKey, None] = {}
        self._worker = Worker("writers")

    async def run(self) -> None:
        while True:
            started = time.monotonic()
            if wanted := await self._reporter.writers_wanted():
                await self._answer(wanted)
            # Listing every process's descriptors is dear on a busy node.
            await asyncio.sleep(min(30.0, max(1.0, 100 * (time.monotonic() - started))) if wanted else 1.0)

    async def _answer(self, wanted: list[WorkloadKey]) -> None:
        found: set[WorkloadKey] = set()
        if unproven := set(wanted) - self._known(wanted).keys():
            paths = {file.place.path: file.origin.key for file in self._tailer.files() if file.origin.key in unproven}
            if paths:
                found = {paths[path] for path in await self._worker.run(partial(paths_being_written, paths))}
        known = self._known(wanted)  # The search takes a while, in which a job may have come or gone.
        writers = {workload: known.get(workload) or self._state(workload, found) for workload in wanted}
        self._seen_writing |= {workload: None for workload, state in writers.items() if state == "alive"}
        while len(self._seen_writing) > MOST_KNOWN_WRITERS:
            del self._seen_writing[next(iter(self._seen_writing))]
        await self._reporter.report(WriterSeen(workload, state) for workload, state in writers.items())

    def _state(self, workload: WorkloadKey, found: set[WorkloadKey]) -> WriterState:
        """A log that nobody holds open may be written from another host, or opened anew for each line."""
        return "alive" if workload in found else "gone" if workload in self._seen_writing else "unknown"
