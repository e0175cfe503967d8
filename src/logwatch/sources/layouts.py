"""Reads what a log's path says about its job."""

import pwd
import re
from functools import lru_cache

from logwatch.model.batch import Origin

_ROTATED = r"(?:[.-][\d-]+)?(?:\.gz|\.zst)?$"
_POD = re.compile(
    r"(?:^|/)(?P<namespace>[a-z0-9-]+)_(?P<pod>[a-z0-9.-]+)_[\w-]+/(?P<container>[a-z0-9-]+)/(?P<attempt>\d{1,9})\.log"
    + _ROTATED
)
_CONTAINER_LINK = re.compile(
    r"(?:^|/)(?P<pod>[a-z0-9.-]+)_(?P<namespace>[a-z0-9-]+)_(?P<container>[a-z0-9-]+)-[0-9a-f]{64}\.log$"
)
_DOCKER = re.compile(r"/([0-9a-f]{64})/\1-json\.log" + _ROTATED)
# Kubeflow's job-worker-3, JobSet's job-workers-0-3-x7k2p and an indexed Job's job-3-x7k2p.
_POD_OF_JOB = re.compile(
    r"(.+?)-(?:(?:master|worker|launcher|chief|ps)(?:-\d+)?(?:-[a-z0-9]{5})?|(?:\d+-){1,2}[a-z0-9]{5})"
)
_SLURM = re.compile(r"(?:^|/)slurm-(?P<job>\d+(?:_\d+)?)(?:[._-][^/]*?)?\.(?:out|err|log)" + _ROTATED)
_TORCHRUN = re.compile(
    r"(?:^|/)(?P<run>[^/]+)/attempt_(?P<attempt>\d{1,9})/(?P<local_rank>\d{1,9})/(?:std(?:out|err)\.log|error\.json)"
    + _ROTATED
)

OWN_CONTAINER = "logwatch"


@lru_cache(maxsize=4096)
def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def printable(path: str) -> str:
    """A name that is not UTF-8 would break JSON and metrics."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def is_container_log(path: str) -> bool:
    return bool(_POD.search(path) or _CONTAINER_LINK.search(path) or _DOCKER.search(path))


def describe(source: str, full_path: str, uid: int | None, host: str | None = None) -> Origin:
    """`host` is the node that we run on, if the path is known to be local; only pod logs take it."""
    source, full_path = printable(source), printable(full_path)
    if pod := _POD.search(full_path) or _CONTAINER_LINK.search(full_path):
        namespace, attempt = pod["namespace"], pod.groupdict().get("attempt")
        job = _POD_OF_JOB.fullmatch(pod["pod"])
        return Origin(
            source,
            workload=f"k8s/{namespace}/{pod['pod']}",
            job_id=f"{namespace}/{job[1] if job else pod['pod']}",
            owner=namespace,
            host=host,
            attempt=None if attempt is None else int(attempt),
            labels={"namespace": namespace, "pod": pod["pod"], "container": pod["container"]},
        )
    owner = None if uid is None else user_name(uid)
    if run := _TORCHRUN.search(full_path):
        return Origin(
            source,
            f"torchrun/{run['run']}",
            owner=owner,
            local_rank=int(run["local_rank"]),
            attempt=int(run["attempt"]),
        )
    if job := _SLURM.search(full_path):
        return Origin(source, f"slurm/{job['job']}", job_id=job["job"], owner=owner)
    return Origin(source, source, owner=owner)
