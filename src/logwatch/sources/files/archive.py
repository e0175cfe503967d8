"""Reads a rotated log that has since been compressed."""

import os
from typing import Self
from zlib import crc32

from logwatch.sources.cursor import ANCHOR_BYTES, HEAD_BYTES, Cursor, cursor_at, holds
from logwatch.sources.unpack import decompressed, read_up_to

_SKIP_BYTES = 1 << 18


class Archive:
    def __init__(self, fd: int) -> None:
        self._stream = decompressed(fd)
        self._anchor = b""
        self.cursor = Cursor()

    @classmethod
    def opened_at(cls, fd: int, cursor: Cursor) -> Self | None:
        """Return None unless the archive starts with the text that the cursor has passed."""
        archive = cls(fd)
        return archive if archive.skip_towards(cursor) and archive.cursor == cursor else None

    def skip_towards(self, cursor: Cursor) -> bool:
        """Go to the cursor's offset or the end, whichever is first. Give up at once if the heads differ."""
        space = memoryview(bytearray(_SKIP_BYTES))
        while (left := cursor.offset - self.cursor.offset) and self.read(space[:left]):
            if not cursor.head.startswith(self.cursor.head[: len(cursor.head)]):
                return False
        return True

    def read(self, into: memoryview) -> int:
        size = self._stream.readinto(into) or 0
        self.cursor = self.cursor.advanced(self._anchor, into[:size])
        recent = self._anchor + into[:size][-ANCHOR_BYTES:]
        self._anchor = recent[len(recent) - self.cursor.anchor_size :]
        return size


def ends_at(fd: int, cursor: Cursor) -> bool:
    """A gzip file states its length, so one that we have read already need not be unpacked."""
    size = os.fstat(fd).st_size
    if size < 18 or os.pread(fd, 4, size - 4) != (cursor.offset % 2**32).to_bytes(4, "little"):
        return False
    return starts_like(fd, cursor)


def starts_like(fd: int, cursor: Cursor) -> bool:
    try:
        return read_up_to(decompressed(fd), HEAD_BYTES).startswith(cursor.head)
    except OSError as error:
        if error.errno:  # The storage failed, not the data.
            raise
        return False


def fingerprint(fd: int) -> int:
    """Checksum the size and both ends. That is enough, as gzip and zstd end with a checksum of the whole text."""
    size = os.fstat(fd).st_size
    ends = os.pread(fd, HEAD_BYTES, 0) + os.pread(fd, ANCHOR_BYTES, max(0, size - ANCHOR_BYTES))
    return crc32(ends + b"%d" % size) or 1


def archived_bytes(fd: int, original: int) -> int | None:
    """Return how much of the original the archive holds, or None if it was made of other text."""
    end = cursor_at(original, os.fstat(original).st_size)
    if ends_at(fd, end):
        return end.offset
    try:
        archive = Archive(fd)
        if not archive.skip_towards(end) or archive.read(memoryview(bytearray(1))):
            return None
    except OSError as error:
        if error.errno:
            raise
        return None
    return archive.cursor.offset if holds(original, archive.cursor) else None
