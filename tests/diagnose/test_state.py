"""Unfinished lines, stops and restarts, ids that survive replay, and state that stays small."""

import pytest

from logwatch.model.batch import Origin
from tests.diagnose import logs
from tests.diagnose.logs import ILLEGAL, OOM, PEER_GONE, assertion, steps, timeout, traceback
from tests.diagnose.rig import JOB, Rig


def test_an_unfinished_line_gets_its_numbers_when_it_ends():
    rig = Rig().write(OOM[:70]).go_quiet().write(OOM[70:] + "\n")
    assert (rig.only.line, rig.only.count, rig.only.fields["shortage"]) == (OOM, 1, "too_large")


def test_an_unfinished_line_that_turns_out_to_say_more_is_one_line():
    head, tail = traceback(ILLEGAL).split("an illegal")
    rig = Rig().write(head).go_quiet()
    assert rig.incidents == []
    incident = rig.write("an illegal" + tail).only
    assert (incident.status, incident.line, incident.count) == ("failed", ILLEGAL, 1)
    assert incident.location == "/app/model.py:88 in forward"


def test_ids_differ_between_hosts_and_workloads():
    rigs = [
        Rig(host="a").write(ILLEGAL + "\n"),
        Rig(host="b").write(ILLEGAL + "\n"),
        Rig(host="a").write(ILLEGAL + "\n", Origin("job.log", "other")),
    ]
    assert len({rig.only.id for rig in rigs}) == 3


def test_a_pending_error_is_settled_after_a_restart():
    rig = Rig().write(OOM + "\n").wait(30).restart()
    assert rig.wait(25).only.status == "pending"
    assert rig.wait(10).only.status == "failed"


def test_a_stop_closes_nothing_and_the_rest_of_the_cascade_still_joins():
    rig = Rig().write(traceback(PEER_GONE, 0)).stop().restart()
    incident = rig.write(traceback(OOM, 1) + timeout(2)).only
    assert incident.category == "gpu_oom"
    assert [each.closed_at for each in rig.history] == [None, None]


def test_a_stall_stays_open_across_a_stop_and_can_still_recover():
    rig = Rig(writer="alive").train(201, 206).wait(150).stop().restart().wait(60)
    assert (rig.only.category, rig.only.status, rig.only.closed_at) == ("stall", "failed", None)
    assert rig.train(207, 208).only.status == "recovered"


def test_steps_that_were_made_while_we_were_down_end_a_stall():
    rig = Rig(writer="alive").train(201, 206).wait(150).restart()
    assert rig.write(steps(207, 300), backlog=True).only.status == "recovered"


def test_a_count_that_rises_after_the_close_is_published_after_a_restart():
    rig = Rig().write(traceback(OOM, 0)).wait(1000, step=10).write(timeout(1)).restart().wait(11)
    assert (rig.only.closed_by, rig.only.count) == ("quiet", 2)


@pytest.mark.parametrize(
    ("text", "status"),
    [(OOM + "\n", "failed"), (OOM + "\n" + logs.chatter(20), "pending"), (logs.OPTIONAL_IMPORT, "pending")],
)
def test_a_stop_settles_a_pending_error_only_if_it_is_the_last_thing_in_the_log(text, status):
    rig = Rig().write(text)
    rig.diagnoser.suspend(rig.now)
    assert rig.drain().only.status == status


def test_a_late_flush_does_not_keep_a_stop_from_settling_an_uncaught_exception():
    rig = Rig().train(1, 3).write(traceback("ValueError: bad sample")).wait(2).write(steps(4, 20))
    rig.diagnoser.suspend(rig.now)
    assert rig.drain().only.status == "failed"


def stored(rig):
    rig.commit()
    return sum(map(len, rig.records.values()))


HOSTILE = {
    "asserts": lambda n: assertion(n) + assertion(n).replace("250", "251"),
    "speakers": lambda n: f"(Actor pid={n}) Traceback (most recent call last):\n",
    "ranks": lambda n: f"[rank{n % 1000}]: {PEER_GONE}\n",
    "frames": lambda n: f'  File "/app/{n}.py", line 1, in f\n',
    "loops": lambda n: f"{OOM}\nstep 1/{n}\n",
    "GPUs": lambda n: f"NVRM: GPU at PCI:0000:{n % 256:02x}:{n // 256 % 256:02x}: GPU-{'0' * 36}\n",
}


@pytest.mark.parametrize("line", HOSTILE.values(), ids=HOSTILE)
def test_state_stops_growing(line):
    rig = Rig()
    early = stored(rig.write("".join(map(line, range(10_000, 45_000)))))
    assert stored(rig.write("".join(map(line, range(45_000, 65_000))))) < 1.2 * early + 4096 < 2_500_000


def test_a_quiet_workload_is_forgotten():
    rig = Rig().train(1, 5).write(traceback(OOM), ended=True).wait(90_000, step=100)
    rig.commit()
    assert [key for key in rig.records if not key.startswith("log/")] == []
    assert rig.only.workload == JOB.workload
