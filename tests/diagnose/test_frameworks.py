"""`logwatch.runs` reads steps, rate, checkpoints and cost from common trainers with no configuration."""

import pytest

import logwatch
from tests.diagnose import frameworks
from tests.diagnose.logs import TIME_LIMIT
from tests.diagnose.rig import Rig

# The total number of steps and the number of GPUs, where the log shows them.
SHOWN = {
    "megatron": (300, 8),
    "transformers": (300, None),
    "lightning": (None, 8),
    "deepspeed": (None, 8),
    "torchtitan": (300, 8),
    "nanogpt": (None, None),
}


@pytest.fixture
def read(tmp_path):
    def only_run(pieces, ending="\n" + TIME_LIMIT):
        (tmp_path / "job.log").write_text("".join(pieces) + ending)
        [run] = logwatch.runs(tmp_path / "job.log")
        return run

    return only_run


@pytest.mark.parametrize("name", SHOWN)
@pytest.mark.parametrize(("last", "saved"), [(250, 200), (200, 100)], ids=["between checkpoints", "while saving"])
def test_a_job_that_is_cut_short_loses_the_work_since_its_last_completed_checkpoint(read, name, last, saved):
    run, (total, gpus) = read(getattr(frameworks, name)(last)), SHOWN[name]
    assert (run.outcome, run.retry, run.last_step, run.last_checkpoint_step) == ("timed_out", True, last, saved)
    assert (run.total_steps, run.gpus, run.steps_per_second) == (total, gpus, 0.5)
    assert run.lost_gpu_hours == (gpus and pytest.approx(gpus * (last - saved) * 2 / 3600, rel=1e-4))


@pytest.mark.parametrize("name", sorted(SHOWN.keys() - {"nanogpt"}))
def test_a_job_that_finishes_loses_nothing(read, name):
    run = read(getattr(frameworks, name)(frameworks.TOTAL), "")
    assert (run.outcome, run.last_step, run.last_checkpoint_step, run.lost_gpu_hours) == ("succeeded", 300, 300, 0)
    assert (run.total_steps, run.steps_per_second) == (SHOWN[name][0], 0.5)


@pytest.mark.parametrize("name", SHOWN)
@pytest.mark.parametrize("last", [250, frameworks.TOTAL])
@pytest.mark.parametrize("pieces_a_write", [1, 7])
def test_the_daemon_reads_the_same(read, name, last, pieces_a_write):
    def essentials(run):
        return run.outcome, run.last_step, run.total_steps, run.last_checkpoint_step, run.gpus

    pieces, ending, rig = list(getattr(frameworks, name)(last)), "\n" + TIME_LIMIT * (last == 250), Rig()
    for first in range(0, len(pieces), pieces_a_write):
        rig.write("".join(pieces[first : first + pieces_a_write])).wait(1)
    assert list(map(essentials, rig.write(ending).wait(4).finish().runs)) == [essentials(read(pieces, ending))]


def test_nanogpt_never_says_that_it_has_finished(read):
    run = read(frameworks.nanogpt(frameworks.TOTAL), "")
    assert (run.outcome, run.last_step, run.lost_gpu_hours) == ("unknown", 300, None)


def test_a_checkpoint_that_is_only_staged_is_none(read):
    run = read(frameworks.torchtitan(250, saved="Finished staging the checkpoint in 0.31 seconds."))
    assert (run.last_step, run.last_checkpoint_step, run.lost_gpu_hours) == (250, None, None)


def test_lightning_loses_the_same_time_if_it_accumulates_gradients(read):
    assert read(frameworks.lightning(250, accumulated=4)).lost_gpu_hours == pytest.approx(8 * 50 * 2 / 3600, rel=1e-4)
