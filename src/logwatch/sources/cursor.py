"""A position in a file, with enough of the text before it to prove that the file is still the same.

Neither the inode nor the content alone will do: inodes are reused, ranks print the same banner, and a requeued job
truncates its log and may outgrow the old size before we look again. So every read checks the first bytes of the file
and the last bytes already read.
"""

import os
from zlib import crc32

from msgspec import Struct

HEAD_BYTES = 256
ANCHOR_BYTES = 512


class Cursor(Struct, frozen=True, array_like=True, gc=False):
    """The head is the file's first bytes, and the anchor is the bytes just before the offset.

    Both stop short of any NUL, which on NFS may yet turn into data.
    """

    offset: int = 0
    head: bytes = b""
    anchor_size: int = 0
    anchor_crc: int = 0

    def advanced(self, anchor: bytes | bytearray, data: memoryview) -> "Cursor":
        """`anchor` is what this cursor's own anchor covers, and `data` what follows it."""
        head = self.head
        if len(head) == self.offset < HEAD_BYTES:
            head = (head + data[: HEAD_BYTES - len(head)]).partition(b"\0")[0]
        recent = (anchor + data[-ANCHOR_BYTES:])[-ANCHOR_BYTES:]
        if 0 in recent:
            recent = recent.rpartition(b"\0")[2]
        return Cursor(self.offset + len(data), head, len(recent), crc32(recent))


def cursor_at(fd: int, offset: int) -> Cursor:
    head = os.pread(fd, min(offset, HEAD_BYTES), 0).partition(b"\0")[0]
    anchor = os.pread(fd, min(offset, ANCHOR_BYTES), max(0, offset - ANCHOR_BYTES)).rpartition(b"\0")[2]
    return Cursor(offset, head, len(anchor), crc32(anchor))


def read_at(fd: int, cursor: Cursor, into: memoryview) -> tuple[bytearray, int] | None:
    """Read on from the cursor. Return its anchor and the number of new bytes, or None if the text has changed."""
    anchor = bytearray(cursor.anchor_size)
    size = os.preadv(fd, (anchor, into), cursor.offset - cursor.anchor_size) - cursor.anchor_size
    if size < 0 or crc32(anchor) != cursor.anchor_crc:
        return None
    if cursor.anchor_size < cursor.offset and os.pread(fd, len(cursor.head), 0) != cursor.head:
        return None
    if not size and not anchor and os.fstat(fd).st_size < cursor.offset:
        return None
    return anchor, size


def holds(fd: int, cursor: Cursor) -> bool:
    return read_at(fd, cursor, memoryview(bytearray())) is not None
