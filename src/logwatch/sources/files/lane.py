"""Follows the files of one mount, a turn at a time, on that mount's own thread."""

import heapq
import logging
import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from logwatch.sources.files.admission import Admission, Arrival
from logwatch.sources.files.discovery import Discovery, Search
from logwatch.sources.files.followed import Followed
from logwatch.sources.files.reading import Reader
from logwatch.sources.files.relatives import rotated_from
from logwatch.sources.files.rotation import Rotation, UnsettledError
from logwatch.sources.files.table import Commons, FileTable
from logwatch.sources.files.watch import Watch
from logwatch.sources.sink import Bookmark, Sink

log = logging.getLogger(__name__)

SLICE_SECONDS = 0.02
"""How long walking, admitting or reading may go on before the others get their turn."""
POLL_SECONDS = 0.25
POLLS_PER_SECOND = 400
"""With more idle files than this allows, each is polled less often."""
NOTIFIED_POLLS_PER_SECOND = 100
MAX_POLL_SECONDS = 60.0
DELETED_IDLE_SECONDS = 5.0
DELETED_MAX_SECONDS = 30.0
UNMOUNTED_MAX_SECONDS = 24 * 3600.0


@dataclass
class Orders:
    """What the event loop hands to a lane's next turn."""

    searches: list[Search] | None = None
    bookmarks: list[tuple[Bookmark, Watch]] = field(default_factory=list)
    sweep: bool = False
    """Look at everything now, whatever its schedule."""


class Lane:
    def __init__(self, commons: Commons, new_sink: Callable[[], Sink], down_since_ns: int = 0) -> None:
        self._commons, self._sink, self._down_since_ns = commons, new_sink(), down_since_ns
        self.table = FileTable(commons, self._sink)
        self._rotation = Rotation(commons, self.table, self._sink)
        self.admission = Admission(commons, self.table, self._rotation, self._sink)
        self.discovery = Discovery(commons.trees, self._found)
        self._reader = Reader(self.table, self._sink, new_sink)
        self._polls: list[tuple[float, int]] = []
        self._unsettled: dict[str, bool] = {}
        """Families to look at, and whether a rotation may have left no trace in them."""
        self._postponed: dict[str, Arrival] = {}
        self._unwatched: set[Followed] = set()
        self._next_chores = 0.0
        self.had_events = False

    def turn(self, orders: Orders, now: float) -> bool:
        """Do a bounded share of whatever is due. Return whether more is due at once."""
        self._obey(orders, now)
        self._take_events(now)
        if now >= self._next_chores or orders.sweep:
            self._chores(now)
        walking = self.discovery.walk(now, SLICE_SECONDS)
        self._settle(now)
        self._admit(now)
        for file in self._reader.read(now, SLICE_SECONDS):
            self._unsettled.setdefault(file.place.family, False)
            walking = True
        for file in self.table.added:
            if file.place.path != file.place.name:  # behind a link, so perhaps in a folder that no walk visits
                self.discovery.listen(os.path.dirname(file.place.path))
            # Spread out, so that files that came together are not polled together for ever.
            self._schedule(file, now, self._poll_interval(file, now) * (file.stream % 64) / 64)
        self.table.added.clear()
        self._rotation.forget_listings()
        return walking or bool(self.table.ready or self.admission.waiting)

    def rest_seconds(self, now: float) -> float:
        """How long nothing will be due. Slow work falls on whole seconds, so an idle lane wakes once in each."""
        pending = (
            self._reader.has_loose_ends or self.table.missing or self._unsettled or self._postponed or self._unwatched
        )
        due = min(self._polls[0][0], math.floor(now) + 1) if self._polls else math.floor(now) + 1
        return POLL_SECONDS if pending else max(POLL_SECONDS, due - now + 0.005)

    def arrivals(self) -> list[Arrival]:
        """Found and not yet admitted. Safe to call from another thread."""
        return list(self.admission.waiting.values())

    def flush(self) -> None:
        """Report unfinished lines without waiting for their streams to go quiet."""
        self._reader.flush()

    def _found(self, name: str, search: Search) -> None:
        first = not search.walked
        down_since_ns = self._down_since_ns if first and search.resumed else 0
        self.admission.offer(name, Arrival(search.watch, first and search.from_end, down_since_ns))

    def _obey(self, orders: Orders, now: float) -> None:
        for bookmark, watch in orders.bookmarks:
            file = Followed(bookmark, watch, now)
            file.backlog_end = -1
            self.table.add(file)
            self._unsettled[file.place.family] = self._unsettled.get(file.place.family) or not file.cursor.offset
        if orders.searches is not None:
            self.discovery.set_searches(orders.searches)
            self._reassign({search.watch.key: search.watch for search in orders.searches})
        if orders.sweep:
            self.discovery.walk_soon()
            self._poll_all(now)

    def _reassign(self, watches: dict[str, Watch]) -> None:
        for file in list(self.table.by_stream.values()):
            if (file.origin.trust == "kernel") != self._commons.is_kernel_log(file.place.name):
                # A stream's trust never changes, so the file goes on from the same position as a new stream.
                log.info("the config changes its trust in %s", file.origin.source)
                self.admission.park(file)
                self.discovery.walk_soon()
                continue
            if watches.get(file.watch.key) is not file.watch:
                candidates = (watch for watch in watches.values() if self._commons.belongs_to(file.place.name, watch))
                if watch := next(candidates, None):
                    file.watch = watch
                else:
                    self._unwatched.add(file)
                    self.table.ready[file] = None
                    continue
            self._unwatched.discard(file)

    def _take_events(self, now: float) -> None:
        written, changed, overflowed = self.discovery.take_events()
        self.had_events, table = bool(written or changed), self.table
        known = [file for file in map(table.by_path.get, written) if file]
        self._reader.notice(known, now)
        if len(known) < len(written) and any(map(self.admission.is_parked, written)):
            self.discovery.walk_soon()
        for path in changed:
            if file := table.by_path.get(path) or table.by_name.get(path):
                self._poll(file, now)
            if (family := rotated_from(path)) in table.families:
                self._unsettled.setdefault(family, False)
        if overflowed:
            self._poll_all(now)

    def _chores(self, now: float) -> None:
        self._next_chores = now + POLL_SECONDS * 0.8
        while self._polls and self._polls[0][0] <= now:
            if file := self.table.by_stream.get(heapq.heappop(self._polls)[1]):
                self._poll(file, now)
                self._schedule(file, now, self._poll_interval(file, now))
        for file in [file for file in self.table.missing if file not in self.table.ready]:
            self._attend_missing(file, now)
        for file in [file for file in self._unwatched if file not in self.table.ready]:
            self._unwatched.remove(file)
            if file.stream in self.table.by_stream:
                self.admission.park(file)
        self._reader.report_quiet(now)
        self.admission.waiting.update(self._postponed)
        self._postponed.clear()
        self.admission.recheck_refused({search.watch.key for search in self.discovery.searches}, now)

    def _schedule(self, file: Followed, now: float, wait: float) -> None:
        heapq.heappush(self._polls, (now + wait if wait < 1 else round(now + wait), file.stream))

    def _poll_interval(self, file: Followed, now: float) -> float:
        notified = self.discovery.notifies(file.place.path.rpartition("/")[0])
        rate = NOTIFIED_POLLS_PER_SECOND if notified else POLLS_PER_SECOND
        slowest = min(MAX_POLL_SECONDS, max(1.0, len(self.table.by_stream) / rate))
        if notified or file.problem:
            return slowest
        # Each poll of a network file system is a request to a server that the whole cluster shares.
        return min(max(slowest, 5.0 if file.remote else 0.0), max(POLL_SECONDS, (now - file.active_at) / 10))

    def _poll_all(self, now: float) -> None:
        for file in list(self.table.by_stream.values()):
            self._poll(file, now)

    def _poll(self, file: Followed, now: float) -> None:
        if file.missing_since is not None:
            return
        try:
            status = self._fresh_status(file)
        except (FileNotFoundError, NotADirectoryError):
            status = None
        except OSError as error:
            self.table.report(file, error)
            return
        if status is None or not file.is_same_inode(status):
            self._unsettled.setdefault(file.place.family, False)
        elif file.place.compressed:
            self._poll_archive(file, now)
        elif status.st_mtime_ns != file.modified_ns or status.st_size != file.cursor.offset or file.problem:
            if not status.st_size and file.modified_ns not in (0, status.st_mtime_ns):
                self._unsettled[file.place.family] = True  # written and emptied again between two looks
            file.size, file.modified_ns = status.st_size, status.st_mtime_ns
            self.table.ready[file] = None
        elif file.watch.max_age is not None and time.time() - status.st_mtime > file.watch.max_age:
            if not file.place.rotated:
                self.admission.park(file)
        elif file.fd is not None and now - file.active_at > self._keep_open_seconds(file):
            self.table.close(file)

    def _poll_archive(self, file: Followed, now: float) -> None:
        """An archive never grows, but the deleted file that it was made of can."""
        if not file.place.finished or file.problem or file.original_has_grown():
            self.table.ready[file] = None
        elif file.fd is not None:
            newest = self.table.families[file.place.family][-1]
            writer_moved_on = newest is not file and newest.cursor.offset > 0
            patience = DELETED_MAX_SECONDS if writer_moved_on else self._keep_open_seconds(file)
            if not file.reads_original or now - file.active_at > patience:
                self.table.close(file)

    def _fresh_status(self, file: Followed) -> os.stat_result:
        if not file.remote:
            return os.stat(file.current_name)
        opened = self._commons.open_log(file.current_name, file.watch)  # only an open gets past NFS's cache
        try:
            return os.fstat(opened.fd)
        finally:
            os.close(opened.fd)

    def _keep_open_seconds(self, file: Followed) -> float:
        """An open descriptor is what lets us finish a file that is deleted, so idle ones give way to busy ones."""
        if self._commons.descriptor_count() >= self._commons.max_descriptors:
            return 10.0
        return 60.0 if file.remote else 600.0

    def _attend_missing(self, file: Followed, now: float) -> None:
        assert file.missing_since is not None
        missing = now - file.missing_since
        if file.fd is not None:
            self.table.ready[file] = None
            if missing < DELETED_MAX_SECONDS and now - max(file.active_at, file.missing_since) < DELETED_IDLE_SECONDS:
                return
        elif self._may_turn_up(file, missing):
            return
        still_written = file.fd is not None and now - file.active_at < DELETED_IDLE_SECONDS
        if file.lag or still_written or (file.backlog_end < 0 and not file.place.rotated):
            log.warning("%s is gone; any text past byte %d is lost", file.origin.source, file.cursor.offset)
            self._sink.gap("deleted", file.lag)
        self.table.remove(file)

    def _may_turn_up(self, file: Followed, missing: float) -> bool:
        if missing < DELETED_IDLE_SECONDS or not all(search.walked for search in self.discovery.searches):
            return True
        return missing < UNMOUNTED_MAX_SECONDS and _is_unmounted(file)

    def _settle(self, now: float) -> None:
        unsettled, self._unsettled = self._unsettled, {}
        for family, suspect in unsettled.items():
            try:
                self._rotation.settle(family, now, suspect=suspect)
            except UnsettledError:
                self._unsettled[family] = suspect
            except OSError as error:
                for file in self.table.families.get(family, ()):
                    self.table.report(file, error)

    def _admit(self, now: float) -> None:
        waiting, vacated = self.admission.waiting, self._rotation.vacated
        deadline = time.monotonic() + SLICE_SECONDS
        while (waiting or vacated) and time.monotonic() < deadline:
            if vacated:
                name, (watch, rewritten) = vacated.popitem()
                arrival = Arrival(watch, rewritten=rewritten)
            else:
                name, arrival = next(iter(waiting.items()))
            if not self.admission.admit(name, arrival, now):
                self._postponed[name] = arrival
            waiting.pop(name, None)


def _is_unmounted(file: Followed) -> bool:
    """An absent mount looks like a deleted file, but its logs must not be read afresh when it comes back."""
    folder = file.place.path
    try:
        while not os.path.exists(folder):
            folder = os.path.dirname(folder)
        return os.stat(folder).st_dev != file.place.device and folder != file.place.path
    except OSError:
        return True
