"""Where sources put what they read. They know nothing of what becomes of it."""

from typing import Literal, Protocol

from msgspec import Struct

from logwatch.model.batch import Origin
from logwatch.sources.cursor import Cursor

GapReason = Literal["truncated", "deleted", "corrupt", "stdin_overflow", "kmsg_overrun", "file_limit"]


class Place(Struct, frozen=True, omit_defaults=True):
    """Which file a stream is, and where it is now."""

    name: str
    """The watched path under which it was found, which may be a link."""
    path: str
    family: str
    """The real path at which it began. All generations of one log share it, and rotated ones are named after it."""
    device: int
    inode: int
    generation: int = 0
    """The inode's generation number, which tells two uses of one inode apart. It is 0 where there is none."""
    since_ns: int = 0
    """A rotated file of this log that was modified since this time holds text that has to be read."""
    rotated: bool = False
    copied: bool = False
    """It was rotated by copy and truncation, so its last line may run on into its successor."""
    compressed: bool = False
    finished: bool = False
    """It is compressed, and has been read to its end."""
    follows: int | None = None
    """The stream that must be read to its end first."""
    fingerprint: int = 0
    """A checksum of a compressed file, which tells it from a later one that reuses its inode. 0 if unknown."""


class ReadBuffer(Protocol):
    space: memoryview

    def find_nul(self, size: int) -> int: ...


class Sink(Protocol):
    """Each reading thread has its own. Whatever one call reports is committed together or not at all."""

    @property
    def buffer(self) -> ReadBuffer: ...

    def begin(
        self, origin: Origin, place: Place | None, cursor: Cursor, *, numbered: bool = True, rewritten: bool = False
    ) -> int:
        """Start a stream at `cursor` and return its id. One with no place is forgotten at a restart."""

    def move(self, stream: int, place: Place, cursor: Cursor) -> None: ...

    def carry_over(self, stream: int, earlier: int, same_writer: bool) -> None:
        """Let `stream` finish the lines that `earlier` left unfinished."""

    def data(
        self, stream: int, size: int, cursor: Cursor, backlog: bool, note: tuple[str, bytes] | None = None
    ) -> None:
        """`size` bytes are in the buffer, and end at `cursor`. `note` is a record to commit with them."""

    def recall(self, stream: int, text: bytes, is_start: bool) -> None:
        """Take the bytes just before a resumed position, as context for the next match. It may use the buffer."""

    def might_match(self, text: bytes) -> bool:
        """Return whether a rule might match this raw text, which makes it worth reading at once."""

    def quiet(self, stream: int) -> None:
        """Report that nothing has come for a moment, so the last line may never be finished."""

    def end(self, stream: int) -> None: ...

    def gap(self, reason: GapReason, known_bytes: int = 0) -> None:
        """Count an occasion on which text was lost, or may have been."""

    def note(self, key: str, record: bytes | None) -> None:
        """Commit a record of the source's own, or delete it."""


class Bookmark(Struct, frozen=True):
    """A stream as it was last committed."""

    stream: int
    origin: Origin
    place: Place
    cursor: Cursor
    resumed: bool = False
    """It comes from the state file."""
    mid_line: bool = False
    """Its last line has no terminator yet."""
