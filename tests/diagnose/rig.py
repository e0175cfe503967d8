"""Drives the real pipeline and diagnoser from text, with a clock that the test turns."""

from functools import cache

from logwatch.diagnose import Diagnoser, Settings
from logwatch.model.batch import Origin
from logwatch.model.clock import Moment
from logwatch.model.observation import Boot, JobEnded, JobStarted, WriterSeen
from logwatch.parse.signals import selection_for
from logwatch.pipeline import Stream, Workspace, compile_classifier
from logwatch.rulebook import load_rulebook
from logwatch.state.diagnosis import StoredDiagnosis

START = 1_750_000_000.0  # 2025-06-15T15:06:40Z
JOB = Origin("job.log", "job.log")
KMSG = Origin("/dev/kmsg", "node/node1", host="node1", trust="kernel")


@cache
def machinery(rules=None):
    rulebook = load_rulebook([("site.yaml", rules.encode())] if rules else [])
    return rulebook, compile_classifier(rulebook, selection_for(rulebook)), Workspace()


class Rig:
    def __init__(self, live=True, writer="unknown", rules=None, **settings):
        self.rulebook, self.classifier, self.workspace = machinery(rules)
        self.settings = Settings(**settings)
        self.diagnoser = Diagnoser(self.rulebook, self.settings)
        self.live, self.writer = live, writer
        self.elapsed = 0.0
        self.streams, self.records, self.latest, self.history = {}, {}, {}, []
        self.verdicts = []
        self.opened = 0

    @property
    def now(self):
        return Moment(START + self.elapsed, self.elapsed) if self.live else None

    def write(self, text, origin=JOB, piece=1 << 16, backlog=False, ended=False, restarts=False):
        data = text.encode()
        stream = self.streams.get(origin.source) or self.reopen(origin, rewritten=False)
        for start in range(0, len(data), piece):
            self._feed(stream, data[start : start + piece], backlog, False, start + piece >= len(data))
            if restarts:
                self.restart()
        if ended:
            self._feed(self.streams.pop(origin.source), b"", backlog, True, False)
        return self

    def go_quiet(self, origin=JOB, backlog=False):
        batch = self.streams[origin.source].quiet_batch(self.classifier, self.workspace, backlog)
        self.diagnoser.observe(batch, self.now)
        return self.drain()

    def truncate(self, origin=JOB):
        self.reopen(origin)
        return self

    def announce(self, origin=JOB, details=None):
        self.diagnoser.observe(JobStarted(origin, details), self.now)
        return self

    def end(self, origin, details, end):
        self.diagnoser.observe(JobEnded(origin, details, end), self.now)
        return self.drain()

    def writer_is(self, state):
        self.writer = state
        return self

    def boot(self, boot_id):
        self.diagnoser.observe(Boot(boot_id), self.now)
        return self.drain()

    def acknowledge(self, incident=None):
        """By default the latest incident. `acknowledged` says whether that closed it."""
        self.acknowledged = self.diagnoser.acknowledge((incident or self.incidents[-1]).id, self.now)
        return self.drain()

    def stop(self):
        """As at SIGTERM."""
        self.diagnoser.suspend(self.now)
        return self.drain()

    def reopen(self, origin=JOB, rewritten=True):
        self.opened += 1
        stream = self.streams[origin.source] = Stream(self.opened, origin)
        stream.rewritten = rewritten
        return stream

    def wait(self, seconds, blind=(), step=0.5):
        for _ in range(int(seconds / step)):
            self.elapsed += step
            self.diagnoser.tick(self.now, blind)
            for workload in self.diagnoser.writers_wanted():
                self.diagnoser.observe(WriterSeen(workload, self.writer), self.now)
            self.drain()
        return self

    def train(self, first, last, seconds=1.0, form="step {} | loss 2.5", every=1):
        for step in range(first, last + 1, every):
            self.wait(seconds).write(form.format(step) + "\n")
        return self

    def restart(self):
        """As after kill -9: nothing is left but the committed records."""
        self.commit()
        return self.restore(self.records)

    def restore(self, records):
        self.diagnoser, self.records = Diagnoser(self.rulebook, self.settings), records
        StoredDiagnosis(self.diagnoser).restore(records)
        return self

    def commit(self):
        for key, record in StoredDiagnosis(self.diagnoser).unsaved().items():
            if record is None:
                del self.records[key]
            else:
                self.records[key] = record

    def finish(self):
        self.diagnoser.finish(self.now)
        return self.drain()

    def drain(self):
        for incident in self.diagnoser.drain():
            self.latest[incident.id] = incident
            self.history.append(incident)
        self.verdicts += self.diagnoser.drain_runs()
        return self

    @property
    def runs(self):
        """The latest verdict on each run that has had one."""
        return list({run.id: run for run in self.verdicts}.values())

    @property
    def incidents(self):
        return list(self.latest.values())

    @property
    def only(self):
        (incident,) = self.incidents
        return incident

    @property
    def ever_failed(self):
        return any(incident.status == "failed" for incident in self.history)

    def _feed(self, stream, data, backlog, ended, last):
        self.workspace.block.space[: len(data)] = data
        stream.prepare(self.classifier, self.workspace, len(data), ended)
        batch = stream.batch(self.classifier, self.workspace, len(data), ended, backlog, self.live and last)
        self.diagnoser.observe(batch, self.now)
        self.drain()


def scan(*files):
    """Every incident, recovered ones too. A file is its text, or its text and origin."""
    rig = Rig(live=False)
    for file in files:
        text, origin = (file, JOB) if isinstance(file, str) else file
        rig.write(text, origin, ended=True)
    return rig.finish().incidents


def verdicts(*files):
    return [(incident.status, incident.category) for incident in scan(*files)]


def failure(*files):
    (incident,) = (incident for incident in scan(*files) if incident.status == "failed")
    return incident
