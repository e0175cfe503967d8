"""The sink of one reading thread: runs what it read through the pipeline and into the engine."""

from logwatch.daemon.engine import Engine
from logwatch.model.batch import Origin
from logwatch.pipeline import Workspace
from logwatch.sources.cursor import Cursor
from logwatch.sources.sink import GapReason, Place, ReadBuffer

LATEST_SECONDS = 1.0
CLOCK_SKEW_SECONDS = 3600.0
"""A record that is dated further ahead of our clock than this is given the time at which it was read."""


class Intake:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._streams = engine.streams
        self._workspace = Workspace()

    @property
    def buffer(self) -> ReadBuffer:
        return self._workspace.block

    def begin(
        self, origin: Origin, place: Place | None, cursor: Cursor, *, numbered: bool = True, rewritten: bool = False
    ) -> int:
        with self._engine.lock:
            if self._engine.sidecar and origin.trust != "kernel":
                self._engine.announce(origin)
            return self._streams.add(origin, place, cursor, numbered, rewritten).id

    def move(self, stream: int, place: Place, cursor: Cursor) -> None:
        with self._engine.lock:
            self._streams.move(self._streams.by_id[stream], place, cursor)

    def carry_over(self, stream: int, earlier: int, same_writer: bool) -> None:
        with self._engine.lock:
            both = new, old = self._streams.by_id[stream], self._streams.by_id[earlier]
            new.decoder.take_unfinished(old.decoder, same_writer)
            if old.decoded != old.decoder.state():
                new.selector.take_unfinished(old.selector)
                new.previewed, new.counted_early = old.previewed, old.counted_early
                old.previewed, old.counted_early = False, ()
            for each in both:
                each.decoded = each.decoder.state()
                self._streams.advanced.add(each)

    def data(
        self, stream: int, size: int, cursor: Cursor, backlog: bool, note: tuple[str, bytes] | None = None
    ) -> None:
        engine, workspace, live = self._engine, self._workspace, self._streams.by_id[stream]
        classifier = engine.classifier
        live.prepare(classifier, workspace, size)
        with engine.lock:
            now = engine.clock.now()
            workspace.block.latest_time = now.wall + CLOCK_SKEW_SECONDS
            if backlog and live.latest_at < 0:  # most backlogs are over long before their next turn
                live.latest_at = now.watched
            with_latest = now.watched - live.latest_at >= LATEST_SECONDS
            if with_latest:
                live.latest_at = now.watched
            live.cursor, live.decoded, live.backlog = cursor, live.decoder.state(), backlog
            live.reported = with_latest and not live.is_mid_line
            self._streams.advanced.add(live)
            engine.cut_lines += workspace.block.cut_lines
            engine.feed(live, live.batch(classifier, workspace, size, False, backlog, with_latest), now)
            if note:
                engine.notes[note[0]] = note[1]

    def recall(self, stream: int, text: bytes, is_start: bool) -> None:
        with self._engine.lock:
            self._streams.by_id[stream].recall(self._workspace, text, is_start)

    def might_match(self, text: bytes) -> bool:
        return self._engine.classifier.might_match(text, self._workspace.candidates)

    def quiet(self, stream: int) -> None:
        live = self._streams.by_id[stream]
        if not live.reported:
            with self._engine.lock:
                live.reported = True
                self._streams.advanced.add(live)
                batch = live.quiet_batch(self._engine.classifier, self._workspace, live.backlog)
                self._engine.feed(live, batch, self._engine.clock.now())

    def end(self, stream: int) -> None:
        engine, live = self._engine, self._streams.by_id[stream]
        classifier = engine.classifier
        live.prepare(classifier, self._workspace, 0, ended=True)
        with engine.lock:
            self._streams.remove(live)
            batch = live.batch(classifier, self._workspace, 0, True, live.backlog, not live.reported)
            engine.feed(live, batch, engine.clock.now())

    def gap(self, reason: GapReason, known_bytes: int = 0) -> None:
        with self._engine.lock:
            self._engine.tally.counters["gaps"][reason] += 1
            self._engine.tally.counters["skipped_bytes"][reason] += known_bytes

    def note(self, key: str, record: bytes | None) -> None:
        with self._engine.lock:
            self._engine.notes[key] = record
