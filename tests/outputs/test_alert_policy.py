"""What is sent when, on a simulated clock."""

import itertools
import json
import random
from pathlib import Path

import pytest

from logwatch.outputs.delivery import firing, outbox
from logwatch.outputs.delivery.digests import DigestOutbox
from logwatch.outputs.delivery.events import EventOutbox
from logwatch.outputs.delivery.firing import FiringOutbox
from logwatch.outputs.delivery.outbox import Answer
from tests.outputs.samples import oom, timeout, xid

START = 1_800_000_000.0
CLOSED = "2026-03-02T10:05:00.000Z"
DELIVERED, DOWN = Answer("delivered"), Answer("failed")


def alertmanager_outbox():
    return FiringOutbox("node-0")


KINDS = [EventOutbox, DigestOutbox, alertmanager_outbox]


class Run:
    """Drives an outbox as its channel does, with a state file to restart from."""

    def __init__(self, make):
        self.make, self.box, self.now, self.answer = make, make(), START, DELIVERED
        self.stored, self.attempts, self.sent = {}, [], []

    def offer(self, *incidents, routed=True):
        for incident in incidents:
            self.box.offer(incident, routed, self.now)
        self.commit()
        self.box.release()
        return self

    def commit(self):
        self.stored = {key: value for key, value in (self.stored | self.box.unsaved()).items() if value is not None}

    def restart(self, downtime=0):
        self.now += downtime
        self.box = self.make()
        self.box.restore(self.stored)

    def wait(self, seconds):
        end = self.now + seconds
        for _ in range(100_000):
            due = self.box.next_due()
            if due is None or due > end:
                self.now = end
                self.commit()
                return self
            self.now = max(self.now, due)
            if taken := self.box.take(self.now):
                self.attempts.append(self.now - START)
                if self.answer.outcome == "delivered":
                    self.sent.append((self.now - START, taken))
                self.box.answered(self.answer, self.now)
        raise AssertionError("the outbox is spinning")

    def events(self):
        return [[(notice.event, notice.incident.id) for notice in taken] for _, taken in self.sent]

    def firing(self):
        """The label sets that Alertmanager holds as firing."""
        latest = {str(each.labels): each for _, taken in self.sent for each in taken}
        return [each.labels for each in latest.values() if each.ends_at > self.now]


def crash(number, **changes):
    return oom(id=f"c{number}", **changes)


def job(number, **changes):
    return oom(id=f"j{number}", workload=f"slurm/{number}", job_id=str(number), **changes)


@pytest.mark.parametrize("make", KINDS)
class TestEveryOutbox:
    def test_nothing_leaves_before_it_is_committed(self, make):
        box = make()
        box.offer(oom(), True, START)
        assert not box.take(START + 60)
        box.release()
        assert box.take(START + 60)

    def test_unrouted_incidents_and_those_never_failed_are_not_sent(self, make):
        run = Run(make).offer(oom(), routed=False).offer(oom(id="b", status="recovered")).wait(600)
        assert (run.sent, run.stored) == ([], {})

    def test_a_cause_that_keeps_changing_delays_the_alert_only_so_long(self, make):
        run = Run(make)
        for rank in range(20):
            run.offer(oom(rank=rank, revision=rank)).wait(0.5)
        assert run.attempts[0] == outbox.MAX_SETTLING

    def test_an_alert_outlives_an_hour_of_outage_and_restarts(self, make):
        run = Run(make)
        run.answer = DOWN
        run.offer(oom()).wait(900).offer(oom(closed_at=CLOSED, revision=2)).wait(900)
        run.restart(downtime=300)
        run.wait(1500)
        run.answer = DELIVERED
        assert len(run.wait(outbox.MAX_BACKOFF).sent) == 1
        assert run.box.waiting() == []

    def test_retries_back_off(self, make):
        run = Run(make)
        run.answer = DOWN
        gaps = [later - earlier for earlier, later in itertools.pairwise(run.offer(oom()).wait(600).attempts)]
        assert gaps[0] <= 1
        assert all(outbox.MAX_BACKOFF / 2 - 0.001 <= gap <= outbox.MAX_BACKOFF + 0.001 for gap in gaps[5:])

    @pytest.mark.parametrize("hurry", [False, True])
    def test_retry_after_is_obeyed_even_when_stopping(self, make, hurry):
        run = Run(make)
        run.answer, run.box.hurry = Answer("failed", retry_after=120), hurry
        first, second = run.offer(oom()).wait(200).attempts
        assert 120 <= second - first <= 121

    def test_a_refusal_is_not_retried_and_does_not_block_the_next_alert(self, make):
        run = Run(make)
        run.answer = Answer("rejected")
        assert len(run.offer(oom()).wait(50).attempts) == 1
        run.answer = DELIVERED
        assert len(run.offer(xid()).wait(5).sent) == 1

    def test_a_full_queue_drops_the_oldest_that_is_not_critical(self, make):
        run = Run(make).offer(xid())
        for number in range(outbox.CAPACITY + 4):
            run.now += 0.001
            run.box.offer(job(number), True, run.now)
        run.commit()
        assert {each.key for each in run.box.waiting()} == {"x1", *(f"j{n}" for n in range(5, outbox.CAPACITY + 4))}
        assert run.box.dropped == {"overflow": 5}

    def test_after_a_day_only_critical_alerts_are_still_worth_sending(self, make):
        run = Run(make).offer(oom(), xid())
        run.restart(downtime=outbox.MAX_AGE + 1)
        [(_, taken)] = run.wait(30).sent
        assert len(taken) == 1
        assert "gpu_hardware" in str(taken)
        assert run.box.dropped == {"expired": 1}

    def test_stopping_sends_at_once(self, make):
        run = Run(make).offer(timeout())
        run.box.hurry = True
        assert run.box.is_pressing()
        assert run.wait(0).attempts == [0]
        assert not run.box.is_pressing()

    def test_a_damaged_record_is_dropped_and_the_rest_are_sent(self, make):
        run = Run(make).offer(job(1), job(2))
        run.stored[next(key for key in run.stored if key.endswith("j1"))] = b'{"torn'
        run.restart()
        assert [len(taken) for _, taken in run.wait(30).sent] == [1]
        assert not any(key.endswith("j1") for key in run.stored)

    @pytest.mark.parametrize("seed", range(10))
    def test_whatever_happens_every_failure_arrives_and_the_outbox_comes_to_rest(self, make, seed):
        rng, run, latest = random.Random(seed), Run(make), {}
        for revision in range(120):
            key = f"i{rng.randrange(12)}"
            status = "recovered" if key in latest and rng.random() < 0.2 else "failed"
            latest[key] = rng.choice([oom, timeout])(id=key, revision=revision, status=status)
            run.answer = rng.choice([DELIVERED, DOWN])
            run.offer(latest[key]).wait(rng.choice([0, 1, 5, 100]))
            if rng.random() < 0.1:
                run.restart(downtime=rng.choice([0, 100]))
        run.answer = DELIVERED
        run.wait(3600)
        expected = {key: each.category for key, each in latest.items() if each.status == "failed"}
        if make is alertmanager_outbox:
            assert sorted((each["incident_id"], each["category"]) for each in run.firing()) == sorted(expected.items())
        else:
            heard = {notice.incident.id: notice.incident for _, taken in run.sent for notice in taken}
            assert {key: each.category for key, each in heard.items() if each.status == "failed"} == expected
        assert run.box.waiting() == []


@pytest.mark.parametrize(("kind", "make"), list(zip(["webhook", "slack", "alertmanager"], KINDS, strict=True)))
def test_what_the_first_release_stored_loads_whole_and_nothing_is_sent_twice(kind, make):
    # Release 0.1.0 wrote these records, having delivered `a1` and `x1` but not `unsent`.
    released = json.loads(Path(__file__).with_name("released_outboxes.json").read_text())[kind]
    run = Run(make)
    run.stored = {key: json.dumps(record).encode() for key, record in released.items()}
    run.restart(downtime=60)
    run.commit()
    assert run.stored.keys() == released.keys()
    run.offer(oom(revision=2, count=99), xid(revision=2, count=99)).wait(60)
    if kind == "alertmanager":
        assert sorted(map(str, run.firing())) == sorted(str(record["labels"]) for record in released.values())
    else:
        assert run.events() == [[("failed", "unsent")]]


@pytest.mark.parametrize("make", [EventOutbox, DigestOutbox])
class TestMessages:
    def test_a_cascade_is_one_message_that_holds_its_cause(self, make):
        run = Run(make).offer(timeout()).wait(3).offer(oom(revision=2)).wait(60)
        run.offer(oom(revision=3, count=9000)).offer(oom(revision=4, closed_at=CLOSED)).wait(600)
        [(_, [notice])] = run.sent
        assert (notice.event, notice.incident.rule, notice.incident.rank) == ("failed", "cuda.out_of_memory", 2)

    @pytest.mark.parametrize(
        ("change", "event"),
        [
            ({"category": "device_assert"}, "revised"),
            ({"blame": "hardware"}, "revised"),
            ({"rank": 3}, "revised"),
            ({"status": "recovered"}, "recovered"),
            ({"rank": None}, None),
            ({"location": "model.py:3", "ranks": (1, 2), "line": "other words"}, None),
            ({"closed_at": CLOSED}, None),
        ],
    )
    def test_follow_ups_across_a_restart(self, make, change, event):
        run = Run(make).offer(oom()).wait(10)
        run.restart()
        # Whoever heard of the failure hears the rest, even if the routes would now choose others.
        run.offer(oom(revision=2, **change), routed=False).wait(600)
        assert run.events() == [[("failed", "a1")], *([[(event, "a1")]] if event else [])]

    @pytest.mark.parametrize(("incident", "messages"), [(timeout, 2), (oom, 1)])
    def test_a_rank_found_late_is_news_only_of_a_timeout(self, make, incident, messages):
        run = Run(make).offer(incident(rank=None)).wait(10).offer(incident(rank=5, revision=2)).wait(600)
        assert len(run.sent) == messages

    def test_a_revision_during_a_request_is_not_lost(self, make):
        run = Run(make).offer(timeout())
        run.box.take(START + 5)
        run.offer(oom(revision=2), routed=False)
        run.box.answered(DELIVERED, START + 5)
        assert run.wait(60).events() == [[("revised", "a1")]]

    def test_only_programs_hear_that_hardware_was_cleared(self, make):
        run = Run(make).offer(xid()).wait(10).offer(xid(revision=2, closed_at=CLOSED)).wait(60)
        assert run.events()[1:] == ([[("cleared", "x1")]] if make is EventOutbox else [])


class TestDigests:
    def test_a_few_failures_each_get_a_message_a_second_apart(self):
        run = Run(DigestOutbox).offer(job(1), job(2), job(3)).wait(60)
        assert run.attempts == [2, 3, 4]

    def test_many_failures_at_once_are_one_digest(self):
        run = Run(DigestOutbox)
        for number in range(300):
            run.offer(job(number)).wait(0.005)
        assert [len(taken) for _, taken in run.wait(600).sent] == [300]

    def test_a_steady_trickle_is_held_to_two_messages_a_minute(self):
        run = Run(DigestOutbox)
        for number in range(360):
            run.offer(job(number)).wait(10)
        run.wait(60)
        assert sum(len(taken) for _, taken in run.sent) == 360
        assert len(run.sent) <= 10 + 2 * 61

    def test_a_crash_loop_gets_ever_rarer_digests_and_delays_nothing_else(self):
        run = Run(DigestOutbox)
        for number in range(360):
            run.offer(crash(number, workload=f"k8s/ml/train-{number}")).wait(10)
        assert [len(taken) for _, taken in run.sent] == [1, 1, 3, 6, 12, 24, 48, 96]
        assert run.offer(xid()).wait(2).events()[-1] == [("failed", "x1")]
        assert sum(len(taken) for _, taken in run.wait(1800).sent) == 361

    def test_an_hour_of_peace_ends_a_crash_loop(self):
        run = Run(DigestOutbox)
        for number in range(9):
            run.offer(crash(number)).wait(40)
        [notice] = run.wait(7200).offer(crash(99)).wait(2).sent[-1][1]
        assert (notice.incident.id, notice.repeated) == ("c99", False)

    def test_stopping_sends_all_that_waits_as_one_message(self):
        run = Run(DigestOutbox).offer(job(1), job(2))
        run.box.hurry = True
        assert run.wait(0).events() == [[("failed", "j1"), ("failed", "j2")]]


class TestAlertmanager:
    @pytest.fixture
    def run(self):
        return Run(alertmanager_outbox)

    def test_an_open_incident_is_resent_each_minute_with_one_start(self, run):
        run.offer(oom()).wait(7200)
        assert {later - earlier for earlier, later in itertools.pairwise(run.attempts)} == {firing.RESEND}
        assert {each.starts_at for _, [each] in run.sent} == {START + 2}
        assert len(run.firing()) == 1

    def test_a_closed_incident_is_held_then_forgotten(self, run):
        run.offer(oom()).wait(100).offer(oom(revision=2, closed_at=CLOSED))
        assert run.wait(firing.HOLD["cause"] - 1).firing()
        assert not run.wait(2).firing()
        assert run.wait(firing.RESEND).stored == {}

    def test_the_hold_starts_when_alertmanager_is_back(self, run):
        run.answer = DOWN
        run.offer(oom(closed_at=CLOSED)).wait(3600)
        run.answer = DELIVERED
        assert run.wait(firing.HOLD["cause"] - 1).firing()

    @pytest.mark.parametrize("role", ["cause", "generic"])
    def test_a_cause_outlasts_a_symptom_that_comes_ten_minutes_later(self, run, role):
        run.offer(oom(role=role, closed_at=CLOSED)).wait(630).offer(timeout(id="b", closed_at=CLOSED))
        seen = {tuple(each["role"] for each in run.wait(10).firing()) for _ in range(300)}
        assert seen == {(role, "symptom"), (role,), ()}

    def test_recovery_resolves_at_once_and_is_repeated(self, run):
        run.offer(oom()).wait(100).offer(oom(revision=2, status="recovered"))
        assert not run.wait(1).firing()
        ends = [each.ends_at for when, [each] in run.wait(3600).sent if when >= 100]
        assert ends == [START + 100] * 5
        assert run.stored == {}

    def test_labels_are_frozen_and_annotations_are_not(self, run):
        run.offer(oom(host=None)).wait(10).offer(oom(revision=2, rank=7)).wait(3)
        (_, [first]), (_, [second]) = run.sent
        assert second.labels == first.labels
        assert (second.annotations["rank"], second.annotations["revision"]) == ("7", "2")

    @pytest.mark.parametrize("change", [{"category": "storage"}, {"blame": "hardware"}, {"role": "cause"}])
    def test_a_new_cause_ends_the_alert_and_raises_its_successor_in_one_request(self, run, change):
        run.offer(timeout()).wait(10).offer(timeout(revision=2, **change)).wait(1)
        [labels] = run.firing()
        assert labels.items() >= change.items()
        assert [len(taken) for _, taken in run.sent] == [1, 2]

    def test_hardware_fires_for_days_until_it_is_cleared(self, run):
        run.offer(xid()).wait(2 * 86400)
        run.restart(downtime=3 * 3600)
        assert run.firing()
        run.wait(100).offer(xid(revision=2, closed_at=CLOSED))
        assert not run.wait(5).firing()

    def test_stopping_resolves_nothing(self, run):
        run.offer(xid(), oom()).wait(10).offer(xid(revision=2, closed_at=CLOSED), oom(revision=2, closed_at=CLOSED))
        run.box.hurry = True
        assert not run.box.is_pressing()
        run.wait(1).restart(downtime=900)
        assert len(run.firing()) == 2

    def test_hardware_that_was_cleared_during_an_outage_still_notifies(self, run):
        run.answer = DOWN
        run.offer(xid()).wait(100).offer(xid(revision=2, closed_at=CLOSED)).wait(100)
        run.answer = DELIVERED
        assert run.wait(600).firing()

    def test_a_restart_resends_at_once(self, run):
        run.offer(oom()).wait(10).restart()
        assert run.wait(1).attempts == [2, 10]
