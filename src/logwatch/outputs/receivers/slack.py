"""Messages for Slack's incoming webhooks, laid out in one column for a phone."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from logwatch.model.incident import Incident
from logwatch.outputs import text
from logwatch.outputs.grouping import disruption, error_text, loop_of
from logwatch.outputs.receivers.kind import AlertEvent, Notice, ReceiverFlag, ReceiverKind, Reporter
from logwatch.outputs.receivers.slack_blocks import (
    SlackBlock,
    code,
    code_block,
    escape,
    footnote,
    header,
    markup,
    plain,
    section,
)

MAX_CHARACTERS = 4000
"""The limit on a whole message, counted in its JSON."""
_MAX_ERRORS = 16
_SEVERITY_ORDER = ("critical", "warning", "info")
_MARKS = {"critical": "\N{LARGE RED CIRCLE}", "warning": "\N{LARGE ORANGE CIRCLE}", "info": "\N{LARGE BLUE CIRCLE}"}
_LEADS: dict[AlertEvent, str] = {"revised": "Cause revised: ", "recovered": "Recovered: ", "test": "Test: "}


class _Detail(NamedTuple):
    """How much a message says. The first three are limits in characters."""

    line: int
    name: int
    advice: int
    workloads: int


_FULL, _SHORT, _TERSE = _Detail(900, 300, 2000, 8), _Detail(300, 120, 400, 4), _Detail(160, 80, 200, 1)
# JSON spells an emoji in 12 characters, so a log that is full of them needs far shorter quotes.
_TINY = _Detail(20, 12, 20, 1)


class _Repeats(NamedTuple):
    """The latest of one workload's incidents with one cause, and how many there are."""

    latest: Notice
    times: int


class _Group(NamedTuple):
    """The notices that one heading and one piece of advice are true of, by the text of their error."""

    notice: Notice
    errors: list[list[_Repeats]]
    size: int


def body(notices: Sequence[Notice], reporter: Reporter) -> object:
    """Return the most detailed message that keeps to the limit."""
    incident = notices[0].incident
    if len(notices) == 1:
        drafts: Iterator[tuple[str, list[SlackBlock], _Detail]] = (
            (*_single(notices[0], detail), detail) for detail in (_FULL, _SHORT, _TERSE, _TINY)
        )
        about, url = f"incident {incident.id}, revision {incident.revision}", reporter.link(incident.id)
    else:
        drafts, about, url = _digests(notices), "digest", reporter.link()
    footer = f"logwatch on {code(reporter.host, 100)} · {escape(about, 100)}"
    if url:
        footer += f" · <{escape(url, 1000)}|Details>"
    for preview, blocks, detail in drafts:
        message = {
            "text": escape(preview, 3 * detail.name),
            "blocks": [*blocks, footnote(markup(footer))],
            "mrkdwn": False,
            "unfurl_links": False,
            "unfurl_media": False,
        }
        if len(json.dumps(message)) <= MAX_CHARACTERS:
            break
    return message


def _single(notice: Notice, detail: _Detail) -> tuple[str, list[SlackBlock]]:
    incident = notice.incident
    heading = _heading(notice) + (f" ({notice.earlier + 1:,} times in all)" if notice.earlier else "")
    preview = ", ".join(filter(None, [f"{heading} in {incident.workload}", text.culprit(incident)]))
    if notice.event == "recovered":
        went_on = f"{code(incident.workload, detail.name)} went on. There is nothing to do."
        return preview, [_header(heading, detail), section(markup(went_on))]
    facts = {"Workload": incident.workload, **dict(text.facts(incident))}
    blame = facts.pop("Blame")
    rows = [f"*{label}*  {code(value, detail.name)}" for label, value in facts.items()]
    rows.append(f"*Blame*  {blame} ({code(incident.category, min(detail.name, 80))}, {incident.severity})")
    return preview, [
        _header(heading, detail),
        section(markup(code_block(incident.line, detail.line))),
        section(markup("\n".join(rows))),
        section(plain(f"What to do: {text.remedy(incident)}", detail.advice)),
    ]


def _digests(notices: Sequence[Notice]) -> Iterator[tuple[str, list[SlackBlock], _Detail]]:
    """Yield ever shorter digests: first with less detail, and then with fewer errors."""
    groups = _grouped(notices)
    heading = f"{_mark(groups[0].notice)} {_tally(notices, groups)}"
    preview = f"{heading}: {text.prose(groups[0].notice.incident.title)}"
    # Every group shows one error before any group shows a second.
    turns = [index for turn in range(_MAX_ERRORS) for index, group in enumerate(groups) if turn < len(group.errors)]
    most = min(len(turns), _MAX_ERRORS)
    levels = [(_FULL._replace(line=300, name=120), most), (_SHORT, most)]
    for detail, errors in [*levels, *((_TERSE, fewer) for fewer in range(most, 0, -1)), (_TINY, 1)]:
        blocks, shown = [_header(heading, detail)], Counter(turns[:errors])
        for index, count in shown.items():
            blocks += _group_blocks(groups[index], count, detail, with_advice=index == 0 or detail.workloads > 1)
        if rest := groups[len(shown) :]:
            titles = "; ".join(f"{_title(group.notice)} ({group.size:,})" for group in rest[:_MAX_ERRORS])
            blocks.append(section(plain(f"And {sum(group.size for group in rest):,} more: {titles}", 2 * detail.line)))
        yield preview, blocks, detail


def _grouped(notices: Sequence[Notice]) -> list[_Group]:
    """Return the groups, the worst first."""
    loops: dict[tuple[AlertEvent, str], _Repeats] = {}
    for notice in notices:
        key = notice.event, loop_of(notice.incident)
        loops[key] = _Repeats(notice, loops[key].times + 1 if key in loops else 1)
    groups: dict[tuple[str, ...], dict[str, list[_Repeats]]] = {}
    for repeats in sorted(loops.values(), key=lambda each: _urgency(each.latest)):
        event, incident, _ = repeats.latest
        heading = event, incident.rule, incident.title, incident.severity, incident.blame, incident.action
        groups.setdefault(heading, {}).setdefault(error_text(incident), []).append(repeats)
    return [
        _Group(errors[0][0].latest, errors, sum(each.times for error in errors for each in error))
        for errors in (list(group.values()) for group in groups.values())
    ]


def _group_blocks(group: _Group, errors: int, detail: _Detail, with_advice: bool) -> list[SlackBlock]:
    notice, left = group.notice._replace(earlier=0), group.size
    blocks = [section(plain(f"{_heading(notice)} ({group.size:,})", 2 * detail.name))]
    for error in group.errors[:errors]:
        rows = [code_block(error_text(error[0].latest.incident), detail.line)]
        rows += [_workload_row(repeats, detail) for repeats in error[: detail.workloads]]
        if len(error) > detail.workloads:
            rows.append(f"• and {text.plural(len(error) - detail.workloads, 'more workload')}")
        blocks.append(section(markup("\n".join(rows))))
        left -= sum(repeats.times for repeats in error)
    notes = [f"And {left:,} more, with other error lines."] if left else []
    if with_advice and notice.event != "recovered":
        notes.append(_advice(notice.incident))
    return [*blocks, footnote(plain(" ".join(notes), detail.advice))] if notes else blocks


def _workload_row(repeats: _Repeats, detail: _Detail) -> str:
    _, incident, earlier = repeats.latest
    where = text.culprit(incident)
    parts = [code(incident.workload, detail.name), where and code(where, detail.name), text.milestones(incident)]
    if repeats.times > 1 or earlier:
        parts.append(text.plural(repeats.times, "time") + (f", {repeats.times + earlier:,} in all" if earlier else ""))
    parts.append(escape(f"{incident.id} r{incident.revision}", 50))
    return "• " + " · ".join(filter(None, parts))


def _tally(notices: Sequence[Notice], groups: Sequence[_Group]) -> str:
    (event, incident, earlier), times = groups[0].errors[0][0]
    if event == "failed" and times == len(notices):
        return f"Crash loop: {times:,} {'more ' if earlier else ''}failures of {incident.workload}"
    workloads = {(notice.incident.owner, notice.incident.workload) for notice in notices}
    counts = ", ".join(f"{count:,} {name}" for name, count in Counter(each.event for each in notices).most_common())
    return f"{text.plural(len(notices), 'incident')} in {text.plural(len(workloads), 'workload')}: {counts}"


def _urgency(notice: Notice) -> tuple[bool, int, bool, int]:
    incident = notice.incident
    severity = _SEVERITY_ORDER.index(incident.severity)
    return notice.event == "recovered", severity, incident.trust == "job", -disruption(incident.action)


def _advice(incident: Incident) -> str:
    return f"Blame: {text.BLAME[incident.blame]}. {text.remedy(incident)}"


def _mark(notice: Notice) -> str:
    return "\N{LARGE GREEN CIRCLE}" if notice.event == "recovered" else _MARKS[notice.incident.severity]


def _title(notice: Notice) -> str:
    return _LEADS.get(notice.event, "") + text.prose(notice.incident.title)


def _heading(notice: Notice) -> str:
    return f"{_mark(notice)} {'Again: ' if notice.earlier else ''}{_title(notice)}"


def _header(words: str, detail: _Detail) -> SlackBlock:
    content = plain(words, min(2 * detail.name, 140))
    # Slack allows 150 characters here, and we assume that an emoji counts as two, as it does in JavaScript.
    return header(content if len(str(content["text"]).encode("utf-16-le")) <= 300 else plain(words, 75))


KIND = ReceiverKind(
    "slack",
    outbox="digests",
    body=body,
    flag=ReceiverFlag("--slack-webhook-file", "A file that holds a Slack webhook URL."),
    permanent_errors=frozenset({"invalid_token", "no_service", "no_active_hooks", "no_team", "team_disabled"}),
)
