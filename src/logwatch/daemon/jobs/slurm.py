"""Sees each Slurm job whose first node this is through to its end, and reports that end once."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from msgspec import json
from msgspec.structs import replace

from logwatch.daemon.jobs.reporter import JobReporter
from logwatch.model.observation import JobEnded, JobStarted, RunEnd, WriterState
from logwatch.model.run import WorkloadKey
from logwatch.sources.files.tailer import Tailer
from logwatch.sources.files.watch import Watch
from logwatch.sources.jobs.slurm.commands import Commands, NoAnswerError
from logwatch.sources.jobs.slurm.inquiry import Inquiry, end_by_epilog
from logwatch.sources.jobs.slurm.records import ATTEMPT_NOTE, REPORTED_NOTE, RecordListing, SlurmAttempt

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 0.4
"""Slurm shows a job's end state only once its epilogs have returned, which mostly takes less than this."""
PATIENCE_SECONDS = 600.0
SILENCE_SECONDS = 30.0
"""A node that Slurm has given up on runs no epilog, so we ask about a job that has been silent this long."""
LONGEST_PAUSE_SECONDS = 240.0
"""This is less than Slurm's default MinJobAge, after which it forgets an ended job."""
MOST_REQUESTS = 4


@dataclass
class _Supervised:
    attempt: SlurmAttempt
    over: asyncio.Event = field(default_factory=asyncio.Event)
    seen_running_at: float = 0.0


class SlurmJobs:
    """`skip_ended` says that jobs which had ended before our first look are no news."""

    def __init__(
        self,
        reporter: JobReporter,
        tailer: Tailer,
        spawn: Callable[..., object],
        notes: Mapping[str, bytes],
        boot_id: str,
        skip_ended: bool,
    ) -> None:
        self._reporter, self._tailer, self._spawn = reporter, tailer, spawn
        self._boot_id, self._skip_ended = boot_id, skip_ended
        self._stored = [json.decode(notes[key], type=SlurmAttempt) for key in notes if key.startswith(ATTEMPT_NOTE)]
        self._reported = {key.removeprefix(REPORTED_NOTE) for key in notes if key.startswith(REPORTED_NOTE)}
        self._jobs: dict[str, _Supervised] = {}
        self._is_first_look = True
        self._requests = asyncio.Semaphore(MOST_REQUESTS)
        self._problem: str | None = None
        self._read_out: set[str] = set()
        self.on_end: Callable[[], object] = lambda: None

    def reported(self) -> frozenset[str]:
        return frozenset(self._reported)

    def writers(self) -> dict[WorkloadKey, WriterState]:
        """A job that waits for Slurm's word is neither alive, which could be a stall, nor gone, which is a verdict."""
        return {job.attempt.origin.key: "unknown" if job.over.is_set() else "alive" for job in self._jobs.values()}

    def take_read_out(self) -> set[str]:
        """The keys of watches that can go at once, since a requeued job may soon write their files from elsewhere."""
        keys, self._read_out = self._read_out, set()
        return keys

    def problems(self) -> list[tuple[str, str]]:
        return [("Slurm", self._problem)] if self._problem and self._jobs else []

    async def update(self, listing: RecordListing, targets: list[Watch]) -> list[Watch]:
        """Take what the folder holds now, and return what to follow."""
        found, self._stored = {attempt.name: attempt for attempt in self._stored}, []
        stored, targeted = set(found), {watch.job.key for watch in targets if watch.job}
        for name, attempt in listing.attempts.items():
            known = self._jobs[name].attempt if name in self._jobs else found.get(name)
            found[name] = replace(known, epilog=attempt.epilog) if known else replace(attempt, boot_id=self._boot_id)
        for attempt in sorted(found.values(), key=lambda attempt: (attempt.started, int(attempt.job))):
            if attempt.name in self._jobs:
                job = self._jobs[attempt.name]
                job.attempt = replace(job.attempt, epilog=attempt.epilog)
            elif self._is_first_look and self._skip_ended and attempt.name not in {*listing.running, *stored}:
                await self._note_reported(attempt.name, [])
            elif attempt.name not in self._reported:
                await self._take_up(attempt)
        self._is_first_look = False
        for name, job in self._jobs.items():
            if name not in listing.running or job.attempt.origin.key not in targeted:
                job.over.set()
        if pruned := self._reported - listing.names:
            self._reported -= pruned
            await self._reporter.report([], {REPORTED_NOTE + name: None for name in pruned})
        return self._to_follow(listing, targets)

    def _to_follow(self, listing: RecordListing, targets: list[Watch]) -> list[Watch]:
        """Of the jobs that have named one file, it holds the text of the latest."""
        # With no epilog, nothing has removed the target of a job whose end we have reported.
        stale = {f"slurm/{name.partition('.')[0]}" for name in listing.running & self._reported}
        live = [watch for watch in targets if watch.job and watch.job.workload not in stale]
        ended = [watch for job in self._jobs.values() if job.over.is_set() for watch in job.attempt.watches]
        taken = {watch.pattern for watch in live}
        return live + list({watch.pattern: watch for watch in ended if watch.pattern not in taken}.values())

    async def _take_up(self, attempt: SlurmAttempt) -> None:
        # The next attempt takes the place of its predecessor, whose end must be told first.
        for earlier in [job for job in self._jobs.values() if job.attempt.job == attempt.job]:
            earlier.over.set()
            end = None
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(2):
                    end = await self._ask(earlier)
            await self._report_end(earlier, end or end_by_epilog(earlier.attempt))
        job = self._jobs[attempt.name] = _Supervised(attempt)
        await self._report_start(job)
        # The prolog sees only one component of a heterogeneous job.
        self._spawn(self._supervise(job, ask_now=self._is_first_look or attempt.is_heterogeneous))

    async def _supervise(self, job: _Supervised, ask_now: bool) -> None:
        end = await self._watch_running(job, ask_now) or await self._await_end_state(job)
        await self._report_end(job, end)

    async def _watch_running(self, job: _Supervised, ask_now: bool) -> RunEnd | None:
        """Return None once the job's files say that it is over, or its end if Slurm says so without them."""
        pause, interval = FIRST_PAUSE_SECONDS if ask_now else SILENCE_SECONDS, SILENCE_SECONDS
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await job.over.wait()
            if job.over.is_set():
                return None
            pause = SILENCE_SECONDS
            if ask_now or self._is_silent(job.attempt.origin.key):
                known = job.attempt.details
                if end := await self._ask(job):
                    return end
                if job.attempt.details != known and job.attempt.name in self._jobs:
                    await self._report_start(job)
                ask_now, pause, interval = False, interval, min(2 * interval, LONGEST_PAUSE_SECONDS)

    def _is_silent(self, workload: WorkloadKey) -> bool:
        since = time.monotonic() - SILENCE_SECONDS
        return not any(file.active_at > since and file.origin.key == workload for file in self._tailer.files())

    async def _await_end_state(self, job: _Supervised) -> RunEnd:
        """A slow epilog on any node hides the state, and a verdict is counted only once, so it is worth the wait."""
        pause, since = FIRST_PAUSE_SECONDS, time.monotonic()
        while time.monotonic() < max(since, job.seen_running_at) + PATIENCE_SECONDS:
            await asyncio.sleep(pause)
            if job.attempt.name not in self._jobs:
                break
            if end := await self._ask(job):
                return end
            pause = min(1.5 * pause, LONGEST_PAUSE_SECONDS)
        return end_by_epilog(job.attempt)

    async def _ask(self, job: _Supervised) -> RunEnd | None:
        async with self._requests:
            attempt, is_over = job.attempt, job.over.is_set()
            inquiry = Inquiry(attempt, Commands(attempt.tools, attempt.conf), is_over, self._boot_id)
            try:
                end = await inquiry.end()
            except NoAnswerError as error:
                if self._problem != str(error):
                    log.warning("cannot ask Slurm about job %s: %s", attempt.job, error)
                self._problem, end = str(error), end_by_epilog(attempt)
                return end if is_over and (error.is_lasting or end.exit_code or end.signal) else None
        self._problem, job.attempt = None, replace(job.attempt, details=inquiry.details)
        if inquiry.is_running:
            job.seen_running_at = time.monotonic()
        return end

    async def _report_start(self, job: _Supervised) -> None:
        attempt = job.attempt
        note = {ATTEMPT_NOTE + attempt.name: json.encode(attempt)}
        await self._reporter.report([JobStarted(attempt.origin, attempt.details)], note)

    async def _report_end(self, job: _Supervised, end: RunEnd) -> None:
        attempt = job.attempt
        if self._jobs.pop(attempt.name, None):
            await self._note_reported(attempt.name, [JobEnded(attempt.origin, attempt.details, end)])
            if self._tailer.has_looked:
                self._read_out.update(watch.key for watch in attempt.watches)
                self.on_end()

    async def _note_reported(self, name: str, news: list[JobEnded]) -> None:
        self._reported.add(name)
        await self._reporter.report(news, {ATTEMPT_NOTE + name: None, REPORTED_NOTE + name: b"true"})
