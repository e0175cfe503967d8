"""Runs every source that the config names, and tells diagnosis which jobs are alive."""

import asyncio
import contextlib
import logging
import os
import stat
import time
from collections.abc import Callable, Mapping
from functools import partial

from logwatch.config.settings import Config
from logwatch.daemon.engine import Engine
from logwatch.daemon.intake import Intake
from logwatch.model.batch import Origin
from logwatch.model.observation import Boot, JobStarted, WriterSeen, WriterState
from logwatch.model.run import WorkloadKey
from logwatch.model.snapshot import SourceStatus
from logwatch.sources.files.reading import QUIET_SECONDS
from logwatch.sources.files.table import SharedState
from logwatch.sources.files.tailer import Tailer
from logwatch.sources.files.watch import Watch
from logwatch.sources.host import kmsg
from logwatch.sources.host.writers import paths_being_written
from logwatch.sources.inputs import STDIN
from logwatch.sources.jobs.targets import TargetFolder
from logwatch.sources.layouts import printable, problem_status
from logwatch.sources.stdin import StandardInput
from logwatch.sources.threads import Worker
from logwatch.state.database import FILE_NAME

log = logging.getLogger(__name__)

LAST_WORDS_SECONDS = 5.0
"""How long a job's logs are still followed after its target file has gone."""
MOST_KNOWN_WRITERS = 20_000


def _own_output() -> frozenset[tuple[int, int]]:
    found = set()
    for fd in (1, 2):
        with contextlib.suppress(OSError):
            if stat.S_ISREG((status := os.fstat(fd)).st_mode):
                found.add((status.st_dev, status.st_ino))
    return frozenset(found)


class Following:
    def __init__(
        self, engine: Engine, config: Config, notes: Mapping[str, bytes], spawn: Callable[..., object]
    ) -> None:
        self._engine, self._config, self._spawn = engine, config, spawn
        own_paths = [os.path.join(os.path.realpath(config.state_folder()), FILE_NAME)]
        own_paths += [os.path.realpath(path) for path in (config.incident_log, config.run_log) if path]
        shared = SharedState(config.host, config.max_files, own_files=_own_output(), own_paths=tuple(own_paths))
        down_since_ns = int(max(0.0, engine.last_commit_wall - 2) * 1e9)
        self.tailer = Tailer(shared, partial(Intake, engine), spawn, engine.streams.bookmarks(), notes, down_since_ns)
        kernel_of = config.host if any(source.kernel and STDIN in source.paths for source in config.sources) else None
        self.stdin = StandardInput(Intake(engine), kernel_of=kernel_of) if config.names(STDIN) else None
        self._piped: list[StandardInput | kmsg.Kmsg] = [self.stdin] if self.stdin else []
        self.boot_id = kmsg.read_boot_id()
        if path := config.kmsg_path:
            saved = notes.get(kmsg.NOTE_KEY)
            self._piped.append(kmsg.Kmsg(path, config.host, Intake(engine), self.boot_id, saved, config.from_start))
        self._finished = {source: asyncio.Event() for source in self._piped}
        self._looked: set[object] = set()
        self._stopping = False
        self._target_folder: TargetFolder | None = None
        self._targets = {key: watch for key, watch in self.tailer.earlier_watches.items() if watch.job}
        self._departing: dict[str, float] = {}
        self._seen_writing: dict[WorkloadKey, None] = {}
        self._worker = Worker("jobs")

    async def start(self) -> None:
        await self._worker.run(self._note_boot)
        await self.reconfigure(self._config, first=True)
        for source in self._piped:
            self._spawn(self._pump(source))
        self._spawn(self._follow_targets())
        self._spawn(self._look_for_writers())

    def _note_boot(self) -> None:
        with self._engine.diagnosis() as (diagnoser, now):
            diagnoser.observe(Boot(self.boot_id), now)

    async def reconfigure(self, config: Config, first: bool = False) -> None:
        if first or config.target_dir != self._config.target_dir:
            self._target_folder = TargetFolder(config.target_dir, config.host) if config.target_dir else None
        self._config, self.tailer.shared.max_files = config, config.max_files
        await self._read_targets(first)

    def describe(self) -> None:
        """Say what is followed, and from where."""
        config = self._config
        for watch in config.watches():
            shown, count = printable(watch.shown(watch.pattern)), len(self.tailer.files_of(watch))
            if not count:
                log.info("nothing matches %s yet; files that appear are read from their start", shown)
                continue
            if self.tailer.was_followed_before(watch):
                where = "where the last run stopped"
            else:
                where = "the start" if config.from_start else "the end (--from-start reads what is there)"
            log.info("following %s: %d file%s, from %s", shown, count, "s" * (count != 1), where)
        if config.target_dir:
            log.info("following the jobs named in %s: %d so far", config.target_dir, len(_jobs(self._targets)))
        for source in self._piped:
            log.info("following %s", "standard input" if source is self.stdin else source.origin.source)

    @property
    def has_looked(self) -> bool:
        return self.tailer.has_looked and all(source in self._looked or source is self.stdin for source in self._piped)

    async def _pump(self, source: StandardInput | kmsg.Kmsg) -> None:
        worker = Worker(source.origin.source)
        while not source.ended:
            last = self._stopping
            more = await worker.run(partial(source.turn, 0 if last or source not in self._looked else QUIET_SECONDS))
            if not more:
                self._looked.add(source)
                if last:
                    break
        self._finished[source].set()

    async def input_ended(self) -> None:
        """Returns only when standard input was the one source, and has ended."""
        config = self._config
        only_source = self._piped == [self.stdin] and not (config.watches() or config.target_dir)
        await (self._finished[self._piped[0]] if only_source else asyncio.Event()).wait()

    async def _follow_targets(self) -> None:
        waiter = Worker("targets")
        while True:
            if self._target_folder is None and not self._targets:
                await asyncio.sleep(1)
                continue
            await (waiter.run(partial(self._target_folder.wait, 1.0)) if self._target_folder else asyncio.sleep(1))
            await self._read_targets(first=False, only_if_changed=True)

    async def _read_targets(self, first: bool, only_if_changed: bool = False) -> None:
        found = await self._worker.run(self._target_folder.read) if self._target_folder else []
        present, before, now = {watch.key: watch for watch in found}, self._targets, time.monotonic()
        arrived = [watch for key, watch in present.items() if first or key not in before or key in self._departing]
        self._departing = {key: self._departing.get(key, now) for key in before if key not in present}
        staying = {key: before[key] for key, since in self._departing.items() if now - since < LAST_WORDS_SECONDS}
        self._targets = staying | present
        if self._targets != before or not only_if_changed:
            watches = [*self._targets.values(), *self._config.watches()]
            # A target that appears while we run, or were down, is a job that we have to read from its start.
            is_news = not first or bool(self._engine.last_commit_wall)
            self.tailer.set_watches(watches, lambda watch: self._config.from_start or (is_news and bool(watch.job)))
        departed = _jobs(before).keys() - _jobs(self._targets).keys()
        if arrived or departed:
            announced = list(_jobs({watch.key: watch for watch in arrived}).values())
            await self._worker.run(partial(self._report_jobs, announced, dict.fromkeys(departed, "gone")))

    def _report_jobs(self, announced: list[Origin], writers: Mapping[WorkloadKey, WriterState]) -> None:
        with self._engine.diagnosis() as (diagnoser, now):
            for origin in announced:
                diagnoser.observe(JobStarted(origin), now)
            for workload, writer in writers.items():
                diagnoser.observe(WriterSeen(workload, writer), now)

    async def _look_for_writers(self) -> None:
        worker = Worker("writers")
        while True:
            started = time.monotonic()
            if wanted := await worker.run(self._writers_wanted):
                paths: dict[str, WorkloadKey] = {}
                if unproven := set(wanted) - _jobs(self._targets).keys():
                    files = self.tailer.files()
                    paths = {file.place.path: file.origin.key for file in files if file.origin.key in unproven}
                await worker.run(partial(self._find_writers, wanted, unproven, paths))
            # Listing every process's descriptors is dear on a busy node.
            await asyncio.sleep(min(30.0, max(1.0, 100 * (time.monotonic() - started))) if wanted else 1.0)

    def _writers_wanted(self) -> list[WorkloadKey]:
        with self._engine.diagnosis() as (diagnoser, _):
            return diagnoser.writers_wanted()

    def _find_writers(
        self, wanted: list[WorkloadKey], unproven: set[WorkloadKey], paths: dict[str, WorkloadKey]
    ) -> None:
        alive = set(wanted) - unproven
        if self._config.sidecar:
            alive = set(wanted)
        elif paths:
            alive |= {paths[path] for path in paths_being_written(paths)}
        if self.stdin and not self.stdin.ended:
            alive.add(self.stdin.origin.key)
        # A log that nobody holds open may be written from another host, or opened anew for each line.
        writers: dict[WorkloadKey, WriterState] = {
            workload: "alive" if workload in alive else "gone" if workload in self._seen_writing else "unknown"
            for workload in wanted
        }
        self._seen_writing |= dict.fromkeys(alive)
        while len(self._seen_writing) > MOST_KNOWN_WRITERS:
            del self._seen_writing[next(iter(self._seen_writing))]
        self._report_jobs([], writers)

    async def read_to_end(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                self._stopping = True
                await self._read_targets(first=False, only_if_changed=True)
                await asyncio.gather(self.tailer.sweep(), *(finished.wait() for finished in self._finished.values()))

    def problems(self) -> list[SourceStatus]:
        found = [(source.origin.source, source.problem) for source in self._piped if source.problem]
        found += self._target_folder.problems.copy().items() if self._target_folder else ()
        return [problem_status(path, problem) for path, problem in found] + self.tailer.problems()

    def statuses(self) -> list[SourceStatus]:
        files = (file for file in self.tailer.files() if not file.problem and (file.lag or not file.place.rotated))
        return [
            *self.problems(),
            *(SourceStatus(each.origin.source, each.origin.workload, 0, 0) for each in self._piped if not each.problem),
            *(SourceStatus(file.origin.source, file.origin.workload, file.cursor.offset, file.lag) for file in files),
        ]

    def source_count(self) -> int:
        return self.tailer.shared.file_count() + len(self._piped)


def _jobs(targets: Mapping[str, Watch]) -> dict[WorkloadKey, Origin]:
    return {watch.job.key: watch.job for watch in targets.values() if watch.job}
