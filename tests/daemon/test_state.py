import json
import os
import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bench.soak import kill_repeatedly
from logwatch.sources.host.kmsg import read_boot_id
from logwatch.state.database import StateFile
from logwatch.state.schema import FORMAT_VERSION
from tests.support.daemon import DEVICE_ASSERT, append, logwatch, wait_for
from tests.support.framing import cri
from tests.support.receivers import Webhook

STATES = Path(__file__).parent / "states"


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
    outcome = kill_repeatedly(tmp_path, kills=5, seed=1)
    assert outcome.counted == outcome.written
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


@pytest.mark.parametrize("version", [1])
def test_the_state_of_each_release_opens_whole(run, tmp_path, version):
    """Each fixture was left by kill -9 after reading logs.json, with every receiver down."""
    for name, text in json.loads((STATES / "logs.json").read_text()).items():
        append(tmp_path / name, text)
    append(tmp_path / "daemon" / "state" / "state.db", (STATES / f"version-{version}.db").read_bytes())
    with closing(sqlite3.connect(tmp_path / "daemon" / "state" / "state.db")) as db, db:
        for placeholder, value in {"@ROOT@": str(tmp_path), "@BOOT@": read_boot_id()}.items():
            fill_in = "key = replace(key, :a, :b), value = CAST(replace(CAST(value AS TEXT), :a, :b) AS BLOB)"
            db.execute(f"UPDATE records SET {fill_in}", {"a": placeholder, "b": value})
    append(tmp_path / "logs" / "job.log", "[rank3]: " + DEVICE_ASSERT)
    append(tmp_path / "logs" / "caught.log", "".join(f"step {step} loss 1.0\n" for step in range(2, 12)))
    append(tmp_path / "logs" / "pod.log", b"".join(cri(b"ory access was encountered\n")))

    with Webhook() as hook:
        receivers = [{"name": "hook", "type": "webhook", "url_file": str(hook.url_file(tmp_path))}]
        config = {"host": "node-17", "kmsg": "kmsg", "sources": [{"paths": "logs/*.log"}]}
        daemon = run(config=json.dumps(config | {"alerts": {"receivers": receivers}}))
        wait_for(lambda: any(event["incident"]["rule"] == "xid.79" for event in hook.received))
    daemon.wait_metric("logwatch_lines_total", 8 + 12)
    failures = {each.labels["category"]: each.value for each in daemon.samples("logwatch_failures_total") if each.value}
    assert failures == {"device_assert": 1, "gpu_hardware": 1, "illegal_access": 1}
    assert daemon.metric("logwatch_incident_open", category="gpu_hardware") == 1
    assert [each["category"] for each in daemon.incidents("recovered")] == ["gpu_oom"]
    assert "corrupt" not in daemon.log
