"""Repairing real nodes on which pods really fail."""

import json
import os
import re
import socket
import time
from contextlib import chdir

import pytest
from support.lab import BUSYBOX, eventually
from support.manual import block, following, section
from support.node import BIN, NET, PROJECT, conflist
from support.release import Release, outcomes

CONFIG, KUBECONFIG = f"{NET}/00-multus.conflist", f"{NET}/multus.d/multus.kubeconfig"
# It stands for Multus: it fails a pod, as that does once its token is dead.
PLUGIN = (
    '#!/bin/sh\n[ "$CNI_COMMAND" != ADD ] || { echo \'{"code": 999, "msg": "Unauthorized"}\'; exit 1; }\n'
)


@pytest.fixture
def cluster(lab, request):
    return Release(lab, "helm", f"doctor-{abs(hash(request.node.name))}")


def leave_multus(lab, token, binary=True):
    kubeconfig = json.loads((lab.home / "kubeconfig").read_text())
    kubeconfig["users"][0]["user"]["token"] = token
    for node in lab.nodes:
        lab.path(node, KUBECONFIG).parent.mkdir()
        lab.path(node, KUBECONFIG).write_text(json.dumps(kubeconfig))
        if binary:
            lab.path(node, f"{BIN}/multus").write_text(PLUGIN)
            lab.path(node, f"{BIN}/multus").chmod(0o755)
        lab.path(node, CONFIG).write_text(conflist({"type": "multus", "kubeconfig": KUBECONFIG}))


def start_stuck_pods(lab, cause):
    for node in lab.nodes:
        lab.start_pod(f"stuck-{node}", node)
    for node in lab.nodes:
        eventually(
            lambda node=node: cause in lab.kubectl("events", "--for", f"pod/stuck-{node}"), "a failing pod"
        )


def assert_stuck_pods_start(lab):
    for number, node in enumerate(lab.nodes, 1):
        assert lab.address_of(f"stuck-{node}").startswith(f"10.244.{number}.")
        lab.delete_pod(f"stuck-{node}", node)


def as_the_manual_says(lab, containing, name="doctor-fix", identifier=""):
    lines = block("guides/pods-do-not-start.md", "sh", containing).replace("doctor-fix", name)
    folder = PROJECT / "manifests/kubernetes"
    return lab.lab("run", "env", "-C", folder, f"id={identifier}", "bash", "-ec", lines).stdout


def clear_up(lab, cluster):
    cluster.hosthook("uninstall", "multus", "--adopt")
    for identifier in os.listdir(lab.path("node1", "/var/lib/hosthook/set-aside")):
        cluster.hosthook("restore", identifier, "--discard")
    cluster.assert_nothing_is_left()


def test_with_only_kubectl_a_dead_credential_is_seen_and_fixed(lab, cluster):
    leave_multus(lab, cluster.kubectl("create", "token", "default").strip())
    assert set(outcomes(cluster.hosthook("doctor", "--no-probe")).values()) == {"done"}
    for node in lab.nodes:
        text = lab.path(node, KUBECONFIG).read_text()
        lab.path(node, KUBECONFIG).write_text(text.replace('"token": "', '"token": "dead'))
    start_stuck_pods(lab, "Unauthorized")

    log = as_the_manual_says(lab, "apply -f doctor", "doctor")
    assert "New pods cannot start on any of the 3 nodes." in log
    assert len(re.findall(f"stale .* rejects the credential in {KUBECONFIG}", log)) == 3
    log = as_the_manual_says(lab, "apply -f doctor")
    assert "cluster doctor: 3 nodes done" in log
    assert_stuck_pods_start(lab)
    as_the_manual_says(lab, "restore", identifier=re.search(r"cluster restore (\S+)", log).group(1))
    assert all(lab.path(node, CONFIG).exists() for node in lab.nodes)
    clear_up(lab, cluster)


@pytest.mark.oldest_runtime
def test_a_missing_binary_is_fixed_by_one_command_which_can_be_undone(lab, cluster):
    leave_multus(lab, "unused", binary=False)
    for node in lab.nodes:
        lab.path(node, CONFIG).write_text(conflist("multus"))
    hurt = {node: lab.cni_dirs(node) for node in lab.nodes}
    start_stuck_pods(lab, "failed to find plugin")
    with following(section("pods-do-not-start.md", "Find the cause, and repair it"), lab.shell) as reader:
        reader.type("cluster doctor", code=3)
        reader.type("cluster doctor --fix")
        assert_stuck_pods_start(lab)
        reader.type("cluster restore")
    assert {node: lab.cni_dirs(node) for node in lab.nodes} == hurt

    # Adopting the product also stops its DaemonSet, in whichever namespace.
    pod = {
        "hostNetwork": True,
        "terminationGracePeriodSeconds": 1,
        "containers": [{"name": "main", "image": BUSYBOX}],
        "volumes": [{"name": "cni", "hostPath": {"path": NET}}],
    }
    spec = {
        "selector": {"matchLabels": {"app": "m"}},
        "template": {"metadata": {"labels": {"app": "m"}}, "spec": pod},
    }
    metadata = {"name": "kube-multus-ds", "namespace": "kube-system"}
    lab.apply({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata, "spec": spec})
    lab.kubectl("-n", "kube-system", "rollout", "status", "daemonset/kube-multus-ds")
    clear_up(lab, cluster)
    assert lab.get("-n", "kube-system", "daemonsets,pods,controllerrevisions", "-l", "app=m")["items"] == []


@pytest.mark.oldest_runtime
def test_what_containerd_says_of_its_directories_wins_over_its_files(lab):
    config = "/etc/containerd/config.toml"
    text = lab.lab("on", "node1", "cat", config).stdout
    lab.lab(
        "on",
        "node1",
        "tee",
        config,
        stdin="version = 2\n[plugins.'io.containerd.grpc.v1.cri'.cni]\nconf_dir = '/later'",
    )
    report = lab.hosthook("node1", "doctor")
    lab.lab("on", "node1", "tee", config, stdin=text)
    assert {"name": "cni-net-dir", "value": NET, "source": "containerd itself"} in report["settings"]


def test_a_kubelet_stops_dialling_a_dead_socket(lab, cluster):
    with chdir(lab.path("node2", "/var/lib/kubelet/plugins_registry")), socket.socket(socket.AF_UNIX) as dead:
        dead.bind("gone-reg.sock")

    def attempts():
        return lab.path("node2", "/var/log/kubelet.log").read_text().count("gone-reg.sock")

    first = eventually(attempts, "the kubelet to dial it")
    eventually(lambda: attempts() > first, "the kubelet to try again")
    assert "1 path removed" in cluster.hosthook("doctor", "--fix", "--node", "node2")["nodes"][0]["detail"]

    def has_stopped():
        before = attempts()
        time.sleep(12)  # Longer than one dial and the pause after it.
        return attempts() == before

    eventually(has_stopped, "the kubelet to stop", 30)
