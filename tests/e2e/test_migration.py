"""The guide to another CNI, as it is written. Scripts stand in for the products, and make what those make."""

import re
import shutil

import yaml
from support.lab import BUSYBOX, eventually
from support.manual import following, section
from support.node import BIN, NET, STATE, conflist
from support.release import Release

GUIDE = "move-to-another-cni.md"
ANNOTATION = "flannel.alpha.coreos.com/public-ip"

# It turns its config into one for `bridge`, and keeps that for the pod's deletion.
FLANNEL_PLUGIN = """#!/bin/sh
[ "$CNI_COMMAND" != VERSION ] || exec /opt/cni/bin/bridge
kept=/var/lib/cni/flannel/$CNI_CONTAINERID
if [ "$CNI_COMMAND" = ADD ]; then
  . /run/flannel/subnet.env && mkdir -p /var/lib/cni/flannel
  jq --arg subnet "$FLANNEL_SUBNET" '{cniVersion, name, type: "bridge", isDefaultGateway: true,
    ipam: {type: "host-local", subnet: $subnet}}' >"$kept"
fi
[ ! -e "$kept" ] || exec /opt/cni/bin/bridge <"$kept"
"""

# $n is the node's number, and $others has those of the other nodes.
FLANNEL = """
ip link add flannel.1 address 02:00:00:00:01:0$n type vxlan id 1 dev eth0 dstport 8472 nolearning
ip address add 10.244.$n.0/32 dev flannel.1; ip link set flannel.1 up
for m in $others; do
  ip route add 10.244.$m.0/24 via 10.244.$m.0 dev flannel.1 onlink
  ip neighbour add 10.244.$m.0 lladdr 02:00:00:00:01:0$m dev flannel.1
  bridge fdb add 02:00:00:00:01:0$m dev flannel.1 dst 10.200.0.1$m
done
iptables -N FLANNEL-FWD; iptables -A FORWARD -j FLANNEL-FWD
mkdir -p /run/flannel; echo FLANNEL_SUBNET=10.244.$n.0/24 >/run/flannel/subnet.env
"""
KUBE_ROUTER = """
for m in $others; do ip route add 10.244.$m.0/24 via 10.200.0.1$m proto 17; done
ip rule add from 10.244.$n.0/24 lookup 77
ipset create kube-router-pod-subnets hash:net; ipset add kube-router-pod-subnets 10.244.0.0/16
iptables -N KUBE-ROUTER-FORWARD; iptables -A FORWARD -j KUBE-ROUTER-FORWARD
iptables -A FORWARD -i kube-bridge -j ACCEPT
iptables -t nat -A POSTROUTING -m set --match-set kube-router-pod-subnets src \
  -m set ! --match-set kube-router-pod-subnets dst -j MASQUERADE
"""
PLAIN = "for m in $others; do ip route add 10.245.$m.0/24 via 10.200.0.1$m proto 99; done"


def bridge_config(name, bridge, prefix):
    ipam = {"type": "host-local", "subnet": f"{prefix}.$n.0/24"}
    return conflist({"type": "bridge", "bridge": bridge, "isDefaultGateway": True, "ipam": ipam}, name=name)


def daemon_set(name, namespace, pod):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": {"terminationGracePeriodSeconds": 1, **pod}}
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    }


def product(name, script, file, config):
    script = f"""export PATH=/usr/sbin:/usr/bin; n=$(hostname | tr -dc 0-9); others=$(seq 3 | grep -v $n)
        {script}
        cat >{NET}/.new <<END\n{config}END
        mv {NET}/.new {NET}/{file}; exec sleep inf"""
    container = {
        "name": "main",
        "image": BUSYBOX,
        "command": ["chroot", "/host", "/bin/sh", "-ec", script],
        "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}},
        "volumeMounts": [{"name": "host", "mountPath": "/host"}],
    }
    pod = {
        "hostNetwork": True,
        "tolerations": [{"operator": "Exists"}],
        "containers": [container],
        "volumes": [{"name": "host", "hostPath": {"path": "/"}}],
    }
    return daemon_set(name, "kube-system", pod)


def on_each(lab, script):
    return [lab.lab("on", node, "sh", "-ec", script).stdout for node in lab.nodes]


def state(lab):
    script = """ls /sys/class/net | grep -v veth; ip route; ip rule; ipset list -n
        iptables-save | grep -E '^-A|^:\\S+ - ' || true
        cd /var/lib; ls -d /run/flannel cni/flannel cni/*/cbr0* cni/*/mynet* 2>/dev/null || true"""
    return on_each(lab, script), [node["metadata"]["annotations"] for node in lab.get("nodes")["items"]]


def await_ports(lab, count):
    """A probe pod's sandbox may outlive the command that started it."""
    script = "ip -oneline link show type bridge_slave | wc -l"
    eventually(
        lambda: {int(text) for text in on_each(lab, script)} == {count}, f"{count} pods on each bridge"
    )


def assert_pods_reach_each_other(cluster, prefix):
    def running():
        pods = [pod for pod in cluster.get("pods") if pod["status"]["phase"] == "Running"]
        return len(pods) == len(cluster.lab.nodes) and pods

    first, *others = pods = eventually(running, "a pod on each node", 120)
    assert [pod["status"]["podIP"].rsplit(".", 2)[0] for pod in pods] == [prefix] * len(pods)
    for pod in others:
        ping = ["ping", "-c1", "-w20", pod["status"]["podIP"]]
        cluster.kubectl("exec", first["metadata"]["name"], "--", *ping)
    return [pod["metadata"]["name"] for pod in pods]


def follow_the_guide(lab, folder, text, new, pods):
    await_ports(lab, 1)
    (folder / "kube-router.yaml").write_text(yaml.safe_dump(new))
    with following(text, lambda line: lab.shell(line, folder)) as reader:
        reader.type("--dry-run")
        report = reader.type("cluster uninstall", code=3)
        assert [pod for pod in pods if pod not in report] == []
        reader.type("kubectl apply")
        reader.type("kubectl delete pods")
        assert reader.left[0][0] in report
        reader.type("cluster uninstall")
        reader.type("cluster doctor")


def guide_for(old):
    """Its commands for another network, without the output that it shows for Flannel."""
    commands = re.findall(r"^\$ .*\n", section(GUIDE), re.M)
    return f"```console\n{''.join(commands).replace('flannel', old)}```"


def assert_annotations_stay_with_a_warning_if_rbac_forbids(cluster, folder):
    """A chart of release 0.1.0 gives its hook no right to change a Node."""
    lab, kubeconfig = cluster.lab, yaml.safe_load((cluster.lab.home / "kubeconfig").read_text())
    kubeconfig["users"][0]["user"]["as"] = "limited"
    (folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    resources = "--resource=nodes,pods,configmaps,jobs,daemonsets"
    lab.kubectl("create", "clusterrole", "limited", "--verb=*", resources)
    lab.kubectl("create", "clusterrolebinding", "limited", "--clusterrole=limited", "--user=limited")
    report = cluster.hosthook(
        "uninstall", "flannel", "--adopt", "--no-probe", "--kubeconfig", folder / "kubeconfig"
    )
    assert [each for each in report["warnings"] if each.endswith(f"stay on the nodes: {ANNOTATION}")]
    lab.kubectl("delete", "clusterrole,clusterrolebinding", "limited")


def test_from_flannel_to_kube_router_to_a_plain_bridge(lab, tmp_path):
    cluster = Release(lab, "helm", "migration")
    on_each(lab, "ip link delete cni0 2>/dev/null || true")  # The lab's next pod makes it again.
    before = state(lab)
    on_each(lab, f"mv {NET}/10-lab.conflist /etc/cni/lab")
    for node in lab.nodes:
        lab.path(node, f"{BIN}/flannel").write_text(FLANNEL_PLUGIN)
        lab.path(node, f"{BIN}/flannel").chmod(0o755)
    lab.kubectl("annotate", "nodes", "--all", f"{ANNOTATION}=192.0.2.1", f"{ANNOTATION}-overwrite=192.0.2.1")
    assert_annotations_stay_with_a_warning_if_rbac_forbids(cluster, tmp_path)
    lab.apply(product("kube-flannel-ds", FLANNEL, "10-flannel.conflist", conflist("flannel", name="cbr0")))
    for node in lab.nodes:
        eventually(lab.path(node, f"{NET}/10-flannel.conflist").exists, "Flannel's config")
    lab.apply(daemon_set("web", cluster.namespace, {"containers": [{"name": "main", "image": BUSYBOX}]}))
    pods = assert_pods_reach_each_other(cluster, "10.244")

    config = bridge_config("mynet", "kube-bridge", "10.244")
    new = product("kube-router", KUBE_ROUTER, "10-kuberouter.conflist", config)
    follow_the_guide(lab, tmp_path, section(GUIDE), new, pods)
    pods = assert_pods_reach_each_other(cluster, "10.244")
    assert state(lab)[1] == [each | {f"{ANNOTATION}-overwrite": "192.0.2.1"} for each in before[1]]

    new = product("plain", PLAIN, "10-plain.conflist", bridge_config("plain", "cni0", "10.245"))
    follow_the_guide(lab, tmp_path, guide_for("kube-router"), new, pods)
    assert_pods_reach_each_other(cluster, "10.245")

    cluster.kubectl("delete", "daemonset", "web", "--cascade=foreground")
    await_ports(lab, 0)
    lab.kubectl("-n", "kube-system", "delete", "daemonset", "plain", "--cascade=foreground")
    lab.kubectl("annotate", "nodes", "--all", f"{ANNOTATION}-overwrite-")
    on_each(
        lab,
        f"""ip link delete cni0; ip route flush proto 99; rm -r {BIN}/flannel /var/lib/cni/networks/plain
        mv /etc/cni/lab {NET}/10-lab.conflist; rm {NET}/10-plain.conflist""",
    )
    for node in lab.nodes:
        shutil.rmtree(lab.path(node, STATE))
        lab.await_ready(node)
    assert state(lab) == before
    cluster.assert_nothing_is_left()
