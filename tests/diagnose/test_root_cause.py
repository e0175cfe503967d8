"""One incident for a cascade, with the right line at its root."""

import pytest

from logwatch.model.batch import Origin
from tests.diagnose.logs import (
    CUBLAS,
    ILLEGAL,
    OOM,
    PEER_GONE,
    TIME_LIMIT,
    assertion,
    steps,
    timeout,
    torchrun_report,
    traceback,
)
from tests.diagnose.rig import Rig, failure, scan

BUG = "ValueError: 28 is not divisible by 8"
CHAIN = "\nDuring handling of the above exception, another exception occurred:\n\n"

CASCADES = {
    "a cause after its symptoms": (traceback(PEER_GONE, 0) + timeout(1) + traceback(OOM, 3), "gpu_oom"),
    "an exception after its symptoms": (traceback(PEER_GONE, 0) + traceback(BUG, 3), "python_exception"),
    "an assert after the cuBLAS error that it caused": (traceback(CUBLAS, 0) + assertion(), "device_assert"),
    "a sticky error after a library's status": (traceback(CUBLAS) + ILLEGAL + "\n", "illegal_access"),
    "the first of two causes": (
        traceback(OOM, 1) + traceback("OSError: [Errno 28] No space left on device", 0),
        "gpu_oom",
    ),
    "an exception, then the time limit": (traceback(BUG, 1) + TIME_LIMIT, "python_exception"),
    "an exception, then a crash at exit": (traceback(BUG) + "Segmentation fault (core dumped)\n", "python_exception"),
    "the time limit, then what it provokes": (TIME_LIMIT + traceback(BUG, 1) + traceback(ILLEGAL, 2), "scheduler"),
    "a cancellation, then its SIGKILL": (
        "slurmstepd: error: *** STEP 1.0 ON a CANCELLED AT 2025-06-15T15:06:40 ***\nsrun: error: a: task 0: Killed\n",
        "scheduler",
    ),
    "a hang, then the time limit": (timeout(1) + TIME_LIMIT, "collective_timeout"),
    "a timeout, then that rank's garbage": (timeout(1) + traceback(OOM, 1), "collective_timeout"),
    "a timeout, then the abort": (
        timeout(1) + "Fatal Python error: Aborted\n" + torchrun_report(1, -6),
        "collective_timeout",
    ),
    "a segfault, then timeouts elsewhere": (torchrun_report(2, -11) + timeout(5), "process_crash"),
    "a segfault, then a wrapper's exception": (
        torchrun_report(2, -11) + traceback("RuntimeError: job failed"),
        "process_crash",
    ),
    "lost peers, then a kill": (traceback(PEER_GONE, 0) + torchrun_report(2, -9), "host_oom"),
    "a cause inside a chain": (traceback(OOM, top="step") + CHAIN + traceback("RuntimeError: gave up"), "gpu_oom"),
    "a symptom inside a chain": (
        traceback(PEER_GONE, top="step") + CHAIN + traceback("RuntimeError: gave up"),
        "comm_error",
    ),
    "an exception that no rule knows": (traceback("_queue.Empty"), "python_exception"),
    "a traceback that is cut off": (traceback("").rstrip() + "\n", "python_exception"),
}


@pytest.mark.parametrize(("text", "category"), CASCADES.values(), ids=CASCADES)
def test_a_cascade_is_one_incident_with_the_best_root(text, category):
    assert [(incident.status, incident.category) for incident in scan(steps(1, 5) + text)] == [("failed", category)]


def test_of_chained_generic_exceptions_the_last_is_the_root():
    text = traceback("KeyError: 'a'", top="get", line=10) + CHAIN + traceback(BUG, line=20)
    incident = failure(text)
    assert (incident.line, incident.location) == (BUG, "/app/model.py:20 in forward")


def test_a_better_cause_revises_the_open_incident():
    rig = Rig().write(traceback(CUBLAS, 0)).wait(1).write(assertion())
    first, second = rig.history
    assert (first.category, second.category) == ("cuda_library", "device_assert")
    assert (second.id, second.first_seen, second.revision) == (first.id, first.first_seen, first.revision + 1)
    assert (second.rank, second.location) == (0, "/app/model.py:88 in forward")


def test_folded_lines_are_counted_without_a_revision_each():
    rig = Rig().write(traceback(OOM, 3))
    for rank in (0, 1, 2):
        rig.write(timeout(rank))
    assert len(rig.history) == 1
    assert (rig.wait(11).only.revision, rig.only.count, rig.only.ranks) == (1, 4, (0, 1, 2, 3))


@pytest.mark.parametrize("minutes", [10, 30])
def test_a_late_symptom_joins(minutes):
    rig = Rig().write(traceback(OOM, 3)).wait(60 * minutes).write(timeout(0) + TIME_LIMIT * (minutes < 15)).finish()
    assert (rig.only.category, rig.only.ranks) == ("gpu_oom", (0, 3))


@pytest.mark.parametrize("order", [1, -1])
def test_the_files_of_a_workload_share_an_incident(order):
    files = [
        (traceback(OOM if rank == 2 else PEER_GONE), Origin(f"{rank}/stderr.log", "run", local_rank=rank))
        for rank in range(4)
    ]
    incident = failure(*files[::order])
    assert (incident.category, incident.local_rank, incident.source, incident.count) == (
        "gpu_oom",
        2,
        "2/stderr.log",
        4,
    )


def test_the_incident_points_at_its_line():
    incident = failure(steps(1, 50) + traceback(OOM))
    assert (incident.line, incident.line_number, incident.last_step, incident.gpu) == (OOM, 59, 50, 3)
    assert (incident.first_seen, incident.closed_at, incident.rank, incident.host) == (None, None, None, None)
