"""The incident log and the run log: one JSON record a line, rotated so that the file stays bounded."""

import asyncio
import contextlib
import logging
import os
import stat
from collections import deque
from collections.abc import Iterable

import aiofiles
import aiofiles.os

from logwatch.model.incident import Incident
from logwatch.model.run import Run
from logwatch.support.errors import InputError

log = logging.getLogger(__name__)

_MAX_UNWRITTEN = 1000


def _private(path: str, flags: int) -> int:
    # Log text is private. O_NONBLOCK turns a pipe without a reader from a hang into an error.
    descriptor = os.open(path, flags | os.O_NONBLOCK, 0o640)
    os.set_blocking(descriptor, True)
    return descriptor


class RecordLog:
    """Writes PATH, and keeps `keep` older files as PATH.1 (the newest) and up.

    The file is opened for each append, so another program may move or delete it at any time.
    """

    def __init__(self, path: str | os.PathLike[str], max_bytes: int, keep: int, name: str = "incident log") -> None:
        self._name = name
        self._path = os.fspath(path)
        self._max_bytes = max_bytes
        self._keep = keep
        self._unwritten: deque[bytes] = deque(maxlen=_MAX_UNWRITTEN)
        self._lock = asyncio.Lock()
        self._maybe_torn = True
        self.failing = False
        """The last append could not be written."""

    async def open(self) -> None:
        try:
            await aiofiles.os.makedirs(os.path.dirname(self._path) or ".", exist_ok=True)
            await self._write(b"")
        except OSError as error:
            raise InputError(f"cannot write the {self._name} {self._path}: {error.strerror}") from None

    async def append(self, records: Iterable[Incident | Run]) -> None:
        """This never raises. Lines that cannot be written wait for the next call, even one with no records."""
        lines = [record.to_json() + b"\n" for record in records]
        async with self._lock:
            pending = deque([*self._unwritten, *lines])
            self._unwritten.clear()
            try:
                while pending:
                    await self._write_some(pending)
            except OSError as error:
                if not self.failing:
                    log.error("cannot write the %s %s: %s", self._name, self._path, error.strerror)
                self._unwritten.extend(pending)
                self._maybe_torn = True
            self.failing = bool(pending)

    async def _write_some(self, pending: deque[bytes]) -> None:
        """Write as many lines as the file has room for, and at least one."""
        size = await self._size()
        if size and self._maybe_torn:
            await self._end_torn_line()
        self._maybe_torn = False
        if size and size + len(pending[0]) > self._max_bytes:
            await self._rotate()
            size = 0
        chunk: list[bytes] = []
        for line in pending:
            size += len(line)
            if chunk and size > self._max_bytes:
                break
            chunk.append(line)
        await self._write(b"".join(chunk))
        for _ in chunk:
            pending.popleft()

    async def _size(self) -> int:
        """Return the file's size. A device or pipe, such as /dev/stdout, counts as empty, so it is never rotated."""
        try:
            status = await aiofiles.os.stat(self._path, follow_symlinks=not self._path.startswith(("/dev/", "/proc/")))
        except FileNotFoundError:
            return 0
        return status.st_size if stat.S_ISREG(status.st_mode) else 0

    async def _end_torn_line(self) -> None:
        """A full disk or a kill can leave half a line, which must not spoil the next."""
        async with aiofiles.open(self._path, "rb") as file:
            await file.seek(-1, os.SEEK_END)
            last = await file.read(1)
        if last != b"\n":
            await self._write(b"\n")

    async def _write(self, data: bytes) -> None:
        async with aiofiles.open(self._path, "ab", opener=_private) as file:
            await file.write(data)

    async def _rotate(self) -> None:
        names = [self._path, *(f"{self._path}.{age}" for age in range(1, self._keep + 1))]
        with contextlib.suppress(FileNotFoundError):
            await aiofiles.os.remove(names[-1])
        for age in range(self._keep, 0, -1):
            with contextlib.suppress(FileNotFoundError):
                await aiofiles.os.replace(names[age - 1], names[age])
