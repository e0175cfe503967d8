"""From a line in a log to a notification: the real daemon, the real Alertmanager, and a strict stand-in for Slack."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import yaml

from tests.outputs import logs
from tests.support.alertmanager import Alertmanager, notifying
from tests.support.daemon import Daemon, append, logwatch, wait_for
from tests.support.ports import reserved_port
from tests.support.receivers import Reply, Slack, Webhook, slack_text


@pytest.fixture
def site(tmp_path):
    """Nothing but the stand-ins runs yet."""
    with Slack() as slack, Webhook() as pager, reserved_port() as port:
        flags = ["--slack-webhook-file", slack.url_file(tmp_path), "--alertmanager", f"http://127.0.0.1:{port}"]
        yield SimpleNamespace(
            slack=slack,
            pager=pager,
            alertmanager=Alertmanager(tmp_path / "alertmanager", notifying(pager), port),
            flags=flags,
            log=tmp_path / "logs" / "slurm-4242.out",
            daemon=lambda *more: Daemon(tmp_path / "daemon", tmp_path / "logs" / "*.out", *flags, *more),
        )


def config(folder, **settings):
    (folder / "config.yaml").write_text(yaml.safe_dump(settings))
    return "--config", folder / "config.yaml"


@pytest.mark.parametrize("cause_first", [True, False], ids=["cause first", "cause amid symptoms"])
def test_a_cascade_of_1024_ranks_is_one_notification_that_names_the_guilty_rank(site, cause_first):
    innocent = [rank for rank in range(1024) if rank != 517]
    cascade = [logs.lost_peer(rank) for rank in innocent]
    cascade.insert(0 if cause_first else 400, logs.traceback(517, logs.OOM))
    with site.alertmanager, site.daemon() as daemon:
        append(site.log, logs.steps(1, 1200))
        for text in cascade:
            append(site.log, text)
        wait_for(lambda: site.slack.received and site.pager.received, lambda: daemon.log)
        append(site.log, "".join(map(logs.watchdog, innocent)))
        # Stopping reads to the end and sends all that waits, so nothing more can follow.
        assert daemon.stop() == 0
        [alert] = site.alertmanager.alerts()

    [message], [notification] = site.slack.requests, site.pager.received
    assert "slurm/4242, rank 517" in message.body["text"]
    assert all(words in slack_text(message.body) for words in ("CUDA out of memory", "train.py:88", "`1200`"))
    [notified] = notification["alerts"]
    assert (notified["labels"]["category"], notified["annotations"]["rank"]) == ("gpu_oom", "517")
    assert notified["labels"] == alert["labels"]
    assert "s3cr3t" not in daemon.log


def test_an_alert_raised_during_an_outage_arrives_after_kill_9(site):
    site.slack.outage = Reply(503)
    with site.daemon() as daemon:
        append(site.log, logs.traceback(3, logs.ASSERT))
        wait_for(lambda: daemon.metric("logwatch_alert_receiver_up") == 0, lambda: daemon.log)
        assert daemon.metric("logwatch_alerts_queued") == 2
    # Only the outbox can know of it now.
    site.log.unlink()
    with site.daemon() as daemon:
        site.slack.outage = None
        with site.alertmanager:
            wait_for(lambda: site.slack.received and site.pager.received, lambda: daemon.log, timeout=60)
            assert daemon.stop() == 0
            with site.daemon() as daemon:
                assert daemon.stop() == 0

    [message], [notification] = site.slack.received, site.pager.received
    assert "rank 3" in message["text"]
    assert notification["commonLabels"]["category"] == "device_assert"


@pytest.mark.parametrize("sidecar", [True, False], ids=["sidecar", "node daemon"])
def test_a_fatal_line_in_a_new_file_just_before_sigterm_is_delivered(site, tmp_path, sidecar):
    with site.alertmanager, site.daemon(*config(tmp_path, sidecar=sidecar)) as daemon:
        append(site.log, logs.traceback(3, logs.OOM).rstrip())
        assert daemon.stop() == 0
        [alert] = site.alertmanager.alerts()
    [message] = site.slack.received
    assert "rank 3" in message["text"]
    assert datetime.fromisoformat(alert["endsAt"]) > datetime.now(UTC) + timedelta(minutes=20)


def test_a_hardware_alert_fires_across_a_restart_until_it_is_acknowledged(site, tmp_path):
    (tmp_path / "kmsg").touch()
    with Webhook() as drain, site.alertmanager:
        receivers = [{"name": "drain", "type": "webhook", "url_file": drain.url_file(tmp_path)}]
        alerts = {"receivers": receivers, "routes": [{"blame": "hardware", "to": "drain"}]}
        daemon = site.daemon(*config(tmp_path, kmsg="kmsg", host="node-17", alerts=alerts))
        with daemon:
            append(tmp_path / "kmsg", logs.kmsg_record(1, logs.FELL_OFF_THE_BUS))
            append(site.log, logs.traceback(0, logs.ASSERT))
            wait_for(lambda: len(site.alertmanager.alerts()) == 2 and drain.received, lambda: daemon.log)
            assert daemon.stop() == 0
        with daemon:
            [failed] = drain.received
            assert (failed["incident"]["host"], failed["incident"]["pci"]) == ("node-17", "0000:3b:00")
            assert len(site.alertmanager.alerts()) == 2
            assert logwatch("ack", failed["id"], "--state-dir", daemon.state_dir).returncode == 0
            wait_for(lambda: len(site.alertmanager.alerts()) == 1 and len(drain.received) == 2, lambda: daemon.log)
            assert site.alertmanager.alerts()[0]["labels"]["category"] == "device_assert"
    assert [body["event"] for body in drain.received] == ["failed", "cleared"]


def test_a_stall_is_told_and_so_is_its_end(site):
    with site.alertmanager, site.daemon("--stall-after", "1") as daemon:
        append(site.log, logs.steps(1, 5))
        wait_for(lambda: site.slack.received and site.alertmanager.alerts(), lambda: daemon.log)
        step = iter(range(6, 10**6))

        def recovered():
            append(site.log, logs.steps(now := next(step), now))
            return len(site.slack.received) > 1 and not site.alertmanager.alerts()

        wait_for(recovered, lambda: daemon.log)
    assert ["Recovered" in message["text"] for message in site.slack.received[:2]] == [False, True]


def test_many_jobs_that_fail_together_are_a_digest(site):
    with site.daemon() as daemon:
        for job in range(40):
            append(site.log.with_name(f"slurm-{job}.out"), logs.traceback(0, logs.ASSERT))
        daemon.wait_metric("logwatch_failures_total", 40)
        daemon.wait_metric("logwatch_alerts_queued", 0, receiver="slack")
    assert {request.status for request in site.slack.requests} == {200}
    assert len(site.slack.received) <= 3
    assert any("incidents in" in message["text"] for message in site.slack.received)


def test_what_a_job_prints_neither_acts_nor_leaks(site):
    secret = "hf_" + "q7Zr" * 9
    with site.alertmanager, site.daemon() as daemon:
        append(site.log, f"{logs.ASSERT} <!channel> ``` \x07 token {secret} ".encode() + b"\xff\n")
        daemon.wait_incidents(1)
        shown = [daemon.get(path)[1] for path in ("/", "/api/incidents", "/metrics")]
        assert daemon.stop() == 0
        [alert] = site.alertmanager.alerts()
    [message] = site.slack.received
    assert "&lt;!channel&gt;" in slack_text(message)
    assert "<!" not in alert["annotations"]["line"]
    assert "[redacted]" in alert["annotations"]["line"]
    assert secret not in json.dumps([shown, alert, message, daemon.log, daemon.incident_log.read_text()])


def test_alerts_test_says_what_each_receiver_did(site):
    site.slack.script.append(Reply(404, "channel_not_found"))
    broken = logwatch("alerts", "test", *site.flags)
    assert (broken.returncode, broken.stderr, broken.stdout.splitlines()) == (
        1,
        "",
        [
            "slack [slack]: REFUSED, HTTP 404 channel_not_found",
            "alertmanager [alertmanager]: FAILED, cannot connect: connection refused",
        ],
    )
    with site.alertmanager:
        assert logwatch("alerts", "test", *site.flags).returncode == 0
        [notification] = wait_for(lambda: site.pager.received)
    assert notification["commonLabels"]["alertname"] == "LogwatchTest"
    assert "Test: " in site.slack.received[0]["text"]


def test_alerts_test_for_one_receiver_and_its_usage_errors(tmp_path):
    with Webhook() as hook:
        receivers = [
            {"name": "drain", "type": "webhook", "url_file": hook.url_file(tmp_path)},
            {"name": "team", "type": "slack", "url_file": "missing"},
        ]
        flags = config(tmp_path, alerts={"receivers": receivers})
        assert logwatch("alerts", "test", "drain", *flags).returncode == 0
        for arguments, complaint in (([], "no receivers"), (flags, "cannot read"), (["dran", *flags], "mean 'drain'")):
            result = logwatch("alerts", "test", *arguments)
            assert (result.returncode, complaint in result.stderr, result.stderr.count("\n")) == (2, True, 1)
    assert [body["event"] for body in hook.received] == ["test"]


def test_a_gpu_that_gets_worse_is_sent_again_and_only_the_kernel_reaches_the_drain_route(site, tmp_path):
    (tmp_path / "kmsg").touch()
    with Webhook() as drain, site.alertmanager:
        receivers = [{"name": "drain", "type": "webhook", "url_file": drain.url_file(tmp_path)}]
        alerts = {"receivers": receivers, "routes": [{"trust": "kernel", "blame": "hardware", "to": "drain"}]}
        with site.daemon(*config(tmp_path, kmsg="kmsg", host="node-17", alerts=alerts)) as daemon:
            append(site.log, logs.traceback(0, "RuntimeError: CUDA error: uncorrectable ECC error encountered"))
            daemon.wait_incidents(1)
            ecc = "NVRM: Xid (PCI:0000:3b:00): 48, pid=1, An uncorrectable double bit error (DBE) has been detected"
            append(tmp_path / "kmsg", logs.kmsg_record(1, ecc))
            wait_for(lambda: drain.received and len(site.alertmanager.alerts()) == 2, lambda: daemon.log)
            append(tmp_path / "kmsg", logs.kmsg_record(2, logs.FELL_OFF_THE_BUS))

            def notified():
                labels = [alert["labels"] for body in site.pager.received for alert in body["alerts"]]
                return [each for each in labels if (each["trust"], each["action"]) == ("kernel", "drain_node")]

            wait_for(lambda: len(drain.received) == 2 and notified(), lambda: daemon.log)
    heard = [(body["event"], body["incident"]["action"]) for body in drain.received]
    assert heard == [("failed", "reset_gpu"), ("revised", "drain_node")]
