"""Follows standard input. It is always drained, so that whatever feeds us never waits for us."""

import contextlib
import fcntl
import logging
import os
import select
import stat
import threading
from collections import deque

from logwatch.model.batch import Origin
from logwatch.sources.cursor import Cursor
from logwatch.sources.layouts import kernel_origin
from logwatch.sources.sink import Sink

log = logging.getLogger(__name__)

MAX_QUEUED_BYTES = 64 << 20
READ_BYTES = 1 << 17


class StandardInput:
    def __init__(
        self,
        sink: Sink,
        fd: int = 0,
        max_queued: int = MAX_QUEUED_BYTES,
        kernel_of: str | None = None,
        origin: Origin | None = None,
    ) -> None:
        """`kernel_of` names the host, if the config declares the input to be its kernel's log.

        `origin` is for one of the streams of a job that we have started ourselves.
        """
        self.origin = origin or (Origin("-", "-") if kernel_of is None else kernel_origin("-", kernel_of))
        self.problem: str | None = None
        self.ended = False
        self._sink, self._fd, self._max_queued = sink, fd, max_queued
        self._stream = sink.begin(self.origin, None, Cursor(), rewritten=origin is None)
        self._queue: deque[bytes | int | None] = deque()
        """Each item is text, a count of dropped bytes, or None for the end."""
        self._queued = 0
        self._changed = threading.Condition()
        self._active = False
        threading.Thread(target=self._drain, name="stdin", daemon=True).start()

    def _drain(self) -> None:
        with contextlib.suppress(OSError):
            fcntl.fcntl(self._fd, fcntl.F_SETPIPE_SZ, 1 << 20)
        try:
            can_wait = stat.S_ISREG(os.fstat(self._fd).st_mode)
            while select.select([self._fd], [], []) and (data := os.read(self._fd, READ_BYTES)):
                with self._changed:
                    if can_wait:
                        self._changed.wait_for(lambda: self._queued < 4 * READ_BYTES)
                    self._enqueue(data)
        except OSError as error:
            log.warning("cannot read standard input: %s", error.strerror)
        with self._changed:
            self._queue.append(None)
            self._changed.notify_all()

    def _enqueue(self, data: bytes) -> None:
        """If the queue is full, drop the oldest text, because a failure comes at the end of a log."""
        self._queue.append(data)
        self._queued += len(data)
        dropped = 0
        while self._queued > self._max_queued:
            oldest = self._queue.popleft()
            size = len(oldest) if isinstance(oldest, bytes) else 0
            self._queued -= size
            dropped += oldest if isinstance(oldest, int) else size
        if dropped:
            self._queue.appendleft(dropped)
        self._changed.notify_all()

    def turn(self, timeout: float) -> bool:
        """Wait up to `timeout` for text and pass on a share of it. Return whether there may be more."""
        with self._changed:
            waited = not self._changed.wait_for(lambda: self._queue, timeout)
            item = b"" if waited else self._queue.popleft()
            self._queued -= len(item) if isinstance(item, bytes) else 0
            self._changed.notify_all()
        if item is None:
            self._sink.end(self._stream)
            self.ended = True
        elif isinstance(item, int):
            log.warning("standard input came faster than it could be read; dropped %d bytes", item)
            self._sink.gap("stdin_overflow", item)
        elif item:
            self._sink.buffer.space[: len(item)] = item
            self._sink.data(self._stream, len(item), Cursor(), bool(self._queue))
        elif self._active and not self.ended:
            self._sink.quiet(self._stream)
        self._active = bool(item)
        return bool(item)
