"""Whole stories of jobs and nodes, as steps on a `Rig`. A daemon may be killed, or upgraded, between any two steps."""

from operator import methodcaller as step

from logwatch.model.batch import Origin
from tests.diagnose import logs
from tests.diagnose.logs import ILLEGAL, OOM, PEER_GONE, interleaved, steps, timeout, traceback, xid
from tests.diagnose.rig import KMSG, Rig

OUT = Origin("slurm-7.out", "slurm/7", job_id="7", owner="alice", host="node1", labels={"team": "vision"})
ERR = Origin("slurm-7.err", "slurm/7", job_id="7", owner="alice", host="node1", labels={"team": "vision"})
SYSLOG = Origin("syslog", "syslog")
OFF_THE_BUS = "NVRM: Xid (PCI:0000:3b:00): 79, pid=7, name=python, GPU has fallen off the bus.\n"
BANNER = "Starting the vision trainer, version two\n"


def attempt(number):
    return Origin(f"run/attempt_{number}/1/stderr.log", "torchrun/run", owner="bob", local_rank=1, attempt=number)


def write(text, *origin):
    return step("write", text, *origin)


def wait(seconds):
    return step("wait", seconds, step=0.5 if seconds < 200 else 10)


def halves(text):
    lines = text.splitlines(keepends=True)
    return [write("".join(lines[:4])), write("".join(lines[4:]))]


SCENARIOS = {
    "a crash, its cascade and its close": [
        write(steps(1, 5)),
        write(traceback(PEER_GONE, 0)),
        *halves(traceback(OOM, 2)),
        write(logs.torchrun_report(2)),
        wait(15),
        wait(1000),
        write(timeout(1)),
    ],
    "interleaved tracebacks": [*halves(interleaved(traceback(ILLEGAL, 1), traceback(PEER_GONE, 0))), wait(20)],
    "a kernel's assertion displaces the exception": [
        write(traceback("RuntimeError: CUDA error: device-side assert triggered", 3)),
        write("".join(map(logs.assertion, range(40)))),
        wait(20),
    ],
    "a caught error": [write(steps(1, 3) + OOM + "\n"), wait(5), write(steps(4, 9)), wait(5)],
    "an optional import": [write(logs.OPTIONAL_IMPORT), wait(100), write(steps(1, 3))],
    "an error and then silence": [write(steps(1, 3) + OOM + "\n"), wait(30), wait(40), wait(1000)],
    "a traceback that is cut off": [write(steps(1, 3)), halves(traceback(OOM))[0], wait(30), wait(70)],
    "a loss that stays NaN": [write(steps(1, 5)), write(steps(6, 9, "nan")), write(steps(10, 30, "nan")), wait(20)],
    "the silent rank, placed by NCCL's lines": [
        write("".join(logs.nccl_init(rank, 8) for rank in range(8))),
        write("".join(timeout(rank) for rank in range(4))),
        write("".join(timeout(rank) for rank in (4, 5, 7))),
        wait(20),
    ],
    "the rank that is behind": [
        write(timeout(0) + logs.work(0, 90)),
        write(logs.work(3, 89)),
        write(logs.work(1, 90)),
        wait(20),
    ],
    "a time limit": [write(steps(1, 5), OUT), write(logs.TIME_LIMIT, ERR), wait(70)],
    "a cause in one file and its symptom in another": [
        write(traceback(PEER_GONE, 0), OUT),
        write(traceback(OOM, 1), ERR),
        wait(20),
    ],
    "a launcher starts again": [
        write(logs.LAUNCH + traceback(OOM, 0) + logs.torchrun_report(0)),
        write(logs.LAUNCH),
        write(traceback(ILLEGAL, 1)),
        wait(20),
    ],
    "the banner comes again": [
        write(BANNER + steps(1, 20) + traceback(OOM)),
        write(BANNER),
        write(steps(1, 3)),
        write(traceback(OOM)),
        wait(20),
    ],
    "a log is truncated": [write(traceback(OOM, 0)), step("truncate"), write(traceback(OOM, 0, line=90)), wait(20)],
    "torchrun restarts its workers": [
        write(traceback(OOM, 1), attempt(0)),
        write(steps(1, 3), attempt(1)),
        write(traceback(PEER_GONE, 0), attempt(0)),
        write(traceback(ILLEGAL, 1), attempt(1)),
        wait(20),
        wait(1000),
    ],
    "a stall that recovers": [step("writer_is", "alive"), step("train", 201, 206), wait(150), step("train", 207, 208)],
    "a stall and then the watchdog": [
        step("writer_is", "alive"),
        step("train", 201, 206),
        wait(150),
        write(timeout(0)),
        wait(20),
    ],
    "a job that never starts": [step("writer_is", "alive"), step("announce"), wait(199), wait(190), wait(20)],
    "a stop and a start": [write(traceback(PEER_GONE, 0)), step("stop"), write(traceback(OOM, 1)), wait(20)],
    "an acknowledged failure": [write(traceback(OOM, 1)), step("acknowledge"), write(timeout(0)), wait(20)],
    "a broken GPU takes the blame, until a reboot": [
        step("boot", "first"),
        write(traceback(ILLEGAL, 0), OUT),
        write(OFF_THE_BUS, KMSG),
        wait(2000),
        step("boot", "second"),
    ],
    "a job fails on a GPU that has just broken": [
        write(OFF_THE_BUS, KMSG),
        write(traceback(ILLEGAL, 0), OUT),
        wait(20),
    ],
    "a system log": [
        write(xid(13) * 3, SYSLOG),
        write(xid(79), SYSLOG),
        write(xid(48, pci="0000:1b:00", host="node2"), SYSLOG),
        wait(100),
    ],
}


def new_rig():
    return Rig(host="node1", startup_deadline=300)


def play(rig, script, restarts=False):
    for each in script:
        each(rig)
        if restarts:
            rig.restart()
    return rig
