"""Diagnoses a kernel's lines, from /dev/kmsg or saved text: one incident for each GPU and burst."""

from logwatch.diagnose.case import Case, Fault, digest
from logwatch.diagnose.evidence import Diagnosis, Sighting, evidence_of
from logwatch.diagnose.ledger import Ledger
from logwatch.diagnose.place import Place, short_host
from logwatch.diagnose.precedence import strength
from logwatch.diagnose.settings import Settings
from logwatch.diagnose.source import Source
from logwatch.diagnose.stamps import stamp_in, stamp_of_epoch
from logwatch.model.batch import Line
from logwatch.rulebook import Rule
from logwatch.support.lazy import lazy

_BURST_SECONDS = {"storage": 900.0, "comm_error": 900.0}
"""A sick file system or link repeats itself every few minutes."""
_USUAL_BURST_SECONDS = 60.0
_BURST_LINES = 100
"""For text that shows no times."""
_URGENCY = {"drain_node": 2, "reset_gpu": 1}

_KERNEL_TEXT = lazy(
    r"NVRM: |\bkernel: |\bkern ?:|nvidia-nvswitch\d|amdgpu[: ]|pcieport |: AER: |Lustre(?:Error)?: |\bnfs: server"
    r"|oom-kill:|invoked oom-killer|ut of memory: Kill|mlx\d_core |\]: segfault at "
)
_KERNEL_CLOCK = lazy(r"(?:<\d>)?\[ *\+?\d{1,9}\.\d{6}\] |\d{1,3},\d+,\d+,[-c+][;,]")
_KERNEL_CATEGORIES = frozenset(
    {"gpu_hardware", "illegal_access", "cuda_setup", "host_oom", "storage", "comm_error", "process_crash"}
)
_SYSTEM_DAEMON = lazy(r"systemd[\w-]{0,20}\[\d+\]: ")
_UPTIME = lazy(r"\[ *(\d{1,9}\.\d{6})\] ")
_ADDRESS = r"([0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})"
_DEVICE = lazy(rf"(?:PCI:|Xid \(|GPU |amdgpu |nvidia ){_ADDRESS}")
_UUID = lazy(rf"GPU at PCI:{_ADDRESS}: (GPU-[0-9a-fA-F-]{{36}})")
_HOST = lazy(r"(?<![\w.:+-])([A-Za-z\d][\w.-]{0,200})(?: kernel:|: kern:)")


def is_kernel_text(line: Line, rule: Rule) -> bool:
    if rule.category not in _KERNEL_CATEGORIES or "[rank" in line.text:
        return False
    return bool(_KERNEL_CLOCK.match(line.text) or _KERNEL_TEXT.search(line.text, 0, 160))


class KernelReader:
    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger = ledger
        self._settings = settings

    def read_news(self, source: Source, line: Line) -> None:
        """A line that is no error: a GPU's identity, a boot, or a file server that is back."""
        if uuid := _UUID.search(line.text):
            if len(source.gpu_uuids) < 256:
                source.gpu_uuids[f"{self._host(source, line)} {uuid[1].lower()}"] = uuid[2]
        elif "nfs: server" in line.text:
            key = self._scope(source, line) + "storage"
            if (case := self._ledger.cases.get(key)) and "nfs: server" in case.root.text:
                self._ledger.close(case, "recovered")
        elif not source.origin.kernel:  # /dev/kmsg's own boots are told by the boot id.
            self._close_all(self._scope(source, line))

    def read_error(self, source: Source, line: Line, rule: Rule) -> None:
        source.troubled = True
        ledger, scope, pci = self._ledger, self._scope(source, line), _device(line.text, source.recent)
        clock = self._clock(line)
        key, case = self._find(source, line, rule, scope + (pci or rule.category), pci, clock)
        if rule.id == "xid.all_clear":
            if case:
                ledger.retire(case)
            return
        sighting = Sighting(line, rule, source.origin)
        better = case is not None and rule.certainty != "notice" and _weight(rule) > _weight(case.root.rule)
        if case and not _same_burst(case, line, clock) and (better or not case.held_open or _rebooted(case, line)):
            if rule.certainty == "notice":
                return
            ledger.retire(case)
            case = None
        wall = line.time or (ledger.now.wall if ledger.now else None)
        if case is None:
            if rule.certainty == "notice":
                return
            id = digest(
                self._settings.host,
                key,
                source.generation,
                line.index,
                line.time,
                line.text,
            )
            case = ledger.open(key, id, evidence_of(sighting, source.context()), wall)
            case.kernel, case.firmness = True, case.root.firmness
            case.root.place = Place(host=self._host(source, line))
        elif better:
            place, case.root = case.root.place, evidence_of(sighting, source.context())
            case.root.place = place
        if pci and not case.root.place.pci:
            case.root.place = Place(host=case.root.place.host, pci=pci)
            case.gpu_uuid = source.gpu_uuids.get(f"{case.root.place.host} {pci}")
        case.count += 1
        case.last_seen, case.last_index, case.last_clock = wall, line.index, clock
        if rule.certainty == "sure":
            case.status = "failed"
        source.kernel_case = source.counted_in = key
        ledger.strike(case)
        if rule.category == "gpu_hardware" and rule.certainty != "notice":
            self._share(source, line, rule, case)

    def explains(self, source: Source, line: Line, rule: Rule) -> bool:
        """A system log reports the death of a process just after the kernel has said why."""
        case = self._ledger.cases.get(source.kernel_case or "")
        if case is None or rule.category != "process_crash":
            return False
        return line.index - case.last_index <= 20 and bool(_SYSTEM_DAEMON.search(line.text, 0, 160))

    def host_booted(self) -> None:
        here = short_host(self._settings.host or "")
        for case in list(self._ledger.cases.rows.values()):
            if case.kernel and (case.root.origin.kernel or short_host(case.root.place.host or here) == here):
                self._ledger.retire(case)

    def _find(
        self, source: Source, line: Line, rule: Rule, key: str, pci: str | None, clock: float | None
    ) -> tuple[str, Case | None]:
        """Some lines about a GPU give no address: they go with their neighbours that do."""
        cases, last_key = self._ledger.cases, source.kernel_case
        if (case := cases.get(key)) or last_key is None or (last := cases.get(last_key)) is None:
            return key, case
        gpu_categories = ("gpu_hardware", "illegal_access")
        related = rule.category in gpu_categories and last.root.rule.category in gpu_categories
        if not related or last_key.rpartition("\n")[0] != key.rpartition("\n")[0] or not _same_burst(last, line, clock):
            return key, None
        if pci is None:
            return last_key, last
        if last.root.place.pci is None:
            cases.remove(last_key)
            last.key = key
            return key, cases.put(key, last)
        return key, None

    def _share(self, source: Source, line: Line, rule: Rule, case: Case) -> None:
        ledger, host = self._ledger, case.root.place.host
        # In the daemon anyone may have written an ordinary file, and could pin a job's bug on the hardware.
        if host is None or (ledger.now and not source.origin.kernel):
            return
        wall = line.time or (ledger.now.wall if ledger.now else None)
        if stamp := stamp_of_epoch(wall) if wall else stamp_in(line.text):
            fault = Fault(
                stamp, rule.id, rule.title, rule.advice, rule.action, line.text, case.root.place.pci, case.gpu_uuid
            )
            ledger.blame(host, fault)

    def _close_all(self, scope: str) -> None:
        for key, case in list(self._ledger.cases.rows.items()):
            if key.startswith(scope):
                self._ledger.retire(case)

    def _host(self, source: Source, line: Line) -> str | None:
        if source.origin.kernel:
            return source.origin.host or self._settings.host
        named = _HOST.search(line.text, 0, 300) if "kern" in line.text else None
        return named[1] if named else source.origin.host

    def _scope(self, source: Source, line: Line) -> str:
        return f"{source.origin.workload}\nkernel\n{self._host(source, line) or ''}\n"

    def _clock(self, line: Line) -> float | None:
        if line.time is not None:
            return line.time
        if stamp := stamp_in(line.text):
            return stamp.seconds
        uptime = _UPTIME.search(line.text, 0, 100)
        return float(uptime[1]) if uptime else None


def _device(text: str, recent: list[str]) -> str | None:
    found = _DEVICE.search(text)
    if not found and "fallen off the bus and" in text:  # The third line of a message; the first has the address.
        found = next(filter(None, map(_DEVICE.search, reversed(recent[-2:]))), None)
    return found[1].lower()[-10:] if found else None


def _weight(rule: Rule | Diagnosis) -> tuple[bool, int, int]:
    return rule.category == "gpu_hardware" and rule.role == "cause", strength(rule), _URGENCY.get(rule.action, 0)


def _same_burst(case: Case, line: Line, clock: float | None) -> bool:
    if case.lapsed:
        return False
    if clock is None or case.last_clock is None:
        return abs(line.index - case.last_index) <= _BURST_LINES
    return abs(clock - case.last_clock) <= _BURST_SECONDS.get(case.root.rule.category, _USUAL_BURST_SECONDS)


def _rebooted(case: Case, line: Line) -> bool:
    """Seconds since boot have gone backwards."""
    now, then = (_UPTIME.search(text, 0, 100) for text in (line.text, case.root.text))
    return bool(now and then and float(now[1]) < float(then[1]))
