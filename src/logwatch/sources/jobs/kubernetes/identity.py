"""Says what a pod is: which job it belongs to, which of its containers do the work, and where its logs would be."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from logwatch.model.batch import Origin
from logwatch.model.observation import JobDetails
from logwatch.sources.files.watch import Watch
from logwatch.sources.jobs.kubernetes.pods import Container, Pod
from logwatch.sources.layouts import OWN_CONTAINER


class _Operator(NamedTuple):
    """The labels that one kind of owner gives its pods."""

    job: str
    role: str = ""
    rank: str = ""
    group: str = ""
    """Each group of pods is a job of its own."""


_JOBSET = "jobset.sigs.k8s.io/"
_LEADER = "leaderworkerset.sigs.k8s.io/"
_KUBEFLOW = "training.kubeflow.org/"
_COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
_OPERATORS = (
    _Operator(f"{_JOBSET}jobset-name", f"{_JOBSET}replicatedjob-name", _COMPLETION_INDEX),
    _Operator(f"{_LEADER}name", rank=f"{_LEADER}worker-index", group=f"{_LEADER}group-index"),
    _Operator(f"{_KUBEFLOW}job-name", f"{_KUBEFLOW}replica-type", f"{_KUBEFLOW}replica-index"),
    _Operator("ray.io/cluster", "ray.io/node-type"),
    _Operator("volcano.sh/job-name", "volcano.sh/task-spec", "volcano.sh/task-index"),
    _Operator("batch.kubernetes.io/job-name", rank=_COMPLETION_INDEX),
    _Operator("job-name", rank=_COMPLETION_INDEX),
    _Operator("kueue.x-k8s.io/pod-group-name", rank="kueue.x-k8s.io/pod-group-pod-index"),
)
"""The outermost owner comes first, since its pods also carry the labels of the Jobs that it makes."""

_GPU_RESOURCES = ("nvidia.com/gpu", "nvidia.com/gpu.shared", "amd.com/gpu", "gpu.intel.com/i915", "gpu.intel.com/xe")
_INJECTED = (OWN_CONTAINER, "istio-proxy", "linkerd-proxy", "vault-agent", "daprd", "gke-gcsfuse-sidecar")


def main_containers(pod: Pod) -> list[str]:
    """Those whose end is the run's. The first one's restart count numbers the attempts."""
    names = [each.name for each in pod.spec.containers if each.name not in _INJECTED]
    with_gpus = [each.name for each in pod.spec.containers if _gpus_of(each) or each.resources.claims]
    default = pod.metadata.annotations.get("kubectl.kubernetes.io/default-container", "")
    if default in (with_gpus or names):
        return [default, *(name for name in with_gpus if name != default)]
    return with_gpus or names[:1]


def log_origin(pod: Pod, container: str, watches: Sequence[Watch], logs_dir: str, host: str) -> Origin | None:
    """The origin that the container's first log has or would have, or None if we would not follow it."""
    meta = pod.metadata
    log = os.path.join(logs_dir, f"{meta.namespace}_{meta.name}_{meta.uid}", container, "0.log")
    link = os.path.join(
        os.path.dirname(logs_dir), "containers", f"{meta.name}_{meta.namespace}_{container}-{0:064}.log"
    )
    for path in (log, link):
        for watch in watches:
            if not watch.kernel and (watch.as_folder() if watch.glob.is_literal else watch).covers(path):
                origin = watch.origin(path, 0, host)
                # A config may join many pods into one workload, which no one of them can speak for.
                return origin if meta.name in origin.workload and origin.workload != origin.source else None
    return None


def describe_pod(pod: Pod, container: str, restarts: int, instance: str, started_at: float | None) -> JobDetails:
    meta = pod.metadata
    # Older versions of Kubernetes and Volcano give an index only as an annotation.
    marks = meta.annotations | meta.labels
    name, labels = _position(meta.labels, marks) or (meta.name, {})
    return JobDetails(
        instance,
        name=name,
        job_id=f"{meta.namespace}/{name}",
        attempt=restarts + (_index(marks, f"{_JOBSET}restart-attempt") or 0) + 1,
        gpus=_count_gpus(pod),
        labels=labels,
        started_at=started_at,
        container=container,
    )


def _position(labels: Mapping[str, str], marks: Mapping[str, str]) -> tuple[str, dict[str, str]] | None:
    """The job's name, and the pod's place in it. `node_rank` counts the pods of one role, never processes."""
    operator = next((each for each in _OPERATORS if labels.get(each.job)), None)
    if operator is None:
        return None
    name = labels[operator.job] + (f"-{labels[operator.group]}" if operator.group in labels else "")
    place = {
        "role": marks.get(operator.role, "")[:63] or None,
        "job_index": _index(marks, f"{_JOBSET}job-index"),
        "node_rank": _index(marks, operator.rank),
    }
    return name, {label: str(value) for label, value in place.items() if value is not None}


def _index(marks: Mapping[str, str], key: str) -> int | None:
    text = marks.get(key, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _count_gpus(pod: Pod) -> int | None:
    """With dynamic allocation, the count is in a claim that we may not read."""
    containers = [*pod.spec.containers, *(each for each in pod.spec.init_containers if each.restart_policy == "Always")]
    return None if any(each.resources.claims for each in containers) else sum(map(_gpus_of, containers))


def _gpus_of(container: Container) -> int:
    limits = container.resources.limits
    # Schedulers that share a GPU out have names such as nvidia.com/gpumem for its parts.
    names = (name for name in limits if name in _GPU_RESOURCES or name.startswith("nvidia.com/mig-"))
    return sum(_index(limits, name) or 0 for name in names)
