"""Silence that is a failure, and silence that is not."""

import math

import pytest

from logwatch.model.snapshot import Progress
from tests.diagnose.logs import LAUNCH, OOM, OPTIONAL_IMPORT, TIME_LIMIT, steps, timeout, traceback
from tests.diagnose.rig import JOB, START, Rig


def running(**settings):
    return Rig(**{"writer": "alive"} | settings).train(101, 130)


def test_a_hang_is_flagged_well_before_the_watchdog():
    rig = running().wait(115)
    assert rig.incidents == []
    incident = rig.wait(10).only
    assert (incident.status, incident.category, incident.last_step) == ("failed", "stall", 130)
    assert incident.line == "step 130 | loss 2.5"


def test_it_is_resolved_when_progress_returns_and_the_pause_is_learned():
    rig = running().wait(400).train(131, 135)
    assert (rig.only.status, rig.only.closed_at is not None) == ("recovered", True)
    assert len(rig.wait(400).incidents) == 1


def test_a_later_timeout_joins_it():
    rig = running().wait(600).write(timeout(0) + timeout(1) + timeout(3))
    assert (rig.only.category, rig.only.rank, rig.history[0].category) == ("collective_timeout", 2, "stall")


def test_it_stays_the_root_when_the_time_limit_ends_the_job():
    assert running().wait(600).write(TIME_LIMIT).wait(1000).only.category == "stall"


def test_it_stays_open_while_the_job_hangs():
    rig = running().wait(2000)
    assert rig.only.closed_at is None


@pytest.mark.parametrize("rerun", [LAUNCH, ""])
def test_a_rerun_does_not_resolve_it(rerun):
    incident = running().wait(200).write(rerun).train(1, 3).only
    assert (incident.status, incident.closed_at is not None) == ("failed", True)


def test_a_slow_rhythm_is_learned():
    rig = Rig(writer="alive").train(101, 110, seconds=400)
    assert rig.wait(600).incidents == []
    assert rig.wait(100).only.category == "stall"


def test_the_log_interval_may_widen():
    rig = Rig(writer="alive").train(1, 100).train(500, 2000, seconds=500, every=500)
    assert rig.incidents == []


def test_an_announced_pause_is_allowed_for_until_its_length_is_known():
    rig = running().write("Saving checkpoint to /ckpt/130\n").wait(1100).train(131, 140)
    assert rig.incidents == []
    rig = running().write("Evaluating at 130\n").wait(20).train(131, 140).write("Evaluating at 140\n")
    assert rig.wait(310).only.category == "stall"


def test_lines_that_may_hide_progress_put_a_stall_off_but_a_heartbeat_does_not():
    busy, beating = running(stall_after=30), running(stall_after=30)
    for second in range(60):
        busy.wait(1).write(steps(200 + second, 200 + second) + f"reward {second}\n" * 5)
        beating.wait(1).write(f"heartbeat {second}\n")
    assert (busy.incidents, beating.only.category) == ([], "stall")


@pytest.mark.parametrize("settings", [{}, {"stall_after": 20}])
@pytest.mark.parametrize(
    "ending",
    [
        "step 131/131 | loss 2.5\n",
        "step 131/131 | loss 2.5\nSaving the model\n",
        "Training complete\n" + "summary line\n" * 20,
        "100%|██████████| 131/131 [02:11<00:00,  1.00it/s]\n",
        "Epoch 9/9 | Train Loss: 0.2\n",
    ],
)
def test_a_job_that_finished_does_not_stall(ending, settings):
    assert running(**settings).write(ending).wait(4000).incidents == []


def test_nor_does_one_that_failed():
    assert running().write(traceback(OOM)).wait(200_000, step=20).only.category == "gpu_oom"


def test_nor_a_file_that_was_idle_when_found():
    assert Rig(writer="alive", stall_after=5).write(steps(1, 500), backlog=True).wait(1000).incidents == []


@pytest.mark.parametrize("writer", ["unknown", "gone"])
def test_nor_one_whose_writer_is_not_known_to_be_alive(writer):
    assert running(writer=writer).wait(4000).incidents == []


def test_a_fixed_time_needs_no_writer_unless_it_was_seen_to_leave():
    rig = running(writer="unknown", stall_after=10)
    assert rig.wait(9).incidents == []
    assert rig.wait(2).only.category == "stall"
    rig = running(stall_after=10)
    rig.writer = "gone"
    assert rig.wait(100).incidents == []


def test_our_own_lag_and_downtime_are_not_stalls():
    assert running().wait(1000, blind={JOB.key}).wait(100).incidents == []
    rig = running(stall_after=10).restart()
    assert rig.wait(9).incidents == []
    assert rig.wait(3).only.category == "stall"


def test_a_start_up_deadline_names_the_known_cause():
    rig = Rig(writer="alive", startup_deadline=300)
    rig.announce()
    rig.wait(10).write(OPTIONAL_IMPORT + "Epoch 1/10\n  0%|          | 0/900 [00:00<?, ?it/s]\n")
    assert not rig.wait(285).ever_failed
    incident = rig.wait(10).incidents[-1]
    assert (incident.rule, incident.status) == ("progress.never_started", "failed")
    assert "JIT" in incident.advice
    assert rig.train(1, 1).incidents[-1].status == "recovered"


def test_the_deadline_is_opt_in_and_met_by_a_first_step():
    assert Rig(writer="alive").write("Starting\n").wait(4000).incidents == []
    assert Rig(writer="alive", startup_deadline=50).write("Starting\n").train(1, 100).incidents == []


GAUGES = {
    "Epoch: 3 | Train Loss: 0.412 | Train Acc: 54.00%\n": (3, 0.412, 0.54),
    "{'loss': 1.25, 'epoch': 0.4}\n 40%|████      | 41/100 [00:41<00:59]": (41, 1.25, None),
    " 40%|████      | 40/100 [00:41<00:59]\n{'loss': 1.25, 'epoch': 0.4}\n": (40, 1.25, None),
    "step 7 | loss 2.0\nLoading shards:  50%|█████     | 1/2 [00:01<00:01]\n": (7, 2.0, None),
}


@pytest.mark.parametrize(("text", "gauges"), GAUGES.items())
def test_gauges(text, gauges):
    assert Rig().write(text).diagnoser.progress() == [Progress(JOB.workload, *gauges, START)]


def test_gauges_survive_a_restart_and_expire():
    rig = Rig().write("step 7 | loss nan\n").restart()
    assert math.isnan(rig.wait(1).diagnoser.progress()[0].loss)
    assert rig.wait(4000, step=10).diagnoser.progress() == []
