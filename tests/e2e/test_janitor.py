"""The janitor cleans the nodes that an add-on has left. tests/e2e/by_hand has the slower variants."""

import os
import time

from support.janitor import SETTLING
from support.lab import eventually
from support.node import BIN, NET, STATE
from support.objects import STAND_IN, await_writers, daemon_set, labelled
from support.release import OWN, only_helm3, only_helm4


@only_helm3
def test_an_unchanged_chart_is_cleaned_up_after_and_pods_start_again(lab, release, start_janitor):
    janitor = start_janitor("products={multus}")
    # Its pods are never admitted, so it gives nobody a root worker.
    lab.kubectl("label", "namespace", "kube-public", "pod-security.kubernetes.io/enforce=baseline")
    lab.apply(daemon_set("kube-multus-ds", "kube-public"))
    release.install(STAND_IN, wait=False)
    janitor.await_memory(demo_multus_cni=lab.nodes)
    lab.kubectl("-n", "kube-public", "delete", "daemonset", "kube-multus-ds")
    lab.kubectl("label", "namespace", "kube-public", "pod-security.kubernetes.io/enforce-")
    eventually(
        lambda: all(lab.path(node, f"{NET}/00-multus.conf").exists() for node in lab.nodes), "its config"
    )

    release.uninstall()
    janitor.await_memory()
    assert lab.new_pod_address("node2").startswith("10.244.2.")
    assert janitor.reasons() == {"Cleaned"}
    [identifier] = {name for node in lab.nodes for name in os.listdir(lab.path(node, f"{STATE}/set-aside"))}
    message = janitor.events()[0][1]
    assert f"{release.namespace}/demo-multus-cni" in message
    assert f"hosthook cluster restore {identifier}" in message
    assert all(f"{BIN}/multus" in record for record in release.discard_what_was_set_aside())
    release.assert_nothing_is_left()


@only_helm4
def test_it_prunes_spares_orphaned_pods_and_catches_up_after_its_downtime(lab, release, start_janitor):
    janitor = start_janitor()
    with labelled(lab, "pool=a", *lab.nodes):
        release.install(OWN, "nodeSelector.pool=a")
        janitor.await_memory(demo=lab.nodes)
        lab.kubectl("label", "node", "node3", "pool-")
        eventually(lambda: release.clean_nodes() == ["node3"], "the relabelled node to be clean")
        await_writers(release, ["node1", "node2"])
        janitor.await_memory(demo=["node1", "node2"])

        release.kubectl("delete", "daemonset", "demo", "--cascade=orphan")
        release.kubectl("delete", "pod", "--field-selector=spec.nodeName=node2")
        time.sleep(SETTLING + 4)
        assert release.clean_nodes() == ["node3"]

        janitor.scale(0)
        release.kubectl("delete", "pods", "--all")
        release.kubectl("delete", "controllerrevisions", "--all")
        release.uninstall("--no-hooks")
        janitor.scale(1)
        eventually(lambda: release.clean_nodes() == lab.nodes, "the janitor to catch up")
    janitor.await_memory()
    assert janitor.reasons() == {"Cleaned"}
    release.assert_nothing_is_left()
