"""Real jobs on two nodes, each with a daemon of its own, ended in every way that Slurm has."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.deploy.programs import DEPLOY
from tests.deploy.slurm import NODES, slurm_cluster, write_script
from tests.outputs import logs
from tests.support.daemon import LOGWATCH, Daemon, logwatch_with, wait_for

RELEASED = Path(__file__).parent / "released"
UNTIL_TOLD = "touch started-$SLURM_JOB_ID; while [ ! -e stop-$SLURM_JOB_ID ]; do sleep 0.1; done"
UNTIL_KILLED = "touch started-$SLURM_JOB_ID; exec sleep 300"
IMPATIENT = logwatch_with("logwatch.daemon.jobs.slurm", SILENCE_SECONDS=0.5, LONGEST_PAUSE_SECONDS=0.5)


class Fleet:
    def __init__(self, slurm, folder):
        self.slurm, self.folder, self.daemons = slurm, folder, {}
        for node in NODES:
            (folder / f"{node}.yaml").write_text(f"target_dir: {slurm.targets[node]}\nhost: {node}\n")
            options = ["--config", folder / f"{node}.yaml", "--run-log", folder / f"{node}.runs"]
            # The released prolog does not say where Slurm is, so the first daemon has it on its own PATH.
            environment = os.environ | {"PATH": f"{slurm.folder}/bin" if node == "gpu1" else "/nowhere"}
            command = LOGWATCH if node == "gpu1" else IMPATIENT
            self.daemons[node] = Daemon(folder / node, *options, command=command, env=environment)

    def submit(self, script, *options):
        return self.slurm.submit(script, *options, cwd=self.folder)

    def start(self, script, *options):
        job = self.submit(script, *options)
        self.wait_started(job)
        return job

    def wait_started(self, job):
        wait_for((self.folder / f"started-{job}").exists, f"job {job} to start")
        (self.folder / f"started-{job}").unlink()

    def tell(self, *jobs):
        for job in jobs:
            (self.folder / f"stop-{job}").touch()

    def submit_with_hooks(self, script, **hooks):
        job = self.submit(script, "--hold")
        for hook, path in hooks.items():
            shutil.copy(path, self.slurm.folder / f"{hook}-{job}")
        self.slurm.run("scontrol", "release", job)
        return job

    def run_again(self, job, *changes):
        wait_for(lambda: self.slurm.state(job) == "PENDING")
        if not changes:
            self.slurm.forget_jobs("gpu1")
        self.slurm.run("scontrol", "update", f"JobId={job}", "StartTime=now+1", *changes)
        self.wait_started(job)

    def runs(self, job=None):
        """Every line of both run logs, so a run that was reported twice is there twice."""
        lines = [line for path in self.folder.glob("*.runs") for line in path.read_text().split("\n")[:-1]]
        runs = sorted(map(json.loads, lines), key=lambda run: run["attempt"])
        return [run for run in runs if job in (None, run["job_id"])]

    def verdict(self, job, count=1, timeout=30):
        def seen():
            return f"{count} runs of job {job}: {self.runs(job)} {[each.log for each in self.daemons.values()]}"

        wait_for(lambda: len(self.runs(job)) >= count, seen, timeout)
        [run] = self.runs(job)[count - 1 :]
        return run

    def assert_counted(self, count):
        """A last job's verdict shows that any repeat has had its time."""
        for job in [self.submit("true", f"--nodelist={node}") for node in NODES]:
            self.verdict(job)
        assert len(self.runs()) == count + 2
        wait_for(lambda: sum(each.metric("logwatch_runs_total") for each in self.daemons.values()) == count + 2)


def summary(run):
    rule = run["incidents"][0]["rule"] if run["incidents"] else None
    return run["outcome"], run["outcome_source"], run["exit_code"], run["signal"], rule


SUCCEEDED = ("succeeded", "scheduler", 0, None, None)
EXIT_3 = ("failed", "scheduler", 3, None, "run.exit_status")


@pytest.mark.timeout(400)
def test_each_ending_gets_its_verdict_once_in_the_cluster(tmp_path, tmp_path_factory):
    # One test, so that one cluster is started however the tests are shared out.
    with slurm_cluster(tmp_path_factory.mktemp("slurm")) as slurm:
        fleet = Fleet(slurm, tmp_path)
        with fleet.daemons["gpu1"] as first, fleet.daemons["gpu2"]:
            # slurmctld looks at time limits only every 30 s, so this job waits for that beside the others.
            late = fleet.start(UNTIL_KILLED, "--time=1", "--nodelist=gpu2")
            slurm.run("scontrol", "update", f"JobId={late}", "EndTime=now+1")
            count = 1 + ordinary_endings(fleet, slurm) + other_hooks(fleet, slurm) + downtime(fleet, slurm)
            run = fleet.verdict(late, timeout=90)
            assert (run["outcome"], run["outcome_source"]) == ("timed_out", "scheduler")
            count += requeues(fleet, slurm) + node_failures(fleet, slurm)
            first.kill()
            first.start()
            fleet.assert_counted(count)


def ordinary_endings(fleet, slurm):
    """Each of these steps returns how many runs it has made."""
    name = "x\n   JobState=NODE_FAIL Reason=NodeDown\n1|N/A|NODE_FAIL|"
    cases = {
        fleet.submit("true", f"--job-name={name}"): SUCCEEDED,
        fleet.submit("exit 3"): EXIT_3,
        fleet.submit("kill -9 $$"): ("failed", "scheduler", None, 9, "run.killed"),
        fleet.submit(f"echo '{logs.ASSERT}'; exit 1"): ("failed", "scheduler", 1, None, "cuda.assert"),
        fleet.submit("srun sh -c 'exit 3' 2>/dev/null; echo done"): ("unknown", "log", 0, None, None),
    }
    wide = fleet.submit("exit 3", "--nodelist=gpu1,gpu2", "--gpus-per-node=2", "--job-name=my sweep")
    mixed = fleet.submit("sleep 1; exit 3", "--nodelist=gpu2", "--gpus=1", ":", "--nodelist=gpu1", "--gpus=2")
    array = fleet.submit("exit $SLURM_ARRAY_TASK_ID", "--array=0,3", "--gres=gpu:1")
    cancelled = fleet.start(f"trap 'exit 0' TERM; {UNTIL_TOLD}")
    slurm.run("scancel", cancelled)
    cases |= {wide: EXIT_3, mixed: EXIT_3, cancelled: ("cancelled", "scheduler", None, None, "job.cancelled")}

    assert {job: summary(fleet.verdict(job)) for job in cases} == cases
    run = fleet.verdict(wide)
    assert (run["name"], run["owner"], run["attempt"], run["gpus"]) == ("my sweep", "root", 1, 4)
    assert (run["hosts"], run["labels"]["partition"]) == (["gpu1", "gpu2"], "train")
    assert (sorted(fleet.verdict(mixed)["hosts"]), fleet.verdict(mixed)["gpus"]) == (["gpu1", "gpu2"], 3)
    wait_for(lambda: len([run for run in fleet.runs() if run["labels"].get("array_job_id") == array]) == 2)
    tasks = {run["labels"]["array_task_id"]: summary(run) for run in fleet.runs() if "array_job_id" in run["labels"]}
    assert tasks == {"0": SUCCEEDED, "3": EXIT_3}
    assert [path.name for path in slurm.targets["gpu2"].glob(f"slurm/{wide}.*")] == []
    return len(cases) + 2


def requeues(fleet, slurm):
    job = fleet.start(UNTIL_KILLED, "--gres=gpu:8")
    slurm.run("scontrol", "requeue", job)
    fleet.run_again(job)
    urgent = fleet.submit("true", "--partition=urgent", "--gres=gpu:8")
    fleet.verdict(job, 2)
    fleet.run_again(job, "ReqNodeList=gpu2")
    slurm.run("scancel", job)
    fleet.verdict(job, 3)
    runs = [
        (run["attempt"], run["outcome"], run["outcome_source"], run["hosts"], run["gpus"]) for run in fleet.runs(job)
    ]
    assert runs == [
        (1, "preempted", "scheduler", ["gpu1"], 8),
        (2, "preempted", "scheduler", ["gpu1"], 8),
        (3, "cancelled", "scheduler", ["gpu2"], 8),
    ]
    assert len({run["id"] for run in fleet.runs(job)}) == 3
    assert summary(fleet.verdict(urgent)) == SUCCEEDED
    return 4


def node_failures(fleet, slurm):
    """The last job's only node fails, so no epilog runs for it."""
    # These outlive their slurmd, so they are told to stop.
    killed = fleet.start(UNTIL_TOLD, "--nodelist=gpu1,gpu2", "--no-requeue")
    requeued = fleet.start(UNTIL_TOLD, "--nodelist=gpu1,gpu2")
    orphaned = fleet.start(UNTIL_TOLD, "--nodelist=gpu2", "--no-requeue")
    slurm.kill_node("gpu2")
    try:
        slurm.run("scontrol", "update", "NodeName=gpu2", "State=DOWN", "Reason=test")
        for job in (killed, requeued, orphaned):
            run = fleet.verdict(job)
            root = run["incidents"][0]
            assert (run["outcome"], run["outcome_source"], run["retry"]) == ("failed", "scheduler", True)
            assert (root["rule"], root["host"], root["trust"]) == ("slurm.node_failure", "gpu2", "scheduler")
        slurm.run("scancel", requeued)
    finally:
        slurm.start_node("gpu2")
        slurm.run("scontrol", "update", "NodeName=gpu2", "State=RESUME")
        fleet.tell(killed, requeued, orphaned)
    return 3


def downtime(fleet, slurm):
    daemon = fleet.daemons["gpu1"]
    wiped = fleet.start(f"{UNTIL_TOLD}; exit 3")
    wait_for(lambda: any(run["name"] and run["job_id"] == wiped for run in json.loads(daemon.get("/api/runs")[1])))
    assert daemon.stop() == 0
    fleet.tell(wiped)
    earlier = fleet.submit("exit 3", "--output=shared.log")
    wait_for(lambda: slurm.state(earlier) == "FAILED")
    unseen = fleet.submit(f"echo '{logs.ASSERT}'; exit 1", "--output=shared.log")
    wait_for(lambda: slurm.state(wiped) == slurm.state(unseen) == "FAILED")
    # A reboot empties /run.
    [record] = (slurm.targets["gpu1"] / "slurm").glob(f"{wiped}.*")
    record.unlink()
    daemon.start()
    assert summary(fleet.verdict(unseen)) == ("failed", "scheduler", 1, None, "cuda.assert")
    assert [summary(fleet.verdict(job)) for job in (wiped, earlier)] == [EXIT_3] * 2
    return 3


def other_hooks(fleet, slurm):
    """The released scripts work in any mix with the present ones, and a slow epilog hides a job's state."""
    prolog, epilog, slow = RELEASED / "logwatch-prolog", RELEASED / "logwatch-epilog", fleet.folder / "slow"
    fails, by_log = f"echo '{logs.ASSERT}'; sleep 1; exit 1", ("failed", "log", None, None, "cuda.assert")
    old = fleet.submit_with_hooks(fails, prolog=prolog, epilog=epilog)
    mixed = [fleet.submit_with_hooks(fails, prolog=prolog), fleet.submit_with_hooks(fails, epilog=epilog)]
    write_script(slow, f"#!/bin/sh\n{DEPLOY}/slurm/logwatch-epilog\ncd {fleet.folder}\nPATH=/bin\n{UNTIL_TOLD}\n")
    for job in mixed:
        assert summary(fleet.verdict(job)) == ("failed", "scheduler", 1, None, "cuda.assert")
        assert (fleet.verdict(job)["attempt"], fleet.verdict(job)["hosts"]) == (1, ["gpu1"])

    # Slurm starts nothing on a node whose epilog is running, so both jobs start first.
    script = UNTIL_TOLD.replace("stop-$SLURM_JOB_ID", "go")
    passed, failed = (fleet.submit_with_hooks(f"{script}; exit {code}", epilog=slow) for code in (0, 3))
    try:
        for job in (passed, failed):
            fleet.wait_started(job)
        (fleet.folder / "go").touch()
        assert summary(fleet.verdict(failed)) == EXIT_3
        assert (slurm.state(passed), fleet.runs(passed)) == ("COMPLETING", [])
    finally:
        fleet.tell(passed, failed)
    assert summary(fleet.verdict(passed)) == SUCCEEDED
    assert summary(fleet.verdict(old)) == by_log
    assert not slurm.requests("squeue", old)
    return 5
