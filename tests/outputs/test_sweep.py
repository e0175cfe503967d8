"""`logwatch scan --runs`, and Markdown."""

import json
import os
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from logwatch.outputs import markdown, sweep_text, tables
from tests.outputs import logs
from tests.outputs.samples import HOSTILE, everywhere, failed_run, oom
from tests.support.daemon import append, logwatch
from tests.support.markdown import markup, parsed

DONE = "Training complete\n"
ECC = "RuntimeError: CUDA error: uncorrectable ECC error encountered"
SECRET = "hf_" + "aB3dE5fG7h" * 4


def stopped(task, why):
    node, time = f"gpu-{'abc'[task % 3]}", f"2025-06-15T15:06:{task % 60:02}"
    return f"slurmstepd: error: *** JOB {task} ON {node} CANCELLED AT {time} DUE TO {why} ***\n"


def ending(task):
    if task in (3, 4, 5, 9):
        return stopped(task, "PREEMPTION")
    if task in (20, 21):
        return "Saved checkpoint at step 60\n" * (task == 20) + stopped(task, "TIME LIMIT")
    if 100 <= task < 130:
        return logs.traceback(task % 8, logs.OOM.replace("2.00 GiB", f"{task}.00 {'MG'[task % 2]}iB"))
    errors = {40: "KeyError: 'lr'", 41: "KeyError: 'lr'", 42: f"ValueError: bad token={SECRET}", 50: ECC}
    return logs.traceback(0, errors[task]) if task in errors else "" if task == 199 else DONE


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for task in range(200):
        append(folder / f"slurm-4242_{task}.out", logs.steps(1, 60) + ending(task))
    return folder


def scan(*arguments, **options):
    return logwatch("scan", "--runs", *arguments, **options)


def task(number, **changes):
    return failed_run(**{"id": str(number), "workload": f"slurm/7_{number}", "job_id": f"7_{number}"} | changes)


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_two_hundred_jobs_on_one_screen(sweep, form):
    done = scan(".", "--format", form, cwd=sweep, env=os.environ | {"COLUMNS": "100"})
    shown = done.stdout
    assert done.returncode == 1
    assert "200 runs: 159 succeeded, 34 failed, 2 timed out, 4 preempted, 1 unknown\n" in shown
    assert "sbatch --array=3-5,9,20,50 SCRIPT" in shown
    assert (shown.count("Tried to allocate"), shown.count("4242_[100-129]")) == (1, 1)
    assert all(
        words in shown for words in ("KeyError: 'lr'", "4242_[40-41]", "ValueError", "uncorrectable ECC", "4242_199")
    )
    assert (SECRET in shown, shown.count("What to do")) == (False, 6)
    assert form == "markdown" or len(shown.splitlines()) <= sweep_text.SCREEN_LINES


def test_shards_hold_every_run_once(sweep):
    whole = scan(sweep, "--format", "json").stdout.splitlines()
    shares = [scan(sweep, "--format", "json", "--shard", f"{number}/3").stdout.splitlines() for number in range(3)]
    assert sorted(line for share in shares for line in share) == sorted(whole)
    assert (len(whole), all(shares), SECRET in "".join(whole)) == (200, True, False)
    assert json.loads(whole[3])["outcome"] == "preempted"


@pytest.mark.parametrize(("number", "status"), [(0, 0), (199, 0), (3, 1), (21, 1)])
def test_the_exit_status_says_whether_a_run_was_cut_short(sweep, number, status):
    assert scan(sweep / f"slurm-4242_{number}.out").returncode == status


def test_an_empty_shard_is_no_error(sweep):
    shares = [scan(sweep / "slurm-4242_0.out", "--shard", f"{number}/2") for number in range(2)]
    assert {(done.returncode, done.stdout) for done in shares} == {(0, "No runs.\n"), (0, "1 run: 1 succeeded\n")}


def test_only_the_last_attempt_decides_what_is_resubmitted():
    cut = {"outcome": "preempted", "retry": True, "incidents": ()}
    runs = [
        task(1, **cut),
        task(1, id="1b", attempt=2, outcome="succeeded"),
        task(2),
        task(2, id="2b", attempt=2, **cut),
    ]
    shown = sweep_text.as_text([*runs, task(3, **cut), task(3, id="3b", attempt=2)], colour=False, everything=False)
    assert re.findall(r"--array=(\S+)", shown) == ["2"]
    assert "By the last attempt of 3 jobs: 1 succeeded, 1 failed, 1 preempted." in shown


def test_different_errors_stay_apart_and_share_their_advice():
    lines = ["No module named 'h5py'", "No module named 'boto3'", "index 7 is too large", "index 1234 is too large"]
    incidents = [oom(line=line) for line in lines]
    incidents += [oom(rule="run.exit_status", line=f"Exited with status {n}", line_number=None) for n in (2, 3)]
    shown = sweep_text.as_text([task(n, incidents=(each,)) for n, each in enumerate(incidents)], False, everything=True)
    assert re.findall(r"Runs +(\S+)", shown) == ["7_[2-3]", "7_0", "7_1", "7_4", "7_5"]
    assert shown.count("Lower the batch size") == 1


def test_two_hundred_different_errors_still_fit_and_are_all_accounted_for():
    words = [first + second for first in "abcdefghij" for second in "abcdefghijklmnopqrst"]
    runs = [
        task(n, job_id=f"{n}_1", retry=True, incidents=(oom(line=f"KeyError: '{word}'"),))
        for n, word in enumerate(words)
    ]
    shown = sweep_text.as_text(runs, colour=False, everything=False)
    assert len(shown.splitlines()) <= sweep_text.SCREEN_LINES
    assert shown.count("KeyError") + int(re.search(r"And (\d+) runs", shown)[1]) == 200
    everything = sweep_text.as_text(runs, colour=False, everything=True)
    assert (everything.count("KeyError"), everything.count("sbatch")) == (200, 200)


def test_log_text_drives_no_terminal_and_enters_no_command():
    words = f"1_2; touch x $(y) {HOSTILE}"
    runs = [failed_run(workload=words, job_id=words, retry=True, incidents=(everywhere(words),)), task(5, retry=True)]
    shown = sweep_text.as_text(runs, colour=False, everything=False)
    assert shown.replace("\n", "").isprintable()
    assert re.findall(r".*sbatch.*", shown) == ["  sbatch --array=5 SCRIPT  # the script of job 7"]


@given(st.text("`\\|*_[]()<>!#&~:/@ \na", max_size=12))
@example(HOSTILE + " ![x](http://127.0.0.1/) \n# h\n````")
@example("`a``b`")
def test_log_text_makes_no_markup(noise):
    def documents(words):
        incident = everywhere(words, source=words + "s")
        run = failed_run(workload=words, job_id=words, retry=True, incidents=(incident,))
        table = tables.as_markdown([tables.Column("name", [words]), tables.Column("runs", ["1"], True)])
        return [markdown.render(incident), sweep_text.as_markdown([run], everything=False), table]

    hostile = documents(f"x{noise}x")
    assert list(map(markup, hostile)) == list(map(markup, documents("plain")))
    assert ("text", "1") in parsed(hostile[2]), "the next cell is still in its place"


def test_markdown_for_incidents(sweep):
    done = logwatch("scan", "--format", "markdown", "slurm-4242_42.out", cwd=sweep)
    tokens = parsed(done.stdout)
    assert (done.returncode, SECRET in done.stdout) == (1, False)
    assert ("code_inline", "slurm-4242_42.out:66") in tokens
    assert any(kind == "fence" and "loss.backward()" in content for kind, content in tokens)
