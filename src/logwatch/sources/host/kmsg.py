"""Follows the kernel's log, for Xids and the OOM killer."""

import errno
import logging
import os
import re
import select
import stat
import time
from collections.abc import Iterator

from msgspec import Struct, json

from logwatch.model.batch import Origin
from logwatch.model.clock import rfc3339
from logwatch.sources.cursor import Cursor
from logwatch.sources.sink import Sink

log = logging.getLogger(__name__)

NOTE_KEY = "kmsg"
RECORD_BYTES = 8192
"""The kernel skips a record that does not fit the read."""

_RECORD = re.compile(rb"(\d{1,9}),(\d{1,19}),(\d{1,17}),([^,;]*)[^;]*;(.*)", re.DOTALL)
_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")


class KmsgPosition(Struct, frozen=True):
    boot_id: str
    sequence: int


def read_boot_id() -> str:
    with open("/proc/sys/kernel/random/boot_id") as file:
        return file.read().strip()


class Kmsg:
    """Records go on in CRI framing, which already carries a time and marks fragments."""

    def __init__(self, path: str, host: str, sink: Sink, boot_id: str, saved: bytes | None, from_start: bool) -> None:
        self.origin = Origin(path, f"node/{host}", host=host, trust="kernel")
        self.problem: str | None = None
        self.ended = False
        self._sink, self._boot_id = sink, boot_id
        position = json.decode(saved, type=KmsgPosition) if saved else None
        self._sequence = position.sequence if position and position.boot_id == boot_id else -1
        self._skipping = position is None and not from_start
        self._stream = sink.begin(self.origin, None, Cursor(), numbered=False)
        self._fd: int | None = None
        self._unfinished = b""
        self._in_fragment = False

    def turn(self, timeout: float) -> bool:
        """Wait up to `timeout` for records and pass on a share of them. Return whether there may be more."""
        try:
            if self._fd is None:
                self._fd = os.open(self.origin.source, os.O_RDONLY | os.O_NONBLOCK)
                if stat.S_ISFIFO(os.fstat(self._fd).st_mode):  # as its own writer, it never reads an end
                    self._fd, reader = os.open(self.origin.source, os.O_RDWR | os.O_NONBLOCK), self._fd
                    os.close(reader)
            more = self._pass_on(self._fd)
            self.problem = None
        except OSError as error:
            self._report(error)
            time.sleep(timeout)
            return False
        if not more and timeout:
            waiting = select.poll()
            if not stat.S_ISREG(os.fstat(self._fd).st_mode):
                waiting.register(self._fd, select.POLLIN)
            waiting.poll(timeout * 1000)
        return more

    def _report(self, error: OSError) -> None:
        if self.problem != error.strerror:
            hint = " (it takes CAP_SYSLOG, or a privileged pod)" if isinstance(error, PermissionError) else ""
            log.warning("cannot read %s: %s%s; Xids will go unseen", self.origin.source, error.strerror, hint)
        self.problem = error.strerror
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None

    def _records(self, fd: int) -> Iterator[bytes]:
        while True:
            try:
                data = os.read(fd, RECORD_BYTES)
            except OSError as error:
                if error.errno in (errno.EPIPE, errno.EINVAL):  # overrun: the sequence will show how far
                    continue
                if error.errno == errno.EAGAIN:
                    return
                raise
            if not data:
                return
            *lines, self._unfinished = (self._unfinished[-RECORD_BYTES:] + data).split(b"\n")
            yield b"\n".join(lines)

    def _pass_on(self, fd: int) -> bool:
        space, before, text, more = self._sink.buffer.space, self._sequence, bytearray(), False
        booted = time.time() - time.monotonic()
        for records in self._records(fd):
            for line in records.split(b"\n"):
                if record := _RECORD.fullmatch(line):
                    text += self._reframe(record, booted)
            if more := len(text) > len(space) // 4:
                break
        if self._sequence != before or self._skipping:
            space[: len(text)] = text
            note = NOTE_KEY, json.encode(KmsgPosition(self._boot_id, self._sequence))
            self._sink.data(self._stream, len(text), Cursor(), more, note)
            if self._in_fragment:
                self._sink.quiet(self._stream)
        self._skipping = False
        return more

    def _reframe(self, record: re.Match[bytes], booted: float) -> bytes:
        priority, sequence, microseconds = map(int, record.groups()[:3])
        if sequence <= self._sequence:
            return b""
        if sequence > self._sequence + 1 and self._sequence >= 0:
            log.warning("the kernel overwrote %d records before we read them", sequence - self._sequence - 1)
            self._sink.gap("kmsg_overrun")
        self._sequence = sequence
        if self._skipping or priority >> 3:  # only the kernel can write facility 0; a user could forge the rest
            return b""
        header = rfc3339(booted + microseconds / 1e6).encode() + b" stdout "
        framed = header + b"F \n" if self._in_fragment and record[4] != b"+" else b""
        self._in_fragment = record[4] in (b"c", b"+")
        *whole, last = _ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), record[5]).split(b"\n")
        framed += b"".join(header + b"F " + line + b"\n" for line in whole)
        return framed + header + (b"P " if self._in_fragment else b"F ") + last + b"\n"
