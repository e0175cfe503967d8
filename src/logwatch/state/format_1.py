"""Converts the records of format 1 to format 2. It works on plain JSON, so it needs none of format 1's classes."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import msgspec
from msgspec import json

from logwatch.model.batch import Origin
from logwatch.model.run import RunId, RunKey, digest
from logwatch.parse.kernel import is_kernel_style
from logwatch.state import records
from logwatch.state.diagnosis import copy_as, record_name
from logwatch.state.schema import RECORD_TYPES, Sections, set_aside

Json = dict[str, Any]

_RENAMED = {
    "rhythm": {"heard_at": "wrote_at", "laps": "restarts_count"},
    "watch": {"seen_alive": "writer_seen_alive"},
    "root": {"firmness": "level", "speaker": "prefix", "place": "process"},
    "launchers": {"agent": "torchrun_pid", "blamed": "first_exit", "block": "summary_entry"},
    "peers": {"named": "missed_barrier"},
    "group": {"stuck": "timed_out", "others": "others_ahead"},
    "case": {"firmness": "level", "muted": "only_if_failed"},
    "ranks": {"ranks": "reporting", "buried": "crashed_before_exit", "witness": "first_identified"},
    "aftermath": {
        "marks": "positions",
        "unconfirmed": "silent_loops",
        "ordinary": "ordinary_lines",
        "start_up": "start_up_lines",
        "volume": "step_bytes",
        "greeted": "banner_repeated",
    },
    "source": {"troubled": "had_error"},
    "trace": {
        "firmness": "level",
        "headed": "has_header",
        "lead": "introduction",
        "said": "message_lines",
        "linked": "chained",
    },
}


def convert(old: Sections) -> Sections:
    """A record that cannot be converted is set aside, as a damaged one of format 2 is."""
    return _Conversion(old).run()


class _Conversion:
    def __init__(self, old: Sections) -> None:
        self._sections = {section: dict(stored) for section, stored in old.items()}
        self._diagnosis: dict[str, Any] = {}
        """The new records of that section, which is rewritten as a whole."""
        self._latest: dict[str, RunKey] = {}
        """The key of each workload's latest run, by its name."""

    def run(self) -> Sections:
        steps: dict[str, Callable[[str, Any], None]] = {
            "source/": self._log,
            "watch/": self._watch,
            "case/": self._case,
            "roster/": self._roster,
            "faults/": self._faults,
            "boot": self._boot,
        }
        for prefix, step in steps.items():
            self._each("diagnosis", prefix, step)
        self._each("streams", "position/", self._position)
        incidents = {each.id: each for each in self._diagnosis.values() if isinstance(each, records.IncidentRecord)}
        self._update("tally", "recent/", lambda incident: _with_new_fields(incident, incidents))
        self._update("alerts", "", lambda alert: _alert_with_new_fields(alert, incidents))
        self._note_told_actions()
        self._sections["diagnosis"] = {name: json.encode(record) for name, record in self._diagnosis.items()}
        return self._sections

    def _note_told_actions(self) -> None:
        """Take each receiver to know an incident's present action, so that only a worse one is sent again."""
        for key, data in list(self._sections.get("alerts", {}).items()):
            _, _, id = key.partition("/told/")
            if recent := self._sections.get("tally", {}).get(f"recent/{id}"):
                with self._setting_aside_damage("alerts", key):
                    known = {name: json.decode(recent)[name] for name in ("action", "trust", "owner", "workload")}
                    self._sections["alerts"][key] = json.encode(json.decode(data) | known)

    @contextmanager
    def _setting_aside_damage(self, section: str, key: str) -> Iterator[None]:
        try:
            yield
        except (msgspec.MsgspecError, LookupError, TypeError, ValueError, AttributeError):
            set_aside(self._sections, section, key)

    def _each(self, section: str, prefix: str, step: Callable[[str, Any], None]) -> None:
        for key, data in list(self._sections.get(section, {}).items()):
            if key.startswith(prefix):
                with self._setting_aside_damage(section, key):
                    step(key.removeprefix(prefix), json.decode(data))

    def _update(self, section: str, prefix: str, change: Callable[[Json], Json]) -> None:
        def store(key: str, value: Json) -> None:
            self._sections[section][prefix + key] = json.encode(change(value))

        self._each(section, prefix, store)

    def _put(self, prefix: str, key: object, value: object) -> None:
        kind = RECORD_TYPES["diagnosis"][prefix[:-1]]
        # JSON has made strings of the keys that are numbers.
        self._diagnosis[record_name(prefix, key)] = msgspec.convert(value, kind, from_attributes=True, str_keys=True)

    def _log(self, name: str, source: Json) -> None:
        origin, tracebacks = _origin(source["origin"]), source.get("tracebacks", {})
        traces = {prefix: _trace(trace) for prefix, trace in tracebacks.get("traces", {}).items()}
        counted_in, kernel_case = source.get("counted_in"), source.get("kernel_case")
        changes = {
            "origin": origin,
            "tracebacks": tracebacks | {"traces": traces},
            "counted_for": counted_in and ("device" if counted_in == kernel_case else "run"),
            "last_device": kernel_case and _device_key(origin, kernel_case),
        }
        self._put("log/", name, _renamed(source, "source") | changes)

    def _watch(self, workload: str, watch: Json) -> None:
        origin = _origin(watch["origin"])
        id = self._run_id(origin, watch.get("attempt", 0))
        activity = _renamed(watch, "watch") | {
            "pace": _renamed(watch.get("rhythm", {}), "rhythm"),
            "logs_with_tracebacks": [watch["tracing"]] if watch.get("tracing") else [],
        }
        pace = watch.get("rhythm", {})
        facts = {
            "has_output": bool(pace.get("last_line")),
            "training": {key: pace.get(key) for key in ("step", "total")},
        }
        self._put("run/", id.key, {"id": id, "origin": origin, "activity": activity, "facts": facts})
        self._latest[workload] = id.key

    def _case(self, key: str, case: Json) -> None:
        # Trust comes from the origin of the root. The case's own `kernel` says only that its text looked like one's.
        origin, fields = _origin(case["root"]["origin"]), _incident(case)
        fields["root"]["origin"] = origin
        if case.get("kernel"):
            device = _device_key(origin, key)
            self._put("incident/", device, fields | {"device": case | {"key": device}})
            return
        id = self._run_id(origin, int(key.rpartition("\n")[2]))
        self._put("incident/", id.key, fields | {"run": id})
        if record_name("run/", id.key) not in self._diagnosis:
            self._put("run/", id.key, {"id": id, "origin": origin, "facts": {"has_output": True, "training": {}}})

    def _roster(self, workload: str, roster: Json) -> None:
        """In format 1 the attempts of a workload shared it."""
        latest = self._latest.get(workload)
        for run in [record for record in self._diagnosis.values() if isinstance(record, records.RunRecord)]:
            key = run.id.owner, run.id.workload, run.id.attempt
            if run.id.workload == workload and (key == latest or record_name("incident/", key) in self._diagnosis):
                self._put("ranks/", key, roster)

    def _faults(self, host: str, faults: list[Json]) -> None:
        """The daemon recorded faults from /dev/kmsg alone."""
        self._put("node/", host, {"name": host, "faults": [fault | {"trust": "kernel"} for fault in faults]})

    def _boot(self, _: str, boot_id: str) -> None:
        self._put("node/", "", {"name": "", "boot_id": boot_id})

    def _position(self, id: str, position: list[Any]) -> None:
        """Format 1 noted in the selector the rules under which it had read and counted an unfinished line."""
        cursor, decoder, (*selector, rules), *rest = position
        rewritten = bool(rest and rest[0])
        new: list[object] = [cursor, decoder, [*selector, []], rewritten, bool(rules), rules]
        self._sections["streams"][f"position/{id}"] = json.encode(new)
        if rules:
            source = json.decode(self._sections["streams"][f"file/{id}"])["origin"]["source"]
            self._make_provisional(source, rules[-1])

    def _make_provisional(self, source: str, rule: str) -> None:
        """Format 1 read an unfinished line for good. Work out the state from before it, so that it can be undone."""
        log: records.LogRecord | None = self._diagnosis.get(f"log/{source}")
        if log is None or log.last_match is None:
            return
        origin = copy_as(log.origin, Origin)
        latest = self._latest.get(origin.workload)
        key = (*origin.key, origin.attempt if origin.attempt is not None else latest[2] if latest else 0)
        subject = log.last_device if log.counted_for == "device" else key
        incident: records.IncidentRecord | None = self._diagnosis.get(record_name("incident/", subject))
        saved: Json = {"device" if log.counted_for == "device" else "run": subject}
        if incident:
            saved |= {"before": _before_line(incident, log), "after": incident.onset}
        provisional = {
            "lines": {source: [{"text": log.last_match, "index": log.index, "rule": rule}]},
            "logs_before": [_log_before_line(log)],
            "subjects": [saved],
            "incidents": [incident] if incident else [],
        }
        self._put("provisional/", key, provisional)

    def _run_id(self, origin: Origin, attempt: int) -> RunId:
        log = self._diagnosis.get(f"log/{origin.source}")
        first_line = log.opening[0] if log and log.opening else ""
        return RunId(*origin.key, attempt, instance=digest(first_line) if origin.workload == origin.source else "")


def _renamed(old: Json, kind: str) -> Json:
    return {_RENAMED[kind].get(name, name): value for name, value in old.items()}


def _origin(old: Json) -> Origin:
    return msgspec.convert(old | {"trust": "kernel" if old.get("kernel") else "job"}, Origin)


def _device_key(origin: Origin, key: str) -> tuple[str | None, str, str, str]:
    *_, host, name = key.split("\n")
    return *origin.key, host, name


def _trace(old: Json) -> Json:
    trace = _renamed(old, "trace")
    if trace.get("exception") is None:  # Before the exception, format 1 used this count as a flag.
        trace["needs_line_number"] = bool(trace.pop("message_lines", 0))
    return trace


def _incident(case: Json) -> Json:
    status, closed, root = case.get("status", "pending"), case.get("closed"), case["root"]
    held = case.get("kernel") and root["rule"]["category"] == "gpu_hardware"
    peers = _renamed(case.get("peers", {}), "peers")
    peers["groups"] = {name: _renamed(group, "group") for name, group in peers.get("groups", {}).items()}
    launchers: Json = {"summary_entry": {}} | _renamed(case.get("launchers", {}), "launchers")
    lapsed = case.get("lapsed", False)
    return _renamed(case, "case") | {
        "root": {"process": {}} | _renamed(root, "root"),
        "ranks": _renamed(case, "ranks") | {"peers": peers, "launchers": launchers},
        "after_error": _renamed(case.get("aftermath", {}), "aftermath"),
        "publication": {"revision": case.get("revision", 0), "count": case.get("published_count", 0)},
        "phase": status if status != "failed" else "closed" if closed else "held" if held else "failed",
        "closed_by": ("quiet" if lapsed else "exit") if closed else None,
        "confirmed": status == "failed",
        "timed_out": bool(lapsed and closed),
        "rerun_suspected": lapsed and not closed,
    }


def _before_line(incident: records.IncidentRecord, log: records.LogRecord) -> Json | None:
    """An incident as it was before its log's last line, as nearly as can be told."""
    before: Json = msgspec.to_builtins(incident)
    if not log.counted_for:
        return before
    is_root = (incident.root.origin.source, incident.root.text) == (log.origin.source, log.last_match)
    if is_root and incident.count == 1:
        return None
    before["count"] = incident.count - 1
    if is_root:  # The root that it displaced is gone, so make it so weak that the line displaces it again.
        before["root"]["rule"] |= {"id": "", "role": "symptom", "priority": -100}
        before["root"]["chain"] = None
    return before


def _log_before_line(log: records.LogRecord) -> Json:
    before: Json = deepcopy(msgspec.to_builtins(log))
    text = log.last_match or ""
    before |= {"index": log.index - 1, "recent": log.recent[:-1], "adjacent": max(0, log.adjacent - 1)}
    before |= {"last_match": None, "counted_for": None}
    for trace in before["tracebacks"].get("traces", {}).values():
        ended_by_line = trace.get("exception") and trace["exception"] in text and not trace.get("message_lines")
        if ended_by_line and trace.get("frames") and log.tracebacks.last_index == log.index:
            trace["exception"], trace["lines"] = None, trace.get("lines") and trace["lines"][:-1]
    return before


def _with_new_fields(incident: Json, current: Mapping[str, records.IncidentRecord]) -> Json:
    """Give a public incident its `trust` and `run_id`."""
    # Only /dev/kmsg had a workload of this form and no owner.
    from_kmsg = incident["owner"] is None and incident["workload"].startswith("node/")
    trust = "kernel" if from_kmsg or "kernel_rule" in incident["fields"] else "job"
    if state := current.get(incident["id"]):
        run_id = str(copy_as(state.run, RunId)) if state.run else None
    else:  # Its run is over and forgotten, so it is the only incident that will ever bear this id.
        of_device = from_kmsg or is_kernel_style(incident["line"], incident["category"])
        run_id = None if of_device else digest("run", incident["id"])
    return incident | {"trust": trust, "run_id": run_id}


def _alert_with_new_fields(alert: Json, current: Mapping[str, records.IncidentRecord]) -> Json:
    return alert | {"incident": _with_new_fields(alert["incident"], current)} if "incident" in alert else alert
