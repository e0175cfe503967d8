"""Drives one follower by hand, with a made-up clock, over the real engine and state file."""

import os
from functools import cache

from logwatch.daemon.engine import Engine, WatchClock
from logwatch.daemon.intake import Intake
from logwatch.diagnose import Settings
from logwatch.model.batch import Attention, Selection
from logwatch.pipeline import compile_classifier
from logwatch.rulebook import load_rulebook
from logwatch.sources.files.discovery import Search
from logwatch.sources.files.follower import Follower, Requests
from logwatch.sources.files.table import SharedState
from logwatch.sources.files.watch import Watch
from logwatch.state.database import StateFile

EVERY_LINE = Selection((), Attention(), thinning=1, sample_bytes=1, sample_lines=1, opening_lines=1)


@cache
def _rules():
    rulebook = load_rulebook()
    return rulebook, compile_classifier(rulebook, EVERY_LINE)


class _RecordingEngine(Engine):
    def __init__(self):
        super().__init__(*_rules(), Settings(), WatchClock())
        self.batches = []

    def feed(self, stream, batch, now):
        self.batches.append(batch)
        for rule, times in stream.new_matches(batch):
            self.tally.counters["matches"][rule.category] += times


class Recording:
    """`lines` holds what has been read and not undone by a crash."""

    def __init__(self):
        self.engine, self.committed = _RecordingEngine(), []

    def new_sink(self):
        return Intake(self.engine)

    @property
    def batches(self):
        return self.committed + self.engine.batches

    @property
    def lines(self):
        return [line.text for batch in self.batches for line in batch.lines]

    def lines_of(self, name):
        return [line.text for batch in self.batches if batch.origin.source.endswith(name) for line in batch.lines]

    def gaps(self):
        return {reason: count for reason, count in self.engine.tally.counters["gaps"].items() if count}


class Tailing(Recording):
    def __init__(self, state_dir, pattern, inotify=True, from_end=False, **settings):
        super().__init__()
        self.state_dir, self.inotify = str(state_dir), inotify
        self.shared_settings = {key: settings.pop(key) for key in ("max_files", "max_descriptors") if key in settings}
        self.watch = Watch(str(pattern), **settings)
        self.now = 0.0
        self.start(from_end)
        self.settle()
        self.commit()

    def start(self, from_end=False):
        self.state, self.engine = StateFile(self.state_dir), _RecordingEngine()
        self.engine.restore(self.state.load())
        self.shared = SharedState("host", **self.shared_settings)
        down_since = self.engine.last_commit_wall
        self.follower = Follower(self.shared, self.new_sink, int((down_since - 2) * 1e9) if down_since else 0)
        if not self.inotify:
            self.follower.discovery.close()
        search = Search(self.watch, self.watch.glob.root, frozenset(), from_end, resumed=bool(down_since))
        self.requests = Requests([search], [(bookmark, self.watch) for bookmark in self.engine.streams.bookmarks()])

    def crash(self):
        for file in self.follower.table.by_stream.values():
            file.close()
        self.follower.discovery.close()
        self.state.close()
        self.engine.batches.clear()

    def stop(self):
        self.commit()
        self.crash()

    def commit(self):
        self.state.commit(self.engine.checkpoint((), force=True).changes)
        self.committed += self.engine.batches
        self.engine.batches.clear()

    def turn(self, seconds=0.0):
        self.now += seconds
        requests, self.requests = self.requests, Requests()
        return self.follower.turn(requests, self.now)

    def catch_up(self):
        for _ in range(10_000):
            if not self.turn():
                return
        raise AssertionError("the follower never comes to rest")

    def settle(self, seconds=3):
        """Let time pass, for polls and walks to come round."""
        for _ in range(int(seconds * 2)):
            self.turn(0.5)
            self.catch_up()

    def problems(self):
        refused = {os.path.basename(name): problem for name, (_, problem) in self.follower.admission.refused.items()}
        return refused | {os.path.basename(file.place.name): file.problem for file in self.follower.table.failing}
