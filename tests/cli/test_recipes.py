"""The built-in recipes."""

import json
import subprocess

import pytest
import yaml
from support.node import BIN, BINARY, NET, PROJECT, conflist, schema, script

SHARED = [*json.loads((PROJECT / "manifests/plugins.json").read_text())["reference"], "flannel", "LICENSE"]
SITE = f"{NET}/50-site.conflist"

# What each leaves in the bin dir, what its config is called and calls, and its other files in the net dir.
PRODUCTS = {
    "multus": (
        ["multus", "multus-shim", "passthru", "_multus12"],
        "00-multus.conflist",
        "multus-shim",
        ["multus.d/multus.kubeconfig", "00-multus.conf.new"],
    ),
    "whereabouts": (
        ["whereabouts"],
        None,
        None,
        ["whereabouts.d/whereabouts.conf", "whereabouts.d/nodename"],
    ),
    "sriov": (["sriov"], None, None, []),
    "flannel": ([], "10-flannel.conflist", "flannel", [".10-flannel.conflist.tmp7"]),
    "calico": (
        ["calico", "calico-ipam"],
        "10-calico.conflist",
        "calico",
        ["calico-kubeconfig", "calico-tls/etcd-ca"],
    ),
    "cilium": (["cilium-cni", "cilium-mount"], "05-cilium.conflist", "cilium-cni", []),
    "istio-cni": (["istio-cni"], "02-istio-cni.conflist", "istio-cni", ["ZZZ-istio-cni-kubeconfig"]),
    "linkerd-cni": (["linkerd-cni"], None, None, ["ZZZ-linkerd-cni-kubeconfig"]),
    "consul-cni": (["consul-cni"], None, None, ["ZZZ-consul-cni-kubeconfig"]),
    "kuma-cni": (["kuma-cni"], "10-kuma-cni.conflist", "kuma-cni", ["ZZZ-kuma-cni-kubeconfig"]),
    "weave": (["weave-net", "weave-ipam", "weave-plugin-2.8.1"], "10-weave.conflist", "weave-net", []),
    "contiv": (["contivk8s"], "1-contiv.conflist", "contivk8s", []),
    "kube-router": ([], "10-kuberouter.conflist", {"type": "bridge", "bridge": "kube-bridge"}, []),
    "antrea": (["antrea"], "10-antrea.conflist", "antrea", []),
    "kube-ovn": (["kube-ovn"], "01-kube-ovn.conflist", "kube-ovn", []),
    "aws-vpc-cni": (["aws-cni", "egress-cni", "aws-cni-support.sh"], "10-aws.conflist", "aws-cni", []),
    "kubelet-sockets": ([], None, None, []),
}

# What each leaves elsewhere, and what is beside that and is not its to lose.
ELSEWHERE = {
    "multus": ["/var/lib/cni/multus/0a1b", "/var/lib/cni/multus/results/net-0a1b-net1"],
    "sriov": ["/var/lib/cni/sriov/0a1b-net1", "/var/lib/cni/sriov/pci/0000:03:02.0"],
    "calico": ["/var/lib/calico/nodename", "/var/lib/calico/mtu"],
    "cilium": ["/etc/sysctl.d/99-zzz-override_cilium.conf", "/run/cilium/cilium.pid"],
    "istio-cni": ["/run/istio-cni/istio-cni-kubeconfig"],
    "weave": ["/var/lib/weave/weave-netdata.db"],
    "contiv": ["/var/contiv/config/contiv.json"],
    "antrea": ["/etc/sysctl.d/99-zzzz-antrea.conf"],
    "aws-vpc-cni": ["/run/aws-node/ipam.json"],
}
BESIDE = [
    "/var/lib/cni/networks/podman/10.88.0.2",
    "/etc/cni/multus/net.d/mine.conf",
    "/etc/sysctl.d/99-site.conf",
    "/etc/origin/ovn/ovnnb_db.db",
    "/run/cilium/state/config",
    "/run/istio-cni/istio-cni.log",
    "/run/aws-node/other",
    "/usr/local/bin/kubectl-ko",
]


def put(node, product):
    binaries, config, entry, others = PRODUCTS[product]
    for path in [f"{BIN}/{name}" for name in binaries] + [f"{NET}/{name}" for name in others]:
        node.write(path, path)
    for path in ELSEWHERE.get(product, []):
        node.write(path, "[]")
    if config:
        node.write(f"{NET}/{config}", conflist("bridge", entry, "portmap"))


def test_recipes_lists_and_prints_them():
    names = [line.split()[0] for line in subprocess.check_output([BINARY, "recipes"], text=True).splitlines()]
    assert names == sorted(PRODUCTS)
    for name in names:
        recipe = yaml.safe_load(subprocess.check_output([BINARY, "recipes", name]))
        schema("recipe").validate(recipe)
        assert recipe["name"] == name
    assert subprocess.run([BINARY, "recipes", "nonsense"], capture_output=True).returncode == 2


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_node_with_every_product_loses_only_this_one(node, product):
    for name in SHARED:
        node.write(f"{BIN}/{name}", name)
    for path in BESIDE:
        node.write(path, path)
    for other in PRODUCTS.keys() - {product}:
        put(node, other)
    meshes = ["istio-cni", "linkerd-cni", "consul-cni", "kuma-cni"]
    node.write(SITE, conflist("bridge", *(mesh for mesh in meshes if mesh != product)))
    without, text = node.tree(), node.read(SITE)
    put(node, product)
    node.write(SITE, conflist("bridge", *meshes))

    node.uninstall(product, "--adopt")
    after = node.tree_without_state()
    assert node.read(SITE) == text
    del after[SITE], without[SITE]
    assert after == without


def test_a_config_with_a_products_name_but_not_its_signature_stays(node):
    node.write(f"{NET}/10-kuberouter.conflist", conflist({"type": "bridge", "bridge": "cni0"}))
    assert node.uninstall("kube-router", "--adopt").verdicts(f"{NET}/10-kuberouter.conflist") == ["kept"]


def test_every_bin_dir_of_the_runtime_is_cleared(node):
    node.write("/etc/crio/crio.conf", f'[crio.network]\nplugin_dirs = ["{BIN}", "/second"]\n')
    node.write("/second/multus", "")
    node.write(SITE, conflist("multus"))
    assert node.uninstall("multus", "--adopt", code=3).verdicts("/second/multus") == ["held"]
    node.path(SITE).unlink()
    node.uninstall("multus")
    assert node.listdir("/second") == []


@pytest.mark.parametrize(
    ("text", "verdict"),
    [(conflist("bridge", "istio-cni")[:-9], "blocked"), (" " * (2 << 20), "unknown")],
    ids=["cut off", "unreadable"],
)
def test_rule_10_a_config_that_may_keep_the_products_entry_is_not_clean(node, text, verdict):
    node.write(SITE, text)
    before = node.tree()
    assert node.uninstall("istio-cni", "--adopt", code=3).verdicts(SITE) == [verdict]
    assert node.tree() == before


def test_multus_on_k3s(node):
    k3s = "/var/lib/rancher/k3s"
    net, binaries = f"{k3s}/agent/etc/cni/net.d", f"{k3s}/data/abc/bin"
    for name in ("multus", "flannel", "bridge", "host-local"):
        node.write(f"{binaries}/{name}", script(name), 0o755)
    node.path(f"{k3s}/data/current").symlink_to(f"{k3s}/data/abc")
    multus = {"name": "m", "type": "multus", "kubeconfig": f"{NET}/multus.d/multus.kubeconfig"}
    node.write(f"{net}/00-multus.conf", json.dumps(multus), 0o600)
    node.write(f"{net}/multus.d/multus.kubeconfig", "secret", 0o600)
    node.write(f"{net}/10-flannel.conflist", conflist("flannel"))
    before = node.tree()

    assert [line["path"] for line in node.run("doctor", code=3)["paths"]] == [f"{net}/00-multus.conf"]
    report = node.uninstall("multus", "--adopt")
    assert (node.listdir(net), node.exists(f"{binaries}/multus")) == (["10-flannel.conflist"], False)
    assert report["primary"] == {"netDir": net, "config": f"{net}/10-flannel.conflist", "problem": ""}
    node.run("restore", report["setAsideId"])
    assert node.tree() == before


def test_dead_multus_is_set_aside_config_first(node):
    put(node, "multus")
    node.write(f"{NET}/05-cilium.conflist", conflist("cilium-cni"))
    done = node.text("uninstall", "multus", "--adopt", "--verbose")
    assert done.returncode == 0
    assert next(line for line in done.stderr.splitlines() if "removed" in line).endswith("00-multus.conflist")
    assert f"The runtime will use {NET}/05-cilium.conflist" in done.stdout


def test_cilium_gives_names_back_but_revives_no_config_whose_plugin_is_missing(node):
    put(node, "cilium")
    node.write(f"{BIN}/bridge", "")
    node.write(f"{NET}/10-bridge.conflist.cilium_bak", conflist("bridge"), 0o600)
    node.write(f"{NET}/00-multus.conf.cilium_bak", '{"name": "m", "type": "multus"}')
    facts = node.tree()[f"{NET}/10-bridge.conflist.cilium_bak"]
    assert node.uninstall("cilium", "--adopt")["primary"]["config"] == f"{NET}/10-bridge.conflist"
    assert node.listdir(NET) == ["00-multus.conf.cilium_bak", "10-bridge.conflist"]
    assert node.tree()[f"{NET}/10-bridge.conflist"] == facts


@pytest.mark.parametrize("other_config", [False, True])
def test_an_old_config_returns_after_multus_only_if_no_other_remains(node, other_config):
    put(node, "multus")
    node.write(f"{BIN}/bridge", "")
    node.write(f"{NET}/10-net.conflist.old", conflist("bridge"))
    if other_config:
        node.write(SITE, conflist("bridge"))
    node.uninstall("multus", "--adopt")
    assert node.exists(f"{NET}/10-net.conflist") != other_config


def test_ciliums_sysctl_file_is_set_aside_and_can_be_restored(node):
    put(node, "cilium")
    before = node.tree()
    report = node.uninstall("cilium", "--adopt")
    assert report.verdicts("/etc/sysctl.d/99-zzz-override_cilium.conf") == ["set-aside"]
    assert node.listdir("/etc/sysctl.d") == []
    node.run("restore", report["setAsideId"])
    assert node.tree() == before


def test_kube_ovn_loses_its_own_chains_and_sets_and_names_ovn0(net):
    """The real ovn0 is a port of Open vSwitch, which the kernel does not let others delete."""
    put(net.node, "kube-ovn")
    net.add_links("bridge", "ovn0", "br-int")
    net.ip("link set ovn0 up", "route add 10.16.0.0/16 dev ovn0")
    net.add_rules("iptables-nft", "nat", ":OVN-KUBE-NODEPORT - [0:0]")
    before = net.state()
    net.run("ipset", "create", "ovn40subnets", "hash:net")
    net.add_rules(
        "iptables-nft",
        "nat",
        ":OVN-POSTROUTING - [0:0]",
        "-A POSTROUTING -j OVN-POSTROUTING",
        "-A OVN-POSTROUTING -m set --match-set ovn40subnets src -j MASQUERADE",
    )
    net.add_rules(
        "iptables-nft",
        "filter",
        "-A FORWARD -m set --match-set ovn40subnets dst -j ACCEPT",
        "-A INPUT -p tcp -m mark ! --mark 0x4000/0x4000 -m set --match-set ovn40subnets dst -j REJECT",
        '-A FORWARD -s 10.16.0.0/16 -m comment --comment "ovn-subnet-gateway,ovn-default"',
    )
    report = net.hosthook("uninstall", "kube-ovn", "--adopt")
    assert net.state() == before
    assert any("ovn0, its routes" in sentence for sentence in report["leaves"])
