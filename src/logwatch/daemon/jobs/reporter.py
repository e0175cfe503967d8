"""Hands news of jobs to the engine, off the event loop, since the engine's lock can keep a caller waiting."""

from collections.abc import Iterable, Mapping
from functools import partial

from logwatch.daemon.engine import Engine
from logwatch.model.observation import Observation
from logwatch.model.run import WorkloadKey
from logwatch.sources.threads import Worker


class JobReporter:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.worker = Worker("jobs")

    async def report(self, news: Iterable[Observation], notes: Mapping[str, bytes | None] | None = None) -> None:
        """The notes are committed together with what the news changes. Reports take effect in the order of calls."""
        if (news := list(news)) or notes:
            await self.worker.run(partial(self._report, news, notes or {}))

    async def writers_wanted(self) -> list[WorkloadKey]:
        return await self.worker.run(self._writers_wanted)

    def _report(self, news: list[Observation], notes: Mapping[str, bytes | None]) -> None:
        with self._engine.diagnosis() as (diagnoser, now):
            for observation in news:
                diagnoser.observe(observation, now)
            self._engine.notes.update(notes)

    def _writers_wanted(self) -> list[WorkloadKey]:
        with self._engine.diagnosis() as (diagnoser, _):
            return diagnoser.writers_wanted()
