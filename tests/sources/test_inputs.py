"""What `scan` makes of the paths that it is given."""

import gzip
import json
import os

import pytest

from logwatch import scan
from logwatch.sources.inputs import list_inputs
from logwatch.sources.layouts import describe
from tests.support.daemon import DEVICE_ASSERT, append, logwatch

CAUSE = "[rank1]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
SYMPTOM = "[rank0]: RuntimeError: [../gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:4121\n"


def paths(*given):
    return [file.path for each in list_inputs(given).inputs for file in each.files]


@pytest.mark.parametrize("given", ["", "*", "*.log", "**", "**/*.log"])
def test_a_link_loop_is_a_warning_and_the_rest_is_reported(logs, given):
    append(logs / "job.log", DEVICE_ASSERT)
    os.symlink("a.log", logs / "a.log")
    os.symlink("nowhere", logs / "dangling.log")
    for name in ("here", "here again"):
        os.symlink(".", logs / name)
    done = logwatch("scan", "--format", "json", logs / given)
    assert [json.loads(line)["category"] for line in done.stdout.splitlines()] == ["device_assert"]
    assert (done.returncode, "a.log: skipped, because its links form a loop" in done.stderr) == (1, True)
    assert len(list(scan(logs / given))) == 1


def test_a_link_loop_that_is_given_by_name_is_an_error(logs):
    os.symlink("a.log", logs / "a.log")
    done = logwatch("scan", logs / "a.log")
    assert (done.returncode, "Too many levels of symbolic links" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("r*/a.log", ["run2/a.log", "run10/a.log"]),
        ("./**/a.log", ["./a.log", "./run2/a.log", "./run10/a.log"]),
        ("run?", ["run2/a.log"]),
        ("*/", ["run2/a.log", "run10/a.log"]),
        ("run2/../?.log", ["run2/../a.log"]),
    ],
)
def test_a_glob_keeps_the_form_in_which_it_was_given(logs, monkeypatch, pattern, found):
    for name in ("a.log", "run2/a.log", "run10/a.log", ".hidden/a.log"):
        append(logs / name, "")
    monkeypatch.chdir(logs)
    assert paths(pattern) == found


@pytest.mark.parametrize("given", ["folder", "newest first"])
@pytest.mark.parametrize(
    ("live", "older"),
    [
        ("job.log", "job.log.1"),
        ("job.log", "job.log.2.gz"),
        ("job.log", "job.log-20260101"),
        ("train.txt", "train.txt.2026-01-01"),
        ("slurm-7.out", "slurm-7.out.1"),
    ],
)
def test_a_cause_in_a_rotated_file_and_its_symptom_in_the_live_one(logs, live, older, given):
    append(logs / older, gzip.compress(CAUSE.encode()) if older.endswith(".gz") else CAUSE)
    append(logs / live, SYMPTOM)
    (incident,) = scan(logs if given == "folder" else [logs / live, logs / older])
    assert (incident.category, incident.count, incident.source) == ("gpu_oom", 2, str(logs / older))
    assert incident.workload == ("slurm/7" if "slurm" in live else str(logs / live))


def test_an_error_that_the_job_survived_after_a_rotation(logs):
    append(logs / "job.log.1", "step 1 loss 2.5\n" + CAUSE)
    append(logs / "job.log", "".join(f"[rank1]: step {step} loss 2.1\n" for step in range(2, 400)))
    append(logs / "whole.txt", (logs / "job.log.1").read_text() + (logs / "job.log").read_text())
    assert [each.status for each in scan(logs, recovered=True)] == ["recovered"] * 2


def test_each_incident_names_the_file_and_line_that_hold_it(logs):
    append(logs / "a.log.2", "one\ntwo\n")
    append(logs / "a.log.1", 'three\nTraceback (most recent call last):\n  File "/work/train.py", line 41, in main\n')
    append(logs / "a.log", "    loss.backward()\n" + DEVICE_ASSERT)
    append(logs / "b.log.2", "one\n")
    append(logs / "b.log.1", "two\nthree\n" + DEVICE_ASSERT)
    append(logs / "b.log", "")
    first, second = scan(logs)
    assert (first.source, first.line_number, "train.py:41" in first.location) == (str(logs / "a.log"), 2, True)
    assert (second.source, second.line_number) == (str(logs / "b.log.1"), 3)


def test_rotated_files_are_read_oldest_first(logs, monkeypatch):
    names = ["a.log.10.gz", "a.log.2.gz", "a.log.1", "a.log", "b.log-20260101", "b.log-20260102", "b.log"]
    for name in names:
        append(logs / name, "")
    monkeypatch.chdir(logs)
    assert paths(*sorted(names)) == names


@pytest.mark.parametrize("names", [("job.log.0", "job.log.1"), ("rank.log", "rank.1.log"), ("job.out", "job.out.4217")])
def test_numbered_logs_that_are_no_rotation_stay_apart(logs, names):
    for name in names:
        append(logs / name, DEVICE_ASSERT)
    assert {each.workload for each in scan(logs)} == {str(logs / name) for name in names}


@pytest.mark.parametrize(
    ("pod", "job"),
    [
        ("exp-41-x7k2p", "exp-41"),
        ("exp-42-b9qzt", "exp-42"),
        ("exp-41", "exp-41"),
        ("sweep-3-1-x7k2p", "sweep-3-1"),
        ("train-x7k2p", "train"),
        ("bert-worker-0", "bert"),
        ("bert-worker-1", "bert"),
        ("bert-master-0", "bert"),
        ("bert-launcher-x7k2p", "bert"),
        ("bert-workers-0-3-x7k2p", "bert"),
        ("bert-node-0-3-x7k2p", "bert"),
        ("bert-dataset-initializer-0-0-x7k2p", "bert"),
        ("bert-large", "bert-large"),
        ("bert-25678", "bert-25678"),
        ("bert-7-large", "bert-7-large"),
        ("eval-master-x7k2p", "eval-master"),
        ("single-node-2-x7k2p", "single-node-2"),
    ],
)
def test_pods_share_a_job_only_where_their_names_show_it(pod, job):
    path = f"/var/log/pods/team_{pod}_0a-1b/main/0.log"
    assert describe(path, path, 0).job_id == f"team/{job}"
