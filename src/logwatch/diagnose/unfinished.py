"""Reads text that may or may not go on: a last line with no terminator, or a traceback with no exception.

A job that is killed leaves such text, so it cannot wait for ever. But a job that merely pauses leaves it too, and the
result must then be what `scan` gives for the whole. So it is read provisionally: we copy what it may change, and read
it as if the log ended there. When more comes we go back to the copies, read the new text, and then whatever is still
unfinished. An incident that has been published meanwhile keeps its id.
"""

from collections.abc import Iterator, Sequence
from copy import copy, deepcopy

from msgspec.structs import replace

from logwatch.diagnose.entities.incident import IncidentState, Subject
from logwatch.diagnose.entities.log import LogContext
from logwatch.diagnose.entities.provisional import Provisional, SavedSubject
from logwatch.diagnose.entities.run import RunState
from logwatch.diagnose.incidents import lifecycle
from logwatch.diagnose.lines import LineReader
from logwatch.diagnose.nodes.kernel import KernelReader
from logwatch.diagnose.runs import boundaries
from logwatch.diagnose.store import Store
from logwatch.model.batch import Batch, Line, Origin
from logwatch.model.run import RunKey


class UnfinishedReader:
    def __init__(self, store: Store, lines: LineReader, kernel: KernelReader) -> None:
        self._store, self._lines, self._kernel = store, lines, kernel

    def read(self, run: RunState | None, batch: Batch, arrived: float | None) -> None:
        """Read a batch's whole lines for good, and its unfinished ones provisionally."""
        store, name, key = self._store, batch.origin.source, _key(run, batch.origin)
        earlier = store.provisional.get(key)
        if earlier and batch.lines and batch.unfinished is None and name in earlier.lines:
            self.make_final(key)  # Another stream has taken this name, and knows nothing of those lines.
            earlier = None
        if earlier is None and batch.unfinished is None:
            if batch.lines or batch.rewritten:
                self._lines.read(run, self._lines.log_of(batch), batch.lines, arrived)
            return
        if earlier and not batch.lines and _says_nothing_new(batch, earlier):
            return
        onsets = store.onsets
        undone = self._undo(key, run)
        lines, cut_off = (dict(earlier.lines), earlier.cut_off) if earlier and undone is not None else ({}, [])
        log = self._lines.log_of(batch)
        self._lines.read(run, log, _without_those_read(log, batch), arrived)
        if batch.unfinished is not None:
            lines[name] = tuple(line for line in batch.unfinished if line.text not in log.read_unfinished)
        self._read_provisionally(key, run, Provisional(lines, cut_off), arrived)
        self._match_up(undone or [], onsets)

    def read_cut_off(self, run: RunState, log: LogContext) -> None:
        """A log has gone silent, perhaps in the middle of a traceback."""
        store, name, key = self._store, log.origin.source, run.id.key
        earlier = store.provisional.get(key)
        if log.tracebacks.unfinished() is None:
            return
        onsets = store.onsets
        undone = self._undo(key, run)
        lines, cut_off = (earlier.lines, earlier.cut_off) if earlier and undone is not None else ({}, [])
        self._read_provisionally(key, run, Provisional(lines, [*cut_off, name]), None)
        self._match_up(undone or [], onsets)

    def make_final(self, key: RunKey) -> None:
        """Let the provisional reading stand, whatever else may come."""
        store = self._store
        if (provisional := store.provisional.get(key)) is None:
            return
        store.provisional.remove(key)
        for name, lines in provisional.lines.items():
            if log := store.logs.get(name):
                log.read_unfinished = [line.text for line in lines]
                store.logs.touch(name)
        for incident in provisional.incidents:
            if incident.provisional:
                incident.provisional = False
                store.touch(incident)

    def _read_provisionally(
        self, key: RunKey, run: RunState | None, provisional: Provisional, arrived: float | None
    ) -> None:
        store = self._store
        provisional.lines = {name: lines for name, lines in provisional.lines.items() if self._matter(run, name, lines)}
        provisional.cut_off = [
            name
            for name in dict.fromkeys(provisional.cut_off)
            if (log := store.logs.get(name)) and (name in provisional.lines or log.tracebacks.unfinished())
        ]
        logs = [store.logs.rows[name] for name in dict.fromkeys([*provisional.lines, *provisional.cut_off])]
        if not logs:
            return
        current = {subject: store.incidents.get(subject) for subject in self._subjects(run, logs, provisional)}
        provisional.run_before, provisional.logs_before = run.id if run else None, deepcopy(logs)
        if run:
            provisional.facts_before = replace(run.facts, training=copy(run.facts.training))
        provisional.survived_before = list(map(copy, store.survived.get(key) or ()))
        provisional.subjects = [SavedSubject(subject, deepcopy(incident)) for subject, incident in current.items()]
        onsets = store.onsets
        for log in logs:
            self._lines.read(run, log, provisional.lines.get(log.origin.source, ()), arrived)
            if run and log.origin.source in provisional.cut_off:
                self._lines.read_cut_off(run, log)
        opened = self._opened_since(onsets)
        for incident in opened:
            incident.provisional = True
        provisional.incidents = [*filter(None, current.values()), *opened]
        store.provisional.put(key, provisional)
        for saved in provisional.subjects:
            saved.after = self._current_onset(saved.subject)

    def _current_onset(self, subject: Subject) -> int | None:
        incident = self._store.incidents.get(subject)
        return incident.onset if incident else None

    def _matter(self, run: RunState | None, name: str, lines: Sequence[Line]) -> bool:
        """A progress bar is nearly always unfinished, and in a healthy log it changes nothing."""
        log = self._store.logs.get(name)
        if log is None or not lines:
            return False
        return bool((run and run.incident) or log.tracebacks.traces or any(each.rule or each.signals for each in lines))

    def _subjects(self, run: RunState | None, logs: list[LogContext], provisional: Provisional) -> Iterator[Subject]:
        """Those whose incidents the unfinished lines may change."""
        if run:
            yield run.id.key
        for log in logs:
            if log.last_device:
                yield log.last_device
            for line in provisional.lines.get(log.origin.source, ()):
                if line.rule:
                    yield self._kernel.device_of(log, line, line.rule)

    def _undo(self, key: RunKey, run: RunState | None) -> list[IncidentState] | None:
        """Go back to the copies, and return the incidents that had been opened. Return None if that is too late."""
        store = self._store
        if (provisional := store.provisional.get(key)) is None:
            return []
        if any(saved.after != self._current_onset(saved.subject) for saved in provisional.subjects):
            self._keep_incidents(key, provisional)  # Something other than the text, such as a timer, has ended one.
            return None
        store.provisional.remove(key)
        undone = {incident.onset: incident for incident in provisional.incidents}
        for incident in undone.values():
            store.unpublished.pop(incident.id, None)
            if store.incidents.get(incident.subject) is incident:
                store.detach(incident.subject)
        if run and provisional.run_before:
            boundaries.return_to(store, run, provisional.run_before, provisional.facts_before)
        self._restore_survived(key, provisional.survived_before)
        for log in provisional.logs_before:
            store.logs.put(log.origin.source, log)
        for before in filter(None, (saved.before for saved in provisional.subjects)):
            store.attach(before)
            changed = undone.pop(before.onset)
            before.error_at, before.moves = changed.error_at, changed.moves
            lifecycle.take_over(store, before, changed)
        return list(undone.values())

    def _keep_incidents(self, key: RunKey, provisional: Provisional) -> None:
        """An error that has been read must not count again. A log that showed none can still go back."""
        opened = any(incident.provisional for incident in provisional.incidents)
        for log in provisional.logs_before:
            name = log.origin.source
            if not any(line.rule for line in provisional.lines.get(name, ())) and not opened:
                self._store.logs.put(name, log)
                provisional.lines.pop(name, None)
        self.make_final(key)

    def _restore_survived(self, key: RunKey, survived: list[IncidentState]) -> None:
        store = self._store
        current = {each.onset: each for each in store.survived.get(key) or ()}
        for before in survived:
            if known := current.get(before.onset):  # It may have taken over a published id since it was copied.
                before.id, before.publication, before.first_seen = known.id, known.publication, known.first_seen
        if survived:
            store.survived.put(key, survived)
            store.recount_later(key)
        else:
            store.survived.remove(key)
        store.unpublished.update({each.id: each for each in survived if each.id in store.unpublished})

    def _match_up(self, undone: list[IncidentState], onsets: int) -> None:
        """Give the ids that readers know to the incidents that the text has opened this time round."""
        opened = self._opened_since(onsets)
        for old in undone:
            if not old.publication.revision:
                continue
            if opened:
                new = next((each for each in opened if each.id == old.id), opened[0])
                opened.remove(new)
                lifecycle.take_over(self._store, new, old)
            else:
                old.signature = ""  # The rest of the text has shown that it was no error, so nothing can repeat it.
                lifecycle.apply(self._store, old, "recovery")

    def _opened_since(self, onsets: int) -> list[IncidentState]:
        if self._store.onsets == onsets:
            return []
        return [incident for incident in self._store.unpublished.values() if incident.onset > onsets]


def _key(run: RunState | None, origin: Origin) -> RunKey:
    return run.id.key if run else (*origin.key, 0)


def _says_nothing_new(batch: Batch, provisional: Provisional) -> bool:
    known = provisional.lines.get(batch.origin.source, ())
    return batch.unfinished is None or [line.text for line in batch.unfinished] == [line.text for line in known]


def _without_those_read(log: LogContext, batch: Batch) -> Sequence[Line]:
    """The batch's lines, less those whose provisional reading was made final."""
    if not log.read_unfinished or batch.unfinished is None:
        return batch.lines
    lines = []
    for line in batch.lines:
        if line.text in log.read_unfinished:
            log.read_unfinished.remove(line.text)
            line = replace(line, index=line.index + 1, repeats=line.repeats - 1)
        if line.repeats:
            lines.append(line)
    still_unfinished = {line.text for line in batch.unfinished}
    log.read_unfinished = [text for text in log.read_unfinished if text in still_unfinished]
    return lines
