"""Recognises the files that rotation makes of a log."""

import os
import re
import time
from collections import defaultdict
from functools import lru_cache

from logwatch.sources.cursor import ANCHOR_BYTES, HEAD_BYTES, Cursor, cursor_at, holds
from logwatch.sources.files.archive import Archive, ends_at

COMPRESSED = (".gz", ".zst")

_STAMP = r"[._-]\d{4}-?\d\d-?\d\d[\dT_.:-]*"
_ROTATED = re.compile(
    rf"(.+?)(?:{_STAMP}|\.\d{{1,4}}|\.old|\.bak|(?:{_STAMP}?|\.\d{{1,4}})(\.log)|(?=\.gz|\.zst))(?:\.gz|\.zst)?",
    re.DOTALL,
)
_CLOCK_TICK_NS = 20_000_000


@lru_cache(maxsize=16384)
def rotated_from(path: str) -> str | None:
    """Return job.log for job.log.1, job.log.2.gz, job.log-20260101 and job.1.log, and None for other names."""
    folder, _, name = path.rpartition("/")
    rotated = _ROTATED.fullmatch(name)
    return f"{folder}/{rotated[1]}{rotated[2] or ''}" if rotated else None


def _changed_ns(folder: str) -> int:
    try:
        return os.stat(folder).st_mtime_ns
    except (FileNotFoundError, NotADirectoryError):
        return 0


def _read(folder: str) -> dict[str, int]:
    try:
        with os.scandir(folder) as entries:
            return {entry.path: entry.inode() for entry in entries}
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return {}


class Listing:
    """The names and inodes in a folder at one moment."""

    def __init__(self, folder: str) -> None:
        self._folder, self._changed_ns = folder, _changed_ns(folder)
        self._at_rest = time.time_ns() - self._changed_ns > _CLOCK_TICK_NS
        self.inodes = _read(folder)
        if not self.is_current():  # A rename can hide a file from one listing, but hardly from two.
            self.inodes |= _read(folder)
        self.paths = {inode: path for path, inode in self.inodes.items()}
        self.siblings: dict[str | None, list[str]] = defaultdict(list)
        for path in self.inodes:
            self.siblings[rotated_from(path)].append(path)

    def is_current(self) -> bool:
        return self._at_rest and _changed_ns(self._folder) == self._changed_ns


def position_in_copy(fd: int, path: str, cursor: Cursor, may_be_short: bool) -> tuple[Cursor, bool] | None:
    """If the file is a copy of what the cursor has passed, return where to go on, and whether it is finished.

    A copy is short if it was made before the last lines that we read were written.
    """
    if not cursor.head and not cursor.anchor_size:
        return None
    if not path.endswith(COMPRESSED):
        if holds(fd, cursor):
            return cursor, False
        size = os.fstat(fd).st_size
        end = cursor_at(fd, size)
        is_short = may_be_short and 0 < size < cursor.offset and cursor.head.startswith(end.head)
        return (end, False) if is_short else None
    try:
        if ends_at(fd, cursor):
            return cursor, True
        archive = Archive(fd)
        if not archive.skip_towards(cursor):
            return None
    except OSError as error:
        if error.errno:
            raise
        return None
    if archive.cursor == cursor:
        return cursor, False
    return (archive.cursor, True) if may_be_short and 0 < archive.cursor.offset < cursor.offset else None


def is_copy_in_progress(fd: int, original: int) -> bool:
    """Whether the file is a fresh copy of one about to be truncated, and not another rank's identical log."""
    status = os.fstat(fd)
    size = status.st_size
    if time.time() - status.st_mtime > 5 + size / 20e6:  # That is time enough to sync a copy.
        return False
    spans = ((min(size, HEAD_BYTES), 0), (min(size, ANCHOR_BYTES), max(0, size - ANCHOR_BYTES)))
    return all(os.pread(fd, *span) == os.pread(original, *span) for span in spans)
