"""Prometheus metrics, drawn from the committed snapshot. docs/metrics.md describes each one."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, get_args

from prometheus_client import ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from logwatch import __version__
from logwatch._match import KERNELS
from logwatch.model.incident import Blame, Incident
from logwatch.model.snapshot import Progress, Snapshot
from logwatch.outputs.text import inert
from logwatch.sources.sink import GapReason

MOST_INCIDENT_SERIES = 200
INCIDENT_SERIES_SECONDS = 6 * 3600.0
MOST_WORKLOAD_SERIES = 1000
LABEL_CHARACTERS = 256

_INCIDENT_LABELS = ("workload", "job_id", "host", "category", "rule", "role", "severity", "blame", "action")
_OPEN_LABELS = ("workload", "job_id", "host", "category", "severity", "blame")
_PROGRESS = {
    "step": ("workload_step", "The last training step that the log shows."),
    "loss": ("workload_loss", "The last training loss that the log shows."),
    "accuracy": ("workload_accuracy", "The last accuracy that the log shows, from 0 to 1."),
    "updated": ("workload_progress_timestamp_seconds", "When the step last moved."),
}


class Health(NamedTuple):
    categories: Sequence[str]
    sources: int
    unreadable_sources: int
    open_files: int
    lag_bytes: int
    incident_log_failing: bool
    reload_successful: bool
    reload_succeeded_at: float
    reloads: Mapping[str, int]


def _label(value: object) -> str:
    """The end of a long path is what tells it from others."""
    text = "" if value is None else inert(str(value))[-LABEL_CHARACTERS:]
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")


def _counter(name: str, text: str, label: str, values: Mapping[str, int], at_zero: Iterable[str] = ("",)) -> Metric:
    """A series that first shows at 1 is invisible to increase(), so every known one starts at 0."""
    family = CounterMetricFamily(f"logwatch_{name}_total", text, labels=[label] if label else [])
    for value, count in (dict.fromkeys(at_zero, 0) | dict(values)).items():
        family.add_metric([value] if label else [], count)
    return family


@lru_cache(maxsize=4096)
def _label_set(labels: tuple[str, ...], values: tuple[object, ...]) -> str:
    pairs = [f'{label}="{_label(value)}"' for label, value in sorted(zip(labels, values, strict=True))]
    return "{" + ",".join(pairs) + "}" if pairs else ""


def _number(value: float) -> str:
    text = repr(float(value))
    return {"nan": "NaN", "inf": "+Inf", "-inf": "-Inf"}.get(text, text)


def _gauge(name: str, text: str, labels: tuple[str, ...], series: Iterable[tuple[tuple[object, ...], float]]) -> str:
    """Of series with the same labels, the last one counts.

    Written out by hand, in the form that both formats share: the library took 50 ms over a thousand workloads.
    """
    latest = {_label_set(labels, values): number for values, number in series}
    samples = "".join(f"logwatch_{name}{key} {_number(number)}\n" for key, number in latest.items())
    return f"# HELP logwatch_{name} {text}\n# TYPE logwatch_{name} gauge\n{samples}"


def _single(name: str, text: str, number: float) -> Metric:
    return GaugeMetricFamily(f"logwatch_{name}", text, number)


def _seconds(stamp: str | None) -> float:
    return datetime.fromisoformat(stamp).timestamp() if stamp else 0.0


def _counters(counters: Mapping[str, Mapping[str, int]], categories: Sequence[str]) -> Iterator[Metric]:
    gaps = get_args(GapReason)
    for key, name, text, label, at_zero in (
        ("failures", "failures", "Incidents, counted once when they first fail.", "category", categories),
        ("failures_by_blame", "failures_by_blame", "The same incidents, by first blame.", "blame", get_args(Blame)),
        ("revisions", "incident_revisions", "Changes to incidents that had already failed.", "", [""]),
        ("matches", "matches", "Lines that a rule recognised, harmless ones too.", "category", categories),
        ("bytes", "bytes", "Bytes read.", "", [""]),
        ("lines", "lines", "Lines read.", "", [""]),
        ("cut_lines", "line_cuts", "Cuts made in lines over the length limit.", "", [""]),
        ("gaps", "gaps", "Occasions on which text was, or may have been, lost.", "reason", gaps),
        ("skipped_bytes", "skipped_bytes", "Bytes known to have been lost.", "reason", gaps),
        ("faults", "internal_errors", "Batches that a bug in diagnosis cut short.", "", [""]),
    ):
        yield _counter(name, text, label, counters.get(key, {}), at_zero)


def _incidents(incidents: Sequence[Incident], now: float) -> Iterator[str]:
    current = [
        incident
        for incident in incidents
        if incident.status == "failed"
        and (incident.closed_at is None or now - _seconds(incident.closed_at) < INCIDENT_SERIES_SECONDS)
    ]
    # Past the cap, open hardware faults are the last to go.
    shown = sorted(current, key=lambda each: each.blame == "hardware" and not each.closed_at)[-MOST_INCIDENT_SERIES:]
    yield _gauge(
        "incident_timestamp_seconds",
        "The onset of each recent failure.",
        _INCIDENT_LABELS,
        ((attrgetter(*_INCIDENT_LABELS)(each), _seconds(each.first_seen)) for each in shown),
    )
    yield _gauge(
        "incident_open",
        "1 for each failure that is not closed yet.",
        _OPEN_LABELS,
        ((attrgetter(*_OPEN_LABELS)(each), 1) for each in shown if each.closed_at is None),
    )
    yield _gauge(
        "gpu_incident_timestamp_seconds",
        "The onset of each recent failure whose GPU is known.",
        ("host", "pci", "xid", "job_id"),
        (
            ((each.host, each.pci, each.fields.get("xid"), each.job_id), _seconds(each.first_seen))
            for each in shown
            if each.pci
        ),
    )
    yield _gauge("incident_series_omitted", "Failures left out for the cap.", (), [((), len(current) - len(shown))])


def _progress(workloads: Sequence[Progress]) -> Iterator[str]:
    for key, (name, text) in _PROGRESS.items():
        values = ((each.workload, getattr(each, key)) for each in workloads[:MOST_WORKLOAD_SERIES])
        yield _gauge(
            name, text, ("workload",), (((workload,), value) for workload, value in values if value is not None)
        )


def _health(health: Health, degraded: bool) -> Iterator[Metric]:
    yield _single("sources", "Streams being followed.", health.sources)
    yield _single("sources_unreadable", "Sources that are refused, failing or hung.", health.unreadable_sources)
    yield _single("open_files", "Logs held open.", health.open_files)
    yield _single("lag_bytes", "Bytes known to be written and not yet read.", health.lag_bytes)
    yield _single("state_degraded", "1 while the state file cannot be written.", degraded)
    yield _single("incident_log_failing", "1 while the incident log cannot be written.", health.incident_log_failing)
    yield _single("config_last_reload_successful", "0 if the last reload was refused.", health.reload_successful)
    yield _single(
        "config_last_reload_success_timestamp_seconds", "When the config in force was read.", health.reload_succeeded_at
    )
    yield _counter("config_reloads", "Reloads since the start.", "outcome", health.reloads, ())


class Metrics(Collector):
    def __init__(self, snapshot: Callable[[], Snapshot], health: Callable[[], Health], alerts: Collector) -> None:
        self._snapshot, self._health, self._alerts = snapshot, health, alerts
        self._process = ProcessCollector(registry=None)
        self._progress: tuple[Sequence[Progress] | None, str] = None, ""

    def collect(self) -> Iterator[Metric]:
        snapshot, health = self._snapshot(), self._health()
        yield from _counters(snapshot.counters, health.categories)
        yield from _health(health, snapshot.degraded)
        yield from self._alerts.collect()
        yield from self._process.collect()

    def render(self, accept: str) -> tuple[bytes, str]:
        """The body, and its content type."""
        snapshot, (encode, content_type) = self._snapshot(), choose_encoder(accept)
        if self._progress[0] is not snapshot.progress:
            self._progress = snapshot.progress, "".join(_progress(snapshot.progress))
        build = _gauge("build_info", "Always 1.", ("version", "kernel"), [((__version__, KERNELS[0]), 1)])
        gauges = "".join([build, *_incidents(snapshot.incidents, time.time()), self._progress[1]])
        return gauges.encode() + encode(self), content_type
