"""Kubernetes objects that the cluster tests put on the lab for a while."""

import contextlib
import json
import subprocess

import yaml

from support.lab import BUSYBOX, eventually
from support.node import BIN, BINARY, NET, PROJECT

STAND_IN = PROJECT / "examples/charts/stand-in"


def daemon_set(name, namespace, command=("sleep", "inf"), metadata=None, **pod):
    """Somebody else's, with both CNI directories mounted below /host."""
    labels = {"app": name}
    volumes = {"cni-bin": BIN, "cni-net": NET}
    mounts = [{"name": volume, "mountPath": f"/host{path}"} for volume, path in volumes.items()]
    spec = {
        "hostNetwork": True,
        "terminationGracePeriodSeconds": 1,
        "containers": [{"name": "main", "image": BUSYBOX, "command": list(command), "volumeMounts": mounts}],
        "volumes": [{"name": volume, "hostPath": {"path": path}} for volume, path in volumes.items()],
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": name, "namespace": namespace, **(metadata or {})},
        "spec": {
            "selector": {"matchLabels": labels},
            "updateStrategy": {"rollingUpdate": {"maxUnavailable": "100%"}},
            "template": {"metadata": {"labels": labels}, "spec": spec | pod},
        },
    }


def keeps_writing(path, program="own"):
    """A command that also names a product's program, by which hosthook may know that product."""
    return ["sh", "-c", f"while :; do echo theirs >/host{path}; sleep 1; done # /{program} "]


def injected(objects, *flags):
    text = yaml.safe_dump_all(objects)
    done = subprocess.run([BINARY, "inject", *flags], input=text, capture_output=True, text=True, check=True)
    return list(yaml.safe_load_all(done.stdout))


def roll_out(lab, *objects):
    lab.apply(*objects)
    for each in objects:
        if each["kind"] == "DaemonSet":
            where = each["metadata"]
            lab.kubectl("-n", where["namespace"], "rollout", "status", f"ds/{where['name']}", "--timeout=90s")


@contextlib.contextmanager
def present(lab, *objects):
    lab.apply(*objects)
    yield
    listing = {"apiVersion": "v1", "kind": "List", "items": objects}
    lab.kubectl("delete", "--ignore-not-found", "-f", "-", stdin=json.dumps(listing))


def node_without_kubelet(name, **labels):
    """It is Ready until the controller misses its heartbeat."""
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {"conditions": [{"type": "Ready", "status": "True"}], "capacity": room},
    }


@contextlib.contextmanager
def labelled(lab, label, *nodes):
    lab.kubectl("label", "node", *nodes, label)
    yield
    lab.kubectl("label", "node", "--all", f"{label.split('=')[0]}-")


def await_writers(release, nodes):
    eventually(lambda: sorted(release.writers()) == nodes, f"pods on just {nodes}")
    release.await_rollout()
