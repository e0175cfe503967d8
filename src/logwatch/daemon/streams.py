"""The daemon's streams, and their records in the state file."""

from collections.abc import Mapping

from msgspec import json
from msgspec.structs import astuple, replace

from logwatch.decode._decode import Decoder
from logwatch.match._select import Selector
from logwatch.model.batch import Batch, Origin
from logwatch.pipeline import Stream
from logwatch.rulebook import Rule
from logwatch.sources.cursor import Cursor
from logwatch.sources.sink import Bookmark, Place
from logwatch.state.diagnosis import copy_as
from logwatch.state.records import FileRecord, OriginRecord, PlaceRecord, PositionRecord

_MOST_COUNTED_EARLY = 16


class LiveStream(Stream):
    __slots__ = ("backlog", "counted_early", "cursor", "decoded", "latest_at", "place", "reported")

    def __init__(self, id: int, origin: Origin, place: Place | None, position: PositionRecord) -> None:
        super().__init__(id, origin, Decoder(position.decoder), Selector(position.selector))
        self.place, self.cursor = place, Cursor(*position.cursor)
        self.rewritten, self.previewed = position.rewritten, position.previewed
        self.decoded = position.decoder
        """The decoder's state as of `cursor`. The decoder itself may be a read ahead, on another thread."""
        self.counted_early = position.counted_early
        """The rules that unfinished lines have been counted under, and that the whole lines must not count again."""
        self.latest_at = float("-inf")
        self.backlog = True
        self.reported = not self.is_mid_line
        """Diagnosis has seen the stream's very latest text."""

    @property
    def is_mid_line(self) -> bool:
        return any(self.decoded[3:])

    def position(self) -> PositionRecord:
        cursor = self.cursor
        return PositionRecord(
            (cursor.offset, cursor.head, cursor.anchor_size, cursor.anchor_crc),
            self.decoded,
            self.selector.state(),
            self.rewritten,
            self.previewed,
            self.counted_early,
        )

    def new_matches(self, batch: Batch) -> list[tuple[Rule, int]]:
        """Each rule that a batch has matched and how often, counting a line once although it may come twice."""
        matches = [(line.rule, line.repeats) for line in batch.lines if line.rule is not None]
        if not (self.counted_early or batch.unfinished):
            return matches
        early = list(self.counted_early)

        def uncounted(rule: Rule, times: int) -> tuple[Rule, int]:
            while times and rule.id in early:
                early.remove(rule.id)
                times -= 1
            return rule, times

        whole = [uncounted(*match) for match in matches]
        rules = [line.rule for line in batch.unfinished or () if line.rule is not None]
        unfinished = [uncounted(rule, 1) for rule in rules]
        # If the whole line has matched another rule, the next match of the first one makes up for it.
        self.counted_early = (*early, *(rule.id for rule in rules))[-_MOST_COUNTED_EARLY:]
        return whole + unfinished


def _recoded(place: Place, encoding: str, decoding: str) -> Place:
    """JSON cannot hold a name that is not UTF-8, so names are stored byte for byte as Latin-1."""
    paths = {key: getattr(place, key).encode(encoding, "surrogateescape") for key in ("name", "path", "family")}
    return replace(place, **{key: path.decode(decoding, "surrogateescape") for key, path in paths.items()})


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
        position = PositionRecord(astuple(cursor), decoder.state(), Selector(numbered=numbered).state(), rewritten)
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
        return [
            Bookmark(each.id, each.origin, each.place, each.cursor, resumed=True, mid_line=each.is_mid_line)
            for each in self.by_id.values()
            if each.place
        ]

    def restore(self, records: Mapping[str, bytes]) -> None:
        ids = sorted(int(key.removeprefix("file/")) for key in records if key.startswith("file/"))
        self._last_id = max([int(records.get("last_id", 0)), *ids])
        for id in ids:
            file = json.decode(records[f"file/{id}"], type=FileRecord)
            position = json.decode(records[f"position/{id}"], type=PositionRecord)
            place = _recoded(copy_as(file.place, Place), "latin-1", "utf-8")
            self.by_id[id] = LiveStream(id, copy_as(file.origin, Origin), place, position)
            self._stored.add(id)

    def unsaved(self) -> dict[str, bytes | None]:
        records: dict[str, bytes | None] = {
            f"{kind}/{id}": None for id in self._removed for kind in ("file", "position")
        }
        for stream in self._moved:
            records["last_id"] = b"%d" % self._last_id
            if stream.place:
                self._stored.add(stream.id)
                place = copy_as(_recoded(stream.place, "utf-8", "latin-1"), PlaceRecord)
                records[f"file/{stream.id}"] = json.encode(FileRecord(copy_as(stream.origin, OriginRecord), place))
        for stream in self.advanced:
            if stream.place:
                records[f"position/{stream.id}"] = json.encode(stream.position())
        self._removed, self._moved, self.advanced = [], set(), set()
        return records
