"""Reads the records that the prolog and the epilog keep in `slurm/` within the target folder.

There is one for each attempt of a job, on the job's first node. The prolog writes `JOB.TIME.running`, which the epilog
adds to and renames to `JOB.TIME.ended`. Each line is `KEY=VALUE`. A record outlives its job, so that a daemon that was
down still finds it, and a later prolog deletes it.
"""

import logging
import os
import re
import stat
from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from logwatch.model.batch import Origin
from logwatch.model.observation import JobDetails
from logwatch.sources.files.watch import Watch
from logwatch.sources.jobs.slurm.gpus import count_gpus
from logwatch.sources.jobs.targets import parse_target
from logwatch.sources.layouts import printable

log = logging.getLogger(__name__)

ATTEMPT_NOTE = "slurm_attempt/"
REPORTED_NOTE = "slurm_reported/"
MAX_BYTES = 1 << 20
LATE_WRITE_SECONDS = 60
"""A log that was written this long after a job's epilog has been taken over, perhaps on another node."""

_FILE_NAME = re.compile(r"([0-9]{1,10}\.[0-9]{1,10})\.(running|ended)")


class Epilog(Struct, frozen=True, omit_defaults=True):
    at: float
    status: int | None = None
    """The batch script's, as `wait` gives it. It is 0 also for a script that Slurm has had to kill."""
    worst_step_status: int | None = None


class SlurmAttempt(Struct, frozen=True, omit_defaults=True):
    name: str
    """The record's file name, without its ending."""
    origin: Origin
    watches: tuple[Watch, ...]
    details: JobDetails
    node: str = ""
    """What Slurm calls this node."""
    is_heterogeneous: bool = False
    is_recurring: bool = False
    """scrontab requeues its jobs whenever they finish."""
    tools: str = ""
    """The folder in which the prolog found Slurm's commands."""
    conf: str = ""
    boot_id: str = ""
    epilog: Epilog | None = None

    @property
    def job(self) -> str:
        return self.name.partition(".")[0]

    @property
    def started(self) -> int:
        return int(self.name.partition(".")[2])


class RecordListing(NamedTuple):
    names: frozenset[str] = frozenset()
    running: frozenset[str] = frozenset()
    attempts: dict[str, SlurmAttempt] = {}  # noqa: RUF012
    """Those that have not been reported, and can be read."""


def parse_record(name: str, data: bytes, host: str) -> SlurmAttempt:
    """Raises ValueError. Unknown keys are ignored, so that the scripts may be newer than the daemon."""
    lines = (line.partition(b"=") for line in data.split(b"\n"))
    raw = {key.decode(errors="replace"): value for key, _, value in lines if value}
    values = {key: value.decode(errors="replace") for key, value in raw.items()}

    def number(key: str) -> int | None:
        if key in values and not re.fullmatch("[0-9]{1,10}", values[key]):
            raise ValueError(f"{key} is not a number of at most ten digits")
        return int(values[key]) if key in values else None

    def status(key: str) -> int | None:
        return found if (found := number(key)) is not None and found <= 0xFFFF else None

    watches = parse_target(raw.get("target", b""), 0, int(name.partition(".")[2]) * 10**9, host)
    assert watches[0].job
    restarts, is_heterogeneous, ended = number("restarts"), "het_job" in values, number("ended")
    allocation = dict(re.findall(r"(\w+)=(\S+)", values.get("allocation", "")))
    details = JobDetails(
        instance=f"{name}.{restarts or 0}",
        name=values["name"][:256] if "name" in values else None,
        attempt=None if restarts is None else restarts + 1,
        hosts=() if is_heterogeneous else tuple(values.get("hosts", "").split()),
        gpus=None if is_heterogeneous else count_gpus(allocation),
        labels={key: values[key] for key in ("array_job_id", "array_task_id") if key in values},
        started_at=float(name.partition(".")[2]),
    )
    return SlurmAttempt(
        name,
        watches[0].job,
        tuple(replace(watch, not_after_ns=(ended + LATE_WRITE_SECONDS) * 10**9 if ended else 0) for watch in watches),
        details,
        node=values.get("node", ""),
        is_heterogeneous=is_heterogeneous,
        is_recurring="CronJob" in allocation,
        tools=values.get("tools", ""),
        conf=values.get("conf", ""),
        epilog=None if ended is None else Epilog(ended, status("status"), status("worst_step_status")),
    )


class RecordFolder:
    """A record speaks with Slurm's authority and names programs to run, so only root's and our own are read."""

    def __init__(self, target_folder: str, host: str) -> None:
        self._path, self._host = os.path.join(target_folder, "slurm"), host
        self.problems: dict[str, str] = {}
        self._parsed: dict[str, SlurmAttempt | None] = {}
        self._files: list[str] = []
        self._listing = RecordListing()

    def read(self, reported: Collection[str]) -> RecordListing:
        try:
            files = os.listdir(self._path) if self._is_there() else []
        except (OSError, ValueError) as error:
            self._report(self._path, error)
            return self._listing
        self.problems.pop(self._path, None)
        if files != self._files:
            self._files, self._listing = files, self._list(files, reported)
        return self._listing

    def _is_there(self) -> bool:
        try:
            status = os.lstat(self._path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        _check_owner(status)
        return True

    def _list(self, files: list[str], reported: Collection[str]) -> RecordListing:
        # In the middle of a rename a record can be listed twice, and then the ended one counts.
        records = {found[1]: found[0] for found in map(_FILE_NAME.fullmatch, sorted(files, reverse=True)) if found}
        self._parsed = {
            file: self._parsed[file] if file in self._parsed else self._parse(name, file)
            for name, file in records.items()
            if name not in reported
        }
        self.problems = {path: why for path, why in self.problems.items() if os.path.basename(path) in self._parsed}
        running = frozenset(name for name, file in records.items() if file.endswith(".running"))
        attempts = {attempt.name: attempt for attempt in self._parsed.values() if attempt}
        return RecordListing(frozenset(records), running, attempts)

    def _parse(self, name: str, file: str) -> SlurmAttempt | None:
        path = os.path.join(self._path, file)
        try:
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as opened:
                _check_owner(status := os.fstat(opened.fileno()))
                if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
                    raise ValueError(f"not a regular file of at most {MAX_BYTES} bytes")
                return parse_record(name, opened.read(MAX_BYTES), self._host)
        except FileNotFoundError:
            return None  # The epilog has just renamed it.
        except (OSError, ValueError, RecursionError) as error:
            self._report(path, error)
            return None

    def _report(self, path: str, error: Exception) -> None:
        problem = getattr(error, "strerror", None) or str(error)
        if self.problems.get(path) != problem:
            log.warning("not reading %s: %s", printable(path), problem)
        self.problems[path] = problem


def _check_owner(status: os.stat_result) -> None:
    if status.st_uid not in (0, os.geteuid()) or status.st_mode & stat.S_IWOTH:
        raise ValueError("it belongs to a user, or anyone may write to it, so it cannot speak for Slurm")
