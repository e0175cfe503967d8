"""Installs logwatch as its users do, and runs it away from the checkout."""

import shutil
import subprocess
import sys
from itertools import takewhile

import pytest

from tests.deploy.programs import REPOSITORY, program
from tests.support.daemon import DEVICE_ASSERT, Daemon, append

pytestmark = pytest.mark.timeout(600)


def check(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def source(tmp_path):
    leftovers = shutil.ignore_patterns(".*", "build", "dist", "*.so", "*.egg-info", "__pycache__")
    return shutil.copytree(REPOSITORY, tmp_path / "source", ignore=leftovers)


def wheel_from_sdist(source):
    check(sys.executable, "-m", "build", source)
    (wheel,) = (source / "dist").glob("*.whl")
    return wheel


def git_url(source):
    git = [program("git"), "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--message", "test"]):
        check(*git, *step)
    return f"git+file://{source}"


@pytest.mark.parametrize("package", [wheel_from_sdist, git_url])
def test_an_installed_logwatch_scans_and_runs(tmp_path, source, package):
    check(sys.executable, "-m", "venv", tmp_path / "venv")
    check(tmp_path / "venv" / "bin" / "pip", "install", "--no-compile", package(source))
    shutil.rmtree(source)
    logwatch = str(tmp_path / "venv" / "bin" / "logwatch")
    append(tmp_path / "job.log", DEVICE_ASSERT)
    scan = subprocess.run([logwatch, "scan", "job.log"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (scan.returncode, "device_assert" in scan.stdout) == (1, True), scan.stderr
    with Daemon(tmp_path / "daemon", "job.log", "--from-start", command=[logwatch], cwd=tmp_path) as daemon:
        daemon.wait_metric("logwatch_failures_total", 1, category="device_assert")
        assert "device-side assert" in daemon.get("/")[1]


def test_the_example_of_make_run():
    command = [sys.executable, REPOSITORY / "examples" / "demo.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        shown = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
        demo.terminate()
    assert demo.returncode == 0
    for wanted in ("device_assert", "rank 2", "train.py:71", "0..C-1", "/metrics"):
        assert wanted in shown
