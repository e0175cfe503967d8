"""Everything that diagnosis can be told. A batch of log lines carries the trust of its origin."""

from typing import Literal

from msgspec import Struct

from logwatch.model.batch import Batch, Origin
from logwatch.model.run import WorkloadKey

WriterState = Literal["alive", "gone", "unknown"]


class JobStarted(Struct, frozen=True):
    """A target file, or our being its sidecar, says that a job is alive. It may have written nothing yet."""

    origin: Origin


class WriterSeen(Struct, frozen=True):
    """Whether any process is still there to write a workload's logs."""

    workload: WorkloadKey
    state: WriterState


class WorkloadRead(Struct, frozen=True):
    """`scan` has read the last of a workload's logs to its end."""

    workload: WorkloadKey


class Boot(Struct, frozen=True):
    """This host's kernel has this boot id."""

    boot_id: str


Observation = Batch | JobStarted | WriterSeen | WorkloadRead | Boot
