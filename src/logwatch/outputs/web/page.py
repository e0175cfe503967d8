"""Chooses what the status page shows, and fills in its templates. It has no script and no outside asset."""

import base64
import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from logwatch import __version__
from logwatch.model.incident import Incident
from logwatch.model.run import Run
from logwatch.model.snapshot import Snapshot, SourceStatus
from logwatch.outputs import text
from logwatch.outputs.grouping import Share, fair_selection, in_turns, loop_of
from logwatch.outputs.web import filters

if TYPE_CHECKING:
    import jinja2

# The page is drawn on the event loop, so its size is bounded.
_MAX_INCIDENTS = 100
_MAX_ROWS = 200
_MAX_RUNS = 50
"""Of those that are running, and again of those that have ended."""

_TEMPLATES = Path(__file__).with_name("templates")
_STYLE = (_TEMPLATES / "style.css").read_text(encoding="utf-8")
STYLE_HASH = "sha256-" + base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()


def overview(snapshot: Snapshot, runs: Sequence[Run], sources: Sequence[SourceStatus]) -> str:
    cards = _cards(snapshot.incidents)
    return _render(
        "overview.html",
        root=".",
        snapshot=snapshot,
        open_count=sum(map(_is_open, snapshot.incidents)),
        cards=cards,
        hidden=len(snapshot.incidents) - sum(times for _, times in cards),
        dropped_alerts=snapshot.counters.get("dropped_alerts", {}).get("", 0),
        unreadable_records=snapshot.counters.get("unreadable_records", {}).get("", 0),
        evictions={table: count for table, count in snapshot.counters.get("evictions", {}).items() if count},
        runs=[
            *_some(run for run in runs if run.outcome == "running"),
            *_some(run for run in runs if run.outcome != "running"),
        ],
        run_ids={run.id for run in runs},
        workloads=heapq.nlargest(_MAX_ROWS, snapshot.progress, key=lambda each: each.updated or 0),
        sources=heapq.nsmallest(_MAX_ROWS, sources, key=lambda each: (not each.problem, -each.lag_bytes, each.source)),
        source_count=len(sources),
    )


def single(incident: Incident | None, runs: Sequence[Run]) -> str:
    return _render("incident.html", root="..", incident=incident, run_ids={run.id for run in runs})


def single_run(run: Run | None, snapshot: Snapshot) -> str:
    return _render("run.html", root="..", run=run, recent={incident.id for incident in snapshot.incidents})


def withheld() -> str:
    return _render("withheld.html", root="")


def _some(runs: Iterable[Run]) -> list[Run]:
    """Keep the order, and share the room between owners and workloads."""
    runs = list(runs)
    kept = {run.id for run in in_turns(runs, lambda run: Share(run.owner, run.workload))[:_MAX_RUNS]}
    return [run for run in runs if run.id in kept]


def _cards(incidents: Sequence[Incident]) -> list[tuple[Incident, int]]:
    """Return the incidents to show, the most urgent first, each with the number of incidents that it stands for."""
    shown: list[Incident] = []
    latest: dict[tuple[str, str], str] = {}
    times: Counter[str] = Counter()
    in_workload = Counter(incident.workload for incident in incidents)
    for incident in reversed(incidents):
        # The closed failures of a crash loop are counted on the card of its latest one.
        loop = loop_of(incident) if in_workload[incident.workload] > 1 else incident.id
        card = latest.setdefault((incident.status, loop), incident.id)
        if card == incident.id or _is_open(incident):
            shown.append(incident)
            card = incident.id
        times[card] += 1
    kept = fair_selection(shown[::-1], _MAX_INCIDENTS, lambda each: _is_open(each) * (1 + (each.trust != "job")))
    return [(incident, times[incident.id]) for incident in sorted(kept, key=_urgency)[::-1]]


def _is_open(incident: Incident) -> bool:
    return incident.status == "failed" and incident.closed_at is None


def _urgency(incident: Incident) -> tuple[bool, bool]:
    return _is_open(incident), _is_open(incident) and incident.severity == "critical"


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "jinja2.Environment":
    # Most daemons are never asked for their page, and should not pay for Jinja's memory.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=filters.printable,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(filters.FILTERS)
    environment.tests["reported"] = text.is_reported
    environment.globals.update(style=_STYLE, version=__version__, actions=text.ACTION)
    return environment
