"""The same verdicts however the bytes arrive, ids that survive replay, and state that stays small."""

import random

import msgspec
import pytest

from logwatch.model.batch import Origin
from tests.diagnose import logs
from tests.diagnose.logs import ILLEGAL, OOM, PEER_GONE, assertion, interleaved, steps, timeout, traceback
from tests.diagnose.rig import JOB, Rig

PIECES = [
    logs.OPTIONAL_IMPORT,
    logs.LAUNCH,
    logs.TIME_LIMIT,
    logs.chatter(40),
    logs.torchrun_report(2, -11),
    logs.nccl_init(0, 2) + logs.nccl_init(1, 2),
    logs.xid(13, host="node7") * 3 + logs.xid(79, host="node7"),
    steps(1, 30),
    steps(31, 700),
    steps(40, 55, "nan"),
    "loss: nan\n" * 12,
    "".join(map(assertion, range(40))),
    timeout(0) + timeout(1) + logs.work(3, 89) + logs.work(0, 90),
    f"{OOM}\n" * 3,
    traceback(OOM, top="step"),
    traceback("ValueError: bad sample"),
    interleaved(traceback(ILLEGAL, 1), traceback(PEER_GONE, 0)),
]


def verdicts(rig):
    times = dict.fromkeys(("first_seen", "last_seen", "closed_at", "last_step"))
    return [msgspec.structs.replace(incident, revision=0, **times) for incident in rig.finish().incidents]


@pytest.mark.parametrize("seed", range(40))
def test_verdicts_depend_on_content_alone(seed):
    chance = random.Random(seed)
    text = "".join(chance.choices(PIECES, k=8))
    expected = verdicts(Rig(live=False).write(text))
    assert verdicts(Rig(live=False).write(text, piece=chance.randint(7, 200))) == expected
    assert verdicts(Rig().write(text, piece=chance.randint(100, 900), restarts=True)) == expected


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


def test_a_stop_closes_an_incident_and_the_rest_of_its_cascade_still_joins():
    rig = Rig().write(traceback(PEER_GONE, 0))
    rig.diagnoser.suspend(rig.now)
    assert rig.drain().only.closed_at is not None
    assert rig.restart().write(traceback(OOM, 1) + timeout(2)).only.category == "gpu_oom"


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
    early = stored(rig.write("".join(map(line, range(10_000, 20_000)))))
    assert stored(rig.write("".join(map(line, range(20_000, 40_000))))) < 1.2 * early + 4096 < 1_000_000


def test_a_quiet_workload_is_forgotten():
    rig = Rig().train(1, 5).write(traceback(OOM), ended=True).wait(90_000, step=100)
    rig.commit()
    assert [key for key in rig.records if not key.startswith("log/")] == []
    assert rig.only.workload == JOB.workload


def test_a_job_that_catches_an_error_at_every_step_does_not_flood_but_its_failure_is_reported():
    text = "".join(f"{OOM}\n" + steps(3 * round, 3 * round + 2) for round in range(1000)) + f"{OOM}\n"
    assert [incident.status for incident in verdicts(Rig().write(text))] == ["recovered"] * 100 + ["failed"]
