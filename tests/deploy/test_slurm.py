import glob
import json
import os
import shutil
import subprocess

import pytest

from tests.deploy.programs import DEPLOY
from tests.deploy.slurm import slurm_cluster
from tests.outputs import logs
from tests.support.daemon import Daemon, append, wait_for

UNTIL_TOLD = "while [ ! -e stop ]; do sleep 0.05; done"


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with slurm_cluster(tmp_path_factory.mktemp("slurm")) as cluster:
        yield cluster


def test_targets_name_each_jobs_output_for_as_long_as_it_runs(slurm, tmp_path):
    cases = {
        "default": ([], 1),
        "two files": (["--output=%x-%j.out", "--error=%u.%j.err", "--job-name=my job"], 2),
        "padded": (["--output=%6j-%N-%n-%t-%s-%J-%%.log"], 1),
        "odd name": (['--output=a "b" $(touch c) [d]*?é.log'], 1),
        "array": (["--array=3-4"], 2),
        "named array": (["--array=3-4", "--output=%A-%3a.log"], 2),
    }
    for name, (options, _) in cases.items():
        (tmp_path / name).mkdir()
        slurm.submit(UNTIL_TOLD, *options, cwd=tmp_path / name)
    wait_for(lambda: len(list(tmp_path.glob("*/*"))) == sum(files for _, files in cases.values()))

    targets = {path.name: json.loads(path.read_text()) for path in slurm.targets["gpu1"].glob("*.json")}
    named = [glob.glob(pattern) for target in targets.values() for pattern in target["logs"]]
    assert sorted(named) == sorted([str(path)] for path in tmp_path.glob("*/*")), targets
    assert len(targets) == 8
    for name, target in targets.items():
        assert (f"{target['job_id']}.json", target["owner"], target["labels"]["partition"]) == (name, "root", "train")

    for name in cases:
        (tmp_path / name / "stop").touch()
    wait_for(lambda: slurm.node_state() == "idle")
    assert list(slurm.targets["gpu1"].glob("*.json")) == []


def test_the_daemon_reports_each_failed_job_once_and_not_what_its_file_held_before(slurm, tmp_path):
    (tmp_path / "config.yaml").write_text(f"target_dir: {slurm.targets['gpu1']}\nhost: gpu1\n")
    for name in ("truncated.log", "appended.log"):
        (tmp_path / name).write_text(logs.traceback(9, logs.LAUNCH_FAILURE))
    fails = f"echo '{logs.ASSERT}' >&2; exit 1"
    with Daemon(tmp_path / "daemon", "--config", tmp_path / "config.yaml") as daemon:
        slurm.submit(f"{UNTIL_TOLD}; echo fine", "--output=appended.log", "--open-mode=append", cwd=tmp_path)
        wait_for(lambda: "appended.log" in daemon.get("/")[1])
        (tmp_path / "stop").touch()
        failing = [slurm.submit(fails, f"--output={name}", cwd=tmp_path) for name in ("truncated.log", "[a]* %j.log")]
        daemon.wait_incidents(2)
        wait_for(lambda: not slurm.run("squeue", "--noheader") and slurm.node_state() == "idle")
        assert daemon.stop() == 0
    found = sorted((each["workload"], each["category"], each["labels"]["partition"]) for each in daemon.incidents())
    assert found == sorted((f"slurm/{job}", "device_assert", "train") for job in failing)
    assert {each["host"] for each in daemon.incidents()} == {"gpu1"}


def test_a_job_runs_even_if_no_target_can_be_written(slurm, tmp_path):
    shutil.rmtree(slurm.targets["gpu1"], ignore_errors=True)
    slurm.targets["gpu1"].touch()
    try:
        job = slurm.submit("true", cwd=tmp_path)
        wait_for(lambda: slurm.state(job) == "COMPLETED" and slurm.node_state() == "idle")
    finally:
        slurm.targets["gpu1"].unlink()


def prolog(folder, show_job, node="gpu1", nodes="gpu1 gpu2", **variables):
    """Runs it against a stand-in for scontrol, for what one real node cannot show. Returns the requests it made."""
    (folder / "scontrol").write_text(
        f'#!/bin/sh\n[ "$2" = hostnames ] && exec printf "%s\\n" {nodes}\necho "$@" >>{folder}/requests\n{show_job}\n'
    )
    (folder / "scontrol").chmod(0o755)
    (folder / "requests").touch()
    environment = {"SLURM_JOB_ID": "7", "SLURM_JOB_USER": "vision", "SLURMD_NODENAME": node, "SLURM_JOB_NODELIST": "x"}
    environment |= {"PATH": str(folder), "LOGWATCH_TARGET_DIR": str(folder / "targets"), **variables}
    subprocess.run([DEPLOY / "slurm" / "logwatch-prolog"], env=environment, check=True)
    return (folder / "requests").read_text().splitlines()


@pytest.mark.parametrize(("node", "first"), [("gpu1", True), ("gpu2", False), ("gpu", False)])
def test_only_the_first_node_asks_the_controller_and_watches(tmp_path, node, first):
    requests = prolog(tmp_path, "printf 'JobId=7 JobName=a\\n   StdOut=/out\\n'", node)
    assert (requests, (tmp_path / "targets" / "7.json").exists()) == (["show job 7"] * first, first)


@pytest.mark.parametrize(
    ("nodes", "variables", "local"),
    [("gpu1", {}, True), ("gpu1 gpu2", {}, False), ("gpu1", {"SLURM_HET_JOB_ID": "7"}, False)],
    ids=["one node", "two nodes", "one node of a heterogeneous job"],
)
def test_only_a_job_on_one_node_is_known_to_fail_on_this_host(tmp_path, nodes, variables, local):
    prolog(tmp_path, "printf 'JobId=7 JobName=a\\n   StdOut=/out\\n'", nodes=nodes, **variables)
    assert json.loads((tmp_path / "targets" / "7.json").read_text())["local"] is local


@pytest.mark.parametrize(
    "show_job",
    ["exit 1", "exec sleep 600", "echo nonsense", "printf 'JobId=7 JobName=a\\n   StdOut=/dev/null\\n'"],
    ids=["error", "hang", "nonsense", "no output"],
)
def test_the_prolog_succeeds_whatever_scontrol_does(tmp_path, show_job):
    assert prolog(tmp_path, show_job) == ["show job 7"]
    assert not (tmp_path / "targets").exists()


def test_the_prolog_closes_the_records_that_no_epilog_has(tmp_path):
    records = tmp_path / "targets" / "slurm"
    for name in ("5.1.running", "6.1.running", "7.1.running", "../6.json", "../7.json"):
        append(records / name, "")
    prolog(tmp_path, "printf 'JobId=7 JobName=a\\n   StdOut=/out\\n'")
    assert sorted(path.name for path in records.glob("?.1.*")) == ["5.1.ended", "6.1.running", "7.1.ended"]


def test_the_hooks_write_no_record_through_a_link(tmp_path):
    for folder in ("targets", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "targets" / "slurm").symlink_to(tmp_path / "elsewhere")
    prolog(tmp_path, "printf 'JobId=7 JobName=a\\n   StdOut=/out\\n'")
    assert sorted(os.listdir(tmp_path / "targets")) == ["7.json", "slurm"]
    environment = {"LOGWATCH_TARGET_DIR": str(tmp_path / "targets"), "SLURM_JOB_ID": "7"}
    subprocess.run([DEPLOY / "slurm" / "logwatch-epilog"], env=environment, check=True)
    assert (os.listdir(tmp_path / "targets"), os.listdir(tmp_path / "elsewhere")) == (["slurm"], [])


@pytest.mark.parametrize("hook", ["prolog", "epilog"])
def test_the_hooks_succeed_with_no_environment(tmp_path, hook):
    script = DEPLOY / "slurm" / f"logwatch-{hook}"
    assert subprocess.run([script], env={"LOGWATCH_TARGET_DIR": str(tmp_path)}).returncode == 0
    assert os.listdir(tmp_path) == []
