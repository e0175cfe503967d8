"""The file is of one format or the other, whole, whatever happens while it is converted."""

import os
import re
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from logwatch.state import format_1
from logwatch.state.database import StateFile
from logwatch.support.errors import InputError
from tests.deploy.programs import REPOSITORY, program
from tests.state.old_states import contents, lay_out
from tests.support.daemon import DEVICE_ASSERT, Daemon, append

MIGRATE = "import sys, logwatch.state.database as d; s = d.StateFile(sys.argv[1]); s.load(); s.commit({}); s.close()"


def migrate(path):
    with closing(StateFile(str(path.parent))) as state:
        state.load()
        state.commit({})
        assert not state.degraded
    return contents(path)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("calls", ["pwrite64", "fsync,fdatasync", "rename,renameat", "unlink,unlinkat", "ftruncate"])
def test_kill_9_before_any_write_loses_nothing(tmp_path, calls):
    original = lay_out(tmp_path)
    old, new = contents(original), migrate(shutil.copytree(original.parent, tmp_path / "calm") / "state.db")
    # Few enough pages lie between two tries that each file is still caught at its start, middle and end.
    for number in count(1, 5 if calls == "pwrite64" else 1):
        path = shutil.copytree(original.parent, tmp_path / str(number)) / "state.db"
        names = ",".join(f"?{name}" for name in calls.split(","))
        kill = ["-o", os.devnull, f"--trace={names}", f"--inject={names}:signal=KILL:when={number}"]
        status = subprocess.run([program("strace"), *kill, sys.executable, "-B", "-c", MIGRATE, path.parent]).returncode
        assert status in (0, -9)
        assert contents(shutil.copytree(path.parent, tmp_path / f"{number}-copy") / "state.db") in (old, new)
        assert (migrate(path), contents(f"{path}.v1")) == (new, old)
        if status == 0:
            break
    assert number > 1


def test_records_that_are_still_in_the_write_ahead_log_are_converted_and_backed_up(tmp_path):
    path = lay_out(tmp_path)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("UPDATE records SET value = ? WHERE key = 'last_id'", [b"77"])
        killed = shutil.copytree(path.parent, tmp_path / "killed") / "state.db"
    assert ("streams", "last_id", b"77") in migrate(killed)[1]
    assert contents(f"{killed}.v1") == contents(path)


def test_a_conversion_that_fails_leaves_the_folder_as_it_was(tmp_path, monkeypatch):
    folder = lay_out(tmp_path).parent
    before = files_in(folder)
    monkeypatch.setattr(format_1, "convert", lambda old: 1 / 0)
    with closing(StateFile(str(folder))) as state, pytest.raises(InputError, match="it is unchanged"):
        state.load()
    assert files_in(folder) == before


def test_a_record_that_cannot_be_converted_is_kept_and_the_rest_is_converted(tmp_path):
    path = lay_out(tmp_path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE records SET value = ? WHERE key LIKE 'case/%stall.log%'", [b'{"id": 7}'])
    version, rows = migrate(path)
    assert [value for section, _, value in rows if section == "unreadable"] == [b'{"id": 7}']
    assert (version, sum(key.startswith("incident/") for _, key, _ in rows)) == (2, 3)


def test_on_a_full_disk_it_runs_from_memory_and_converts_the_file_later(tmp_path):
    path = lay_out(tmp_path)
    old, before = contents(path), path.read_bytes()

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))

    with Daemon(tmp_path / "daemon", tmp_path / "logs" / "*.log", preexec_fn=fill_disk) as daemon:
        assert (daemon.metric("logwatch_state_degraded"), daemon.metric("logwatch_failures_total")) == (1, 4)
        assert path.read_bytes() == before
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        daemon.wait_metric("logwatch_state_degraded", 0)
    assert (contents(path)[0], contents(f"{path}.v1")) == (2, old)


def test_with_the_sqlite_of_rhel_8(tmp_path):
    library = REPOSITORY / ".tools" / "sqlite-3.26" / "lib" / "libsqlite3.so.0"
    if not library.exists():
        pytest.skip("needs SQLite 3.26, which .ci/install-programs installs")
    # Python links to a few newer functions, which we never call. This machine's own SQLite supplies those.
    own = re.search(r"/\S+/libsqlite3\S+", Path("/proc/self/maps").read_text())[0]
    environment = os.environ | {"LD_PRELOAD": f"{library}:{own}"}
    ask = [sys.executable, "-c", "import sqlite3; print(sqlite3.sqlite_version)"]
    assert subprocess.check_output(ask, env=environment, text=True) == "3.26.0\n"
    path = lay_out(tmp_path)
    with Daemon(tmp_path / "daemon", tmp_path / "logs" / "*.log", env=environment) as daemon:
        append(tmp_path / "logs" / "new.log", DEVICE_ASSERT)
        daemon.wait_metric("logwatch_failures_total", 5)
        assert daemon.metric("logwatch_state_degraded") == 0
        daemon.kill()
        (tmp_path / "logs" / "new.log").unlink()
        assert daemon.start().metric("logwatch_failures_total") == 5
    assert contents(path)[0] == 2
