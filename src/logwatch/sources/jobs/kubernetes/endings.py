"""Reads from a pod's status how a run ended.

A container writes its own termination message, so that is never read. The messages here are those of the kubelet and
the control plane, though they may quote a name that a user chose.
"""

import re

from msgspec.structs import replace

from logwatch.model.observation import RunEnd
from logwatch.sources.jobs.kubernetes.pods import Pod, Terminated, seconds

LOST_CONTAINER = "ContainerStatusUnknown"
"""The kubelet's reason for a container that it cannot find. Its exit code is made up."""

_EVICTIONS = ("Evicted", "Terminated", "Shutdown", "NodeShutdown")
_NOT_STARTED = ("StartError", "ContainerCannotRun")
_BAD_IMAGE = ("InvalidImageName", "ErrImageNeverPull", "ImagePullBackOff", "ErrImagePull")
_PASSING_TROUBLE = re.compile(
    r"(?i)QPS exceeded|timeout|connection re|too ?many ?requests|\bEOF\b|\b50[0234] |canceled"
)


def stop_request(pod: Pod) -> RunEnd | None:
    """The end that Kubernetes is bringing about, if any. Its time, if known, is when that was asked for."""
    status, meta = pod.status, pod.metadata
    if status.reason == "DeadlineExceeded":
        return RunEnd("scheduler", "timed_out", message=_quote(status.reason, status.message))
    if status.reason == "Preempting":
        return RunEnd("scheduler", "preempted", message=_quote(status.reason, status.message))
    if status.reason in _EVICTIONS:
        return RunEnd("scheduler", "preempted", reason="evicted", message=_quote(status.reason, status.message))
    if status.reason and status.phase == "Failed":
        # The kubelet has many reasons for refusing a pod, such as UnexpectedAdmissionError and OutOfcpu.
        return RunEnd("scheduler", "failed", reason="not_admitted", message=_quote(status.reason, status.message))
    for condition in status.conditions:
        # A disruption may be called off, so the condition alone stops nothing.
        if condition.type == "DisruptionTarget" and condition.status == "True" and meta.deletion_timestamp:
            is_eviction = not condition.reason.startswith("PreemptionBy")
            at, message = seconds(condition.last_transition_time), _quote(condition.reason, condition.message)
            return RunEnd("scheduler", "preempted", reason="evicted" if is_eviction else None, message=message, at=at)
    if deadline := seconds(meta.deletion_timestamp):
        at = deadline - (meta.deletion_grace_period_seconds or 0)
        return RunEnd("scheduler", "cancelled", message="The pod was deleted", at=at)
    return None


def container_end(ended: Terminated, stop: RunEnd | None) -> RunEnd:
    """A container that is told to stop may exit with any code, even 0. One that had ended before keeps its own end."""
    at = seconds(ended.finished_at)
    if ended.reason == LOST_CONTAINER:
        return replace(stop, at=None) if stop else RunEnd("scheduler")
    end = RunEnd("scheduler", None, ended.exit_code, ended.signal or None, at=at)
    # With cgroups version 1, a container may outlive the killing of one of its processes, and succeed.
    if ended.reason == "OOMKilled" and ended.exit_code:
        return replace(end, outcome="failed", reason="out_of_memory", message="The container was OOMKilled")
    if stop and not (stop.at and at and at < stop.at):
        return replace(stop, exit_code=end.exit_code, signal=end.signal, at=at)
    if ended.reason in _NOT_STARTED:
        return replace(end, outcome="failed", reason="not_started", message=f"The container ended with {ended.reason}")
    return end


def failed_init_container(pod: Pod) -> Terminated | None:
    """The one that has kept the pod from starting. A sidecar is an init container too, but its end decides nothing."""
    for container in pod.spec.init_containers if pod.status.phase == "Failed" else ():
        ended = pod.status_of(container.name).state.terminated
        if container.restart_policy != "Always" and ended and ended.exit_code and ended.reason != LOST_CONTAINER:
            return ended
    return None


def image_error(pod: Pod, main: list[str]) -> RunEnd | None:
    """A pull that may well work at the next try counts only once the kubelet has begun to back off."""
    for name in (*(each.name for each in pod.spec.init_containers), *main):
        waiting = pod.status_of(name).state.waiting
        if waiting is None or waiting.reason not in _BAD_IMAGE:
            continue
        if waiting.reason != "ErrImagePull" or not _PASSING_TROUBLE.search(waiting.message):
            return RunEnd("scheduler", "failed", reason="bad_image", message=_quote(waiting.reason, waiting.message))
    return None


def _quote(reason: str, message: str) -> str:
    text = f"{reason}: {message}"[:1000] if message else reason[:1000]
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())
