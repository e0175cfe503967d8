"""Sources that the config declares to be a kernel's log."""

import json
import os
import signal
import subprocess

import pytest

from tests.support.daemon import append, logwatch, wait_for

DECLARED = "host: node-17\nsources:\n  - {paths: 'logs/*.log'}\n  - {paths: logs/kern.log, kernel: %s}\n"


def xid(bus="91", header="Mar  2 10:14:07 node-17 kernel: [ 8812.104233] "):
    return f"{header}NVRM: Xid (PCI:0000:{bus}:00): 79, pid=1, name=python, GPU has fallen off the bus.\n"


def trust_by_bus(incidents):
    return {each["pci"][5:7]: each["trust"] for each in incidents}


@pytest.mark.parametrize(
    "header",
    ["Mar  2 10:14:07 node-17 kernel: [ 8812.104233] ", "2026-03-02T10:14:07.104233+01:00 node-17 kernel: ", ""],
)
def test_only_the_declared_log_has_the_kernels_trust(run, logs, header):
    append(logs / "kern.log", "")
    os.symlink("kern.log", logs / "a job's link.log")
    daemon = run(config=DECLARED % "true")
    append(logs / "kern.log", xid("91", header))
    append(logs / "job.log", xid("17", header))
    incidents = daemon.wait_incidents(2)
    assert trust_by_bus(incidents) == {"91": "kernel", "17": "job"}
    (fault,) = [each for each in incidents if each["trust"] == "kernel"]
    assert (fault["workload"], fault["host"], fault["owner"]) == ("node/node-17", "node-17", None)
    assert fault["action"] == "drain_node"


def test_trust_holds_through_a_rotation_while_down(run, logs):
    append(logs / "kern.log", "Mar  2 10:00:00 node-17 kernel: Linux version 6.8.0\n")
    daemon = run(config=DECLARED % "true")
    daemon.stop()
    append(logs / "kern.log", xid("91"))
    os.rename(logs / "kern.log", logs / "kern.log.1")
    append(logs / "kern.log", xid("17"))
    assert trust_by_bus(daemon.start().wait_incidents(2)) == {"91": "kernel", "17": "kernel"}


@pytest.mark.parametrize("by", ["reload", "restart"])
@pytest.mark.parametrize(("before", "after"), [("false", "true"), ("true", "false")])
def test_trust_follows_the_config_and_no_line_is_read_again(run, logs, tmp_path, before, after, by):
    daemon = run(config=DECLARED % before)
    append(logs / "kern.log", xid("91"))
    daemon.wait_incidents(1)
    reloaded_at = daemon.metric("logwatch_config_last_reload_success_timestamp_seconds")
    (tmp_path / "config.yaml").write_text(DECLARED % after)
    if by == "reload":
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: daemon.metric("logwatch_config_last_reload_success_timestamp_seconds") > reloaded_at)
        wait_for(lambda: "changes its trust" in daemon.log)
    else:
        daemon.stop()
        daemon.start()
    append(logs / "kern.log", xid("17"))
    trust = {"true": "kernel", "false": "job"}
    assert trust_by_bus(daemon.wait_incidents(2)) == {"91": trust[before], "17": trust[after]}
    daemon.wait_metric("logwatch_lines_total", 2)


def test_a_log_server_takes_the_host_from_the_path(run, logs):
    daemon = run(config="sources: [{paths: 'logs/*/kern.log', kernel: true, path_pattern: '(?P<host>[^/]+)/kern.log'}]")
    append(logs / "node-3" / "kern.log", xid())
    (incident,) = daemon.wait_incidents(1)
    assert (incident["workload"], incident["host"], incident["trust"]) == ("node/node-3", "node-3", "kernel")


def test_standard_input_can_be_declared(run):
    daemon = run(config="sources: [{paths: '-', kernel: true}]", stdin=subprocess.PIPE)
    daemon.process.communicate(xid().encode())
    assert trust_by_bus(daemon.incidents()) == {"91": "kernel"}


def test_a_target_file_can_neither_declare_nor_take_over_a_kernel_log(run, logs, tmp_path):
    append(tmp_path / "targets" / "1.json", json.dumps({"job_id": 1, "logs": f"{logs}/a.txt", "kernel": True}))
    append(tmp_path / "targets" / "2.json", json.dumps({"job_id": 2, "logs": f"{logs}/kern.log"}))
    append(logs / "kern.log", "")
    daemon = run(config="target_dir: targets\nsources: [{paths: logs/kern.log, kernel: true}]")
    append(logs / "kern.log", xid())
    assert trust_by_bus(daemon.wait_incidents(1)) == {"91": "kernel"}
    assert "unknown field `kernel`" in daemon.log


def test_a_kernel_log_belongs_to_no_job(tmp_path):
    append(tmp_path / "config.yaml", "sources: [{paths: kern.log, kernel: true, owner: alice}]")
    done = logwatch("check-config", tmp_path / "config.yaml")
    assert (done.returncode, "takes no owner" in done.stderr) == (2, True)
