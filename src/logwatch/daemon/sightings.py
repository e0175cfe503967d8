"""Finds the processes and the dumps of a job that the daemon knows only by its logs."""

import os
import pwd
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import json

from logwatch.model.batch import Origin
from logwatch.model.inspection import InspectionRequest
from logwatch.model.run import WorkloadKey, digest
from logwatch.sources.files.log_file import LogFile

if TYPE_CHECKING:
    from logwatch.sources.host.inspection import Sighting
    from logwatch.sources.host.processes import ProcessTable

_FRESH_SECONDS = 1.0


class Sightings:
    def __init__(self, files: Callable[[], Iterable[LogFile]]) -> None:
        self._files, self._lock = files, threading.Lock()
        self._survey: tuple[float, ProcessTable, dict[WorkloadKey, set[str]]] | None = None

    def locate(self, request: InspectionRequest) -> "Sighting":
        from logwatch.sources.host.dumps import prefixes_in
        from logwatch.sources.host.inspection import Sighting
        from logwatch.sources.host.processes import ProcessTable

        origin = request.origin
        with self._lock:
            # Many jobs stall at once when a file server does, and one pass through /proc serves them all.
            if self._survey is None or time.monotonic() > self._survey[0]:
                logs: dict[WorkloadKey, set[str]] = {}
                for file in self._files():
                    logs.setdefault(file.origin.key, set()).add(file.place.path)
                table = ProcessTable()
                self._survey = time.monotonic() + _FRESH_SECONDS, table, logs
            _, table, logs = self._survey
            paths = logs.get(origin.key, set())
            pids = table.of_job(origin, paths)
        # A dump does not say whose it is, so one that lies beside several jobs' logs could be of any of them.
        folders = set(map(os.path.dirname, paths))
        folders -= {os.path.dirname(path) for key, others in logs.items() if key != origin.key for path in others}
        uid = _uid_of(origin.owner)
        prefixes = [prefix for folder in sorted(folders)[:8] for prefix in prefixes_in(folder)]
        return Sighting(pids, prefixes if uid is not None else (), uid)

    def logs_of(self, name: str) -> bytes:
        """Answer `logwatch stacks`, which asks by the digest of a workload's name."""
        found = [(file.origin, file.place.path) for file in self._files() if digest(file.origin.workload) == name]
        return json.encode([(origin, os.fsencode(path)) for origin, path in found])


def read_logs(answer: bytes) -> list[tuple[Origin, str]]:
    return [(origin, os.fsdecode(path)) for origin, path in json.decode(answer, type=list[tuple[Origin, bytes]])]


def _uid_of(owner: str | None) -> int | None:
    with suppress(KeyError, ValueError):
        return int(owner) if owner and owner.isdecimal() else pwd.getpwnam(owner or "").pw_uid
    return None
