"""The examples that spread an archive over a Slurm array and over an indexed Job."""

import json
import os

import pytest

from tests.deploy.kubernetes import api_server
from tests.deploy.programs import REPOSITORY
from tests.deploy.sandbox import LOGWATCH, sandboxed
from tests.deploy.slurm import slurm_cluster
from tests.outputs import logs
from tests.support.daemon import append, logwatch, wait_for

EXAMPLES = REPOSITORY / "examples"
PATH = f"{LOGWATCH.parent}:/usr/bin:/bin"


@pytest.fixture
def archive(tmp_path):
    for job in range(40):
        ending = "Training complete\n" if job % 4 else logs.traceback(0, logs.OOM)
        append(tmp_path / "the archive" / f"slurm-{job}.out", logs.steps(1, 20) + ending)
    return tmp_path / "the archive"


def check(results, shards):
    report = json.loads(logwatch("report", results, "--since", "all", "--format", "json").stdout)
    assert (report["outcomes"], report["failures"]) == ({"failed": 10, "succeeded": 30}, 10)
    sizes = [path.read_text().count("\n") for path in results.iterdir()]
    assert (len(sizes), sum(sizes)) == (shards, 40)


@pytest.mark.timeout(300)
def test_a_slurm_array(archive, tmp_path, tmp_path_factory):
    with slurm_cluster(tmp_path_factory.mktemp("slurm")) as slurm:
        submit = ["--parsable", "--array=0-2", f"--export=PATH={PATH}", EXAMPLES / "scan-archive.sbatch"]
        job = slurm.run("sbatch", *submit, archive, "results", cwd=tmp_path).strip()
        wait_for(lambda: not slurm.run("squeue", "--noheader"), timeout=120)
        assert slurm.state(job).split() == ["COMPLETED"] * 3
    check(tmp_path / "results", 3)


@pytest.mark.timeout(300)
def test_an_indexed_job(archive, tmp_path, tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
        job = json.loads(cluster.kubectl("create", "-f", EXAMPLES / "scan-archive-job.yaml", "-o", "json"))["spec"]
    [container] = job["template"]["spec"]["containers"]
    folders = {"archive": archive, "results": tmp_path / "results"}
    folders["results"].mkdir()
    os.chown(folders["results"], user := container["securityContext"]["runAsUser"], user)
    mounts = [
        (folders[each["name"]], each["mountPath"], each.get("readOnly", False)) for each in container["volumeMounts"]
    ]
    assert job["completionMode"] == "Indexed"
    for index in range(job["completions"]):
        environment = {each["name"]: each["value"] for each in container["env"]}
        environment |= {"JOB_COMPLETION_INDEX": str(index), "PATH": PATH}
        with sandboxed(
            tmp_path / "log", container["command"], mounts=mounts, environment=environment, user=user
        ) as pod:
            assert pod.wait() == 0, pod.output()
    check(folders["results"], job["completions"])
