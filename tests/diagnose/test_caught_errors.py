"""An error that a job catches is one recovered incident, however often it is logged. A crash loop is not that."""

import pytest

from tests.diagnose import logs
from tests.diagnose.logs import CUBLAS, OOM, prefixed, steps, traceback
from tests.diagnose.rig import Rig, scan

BUG = "ValueError: bad sample"
WAYS = {
    "logging.exception": lambda error: "ERROR:root:bad batch\n" + traceback(error, top="train"),
    "logging.exception at the top level": lambda error: "ERROR:root:bad batch\n" + traceback(error),
    "a logger with a format": lambda error: "2025-06-15 15:06:40,123 - ERROR - step failed\n" + traceback(error),
    "a logger with no handler": lambda error: "bad batch\n" + traceback(error, top="train"),
    "traceback.print_exc": lambda error: traceback(error, top="train"),
    "each of two ranks": lambda error: "".join(prefixed(traceback(error, top="train"), f"{n}: ") for n in (0, 1)),
}
BANNER = "Starting the vision trainer, version two\n"


def summary(incidents):
    return [(incident.status, incident.category, incident.count) for incident in incidents]


def follow(parts):
    rig = Rig()
    for number, part in enumerate(parts):
        rig.write(part).wait(1)
        if number % 7 == 3:
            rig.restart()
    return rig


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("error", [OOM, CUBLAS, BUG], ids=["oom", "cublas", "bug"])
@pytest.mark.parametrize("ends_with", ["a step", "the error"])
def test_an_error_at_each_step_is_one_recovered_incident(way, error, ends_with):
    report = WAYS[way](error)
    parts = [report + steps(n, n) if ends_with == "a step" else steps(n, n) + report for n in range(1, 41)]
    (incident,) = scan("".join(parts))
    assert (incident.status, incident.count) == ("recovered", 40 * report.count(error))
    rig = follow(parts)
    assert not rig.wait(120).ever_failed
    assert summary(rig.finish().incidents) == summary([incident])


@pytest.mark.parametrize("times", [3, 4, 5, 50])
@pytest.mark.parametrize("every", [1, 2, 25])
def test_however_often_and_far_apart(times, every):
    text = "".join(WAYS["logging.exception"](OOM) + steps(n * every + 1, (n + 1) * every) for n in range(times))
    assert summary(scan(text)) == [("recovered", "gpu_oom", times)]


@pytest.mark.parametrize(
    "message", ["2025-06-15 15:06:{:02},123 ERROR step failed", "could not load batch {} from disk"]
)
@pytest.mark.parametrize("first_line", ["", "Starting\n", BANNER])
def test_a_loggers_message_at_the_top_of_the_log_is_no_sign_of_a_rerun(message, first_line):
    caught = "".join(f"{message.format(n)}\n" + traceback(BUG, top="train") + steps(n, n) for n in range(1, 41))
    first, last = scan(first_line + caught + traceback("KeyError: 'label'"))
    assert (first.status, first.count, last.status, last.line) == ("recovered", 40, "failed", "KeyError: 'label'")


def test_the_count_is_published_now_and_then_with_no_new_revision():
    rig = follow([WAYS["logging.exception"](OOM) + steps(n, n) for n in range(1, 101)]).wait(11)
    recovered = [each for each in rig.history if each.status == "recovered"]
    assert recovered[-1].count == 100
    assert len({each.revision for each in recovered}) == 1
    assert len(recovered) < 30


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("crash", "category"),
    [
        (traceback(OOM, 1), "gpu_oom"),
        (traceback(OOM, line=99), "gpu_oom"),
        (traceback("KeyError: 'label'", 0), "python_exception"),
        (logs.torchrun_report(2, -11), "process_crash"),
        (logs.TIME_LIMIT, "scheduler"),
    ],
    ids=["the same error", "with no rank", "a lesser error", "a signal", "the time limit"],
)
def test_a_later_crash_is_reported_with_its_own_cause(way, crash, category):
    caught = [steps(n, n) + WAYS[way](OOM) for n in range(1, 21)]
    first, last = scan("".join(caught) + crash)
    assert (first.status, last.status, last.category) == ("recovered", "failed", category)
    assert last.line_number > "".join(caught).count("\n")
    assert summary(follow([*caught, crash]).wait(70).incidents) == summary([first, last])


def test_a_traceback_that_looks_uncaught_is_doubted_once_the_job_has_survived_it():
    rig = follow([traceback(OOM) + steps(n, n) for n in range(1, 41)]).finish()
    assert summary(rig.incidents) == [("recovered", "gpu_oom", 40)]


def test_a_bare_line_at_the_end_of_the_log_is_a_failure_however_often_it_was_survived():
    text = "".join(f"{OOM}\n" + steps(3 * n, 3 * n + 2) for n in range(1000)) + f"{OOM}\n"
    assert summary(scan(text)) == [("recovered", "gpu_oom", 1000), ("failed", "gpu_oom", 1)]


def test_different_errors_are_counted_apart():
    def round(n):
        return "".join(
            WAYS["logging.exception"](error) + steps(20 * n + 10 * k + 1, 20 * n + 10 * k + 10)
            for k, error in enumerate((OOM, BUG))
        )

    text = "".join(map(round, range(30)))
    assert summary(scan(text)) == [("recovered", "gpu_oom", 30), ("recovered", "python_exception", 30)]


def test_a_job_that_hangs_after_a_caught_error_has_stalled():
    rig = Rig(writer="alive")
    for n in range(201, 221):
        rig.write(WAYS["logging.exception"](OOM) + steps(n, n)).wait(1)
    rig.write(WAYS["logging.exception"](OOM)).wait(400)
    assert [(each.status, each.category) for each in rig.incidents] == [("recovered", "gpu_oom"), ("failed", "stall")]


def test_ranks_that_flush_their_steps_as_they_die_have_not_survived():
    assert summary(scan((traceback(BUG) + steps(1, 30)) * 8)) == [("failed", "python_exception", 8)]


LOOPS = {
    "from the start": lambda n: BANNER + steps(1, 5) + traceback(OOM, 0),
    "resuming": lambda n: BANNER + steps(5 * n + 1, 5 * n + 5) + traceback(OOM),
    "with no banner": lambda n: steps(5 * n + 1, 5 * n + 5) + traceback(OOM, 0),
    "saying that it resumes": lambda n: (
        (f"Resuming from checkpoint {n}\n" if n else "") + steps(5 * n + 1, 5 * n + 5) + traceback(OOM)
    ),
    "under torchrun": lambda n: logs.LAUNCH + traceback(OOM, 0) + logs.torchrun_report(0),
}


@pytest.mark.parametrize("loop", LOOPS)
def test_a_crash_loop_is_counted_in_full_with_a_run_for_each_crash(loop):
    incidents = scan("".join(map(LOOPS[loop], range(300))))
    assert [incident.status for incident in incidents] == ["failed"] * 300
    assert len({incident.run_id for incident in incidents}) == 300
