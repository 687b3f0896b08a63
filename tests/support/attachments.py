"""Multus's networks, and what it and the runtime cache for a pod."""

import base64
import hashlib
import json
import uuid

NETWORKS = "k8s.v1.cni.cncf.io/networks"
RESULTS, MULTUS = "/var/lib/cni/results", "/var/lib/cni/multus"


def with_ipam(plugin):
    return {"cniVersion": "1.0.0", "name": "extra", "type": "macvlan", "ipam": {"type": plugin}}


def definition(name, config, namespace="apps", **metadata):
    return {
        "apiVersion": "k8s.cni.cncf.io/v1",
        "kind": "NetworkAttachmentDefinition",
        "metadata": {"name": name, "namespace": namespace, **metadata},
        "spec": {"config": json.dumps(config)},
    }


def uid_of(pod):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, pod))


def sandbox_of(pod):
    return hashlib.sha256(pod.encode()).hexdigest()


def encoded(config):
    return base64.b64encode(json.dumps(config).encode()).decode()


def cache_result(node, pod, config, folder=RESULTS, uid=None):
    """As libcni writes it. An empty uid is left out, as by an old runtime."""
    arguments = {
        "K8S_POD_NAMESPACE": "apps",
        "K8S_POD_NAME": pod,
        "K8S_POD_UID": uid_of(pod) if uid is None else uid,
    }
    record = {
        "kind": "cniCacheV1",
        "containerId": sandbox_of(pod),
        "config": encoded(config),
        "networkName": "extra",
        "cniArgs": [pair for pair in arguments.items() if pair[1]],
    }
    return node.write(f"{folder}/extra-{sandbox_of(pod)}-net1", json.dumps(record))


def cache_delegates(node, pod, config):
    """Multus's own file, which does not say whose it is."""
    return node.write(f"{MULTUS}/{sandbox_of(pod)}", json.dumps([{"Bytes": encoded(config)}]))
