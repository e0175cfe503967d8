"""Who hears what, given the alerts that daemons and the Prometheus rules raise."""

import pytest

from logwatch.outputs.receivers import alertmanager
from tests.deploy.monitoring import notifications
from tests.deploy.programs import DEPLOY, run
from tests.outputs.samples import HOSTILE, oom, timeout, xid


def pushed(incident, reporter="node-0"):
    return {"labels": alertmanager.labels(incident, reporter, {}), "annotations": alertmanager.annotations(incident)}


def from_rule(name, **labels):
    return {"labels": {"alertname": name, **labels}, "annotations": {"summary": name, "description": str(labels)}}


def of_job(make, job, **changes):
    return make(job_id=job, workload=f"slurm/{job}", **changes)


@pytest.fixture
def heard(tmp_path):
    def send(*alerts):
        with notifications(tmp_path, group_wait=2) as told:
            told.post(list(alerts))
            return told.settle()

    return send


def titles(messages):
    return sorted(message.partition("\n")[0] for message in messages)


def test_amtool_accepts_it():
    run("amtool", "check-config", DEPLOY / "alertmanager" / "alertmanager.yml")


def test_the_strongest_role_speaks_for_each_job_and_for_no_other(heard):
    generic, stall = (
        {"role": "generic", "title": "KeyError"},
        {"category": "stall", "role": "cause", "title": "Stalled"},
    )
    told = heard(
        pushed(of_job(timeout, "1")),
        pushed(of_job(oom, "1", **generic)),
        pushed(of_job(oom, "1")),
        pushed(of_job(oom, "2", **stall)),
        pushed(of_job(timeout, "2")),
        pushed(of_job(oom, "2", **generic)),
        *(pushed(of_job(timeout, "3"), f"node-{n}") for n in range(7)),
        pushed(oom(job_id=None, workload="/logs/a")),
        pushed(timeout(job_id=None, workload="/logs/b")),
        from_rule("LogwatchFailureScraped", workload="slurm/1", job_id="1", category="gpu_oom", role="cause"),
        from_rule("LogwatchFailureScraped", workload="slurm/4", job_id="4", category="gpu_oom", role="cause"),
    )
    assert titles(told["jobs"]) == [
        "/logs/a: The GPU ran out of memory",
        "/logs/b: A collective timed out",
        "1: The GPU ran out of memory",
        "2: KeyError",
        "3: A collective timed out (7 alerts)",
        "4: LogwatchFailureScraped",
    ]
    assert told["platform"] == []


@pytest.mark.parametrize(
    ("outage", "fault"),
    [("storage", {"category": "storage", "blame": "environment"}), ("fabric", {"blame": "network"})],
)
def test_an_outage_speaks_for_the_jobs_that_it_hit(heard, outage, fault):
    told = heard(
        from_rule("LogwatchOutage", outage=outage, severity="critical", scope="fleet"),
        *(pushed(of_job(oom, job, severity="critical", **fault)) for job in "123"),
        *(pushed(of_job(timeout, job), "node-1") for job in "123"),
        pushed(of_job(oom, "unrelated")),
    )
    assert titles(told["platform"]) == ["LogwatchOutage"]
    assert titles(told["jobs"]) == ["unrelated: The GPU ran out of memory"]


def test_a_job_that_its_own_node_blamed_on_hardware_is_named_once(heard):
    told = heard(
        pushed(xid()),
        pushed(oom(blame="hardware", severity="critical", trust="kernel")),
        from_rule("LogwatchHardwareHitJob", host="node-17", job_id="4242", blame="hardware", severity="critical"),
        *(from_rule("LogwatchDown", instance=f"node-{n}", scope="logwatch") for n in range(3)),
    )
    down, hardware = sorted(told["platform"])
    assert down.startswith("LogwatchDown (3 alerts)")
    assert all(words in hardware for words in ("node-17: ", "(2 alerts)", "Xid 79", "slurm/4242"))
    assert titles(told["jobs"]) == ["4242: The GPU ran out of memory"]


def test_a_job_speaks_neither_for_another_owners_job_of_its_id_nor_for_a_host(heard):
    forged = oom(owner="eve", blame="hardware", severity="critical", host="node-99", title="ECC error")
    told = heard(pushed(forged), pushed(timeout()))
    assert titles(told["jobs"]) == ["4242: A collective timed out", "4242: ECC error"]
    assert titles(told["platform"]) == ["4242: ECC error"]


def test_names_that_come_by_way_of_prometheus_are_escaped_too(heard):
    [message] = heard(from_rule("LogwatchFailureScraped", workload=HOSTILE.split("\x1b")[0]))["jobs"]
    assert "&lt;!channel&gt;" in message
    assert not set("<>`") & set(message)
