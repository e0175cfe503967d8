"""What the pod watch keeps in the state file."""

from msgspec import Struct

from logwatch.model.batch import Origin
from logwatch.model.observation import JobDetails, RunEnd

POD_NOTE = "pod/"
POSITION_NOTE = "pod_watch"


class PodWatchPosition(Struct, frozen=True):
    since: float
    """A pod that had ended before this, and that we never saw run, is no news."""
    version: str = ""
    """The resourceVersion up to which all has been reported."""


class PodNote(Struct, frozen=True, omit_defaults=True):
    next_attempt: int = 0
    """The ends of all lower restart counts have been reported."""
    origin: Origin | None = None
    details: JobDetails | None = None
    """With `origin`, the attempt whose start has been reported, and whose end has not."""
    stop: RunEnd | None = None
    """Why Kubernetes is stopping the pod. Its time is when that was first asked for."""
    had_bad_image: bool = False
    """That has counted as a run, so the container's first start is another."""
