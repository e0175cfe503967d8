"""Real torchrun jobs on loopback, with Gloo."""

import importlib.util
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import logwatch

pytestmark = [
    pytest.mark.torch,
    pytest.mark.timeout(300),
    pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="PyTorch is not installed"),
]
JOB = Path(__file__).with_name("job.py")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def torchrun_command(folder, how, *options):
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=4", "--master-addr=127.0.0.1"]
    return [*command, f"--master-port={free_port()}", "--local-addr=127.0.0.1", *options, JOB, how, folder]


def torchrun(folder, how, *options):
    log, command = folder / "job.log", torchrun_command(folder, how, *options)
    with log.open("wb") as output:
        environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
        done = subprocess.run(command, stdout=output, stderr=output, env=environment, cwd=folder)
    assert done.returncode == 1, log.read_text()
    return log


def found(path):
    return [(incident.category, incident.rank, incident.local_rank) for incident in logwatch.scan(path)]


def test_rank_2_raises(tmp_path):
    (incident,) = logwatch.scan(torchrun(tmp_path, "raise"))
    assert (incident.category, incident.rank) == ("python_exception", 2)
    assert incident.line.endswith("ValueError: sample 17 has no label")
    assert incident.location.endswith("job.py:13 in fail")


def test_rank_2_gets_sigsegv(tmp_path):
    assert found(torchrun(tmp_path, "segfault")) == [("process_crash", 2, 2)]


@pytest.mark.parametrize(("how", "category"), [("raise", "python_exception"), ("segfault", "process_crash")])
def test_each_restart_that_fails_is_an_incident(tmp_path, how, category):
    assert [verdict[0] for verdict in found(torchrun(tmp_path, how, "--max-restarts=1"))] == [category] * 2


def test_a_log_dir_has_an_incident_for_each_attempt(tmp_path):
    torchrun(tmp_path, "raise", "--max-restarts=1", "--redirects=3", f"--log-dir={tmp_path / 'logs'}")
    assert found(tmp_path / "logs") == [("python_exception", 2, 2)] * 2
