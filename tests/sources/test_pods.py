"""What a pod's labels and statuses say of its runs. tests/deploy has the same against a real API server."""

import msgspec
import pytest

from logwatch.config.settings import Source
from logwatch.diagnose.runs.verdict import reported_outcome
from logwatch.model.observation import JobEnded
from logwatch.sources.jobs.kubernetes.identity import describe_pod, log_origin, main_containers
from logwatch.sources.jobs.kubernetes.notes import PodNote
from logwatch.sources.jobs.kubernetes.pods import Pod
from logwatch.sources.jobs.kubernetes.runs import PodReading
from tests.support.pods import GPUS, LOST, container, disruption, exited, pod, running, stamp, status, waiting

EVERY_POD = Source(paths=("/var/log/pods/*/*/*.log",)).watches()


def made(status=None, metadata=None, **options):
    manifest = pod("a-7", **options) | {"status": status or {}}
    manifest["metadata"] |= {"namespace": "ml", "uid": "u", **(metadata or {})}
    return msgspec.convert(manifest, Pod)


def told(*pods):
    """Each start as its restart count, and each end with its outcome. Every look is taken twice."""
    note, news = PodNote(), []
    for each in (look for shown in pods for look in (shown, shown)):
        main = main_containers(each)
        reading = PodReading(each, main, log_origin(each, main[0], EVERY_POD, "/var/log/pods", "n"), note, False)
        note, news = reading.note, news + reading.news
    ends = [each.details.instance for each in news if isinstance(each, JobEnded)]
    assert len(set(ends)) == len(ends)
    return [
        (each.origin.attempt, each.end.reason or reported_outcome(each.end), each.end.exit_code)
        if isinstance(each, JobEnded)
        else each.origin.attempt
        for each in news
    ]


def showing(phase, *state, metadata=None, init=(), **more):
    inits = [{"name": "setup"}, {"name": "mesh", "restartPolicy": "Always"}]
    counts = {key: more.pop(key) for key in ("restarts", "containerID") if key in more}
    shown = status(phase, container(*state, **counts), initContainerStatuses=list(init), **more)
    return made(shown, metadata, initContainers=inits)


RUNNING = showing("Running", running())
DELETING = {"deletionTimestamp": stamp(-20), "deletionGracePeriodSeconds": 30}
LATER = -3600
STARTING = waiting("PodInitializing")
STORIES = {
    "a crash loop": (
        [
            RUNNING,
            showing("Running", waiting("CrashLoopBackOff"), exited(3, containerID="a"), containerID="a"),
            showing("Running", waiting(""), exited(3, containerID="a"), restarts=1, containerID="b"),
        ],
        [0, (0, "failed", 3), 1],
    ),
    "restarts that we missed": (
        [RUNNING, showing("Running", running(), exited(3), restarts=5)],
        [0, (0, "unknown", None), (4, "failed", 3), 5],
    ),
    "an eviction that loses the container": (
        [RUNNING, showing("Failed", LOST, LOST, restarts=1, reason="Evicted")],
        [0, (0, "evicted", None)],
    ),
    "a reboot": (
        [RUNNING, showing("Running", LOST, restarts=1), showing("Running", running(), LOST, restarts=1)],
        [0, (0, "unknown", None), 1],
    ),
    "a deadline": ([showing("Failed", exited(137), reason="DeadlineExceeded")], [(0, "timed_out", 137)]),
    "a clean exit when deleted": (
        [showing("Succeeded", exited(0, ago=LATER), metadata=DELETING)],
        [(0, "cancelled", 0)],
    ),
    "a deletion after the end": ([showing("Failed", exited(3, ago=600), metadata=DELETING)], [(0, "failed", 3)]),
    "a disruption that was called off": (
        [showing("Failed", exited(3), conditions=[disruption("PreemptionByScheduler", 60)])],
        [(0, "failed", 3)],
    ),
    "a child killed for memory": ([showing("Succeeded", exited(0, "OOMKilled"))], [(0, "succeeded", 0)]),
    "no such command": ([showing("Failed", exited(128, "StartError"))], [(0, "not_started", 128)]),
    "a failed init container": (
        [showing("Failed", STARTING, init=[container(exited(2), name="setup"), container(exited(9), name="mesh")])],
        [(0, "failed", 2)],
    ),
    "an init container that is tried again": (
        [showing("Pending", STARTING, init=[container(exited(2), name="setup")])],
        [0],
    ),
    "a sidecar killed at the end": (
        [showing("Succeeded", exited(0), init=[container(exited(137, "OOMKilled"), name="mesh")])],
        [(0, "succeeded", 0)],
    ),
    "a busy registry": ([showing("Pending", waiting("ErrImagePull", "pull QPS exceeded"))], [0]),
    "an image that comes late": (
        [
            showing("Pending", waiting("ErrImagePull", "not found")),
            showing("Pending", waiting("ContainerCreating")),
            showing("Pending", waiting("ImagePullBackOff")),
            RUNNING,
            showing("Succeeded", exited(0)),
        ],
        [(0, "bad_image", None), 0, (0, "succeeded", 0)],
    ),
    "an image that never comes": (
        [showing("Pending", waiting("InvalidImageName")), showing("Failed", LOST, metadata=DELETING)],
        [(0, "bad_image", None)],
    ),
}


@pytest.mark.parametrize(("pods", "expected"), STORIES.values(), ids=STORIES)
def test_each_start_and_end_is_told_once(pods, expected):
    assert told(*pods) == expected


def test_of_two_containers_with_gpus_both_must_succeed():
    containers = [{"name": name, "resources": GPUS} for name in ("main", "second")]

    def both(second):
        return made(status("Running", container(exited(0)), container(second, name="second")), containers=containers)

    assert told(both(running()), both(exited(3))) == [0, (0, "failed", 3)]


@pytest.mark.parametrize(
    ("names", "default", "main"),
    [(["app", "logs"], "", "app"), (["istio-proxy", "app"], "", "app"), (["logs", "app"], "app", "app")],
)
def test_the_main_container_of_a_pod_without_gpus(names, default, main):
    annotations = {"annotations": {"kubectl.kubernetes.io/default-container": default}}
    assert main_containers(made(metadata=annotations, containers=[{"name": name} for name in names])) == [main]


def prefixed(prefix, **labels):
    return {f"{prefix}/{name.replace('_', '-')}": value for name, value in labels.items()}


JOB = prefixed("batch.kubernetes.io", job_name="inner", job_completion_index="2")
OWNERS = {
    "no owner": ({}, "a-7", {}),
    "Job": (JOB, "inner", {"node_rank": "2"}),
    "JobSet": (
        JOB | prefixed("jobset.sigs.k8s.io", jobset_name="set", replicatedjob_name="node", job_index="1"),
        "set",
        {"role": "node", "job_index": "1", "node_rank": "2"},
    ),
    "Kubeflow": (
        JOB | prefixed("training.kubeflow.org", job_name="bert", replica_type="worker", replica_index="0"),
        "bert",
        {"role": "worker", "node_rank": "0"},
    ),
    "LeaderWorkerSet": (
        prefixed("leaderworkerset.sigs.k8s.io", name="serve", group_index="3", worker_index="1"),
        "serve-3",
        {"node_rank": "1"},
    ),
    "KubeRay": (prefixed("ray.io", cluster="tune", node_type="head"), "tune", {"role": "head"}),
    "Volcano": (
        prefixed("volcano.sh", job_name="v", task_spec="ps", task_index="4"),
        "v",
        {"role": "ps", "node_rank": "4"},
    ),
    "an index that is no number": (JOB | prefixed("batch.kubernetes.io", job_completion_index="x"), "inner", {}),
}


@pytest.mark.parametrize(("labels", "job", "place"), OWNERS.values(), ids=OWNERS)
def test_the_job_and_the_place_in_it_come_from_labels(labels, job, place):
    details = describe_pod(made(labels=labels), "main", 0, "u/0", None)
    assert (details.job_id, details.labels) == (f"ml/{job}", place)


@pytest.mark.parametrize(
    ("resources", "gpus"),
    [
        ({"limits": {"nvidia.com/gpu": "2", "nvidia.com/gpumem": "3000"}}, 2),
        ({"limits": {"amd.com/gpu": "8"}}, 8),
        ({"limits": {"cpu": "8"}}, 0),
        ({"claims": [{"name": "gpu"}]}, None),
    ],
)
def test_gpus(resources, gpus):
    assert describe_pod(made(containers=[{"name": "a", "resources": resources}]), "a", 0, "u/0", None).gpus == gpus


@pytest.mark.parametrize(
    ("source", "workload"),
    [
        (Source(paths=("/var/log/pods",)), "k8s/ml/a-7"),
        (Source(paths=("/var/log/containers/*.log",)), "k8s/ml/a-7"),
        (Source(paths=("/var/log/pods/",), exclude=("ml_*",)), None),
        (Source(paths=("/data/**/*.log",)), None),
        (Source(paths=("/var/log/pods/",), workload="everything"), None),
    ],
)
def test_only_a_pod_whose_log_is_a_workload_of_its_own_is_a_run(source, workload):
    origin = log_origin(made(), "main", source.watches(), "/var/log/pods", "n")
    assert (origin and origin.workload) == workload
