"""A token in a log's text, in its path or in a target file reaches no output."""

import json
import os

import yaml

from tests.support.daemon import Daemon, append, logwatch, wait_for
from tests.support.receivers import Slack, Webhook

FILLER = "q7Zr" * 10
TOKEN = "hf_" + FILLER
CRASH = f"""step 1 loss 2.5
step 2 loss 2.4
Traceback (most recent call last):
  File "/work/{TOKEN}/train.py", line 41, in <module>
    upload(token="{TOKEN}")
RuntimeError: CUDA error: device-side assert triggered in ['hub', '--token', '{TOKEN}']
"""


def test_no_output_holds_the_token(tmp_path):
    logs, outputs = tmp_path / "logs", {}
    folder = logs / f"lr=0.1,hub_token={TOKEN}"
    append(folder / "train.log", CRASH)
    append(folder / "healthy.log", "step 1 loss 2.5\nstep 2 loss 2.4\n")
    os.symlink("loop.log", folder / "loop.log")
    append(tmp_path / "job.txt", CRASH)
    target = {"job_id": TOKEN, "logs": f"{tmp_path}/job.txt", "labels": {"name": TOKEN}}
    append(tmp_path / "targets" / "1.json", json.dumps(target))
    append(tmp_path / "targets" / "2.json", json.dumps(target | {"owner": TOKEN}))
    with Slack() as slack, Webhook() as webhook:
        (tmp_path / "hook").mkdir()
        receivers = [
            {"name": "chat", "type": "slack", "url_file": str(slack.url_file(tmp_path))},
            {"name": "hook", "type": "webhook", "url_file": str(webhook.url_file(tmp_path / "hook"))},
        ]
        config = {"sources": [{"paths": "logs"}], "target_dir": "targets", "alerts": {"receivers": receivers}}
        append(tmp_path / "config.yaml", yaml.safe_dump(config))
        with Daemon(tmp_path / "daemon", "--config", tmp_path / "config.yaml", "--from-start") as daemon:
            pages = [f"/incidents/{each['id']}" for each in daemon.wait_incidents(2)]
            wait_for(lambda: "healthy.log" in daemon.get("/metrics")[1])
            outputs |= {route: daemon.get(route)[1] for route in ("/", "/metrics", "/api/incidents", *pages)}
            daemon.stop()
        outputs |= {"slack": repr(slack.received), "webhook": repr(webhook.received)}
    outputs |= {"own log": daemon.log, "incident log": daemon.incident_log.read_text()}
    for form in ("text", "json"):
        done = logwatch("scan", "--format", form, logs)
        outputs[f"scan as {form}"] = done.stdout + done.stderr
    unredacted = daemon.incidents()[0] | {"id": "from an earlier release", "owner": TOKEN}
    append(daemon.incident_log, json.dumps(unredacted) + "\n")
    outputs["report"] = logwatch("report", "--by", "owner", daemon.incident_log).stdout
    assert [name for name, text in outputs.items() if FILLER in text or "[redacted" not in text] == []
