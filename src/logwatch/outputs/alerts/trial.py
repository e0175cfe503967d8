"""Sends a sample alert to every URL, past the routes and the outbox."""

import asyncio
import time
from collections.abc import Collection

from logwatch.model.clock import rfc3339
from logwatch.model.incident import Incident
from logwatch.outputs.alerts import alertmanager
from logwatch.outputs.alerts.channel import Sender
from logwatch.outputs.alerts.endpoint import Endpoint, open_endpoints
from logwatch.outputs.alerts.firing import HOLD
from logwatch.outputs.alerts.messages import Notice
from logwatch.outputs.alerts.outbox import Answer
from logwatch.outputs.alerts.settings import AlertSettings


def _sample(host: str, now: float) -> Incident:
    """Nothing in it should make a program drain a node or requeue a job."""
    return Incident(
        id=f"test-{now:.0f}",
        revision=1,
        status="failed",
        first_seen=rfc3339(now),
        last_seen=rfc3339(now),
        category="test",
        rule="logwatch.test",
        role="generic",
        title="Alerts from logwatch reach this receiver",
        advice="Nothing has failed. Somebody ran 'logwatch alerts test'.",
        severity="warning",
        blame="unknown",
        action="investigate",
        workload="logwatch/test",
        host=host,
        line="The line that decided the diagnosis would be here.",
        source="logwatch/test",
    )


async def try_receivers(settings: AlertSettings, host: str, names: Collection[str]) -> list[tuple[Endpoint, Answer]]:
    now = time.time()
    incident = _sample(host, now)
    sender = Sender(host, settings.external_url)
    labels = alertmanager.labels(incident, host, settings.labels) | {"alertname": "LogwatchTest"}
    posting = alertmanager.Posting(labels, alertmanager.annotations(incident), now, now + HOLD["symptom"])

    async def send(endpoint: Endpoint) -> tuple[Endpoint, Answer]:
        kind = endpoint.receiver.type
        sample = posting if kind == "alertmanager" else Notice("test", incident)
        return endpoint, await endpoint.post(sender.body(kind, [sample]))

    chosen = [receiver for receiver in settings.receivers if not names or receiver.name in names]
    endpoints = [endpoint for receiver in chosen for endpoint in await open_endpoints(receiver)]
    return await asyncio.gather(*map(send, endpoints))
