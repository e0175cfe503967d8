"""How much one job writes, and how many jobs there are, changes no other job's verdict."""

from collections import Counter

import pytest

from logwatch.diagnose import eviction
from logwatch.model.batch import Origin
from tests.diagnose import logs
from tests.diagnose.logs import ILLEGAL, OOM, PEER_GONE, interleaved, steps, traceback
from tests.diagnose.rig import KMSG, Rig, failure
from tests.diagnose.scenarios import OFF_THE_BUS, OUT


def jobs(count, owner="eve"):
    return [Origin(f"/{owner}/slurm-{n}.out", f"slurm/{n}", job_id=str(n), owner=owner) for n in range(count)]


def tally(rig):
    return Counter((incident.status, incident.category) for incident in rig.incidents)


@pytest.fixture
def small_limits(monkeypatch):
    for name in ("MOST_RUNS", "MOST_INCIDENTS", "MOST_LOGS", "MOST_RANK_DETAILS"):
        monkeypatch.setattr(eviction, name, 64)


def test_ten_thousand_jobs_that_hang_all_stall():
    rig = Rig(writer="alive", stall_after=30)
    for origin in jobs(10_000):
        rig.write(steps(1, 2), origin)
    assert tally(rig.wait(40)) == {("failed", "stall"): 10_000}
    assert not rig.diagnoser.take_losses()


def test_thousands_of_cascades_are_one_failure_each():
    rig, origins = Rig(), jobs(2000)
    for text in (traceback(OOM, 0), traceback(PEER_GONE, 1)):
        for origin in origins:
            rig.write(text, origin)
        rig.wait(1)
    assert tally(rig) == {("failed", "gpu_oom"): 2000}


def test_thousands_of_caught_errors_all_recover():
    rig, origins = Rig(), jobs(2000)
    for text in (steps(1, 2) + OOM + "\n", steps(3, 9)):
        for origin in origins:
            rig.write(text, origin)
        rig.wait(1)
    assert (tally(rig), rig.ever_failed) == ({("recovered", "gpu_oom"): 2000}, False)


def test_a_traceback_keeps_its_frames_while_thousands_of_other_logs_are_written():
    frames, _, last_line = traceback(OOM).rpartition("torch.OutOfMemoryError")
    rig = Rig().write(frames)
    for origin in jobs(3000):
        rig.write(steps(1, 1), origin)
    assert rig.wait(1).write("torch.OutOfMemoryError" + last_line).only.location == "/app/model.py:88 in forward"


def test_the_one_cause_among_16384_interleaved_tracebacks_is_found():
    texts = [traceback(OOM if rank == 3 else PEER_GONE, rank, line=rank) for rank in range(16384)]
    incident = failure(interleaved(*texts))
    assert (incident.rank, incident.location, len(incident.ranks)) == (3, "/app/model.py:3 in forward", 16384)


@pytest.mark.usefixtures("small_limits")
class TestAtTheLimits:
    def test_the_owner_who_floods_pays_and_the_loss_is_counted(self):
        rig = Rig(host="node1").write(OFF_THE_BUS, KMSG).write(traceback(PEER_GONE, 0), OUT)
        for origin in jobs(200):
            rig.write(traceback("ValueError: bad"), origin).write(logs.torchrun_report(0), origin).wait(0.5)
        rig.write(traceback(OOM, 1), OUT)
        others = [(each.category, each.closed_by) for each in rig.incidents if each.owner != "eve"]
        assert others == [("gpu_hardware", None), ("gpu_oom", None)]
        evicted = sum(each.closed_by == "limit" for each in rig.incidents)
        assert rig.diagnoser.take_losses()["incidents"] == evicted > 130

    def test_eviction_never_decides_that_a_job_failed(self):
        rig = Rig()
        for origin in jobs(200):
            rig.write(OOM + "\n", origin)
        assert not rig.wait(2).ever_failed
        assert rig.diagnoser.take_losses()["runs"] > 130

    def test_one_log_with_errors_of_many_gpus_pays_before_its_owners_other_jobs(self):
        first, second = jobs(2)
        rig = Rig(host="node1").write(traceback(ILLEGAL, 0), first)
        rig.write("".join(logs.xid(79, pci=f"0000:{bus:02x}:00") for bus in range(200)), second).wait(1)
        assert rig.incidents[0].closed_at is None
        assert rig.diagnoser.take_losses()["incidents"] > 130

    def test_jobs_that_ended_long_ago_go_first_and_are_no_loss(self):
        rig = Rig()
        for origin in jobs(60, "alice"):
            rig.write(steps(1, 3), origin, ended=True)
        rig.wait(4000, step=100)
        for origin in jobs(60):
            rig.write(steps(1, 3), origin)
        assert rig.wait(1).diagnoser.take_losses().total() == 0
        assert len(rig.diagnoser.progress()) == 60

    def test_a_job_with_a_great_many_ranks_pays_for_them(self):
        frames, _, last_line = traceback(OOM).rpartition("torch.OutOfMemoryError")
        headers = "".join(f"[rank{rank}]: Traceback (most recent call last):\n" for rank in range(100))
        rig = Rig().write(frames, OUT).write(headers, jobs(1)[0]).wait(6)
        assert rig.diagnoser.take_losses() == {"ranks": 1}
        assert rig.write("torch.OutOfMemoryError" + last_line, OUT).only.location == "/app/model.py:88 in forward"
