"""Someone else's chart uninstalls cleanly: through the Helm 4 plugin, and through a wrapper chart."""

import contextlib
import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
import yaml
from support.lab import BUSYBOX, eventually
from support.node import BIN, BINARY, NET, PROJECT, conflist
from support.objects import STAND_IN
from support.release import only_helm3, only_helm4

WRAPPER = PROJECT / "examples/charts/wrapper"
K3S_BIN, K3S_NET = "/var/lib/rancher/k3s/data/cni", "/var/lib/rancher/k3s/agent/etc/cni/net.d"
INJECTED = ["--post-renderer", "hosthook", "--post-renderer-args=--recipe=multus"]
HELM4 = Path(os.environ["HOSTHOOK_TOOLS"]) / "k8s/bin/helm"


def run(*command, stdin=""):
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60)


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_DATA_HOME", str(tmp_path / "helm"))  # `plugin install` ignores HELM_PLUGINS.
    monkeypatch.delenv("HELM_PLUGINS", raising=False)
    run(PROJECT / "scripts/packaging/helm-plugin", BINARY, tmp_path / "hosthook").check_returncode()
    run(HELM4, "plugin", "install", tmp_path / "hosthook").check_returncode()


def files_in(bin_dir=BIN, net_dir=NET):
    return [f"{bin_dir}/multus", f"{net_dir}/00-multus.conf", f"{net_dir}/multus.d/multus.kubeconfig"]


def deploy(release, chart, *words, net_dir=NET, into=None):
    """Returns once every node has a config from the newest pod."""
    output = release.helm("upgrade", "--install", release.name, chart, *words)
    lab = release.lab
    lab.kubectl("-n", into or release.namespace, "rollout", "status", "ds/demo-multus-cni", "--timeout=90s")
    for node in lab.nodes:
        config = lab.path(node, f"{net_dir}/00-multus.conf")
        config.unlink(missing_ok=True)
        eventually(config.exists, "the product's config")
    return output


def remove_by_hand(lab):
    for node in lab.nodes:
        for path in files_in():
            lab.path(node, path).unlink()
        for temporary in lab.path(node, NET).rglob("*.new"):
            temporary.unlink()
        lab.path(node, f"{NET}/multus.d").rmdir()


@pytest.fixture
def k3s(lab):
    """Directories where k3s has them. The lab's runtime does not use these."""
    for node in lab.nodes:
        lab.path(node, K3S_BIN).mkdir(parents=True)
        shutil.copytree(lab.path(node, NET), lab.path(node, K3S_NET))
    yield
    for node in lab.nodes:
        shutil.rmtree(lab.path(node, "/var/lib/rancher"))


def assert_k3s_is_clean(lab):
    for node in lab.nodes:
        assert os.listdir(lab.path(node, K3S_BIN)) == []
        assert os.listdir(lab.path(node, K3S_NET)) == ["10-lab.conflist"]


@contextlib.contextmanager
def another_installer(lab):
    """It adds files to the same directories for as long as the block lasts. All must be there after it."""
    written, done = {}, threading.Event()

    def write():
        while not done.wait(0.25):
            number = len(written)
            for node in lab.nodes:
                for path in (f"{BIN}/other-{number}", f"{NET}/90-beside-multus-{number}.conflist"):
                    written[lab.path(node, path)] = text = conflist("bridge", name=f"other-{number}")
                    lab.path(node, f"{NET}/.other").write_text(text)
                    lab.path(node, f"{NET}/.other").replace(lab.path(node, path))

    (thread := threading.Thread(target=write)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    assert written
    for path, text in written.items():
        assert path.read_text() == text
        path.unlink()


def start_older_pod(lab):
    """Returns the runtime's cache file, which shows that the pod got its network through the product."""
    lab.start_pod("older", "node2", terminationGracePeriodSeconds=1)
    assert lab.address_of("older").startswith("10.244.2.")
    [cache] = lab.path("node2", "/var/lib/cni/results").glob("multus-cni-network-*")
    return cache


def assert_pods_come_and_go(lab, cache):
    lab.kubectl("delete", "pod", "older", "--timeout=60s")  # It goes only once its network is released.
    cache.unlink()  # containerd forgets the cache of a network that is gone.
    assert lab.new_pod_address("node2").startswith("10.244.2.")


@only_helm3
def test_without_hosthook_the_files_stay_and_new_pods_fail(lab, release):
    deploy(release, STAND_IN)
    release.uninstall()
    kubeconfig = lab.path("node1", files_in()[2])
    eventually(
        lambda: (
            lab.lab(
                "run", "kubectl", "--kubeconfig", kubeconfig, "get", "--raw", "/api", check=False
            ).returncode
        ),
        "the token to die",
    )
    lab.start_pod("stuck", "node1")
    eventually(lambda: "multus: error: You must be logged in" in lab.kubectl("events"), "the pod to fail")
    assert "podIP" not in lab.get("pod", "stuck")["status"]
    eventually(lambda: not release.get("pods"), "the product's pods to go")
    lab.kubectl("delete", "pod", "stuck")
    remove_by_hand(lab)
    release.assert_nothing_is_left()


@only_helm4
def test_the_plugin_leaves_no_trace_and_spares_another_installer(lab, release, plugin):
    with another_installer(lab):
        deploy(release, STAND_IN, *INJECTED)
        cache = start_older_pod(lab)
        assert "cluster uninstall demo-multus-cni: 3 nodes done" in release.uninstall()
    release.assert_nothing_is_left()
    assert_pods_come_and_go(lab, cache)


@only_helm4
def test_the_plugin_joins_a_running_release_in_k3s_directories_and_another_namespace(
    lab, release, plugin, k3s
):
    settings = ["--set", f"hostCNIBinDir={K3S_BIN},hostCNINetDir={K3S_NET},namespaceOverride=kube-system"]
    deploy(release, STAND_IN, *settings, net_dir=K3S_NET, into="kube-system")
    release.helm("upgrade", release.name, STAND_IN, *settings, *INJECTED)
    assert "pre-delete" in release.helm("get", "hooks", release.name)
    release.helm("upgrade", release.name, STAND_IN, *settings)  # As the manual warns.
    assert "pre-delete" not in release.helm("get", "hooks", release.name)
    deploy(release, STAND_IN, *settings, *INJECTED, net_dir=K3S_NET, into="kube-system")

    assert "3 nodes done" in release.uninstall()
    assert_k3s_is_clean(lab)
    for record in release.discard_what_was_set_aside():
        assert all(path in record for path in files_in(K3S_BIN, K3S_NET))
    release.assert_nothing_is_left()
    ours = ("-n", "kube-system", "get", "pods,jobs,roles,serviceaccounts", "-o", "name")
    eventually(lambda: "demo-multus" not in lab.kubectl(*ours), "our objects to go")


@only_helm3
def test_the_wrapper_takes_over_a_running_release_and_spares_another_installer(lab, release):
    deploy(release, STAND_IN)
    cache = start_older_pod(lab)
    with another_installer(lab):
        deploy(release, WRAPPER)
        assert "cluster uninstall demo: 3 nodes done" in release.uninstall()
    for record in release.discard_what_was_set_aside():
        assert all(path in record for path in files_in())
    release.assert_nothing_is_left()
    assert_pods_come_and_go(lab, cache)


@only_helm3
def test_the_wrapper_calls_no_node_clean_whose_writer_is_in_another_namespace(lab, release):
    deploy(release, WRAPPER, "--set", "multus-cni.namespaceOverride=kube-system", into="kube-system")
    output = release.uninstall()
    assert "3 nodes to look at" in output
    assert "kube-system/demo-multus-cni (the release's, but in another namespace)" in output
    eventually(lambda: "demo-multus" not in lab.kubectl("-n", "kube-system", "get", "pods"), "its pods to go")
    remove_by_hand(lab)
    release.kubectl("delete", "configmap", "-l", "hosthook/role=report")
    release.assert_nothing_is_left()


def test_the_wrapper_finds_k3s_directories(lab, release, k3s):
    settings = f"multus-cni.hostCNIBinDir={K3S_BIN},multus-cni.hostCNINetDir={K3S_NET}"
    deploy(release, WRAPPER, "--set", settings, net_dir=K3S_NET)
    assert "3 nodes done" in release.uninstall()
    assert_k3s_is_clean(lab)
    release.discard_what_was_set_aside()
    release.assert_nothing_is_left()


def test_nothing_is_adopted_while_the_platform_runs_the_same_product(lab, release, helm, request):
    pod = {
        "hostNetwork": True,
        "terminationGracePeriodSeconds": 0,
        "nodeSelector": {"kubernetes.io/hostname": "node1"},
        "containers": [{"name": "main", "image": BUSYBOX}],
        "volumes": [{"name": "cnibin", "hostPath": {"path": BIN}}],
    }
    labels = {"app": "platform"}
    lab.apply(
        {
            "apiVersion": "apps/v1",
            "kind": "DaemonSet",
            "metadata": {"name": "kube-multus-ds", "namespace": "kube-system"},
            "spec": {
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": pod},
            },
        }
    )
    theirs = lab.path("node1", f"{BIN}/multus-shim")
    theirs.write_text("the platform's")
    if helm == "helm3":
        deploy(release, WRAPPER)
    else:
        request.getfixturevalue("plugin")
        deploy(release, STAND_IN, *INJECTED)

    output = release.uninstall()
    assert "3 nodes to look at" in output
    assert (
        "nothing is adopted while the same product runs outside this release, in kube-system/kube-multus-ds"
        in output
    )
    by_hand = ["uninstall", "demo", "--adopt", "--release=demo", "--recipe=multus", "--node=node1"]
    assert "nothing is adopted" in release.hosthook(*by_hand, code=3)["warnings"][0]  # As the notes advise.
    assert theirs.read_text() == "the platform's"
    theirs.unlink()
    lab.kubectl(
        "-n", "kube-system", "delete", "daemonset", "kube-multus-ds"
    )  # It fails if we had deleted it.
    if helm == "helm3":
        remove_by_hand(lab)  # A wrapper records nothing. What the plugin recorded is gone.
    release.kubectl("delete", "configmap", "-l", "hosthook/role=report")
    release.assert_nothing_is_left()


def test_the_plugin_shows_its_errors_and_learns_the_namespace(plugin):
    failed = run(
        HELM4, "template", "demo", STAND_IN, *INJECTED[:2], "--post-renderer-args=--recipe=/no/such.yaml"
    )
    assert failed.returncode != 0
    assert "cannot use the recipe /no/such.yaml" in failed.stderr
    for flags in (["-n", "net"], ["--namespace=net"], ["-nnet"], ["-gn", "net"]):
        objects = yaml.safe_load_all(run(HELM4, "template", STAND_IN, *flags, *INJECTED).stdout)
        [binding] = [each for each in objects if each["kind"] == "ClusterRoleBinding"]
        assert binding["subjects"][0]["namespace"] == "net"
