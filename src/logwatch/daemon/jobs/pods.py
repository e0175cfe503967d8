"""Keeps up the watch of this node's pods, and reports their runs."""

import asyncio
import contextlib
import logging
import os
import random
import time
from collections.abc import Callable, Mapping

from msgspec import json
from msgspec.structs import replace

from logwatch.config.settings import Config
from logwatch.daemon.jobs.reporter import JobReporter
from logwatch.model.observation import JobEnded, JobStarted, WriterSeen, WriterState
from logwatch.model.run import WorkloadKey
from logwatch.sources.files.watch import Watch
from logwatch.sources.jobs.kubernetes.api import ApiError, ExpiredError, PodApi
from logwatch.sources.jobs.kubernetes.identity import log_origin, main_containers
from logwatch.sources.jobs.kubernetes.notes import POD_NOTE, POSITION_NOTE, PodNote, PodWatchPosition
from logwatch.sources.jobs.kubernetes.pods import Pod, seconds
from logwatch.sources.jobs.kubernetes.runs import PodReading, vanished

log = logging.getLogger(__name__)

WATCH_SECONDS = (120, 240)
"""Each node picks a time in between, so that a fleet does not reconnect in step."""
RETRY_SECONDS = (0.5, 15.0)
SETTLE_SECONDS = 1.5
"""How long a container's end waits for the kubelet to say that it was an eviction."""


class PodJobs:
    def __init__(
        self, reporter: JobReporter, spawn: Callable[..., object], notes: Mapping[str, bytes], config: Config
    ) -> None:
        self._reporter, self._spawn, self._watches, self._host = reporter, spawn, config.watches(), config.host
        self._api = PodApi(config.kubernetes, config.host)
        self._logs_dir = os.path.abspath(config.kubernetes.pod_logs_dir)
        self._position = PodWatchPosition(0.0 if config.from_start else int(time.time()))
        if stored := notes.get(POSITION_NOTE):
            self._position = json.decode(stored, type=PodWatchPosition)
        self._notes = {
            key.removeprefix(POD_NOTE): json.decode(note, type=PodNote)
            for key, note in notes.items()
            if key.startswith(POD_NOTE)
        }
        self._running: set[str] = set()
        self._settling: dict[str, Pod] = {}
        self._news: list[JobStarted | JobEnded] = []
        self._unsaved: dict[str, bytes | None] = {}
        self._must_list = True
        self._watching: asyncio.Timeout | None = None
        self._problem: str | None = None
        self.has_looked = asyncio.Event()

    def follow(self, watches: list[Watch]) -> None:
        """Other sources may cover other pods, whose past is no news."""
        if watches != self._watches:
            self._watches, self._must_list = watches, True
            self._position = replace(self._position, since=int(time.time()))
            if self._watching and not self._watching.expired():
                self._watching.reschedule(0)

    def writers(self) -> dict[WorkloadKey, WriterState]:
        """While the API is away a pod may have finished, so its silence is no stall, and no verdict either."""
        running = set() if self._problem else self._running
        notes = self._notes.items()
        return {note.origin.key: "alive" if uid in running else "unknown" for uid, note in notes if note.origin}

    def problems(self) -> list[tuple[str, str]]:
        return [("Kubernetes API", self._problem)] if self._problem else []

    async def run(self) -> None:
        await self._report()
        pause = RETRY_SECONDS[0]
        while True:
            started = time.monotonic()
            try:
                await self._catch_up_and_watch()
            except ApiError as error:
                if self._problem != str(error):
                    log.warning("cannot watch the pods of node %s, and will try again: %s", self._host, error)
                self._problem = str(error)
                self.has_looked.set()
            # Even a watch that ends with no error must not be renewed in a tight loop.
            if time.monotonic() - started > RETRY_SECONDS[1]:
                pause = RETRY_SECONDS[0]
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, RETRY_SECONDS[1])

    async def _catch_up_and_watch(self) -> None:
        if self._must_list or self._problem:
            # The API's history still shows how pods ended that have since been deleted, which a list would not.
            if self._position.version:
                await self._watch(1)
            if self._must_list:
                await self._list()
            if self._problem:
                log.info("watching the pods of node %s again", self._host)
                self._problem = None
                await self._reporter.report(WriterSeen(*writer) for writer in self.writers().items())
            self.has_looked.set()
        with contextlib.suppress(TimeoutError):
            try:
                async with asyncio.timeout(0 if self._must_list else None) as self._watching:
                    await self._watch(random.randint(*WATCH_SECONDS))
            finally:
                self._watching = None

    async def _watch(self, duration: int) -> None:
        try:
            async with contextlib.aclosing(self._api.watch(self._position.version, duration)) as events:
                async for kind, pod in events:
                    self._position = replace(self._position, version=pod.metadata.resource_version)
                    if kind != "BOOKMARK":
                        self._read(pod, is_deleted=kind == "DELETED")
                    await self._report()
        except ExpiredError as error:
            log.info("listing the pods afresh: %s", error)
            self._must_list = True

    async def _list(self) -> None:
        watches = self._watches
        try:
            listed = await self._api.list(self._position.version)
        except ExpiredError:
            listed = await self._api.list("")
        self._must_list = watches != self._watches
        self._position = replace(self._position, version=listed.metadata.resource_version)
        # Those that have gone come first, since a new pod may have taken the name of one.
        for uid in {*self._notes, *self._settling} - {pod.metadata.uid for pod in listed.items}:
            self._settle(uid)
            self._forget(uid)
        for pod in listed.items:
            self._read(pod)
        await self._report()

    def _read(self, pod: Pod, is_deleted: bool = False, may_wait: bool = True) -> None:
        uid, main = pod.metadata.uid, main_containers(pod)
        if pod.metadata.deletion_timestamp or is_deleted:
            self._settle(uid)  # Operators delete a pod because it has failed, so this explains nothing.
        origin = log_origin(pod, main[0], self._watches, self._logs_dir, self._host) if main else None
        if origin is None:
            self._forget(uid)
            return
        known = self._notes.get(uid)
        reading = PodReading(pod, main, origin, known or PodNote(), is_deleted)
        news = reading.news if known else [each for each in reading.news if self._is_news(each, pod)]
        (self._running.add if reading.is_running else self._running.discard)(uid)
        if news and reading.may_be_explained and may_wait:
            if uid not in self._settling:
                self._spawn(self._settle_soon(uid))
            self._settling[uid] = pod
            return
        self._settling.pop(uid, None)
        self._news += news
        if reading.note != known:
            self._notes[uid], self._unsaved[POD_NOTE + uid] = reading.note, json.encode(reading.note)
        if is_deleted:
            self._forget(uid)

    def _is_news(self, observation: JobStarted | JobEnded, pod: Pod) -> bool:
        if isinstance(observation, JobStarted) or observation.end.reason == "bad_image":
            return True
        at = observation.end.at or seconds(pod.status.start_time or pod.metadata.creation_timestamp) or 0.0
        return at >= self._position.since

    async def _settle_soon(self, uid: str) -> None:
        await asyncio.sleep(SETTLE_SECONDS)
        self._settle(uid)
        await self._report()

    def _settle(self, uid: str) -> None:
        if pod := self._settling.pop(uid, None):
            self._read(pod, may_wait=False)

    def _forget(self, uid: str) -> None:
        self._running.discard(uid)
        if note := self._notes.pop(uid, None):
            self._news += vanished(note)
            self._unsaved[POD_NOTE + uid] = None

    async def _report(self) -> None:
        news, notes = self._news, self._unsaved | {POSITION_NOTE: json.encode(self._position)}
        self._news, self._unsaved = [], {}
        # Our own notes have changed already, so the report must go through even if the watch is cut short.
        await asyncio.shield(self._reporter.report(news, notes))
