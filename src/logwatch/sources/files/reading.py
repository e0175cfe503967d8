"""Reads the files that are ready, fairly and in the order in which their text was written."""

import os
import time
from collections import deque
from collections.abc import Callable

from logwatch.sources.files._peek import PEEK_BYTES, peek
from logwatch.sources.files.log_file import LogFile, ReadResult
from logwatch.sources.files.table import FileTable
from logwatch.sources.sink import Sink
from logwatch.sources.threads import Worker

QUIET_SECONDS = 0.5
BUSY_FILES = 32
"""With this many files being written, those that show nothing urgent are read only every `DEFER_SECONDS`."""
DEFER_SECONDS = 1.0
PEEK_OVERLAP = 96

_Result = ReadResult | OSError


class ReadScheduler:
    def __init__(self, table: FileTable, sink: Sink, new_sink: Callable[[], Sink]) -> None:
        self._table, self._sink, self._new_sink = table, sink, new_sink
        self._helper: tuple[Worker, Sink] | None = None
        self._active: set[LogFile] = set()
        self._waiting: list[LogFile] = []
        self._displaced: list[LogFile] = []
        self._behind: set[LogFile] = set()
        self._finishing: set[int] = set()
        self._peeked: dict[LogFile, int] = {}
        """Files with unread text that can wait, and how far it is known to go."""

    @property
    def has_pending_work(self) -> bool:
        return bool(self._active or self._peeked or self._waiting)

    def notice(self, written: list[LogFile], now: float) -> None:
        """A peek costs a fifth of a read. It only sets the time of the read, so no result depends on it."""
        ready, peeked = self._table.ready, self._peeked
        places, recent = [], []
        for file in written:
            offset = peeked.get(file) or file.cursor.offset
            if len(self._active) < BUSY_FILES or file.fd is None or offset < PEEK_OVERLAP or file in ready:
                ready[file] = None
            else:
                places.append((file.fd, offset - PEEK_OVERLAP))
                recent.append(file)
        is_urgent = self._sink.might_match
        for file, (_, offset), text in zip(recent, places, peek(places), strict=True):
            if not PEEK_OVERLAP <= len(text) < PEEK_BYTES or is_urgent(text):
                self._read(file, now)
            elif now - file.active_at >= DEFER_SECONDS:
                ready[file] = None
            else:
                peeked[file] = offset + len(text)

    def read(self, now: float, seconds: float) -> list[LogFile]:
        """Return the files that turned out to be no longer where, or what, they were."""
        ready, deadline = self._table.ready, time.monotonic() + seconds
        # Files with a backlog go last, so that a fresh line elsewhere does not wait for them.
        behind = deque(file for file in ready if file in self._behind)
        for number, file in enumerate([file for file in ready if file not in self._behind]):
            if number % 16 == 15 and time.monotonic() > deadline:
                break
            if file in ready:
                self._read(file, now)
        if behind:
            self._catch_up(behind, now, time.monotonic() + seconds)
        displaced, self._displaced = self._displaced, []
        return displaced

    def flush(self) -> None:
        for file in self._active:
            if file.stream in self._table.by_stream:
                self._sink.quiet(file.stream)

    def report_quiet(self, now: float) -> None:
        for file in [file for file in self._peeked if now - file.active_at >= 1.2 * DEFER_SECONDS]:
            del self._peeked[file]
            self._waiting.append(file)
        busy = {*self._peeked, *self._waiting, *self._table.ready}
        for file in [file for file in self._active - busy if now - file.active_at >= QUIET_SECONDS]:
            self._active.remove(file)
            if file.stream in self._table.by_stream:
                self._sink.quiet(file.stream)
        self._table.ready.update((file, None) for file in self._waiting if file.stream in self._table.by_stream)
        self._waiting.clear()
        self._behind.intersection_update(self._table.ready)

    def _read(self, file: LogFile, now: float) -> _Result | None:
        self._table.ready.pop(file, None)
        self._peeked.pop(file, None)
        try:
            if (file.fd is None or file.backlog_end < 0) and not self._open(file):
                return None
            if file.place.follows is not None and not file.cursor.offset and not self._finish_earlier(file, now):
                self._table.ready[file] = None
                return ReadResult.MORE
            result: _Result = file.read(self._sink, now)
        except OSError as error:
            result = error
        self._record(file, result)
        return result

    def _open(self, file: LogFile) -> bool:
        if not self._table.open(file):
            if file.missing_since is None:
                self._displaced.append(file)
            return False
        if file.backlog_end < 0:
            assert file.fd is not None
            file.backlog_end = os.fstat(file.fd).st_size
        return True

    def _finish_earlier(self, file: LogFile, now: float) -> bool:
        """A writer moves to the new file only after its last write to the old one."""
        earlier = self._predecessor(file)
        assert file.fd is not None
        if earlier is None or not (file.place.rotated or os.fstat(file.fd).st_size):
            return True
        if earlier.stream in self._finishing:  # files renamed to and fro can each come before the other
            return True
        self._finishing.add(file.stream)
        outcome = self._read(earlier, now)
        self._finishing.remove(file.stream)
        if outcome is ReadResult.MORE:
            return False
        if earlier.missing_since is None:
            self._sink.carry_over(file.stream, earlier.stream, earlier.place.copied)
        self._sink.quiet(earlier.stream)
        return True

    def _predecessor(self, file: LogFile) -> LogFile | None:
        """Return the generation before this one, passing over any that can no longer be read."""
        passed = {file}
        while (earlier := self._table.by_stream.get(file.place.follows or 0)) and earlier not in passed:
            if earlier.missing_since is None or earlier.fd is not None:
                return earlier
            passed.add(file := earlier)
        return None

    def _record(self, file: LogFile, result: _Result) -> None:
        self._active.add(file)
        if result is ReadResult.MORE:
            self._table.ready[file] = None
            self._behind.add(file)
        elif result is ReadResult.WAITING:
            self._waiting.append(file)
        elif result is ReadResult.TEXT_CHANGED and file.reads_original:
            self._table.close(file)
        elif result is ReadResult.TEXT_CHANGED:
            self._displaced.append(file)
        elif isinstance(result, OSError):
            self._table.report(file, result)
            return
        if file.problem:
            self._table.recover(file)
        if not (result is ReadResult.MORE and (file.place.compressed or file.missing_since is not None)):
            self._table.close_if_short_of_descriptors(file)

    def _catch_up(self, behind: deque[LogFile], now: float, deadline: float) -> None:
        """A second thread shares a backlog of several files, since most of the work needs no GIL."""
        if len(behind) < 2 or len(os.sched_getaffinity(0)) < 2 or any(file.fd is None for file in behind):
            while behind and time.monotonic() < deadline:
                if self._read(file := behind.popleft(), now) is ReadResult.MORE:
                    behind.append(file)
            return
        self._helper = self._helper or (Worker("catch-up"), self._new_sink())
        worker, helpers_sink = self._helper
        results: dict[LogFile, _Result] = {}

        def work(sink: Sink) -> None:
            while time.monotonic() < deadline:
                try:
                    file = behind.popleft()
                    results[file] = file.read(sink, now)
                except IndexError:
                    return
                except OSError as error:
                    results[file] = error
                if results[file] is ReadResult.MORE:
                    behind.append(file)

        helping = worker.submit(lambda: work(helpers_sink))
        work(self._sink)
        helping.result()
        for file, result in results.items():
            self._table.ready.pop(file, None)
            self._record(file, result)
