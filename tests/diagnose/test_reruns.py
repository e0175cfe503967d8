"""A run that fails again is a new incident; the rest of the same cascade is not."""

import pytest

from logwatch.model.batch import Origin
from tests.diagnose.logs import (
    ILLEGAL,
    LAUNCH,
    OOM,
    PEER_GONE,
    chatter,
    steps,
    timeout,
    torchrun_report,
    traceback,
)
from tests.diagnose.rig import Rig, scan, verdicts

BUG = "ValueError: bad sample"
BANNER = "Training the tokenizer model on 4 GPUs\n"

RUNS = {
    "steps start again": steps(1, 20) + traceback(BUG),
    "steps start again after a bare line": steps(1, 20) + ILLEGAL + "\n",
    "steps start again after a timeout": steps(1, 20) + timeout(1),
    "the first line comes again": BANNER + traceback(BUG),
    "the launcher starts again": LAUNCH + torchrun_report(2, -11),
    "the same rank dies again": traceback(OOM, 1) + torchrun_report(1, agent=9),
    "torchrun restarts its workers": traceback(PEER_GONE, 0) + torchrun_report(2, -11, summary=False),
    "torchrun restarts workers that die in silence": torchrun_report(2, -11, summary=False) + "restarting\n",
    "the same rank dies again, with no launcher": "x\n" * 40 + traceback(OOM, 1),
    "a script goes on to its next stage": traceback(BUG) + torchrun_report(0, agent=9) + chatter(3),
}


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_each_run_in_a_file_has_its_incident(run):
    incidents = scan(run * 3)
    assert [incident.status for incident in incidents] == ["failed"] * 3
    assert len({incident.category for incident in incidents}) == 1


@pytest.mark.parametrize("start", [1, 15])
def test_a_healthy_rerun_is_not_recovery(start):
    assert verdicts(steps(1, 20) + traceback(BUG) + steps(start, 2000)) == [("failed", "python_exception")]


def test_nor_is_one_that_resumes_at_the_very_next_step():
    assert verdicts(steps(1, 20) + traceback(BUG) + chatter(12) + steps(21, 2000)) == [("failed", "python_exception")]


@pytest.mark.parametrize("error", [traceback(BUG), steps(21, 25, "nan")])
def test_nor_is_another_program(error):
    other = "".join(f"iter {step}: loss 1.5, time 31ms, mfu 12%\n" for step in range(1000))
    assert [status for status, _ in verdicts(steps(1, 20) + error + chatter(9) + other)] == ["failed"]


ONE_FAILURE = {
    "each node has its own launcher": "".join(
        traceback(OOM, rank) + torchrun_report(rank, host=f"node{rank}", agent=9) for rank in (0, 4, 8)
    ),
    "so too without prefixes": (traceback(OOM) + torchrun_report(0, agent=9)) * 3,
    "each rank flushes its steps": steps(1, 9) + (traceback(BUG) + steps(10, 30)) * 2,
    "a slow rank is still starting": BANNER + traceback(OOM, 0) + BANNER + traceback(OOM, 1),
}


@pytest.mark.parametrize("text", ONE_FAILURE.values(), ids=ONE_FAILURE)
def test_other_ranks_and_nodes_are_not_other_runs(text):
    assert len(scan(text)) == 1


@pytest.mark.parametrize("attempts", [(0, 0, 1, 1), (1, 0, 1, 0)])
def test_each_attempt_has_its_incident_in_whatever_order_its_files_come(attempts):
    files = [
        (traceback(OOM), Origin(f"attempt_{attempt}/{number}", "run", local_rank=number, attempt=attempt))
        for number, attempt in enumerate(attempts)
    ]
    assert [incident.count for incident in scan(*files)] == [2, 2]


def test_a_rewritten_file_that_fails_alike_gets_a_new_id():
    rig = Rig().write(traceback(OOM))
    rig.reopen()
    first, second = rig.write(traceback(OOM)).incidents
    assert (first.status, second.status) == ("failed", "failed")
    assert first.closed_at is not None
    assert second.closed_at is None


def test_a_rotation_is_not_a_new_run():
    head, tail = traceback(OOM, 1).split("^\n")
    rig = Rig().write(steps(1, 30) + head + "^\n")
    rig.reopen(rewritten=False)
    assert rig.write(tail + timeout(0)).finish().only.location == "/app/model.py:88 in forward"


def test_a_new_error_long_after_the_last_is_a_new_incident():
    rig = Rig().write(traceback(OOM)).wait(1000)
    assert rig.only.closed_at is not None
    assert len(rig.write(traceback(ILLEGAL)).incidents) == 2
