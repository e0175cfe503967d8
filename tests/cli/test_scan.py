import gzip
import json
import os
import pty
import subprocess
import sys

import pytest
import zstandard

import logwatch as api
from tests.support.daemon import LOGWATCH, append, logwatch
from tests.support.framing import cri, docker

LOG = b"""step 1 loss 2.3
step 2 loss 2.1
Traceback (most recent call last):
  File "/work/train.py", line 41, in <module>
    loss.backward()
RuntimeError: CUDA error: device-side assert triggered
"""
FORMS = {
    "CRLF": LOG.replace(b"\n", b"\r\n"),
    "no final newline": LOG[:-1],
    "colour": LOG.replace(b"device-side", b"\x1b[31mdevice\x1b[0m-side"),
    "NULs and invalid UTF-8": b"\0\0\xff" + LOG.replace(b"CUDA", b"CU\0DA"),
    "after a huge progress line": b"\r 1%|#| 1/9" * 310_000 + LOG,
    **{f"after {size} NULs": bytes(size) + LOG for size in (1, 2, 30, 100)},
    "UTF-8 BOM": b"\xef\xbb\xbf" + LOG,
    **{
        name: LOG.decode().replace("\n", "\r\n").encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
    },
    "gzip": gzip.compress(LOG),
    "gzip in two members": gzip.compress(LOG[:50]) + gzip.compress(LOG[50:]),
    "zstd in two frames": zstandard.compress(LOG[:50]) + zstandard.compress(LOG[50:]),
    "gzipped UTF-16": gzip.compress(LOG.decode().encode("utf-16")),
    "CRI": b"".join(cri(LOG)),
    "Docker": b"".join(docker(LOG)),
}


def verdicts(*paths):
    return [(each.category, each.line, each.line_number, each.location) for each in api.scan(paths)]


@pytest.mark.parametrize("form", FORMS)
def test_however_a_log_was_saved_the_verdict_is_the_same(tmp_path, form):
    append(tmp_path / "clean", LOG)
    append(tmp_path / "other", FORMS[form])
    assert verdicts(tmp_path / "other") == verdicts(tmp_path / "clean") != []


def test_the_report_says_what_where_and_what_to_do(tmp_path):
    append(tmp_path / "job.log", LOG)
    done = logwatch("scan", "job.log", cwd=tmp_path)
    assert done.returncode == 1
    for wanted in (
        "device-side assert",
        "job.log:6",
        "/work/train.py:41",
        "CUDA_LAUNCH_BLOCKING=1",
        "1 failure in 1 file.",
    ):
        assert wanted in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


def test_colour_on_a_terminal(tmp_path):
    append(tmp_path / "job.log", LOG)
    ours, theirs = pty.openpty()
    subprocess.run([*LOGWATCH, "scan", tmp_path / "job.log"], stdout=theirs, env={"TERM": "xterm"}, check=False)
    assert b"\x1b[" in os.read(ours, 65536)


def test_a_healthy_log_exits_0(tmp_path):
    done = logwatch("scan", "--format", "json", "-", input="step 1 loss 2.3\n")
    assert (done.returncode, done.stdout) == (0, "")


def test_json_from_a_compressed_pipe():
    done = subprocess.run([*LOGWATCH, "scan", "--format=json", "-"], input=gzip.compress(LOG), capture_output=True)
    incident = json.loads(done.stdout)
    assert (done.returncode, incident["source"], incident["first_seen"]) == (1, "-", None)


def test_all_adds_errors_that_the_job_survived(tmp_path):
    caught = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
    append(tmp_path / "job.log", caught + "".join(f"step {step} loss 1.0\n" for step in range(1, 300)))
    assert "--all" in logwatch("scan", tmp_path).stdout
    done = logwatch("scan", "--all", "--format", "json", tmp_path)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (0, "recovered")


def test_a_folder_leaves_out_code_and_checkpoints(tmp_path):
    for name in ("run/slurm-7.out", "train.py", "model.pt", ".git/x"):
        append(tmp_path / name, LOG)
    found = list(api.scan([tmp_path, tmp_path / "run" / "slurm-7.out"]))
    assert [(each.workload, each.job_id, each.owner) for each in found] == [("slurm/7", "7", tmp_path.owner())]


@pytest.mark.parametrize(
    ("path", "workload", "job_id"),
    [
        ("slurm-12_3.err", "slurm/12_3", "12_3"),
        ("none_ab12/attempt_0/3/stderr.log", "torchrun/none_ab12", None),
        ("pods/team_llm-worker-3_0a-1b/main/2.log", "k8s/team/llm-worker-3", "team/llm"),
        ("pods/team_llm-3-x7k2p_0a-1b/main/0.log.20260101-000000.gz", "k8s/team/llm-3-x7k2p", "team/llm-3"),
        (f"containers/llm_team_main-{'a' * 64}.log", "k8s/team/llm", "team/llm"),
    ],
)
def test_workloads_from_paths(tmp_path, path, workload, job_id):
    append(tmp_path / path, LOG)
    (incident,) = api.scan(tmp_path)
    assert (incident.workload, incident.job_id) == (workload, job_id)


@pytest.mark.parametrize("with_kernel_log", [False, True])
def test_several_processes_give_the_result_of_one(tmp_path, with_kernel_log):
    for name in ("a/slurm-1.out", "b/job.log", "c/slurm-1.err", "d/job.log"):
        append(tmp_path / name, b"a healthy line, and a rather long one\n" * 900_000 + LOG)
    if with_kernel_log:
        error = "2026-03-14 09:26:53 node17:41:41 [0] NCCL WARN Cuda failure 'unspecified launch failure'\n"
        append(tmp_path / "a" / "job.log", error)
        xid = "2026-03-14T09:26:52 node17 kernel: NVRM: Xid (PCI:0000:91:00): 79, GPU has fallen off the bus.\n"
        append(tmp_path / "e" / "syslog", xid)
    in_one = list(api.scan(tmp_path))
    assert [each.blame for each in in_one] == ["hardware"] * with_kernel_log + ["code"] * 3 + [
        "hardware"
    ] * with_kernel_log
    assert logwatch("scan", "--format", "json", tmp_path).stdout.encode().splitlines() == [
        each.to_json() for each in in_one
    ]


def test_a_cut_off_archive_is_reported_and_still_diagnosed(tmp_path):
    append(tmp_path / "job.log.gz", gzip.compress(LOG + os.urandom(9000).hex().encode())[:-2000])
    done = logwatch("scan", tmp_path / "job.log.gz")
    assert (done.returncode, done.stderr) == (2, f"logwatch: {tmp_path}/job.log.gz: the gzip data is cut short\n")
    assert "device-side assert" in done.stdout


def test_memory_is_flat_in_the_size_of_the_input():
    def peak_kb(megabytes):
        measure = "import logwatch, resource; list(logwatch.scan('-')); print(resource.getrusage(0).ru_maxrss)"
        with subprocess.Popen([sys.executable, "-c", measure], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as scan:
            for megabyte in range(megabytes):
                scan.stdin.write(b"step 1 loss 2.3\n" * 65536 if megabyte % 20 < 10 else b"#" * (1 << 20))
            return int(scan.communicate()[0])

    assert peak_kb(600) - peak_kb(20) < 10_000
