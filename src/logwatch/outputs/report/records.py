"""What a report needs of incidents and runs. Most fields are plain strings, so that a later release's values load."""

from datetime import datetime
from typing import Annotated

import msgspec

from logwatch.model.incident import Status

_Time = Annotated[datetime, msgspec.Meta(tz=True)]
_Hours = Annotated[float, msgspec.Meta(ge=0, le=1e30)]


class ArrayLabels(msgspec.Struct, frozen=True, gc=False):
    array_job_id: str | None = None
    array_task_id: str | None = None


class LoggedIncident(msgspec.Struct, frozen=True, gc=False):
    id: str
    revision: int
    status: Status
    category: str
    blame: str
    severity: str
    workload: str
    first_seen: _Time | None = None
    role: str | None = None
    run_id: str | None = None
    job_id: str | None = None
    owner: str | None = None
    host: str | None = None
    pci: str | None = None
    gpu_uuid: str | None = None
    labels: ArrayLabels | None = None


class LoggedRun(msgspec.Struct, frozen=True, gc=False):
    id: str
    workload: str
    outcome: str
    outcome_source: str | None = None
    exit_code: int | None = None
    signal: int | None = None
    job_id: str | None = None
    owner: str | None = None
    labels: ArrayLabels | None = None
    hosts: tuple[str, ...] | None = None
    started_at: _Time | None = None
    ended_at: _Time | None = None
    gpu_hours: _Hours | None = None
    lost_gpu_hours: _Hours | None = None
    incidents: tuple[LoggedIncident, ...] = ()

    @property
    def root(self) -> LoggedIncident | None:
        return self.incidents[0] if self.incidents and self.outcome != "succeeded" else None
