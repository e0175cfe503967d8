"""`logwatch stacks`, `exec` and the daemon read the stacks of real processes with py-spy."""

import json
import os
import signal
import subprocess
import sys

import pytest

from logwatch.diagnose.health.findings import explain_slowness, is_at_work, is_suspended
from logwatch.sources.host.inspection import Sighting, inspect_job
from logwatch.sources.host.processes import ProcessTable
from tests.deploy.programs import need_root, program
from tests.hangs.ranks import as_torchrun
from tests.support.daemon import LOGWATCH, Daemon, logwatch, wait_for
from tests.support.receivers import Webhook
from tests.wrapper.test_exec import is_running, sending_to

SLEEPS = "steps(1, 5)\nif RANK == 1: ready(); time.sleep(1000)\ndist.all_reduce()"
POLLS = "ready()\nwhile RANK == 1 and not os.path.exists('x'): time.sleep(9)\ndist.all_reduce()"
UNDER_SRUN = [{"SLURM_PROCID": rank + 4, "SLURM_NTASKS": 8} for rank in range(3)]


def on_rank_1(statement, others="dist.all_reduce()"):
    return f"lock = threading.Lock(); lock.acquire()\nif RANK == 1: ready(); {statement}\nready(); {others}"


def stacks(*arguments):
    done = logwatch("stacks", "--format", "json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


CASES = {
    "a lock": (on_rank_1("lock.acquire()"), None, 1, "lock"),
    "ranks under srun": (SLEEPS, UNDER_SRUN, 5, "sleep"),
    "another collective": (on_rank_1("dist.barrier()"), None, 1, "skipped_collective"),
    "an exit": (on_rank_1("sys.exit()"), None, 1, "exited"),
    "a poll": (POLLS, None, 1, "sleep"),
    "a poll that may be for another node": (POLLS, as_torchrun(3, 6), None, "sleep"),
    "the one victim of many": (on_rank_1("dist.all_reduce()", "lock.acquire()"), None, None, "lock"),
    "a receive": (on_rank_1("dist.recv()"), None, None, "skipped_collective"),
    "a smaller group": (on_rank_1("dist.all_reduce(1, 2, lock)", "dist.barrier()"), None, None, "skipped_collective"),
    "two ranks that differ": (on_rank_1("dist.barrier()"), as_torchrun(2), None, "skipped_collective"),
    "a part of a job": (on_rank_1("dist.barrier()"), as_torchrun(3, 6), None, "other_node"),
    "all alike": ("dist.all_reduce()", None, None, "collective"),
    "an inherited number": (SLEEPS, [{"RANK": 0}] * 3, None, "sleep"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_rank_is_named_only_where_the_stacks_leave_no_doubt(ranks, name):
    script, environments, rank, kind = CASES[name]
    job = ranks(script, environments).start(stdout=subprocess.DEVNULL).wait_until_stuck()
    if kind == "exited":
        wait_for(lambda: not is_running(job.pids[1]))
    found = stacks(job.process.pid)
    assert (found["rank"], found["hang"]) == (rank, kind), found
    assert rank is None or found["location"] == (None if kind == "exited" else job.line(2))


def test_the_job_is_found_by_a_rank_its_log_or_its_slurm_id(ranks, tmp_path):
    job_id = f"9{os.getpid()}"
    through_tee = ["sh", "-c", '"$@" | tee job.log >/dev/null', "sh"]
    job = ranks(SLEEPS).start(*through_tee, env=os.environ | {"SLURM_JOB_ID": job_id}).wait_until_stuck()
    for name in (job.pids[2], tmp_path / "job.log", f"slurm/{job_id}"):
        assert [group["ranks"] for group in stacks(name)["groups"]] == [[0, 2], [1]]
    assert logwatch("stacks", 2**22 + 1).returncode == 2


def test_a_wrapped_job_is_found_by_its_workload(ranks):
    job = ranks(SLEEPS, as_torchrun(2))
    (job.folder / "launch.py").rename(job.folder / (name := f"launch{os.getpid()}.py"))
    job.start(*LOGWATCH, "exec", "--", sys.executable, name, stdout=subprocess.DEVNULL).wait_until_stuck()
    assert [group["pids"] for group in stacks(f"exec/{name}")["groups"]] == [[pid] for pid in job.pids]


def test_a_frames_name_is_made_harmless(ranks):
    script = on_rank_1("exec(compile('time.sleep(1000)', 'a\\x1b[2J password=hunter2hunter2', 'exec'))")
    shown = logwatch("stacks", ranks(script).start().wait_until_stuck().process.pid).stdout
    assert ("a\\x1b[2J" in shown, "\x1b" in shown, "hunter2" in shown) == (True, False, False)


def test_the_first_alert_has_the_rank_and_the_line_and_then_the_job_is_ended(ranks, tmp_path):
    with Webhook() as hook:
        flags = ["--stall-after", 3, "--on-stall", "kill", "--config", sending_to(hook, tmp_path)]
        job = ranks(SLEEPS).start(*LOGWATCH, "exec", *flags, "--", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        verdict = job.process.communicate(timeout=60)[1].decode()
    first = hook.received[0]["incident"]
    assert (first["category"], first["rank"], first["location"]) == ("stall", 1, job.line(2))
    assert (first["ranks"], first["fields"]["waiting_ranks"]) == ([0, 1, 2], "0, 2")
    assert (job.line(2) in verdict, any(map(is_running, job.pids))) == (True, False)


def test_where_attaching_is_not_allowed_the_stall_says_how_to_allow_it(ranks, tmp_path):
    need_root("to give up a capability")
    undumpable = "import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)\n" + SLEEPS
    before = [program("setpriv"), "--bounding-set=-sys_ptrace", *LOGWATCH, "exec", "--result", "result"]
    job = ranks(undumpable).start(*before, "--stall-after", 3, "--on-stall", "kill", "--", stdout=subprocess.DEVNULL)
    job.process.wait(60)
    (incident,) = json.loads((tmp_path / "result").read_text())["incidents"]
    assert (incident["category"], incident["rank"], "CAP_SYS_PTRACE" in incident["advice"]) == ("stall", None, True)


@pytest.mark.parametrize("opted_in", [True, False])
def test_the_daemon_attaches_only_if_told_to(ranks, tmp_path, opted_in):
    config = {"sources": [{"paths": "*.log", "workload": "mine"}], "stall_after": 3, "stacks": opted_in}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    with Daemon(tmp_path / "daemon", "--config", tmp_path / "config.yaml") as daemon:
        with open(tmp_path / "job.log", "w") as log:
            steps = "for n in range(1, 4): steps(n, n); time.sleep(1.1)"
            job = ranks(SLEEPS.replace("steps(1, 5)", steps)).start(stdout=log)
        (incident,) = daemon.wait_incidents(1)
        assert (incident["rank"], incident["location"]) == ((1, job.line(2)) if opted_in else (None, None))
        assert ("`stacks: true`" in incident["advice"]) != opted_in
        assert stacks("mine", "--state-dir", daemon.state_dir)["rank"] == 1


def inspected(job, purpose="stall"):
    return inspect_job(Sighting(ProcessTable().trees([job.process.pid])), purpose, 0.0)


def test_a_job_is_suspended_only_if_all_its_ranks_are_stopped(ranks):
    job = ranks("dist.all_reduce()").start().wait_until_stuck()
    os.kill(job.pids[2], signal.SIGSTOP)
    assert (stacks(job.process.pid)["rank"], is_suspended(inspected(job))) == (2, False)
    os.killpg(job.process.pid, signal.SIGSTOP)
    wait_for(lambda: is_suspended(inspected(job)))


@pytest.mark.parametrize(("statement", "expected"), [("while True: pass", True), ("time.sleep(1000)", False)])
def test_saving_is_work_only_while_it_gets_on(ranks, statement, expected):
    job = ranks(on_rank_1("from torch.serialization import save; save()"))
    (job.library / "serialization.py").write_text(f"import time\ndef save():\n    {statement}")
    job.start().wait_until_stuck()
    wait_for(lambda: is_at_work(inspected(job)) == expected)
    assert expected or stacks(job.process.pid)["location"] == job.line(2)


def test_the_straggler_is_the_rank_that_the_others_wait_for(ranks):
    script = "while True:\n    if RANK == 2: ready(); time.sleep(0.3)\n    dist.all_reduce(seconds=0.3 * (RANK != 2))"
    job = ranks(script).start().wait_until_stuck()
    found = explain_slowness(inspected(job, "slowdown"))
    assert (found.process.rank, found.location, found.waiting) == (2, job.line(2), (0, 1))


@pytest.mark.parametrize("flags", [[], ["--stall-after", 2, "--on-stall", "kill"]], ids=["exited", "hanging"])
def test_processes_that_outlive_a_failure_are_reported(ranks, tmp_path, flags):
    crash = "print('[rank1]: Traceback (most recent call last):\\n[rank1]: KeyError: 1', flush=True)"
    rest = "sys.exit(1)" if flags else "os.kill(os.getppid(), 9); sys.exit(1)"
    wait = "while not all(map(os.path.exists, ['ready-0', 'ready-2', 'pids'])): time.sleep(0.1)"
    job = ranks(f"if RANK != 1: dist.all_reduce()\n{wait}\ntime.sleep(0.2); {crash}; {rest}")
    job.start(*LOGWATCH, "exec", "--result", "result", *flags, "--", stdout=subprocess.DEVNULL).process.wait(60)
    (incident,) = json.loads((tmp_path / "result").read_text())["incidents"]
    assert incident["category"] == "python_exception"
    assert set(incident["fields"]["leftover_pids"]) - {job.process.pid} >= {job.pids[0], job.pids[2]}
    assert is_running(job.pids[0]) == (not flags)
