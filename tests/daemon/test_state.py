import os
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from bench.soak_model import kill_repeatedly
from logwatch.state.database import StateFile
from logwatch.state.schema import FORMAT_VERSION
from tests.support.daemon import DEVICE_ASSERT, append, logwatch, wait_for


@pytest.mark.parametrize("count", [1, 63, 64, 65, 200])
def test_a_commit_of_any_size_is_stored_whole(tmp_path, count):
    records = {f"key{number}": b"%d" % number for number in range(count)}
    with closing(StateFile(str(tmp_path))) as state:
        state.commit({"kept": dict.fromkeys(records, b"old"), "deleted": records})
        state.commit({"kept": records, "deleted": dict.fromkeys(records)})
    with closing(StateFile(str(tmp_path))) as state:
        assert state.load() == {"kept": records}


def test_after_kill_9_everything_written_meanwhile_is_counted_once(run, logs):
    append(logs / "old.log", DEVICE_ASSERT)
    daemon = run(logs / "*.log")
    append(logs / "a.log", "one\n" + DEVICE_ASSERT)
    daemon.wait_metric("logwatch_failures_total", 1)
    daemon.kill()
    append(logs / "a.log", DEVICE_ASSERT)
    os.rename(logs / "a.log", logs / "a.log.1")
    append(logs / "a.log", DEVICE_ASSERT)
    append(logs / "b.log", DEVICE_ASSERT)
    daemon.start().wait_metric("logwatch_lines_total", 5)
    assert "from where the last run stopped" in daemon.log
    assert (daemon.metric("logwatch_failures_total"), daemon.metric("logwatch_matches_total")) == (2, 4)


def test_kills_during_writes_and_rotation(tmp_path):
    outcome = kill_repeatedly(tmp_path, kills=8, seed=1)
    assert outcome.is_exact, outcome
    assert outcome.written.lines > 1000


def test_another_glob_on_the_same_state_starts_at_the_end(run, logs):
    append(logs / "a.out", DEVICE_ASSERT)
    run(logs / "*.log").stop()
    daemon = run(logs / "*.out")
    append(logs / "a.out", "new\n")
    daemon.wait_metric("logwatch_lines_total", 1)
    assert daemon.metric("logwatch_matches_total") == 0


def test_a_second_daemon_is_refused(run, logs):
    daemon = run(logs)
    done = logwatch("run", logs, "--listen", "127.0.0.1:0", "--state-dir", daemon.state_dir)
    assert (done.returncode, "another logwatch is using" in done.stderr) == (2, True)


def test_state_from_a_newer_version_is_refused_untouched(run, logs):
    daemon = run(logs)
    daemon.stop()
    with closing(sqlite3.connect(daemon.state_dir / "state.db")) as db:
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = {path: path.read_bytes() for path in daemon.state_dir.iterdir()}
    assert (daemon.launch().process.wait(30), "newer logwatch" in daemon.log) == (2, True)
    assert {path: path.read_bytes() for path in daemon.state_dir.iterdir()} == before


DAMAGE = {
    "not a database": lambda path: path.write_bytes(b"garbage" * 1000),
    "a lost page": lambda path: path.write_bytes(path.read_bytes()[:4096] + bytes(4096) + path.read_bytes()[8192:]),
    "cut short": lambda path: os.truncate(path, 5000),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_corrupt_state_file_is_kept_aside(run, logs, damage):
    append(logs / "a.log", "one\n")
    daemon = run(logs)
    daemon.stop()
    DAMAGE[damage](daemon.state_dir / "state.db")
    daemon.start()
    append(logs / "a.log", DEVICE_ASSERT)
    daemon.wait_metric("logwatch_failures_total", 1)
    assert "the state file is corrupt" in daemon.log
    assert list(daemon.state_dir.glob("state.db.corrupt-*"))
    assert daemon.metric("logwatch_state_degraded") == 0


def test_a_full_disk_degrades_and_heals_with_nothing_lost(run, logs):
    daemon = run(logs)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (3000, resource.RLIM_INFINITY))
    append(logs / "a.log", DEVICE_ASSERT)
    daemon.wait_metric("logwatch_failures_total", 1)
    assert daemon.metric("logwatch_state_degraded") == 1
    assert "monitoring goes on" in daemon.log
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    daemon.wait_metric("logwatch_state_degraded", 0)
    daemon.kill()
    assert daemon.start().metric("logwatch_failures_total") == 1


@pytest.mark.parametrize("kind", ["position", "file", "run", "incident", "log", "recent", "counted", "watch", "now"])
def test_a_damaged_record_is_kept_counted_and_skipped(run, logs, kind):
    daemon = run(logs)
    append(logs / "a.log", DEVICE_ASSERT)
    daemon.wait_metric("logwatch_failures_total", 1)
    daemon.stop()
    with closing(sqlite3.connect(daemon.state_dir / "state.db")) as db, db:
        cut_short = "UPDATE records SET value = substr(value, 1, length(value) - 2) WHERE key LIKE ?"
        assert db.execute(cut_short, [f"{kind}%"]).rowcount == 1
    daemon.start()
    append(logs / "b.log", DEVICE_ASSERT)
    wait_for(lambda: any(each["source"].endswith("b.log") for each in daemon.incidents()))
    assert "cannot be read; they are kept" in daemon.log
    assert daemon.stop() == 0
    with closing(sqlite3.connect(daemon.state_dir / "state.db")) as db:
        assert db.execute("SELECT count(*) FROM records WHERE section = 'unreadable'").fetchone()[0] >= 1
    assert "cannot be read" not in daemon.start().log


def test_an_incident_whose_record_is_damaged_does_not_stay_open_for_ever(run, logs):
    daemon = run(logs)
    append(logs / "a.log", DEVICE_ASSERT)
    daemon.wait_metric("logwatch_failures_total", 1)
    daemon.stop()
    with closing(sqlite3.connect(daemon.state_dir / "state.db")) as db, db:
        db.execute("UPDATE records SET value = x'7b' WHERE key LIKE 'incident/%'")
    assert [each["closed_by"] for each in daemon.start().incidents()] == ["limit"]


def test_a_deleted_state_folder_is_written_again_whole(run, logs):
    daemon = run(logs)
    append(logs / "a.log", DEVICE_ASSERT)
    daemon.wait_metric("logwatch_failures_total", 1)
    shutil.rmtree(daemon.state_dir)
    wait_for(lambda: "saving the state there again" in daemon.log)
    append(logs / "b.log", "one\n")
    daemon.wait_metric("logwatch_lines_total", 2)
    assert logwatch("run", logs, "--listen", "127.0.0.1:0", "--state-dir", daemon.state_dir).returncode == 2
    daemon.kill()
    daemon.start()
    assert (daemon.metric("logwatch_failures_total"), daemon.metric("logwatch_incident_open")) == (1, 1)
    assert daemon.metric("logwatch_lines_total") == 2


def test_a_stop_and_a_start_close_nothing(run, logs):
    daemon = run(logs, "--stall-after", "2")
    append(logs / "a.log", DEVICE_ASSERT)
    append(logs / "b.log", "step 1 loss 2.0\nstep 2 loss 1.0\n")
    daemon.wait_metric("logwatch_failures_total", 2)
    daemon.stop()
    assert daemon.start().metric("logwatch_incident_open") == 2
    append(logs / "b.log", "step 3 loss 0.5\n")
    assert [each["category"] for each in wait_for(lambda: daemon.incidents("recovered"))] == ["stall"]
