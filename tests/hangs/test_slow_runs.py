"""A run that still steps: its slowdown, its straggler, and a loss that goes wrong."""

from logwatch.model.observation import JobDetails, RunEnd
from tests.diagnose.logs import OOM, steps, traceback
from tests.diagnose.rig import JOB, Rig, failure
from tests.hangs.test_timing import Inspected

DETAILS = JobDetails("one")


def slowed():
    return Rig(writer="alive").announce(JOB, DETAILS).train(1, 200).train(201, 260, seconds=3)


def test_a_lasting_slowdown_is_raised_once_and_recovers():
    rig = Rig(writer="alive").train(1, 200).train(201, 230, seconds=3)
    assert rig.incidents == []
    incident = rig.train(231, 260, seconds=3).restart().train(261, 600, seconds=3).only
    assert (incident.category, incident.status, incident.rank, len(rig.history)) == ("slowdown", "failed", None, 1)
    assert float(incident.fields["usual_steps_per_second"]) == 1 > 2 * float(incident.fields["steps_per_second"])
    assert rig.train(601, 680).only.status == "recovered"


def test_pauses_and_a_wider_log_interval_are_no_slowdown():
    rig = Rig(writer="alive").train(1, 200)
    for first in range(201, 400, 10):
        rig.write("Evaluating\n").wait(60).train(first, first + 9)
    assert rig.train(500, 3000, seconds=100, every=100).incidents == []


def test_a_run_that_outlives_it_has_not_failed():
    rig = slowed().end(JOB, DETAILS, RunEnd("process", exit_code=0)).wait(3)
    assert (rig.runs[0].outcome, rig.runs[0].incidents, rig.only.status) == ("succeeded", (), "recovered")


def test_it_hides_neither_an_error_nor_a_stall():
    rig = slowed().write(traceback(OOM, rank=1)).end(JOB, DETAILS, RunEnd("process", exit_code=1)).wait(3)
    assert [each.category for each in rig.runs[0].incidents] == ["gpu_oom", "slowdown"]
    assert [each.category for each in slowed().wait(130).incidents] == ["slowdown", "stall"]
    silent = slowed().end(JOB, DETAILS, RunEnd("process", exit_code=3)).wait(3)
    assert silent.runs[0].incidents[0].rule == "run.exit_status"


def test_an_acknowledged_one_is_not_raised_again():
    rig = slowed().acknowledge()
    assert (rig.acknowledged, rig.acknowledge().acknowledged) == (True, False)
    assert rig.train(261, 400, seconds=3).only.closed_by == "ack"


def test_it_waits_for_the_stacks_but_not_for_ever():
    rig = Inspected(None).train(131, 200).train(201, 270, seconds=3)
    assert (rig.asked, rig.only.category) == (["slowdown"], "slowdown")


def timed(slow_times):
    rig, slow_times = Rig(writer="alive").train(1, 200), list(slow_times)
    for step in range(201, 260):
        rig.wait(3).write("".join(f"[rank{r}]: step {step} loss 2.5 {each}\n" for r, each in enumerate(slow_times)))
    return rig.only


def test_the_ranks_own_timings_name_the_straggler_but_never_a_rank_that_waits():
    assert timed(f"step_time: 3.0 data_time: {each}" for each in (0.1, 0.1, 2.1, 0.1)).rank == 2
    assert timed(f"step_time: {each}" for each in (3.0, 3.0, 1.0, 3.0)).rank is None


def test_a_loss_that_diverges_is_reported_with_its_last_good_step_and_a_spike_is_not():
    high = "step {} | loss 9.5"
    rig = Rig(writer="alive").train(1, 100).write("Saved checkpoint at step 100\n").train(101, 120)
    assert rig.train(121, 150, form=high).train(151, 160).incidents == []
    rig.train(161, 200, form=high).write("Saved checkpoint at step 200\n").train(201, 300, form=high)
    fields = rig.only.fields
    assert (rig.only.rule, fields["last_good_step"], fields["last_good_checkpoint_step"]) == (
        "loss.diverged",
        "160",
        "100",
    )
    assert rig.train(301, 310).only.status == "recovered"


def test_a_new_trial_in_the_same_log_has_not_diverged():
    assert Rig(writer="alive").train(1, 200).train(1, 200, form="step {} | loss 9.5").incidents == []


def test_a_checkpoint_after_the_loss_became_nan_is_not_a_good_one():
    nan = "".join(f"step {step} | loss nan\nSaved checkpoint at step {step}\n" for step in range(21, 40))
    fields = failure(steps(1, 10) + "Saved checkpoint at step 10\n" + steps(11, 20) + nan).fields
    assert (fields["last_good_step"], fields["last_good_checkpoint_step"]) == ("20", "10")
