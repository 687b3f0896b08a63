"""Network teardown across a cluster, with real Open vSwitch and iptables on each node."""

import json

import pytest
from support.lab import BUSYBOX, eventually
from support.network import start_ovs
from support.node import BIN, NET, conflist
from support.release import OWN, Release, only_helm3, outcomes

DATABASE = "/var/lib/openvswitch/conf.db"


@pytest.fixture
def cluster(lab, request):
    return Release(lab, "helm", f"network-{abs(hash(request.node.name))}")


def shell(lab, node, script):
    return lab.lab("on", node, "sh", "-ec", script).stdout


def boot_ovs(lab, node):
    shell(
        lab,
        node,
        f"mkdir -p /run/openvswitch /var/lib/openvswitch; [ -e {DATABASE} ] || ovsdb-tool create {DATABASE}",
    )
    start_ovs(lambda *words: lab.lab("on", node, *words), "/run/openvswitch", DATABASE)


def stop_ovs(lab, node):
    for name in ("/run/openvswitch/vswitchd", "/run/openvswitch/ovsdb"):
        shell(lab, node, f"ovs-appctl -t {name}.ctl exit; while [ -e {name}.pid ]; do sleep 0.1; done")


def daemon_set(name, namespace, script):
    mounts = [{"name": "net", "mountPath": NET}, {"name": "bin", "mountPath": BIN}]
    pod = {
        "hostNetwork": True,
        "terminationGracePeriodSeconds": 0,
        "containers": [
            {"name": "main", "image": BUSYBOX, "command": ["sh", "-c", script], "volumeMounts": mounts}
        ],
        "volumes": [{"name": mount["name"], "hostPath": {"path": mount["mountPath"]}} for mount in mounts],
    }
    labels = {"app": name}
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    }


def test_contiv_goes_from_every_node_for_good_and_a_failing_node_fails_the_command(lab, cluster):
    for node in lab.nodes:
        boot_ovs(lab, node)
        shell(
            lab,
            node,
            """for bridge in contivVlanBridge contivVxlanBridge br-other; do
                 ovs-vsctl add-br $bridge -- set bridge $bridge datapath_type=netdev
               done
               ovs-vsctl add-port contivVxlanBridge contivh0 -- set interface contivh0 type=internal
               ip link add vport1 type veth peer name vvport1; ovs-vsctl add-port contivVxlanBridge vvport1
               iptables-nft -t nat -N CONTIV-NODEPORT; iptables-nft -t nat -A PREROUTING -j CONTIV-NODEPORT
               iptables-legacy -t nat -N CONTIV-NODEPORT
               mkdir -p /var/contiv/config; echo '{}' >/var/contiv/config/contiv.json""",
        )
    config = json.dumps({"cniVersion": "0.3.1", "name": "contiv-net", "type": "contivk8s"})
    # With no grace period, as Calico's has, it writes on after the API would have dropped its pod.
    writer = f"while :; do touch {BIN}/contivk8s; echo '{config}' >{NET}/1-contiv.conf; sleep 0.05; done"
    lab.apply(
        daemon_set("contiv-netplugin", cluster.namespace, writer),
        daemon_set("contiv-netmaster", cluster.namespace, "sleep inf"),
    )
    for node in lab.nodes:
        eventually(lab.path(node, f"{NET}/1-contiv.conf").exists, "Contiv's config")
    shell(lab, "node2", "mount --bind /bin/false /usr/sbin/xtables-legacy-multi")
    shell(lab, "node3", "ln -sf /bin/false /usr/sbin/iptables-nft-restore")

    report = cluster.hosthook("uninstall", "contiv", "--adopt", code=1)
    assert outcomes(report) == {"node1": "done", "node2": "attention", "node3": "failed"}
    assert "iptables-legacy-save exited with 1" in report["nodes"][1]["objects"][0]["reason"]
    assert cluster.get("daemonsets") == []

    shell(lab, "node2", "umount /usr/sbin/xtables-legacy-multi")
    shell(lab, "node3", "ln -sf xtables-nft-multi /usr/sbin/iptables-nft-restore")
    assert set(outcomes(cluster.hosthook("uninstall", "contiv", "--adopt")).values()) == {"done"}
    for node in lab.nodes:
        stop_ovs(lab, node)
        boot_ovs(lab, node)
        assert shell(lab, node, "ovs-vsctl list-br; ovs-vsctl del-br br-other") == "br-other\n"
        left = shell(
            lab, node, "ip link; iptables-nft-save; iptables-legacy-save; find /var -maxdepth 1"
        ).lower()
        assert "contiv" not in left
        assert "vport" not in left
        stop_ovs(lab, node)
        shell(lab, node, "rm -r /var/lib/hosthook/* /var/lib/openvswitch")
    cluster.assert_nothing_is_left()


def test_an_earlier_runs_record_adopts_nothing_from_a_product_that_has_come_back(lab, cluster):
    binary = lab.path("node1", f"{BIN}/sriov")
    cluster.hosthook("uninstall", "sriov", "--adopt", "--node=node1")
    binary.touch()
    lab.apply(daemon_set("kube-sriov-cni-ds", "kube-system", "sleep inf"))
    assert outcomes(cluster.hosthook("uninstall", "sriov", "--node=node1", code=3)) == {"node1": "attention"}
    binary.unlink()
    lab.kubectl("-n", "kube-system", "delete", "daemonset", "kube-sriov-cni-ds")
    cluster.kubectl("delete", "configmap", "-l", "hosthook/role=report")
    cluster.assert_nothing_is_left()


def test_calicos_condition_goes_once_the_node_is_clean_and_another_stays(lab, cluster):
    def set_condition(node, **keys):
        patch = {"status": {"conditions": [{"type": "NetworkUnavailable", **keys}]}}
        lab.kubectl("patch", "node", node, "--subresource=status", "--patch", json.dumps(patch))

    def reason(node):
        conditions = lab.get("node", node)["status"]["conditions"]
        return {each["type"]: each["reason"] for each in conditions}.get("NetworkUnavailable")

    for node, why in zip(lab.nodes, ["CalicoIsDown", "NoRouteCreated", "CalicoIsDown"], strict=True):
        set_condition(node, status="True", reason=why)
    holder = lab.path("node3", f"{NET}/90-theirs.conflist")
    holder.write_text(conflist("calico"))
    lab.path("node3", f"{BIN}/calico").touch()

    cluster.hosthook("uninstall", "calico", "--adopt", code=3)
    assert [reason(node) for node in lab.nodes] == [None, "NoRouteCreated", "CalicoIsDown"]
    holder.unlink()
    cluster.hosthook("uninstall", "calico", "--adopt")
    assert reason("node3") is None

    set_condition("node2", **{"$patch": "delete"})
    shell(lab, "node3", "rm -r /var/lib/hosthook/*")
    cluster.assert_nothing_is_left()


@only_helm3
def test_helm_uninstall_removes_the_network_that_a_charts_recipe_names(release, lab, tmp_path):
    conditions = [{"type": "DemoDown", "reason": "Stopped"}]
    values = tmp_path / "values.json"
    network = {"links": ["demo#"], "conditions": conditions, "annotations": ["demo.example/*", "vo*"]}
    selector = {"kubernetes.io/hostname": "node1"}
    values.write_text(json.dumps({"nodeSelector": selector, "hosthook": {"recipe": {"network": network}}}))
    release.helm("install", release.name, OWN, "--values", values)
    release.await_rollout()
    lab.kubectl("annotate", "node", "node1", "demo.example/state=DemoDown")
    lab.kubectl("annotate", "node", "node2", "demo.example/state=AnotherPools")
    patch = json.dumps({"status": {"conditions": [conditions[0] | {"status": "True"}]}})
    shell(lab, "node1", "ip link add demo0 type bridge")
    lab.kubectl("patch", "node", "node1", "--subresource=status", "--patch", patch)

    release.uninstall()
    assert "demo0" not in shell(lab, "node1", "ip link")
    assert lab.get("node", "node2")["metadata"]["annotations"]["demo.example/state"] == "AnotherPools"
    lab.kubectl("annotate", "node", "node2", "demo.example/state-")
    nodes = lab.kubectl("get", "nodes", "-o", "json")
    assert ("DemoDown" in nodes, "volumes.kubernetes.io/" in nodes) == (False, True)
    release.assert_nothing_is_left()
