"""Whatever happens in whatever order, what readers are told of an incident makes sense as a sequence."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tests.diagnose import logs
from tests.diagnose.logs import ECC, OOM, PEER_GONE, steps, timeout, traceback
from tests.diagnose.rig import KMSG, Rig
from tests.diagnose.scenarios import ERR, OFF_THE_BUS, OUT, attempt

ERRORS = [
    OOM + "\n",
    traceback(OOM, 1),
    traceback(ECC, 2),
    traceback(PEER_GONE, 0),
    "ERROR:root:bad batch\n" + traceback("ValueError: bad sample", top="step"),
    timeout(3),
    logs.torchrun_report(1),
    logs.OPTIONAL_IMPORT,
    logs.LAUNCH,
]
LOGS = st.sampled_from([OUT, ERR, attempt(0), attempt(1)])
STATUSES_AFTER = {"pending": {"pending", "failed", "recovered"}, "failed": {"failed", "recovered"}}


class Lifecycle(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.rig = Rig(host="node1", writer="alive").boot("0")
        self.step = self.boots = self.checked = 0
        self.told = {}

    def open_ids(self):
        return {each.id for each in self.rig.incidents if each.status == "failed" and not each.closed_at}

    @rule(text=st.sampled_from(ERRORS), log=LOGS)
    def error(self, text, log):
        self.rig.write(text, log)

    @rule(count=st.integers(1, 5), log=LOGS)
    def train(self, count, log):
        for self.step in range(self.step + 1, self.step + count + 1):  # noqa: B020
            self.rig.wait(1).write(steps(self.step, self.step), log)

    @rule()
    def gpu_breaks(self):
        self.rig.write(OFF_THE_BUS, KMSG)
        assert any(each.run_id is None and not each.closed_at for each in self.rig.incidents)

    @rule(seconds=st.sampled_from([1, 20, 100, 1000, 90_000]))
    def wait(self, seconds):
        broken = [each.id for each in self.rig.incidents if each.run_id is None and not each.closed_at]
        self.rig.wait(seconds, step=seconds / 10)
        assert set(broken) <= self.open_ids()

    @rule(state=st.sampled_from(["alive", "gone", "unknown"]))
    def writer(self, state):
        self.rig.writer_is(state)

    @rule(log=LOGS)
    def truncate(self, log):
        self.rig.truncate(log)

    @rule(gently=st.booleans())
    def restart(self, gently):
        before = self.open_ids()
        if gently:
            self.rig.stop()
        revisions = [each.revision for each in self.rig.incidents]
        self.rig.restart().stop() if gently else self.rig.restart().drain()
        assert before <= self.open_ids()
        assert [each.revision for each in self.rig.incidents] == revisions

    @rule()
    def reboot(self):
        self.boots += 1
        self.rig.boot(str(self.boots))
        assert all(each.closed_at for each in self.rig.incidents if each.run_id is None)

    @precondition(lambda self: self.rig.incidents)
    @rule(choice=st.integers(0, 100))
    def acknowledge(self, choice):
        incident, before = self.rig.incidents[choice % len(self.rig.incidents)], self.open_ids()
        assert self.rig.acknowledge(incident).acknowledged == (incident.id in before)
        assert self.open_ids() == before - {incident.id}

    @invariant()
    def each_revision_follows_from_the_last(self):
        for incident in self.rig.history[self.checked :]:
            assert (incident.closed_at is None) == (incident.closed_by is None)
            assert incident.closed_at or incident.status != "recovered"
            if last := self.told.get(incident.id):
                assert incident.status in STATUSES_AFTER.get(last.status, {"recovered"})
                assert incident.closed_at or not last.closed_at
                changed = (incident.status, incident.rule, incident.action) != (last.status, last.rule, last.action)
                assert incident.revision >= last.revision + changed
                assert (incident.run_id, incident.first_seen) == (last.run_id, last.first_seen)
                assert incident.count >= last.count
            self.told[incident.id] = incident
        self.checked = len(self.rig.history)

    @invariant()
    def a_run_has_one_open_incident(self):
        runs = [each.run_id for each in self.rig.incidents if each.run_id and not each.closed_at]
        assert len(runs) == len(set(runs))

    def teardown(self):
        self.rig.finish()
        self.each_revision_follows_from_the_last()
        assert all(each.closed_at for each in self.rig.incidents if each.run_id)


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(stateful_step_count=25)
