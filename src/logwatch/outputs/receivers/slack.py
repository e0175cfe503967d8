"""Messages for Slack's incoming webhooks, laid out in one column for a phone."""

import html
from collections import Counter
from collections.abc import Sequence

from logwatch.model.incident import Incident
from logwatch.outputs import text
from logwatch.outputs.receivers.kind import AlertEvent, Notice, ReceiverFlag, ReceiverKind, Reporter

Block = dict[str, object]

_MAX_GROUPS = 12
_MAX_WORKLOADS = 8
_SEVERITY_ORDER = ("critical", "warning", "info")
_MARKS = {"critical": "\N{LARGE RED CIRCLE}", "warning": "\N{LARGE ORANGE CIRCLE}", "info": "\N{LARGE BLUE CIRCLE}"}
_LEADS: dict[AlertEvent, str] = {"revised": "Cause revised: ", "recovered": "Recovered: ", "test": "Test: "}


def body(notices: Sequence[Notice], reporter: Reporter) -> object:
    if len(notices) == 1:
        fallback, blocks = _single(notices[0])
        incident = notices[0].incident
        about, url = f"incident {incident.id}, revision {incident.revision}", reporter.link(incident.id)
    else:
        fallback, blocks = _digest(notices)
        about, url = "digest", reporter.link()
    footer = f"logwatch on {_code(reporter.host, 200)} · {_escape(about, 200)}"
    if url:
        footer += f" · <{_escape(url, 1000)}|Details>"
    return {
        "text": _escape(fallback, 1000),
        "blocks": [*blocks, {"type": "context", "elements": [_markup(footer)]}],
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _single(notice: Notice) -> tuple[str, list[Block]]:
    incident = notice.incident
    heading = _heading(notice)
    fallback = ", ".join(filter(None, [f"{heading} in {incident.workload}", text.culprit(incident)]))
    facts = {"Workload": incident.workload, **dict(text.facts(incident))}
    if notice.event == "recovered":
        return fallback, [_header(heading), _section(f"{_code(incident.workload)} went on. There is nothing to do.")]
    blame = facts.pop("Blame")
    rows = [f"*{label}*  {_code(value)}" for label, value in facts.items()]
    rows.append(f"*Blame*  {blame} ({_code(incident.category, 80)}, {incident.severity})")
    return fallback, [
        _header(heading),
        _section(f"```{_escape(incident.line.strip(), 900) or ' '}```"),
        _section("\n".join(rows)),
        _plain_section(f"What to do: {text.remedy(incident)}"),
    ]


def _digest(notices: Sequence[Notice]) -> tuple[str, list[Block]]:
    groups: dict[tuple[AlertEvent, str], list[Notice]] = {}
    for notice in sorted(notices, key=_urgency):
        groups.setdefault((notice.event, notice.incident.rule), []).append(notice)
    heading = f"{_mark(min(notices, key=_urgency))} {_tally(notices)}"
    blocks = [_header(heading)]
    shown = list(groups.values())[:_MAX_GROUPS]
    for group in shown:
        latest = group[-1]
        blocks.append(_plain_section(f"{_heading(latest._replace(repeated=False))} ({len(group):,})"))
        blocks.append(_section(_members([notice.incident for notice in group])))
        if latest.event != "recovered":
            advice = f"Blame: {text.BLAME[latest.incident.blame]}. {text.remedy(latest.incident)}"
            blocks.append({"type": "context", "elements": [_plain(advice, 600)]})
    if rest := len(notices) - sum(map(len, shown)):
        blocks.append(_section(f"And {rest:,} more of other kinds."))
    return f"{heading}: {text.prose(shown[0][-1].incident.title)}", blocks


def _tally(notices: Sequence[Notice]) -> str:
    events = Counter(notice.event for notice in notices)
    workloads = {notice.incident.workload for notice in notices}
    if len(workloads) == 1 and events["failed"] == len(notices):
        return f"Crash loop: {len(notices):,} {'more ' if notices[0].repeated else ''}failures of {workloads.pop()}"
    counts = ", ".join(f"{count:,} {event}" for event, count in events.most_common())
    return f"{text.plural(len(notices), 'incident')} in {text.plural(len(workloads), 'workload')}: {counts}"


def _members(incidents: Sequence[Incident]) -> str:
    """The latest line, then each workload with its latest incident."""
    counts = Counter(incident.workload for incident in incidents)
    latest = {incident.workload: incident for incident in incidents}
    rows = [f"```{_escape(incidents[-1].line.strip(), 300) or ' '}```"]
    for workload, incident in list(latest.items())[:_MAX_WORKLOADS]:
        where = text.culprit(incident)
        parts = [_code(workload, 120), where and _code(where, 100)]
        parts.append(f"{counts[workload]:,} times" if counts[workload] > 1 else "")
        parts.append(_escape(f"{incident.id} r{incident.revision}", 50))
        rows.append("• " + " · ".join(filter(None, parts)))
    if len(latest) > _MAX_WORKLOADS:
        rows.append(f"• and {len(latest) - _MAX_WORKLOADS:,} more workloads")
    return "\n".join(rows)


def _urgency(notice: Notice) -> tuple[bool, int]:
    return notice.event == "recovered", _SEVERITY_ORDER.index(notice.incident.severity)


def _mark(notice: Notice) -> str:
    return "\N{LARGE GREEN CIRCLE}" if notice.event == "recovered" else _MARKS[notice.incident.severity]


def _heading(notice: Notice) -> str:
    lead = _LEADS.get(notice.event, "Again: " if notice.repeated else "")
    return f"{_mark(notice)} {lead}{text.prose(notice.incident.title)}"


def _escape(words: str, limit: int) -> str:
    """Text that Slack shows as it is, in at most `limit` characters once escaped."""
    # Slack has no escape for a backtick, so a quote takes its place.
    words = text.inert(text.clip(words, limit)).replace("`", "'")
    length = limit
    while len(escaped := html.escape(text.clip(words, length), quote=False)) > limit:
        length = min(length, len(words)) * limit // len(escaped)
    return escaped


def _code(words: str, limit: int = 300) -> str:
    """In code, `*`, `_` and `~` format nothing."""
    return f"`{_escape(words, limit)}`"


def _markup(markup: str) -> Block:
    return {"type": "mrkdwn", "text": markup, "verbatim": True}


def _plain(words: str, limit: int) -> Block:
    return {"type": "plain_text", "text": _escape(words, limit), "emoji": False}


def _header(words: str) -> Block:
    return {"type": "header", "text": _plain(words, 140)}


def _section(markup: str) -> Block:
    return {"type": "section", "text": _markup(markup)}


def _plain_section(words: str) -> Block:
    return {"type": "section", "text": _plain(words, 2000)}


KIND = ReceiverKind(
    "slack",
    outbox="digests",
    body=body,
    flag=ReceiverFlag("--slack-webhook-file", "A file that holds a Slack webhook URL."),
    permanent_errors=frozenset({"invalid_token", "no_service", "no_active_hooks", "no_team", "team_disabled"}),
)
