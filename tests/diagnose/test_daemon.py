"""Diagnosis inside the real daemon."""

import json

from tests.diagnose import logs
from tests.diagnose.logs import OOM, PEER_GONE, steps, timeout, traceback
from tests.support.daemon import Daemon, append, logwatch, wait_for

SAME = ("category", "rule", "rank", "ranks", "host", "line", "line_number", "location", "count", "source")
LOGS = {
    "cascade": logs.OPTIONAL_IMPORT + steps(1, 40) + traceback(PEER_GONE, 0) + traceback(OOM, 2) + timeout(1),
    "reruns": (logs.LAUNCH + steps(1, 40) + logs.torchrun_report(2, -11)) * 2,
    "flushed": steps(1, 5) + traceback("ValueError: bad sample") + steps(6, 20),
    "survived": steps(1, 5) + OOM + "\n" + steps(6, 40),
    "kernel": logs.xid(13) + logs.xid(79) + logs.xid(48, pci="0000:5c:00"),
}


def essentials(incidents):
    return sorted(json.dumps([incident[name] for name in SAME]) for incident in incidents)


def test_run_finds_what_scan_finds_though_it_is_killed_on_the_way(tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    config = tmp_path / "config.yaml"
    config.write_text("host: node1\n")  # The daemon would not believe a job's lines about another host's kernel.
    with Daemon(tmp_path / "home", folder / "*.log", "--config", config) as daemon:
        for third in range(3):
            for name, text in LOGS.items():
                lines = text.splitlines(keepends=True)
                append(folder / f"{name}.log", "".join(lines[len(lines) * third // 3 : len(lines) * (third + 1) // 3]))
            daemon.wait_metric("logwatch_bytes_total", sum(path.stat().st_size for path in folder.iterdir()))
            if third == 1:
                daemon.kill()
                daemon.start()
        daemon.stop()
    done = logwatch("scan", "--format", "json", *folder.iterdir())
    scanned = done.stdout.splitlines()
    assert len(scanned) == 6, done.stderr
    assert essentials(daemon.incidents()) == essentials(map(json.loads, scanned))


def test_a_stall_is_raised_and_resolved(tmp_path):
    log = tmp_path / "job.log"
    log.touch()
    with Daemon(tmp_path / "home", log, "--stall-after", "2") as daemon:
        append(log, steps(1, 5))
        (incident,) = daemon.wait_incidents(1)
        assert (incident["category"], incident["last_step"]) == ("stall", 5)
        assert daemon.metric("logwatch_workload_step") == 5
        append(log, steps(6, 6))
        assert wait_for(lambda: daemon.incidents("recovered"))[0]["id"] == incident["id"]
