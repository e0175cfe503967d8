"""Reads lines in a kernel's style, from /dev/kmsg or from the output of dmesg, syslog or journalctl."""

from collections.abc import Sequence

from logwatch.model.batch import Line
from logwatch.parse.stamps import stamp_in
from logwatch.support.lazy import lazy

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


def is_kernel_style(text: str, category: str) -> bool:
    """Whether an error line looks like a kernel's. That says nothing about who wrote it."""
    if category not in _KERNEL_CATEGORIES or "[rank" in text:
        return False
    return bool(_KERNEL_CLOCK.match(text) or _KERNEL_TEXT.search(text, 0, 160))


def is_from_systemd(text: str) -> bool:
    return bool(_SYSTEM_DAEMON.search(text, 0, 160))


def is_about_nfs(text: str) -> bool:
    return "nfs: server" in text


def syslog_host(text: str) -> str | None:
    """The host in the line's header. The message may hold a process's name, which can be made to look like one."""
    if "kern" not in text or _KERNEL_CLOCK.match(text):
        return None
    message = _KERNEL_TEXT.search(text, 0, 300)
    named = _HOST.search(text, 0, message.end() if message else 300)
    return named[1] if named else None


def pci_address(text: str, before: Sequence[str]) -> str | None:
    found = _DEVICE.search(text)
    if not found and "fallen off the bus and" in text:  # This is the third line of a message; the first has it.
        found = next(filter(None, map(_DEVICE.search, reversed(before[-2:]))), None)
    return found[1].lower()[-10:] if found else None


def gpu_identity(text: str) -> tuple[str, str] | None:
    """The PCI address and the UUID that the driver logs before a GPU's first Xid."""
    match = _UUID.search(text)
    return (match[1].lower(), match[2]) if match else None


def uptime(text: str) -> float | None:
    match = _UPTIME.search(text, 0, 100)
    return float(match[1]) if match else None


def line_clock(line: Line) -> float | None:
    """The line's time in seconds, counted from any start. It can be compared only within one log."""
    if line.time is not None:
        return line.time
    stamp = stamp_in(line.text)
    return stamp.seconds if stamp else uptime(line.text)
