"""When diagnosis asks to look at a job, and what it makes of answers that are late, stale or missing."""

import pytest

from logwatch.model.inspection import Inspection, JobProcess, StackFrame, ThreadStack
from logwatch.model.observation import JobInspected
from tests.diagnose.logs import OOM, steps, timeout, traceback
from tests.diagnose.rig import Rig, failure

C10D = "/v/site-packages/torch/distributed/distributed_c10d.py"


def process(rank, *frames, **more):
    thread = ThreadStack(frames, kernel_function="hrtimer_nanosleep")
    return JobProcess(100 + rank, 1, {"RANK": rank, "WORLD_SIZE": 4}, 9e9, True, samples=((thread,),) * 2, **more)


def job(guilty, *inner, **more):
    waiting = StackFrame(C10D, 9, "all_reduce"), StackFrame("train.py", 40, "main")
    stuck = process(guilty, *inner, StackFrame("train.py", 7, "main"), **more)
    return Inspection(tuple(stuck if rank == guilty else process(rank, *waiting) for rank in range(4)))


SUSPENDED = Inspection(tuple(process(rank, stopped=True) for rank in range(4)))
COMPILING = job(0, StackFrame("/v/site-packages/torch/_inductor/compile_fx.py", 1, "compile_fx"), busy=True)


class Inspected(Rig):
    """Each request gets `answer`, unless that is None."""

    def __init__(self, answer, **settings):
        super().__init__(writer="alive", inspects=True, **settings)
        self.answer, self.asked = answer, []
        self.train(101, 130)

    def drain(self):
        for request in self.diagnoser.inspections_wanted():
            self.asked.append(request.purpose)
            if self.answer is not None:
                self.diagnoser.observe(JobInspected(request, self.answer), self.now)
        return super().drain()

    def answers(self, answer):
        self.answer = answer
        return self


def test_a_healthy_job_is_never_looked_at():
    assert Inspected(job(1), looks_early=True).train(131, 400).asked == []


def test_without_an_answer_the_stall_comes_anyway():
    rig = Inspected(None).wait(130)
    assert (rig.incidents, rig.asked) == ([], ["stall"])
    assert (rig.wait(5).only.category, rig.only.rank) == ("stall", None)


def test_the_finding_outlives_a_restart_and_explains_the_timeout_but_no_other_error():
    rig = Inspected(job(1)).wait(125).restart().wait(470).write(timeout(0) + timeout(2) + timeout(3))
    assert [(each.category, each.rank) for each in rig.history[:1]] == [("stall", 1)]
    assert (rig.only.category, rig.only.rank, rig.only.location) == ("collective_timeout", 1, "train.py:7 in main")
    crashed = Inspected(job(1)).wait(125).write(traceback(OOM, rank=3)).only
    assert (crashed.category, crashed.rank, "hang" in crashed.fields) == ("gpu_oom", 3, False)


def test_a_look_from_before_the_collective_began_explains_nothing():
    assert Inspected(job(1)).wait(2000).write(timeout(0)).only.rank is None


def test_a_timeout_that_comes_before_any_stall_is_explained_by_the_latest_early_look():
    rig = Inspected(job(0), looks_early=True).wait(10).answers(job(2)).wait(50).write(timeout(0)).wait(61)
    assert (rig.history[0].rank, rig.only.category, rig.only.rank) == (2, "collective_timeout", 2)


@pytest.mark.parametrize("answer", [SUSPENDED, COMPILING], ids=["suspended", "compiling"])
def test_an_excused_silence_is_no_stall_and_the_job_gets_time_to_go_on(answer):
    rig = Inspected(answer, stall_after=20).wait(605).answers(job(1)).wait(20)
    assert rig.incidents == []
    assert rig.wait(30).only.rank == 1


def test_work_is_no_excuse_for_ever():
    assert Inspected(COMPILING).wait(2000).only.rank == 0


def test_processes_that_hold_gpus_after_a_failure_are_added_to_it():
    holder = Inspection((JobProcess(7, age=500, uses_gpu=True), JobProcess(8, age=500)))
    incident = Inspected(holder).write(traceback(OOM, rank=3)).wait(125).only
    assert (incident.fields["leftover_pids"], "holding GPUs" in incident.advice) == ([7], True)
    restarted = Inspection((JobProcess(7, age=5, uses_gpu=True),))
    assert "leftover_pids" not in Inspected(restarted).write(traceback(OOM, rank=3)).wait(125).only.fields


def test_a_job_that_hangs_after_a_threads_error_is_left_over_if_the_user_has_bounded_silence():
    waiting, error = Inspection((JobProcess(7, age=500, uses_gpu=True),)), traceback("KeyError: 3", top="_bootstrap")
    assert Inspected(waiting, stall_after=20).write(error).wait(125).only.fields["leftover_pids"] == [7]
    assert "leftover_pids" not in Inspected(waiting).write(error).wait(125).only.fields


@pytest.mark.parametrize(
    ("change", "rank"),
    [
        (("ALLREDUCE", "BROADCAST"), 2),
        (("NumelIn=1", "NumelIn=8"), 2),
        (("ALLREDUCE", "RECV"), None),
        (("=90", "=7"), None),
    ],
)
def test_the_watchdogs_lines_show_a_rank_in_another_collective(change, rank):
    assert failure(timeout(0) + timeout(1) + timeout(2).replace(*change) + timeout(3)).rank == rank


def test_a_rank_that_lost_its_peers_as_they_timed_out_was_waiting_too():
    lost = traceback("RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.1]:4", rank=2)
    assert failure(timeout(0) + timeout(1) + timeout(3) + lost).rank is None


def printed(*places):
    """What faulthandler prints for each rank under `srun --label`."""
    text = ""
    for rank, frames in enumerate(places):
        lines = ["Timeout (0:05:00)!", "Thread 0x00007f01 (most recent call first):"]
        lines += [
            '  File "/app/beat.py", line 3 in beat',
            '  File "/usr/lib/python3.11/threading.py", line 9 in _bootstrap',
        ]
        lines += [
            "",
            "Thread 0x00007f00 (most recent call first):",
            *frames,
            '  File "/app/train.py", line 90 in <module>',
        ]
        text += "".join(f"{rank}: {line}\n" for line in lines)
    return text


IN_ALL_REDUCE = [f'  File "{C10D}", line 2900 in all_reduce', '  File "/app/train.py", line 40 in main']
IN_OWN_CODE = ['  File "/app/data.py", line 12 in read', '  File "/app/train.py", line 31 in main']
ONE_STUCK = printed(IN_ALL_REDUCE, IN_OWN_CODE, IN_ALL_REDUCE, IN_ALL_REDUCE)


@pytest.mark.parametrize("text", [ONE_STUCK + timeout(0), timeout(0) + ONE_STUCK], ids=["before", "after"])
def test_stacks_that_the_ranks_print_explain_a_timeout(text):
    incident = failure(steps(1, 9) + text)
    assert (incident.rank, incident.location) == (1, "/app/data.py:12 in read")
    assert incident.fields["waiting_ranks"] == "0, 2-3"


def test_they_explain_a_stall_too():
    rig = Rig(writer="alive").train(101, 130).wait(30).write(ONE_STUCK).restart().wait(400)
    assert (rig.only.category, rig.only.rank) == ("stall", 1)


@pytest.mark.parametrize(
    "text",
    [ONE_STUCK + steps(10, 20), printed(IN_OWN_CODE, IN_ALL_REDUCE, IN_OWN_CODE)],
    ids=["stale", "a lone victim"],
)
def test_printed_stacks_that_prove_nothing(text):
    assert failure(steps(1, 9) + text + timeout(0)).rank is None
