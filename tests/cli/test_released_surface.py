"""Every name that release 0.1.0 made public. These lists may grow, but nothing in them may ever go.

The tests use only the command, the HTTP server and the package root, so they also pass against that release.
tests/rules/released_ids.txt pins the rule ids.
"""

import inspect
import json
import re
from types import SimpleNamespace

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

import logwatch as api
from tests.outputs import logs
from tests.support.daemon import DEVICE_ASSERT, Daemon, append, logwatch, wait_for
from tests.support.receivers import Webhook

FLAGS = {
    "": "--version --help -h",
    "scan": "--format --all --rules",
    "run": "--config --listen --state-dir --from-start --rules --incident-log --slack-webhook-file --alertmanager "
    "--stall-after",
    "rules list": "--rules --format",
    "rules show": "--rules",
    "rules test": "--rules",
    "check-config": "--config --rules",
    "alerts test": "--config --slack-webhook-file --alertmanager",
    "ack": "--config --listen --state-dir",
    "report": "--since --by --format --config",
}
CHOICES = {"scan": "text json", "rules list": "text json", "report": "host gpu owner category table csv"}

CONFIG = """
sources:
  - paths: ["*.out"]
    exclude: [wandb]
    max_age: 7d
    path_pattern: 'slurm-(?P<job>[0-9]+)'
    workload: "train/{job}"
    job_id: "{job}"
    owner: vision
    labels: {team: vision}
target_dir: targets
kmsg: kmsg
from_start: true
max_files: 100
rules: [site.yaml]
stall_after: 1h
startup_deadline: 2h
progress_patterns: ['update (?P<step>[0-9]+)']
host: node-17
listen: 127.0.0.1:0
public_page: true
state_dir: state
incident_log: incidents.jsonl
sidecar: false
termination_log: verdict
alerts:
  external_url: http://{host}:19477
  labels: {cluster: east}
  receivers:
    - {name: hook, type: webhook, url_file: url, token_file: token, ca_file: null, proxy: null}
    - {name: team, type: slack, url_env: SLACK_URL, token_env: SLACK_TOKEN}
    - {name: fleet, type: alertmanager, urls: [ALERTMANAGER]}
  routes:
    - {severity: [critical, warning, info], to: [hook], continue: true}
    - blame: [code, environment, capacity, hardware, network, scheduler, unknown]
      category: [gpu_oom]
      workload: ["other/*"]
      owner: [vision]
      labels: {team: vision}
      to: [team]
"""
RULE = {
    "id": "site.scratch",
    "category": "storage",
    "pattern": "scratch volume is gone",
    "unless": "drill",
    "title": "Scratch is gone",
    "advice": "Mount it.",
    "role": "cause",
    "priority": 10,
    "certainty": "sure",
    "severity": "critical",
    "blame": "environment",
    "action": "retry",
    "aliases": ["site.old"],
    "enabled": True,
    "examples": {"match": ["the scratch volume is gone"], "no_match": ["drill: scratch volume is gone"]},
}

INCIDENT_KEYS = """id revision status first_seen last_seen closed_at category rule role title advice severity blame
action workload job_id owner labels rank local_rank ranks host gpu pci gpu_uuid line source line_number location
last_step fields context count"""
RULE_KEYS = """id category title advice role priority certainty severity blame action enabled aliases table unless
examples patterns"""
WEBHOOK_KEYS = "event id revision reporter url incident"
ALERT_LABELS = "alertname incident_id severity category blame role workload job_id owner host pci reporter cluster team"
ALERT_ANNOTATIONS = """summary description line advice action rule where rank ranks location last_step source first_seen
id revision"""
REPORT_COLUMNS = "host,failures,critical,jobs,recovered,top_category,top_blame,last_failure"
API_FILTERS = "status category severity blame workload job_id owner host"
ROUTES = "/ /incidents/ID /api/incidents /api/incidents/ID /metrics /-/healthy /-/ready"

METRICS = {
    "logwatch_alert_receiver_up": "receiver endpoint",
    "logwatch_alert_requests_total": "receiver endpoint outcome",
    "logwatch_alerts_dropped_total": "receiver endpoint reason",
    "logwatch_alerts_queued": "receiver endpoint",
    "logwatch_build_info": "version kernel",
    "logwatch_bytes_total": "",
    "logwatch_config_last_reload_success_timestamp_seconds": "",
    "logwatch_config_last_reload_successful": "",
    "logwatch_config_reloads_total": "outcome",
    "logwatch_failures_by_blame_total": "blame",
    "logwatch_failures_total": "category",
    "logwatch_gaps_total": "reason",
    "logwatch_gpu_incident_timestamp_seconds": "host pci xid job_id",
    "logwatch_incident_log_failing": "",
    "logwatch_incident_open": "workload job_id host category severity blame",
    "logwatch_incident_revisions_total": "",
    "logwatch_incident_series_omitted": "",
    "logwatch_incident_timestamp_seconds": "workload job_id host category rule role severity blame action",
    "logwatch_internal_errors_total": "",
    "logwatch_lag_bytes": "",
    "logwatch_line_cuts_total": "",
    "logwatch_lines_total": "",
    "logwatch_matches_total": "category",
    "logwatch_open_files": "",
    "logwatch_skipped_bytes_total": "reason",
    "logwatch_sources": "",
    "logwatch_sources_unreadable": "",
    "logwatch_state_degraded": "",
    "logwatch_workload_accuracy": "workload",
    "logwatch_workload_loss": "workload",
    "logwatch_workload_progress_timestamp_seconds": "workload",
    "logwatch_workload_step": "workload",
    "process_cpu_seconds_total": "",
    "process_open_fds": "",
    "process_resident_memory_bytes": "",
}


def missing(released, present):
    return set(released.split()).difference(present)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A daemon whose config has every key, and which has seen a job fail and a GPU break."""
    folder = tmp_path_factory.mktemp("site")
    with Webhook() as hook, Webhook() as fleet:
        append(folder / "config.yaml", CONFIG.replace("ALERTMANAGER", json.dumps(fleet.origin)))
        append(folder / "site.yaml", yaml.safe_dump({"rules": [RULE]}))
        append(folder / "url", hook.url)
        append(folder / "token", "t0ken")
        append(folder / "kmsg", logs.kmsg_record(1, logs.FELL_OFF_THE_BUS))
        append(folder / "other" / "8.log", DEVICE_ASSERT)
        target = {"job_id": 8, "logs": [str(folder / "other" / "8.log")], "owner": None, "workload": "train/8"}
        append(folder / "targets" / "8.json", json.dumps(target | {"only_new": False, "local": True, "labels": {}}))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SLACK_URL", hook.url)
            patch.setenv("SLACK_TOKEN", "t0ken")
            with Daemon(folder / "daemon", "--config", folder / "config.yaml") as daemon:
                append(folder / "slurm-7.out", logs.steps(1, 60) + logs.traceback(2, logs.OOM))
                append(folder / "slurm-9.out", logs.steps(1, 60))
                wait_for(lambda: len(hook.received) == 3, lambda: daemon.log)
                daemon.wait_metric("logwatch_alerts_queued", 0)
                wait_for(lambda: daemon.samples("logwatch_workload_step"))
                yield SimpleNamespace(folder=folder, daemon=daemon, hook=hook, fleet=fleet)


@pytest.mark.parametrize("command", FLAGS)
def test_commands_and_flags(command):
    shown = logwatch(*command.split(), "--help").stdout.partition("Options:")[2]
    assert not missing(FLAGS[command], re.findall(r"(?:^  |, )(-[\w-]+)", shown, re.MULTILINE))
    assert not missing(CHOICES.get(command, ""), re.findall(r"[\[|](\w+)(?=[\]|])", shown))


def test_metrics_and_their_labels(site):
    families = text_string_to_metric_families(site.daemon.get("/metrics")[1])
    labels = {sample.name: sample.labels for family in families for sample in family.samples}
    assert not METRICS.keys() - labels.keys()
    assert {name: lost for name, released in METRICS.items() if (lost := missing(released, labels[name]))} == {}


def test_routes_and_filters(site):
    incident = site.daemon.incidents()[0]
    paths = [*ROUTES.replace("ID", incident["id"]).split(), *(f"/api/incidents?{key}=x" for key in API_FILTERS.split())]
    assert [path for path in paths if site.daemon.get(path)[0] != 200] == []


def test_an_incidents_keys_in_every_output(site):
    scanned = logwatch("scan", "--format", "json", site.folder / "slurm-7.out").stdout
    served = json.loads(site.daemon.get("/api/incidents")[1])
    for incident in (json.loads(scanned), served[0], site.daemon.incidents()[0], site.hook.received[0]["incident"]):
        assert not missing(INCIDENT_KEYS, incident)


def test_what_receivers_are_sent(site):
    assert not missing(WEBHOOK_KEYS, site.hook.received[0])
    alerts = [alert for request in site.fleet.received for alert in request]
    assert not missing("labels annotations startsAt endsAt generatorURL", alerts[0])
    assert not missing(ALERT_LABELS, (name for alert in alerts for name in alert["labels"]))
    assert not missing(ALERT_ANNOTATIONS, (name for alert in alerts for name in alert["annotations"]))


def test_the_columns_of_a_report_and_the_keys_of_a_rule(site):
    assert logwatch("report", site.daemon.incident_log, "--by", "host", "--format", "csv").stdout.startswith(
        REPORT_COLUMNS
    )
    assert not missing(RULE_KEYS, json.loads(logwatch("rules", "list", "--format", "json").stdout)[0])


def test_python_names(site):
    assert not missing("Incident Matcher scan", api.__all__)
    assert not missing("paths rules recovered", inspect.signature(api.scan).parameters)
    [incident] = api.scan([site.folder / "slurm-7.out"], rules=[site.folder / "site.yaml"], recovered=True)
    assert isinstance(incident, api.Incident)
    assert not missing(INCIDENT_KEYS + " to_json", dir(incident))
    assert api.Matcher(patterns=["b+"]).find(b"a\nbb\n") == [(2, 4, 0)]
    assert logwatch("--version").stdout == f"logwatch {api.__version__}\n"
