import re
import subprocess
import sys

import pytest
from msgspec.structs import replace

from logwatch.outputs import terminal, text
from tests.outputs.samples import HOSTILE, everywhere, failed_run, oom, xid

REPORT = """\
FAILED  The GPU ran out of memory  [gpu_oom, warning]
  Error      [rank2]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.
  Workload   slurm/4242
  Owner      vision
  Where      rank 2, host node-17, GPU 2
  Affected   4 ranks (0-3)
  Your code  train.py:88 in step
  Last step  1200
  Blame      too little capacity
  Log        /scratch/slurm-4242.out:812
  When       2026-03-02T10:00:00.000Z
  Context    Traceback (most recent call last):
               File "train.py", line 88, in step
                 loss.backward()
  What to do Lower the batch size, or turn on activation checkpointing.
  Rule       cuda.out_of_memory, 31 lines folded in"""


@pytest.fixture(autouse=True)
def _wide_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")


def test_the_report():
    assert terminal.render(oom(), colour=False) == REPORT


def test_colour_adds_only_colour():
    coloured = terminal.render(oom(), colour=True)
    assert coloured != REPORT
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == REPORT


def test_what_the_log_does_not_show_is_left_out_and_zero_is_shown():
    assert "None" not in terminal.render(xid(), colour=False)
    assert re.search(r"rank 0, .*GPU 0\n.*Last step  0", terminal.render(oom(rank=0, gpu=0, last_step=0), False), re.S)


def test_log_text_cannot_drive_the_terminal_or_forge_a_line():
    hostile = everywhere(HOSTILE + "\udcff")
    lines = terminal.render(hostile, colour=False).split("\n")
    assert all(line.isprintable() for line in lines)
    assert all(line.startswith("  ") for line in lines[1:])
    assert terminal.summary(hostile).isprintable()


def test_long_lines_and_tracebacks_keep_their_ends():
    line = "[rank2]: " + "#" * 100_000 + " CUDA error"
    report = terminal.render(oom(line=line, context=tuple(f"frame {n}" for n in range(200))), colour=False)
    assert len(report) < 2000
    assert all(part in report for part in ("[rank2]: #", "# CUDA error", "frame 199", "Context    …"))


def test_the_summary():
    assert terminal.summary(xid()) == (
        "node/node-17 failed: Xid 79: the GPU has fallen off the bus [gpu_hardware, blame hardware]"
        " on host node-17, PCI 0000:3b:00 at /dev/kmsg (incident x1)"
    )


def test_rank_ranges():
    assert text.rank_ranges([11, 0, 1, 2, 3, 8, 10, 3]) == "0-3, 8, 10-11"
    assert text.rank_ranges(range(0, 4096, 2), limit=2) == "0, 2, …"


def test_what_scan_and_the_config_import_stays_light():
    code = "import sys, logwatch.outputs.terminal, logwatch.outputs.delivery.settings; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"aiohttp", "asyncio", "prometheus_client"} & set(loaded)


def test_a_runs_verdict_comes_before_its_root_incident():
    assert terminal.render_run(failed_run(), colour=False) == (
        "FAILED  slurm/4242 (bert)\n"
        "  Exit       status 1\n"
        "  Last step  1200 of 5000\n"
        "  Checkpoint step 1000\n"
        "  Lost       4.50 GPU-hours\n"
        "  Retry      no, nothing shows that running it again unchanged would help\n\n"
        + REPORT.replace("  Last step  1200\n", "")
    )


def test_a_run_that_succeeded_only_names_what_it_survived():
    run = failed_run(outcome="succeeded", outcome_source="log", attempt=2, exit_code=None, lost_gpu_hours=0.0)
    lines = terminal.render_run(run, colour=False).splitlines()
    assert lines[0] == "SUCCEEDED  slurm/4242 (bert), attempt 2  [inferred from the log]"
    assert lines[3:] == ["  Survived   The GPU ran out of memory"]


def test_a_runs_names_cannot_drive_the_terminal():
    run = failed_run(workload=HOSTILE, name="x" + HOSTILE, signal=9, incidents=(oom(), everywhere(HOSTILE)))
    shown = terminal.render_run(run, colour=False)
    assert shown.replace("\n", "").isprintable()
    assert "signal 9 (SIGKILL)" in shown


def test_an_ending_without_a_word_is_not_passed_off_as_a_line_of_the_log():
    silent = oom(rule="run.exit_status", line="Exited with status 3", line_number=None, context=("step 5",))
    rows = terminal.render(replace(silent, last_checkpoint_step=0), colour=False).splitlines()
    wanted = ["Ending     Exited with status 3", "Checkpoint step 0", "Log        /scratch/slurm-4242.out"]
    assert {*wanted, "Last line  step 5"} <= set(map(str.strip, rows))
    assert " at " not in terminal.summary(silent)
