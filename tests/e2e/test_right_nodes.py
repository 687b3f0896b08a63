"""A cleanup reaches the nodes that the add-on was on, and no other node gets in its way."""

import os

from support.lab import BUSYBOX, eventually
from support.node import BIN, NET
from support.objects import await_writers, labelled, node_without_kubelet, present
from support.release import OWN, only_helm3, outcomes

FARGATE = {"eks.amazonaws.com/compute-type": "fargate", "pool": "a"}


def reasons(report, node):
    [row] = [row for row in report["nodes"] if row["name"] == node]
    return "; ".join(line["reason"] for line in row["paths"] + row["objects"])


@only_helm3
def test_nodes_that_the_add_on_never_ran_on_block_nothing_even_when_strict(lab, release):
    fargate = node_without_kubelet("a-fargate", **FARGATE)
    with labelled(lab, "pool=a", "node2", "node3"), present(lab, fargate):
        release.install(OWN, "nodeSelector.pool=a", "hosthook.strict=true", wait=False)
        eventually(lambda: all(lab.path(node, f"{BIN}/ptp").exists() for node in lab.nodes[1:]), "the files")
        with present(lab, node_without_kubelet("a-hollow")):
            output = release.uninstall()
        assert "3 nodes done, 1 node skipped" in output
        assert "a-hollow" in output
        assert "a-fargate" not in output
        assert f"The DaemonSet {release.namespace}/demo was deleted." in output
    for pod in release.get("pods"):  # No kubelet will confirm its end.
        release.kubectl("delete", "pod", pod["metadata"]["name"], "--force", "--ignore-not-found")
    release.assert_nothing_is_left()


@only_helm3
def test_a_node_without_a_kubelet_is_no_canary_once_the_daemon_set_is_gone(lab, release):
    release.install(OWN)
    release.uninstall("--no-hooks")
    eventually(lambda: not release.get("pods"), "its pods to go")
    with present(lab, node_without_kubelet("a-hollow")):
        timed_out = release.hosthook(
            "uninstall", "demo", "--dry-run", "--node=a-hollow", "--timeout=6", code=3
        )
        assert outcomes(timed_out) == {"a-hollow": "unknown"}
        report = release.hosthook("uninstall", "demo", "--node-timeout=8", "--no-probe")
    assert outcomes(report) == {"a-hollow": "skipped"} | dict.fromkeys(lab.nodes, "done")
    release.assert_nothing_is_left()


@only_helm3
def test_the_canary_is_a_node_where_the_add_on_runs(lab, release):
    with labelled(lab, "pool=a", "node3"):
        release.install(OWN, "nodeSelector.pool=a")
        report = release.hosthook("uninstall", "demo", "--image=localhost/absent:1", code=1)
        assert outcomes(report) == {"node1": "untouched", "node2": "untouched", "node3": "failed"}
        # Its pod has gone by now, but the record knows that it was selected.
        report = release.hosthook("uninstall", "demo", "--image=localhost/absent:1", code=1)
        assert outcomes(report)["node3"] == "failed"
        release.uninstall()
    release.assert_nothing_is_left()


def fill(lab, node):
    """A pod that asks for all the node's processors."""
    cpu = {"cpu": lab.get("node", node)["status"]["allocatable"]["cpu"]}
    container = {"name": "main", "image": BUSYBOX, "resources": {"requests": cpu}}
    lab.start_pod("filler", node, containers=[container])
    lab.address_of("filler")


def sidecar_for_deferred_pods():
    """The API server's own mutating admission, in a mesh's place."""
    group = "admissionregistration.k8s.io/v1beta1"
    sidecar = f'Object.spec.containers{{name: "mesh", image: "{BUSYBOX}"}}'
    change = {"expression": f"Object{{spec: Object.spec{{containers: [{sidecar}]}}}}"}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    policy = {
        "matchConstraints": {
            "resourceRules": [rule],
            "objectSelector": {"matchLabels": {"hosthook/role": "deferred"}},
        },
        "reinvocationPolicy": "Never",
        "mutations": [{"patchType": "ApplyConfiguration", "applyConfiguration": change}],
    }
    specs = {"MutatingAdmissionPolicy": policy, "MutatingAdmissionPolicyBinding": {"policyName": "mesh"}}
    return [
        {"apiVersion": group, "kind": kind, "metadata": {"name": "mesh"}, "spec": spec}
        for kind, spec in specs.items()
    ]


@only_helm3
def test_on_a_full_node_the_pending_pod_goes_and_the_deferred_job_ends_despite_a_sidecar(lab, release):
    limits = {
        "apiVersion": "v1",
        "kind": "LimitRange",
        "metadata": {"name": "requests", "namespace": release.namespace},
        "spec": {"limits": [{"type": "Container", "defaultRequest": {"cpu": "10m"}}]},
    }
    with present(lab, limits, *sidecar_for_deferred_pods()):
        fill(lab, "node1")
        release.install(OWN, wait=False)
        eventually(lambda: release.clean_nodes() == ["node1"], "the files on the other nodes")
        assert len(release.get("pods", "--field-selector=spec.nodeName=")) == 1

        report = release.hosthook("uninstall", "demo", code=3)
        assert outcomes(report) == {"node1": "deferred", "node2": "done", "node3": "done"}
        assert "cpu" in report["nodes"][0]["detail"]
        assert release.get("pods", "-l", "app=demo") == []
        pods = eventually(lambda: release.get("pods", "-l", "hosthook/role=deferred"), "the Job's pod")
        assert "mesh" in [container["name"] for container in pods[0]["spec"]["containers"]]

        lab.delete_pod("filler", "node1")
        eventually(
            lambda: outcomes(release.hosthook("deferred", code=(0, 3))) == {"node1": "done"}, "the Job", 90
        )
    release.uninstall("--no-hooks")
    release.assert_nothing_is_left()


@only_helm3
def test_status_names_the_nodes_that_a_selector_drops_and_prune_cleans_those_alone(lab, release):
    release.install(OWN)
    [[hash_before]] = {
        tuple(each["recipeHash"] for each in row["installations"])
        for row in release.hosthook("status")["nodes"]
    }
    assert release.hosthook("prune", "demo")["nodes"] == []

    with labelled(lab, "pool=a", "node1"):
        release.install(OWN, "nodeSelector.pool=a", "hosthook.recipe.chain[0].type=tuning", wait=False)
        await_writers(release, ["node1"])
        writers = release.writers()
        report = release.hosthook("status", "demo", code=3)
        assert outcomes(report) == {"node1": "done", "node2": "attention", "node3": "attention"}
        assert "no longer selects this node" in reasons(report, "node2")
        assert [row["installations"][0]["recipeHash"] == hash_before for row in report["nodes"]] == [
            False,
            True,
            True,
        ]
        assert f"hosthook cluster prune demo --namespace {release.namespace}" in report["next"][0]["command"]

        report = release.hosthook("uninstall", "demo", "--node=node3")
        assert (release.clean_nodes(), "deletedDaemonSets" in report) == (["node3"], False)

        lab.kubectl("taint", "node", "node2", "repair=yes:NoSchedule")  # The example tolerates every taint.
        assert outcomes(release.hosthook("prune", "demo", "--dry-run")) == {
            "node2": "planned",
            "node3": "planned",
        }
        assert release.clean_nodes() == ["node3"]
        assert outcomes(release.hosthook("prune", "demo")) == {"node2": "done", "node3": "done"}
        lab.kubectl("taint", "node", "node2", "repair-")
        assert (release.clean_nodes(), release.writers()) == (["node2", "node3"], writers)
        assert lab.new_pod_address("node2").startswith("10.244.2.")
        assert release.get("configmaps", "-l", "hosthook/role") == []

        release.uninstall()
    release.assert_nothing_is_left()


@only_helm3
def test_a_dry_run_lists_each_nodes_loss_and_status_sees_an_unread_dir_and_a_lost_daemon_set(lab, release):
    release.install(OWN, "hosthook.hostCNINetDir=/etc/cni/other.d")
    report = release.hosthook("status", "demo", "--node=node1", code=3)
    assert f"runtime reads {NET} instead" in reasons(report, "node1")

    writers = release.writers()
    report = release.hosthook("uninstall", "demo", "--dry-run")
    assert report["warnings"] == [f"the DaemonSet {release.namespace}/demo would be deleted"]
    for row in report["nodes"]:
        lost = {line["path"] for line in row["paths"] if line["verdict"] == "removed"}
        assert (row["outcome"], lost >= {f"{BIN}/ptp", "/etc/cni/other.d/05-own.conflist"}) == (
            "planned",
            True,
        )
    assert (release.clean_nodes(), release.writers()) == ([], writers)

    release.uninstall("--no-hooks")
    eventually(lambda: not release.get("pods"), "its pods to go")
    report = release.hosthook("status", code=3)
    assert "its DaemonSet is gone" in reasons(report, "node1")
    release.hosthook("prune", "demo", code=2)
    release.hosthook(*report["next"][0]["command"].split()[2:])
    for node in lab.nodes:
        os.rmdir(lab.path(node, "/etc/cni/other.d"))
    release.assert_nothing_is_left()
