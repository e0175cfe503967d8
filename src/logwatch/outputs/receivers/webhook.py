"""Requests for the generic webhook. Programs read these, so fields are only ever added."""

from collections.abc import Sequence

from logwatch.outputs.receivers.kind import Notice, ReceiverKind, Reporter


def body(notices: Sequence[Notice], reporter: Reporter) -> object:
    [notice] = notices
    return {
        "event": notice.event,
        "id": notice.incident.id,
        "revision": notice.incident.revision,
        "reporter": reporter.host,
        "url": reporter.link(notice.incident.id),
        "incident": notice.incident,
    }


KIND = ReceiverKind("webhook", outbox="events", body=body)
