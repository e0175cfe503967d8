"""The face of diagnosis: batches and ticks go in, incidents and gauges come out."""

from collections.abc import Collection, Mapping

import msgspec

from logwatch.diagnose.case import Case
from logwatch.diagnose.folding import Folder
from logwatch.diagnose.gathering import count_bad_loss
from logwatch.diagnose.kernel import KernelReader, is_kernel_text
from logwatch.diagnose.ledger import Ledger
from logwatch.diagnose.live import Live
from logwatch.diagnose.selection import FINISH, KERNEL_NEWS, LAUNCH, NCCL_INIT
from logwatch.diagnose.settings import Settings
from logwatch.diagnose.settling import is_last_word
from logwatch.diagnose.source import Source
from logwatch.diagnose.table import Table
from logwatch.diagnose.unfinished import read_again
from logwatch.diagnose.watch import Watch, Writer, run_key
from logwatch.model.batch import Batch, Line, Origin
from logwatch.model.clock import Moment
from logwatch.model.incident import Incident
from logwatch.model.snapshot import Progress
from logwatch.rulebook import Rulebook
from logwatch.support.regex import compile_pattern

_MOST_SOURCES = 2048
_BOOT_RECORD = "boot"
_ONLY_NCCL_INIT = (NCCL_INIT,)
_QUIET_SIGNALS = ((), (FINISH,), (LAUNCH,))


class Diagnoser:
    """Durable, and never to be called from two threads at once. `now` is None in `scan`."""

    def __init__(self, rulebook: Rulebook, settings: Settings) -> None:
        self._ledger = Ledger()
        self._live = Live(self._ledger, self._read_cut_off)
        self._watch_of = self._live.watches.get
        self._sources = Table("source/", Source, _MOST_SOURCES)
        self._boot_id: str | None = None
        self._boot_unsaved = False
        self._saw_kernel_text = False
        self.reconfigure(rulebook, settings)

    @property
    def saw_kernel_text(self) -> bool:
        """A kernel's error may shift the blame of another workload. Nothing else links one workload to another."""
        return self._saw_kernel_text

    def reconfigure(self, rulebook: Rulebook, settings: Settings) -> None:
        self._patterns = patterns = [compile_pattern(pattern) for pattern in settings.progress_patterns]
        self._folder = Folder(self._ledger, rulebook, settings, patterns)
        self._kernel = KernelReader(self._ledger, settings)
        self._live.configure(rulebook, settings, patterns)

    def feed(self, batch: Batch, now: Moment | None) -> None:
        origin = batch.origin
        watch = self._watch_of(origin.workload)
        if watch is None and (now or origin.attempt) and not origin.kernel:
            watch = self._live.watch(origin, now)
        if watch and now and batch.byte_count:
            watch.written_at = now.watched - watch.paused
            watch.unseen_lines += batch.line_count
        if batch.lines or batch.rewritten:
            self._read(batch, watch, now)
        if batch.latest and watch and now:
            self._live.latest_read(batch, watch, now)
        if batch.ended:
            self._end(batch, now)

    def tick(self, now: Moment, blind: Collection[str]) -> None:
        """`blind` names the workloads that we lag on or cannot read, whose timers pause."""
        self._ledger.now = now
        self._live.tick(now, blind)

    def finish(self, now: Moment | None) -> None:
        """The end of input: settle everything, and close all but broken hardware."""
        self._ledger.now = now
        for name in list(self._sources.rows):
            self._read_cut_off(name)
        for case in list(self._ledger.cases.rows.values()):
            self._ledger.settle(case)

    def suspend(self, now: Moment) -> None:
        """We are stopping and will be back, while the jobs run on."""
        self._ledger.now = now
        for case in list(self._ledger.cases.rows.values()):
            if case.status == "failed" or is_last_word(case):
                self._ledger.settle(case)
        for workload in list(self._live.watches.rows):
            self._live.watches.touch(workload)

    def drain(self) -> list[Incident]:
        """The incidents that have opened or changed since the last call, in order of onset."""
        return self._ledger.drain()

    def progress(self) -> list[Progress]:
        return self._live.progress()

    def writers_wanted(self) -> list[str]:
        """Workloads whose writer the daemon should look for now. Each is named once for each look."""
        return self._live.writers_wanted()

    def set_writer(self, workload: str, writer: Writer, now: Moment) -> None:
        self._live.set_writer(workload, writer, now)

    def announce(self, origin: Origin, now: Moment) -> None:
        """The job is alive, though it may have written nothing yet."""
        self._live.announce(origin, now)

    def acknowledge(self, incident_id: str, now: Moment) -> bool:
        """Close an open incident. False if there is none with that id."""
        ledger = self._ledger
        ledger.now = now
        case = next((case for case in ledger.cases.rows.values() if case.id == incident_id), None)
        if case is None or case.closed or case.status != "failed":
            return False
        if case.kernel:
            ledger.retire(case)  # If the GPU fails again, someone must hear of it again.
        else:
            ledger.close(case, "failed")
        return True

    def host_booted(self, boot_id: str, now: Moment) -> None:
        self._ledger.now = now
        if boot_id != self._boot_id:
            if self._boot_id is not None:
                self._kernel.host_booted()
            self._boot_id, self._boot_unsaved = boot_id, True

    def restore(self, records: Mapping[str, bytes]) -> None:
        self._ledger.restore(records)
        self._sources.restore(records)
        self._live.restore(records)
        if _BOOT_RECORD in records:
            self._boot_id = msgspec.json.decode(records[_BOOT_RECORD], type=str)

    def unsaved(self) -> dict[str, bytes | None]:
        records = self._ledger.unsaved() | self._sources.unsaved() | self._live.watches.unsaved()
        if self._boot_unsaved:
            records[_BOOT_RECORD], self._boot_unsaved = msgspec.json.encode(self._boot_id), False
        return records

    def _run_key(self, origin: Origin, watch: Watch | None) -> str:
        """Each restart is a run with a case of its own, in whatever order their files are read."""
        if origin.attempt is None:
            return run_key(origin.workload, watch.attempt if watch else 0)
        if watch and origin.attempt > watch.attempt:
            earlier, now = self._ledger.cases.get(watch.key), self._ledger.now
            watch.attempt = origin.attempt
            if earlier and earlier.root.origin.labels == origin.labels:  # Not just another container of the pod.
                self._ledger.settle(earlier)
            if now:
                self._live.start_afresh(watch, now)
                if earlier:
                    self._live.error_read(earlier, watch, now)
        return run_key(origin.workload, origin.attempt)

    def _read(self, batch: Batch, watch: Watch | None, now: Moment | None) -> None:
        ledger, origin = self._ledger, batch.origin
        ledger.now = now
        key = self._run_key(origin, watch)
        source = self._sources.get(origin.source) or self._sources.put(origin.source, Source(origin))
        source.follow(batch)
        if batch.rewritten and (old := ledger.cases.get(key)) and old.root.origin.source == origin.source:
            ledger.retire(old)
        if batch.rewritten:
            ledger.rosters.remove(origin.workload)
        self._folder.arrival = now.wall if now and not batch.backlog else None
        if case := self._read_lines(batch, key, source):
            ledger.touch(case)
        self._sources.touch(origin.source)
        if now and watch:
            self._live.lines_read(batch, watch, bool(source.tracebacks.traces), now)
        for struck in ledger.take_struck():
            if now:
                self._live.error_read(struck, watch, now)

    def _read_lines(self, batch: Batch, key: str, source: Source) -> Case | None:
        ledger, from_kernel, fold = self._ledger, batch.origin.kernel, self._folder.read
        case, traces = ledger.cases.get(key), source.tracebacks.traces
        for line in batch.lines:
            rule, signals = line.rule, line.signals
            if not (rule or source.last_match):  # Nearly every line of a healthy log takes one of these ways.
                if signals == _ONLY_NCCL_INIT:
                    ledger.enrol(batch.origin.workload, line.text)
                    source.index, source.adjacent = line.index, 0
                    continue
                if not (case or traces) and signals in _QUIET_SIGNALS and line.repeats:
                    source.remember(line)
                    continue
            if (source.last_match or not line.repeats) and source.is_completion(line):
                if read_again(ledger, ledger.cases.get(source.counted_in or key), source, line):
                    case = ledger.cases.get(key)
                    source.remember(line)
                    self._repeat(source, line.repeats - 1, line)
                    continue
            elif rule and source.is_repeat(line) and self._is_current(source, line):
                self._repeat(source, line.repeats, line)
                source.index = line.index + line.repeats - 1
                continue
            source.counted_in = None
            if rule and (from_kernel or is_kernel_text(line, rule)):
                self._saw_kernel_text = True
                self._kernel.read_error(source, line, rule)
            elif signals and NCCL_INIT in signals:
                ledger.enrol(batch.origin.workload, line.text)
            elif signals and KERNEL_NEWS in signals:
                self._kernel.read_news(source, line)
            elif from_kernel or (rule and not case and self._kernel.explains(source, line, rule)):
                pass
            elif rule or signals or case or traces:
                case = fold(key, case, source, line)
            source.remember(line)
            if line.repeats > 1:
                self._repeat(source, line.repeats - 1, line)
        return case

    def _is_current(self, source: Source, line: Line) -> bool:
        """The same line again, once its incident is over, is a new failure."""
        if source.counted_in is None:
            return True
        case = self._ledger.cases.get(source.counted_in)
        return case is not None and not case.lapsed and not (case.kernel and line.time)

    def _repeat(self, source: Source, times: int, line: Line) -> None:
        """Whether repeats come as one line or several depends on where reads end, so they only ever count."""
        if times > 0 and source.counted_in and (case := self._ledger.cases.get(source.counted_in)):
            case.count += times
            case.last_seen = line.time or (self._ledger.now.wall if self._ledger.now else None)
            self._ledger.strike(case)
            if case.bad_losses:
                count_bad_loss(case, line.text, times, self._patterns)

    def _end(self, batch: Batch, now: Moment | None) -> None:
        origin, source = batch.origin, self._sources.get(batch.origin.source)
        if source is None or source.stream != batch.stream:
            return  # A rotated file has gone, and its successor goes on.
        if now is None:
            self._ledger.now = None
            self._read_cut_off(origin.source)
            if origin.workload == origin.source and not source.troubled:
                self._ledger.rosters.remove(origin.workload)
        if now is None or not source.troubled:
            self._sources.remove(origin.source)

    def _read_cut_off(self, name: str) -> None:
        if (source := self._sources.get(name)) and source.tracebacks.traces:
            self._folder.read_cut_off(self._run_key(source.origin, self._watch_of(source.origin.workload)), source)
            self._ledger.take_struck()
            self._sources.touch(name)
