"""The manifests' own arguments, config, mounts and users, run over folders shaped as the kubelet shapes them."""

import json
import os
import random
import re
import signal
import sys
import urllib.error
import urllib.request

import pytest

from tests.deploy.kubernetes import SIDECAR_JOB, by_kind, render
from tests.deploy.programs import REPOSITORY, need_root
from tests.deploy.sandbox import LOGWATCH, sandboxed
from tests.outputs import logs
from tests.support.alertmanager import Alertmanager, notifying
from tests.support.daemon import append
from tests.support.framing import docker
from tests.support.receivers import Slack, Webhook

DOCKERFILE = (REPOSITORY / "Dockerfile").read_text()


def image(instruction):
    return re.findall(rf"^{instruction} (.*)", DOCKERFILE, re.MULTILINE)[-1]


class Pod:
    """Stands in for the kubelet. Each volume is a folder named after it."""

    def __init__(self, folder, spec, data, **environment):
        need_root("to run containers as their own users")
        self.folder, self.spec, self._environment = folder, spec, environment
        # Any address of 127/8 is loopback, so the chart's fixed port cannot clash with another test's.
        self.address = "127." + ".".join(str(random.SystemRandom().randrange(2, 255)) for _ in range(3))
        for volume in spec["volumes"]:
            path = folder / volume["name"]
            if volume.get("hostPath", {}).get("type") == "CharDevice":
                path.touch(0o600)
                continue
            path.mkdir()
            path.chmod(0o777 if "emptyDir" in volume else 0o755)
            if name := volume.get("configMap", {}).get("name") or volume.get("secret", {}).get("secretName"):
                self.project(volume["name"], data[name])

    def project(self, volume, files):
        """A ConfigMap or Secret: its files are links through ..data, which is swapped as a whole."""
        folder = self.folder / volume
        version = folder / f"..{len(os.listdir(folder))}"
        for name, content in files.items():
            append(version / name, content)
            if not (folder / name).is_symlink():
                (folder / name).symlink_to(f"..data/{name}")
        (folder / "..new").symlink_to(version.name)
        (folder / "..new").replace(folder / "..data")

    def start(self, name, args=None):
        [container] = [each for each in self.spec["initContainers"] + self.spec["containers"] if each["name"] == name]
        fields = {"status.podIP": self.address, "spec.nodeName": "node-17", "metadata.namespace": "ml"}
        fields |= {"metadata.name": "train-x7k2p", "metadata.labels['batch.kubernetes.io/job-name']": "train"}
        environment = {
            each["name"]: each.get("value") or fields[each["valueFrom"]["fieldRef"]["fieldPath"]]
            for each in container.get("env", [])
        } | self._environment
        words = [*container.get("command", json.loads(image("ENTRYPOINT"))), *(args or container.get("args", []))]
        security = self.spec.get("securityContext", {}) | container.get("securityContext", {})
        status = self.folder / f"{name}.termination"
        status.touch()
        status.chmod(0o666)
        mounts = [(self.folder / at["name"], at["mountPath"], at.get("readOnly")) for at in container["volumeMounts"]]
        return sandboxed(
            self.folder / f"{name}.output",
            [re.sub(r"\$\((\w+)\)", lambda variable: environment[variable[1]], word) for word in words],
            mounts=[
                (LOGWATCH, "/opt/gpu-logwatch/bin/logwatch", True),
                (status, "/dev/termination-log", False),
                *mounts,
            ],
            environment=dict(re.findall(r"(\w+)=(\S+)", image("ENV").replace("$PATH", "/usr/bin:/bin"))) | environment,
            user=security.get("runAsUser", 1000),
            groups=security.get("supplementalGroups", []),
            capabilities=security.get("capabilities", {}).get("add", []),
        )

    def get(self, port, path):
        try:
            with urllib.request.urlopen(f"http://{self.address}:{port}{path}") as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, ""
        except OSError:
            return None, ""


def write_pod_log(pod, folder, text, mode):
    """As the runtime does: for root, and under containerd also for root's group."""
    path = pod.folder / "pod-logs" / folder / "0.log"
    append(path, logs.cri(text))
    path.chmod(mode)


@pytest.fixture
def alertmanager(tmp_path):
    with Webhook() as pager, Alertmanager(tmp_path / "alertmanager", notifying(pager)) as server:
        yield server


@pytest.mark.parametrize("kmsg", [False, True], ids=["non-root, containerd", "kmsg, CRI-O"])
def test_the_daemonset(tmp_path, alertmanager, kmsg):
    with Slack() as slack:
        values = {
            "alertmanager": {"urls": [alertmanager.url]},
            "slack": {"secretName": "hook"},
            "kmsg": {"enabled": kmsg},
        }
        values["rules"] = {"site.yaml": "rules: []"}
        manifests = render(tmp_path, **values)
        spec = manifests["DaemonSet"][0]["spec"]["template"]["spec"]
        config = manifests["ConfigMap"][0]["data"]
        pod = Pod(tmp_path, spec, {"logwatch": config, "hook": {"url": slack.url}})
        (tmp_path / "pod-logs").chmod(0o750)
        [container], mode = spec["containers"], 0o600 if kmsg else 0o640
        port = container["ports"][0]["containerPort"]

        def alerts():
            return {(each["labels"]["workload"], each["labels"]["category"]) for each in alertmanager.alerts()}

        def run_until(*new):
            expected.update(new)
            box.wait_for(lambda: alerts() >= expected)

        expected = set()
        with pod.start("own-state") as box:
            assert box.wait() == 0, box.output()
        with pod.start("logwatch") as box:
            for probe in ("readinessProbe", "livenessProbe"):
                box.wait_for(lambda probe=probe: pod.get(port, container[probe]["httpGet"]["path"])[0] == 200)
            for folder in ("kube-system_dns_1/dns", "monitoring_logwatch-b2c4d_2/logwatch", "ml_train-0_3/pytorch"):
                write_pod_log(pod, folder, logs.traceback(0, logs.ASSERT), mode)
            run_until(("k8s/ml/train-0", "device_assert"))
            if kmsg:
                append(tmp_path / "kmsg", logs.kmsg_record(1, logs.FELL_OFF_THE_BUS))
                run_until(("node/node-17", "gpu_hardware"))
            rule = "rules: [{id: site.scratch, category: storage, pattern: 'scratch volume is gone'}]"
            pod.project("config", config | {"rules-site.yaml": rule})
            box.wait_for(lambda: 'reloads_total{outcome="success"} 1' in pod.get(port, "/metrics")[1])
            box.signal(signal.SIGTERM)
            assert box.wait() == 0

        # The pod is replaced, and its successor reads what was written in between.
        write_pod_log(pod, "ml_other-0_4/pytorch", "the scratch volume is gone\n", mode)
        with pod.start("own-state") as box:
            assert box.wait() == 0, box.output()
        with pod.start("logwatch") as box:
            run_until(("k8s/ml/other-0", "storage"))
            box.wait_for(lambda: len(slack.received) == len(expected))
            assert alerts() == expected
            assert "logwatch_sources_unreadable 0" in pod.get(port, "/metrics")[1]
    assert {each["labels"]["host"] for each in alertmanager.alerts()} == {"node-17"}


def test_the_daemonset_follows_the_links_of_a_node_that_runs_docker(tmp_path, alertmanager):
    containers = "/var/lib/docker/containers"
    manifests = render(tmp_path, alertmanager={"urls": [alertmanager.url]}, dockerContainersDir=containers)
    spec = manifests["DaemonSet"][0]["spec"]["template"]["spec"]
    pod = Pod(tmp_path, spec, {"logwatch": manifests["ConfigMap"][0]["data"]})
    name = "{0}/{0}-json.log".format("c0de" * 16)
    log, link = tmp_path / "docker-logs" / name, tmp_path / "pod-logs/ml_train-0_3/pytorch/0.log"
    with pod.start("logwatch") as box:
        box.wait_for(lambda: "metrics at" in box.output())
        append(log, b"".join(docker(logs.traceback(0, logs.ASSERT).encode())))
        log.chmod(0o600)
        link.parent.mkdir(parents=True)
        link.symlink_to(f"{containers}/{name}")
        box.wait_for(alertmanager.alerts)
    assert [alert["labels"]["workload"] for alert in alertmanager.alerts()] == ["k8s/ml/train-0"]


@pytest.fixture
def job(tmp_path, alertmanager):
    manifests = by_kind(SIDECAR_JOB.read_text())
    data = {each["metadata"]["name"]: each["data"] for each in manifests["ConfigMap"]}
    return Pod(tmp_path, manifests["Job"][0]["spec"]["template"]["spec"], data, ALERTMANAGER_URL=alertmanager.url)


@pytest.mark.parametrize("sidecar_first", [True, False], ids=["sidecar is up in time", "trainer dies first"])
def test_the_sidecar_pushes_the_failure_and_leaves_a_verdict(job, alertmanager, sidecar_first):
    def train():
        with job.start("train", [sys.executable, "-c", "print('step 7 loss 2.5'); {}['label']"]) as trainer:
            assert trainer.wait() == 1
            assert "KeyError: 'label'" in trainer.output()

    if not sidecar_first:
        train()
    with job.start("logwatch") as sidecar:
        sidecar.wait_for(lambda: "metrics at" in sidecar.output())
        if sidecar_first:
            train()
        sidecar.signal(signal.SIGTERM)
        assert sidecar.wait() == 0
    [alert] = alertmanager.alerts()
    wanted = {"workload": "k8s/ml/train-x7k2p", "job_id": "ml/train", "owner": "ml", "category": "python_exception"}
    assert wanted.items() <= alert["labels"].items()
    verdict = (job.folder / "logwatch.termination").read_text()
    assert verdict.startswith("FAILED")
    assert "KeyError: 'label'" in verdict


def test_the_trainers_wrapper_hands_on_sigterm_and_the_exit_status(job):
    saves = "trap 'sleep 0.2; echo saved; exit 42' TERM; echo ready; while :; do sleep 0.05; done"
    with job.start("train", ["bash", "-c", saves]) as trainer:
        trainer.wait_for(lambda: "ready" in trainer.output())
        trainer.signal(signal.SIGTERM)
        assert (trainer.wait(), trainer.output().split()) == (42, ["ready", "saved"])


def test_the_image_is_built_from_files_that_exist_and_is_not_root():
    copied = [name for line in re.findall(r"^COPY ([^-].*) \S+$", DOCKERFILE, re.MULTILINE) for name in line.split()]
    allowed = re.findall(r"^!(.*)", (REPOSITORY / ".dockerignore").read_text(), re.MULTILINE)
    assert sorted(copied) == sorted(allowed)
    assert all((REPOSITORY / name).exists() for name in copied)
    assert image("USER") == "65532:65532"
