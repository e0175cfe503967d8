"""Pods and the statuses that a kubelet would give them, as the API's JSON."""

import time

GPUS = {"limits": {"nvidia.com/gpu": "4"}}
LOST = {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown", "startedAt": None, "finishedAt": None}}


def stamp(seconds_ago=0):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds_ago))


def pod(name, labels=None, node="node-17", **spec):
    containers = [{"name": "proxy", "image": "proxy"}, {"name": "main", "image": "trainer", "resources": GPUS}]
    return {
        "metadata": {"name": name, "labels": labels or {}},
        "spec": {"nodeName": node, "restartPolicy": "Never", "containers": containers} | spec,
    }


def running():
    return {"running": {"startedAt": stamp(3600)}}


def waiting(reason, message=""):
    return {"waiting": {"reason": reason, "message": message}}


def exited(code, reason=None, ago=0, **more):
    reason = reason or ("Error" if code else "Completed")
    return {
        "terminated": {"exitCode": code, "reason": reason, "startedAt": stamp(3600), "finishedAt": stamp(ago), **more}
    }


def container(state, last=None, restarts=0, name="main", **more):
    fixed = {"image": "trainer", "imageID": "", "ready": False}
    return {"name": name, "state": state, "lastState": last or {}, "restartCount": restarts, **fixed, **more}


def status(phase, *containers, **more):
    return {"phase": phase, "containerStatuses": list(containers), **more}


def disruption(reason, ago=0):
    return {"type": "DisruptionTarget", "status": "True", "reason": reason, "lastTransitionTime": stamp(ago)}
