"""Flight-recorder dumps in NCCL's form, which these tests write themselves, and a stand-in for NCCL's RAS port."""

import json
import os
import pickle
import re
import subprocess
import time

import pytest

import logwatch
from logwatch.sources.host.dumps import MOST_BYTES, read_dumps
from logwatch.wrapper.recorder import Recorder
from tests.deploy.programs import need_root, program
from tests.deploy.test_systemd import FILES, SERVICE_USER, SETTINGS, permitted_system_calls
from tests.diagnose.logs import steps
from tests.diagnose.test_torchrun import free_port
from tests.hangs.ranks import as_torchrun
from tests.hangs.test_stacks import stacks
from tests.support.daemon import LOGWATCH
from tests.support.daemon import logwatch as command

TIMEOUT = (
    "[rank0]:[E101 00:00:00.000 ProcessGroupNCCL.cpp:616] [Rank 0] Watchdog caught collective operation timeout: "
    "WorkNCCL(SeqNum={}, OpType=ALLREDUCE, NumelIn=4, NumelOut=4, Timeout(ms)=600000) ran for 600001 milliseconds "
    "before timing out.\n"
)


def entry(number, state="completed", operation="all_reduce", size=4, group="0", line=40, **more):
    frames = [
        {"name": "all_reduce", "filename": "/v/site-packages/torch/distributed/distributed_c10d.py", "line": 2900},
        {"name": "step", "filename": "/app/train.py", "line": line},
    ]
    return {
        "process_group": (group, "default_pg"),
        "collective_seq_id": number,
        "profiling_name": f"nccl:{operation}",
        "input_sizes": [[size]],
        "input_dtypes": ["Float"],
        "state": state,
        "frames": frames,
    } | more


def dump(*last):
    entries = [*map(entry, range(1, 50)), *last]
    return pickle.dumps({"version": "2.10", "entries": entries, "pg_config": {"0": {"ranks": "[0, 1, 2, 3]"}}}, 2)


def write(folder, dumps, prefix="nccl_trace_rank_"):
    (folder / prefix).parent.mkdir(exist_ok=True)
    for rank, data in enumerate(dumps):
        if data is not None:
            (folder / f"{prefix}{rank}").write_bytes(data)


IDLE, WAITS = dump(), dump(entry(50, "started"))
CASES = {
    "a rank that never came": ([WAITS, WAITS, IDLE, WAITS], 2),
    "another operation": ([WAITS, dump(entry(50, "started", "broadcast", line=7)), WAITS, WAITS], 1),
    "another size": ([WAITS, WAITS, WAITS, dump(entry(50, "started", size=8))], 3),
    "no dump": ([WAITS, WAITS, None, WAITS], None),
    "two that never came": ([WAITS, IDLE, IDLE, WAITS], None),
    "one against one": ([WAITS, dump(entry(50, "started", "broadcast"))], None),
    "all-to-all": ([dump(entry(50, "started", "all_to_all", size=size)) for size in (4, 4, 4, 8)], None),
    "one that has only enqueued less": ([WAITS, *[dump(entry(50, "started"), entry(51, "scheduled"))] * 3], None),
    "one that waits for a message": ([WAITS, dump(entry(49, "started", "recv 1<-0", is_p2p=True)), WAITS], None),
    "an older dump": ([dump(entry(50), entry(51, "started"))] * 3 + [IDLE], None),
    "a wait through another group": (
        [WAITS, dump(entry(1, group="7"), entry(2, "started", group="7")), dump(entry(1, group="7")), WAITS],
        2,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_dumps_beside_a_log_name_a_rank_only_on_evidence(tmp_path, name):
    dumps, rank = CASES[name]
    write(tmp_path, dumps)
    (tmp_path / "job.log").write_text(steps(1, 5) + TIMEOUT.format(50))
    for given in (tmp_path, tmp_path / "job.log"):
        (incident,) = logwatch.scan(given)
        assert (incident.category, incident.rank) == ("collective_timeout", rank)
        assert rank is None or incident.location == f"/app/train.py:{7 if 'operation' in name else 40} in step"


def test_dumps_alone_are_a_failure_if_they_disagree(tmp_path):
    write(tmp_path, [IDLE] * 3, "comm_traces/rank_")
    assert command("scan", tmp_path).returncode == 0
    write(tmp_path, [WAITS, IDLE, WAITS], "comm_traces/rank_")
    (run,) = logwatch.runs(tmp_path)
    assert (run.outcome, run.incidents[0].rule, run.incidents[0].rank) == ("failed", "collective.unmatched", 1)


@pytest.mark.parametrize("doubt", ["old", "two jobs", "another collective"])
def test_dumps_that_may_be_another_jobs_are_not_used(tmp_path, doubt):
    write(tmp_path, [WAITS, WAITS, IDLE])
    for name in ("a.log", "b.log")[: 1 + (doubt == "two jobs")]:
        (tmp_path / name).write_text(TIMEOUT.format(900 if doubt == "another collective" else 50))
    for path in tmp_path.glob("nccl*") if doubt == "old" else ():
        os.utime(path, (time.time() - 86400,) * 2)
    assert {incident.rank for incident in logwatch.scan(tmp_path)} == {None}


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


class CallsDict:
    def __reduce__(self):
        return dict, ([("entries", [])],)


def test_a_bad_dump_is_left_out_and_the_others_are_read(tmp_path):
    bad = [pickle.dumps(MakesFolder(str(tmp_path / "made"))), pickle.dumps(CallsDict()), WAITS[:200], pickle.dumps([1])]
    write(tmp_path, [*bad, WAITS, WAITS])
    os.truncate(tmp_path / "nccl_trace_rank_4", MOST_BYTES + 1)
    os.mkfifo(tmp_path / "nccl_trace_rank_6")
    files = {rank: str(tmp_path / f"nccl_trace_rank_{rank}") for rank in range(7)}
    assert [record.rank for record in read_dumps(files, time.monotonic() + 60)] == [5]
    assert read_dumps(files, time.monotonic() + 60, uid=os.getuid() + 1) == ()
    assert not (tmp_path / "made").exists()


def test_the_users_own_settings_stand(tmp_path):
    def added(command="./train.sh", **given):
        environment = {name.encode(): value.encode() for name, value in given.items()} | {b"TMPDIR": bytes(tmp_path)}
        return {name.decode().rpartition("_")[2] for name in Recorder([command], environment).variables}

    assert added(TORCH_NCCL_TRACE_BUFFER_SIZE="0") == set()
    assert added(TORCH_FR_DUMP_TEMP_FILE="/x/", TORCH_NCCL_DUMP_ON_TIMEOUT="0") == {"SIZE"}
    assert list(tmp_path.iterdir()) == []
    assert b"TORCH_NCCL_DEBUG_INFO_PIPE_FILE" in Recorder(["torchrun"], {b"TMPDIR": bytes(tmp_path)}).variables


DUMPS_ON_REQUEST = """
import select, shutil
os.mkfifo(pipe := f"dump_{RANK}.pipe")
fd = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
threading.Thread(target=lambda: (select.select([fd], [], []), shutil.copy(f"made_{RANK}", f"out_{RANK}"))).start()
dist.all_reduce()
"""


def test_live_ranks_are_asked_for_their_dumps(ranks, tmp_path):
    write(tmp_path, [WAITS, WAITS, IDLE], "made_")
    variables = {"TORCH_FR_DUMP_TEMP_FILE": "out_", "TORCH_NCCL_DEBUG_INFO_PIPE_FILE": "dump_"}
    job = ranks(DUMPS_ON_REQUEST, [each | variables for each in as_torchrun(3)]).start().wait_until_stuck()
    found = stacks(job.process.pid)
    assert (found["rank"], found["hang"]) == (2, "missing_collective")


def test_the_units_switch_allows_all_that_a_look_at_another_users_job_takes(ranks, tmp_path):
    need_root("to run as the unit's user")
    switch = dict(re.findall(r"^(\w+)=(.*)$", (FILES / "stacks.conf").read_text(), re.MULTILINE))
    names = f"{SETTINGS['AmbientCapabilities']} {switch['AmbientCapabilities']}".lower().split()
    kept = ",".join(["-all", *(name.replace("cap_", "+") for name in names)])
    write(tmp_path, [WAITS, WAITS, IDLE], "out_")
    for path in tmp_path.glob("out_*"):
        os.utime(path, (time.time() + 1000,) * 2)
    environments = [each | {"TORCH_FR_DUMP_TEMP_FILE": "out_"} for each in as_torchrun(3)]
    job = ranks("dist.all_reduce()", environments).start().wait_until_stuck()
    as_service = [program("setpriv"), f"--reuid={SERVICE_USER}", f"--inh-caps={kept}", f"--ambient-caps={kept}"]
    look = [*LOGWATCH, "stacks", "--format", "json", str(job.process.pid)]
    traced = [*as_service, program("strace"), "-fqq", *look]
    done = subprocess.run(traced, capture_output=True, text=True, errors="replace")
    found, calls = json.loads(done.stdout), set(re.findall(r"^(?:\[pid +\d+\] )?(\w+)\(", done.stderr, re.MULTILINE))
    assert (found["rank"], found["groups"][0]["doing"]) == (2, "waiting in all_reduce")
    assert calls - permitted_system_calls() - set(switch["SystemCallFilter"].split()) == set()


SERVES_RAS = """
import socket
def serve(server):
    while True:
        with server.accept()[0] as client:
            open("asked", "w").close()
            for line in client.makefile("rb"):
                if line == b"STATUS\\n":
                    client.sendall(open("report", "rb").read())
                    break
                client.sendall(b"SERVER PROTOCOL 2\\n" if line.startswith(b"CLIENT") else b"OK\\n")
if RANK == 2:
    server = socket.create_server(("127.0.0.1", int(os.environ["NCCL_RAS_ADDR"].split(":")[1])))
    threading.Thread(target=serve, args=[server]).start()
dist.all_reduce()
"""


@pytest.mark.parametrize(("behind", "silent", "rank"), [(4, None, 4), (None, 5, 5), (1, None, None)])
def test_nccls_own_account_reaches_other_nodes(ranks, tmp_path, behind, silent, rank):
    counts = [{"rank": each, "collective_counts": {"AllReduce": 50 - (each == behind)}} for each in range(6)]
    missing = [{"rank": silent, "status": {"unresponsive": True, "considered_dead": False}}] if silent else []
    communicator = {"size": 6, "ranks": [each for each in counts if each["rank"] != silent], "missing_ranks": missing}
    (tmp_path / "report").write_text(json.dumps({"communicators": [communicator]}))
    address = {"NCCL_RAS_ADDR": f"localhost:{free_port()}"}
    environments = [each | address for each in as_torchrun(3, 6)]
    del environments[0]["LOCAL_RANK"]  # So that it alone can be taken for another job, which has the same address.
    job = ranks(SERVES_RAS, environments).start().wait_until_stuck()
    assert (stacks(job.pids[0])["rank"], (tmp_path / "asked").exists()) == (None, False)
    assert stacks(job.process.pid)["rank"] == rank
