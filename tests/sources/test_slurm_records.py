"""Slurm's answers that a small cluster cannot be made to give, from stand-in commands, and who may write a record."""

import asyncio
import json
import os
import time

import pytest
from msgspec.structs import replace

from logwatch.diagnose.runs.verdict import reported_outcome
from logwatch.sources.jobs.slurm.commands import Commands
from logwatch.sources.jobs.slurm.gpus import count_gpus
from logwatch.sources.jobs.slurm.inquiry import Inquiry
from logwatch.sources.jobs.slurm.records import RecordFolder, parse_record
from tests.deploy.slurm import write_script
from tests.outputs import logs as text
from tests.support.daemon import Daemon, append, wait_for

BEGAN = 1_700_000_000
ENDED = BEGAN + 1000
FORGOTTEN = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"


def record(log="/out", **values):
    values = {"target": json.dumps({"job_id": "7", "logs": log}), "hosts": "a b", "node": "a", "restarts": 0} | values
    return "".join(f"{key}={value}\n" for key, value in values.items())


def queued(state, reason="None", status=0, restarts=0, preempted="N/A"):
    row = f"7|N/A|{state}|{restarts}|{status}|{BEGAN}|{ENDED}|{preempted}|a,b|2|2|cpu=2|N/A|N/A|N/A|{reason}|"
    return f"echo '{row}'"


def stand_ins(folder, **commands):
    for name in ("squeue", "sacct", "sinfo", "scontrol"):
        write_script(folder / name, f"#!/bin/sh\necho {name} >>{folder}/requests\n{commands.get(name, 'exit 1')}\n")


def epilog(status=0, at=ENDED):
    return {"ended": at, "status": status}


ACCOUNTED = f"echo '7|NODE_FAIL|1:0|{BEGAN - 900}|{BEGAN - 200}'; echo '7|CANCELLED by 0|0:0|{BEGAN}|{ENDED}'"
REQUEUED = queued("PENDING", restarts=1)
CASES = {
    "out of memory": (epilog(253), {"squeue": queued("OUT_OF_MEMORY", status=253)}, "out_of_memory"),
    "out of memory, completing": (epilog(253), {"squeue": queued("COMPLETING", "OutOfMemory")}, "out_of_memory"),
    "out of memory, forgotten": (epilog(253), {"squeue": FORGOTTEN}, "out_of_memory"),
    "time limit, completing": (epilog(), {"squeue": queued("COMPLETING", "TimeLimit")}, "timed_out"),
    "completing": (epilog(), {"squeue": queued("COMPLETING")}, None),
    "completing, accounted": (epilog(), {"squeue": queued("COMPLETING"), "sacct": ACCOUNTED}, "cancelled"),
    "forgotten": (epilog(), {"squeue": FORGOTTEN}, "unknown"),
    "forgotten, accounted": ({}, {"squeue": FORGOTTEN, "sacct": ACCOUNTED}, "cancelled"),
    "accounting lags": (epilog(), {"squeue": FORGOTTEN, "sacct": ACCOUNTED.partition(";")[0]}, "unknown"),
    "died in its grace time": (epilog(15), {"squeue": queued("FAILED", preempted=ENDED)}, "preempted"),
    "RequeueExit": (epilog(3 << 8), {"squeue": REQUEUED}, "failed"),
    "requeued just now": (epilog(at=int(time.time()) + 86400), {"squeue": REQUEUED}, "preempted"),
    "requeued long ago": (epilog(), {"squeue": REQUEUED}, "unknown"),
    "scrontab": (epilog(at=int(time.time()) + 86400) | {"allocation": "CronJob=Yes"}, {"squeue": REQUEUED}, "unknown"),
    "a later attempt failed": (epilog(), {"squeue": queued("FAILED", status=256, restarts=1)}, "unknown"),
}


def inquire(folder, values, commands, boot_id="same"):
    stand_ins(folder, **commands)
    attempt = replace(parse_record(f"7.{BEGAN}", record(**values).encode(), "a"), boot_id="same")
    return asyncio.run(Inquiry(attempt, Commands(str(folder), ""), True, boot_id).end())


@pytest.mark.parametrize(("values", "commands", "expected"), CASES.values(), ids=CASES)
def test_how_an_attempt_ended(tmp_path, values, commands, expected):
    end = inquire(tmp_path, values, commands)
    assert (end and (end.reason or reported_outcome(end))) == expected


def test_one_request_settles_an_ordinary_end(tmp_path):
    assert inquire(tmp_path, epilog(), {"squeue": queued("COMPLETED")}).outcome == "succeeded"
    assert (tmp_path / "requests").read_text() == "squeue\n"


@pytest.mark.parametrize(
    ("down", "boot_id", "failed"),
    [
        (f"b|{ENDED} c|{ENDED}", "same", "b"),
        (f"a|{ENDED} b|{ENDED}", "same", None),
        (f"b|{ENDED + 600}", "same", None),
        ("", "another", "a"),
    ],
    ids=["one of its nodes", "two of them", "down since", "this node has rebooted"],
)
def test_a_node_is_named_only_if_no_other_can_have_failed(tmp_path, down, boot_id, failed):
    commands = {"squeue": queued("NODE_FAIL"), "sinfo": f"echo '{down}' | /usr/bin/tr ' ' '\\n'"}
    end = inquire(tmp_path, {}, commands, boot_id)
    assert (end.reason, end.failed_host) == ("node_failure", failed)


@pytest.mark.parametrize(
    ("fields", "gpus"),
    [
        ({"AllocTRES": "cpu=8,gres/gpu:a100=16,gres/gpu=16", "TresPerNode": "gres/gpu:1", "NumNodes": "2"}, 16),
        ({"TresPerNode": "gres:gpu:a100:4", "NumNodes": "2"}, 8),
        ({"TresPerNode": "gres:gpu,gres:nvme:3", "NumNodes": "2"}, 2),
        ({"TresPerJob": "gres/gpu:1g.5gb"}, 1),
        ({"TresPerTask": "cpu=4,gres/gpu=2", "NumTasks": "3"}, 6),
        ({"TRES": "cpu=8,gres/gpumem=10", "TresPerNode": "gres/gpumem:10", "NumNodes": "1"}, None),
    ],
)
def test_gpus(fields, gpus):
    assert count_gpus(fields) == gpus


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("given_away", ["slurm", f"slurm/7.{BEGAN}.ended"])
def test_a_users_record_does_not_speak_for_slurm(tmp_path, given_away):
    append(tmp_path / "slurm" / f"7.{BEGAN}.ended", record(**epilog(253)))
    assert list(RecordFolder(str(tmp_path), "a").read(()).attempts) == [f"7.{BEGAN}"]
    os.chown(tmp_path / given_away, 54321, -1)
    folder = RecordFolder(str(tmp_path), "a")
    assert folder.read(()).attempts == {}
    assert "cannot speak for Slurm" in folder.problems[str(tmp_path / given_away)]


@pytest.mark.parametrize(
    "data", ["", "target={", record(ended="soon"), record(ended=10**30), record(restarts=-(10**30))]
)
def test_a_damaged_record_is_a_problem_and_stops_no_other(tmp_path, data):
    append(tmp_path / "slurm" / f"7.{BEGAN}.ended", data)
    append(tmp_path / "slurm" / f"8.{BEGAN}.ended", record())
    folder = RecordFolder(str(tmp_path), "a")
    assert (list(folder.read(()).attempts), len(folder.problems)) == ([f"8.{BEGAN}"], 1)


def test_a_job_of_long_ago_is_judged_without_slurmctld_and_without_a_later_jobs_text(tmp_path):
    stand_ins(tmp_path, squeue="echo 'Unable to contact slurm controller' >&2; exit 1")
    append(tmp_path / "out", text.traceback(0, text.ASSERT))
    ended = record(str(tmp_path / "out"), tools=tmp_path, **epilog(3 << 8))
    append(tmp_path / "targets" / "slurm" / f"7.{BEGAN - 5000}.ended", ended)  # It precedes the daemon's first start.
    (tmp_path / "config.yaml").write_text("target_dir: targets\nrun_log: runs\n")
    with Daemon(tmp_path / "daemon", "--config", tmp_path / "config.yaml") as daemon:
        assert daemon.stop() == 0
        append(tmp_path / "targets" / "slurm" / f"7.{BEGAN}.ended", ended)
        daemon.start()
        [run] = map(json.loads, wait_for(lambda: (tmp_path / "runs").read_text().split("\n")[:-1]))
    assert (run["started_at"], run["exit_code"]) == ("2023-11-14T22:13:20.000Z", 3)
    assert [each["rule"] for each in run["incidents"]] == ["run.exit_status"]


def test_a_reload_can_turn_the_target_folder_on(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("sources: [{paths: '*.log'}]\n")
    with Daemon(tmp_path / "daemon", "--config", config) as daemon:
        config.write_text("target_dir: targets\n")
        wait_for(lambda: "reloaded" in daemon.log)
        append(tmp_path / "out", text.traceback(0, text.ASSERT))
        append(tmp_path / "targets" / "7.json", json.dumps({"job_id": 7, "logs": str(tmp_path / "out")}))
        assert [each["workload"] for each in daemon.wait_incidents(1)] == ["slurm/7"]
