"""The daemon's streams, and their records in the state file."""

from collections.abc import Mapping

from msgspec import Struct, json
from msgspec.structs import replace

from logwatch.decode._decode import Decoder
from logwatch.match._select import Selector
from logwatch.model.batch import Origin
from logwatch.pipeline import Stream
from logwatch.sources.cursor import Cursor
from logwatch.sources.sink import Bookmark, Place

_DecoderState = tuple[int, bool, bool, bytes, bytes, bytes]


class _File(Struct):
    """Changes rarely, so it is stored apart from the position."""

    origin: Origin
    place: Place


class _Position(Struct, array_like=True):
    cursor: Cursor
    decoder: _DecoderState
    selector: tuple[int, int, int, int, int, int, int, tuple[str, ...]]
    rewritten: bool = False


class LiveStream(Stream):
    __slots__ = ("backlog", "cursor", "decoded", "latest_at", "place", "reported")

    def __init__(self, id: int, origin: Origin, place: Place | None, position: _Position) -> None:
        super().__init__(id, origin, Decoder(position.decoder), Selector(position.selector))
        self.place, self.cursor, self.rewritten = place, position.cursor, position.rewritten
        self.decoded = position.decoder
        """The decoder's state as of `cursor`. The decoder itself may be a read ahead, on another thread."""
        self.latest_at = float("-inf")
        self.backlog = True
        self.reported = not any(position.decoder[3:])
        """Diagnosis has seen the stream's very latest text."""


def _with_paths(place: Place, codec: tuple[str, str]) -> Place:
    """JSON cannot hold a name that is not UTF-8, so names are stored byte for byte as Latin-1."""
    paths = {key: getattr(place, key) for key in ("name", "path", "family")}
    encoding, decoding = codec
    return replace(
        place,
        **{
            key: path.encode(encoding, "surrogateescape").decode(decoding, "surrogateescape")
            for key, path in paths.items()
        },
    )


class Streams:
    """A `Durable`."""

    def __init__(self) -> None:
        self.by_id: dict[int, LiveStream] = {}
        self.advanced: set[LiveStream] = set()
        self._moved: set[LiveStream] = set()
        self._stored: set[int] = set()
        self._removed: list[int] = []
        self._last_id = 0

    def add(self, origin: Origin, place: Place | None, cursor: Cursor, numbered: bool, rewritten: bool) -> LiveStream:
        decoder = Decoder()
        if cursor.offset:
            decoder.join_midway(cursor.head)
        position = _Position(cursor, decoder.state(), Selector(numbered=numbered).state(), rewritten)
        self._last_id += 1
        stream = self.by_id[self._last_id] = LiveStream(self._last_id, origin, place, position)
        self.move(stream, place, cursor)
        return stream

    def move(self, stream: LiveStream, place: Place | None, cursor: Cursor) -> None:
        stream.place, stream.cursor = place, cursor
        self._moved.add(stream)
        self.advanced.add(stream)

    def remove(self, stream: LiveStream) -> None:
        del self.by_id[stream.id]
        self._moved.discard(stream)
        self.advanced.discard(stream)
        if stream.id in self._stored:
            self._stored.remove(stream.id)
            self._removed.append(stream.id)

    def bookmarks(self) -> list[Bookmark]:
        return [Bookmark(each.id, each.origin, each.place, each.cursor) for each in self.by_id.values() if each.place]

    def restore(self, records: Mapping[str, bytes]) -> None:
        self._last_id = int(records.get("last_id", 0))
        for id in sorted(int(key.removeprefix("file/")) for key in records if key.startswith("file/")):
            file = json.decode(records[f"file/{id}"], type=_File)
            position = json.decode(records[f"position/{id}"], type=_Position)
            self.by_id[id] = LiveStream(id, file.origin, _with_paths(file.place, ("latin-1", "utf-8")), position)
            self._stored.add(id)

    def unsaved(self) -> dict[str, bytes | None]:
        records: dict[str, bytes | None] = {
            f"{kind}/{id}": None for id in self._removed for kind in ("file", "position")
        }
        for stream in self._moved:
            records["last_id"] = b"%d" % self._last_id
            if stream.place:
                self._stored.add(stream.id)
                place = _with_paths(stream.place, ("utf-8", "latin-1"))
                records[f"file/{stream.id}"] = json.encode(_File(stream.origin, place))
        for stream in self.advanced:
            if stream.place:
                position = _Position(stream.cursor, stream.decoded, stream.selector.state(), stream.rewritten)
                records[f"position/{stream.id}"] = json.encode(position)
        self._removed, self._moved, self.advanced = [], set(), set()
        return records
