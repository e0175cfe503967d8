import tempfile
from pathlib import Path

import pytest

from logwatch.sources.files import discovery
from tests.support.tailing import Tailing


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.fixture(params=["inotify", "polling"])
def follow(request, tmp_path, logs, monkeypatch):
    """Start following a pattern under `logs`. Every test runs with inotify and, as on NFS, without."""
    # The pause between walks grows with the real time that one takes, which the made-up clock knows nothing of.
    monkeypatch.setattr(discovery, "WALK_SHARE", 1.0)
    started = []

    def start(pattern="**/*.log", **settings):
        started.append(Tailing(tmp_path / "state", logs / pattern, request.param == "inotify", **settings))
        return started[-1]

    yield start
    for tailing in started:
        tailing.crash()


@pytest.fixture
def public_folder():
    """pytest's own temporary folders are closed to other users."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)
