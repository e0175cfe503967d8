"""Looks at the jobs that diagnosis asks about, in threads that exist only while there is something to do."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from logwatch.daemon.engine import Engine
from logwatch.model.inspection import InspectionRequest
from logwatch.model.observation import JobInspected

if TYPE_CHECKING:
    from logwatch.sources.host.inspection import Sighting

log = logging.getLogger(__name__)

Locate = Callable[[InspectionRequest], "Sighting"]
_MOST_THREADS = 4
_MOST_WAITING = 20_000


class Inspector:
    def __init__(self, engine: Engine, locate: Locate, may_attach: bool) -> None:
        self._engine, self._locate, self.may_attach = engine, locate, may_attach
        self._waiting: dict[str | None, deque[InspectionRequest]] = {}
        self._threads = 0
        self._lock = threading.Lock()
        engine.inspect_with(self._submit)

    def _submit(self, requests: Sequence[InspectionRequest]) -> None:
        with self._lock:
            for request in requests:
                self._waiting.setdefault(request.origin.owner, deque(maxlen=_MOST_WAITING)).append(request)
            for _ in range(min(len(requests), _MOST_THREADS - self._threads)):
                self._threads += 1
                threading.Thread(target=self._work, name="inspection", daemon=True).start()

    def _next(self) -> InspectionRequest | None:
        """Owners take turns, so that one's thousand hung jobs do not keep another's waiting."""
        with self._lock:
            if not self._waiting:
                self._threads -= 1
                return None
            requests = self._waiting.pop(owner := next(iter(self._waiting)))
            if len(requests) > 1:
                self._waiting[owner] = requests
            return requests.popleft()

    def _work(self) -> None:
        while request := self._next():
            self.answer(request)

    def answer(self, request: InspectionRequest) -> None:
        """A fault here must cost no more than the explanation."""
        from logwatch.sources.host.inspection import inspect_job

        try:
            inspection = inspect_job(self._locate(request), request.purpose, request.dumps_since, self.may_attach)
            with self._engine.diagnosis() as (diagnoser, now):
                diagnoser.observe(JobInspected(request, inspection), now)
        except Exception:
            log.exception("a bug left %s unexplained; please report it", request.origin.workload)
