"""Goodput and lost GPU-hours in `logwatch report`."""

import csv
import io
import json

import pytest

from tests.outputs.samples import HOSTILE, failed_run, oom, timeout, xid
from tests.outputs.test_report import lines, log, report
from tests.support.markdown import markup


def job(number, **changes):
    return failed_run(
        **{"id": str(number), "workload": f"slurm/{number}", "job_id": str(number), "incidents": ()} | changes
    )


RUNS = [
    failed_run(gpu_hours=40.0, lost_gpu_hours=4.0),
    job(2, owner="speech", gpu_hours=100.0, lost_gpu_hours=16.0, incidents=(xid(host="node-18", workload="slurm/2"),)),
    job(3, outcome="succeeded", gpu_hours=60.0, lost_gpu_hours=0.0),
    job(4, outcome="unknown", owner=None, hosts=("node-3",), gpu_hours=7.0, lost_gpu_hours=None),
    job(5, outcome="running", ended_at=None),
]


def figures(*paths, stdin=None):
    return json.loads(report(*paths, "--since", "all", "--format", "json", stdin=stdin).stdout)


def test_totals_say_what_they_leave_out():
    shown = report("-", "--since", "all", "--by", "owner", stdin=lines(*RUNS)).stdout
    assert shown.startswith(
        "4 runs: 1 succeeded, 2 failed, 1 unknown\n"
        "GPU-hours: 207.0\n"
        "Lost GPU-hours: 20.0, leaving out 1 of 4 runs\n"
        "Goodput: 90.0%, leaving out 1 of 4 runs\n\n"
        "OWNER        RUNS  GPU-HOURS  LOST  GOODPUT  RUNS LEFT OUT\n"
        "speech          1      100.0  16.0    84.0%              0\n"
        "vision          2      100.0  4.00    96.0%              0\n"
        "(not shown)     1       7.00     ?        ?              1\n"
    )


def test_each_breakdown_adds_up_and_what_is_not_known_is_null():
    found = figures("-", stdin=lines(*RUNS))
    assert (found["lost_gpu_hours"], found["goodput"], found["runs_without_lost_gpu_hours"]) == (20, 0.9, 1)
    assert {
        by: {row[by]: row["lost_gpu_hours"] for row in found[f"by_{by}"] if row["runs"]}
        for by in ("cause", "blame", "host")
    } == {
        "cause": {"gpu_hardware": 16, "gpu_oom": 4, "(succeeded)": 0, None: None},
        "blame": {"hardware": 16, "capacity": 4, "(succeeded)": 0, None: None},
        "host": {"node-18": 16, "node-17": 4, "(several)": 0, "node-3": None},
    }
    runs = job(1, gpu_hours=None, lost_gpu_hours=None), job(2, outcome="succeeded", gpu_hours=None, lost_gpu_hours=0)
    nothing = figures("-", stdin=lines(*runs))
    assert (nothing["gpu_hours"], nothing["lost_gpu_hours"], nothing["goodput"]) == (None, None, None)


def test_nodes_that_share_a_job_count_it_once_by_the_one_that_saw_the_cause(tmp_path):
    symptom = timeout(id="t", host="node-18")
    bystander = failed_run(incidents=(symptom,), ended_at="2026-03-02T10:00:04Z")
    paths = [log(tmp_path / "a", failed_run(), oom()), log(tmp_path / "b", bystander, bystander)]
    for order in (paths, paths[::-1]):
        found = figures(*order)
        assert (found["runs"], found["failures"], found["lost_gpu_hours"]) == (1, 1, 4.5)
        assert found["by_cause"][0]["cause"] == "gpu_oom"


def test_the_last_verdict_stands_also_across_rotation(tmp_path):
    hasty = job(1, outcome="succeeded", outcome_source="log", exit_code=None, ended_at="2026-03-02T09:00:00Z")
    log(tmp_path / "runs.1", hasty)
    log(tmp_path / "runs", job(1, outcome_source="log", exit_code=None), job(2), job(2, outcome="preempted"))
    (tmp_path / "config.yaml").write_text("run_log: runs")
    assert figures("--config", tmp_path / "config.yaml")["outcomes"] == {"failed": 1, "preempted": 1}


def test_exec_and_scan_add_nothing_to_a_job_that_the_scheduler_reported():
    inside = failed_run(
        id="exec", outcome_source="process", started_at="2026-03-02T08:00:09Z", incidents=(oom(id="e"),)
    )
    scanned = failed_run(id="scan", outcome_source="log", started_at=None, ended_at=None, incidents=(oom(id="s"),))
    requeued = failed_run(
        id="later", outcome="succeeded", outcome_source="process", incidents=(),
        started_at="2026-03-02T10:00:03Z", ended_at="2026-03-02T10:00:04Z",
    )  # fmt: skip
    found = figures("-", stdin=lines(scanned, inside, failed_run(), requeued))
    assert (found["outcomes"], found["failures"]) == ({"failed": 1, "succeeded": 1}, 1)
    assert report(
        "-", stdin=lines(scanned, failed_run(ended_at="2001-01-01T00:00:00Z", incidents=()))
    ).stdout.startswith("No ")


def test_an_arrays_task_is_one_job_under_both_of_its_names():
    labels = {"array_job_id": "4240", "array_task_id": "2"}
    names = {"workload": "slurm/4240_2", "job_id": "4240_2"}
    incident = oom(id="s", run_id="scan", first_seen=None, **names)
    scanned = failed_run(
        id="scan", outcome_source="log", started_at=None, ended_at=None, incidents=(incident,), **names
    )
    for own in (failed_run(labels=labels), oom(labels=labels)):
        found = figures("-", stdin=lines(scanned, own))
        assert (found["runs"], found["failures"]) == (1, 1)


def test_csv_keeps_its_released_columns_first_and_its_cells_text():
    runs = [job(1, owner="=1+1"), job(2, owner="b", lost_gpu_hours=None)]
    shown = report("-", "--since", "all", "--by", "owner", "--format", "csv", stdin=lines(*runs)).stdout
    assert shown.startswith("owner,failures,critical,jobs,recovered,top_category,top_blame,last_failure,runs,")
    assert [(row["owner"], row["lost_gpu_hours"]) for row in csv.DictReader(io.StringIO(shown))] == [
        ("'=1+1", "4.5"),
        ("b", ""),
    ]


def test_names_make_no_markup_and_drive_no_terminal():
    def shown(words, form):
        run = job(1, outcome=words, owner=words, incidents=(oom(host=words, category=words, blame=words),))
        return report("-", "--since", "all", "--format", form, stdin=lines(run)).stdout

    assert markup(shown(f"a|b {HOSTILE}", "markdown")) == markup(shown("plain", "markdown"))
    assert shown(HOSTILE, "text").replace("\n", "").isprintable()


@pytest.mark.parametrize("hours", ["-1", '"nan"', "1e999", "[]"])
def test_a_line_with_impossible_hours_is_skipped_with_a_warning(hours):
    result = report("-", "--since", "all", stdin=lines(job(1)).replace("4.5", hours) + lines(job(2)))
    assert (result.stdout.startswith("1 run:"), "skipped 1 of 2 lines" in result.stderr) == (True, True)
