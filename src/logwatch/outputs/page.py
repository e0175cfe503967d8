"""The status page: plain HTML with no script and no outside asset."""

import base64
import hashlib
import heapq
import html
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from logwatch import __version__
from logwatch.model.clock import rfc3339
from logwatch.model.incident import Incident
from logwatch.model.snapshot import Progress, Snapshot, SourceStatus
from logwatch.outputs import text

# The page is drawn on the event loop, so its size is bounded.
_MAX_INCIDENTS = 100
_MAX_ROWS = 200
_MAX_LINE = 1000
_UNFOLDED = 3

_STYLE = """
:root { color-scheme: light dark; --ink: #1c2128; --soft: #59636e; --paper: #fff; --wash: #f4f6f8; --rule: #d5dbe1;
  --critical: #c21f2c; --warning: #935f00; --info: #0b62c4; --recovered: #19753a; }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e9ef; --soft: #9aa4af; --paper: #11151a; --wash: #1b2129;
  --rule: #343c46; --critical: #ff7b72; --warning: #e0b040; --info: #6cb2ff; --recovered: #56d075; } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 68rem;
  margin: 0 auto; padding: 1rem; overflow-wrap: anywhere; }
a { color: var(--info); }
header { display: flex; flex-wrap: wrap; gap: 0 1rem; align-items: baseline; }
header nav { margin-left: auto; }
h1 { font-size: 1.4rem; margin: 0; }
h2 { font-size: 1.1rem; margin: 1.4rem 0 .5rem; }
h3 { font-size: 1.05rem; margin: 0; }
h1 a, h3 a { color: inherit; text-decoration: none; }
small, dt, th, summary, .note { color: var(--soft); font-weight: normal; }
article { border: 1px solid var(--rule); border-left: 5px solid var(--tone); border-radius: 5px; padding: .7rem 1rem;
  margin: .7rem 0; }
article p { margin: .5rem 0; }
.critical { --tone: var(--critical); } .warning { --tone: var(--warning); } .info { --tone: var(--info); }
.recovered { --tone: var(--recovered); }
.verdict { color: var(--tone); text-transform: uppercase; font-size: .8rem; margin-right: .3rem; }
.problem { color: var(--critical); }
pre { font: 13px/1.4 ui-monospace, monospace; background: var(--wash); padding: .5rem .7rem; margin: .5rem 0;
  border-radius: 4px; white-space: pre-wrap; }
dl { display: flex; flex-wrap: wrap; gap: .3rem 1.8rem; margin: .5rem 0; }
dt { font-size: .8rem; } dd { margin: 0; }
summary { cursor: pointer; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; padding: .25rem .8rem .25rem 0; border-bottom: 1px solid var(--rule); }
th { overflow-wrap: normal; }
.number { text-align: right; font-variant-numeric: tabular-nums; overflow-wrap: normal; padding-right: 3%; }
@media (max-width: 40rem) { table { font-size: 11px; } th, td { padding-right: .3rem; } }
"""
STYLE_HASH = "sha256-" + base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()


def overview(snapshot: Snapshot, sources: Sequence[SourceStatus]) -> str:
    newest = sorted(snapshot.incidents, key=_urgency)[::-1]
    cards = [_card(each, ".", unfolded=index < _UNFOLDED) for index, each in enumerate(newest[:_MAX_INCIDENTS])]
    failed = sum(map(_is_open, newest))
    body = [
        '<p class="problem" role="alert">The state file cannot be written: this would not survive a restart.</p>'
        if snapshot.degraded
        else "",
        f'<section id="incidents"><h2>Incidents <small>{failed} open, {len(newest) - failed} past</small></h2>',
        "".join(cards) or '<p class="note">No failures so far.</p>',
        _more(len(newest) - _MAX_INCIDENTS),
        f'</section><section id="workloads">{_workloads(snapshot.progress)}</section>',
        f'<section id="sources">{_sources(sources)}</section>',
    ]
    return _document(f"logwatch: {failed} open" if failed else "logwatch", ".", "".join(body))


def single(incident: Incident) -> str:
    return _document(f"logwatch: {text.prose(incident.title)}", "..", _card(incident, "..", unfolded=True))


def forgotten() -> str:
    return _document("logwatch", "..", "<p>No recent incident has this id. Older ones are in the incident log.</p>")


def withheld() -> str:
    return _document(
        "logwatch",
        "",
        "<p>Incidents quote log text, which is private, so they are shown only when logwatch listens on loopback."
        " To show them to everyone who can reach this address, set <code>public_page: true</code> in the config.</p>",
    )


def _escape(value: object) -> str:
    return html.escape(text.inert(text.clip(str(value), _MAX_LINE)))


def _is_open(incident: Incident) -> bool:
    return incident.status == "failed" and incident.closed_at is None


def _urgency(incident: Incident) -> tuple[bool, bool]:
    return _is_open(incident), _is_open(incident) and incident.severity == "critical"


def _document(title: str, root: str, body: str) -> str:
    """Links start from `root`, a relative path, so that they hold behind a proxy's prefix."""
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{_escape(title)}</title><style>{_STYLE}</style></head><body>"
        f'<header><h1><a href="{root}/">logwatch</a></h1><small>{__version__}</small>'
        f'<nav><a href="{root}/api/incidents">JSON</a> · <a href="{root}/metrics">Metrics</a></nav></header>'
        f"<main>{body}</main></body></html>"
    )


def _card(incident: Incident, root: str, unfolded: bool) -> str:
    tone = "recovered" if incident.status == "recovered" else incident.severity
    times = [("Began", incident.first_seen), ("Closed", incident.closed_at)]
    facts = [*text.facts(incident), *((label, _short_time(time)) for label, time in times if time)]
    extras = [
        *([("All ranks", text.rank_ranges(incident.ranks, 200))] if len(incident.ranks) > 1 else []),
        *incident.labels.items(),
        *dict(map(_field, incident.fields.items())).items(),
        ("Rule", incident.rule),
        ("Lines folded in", f"{incident.count:,}"),
        ("Incident", f"{incident.id}, revision {incident.revision}"),
    ]
    context = "" if incident.context == (incident.line,) else "\n".join(map(_escape, incident.context))
    return (
        f'<article class="{tone}"><h3><span class="verdict">{tone}</span> '
        f'<a href="{root}/incidents/{quote(incident.id, safe="")}">{_escape(text.prose(incident.title))}</a> '
        f"<small>{_escape(incident.category)}</small></h3>"
        f'<pre class="line">{_escape(incident.line)}</pre>{_definitions(facts)}'
        f'<p class="advice"><strong>{text.ACTION[incident.action]}.</strong> '
        f"{html.escape(text.prose(incident.advice))}</p>"
        f"<details{' open' if unfolded else ''}>"
        f"<summary>{'Traceback and details' if context else 'Details'}</summary>"
        + (f'<pre class="context">{context}</pre>' if context else "")
        + f"{_definitions(extras)}</details></article>"
    )


def _field(field: tuple[str, object]) -> tuple[str, object]:
    name, value = field
    if name.endswith("_bytes") and isinstance(value, int):
        return name.removesuffix("_bytes"), f"{value / 2**30:.2f} GiB"
    return field


def _short_time(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:19]} UTC"


def _definitions(pairs: Iterable[tuple[str, object]]) -> str:
    items = "".join(f"<div><dt>{_escape(label)}</dt><dd>{_escape(value)}</dd></div>" for label, value in pairs)
    return f"<dl>{items}</dl>"


def _workloads(progress: Sequence[Progress]) -> str:
    rows = [
        (
            _cell(each.workload),
            _cell(None if each.step is None else f"{each.step:,}", "number"),
            _cell(None if each.loss is None else f"{each.loss:.4g}", "number"),
            _cell(None if each.accuracy is None else f"{each.accuracy:.1%}", "number"),
            _cell(None if each.updated is None else _short_time(rfc3339(each.updated))),
        )
        for each in heapq.nlargest(_MAX_ROWS, progress, key=lambda each: each.updated or 0)
    ]
    heads = {"Workload": "", "Step": "number", "Loss": "number", "Accuracy": "number", "Last progress": ""}
    return _table("Workloads", heads, rows, len(progress), "No progress lines so far.")


def _sources(sources: Sequence[SourceStatus]) -> str:
    rows = [
        (
            _cell(each.source),
            _cell(None if each.workload == each.source else each.workload),
            _cell(_size(each.offset), "number"),
            _cell(_size(each.lag_bytes), "number"),
            _cell(each.problem, "problem") if each.problem else _cell("catching up" if each.lag_bytes else "following"),
        )
        for each in heapq.nsmallest(_MAX_ROWS, sources, key=lambda it: (not it.problem, -it.lag_bytes, it.source))
    ]
    heads = {"Source": "", "Workload": "", "Position": "number", "Lag": "number", "State": ""}
    return _table("Sources", heads, rows, len(sources), "Nothing matches yet.")


def _table(title: str, heads: dict[str, str], rows: Sequence[Sequence[str]], total: int, if_empty: str) -> str:
    if not rows:
        return f'<h2>{title}</h2><p class="note">{if_empty}</p>'
    head = "".join(f'<th scope="col" class="{style}">{label}</th>' for label, style in heads.items())
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    return (
        f"<h2>{title} <small>{total:,}</small></h2>"
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{_more(total - len(rows))}"
    )


def _cell(value: str | None, style: str = "") -> str:
    return f'<td class="{style}">{_escape(value or "")}</td>'


def _more(hidden: int) -> str:
    return f'<p class="note">{hidden:,} more are not shown.</p>' if hidden > 0 else ""


def _size(byte_count: int) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if byte_count >= size:
            return f"{byte_count / size:.1f}\xa0{unit}"
    return f"{byte_count}\xa0B"
