"""The cause and the rank inside chains, groups and launchers' wrappers, and errors that only look fatal."""

import pytest

from tests.diagnose.logs import OOM, PEER_GONE, chatter, prefixed, steps, torchrun_report, traceback
from tests.diagnose.rig import failure, scan

DURING = "\nDuring handling of the above exception, another exception occurred:\n\n"
BECAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"
SPAWNED = (
    traceback("torch.multiprocessing.spawn.ProcessRaisedException: ")
    + "\n-- Process 2 terminated with the following error:\n"
)
GROUP = """\
  + Exception Group Traceback (most recent call last):
  |   File "/app/train.py", line 9, in <module>
  |     asyncio.run(upload())
  | ExceptionGroup: unhandled errors in a TaskGroup (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "/app/save.py", line 31, in write
    |     file.write(data)
    | OSError: [Errno 122] Disk quota exceeded
    +---------------- 2 ----------------
    | Traceback (most recent call last):
    |   File "/app/save.py", line 50, in index
    |     return shards[name]
    | KeyError: 'a'
    +------------------------------------
"""
MISSING = "FileNotFoundError: [Errno 2] No such file or directory: 'a.bin'"


def failures(text):
    return [incident.rule for incident in scan(text) if incident.status == "failed"]


def in_thread(error, name="Thread-3"):
    return f"Exception in thread {name}:\n" + traceback(error, top="_bootstrap_inner")


@pytest.mark.parametrize(
    ("text", "rank"), [(GROUP, None), (prefixed(GROUP, "[rank5]: "), 5), (SPAWNED + GROUP, 2)], ids=range(3)
)
def test_a_group_gives_its_most_telling_member(text, rank):
    incident = failure(text)
    assert (incident.rule, incident.rank, incident.location) == (
        "disk.quota_exceeded",
        rank,
        "/app/save.py:31 in write",
    )


@pytest.mark.parametrize(
    "outer",
    [
        DURING + traceback("NameError: name 'log' is not defined"),
        BECAUSE + traceback("datasets.exceptions.DatasetGenerationError: An error occurred"),
        BECAUSE + traceback("hydra.errors.InstantiationException: Error in call to target 'data.Set':"),
    ],
    ids=["a bug in the handler", "datasets", "Hydra"],
)
def test_a_vague_exception_does_not_hide_the_one_that_led_to_it(outer):
    assert failure(traceback(MISSING, top="load") + outer).rule == "python.missing_file"


def test_a_replicas_own_message_replaces_the_line_that_passes_it_on():
    passed_on = traceback("torch.OutOfMemoryError: Caught OutOfMemoryError in replica 1 on device 1.")
    assert failure(passed_on + "Original " + traceback(OOM, top="_worker")).fields["shortage"] == "too_large"


def test_a_container_that_does_not_start_gives_its_reason():
    reason = "slurmstepd: error: pyxis:     nvidia-container-cli: initialization error: nvml error: driver not loaded"
    assert (
        failure(f"slurmstepd: error: pyxis: container start failed with error code: 1\n{reason}\n").rule
        == "driver.missing"
    )


def test_a_spawned_workers_rank_survives_a_cut():
    assert failure(SPAWNED + 'Traceback (most recent call last):\n  File "/app/a.py", line 3, in run\n').rank == 2


def test_a_traceback_that_is_cut_off_blames_nobody():
    assert failure(traceback("ValueError: a")[:120]).blame == "unknown"


@pytest.mark.parametrize("code", [1, 3, -6])
def test_the_rank_that_died_without_a_word_is_the_culprit(code):
    incident = failure(traceback(PEER_GONE, 0) + traceback(PEER_GONE, 3) + torchrun_report(2, code))
    assert (incident.rule, incident.rank, incident.host) == ("launcher.silent_exit", 2, "node1")


@pytest.mark.parametrize(
    "text",
    [
        traceback(PEER_GONE, 5) + torchrun_report(5),
        traceback(PEER_GONE) + torchrun_report(5),
        traceback(PEER_GONE, 4) + torchrun_report(5, -15),
    ],
    ids=["it complained", "it may have complained", "it was stopped"],
)
def test_a_victim_that_exits_first_is_not_named(text):
    incident = failure(text)
    assert (incident.rule, incident.rank) == ("peer.connection_lost", None)


def other_failure(time):
    entry = f"[1]:\n  time      : 2025-06-15_{time}\n  host      : node1\n  rank      : 0 (local_rank: 0)\n"
    return torchrun_report(2).replace("  <NO_OTHER_FAILURES>\n", f"{entry}  exitcode  : -9 (pid: 901)\n")


def test_a_rank_that_torchrun_had_to_kill_afterwards_is_innocent():
    incident = failure(other_failure("15:07:15"))
    assert (incident.rule, incident.rank) == ("torchrun.child_failed", 2)


def test_a_rank_that_was_found_killed_at_the_same_time_is_the_culprit():
    incident = failure(other_failure("15:06:45"))
    assert (incident.rule, incident.rank) == ("process.killed", 0)


RANKS = {
    "the end of torchrun's summary": torchrun_report(6).partition("<NO_OTHER_FAILURES>")[2],
    "frames that are cut off at both ends": '[rank6]:   File "/app/a.py", line 3, in run\n[rank6]:     step()\n',
    "Ray Train": traceback("ray.train.WorkerGroupError: Training failed due to worker errors:")
    + "[Rank 6 Error Snippet]:\n"
    + traceback("KeyError: 'a'", top="train_func"),
    "Open MPI": "mpirun detected that one or more processes exited with non-zero status\n\n  Process name: [[9,1],6]\n",
    "MPI_Abort": "MPI_ABORT was invoked on rank 6 in communicator MPI_COMM_WORLD\n",
    "PALS": "node2: rank 6 died from signal 11\n",
    "SGLang's parent": "Rank 6 scheduler is dead. Please check if there are relevant logs.\nExit code: -9\n",
    "SGLang's tag": f"[2025-06-15 15:06:40 DP1 TP6] {OOM}\n",
    "TGI": "Shard process was signaled to shutdown with signal 9 rank=6\n",
    "Horovod": "W stall_inspector.cc:107] allreduce.head.bias [missing ranks: 6]\n",
    "the message's later line": traceback("RuntimeError: Expected to have finished reduction in the prior iteration")
    + "Parameter indices which did not receive grad for rank 6: 4 5\n",
}


@pytest.mark.parametrize("text", RANKS.values(), ids=RANKS)
def test_each_report_names_its_rank(text):
    assert failure(text).rank == 6


HARMLESS = {
    "a thread that the job outlives": steps(1, 5) + in_thread("KeyError: 'a'") + steps(6, 8),
    "the tracker's thread at exit": steps(1, 5) + in_thread("BrokenPipeError: [Errno 32] Broken pipe", "NetStatThr"),
    "a rejected request": "ERROR 06-15 15:06:40 [serving_chat.py:200] ValueError: top_p must be in (0, 1]\n",
    "a request that raised": traceback("KeyError: 'model'", top="run_asgi"),
    "a logging error without its heading": "TypeError: not enough arguments for format string\nCall stack:\n"
    '  File "/app/train.py", line 9, in <module>\n    log.info("%s %s", 1)\n',
    "a request that was answered with 400": 'ValueError: bad schema\nINFO: "POST /generate HTTP/1.1" 400 Bad Request\n',
    "a destructor, with the top cut off": '    self.close()\n  File "/app/pool.py", line 9, in __del__\nKeyError: 1\n',
    "the tracker of shared memory": "Traceback (most recent call last):\n"
    '  File "/usr/lib/python3.11/multiprocessing/resource_tracker.py", line 239, in main\nKeyError: "/psm_1"\n',
    "a candidate kernel": "Exception no config fits for benchmark choice Caller(k.py)\n" + traceback("A")[:90],
    "an exception logged in passing": "ERROR - KeyError: 'colour'\n" + chatter(40),
    "a fallback to the CPU": "E cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_NO_DEVICE\n" + chatter(9),
    "a wait that ends": "E rendezvous.cc:38] This thread has been waiting for `a` for 10 seconds and may be stuck.\n"
    "E rendezvous.cc:43] Thread is unstuck! Warning above was a false-positive.\n",
    "workers that are killed after the end": "Training complete\n"
    "RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed.\n",
}


@pytest.mark.parametrize("text", HARMLESS.values(), ids=HARMLESS)
def test_harmless(text):
    assert failures(text) == []


def test_the_same_places_still_report_what_is_fatal():
    assert failures("KeyError: 'a'\nGave up after retrying 5 times.\n") == ["python.exception"]
    assert failures(steps(1, 5) + in_thread("KeyError: 'a'")) == ["python.exception"]
    assert failures(traceback(OOM, top="run_asgi")) == ["torch.out_of_memory"]
    assert failures(traceback("ValueError: This model's maximum context length is 8 tokens.")) == ["input.too_long"]
