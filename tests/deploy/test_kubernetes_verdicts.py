"""The pod watch against a real API server, with the chart's own account. The test plays the kubelet."""

import json
import os

import pytest

from tests.deploy.kubernetes import api_server, render
from tests.outputs import logs
from tests.support.daemon import Daemon, append, logwatch_with, wait_for
from tests.support.pods import container, disruption, exited, pod, running, status, waiting

ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts"
PATHS = {
    "ServiceAccount": ACCOUNTS,
    "ClusterRole": "/apis/rbac.authorization.k8s.io/v1/clusterroles",
    "ClusterRoleBinding": "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
}
SUCCEEDED = ("succeeded", "scheduler", 0, None)
EXIT_3 = ("failed", "scheduler", 3, "run.exit_status")


class Node:
    def __init__(self, cluster, folder):
        self.cluster, self.folder, self._uids = cluster, folder, {}
        (folder / "pods").mkdir()
        manifests = render(folder, watchPods=True, podLogsDir=str(folder / "pods"))
        for kind, path in PATHS.items():
            cluster.request("POST", path, manifests[kind][0])
        self.account = manifests["DaemonSet"][0]["spec"]["template"]["spec"]["serviceAccountName"]
        self.renew_token()
        config = manifests["ConfigMap"][0]["data"]["config.yaml"]
        access = "  token_file: token\n  ca_file: ca.pem\n"
        (folder / "config.yaml").write_text(config.replace("kubernetes:\n", f"host: node-17\nkubernetes:\n{access}"))
        options = ["--config", folder / "config.yaml", "--run-log", folder / "runs"]
        command = logwatch_with("logwatch.daemon.jobs.pods", RETRY_SECONDS=(0.5, 0.5))
        address = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": cluster.server.rpartition(":")[2]}
        self.daemon = Daemon(folder / "daemon", *options, command=command, env=os.environ | address)

    def renew_token(self):
        answer = self.cluster.request("POST", f"{ACCOUNTS}/{self.account}/token", {"spec": {}})
        (self.folder / "token").write_text(answer["status"]["token"])

    def create(self, name, first_status=None, namespace="default", **options):
        made = self.cluster.request("POST", f"/api/v1/namespaces/{namespace}/pods", pod(name, **options))
        self._uids[name] = made["metadata"]["uid"]
        self.set(name, first_status or status("Running", container(running())), namespace)

    def set(self, name, new_status, namespace="default"):
        self.cluster.request("PATCH", f"/api/v1/namespaces/{namespace}/pods/{name}/status", {"status": new_status})

    def finish(self, name, code, reason=None, **more):
        self.set(name, status("Failed" if code else "Succeeded", container(exited(code, reason)), **more))

    def delete(self, name, grace=30):
        self.cluster.request("DELETE", f"/api/v1/namespaces/default/pods/{name}?gracePeriodSeconds={grace}")

    def write(self, name, text, file="main/0.log"):
        append(self.folder / "pods" / f"default_{name}_{self._uids[name]}" / file, logs.cri(text))

    def runs(self, name=None):
        runs = map(json.loads, (self.folder / "runs").read_text().split("\n")[:-1])
        return [run for run in runs if name in (None, run["labels"]["pod"])]

    def verdicts(self, name, count=1):
        wait_for(lambda: len(self.runs(name)) >= count, lambda: f"{name}: {self.runs()} {self.daemon.log}", timeout=60)
        return [summary(run) for run in self.runs(name)]

    def wait_known(self, name):
        def known():
            runs = json.loads(self.daemon.get("/api/runs")[1])
            return any(run["labels"].get("pod") == name and run["gpus"] for run in runs)

        wait_for(known, timeout=60)


def summary(run):
    rule = run["incidents"][0]["rule"] if run["incidents"] else None
    return run["outcome"], run["outcome_source"], run["exit_code"], rule


@pytest.mark.timeout(400)
def test_each_ending_gets_its_verdict_once(tmp_path):
    # One test, so that one server is started however the tests are shared out.
    with api_server(tmp_path) as cluster:
        node = Node(cluster, tmp_path)
        node.create("old-news", status("Failed", container(exited(3, ago=600))))
        node.create("elsewhere", status("Failed", container(exited(3, ago=-600))), node="node-18")
        with node.daemon as daemon:
            node.create("excluded", status("Failed", container(exited(3))), namespace="kube-system")
            count = ordinary_endings(node) + daemon_restart(node) + outage(node)
            daemon.kill()
            daemon.start()
            node.create("system", namespace="kube-system")
            config = tmp_path / "config.yaml"
            config.write_text(config.read_text().replace("kube-system", "other"))
            node.wait_known("system")
            node.create("last", status("Succeeded", container(exited(0))))
            node.verdicts("last")
            assert len(node.runs()) == count + 1
            daemon.wait_metric("logwatch_runs_total", count + 1)


def ordinary_endings(node):
    """Each of these steps returns how many runs it has made."""
    labels = {"jobset.sigs.k8s.io/jobset-name": "llama", "batch.kubernetes.io/job-completion-index": "5"}
    node.create("passed", labels=labels)
    for name in ("silent", "asserted", "oom", "drained", "preempted", "deleted", "killed", "late"):
        node.create(name)
    node.create("restarted", restartPolicy="OnFailure")
    node.write("passed", logs.traceback(0, logs.ASSERT), "proxy/0.log")
    node.write("asserted", logs.traceback(0, logs.ASSERT))
    node.finish("passed", 0)
    node.set("silent", status("Running", container(exited(3, message="DUE TO NODE FAILURE"))))
    node.finish("asserted", 1)
    node.finish("oom", 137, "OOMKilled")
    node.cluster.request("POST", "/api/v1/namespaces/default/pods/drained/eviction", eviction("drained"))
    node.finish("drained", 0)
    node.set("preempted", {"conditions": [disruption("PreemptionByScheduler")]})
    for name in ("preempted", "deleted"):
        node.delete(name)
        node.finish(name, 143)
    node.finish("killed", 137)
    node.set("late", status("Running", container(exited(137))))
    node.set("late", {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."})
    node.create("replaced")
    node.set("replaced", status("Running", container(exited(3))))
    node.delete("replaced", grace=0)
    node.create("refused", {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": "GPU is lost"})
    node.create("typo", status("Pending", container(waiting("ErrImagePull", "not found"))))
    node.set("restarted", status("Running", container(running(), last=exited(3), restarts=1)))
    node.set("restarted", status("Succeeded", container(exited(0), last=exited(3), restarts=1)))
    expected = {
        "passed": [("succeeded", "scheduler", 0, "cuda.assert")],
        "silent": [EXIT_3],
        "asserted": [("failed", "scheduler", 1, "cuda.assert")],
        "oom": [("failed", "scheduler", 137, "run.out_of_memory")],
        "drained": [("preempted", "scheduler", 0, "run.evicted")],
        "preempted": [("preempted", "scheduler", 143, "job.preempted")],
        "deleted": [("cancelled", "scheduler", 143, None)],
        "killed": [("failed", "scheduler", 137, "run.exit_status")],
        "late": [("preempted", "scheduler", 137, "run.evicted")],
        "replaced": [EXIT_3],
        "refused": [("failed", "scheduler", None, "run.not_admitted")],
        "typo": [("failed", "scheduler", None, "run.bad_image")],
        "restarted": [EXIT_3, SUCCEEDED],
    }
    found = {name: sorted(node.verdicts(name, len(runs))) for name, runs in expected.items()}
    assert found == expected
    [run] = node.runs("passed")
    assert (run["job_id"], run["labels"]["node_rank"], run["gpus"]) == ("default/llama", "5", 4)
    assert (run["owner"], run["hosts"], round(run["gpu_hours"])) == ("default", ["node-17"], 4)
    assert "NODE FAILURE" not in json.dumps(node.runs("silent"))
    return sum(map(len, expected.values()))


def eviction(name):
    return {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}


def daemon_restart(node):
    """The API's history shows even a pod that has come and gone."""
    node.create("spanning")
    node.wait_known("spanning")
    node.daemon.kill()
    node.create("unseen")
    node.write("unseen", logs.traceback(0, logs.ASSERT))
    node.finish("unseen", 1)
    node.finish("spanning", 3)
    node.create("gone", status("Failed", container(exited(3))))
    node.delete("gone", grace=0)
    node.daemon.start()
    assert node.verdicts("unseen") == [("failed", "scheduler", 1, "cuda.assert")]
    assert node.verdicts("spanning") == node.verdicts("gone") == [EXIT_3]
    return 3


def outage(node):
    """A restarted server has no history, so the watch expires. The daemon is kept out until it has a new token."""
    for name in ("survivor", "vanished"):
        node.create(name)
        node.wait_known(name)
    assert node.daemon.stop() == 0
    assert "Traceback" not in node.daemon.log
    node.finish("survivor", 3)
    node.delete("vanished", grace=0)
    node.cluster.kill()
    (node.folder / "token").write_text("revoked")
    node.daemon.start()
    assert node.daemon.metric("logwatch_sources_unreadable") == 1
    node.cluster.start()
    wait_for(lambda: "HTTP 401" in node.daemon.log)
    node.renew_token()
    assert node.verdicts("survivor") == [EXIT_3]
    assert node.verdicts("vanished") == [("unknown", "log", None, None)]
    assert "listing the pods afresh: HTTP 410" in node.daemon.log
    node.daemon.wait_metric("logwatch_sources_unreadable", 0)
    return 2
