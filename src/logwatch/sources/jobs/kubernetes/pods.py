"""The few fields of a pod that we read. The rest, with its secrets and termination messages, is never decoded."""

from datetime import datetime

from msgspec import Struct, field


class _Object(Struct, frozen=True, rename="camel"):
    pass


class ObjectMeta(_Object, frozen=True):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    deletion_grace_period_seconds: int | None = None


class Resources(_Object, frozen=True):
    limits: dict[str, str] = {}
    claims: tuple[dict[str, str], ...] = ()


class Container(_Object, frozen=True):
    name: str
    resources: Resources = Resources()
    restart_policy: str = ""


class PodSpec(_Object, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    restart_policy: str = "Always"


class ContainerWait(_Object, frozen=True):
    reason: str = ""
    message: str = ""


class Started(_Object, frozen=True):
    started_at: datetime | None = None


class Terminated(_Object, frozen=True):
    exit_code: int = 0
    signal: int = 0
    reason: str = ""
    started_at: datetime | None = None
    finished_at: datetime | None = None
    container_id: str = field(name="containerID", default="")


class ContainerState(_Object, frozen=True):
    waiting: ContainerWait | None = None
    running: Started | None = None
    terminated: Terminated | None = None


class ContainerStatus(_Object, frozen=True):
    name: str
    restart_count: int = 0
    state: ContainerState = ContainerState()
    last_state: ContainerState = ContainerState()
    container_id: str = field(name="containerID", default="")


class Condition(_Object, frozen=True):
    type: str
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: datetime | None = None


class PodStatus(_Object, frozen=True):
    phase: str = ""
    reason: str = ""
    message: str = ""
    start_time: datetime | None = None
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()


class Pod(_Object, frozen=True):
    metadata: ObjectMeta
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    @property
    def is_finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    def status_of(self, container: str) -> ContainerStatus:
        statuses = (*self.status.container_statuses, *self.status.init_container_statuses)
        return next((each for each in statuses if each.name == container), None) or ContainerStatus(container)


class PodList(_Object, frozen=True):
    metadata: ObjectMeta
    items: tuple[Pod, ...] = ()


def seconds(time: datetime | None) -> float | None:
    """A container that never started has the start of the epoch as its time."""
    return time.timestamp() if time and time.year > 1970 else None
