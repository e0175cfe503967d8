"""Which process a launcher says died: torchrun, srun, mpirun, torch.multiprocessing, Lightning, Paddle and vLLM."""

from msgspec import Struct

from logwatch.diagnose.place import NOWHERE, Place
from logwatch.support.lazy import lazy

_REPORTS = tuple(
    lazy(pattern)
    for pattern in (
        r"failed \(exitcode: -?\d+\) local_rank: (?P<local_rank>\d{1,6})(?: \(pid: (?P<pid>\d{1,9})\))?",
        r"srun: error: (?P<host>[\w.-]{1,64}): task (?P<task>\d{1,6}):",
        r"srun: error: \S{1,200} tasks \d",
        r"process rank (?P<rank>\d{1,6}) with PID (?P<pid>\d{1,9}) on node (?P<host>[\w.-]{1,64})",
        r"process (?P<local_rank>\d{1,6}) terminated with (?:signal|exit code)",
        r"\[rank: (?P<rank>\d{1,6})\] Child process with PID (?P<pid>\d{1,9})",
        r"ABORT!!! Out of all \d+ trainers, the trainer process with rank=\[(?P<rank>\d{1,6})\]",
        r"Worker proc VllmWorker-(?P<rank>\d{1,6}) died",
    )
)
_CONTAINER_PIDS = 500
"""Below this, a pid may well be the same in the container of every node."""
_AGENT = lazy(r"E\d{4} [\d:.]{8,20} (\d{1,20}) \S{1,200}\] failed \(exitcode")
_BLOCK_RANK = lazy(r"(?<!\w)rank *: (\d{1,6})(?: \(local_rank: (\d{1,6})\)|\s*$)")
_BLOCK_HOST = lazy(r"host +: ([\w.-]{1,200})")
_BLOCK_EXIT = lazy(r"(?<!\()exitcode *: -?\d+(?: \(pid: (\d{1,9})\))?")


class Launchers(Struct, omit_defaults=True):
    reported: bool = False
    """One of them has reported a death, so the run is over."""
    torchrun: bool = False
    agent: int | None = None
    """The pid of the first torchrun to report, where its log line shows one."""
    blamed: Place | None = None
    """The first process reported. Only that much is known: a launcher sees one node, and the order of exits."""
    block: Place = NOWHERE
    """The entry of torchrun's summary that is being read."""

    def read_summary(self, text: str, recent: list[str]) -> None:
        if not (ranks := _BLOCK_RANK.search(text)):
            return
        host = _BLOCK_HOST.search(recent[-1]) if recent else None
        self.block = Place(int(ranks[1]), int(ranks[2]) if ranks[2] else None, host=host[1] if host else None)
        self.torchrun = True
        if self.blamed is None and any("Root Cause" in line for line in recent[-4:]):
            self.blamed = self.block

    def read_exit(self, text: str, recent: list[str]) -> Place | None:
        """Return the process whose death the line reports, if it is a launcher's."""
        if exit_code := _BLOCK_EXIT.search(text):
            if self.block == NOWHERE and recent:  # It is the first error line, so the one above went unread.
                self.read_summary(recent[-1], recent[:-1])
            pid = int(exit_code[1]) if exit_code[1] else None
            place, self.block = Place(pid=pid).filled_from(self.block), NOWHERE
            self.reported = True
            if self.blamed and self.blamed.is_surely(place):
                self.blamed = self.blamed.filled_from(place)
            return place
        match = next(filter(None, (report.search(text) for report in _REPORTS)), None)
        if match is None:
            self.reported |= "exits with return code" in text
            return None
        groups = match.groupdict()
        host = groups.pop("host", None)
        numbers = {name: int(value) for name, value in groups.items() if value}
        place = Place(numbers.get("rank"), numbers.get("local_rank"), numbers.get("task"), host, numbers.get("pid"))
        self.reported = True
        self.torchrun |= "(exitcode" in text
        if self.blamed is None:
            self.blamed, self.agent = place, _agent(text)
        return place

    def restarted(self, text: str) -> bool:
        """The same torchrun reports a second failure, so it has restarted its workers since the first."""
        return self.agent is not None and self.agent > _CONTAINER_PIDS and _agent(text) == self.agent


def _agent(text: str) -> int | None:
    match = _AGENT.search(text)
    return int(match[1]) if match else None
