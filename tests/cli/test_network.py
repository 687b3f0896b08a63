"""Network teardown (rule 12), in a namespace of its own."""

import base64
import contextlib
import json

import pytest
from support.network import ADDRESS, FIREWALLS
from support.node import BIN, NET, PROJECT, STATE, conflist, plugin
from support.runtime import CONTAINERD, Runtime


def adopt(net, product, *flags, code=0):
    return net.hosthook("uninstall", product, "--adopt", *flags, code=code)


def adopt_claims(net, *flags, code=0, **network):
    return adopt(net, "demo", "--recipe", net.node.recipe(network=network), *flags, code=code)


def add_other_peoples(net):
    """What products share, and what only looks like a product's."""
    net.add_links(
        "bridge", "cni0", "lxcbr0", "br0", "br-int", "weaver0", "vportal", "california", "flannel.x"
    )
    net.add_links("bridge", "kube-ipvs0", "vxlan_sys_4789", "eni0", "lxc0")
    net.add_links("veth", "veth1234", "vethweX3fQ", "calico-lab", "bwp12")
    net.ip("route add blackhole 10.9.0.0/16 proto bird", "route add 10.8.0.0/16 via 192.0.2.7 table 200")
    net.ip("rule add priority 1024 from 10.8.0.1 lookup 200", "rule add priority 100 lookup local")
    net.run("nft", "add table ip cni_hostport; add table inet calico-like")
    net.run("ipset", "restore", stdin="create california hash:ip\ncreate weaver hash:ip\n")
    for program in FIREWALLS:
        chains = [f"-N {name}" for name in ("KUBE-SERVICES", "CNI-HOSTPORT-DNAT", "WEAVER", "california")]
        net.add_rules(
            program,
            "nat",
            *chains,
            '-A PREROUTING -m comment --comment "not AWS, CONNMARK \\" -j WEAVE" -j KUBE-SERVICES',
            "-A PREROUTING -m comment --comment -j -j WEAVER",
            "-A POSTROUTING -j LOG --log-prefix WEAVE",
        )


PRODUCTS = {
    "flannel": {
        "links": ["flannel.1", "flannel-v6.4096"],
        "chains": ["FLANNEL-FWD"],
        "nft": ["ip flannel-ipv4"],
    },
    "weave": {
        "links": ["weave"],
        "veths": ["vethwe-bridge"],
        "chains": ["WEAVE", "WEAVE-NPC"],
        "ipsets": ["weave-P.B|!ZhkAr5q", "weaver-no-masq-local"],
    },
    "calico": {
        "links": ["vxlan.calico"],
        "veths": ["cali0123456789a"],
        "chains": ["cali-INPUT"],
        "comment": "cali:Cz_u1IQiXIMmKD4c",
        "nft": ["ip calico", "ip6 calico", "arp calico-arp"],
        "ipsets": ["cali40all-ipam-pools"],
        "ip": [
            "route add blackhole 10.244.1.0/26 proto 80",
            "route add 10.244.2.0/26 via 192.0.2.11 proto 80",
            "route add blackhole fd00:1::/64 proto 80",
        ],
    },
    "cilium": {
        "veths": ["cilium_host", "lxc0123456789ab", "lxc_health"],
        "chains": ["CILIUM_PRE_nat", "OLD_CILIUM_POST_nat"],
        "ipsets": ["cilium_node_set_v4"],
        "ip": [
            "link set cilium_host up",
            "address add 10.0.0.9/32 dev cilium_host",
            "route add local default dev lo table 2004",
            "route add default dev cilium_host table 2005",
            "rule add priority 9 fwmark 0x200/0xf00 lookup 2004",
        ],
    },
    "aws-vpc-cni": {
        "veths": ["eni0123456789a"],
        "chains": ["AWS-SNAT-CHAIN-0", "AWS-CONNMARK-CHAIN-0"],
        "comment": "AWS, CONNMARK",
        "ip": [
            "route add default via 192.0.2.1 table 2",
            "rule add priority 512 to 192.0.2.99 lookup main",
            "rule add priority 1024 fwmark 0x80/0x80 lookup main",
            "rule add priority 1536 from 192.0.2.99 lookup 2",
        ],
        "left": ["route delete default table 2"],
    },
    "contiv": {"veths": ["contivh0", "vport1", "vvport23"], "chains": ["CONTIV-NODEPORT"]},
}


def add_product(net, parts):
    net.add_links("bridge", *parts.get("links", []))
    net.add_links("veth", *parts.get("veths", []))
    net.ip(*parts.get("ip", []))
    for table in parts.get("nft", []):
        net.run("nft", f"add table {table}; add chain {table} inside")
    for name in parts.get("ipsets", []):
        net.run("ipset", "create", name, "hash:net")
    for program in FIREWALLS:
        first, last = parts["chains"][0], parts["chains"][-1]
        lines = [f"-N {chain}" for chain in parts["chains"]]
        lines += [f"-I PREROUTING 2 -j {first}", f"-A POSTROUTING -g {last}", f"-A POSTROUTING -g {last}"]
        lines += [f"-A {first} -j {last}"] if first != last else []
        lines += [f'-I PREROUTING -m comment --comment "{parts["comment"]}"'] if "comment" in parts else []
        if "ipsets" in parts and "6" not in program:
            lines.append(f"-A {first} -m set --match-set {parts['ipsets'][0]} src -j RETURN")
        net.add_rules(program, "nat", *lines)


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_products_network_goes_and_other_peoples_is_identical_in_order(net, product):
    add_other_peoples(net)
    before = net.state()
    add_product(net, PRODUCTS[product])
    with_it = net.state()

    plan = adopt(net, product, "--dry-run")
    assert net.state() == with_it != before
    assert {line["reason"] for line in plan["objects"]} == {"cannot be restored"}

    assert adopt(net, product)["objects"] == plan["objects"]
    net.ip(*PRODUCTS[product].get("left", []))
    assert net.state() == before
    assert adopt(net, product)["objects"] == []
    assert not net.node.exists(STATE)


def test_with_a_root_and_no_flag_the_network_is_left_alone_and_the_report_says_so(net):
    net.add_links("bridge", "weave")
    report = net.node.run("uninstall", "weave", "--adopt", wrapper=net.enter)
    assert [line["verdict"] for line in report["objects"]] == ["skipped"]
    net.node.run("reset", "--yes", wrapper=net.enter)
    assert "weave" in net.links()


def test_a_recorded_network_is_held_until_a_run_can_see_it_and_goes_with_the_last_owner(net):
    for name in ("demo", "other"):
        net.node.install([plugin(name)], name=name, network={"links": ["demo#", f"{name}-own"]})
    net.add_links("bridge", "demo0", "demo-own", "other-own")

    assert net.node.run("uninstall", "demo", code=3, wrapper=net.enter).objects("held") == ["demo"]
    report = net.hosthook("uninstall", "demo")
    assert (report.objects("removed"), report.objects("shared")) == (["demo-own"], ["demo0"])
    assert net.hosthook("uninstall", "other").objects("removed") == ["demo0", "other-own"]
    assert not net.node.exists(STATE)


def test_a_network_outlasts_the_last_config_that_calls_its_plugin(net):
    """Rule 7. The second run has only the manifest to go by."""
    net.add_links("bridge", "flannel.1", "demo0")
    net.node.install([plugin("demo")], network={"links": ["demo0"]})
    theirs = net.node.write(f"{NET}/90-theirs.conflist", conflist("flannel", "demo"))
    assert adopt(net, "flannel", code=3).objects("held") == ["flannel.1"]
    for name, link in {"flannel": "flannel.1", "demo": "demo0"}.items():
        [line] = net.hosthook("uninstall", name, code=3)["objects"]
        assert (line["name"], line["reason"]) == (link, f"{name} is still called by {NET}/90-theirs.conflist")

    theirs.unlink()
    for name, link in {"flannel": "flannel.1", "demo": "demo0"}.items():
        assert net.hosthook("uninstall", name).objects("removed") == [link]
    assert not net.node.exists(STATE)


@pytest.mark.parametrize("caller", ["part", "cache"])
def test_whatever_would_hold_a_binary_holds_an_adopted_network(net, caller):
    net.add_links("bridge", "demo0")
    if caller == "part":
        net.node.write(f"{NET}/90.conflist", '{"name": "net"}')
        net.node.write(f"{NET}/net/a.conf", '{"type": "demo"}')
    else:
        cached = {"config": base64.b64encode(conflist("demo").encode()).decode()}
        net.node.write("/var/lib/cni/results/net-id-eth0", json.dumps(cached))
    generated = [{"path": "${hostCNINetDir}/05-demo.conf*", "plugin": "demo"}]
    recipe = net.node.recipe(generated=generated, network={"links": ["demo0"]})
    assert adopt(net, "demo", "--recipe", recipe, code=3).objects("held") == ["demo0"]


def test_flannels_network_stays_while_canal_runs_its_daemon(net):
    net.add_links("bridge", "flannel.1")
    net.node.write(f"{NET}/10-flannel.conflist", conflist("flannel"))
    net.node.write(f"{NET}/10-canal.conflist", conflist("calico"))
    net.node.write("/proc/7/cmdline", "/opt/bin/flanneld\0--ip-masq\0")
    assert net.hosthook("reset", "--dry-run").objects("removed") == ["flannel.1"]  # That ends it first.
    [line, process] = adopt(net, "flannel", code=3)["objects"]
    assert (process["verdict"], process["name"]) == ("blocked", "flanneld")
    assert (line["verdict"], "flanneld is running" in line["reason"]) == ("held", True)
    assert ("flannel.1" in net.links(), net.node.listdir(NET)) == (True, ["10-canal.conflist"])


def test_a_packages_script_removes_its_network_too(net):
    recipe = net.node.recipe(network={"links": ["demo0"]})
    net.hosthook("hook", "snap", "install", "--name=demo", "--recipe", recipe)
    net.add_links("bridge", "demo0")
    assert net.hosthook("hook", "snap", "remove", "--name=demo").objects("removed") == ["demo0"]
    assert not net.node.exists(STATE)


def test_a_child_that_fails_is_not_taken_for_one_that_worked_if_sigchld_was_ignored(net):
    net.add_rules("iptables-nft", "nat", "-N WEAVE")
    net.run("mount", "--bind", "/bin/false", "/usr/sbin/xtables-nft-multi")
    net.enter += ["env", "--ignore-signal=CHLD"]
    assert adopt(net, "weave", code=3).objects("unknown") == ["*"] * 2


def test_format_1(net):
    """Never regenerate a released fixture."""
    net.node.write(
        f"{STATE}/manifests/demo.json", (PROJECT / "tests/fixtures/format-1-network.json").read_text()
    )
    add_other_peoples(net)
    before = net.state()
    add_product(
        net, {"veths": ["demo12"], "chains": ["DEMO-A"], "ip": ["route add blackhole 10.7.0.0/16 proto 81"]}
    )
    net.hosthook("uninstall", "demo")
    assert (net.state(), net.node.exists(STATE)) == (before, False)


BRIDGED = ["link add br0 type bridge", "link set eth0 master br0", "link set br0 up", "address flush eth0"]
BRIDGED += [f"address add {ADDRESS}/24 dev br0", "route add default via 192.0.2.1"]
POLICY = ["route delete default", "route add default via 192.0.2.1 table 7", "rule add priority 50 lookup 7"]
TUNNEL = ["link add vpn0 type bridge", "address add 100.64.0.1/32 dev vpn0"]


@pytest.mark.parametrize(
    ("setup", "claims", "flags"),
    [
        ([], {"links": ["eth*"]}, []),
        ([], {"links": ["wire"]}, []),
        ([], {"links": ["lo"]}, []),
        (BRIDGED, {"links": ["eth0"]}, []),
        (POLICY, {"links": ["eth0"]}, []),
        (POLICY, {"routes": [{"table": 7}]}, []),
        (POLICY, {"routingRules": [{"priority": 50}]}, []),
        (["route delete default", "netns add far", "link set wire netns far"], {"links": ["eth0"]}, []),
        (TUNNEL, {"links": ["vpn0"]}, ["--node-address", "100.64.0.1"]),
        ([], {"routes": [{"table": 254}]}, []),
        ([], {"routes": [{"protocol": 2}]}, []),
        ([], {"routingRules": [{"table": 255}]}, []),
        ([], {"routingRules": [{"priority": 32766}]}, []),
    ],
)
def test_a_recipe_that_names_the_uplink_is_refused(net, setup, claims, flags):
    net.ip(*setup)
    net.add_links("bridge", "demo0")
    claims = claims | {"links": ["demo0", *claims.get("links", [])]}
    before, files = net.state(), net.node.tree()
    assert "cut the node off" in adopt_claims(net, *flags, code=2, **claims).error
    assert "line " in net.hosthook("install", net.node.recipe(network=claims), *flags, code=2).error
    assert (net.state(), net.node.tree()) == (before, files)


def test_a_recorded_link_that_has_become_the_uplink_stays(net):
    net.node.install(network={"links": ["br0"]})
    net.ip(*BRIDGED)
    assert net.hosthook("uninstall", "demo", code=3).objects("blocked") == ["br0"]
    assert "br0" in net.links()


def test_the_tables_of_iptables_are_nobodys_to_claim(net):
    net.add_rules("iptables-nft", "filter", "-A INPUT -j ACCEPT")
    assert "everyone's" in adopt_claims(net, code=2, nftTables=["filter"]).error
    assert adopt_claims(net, chains=["INPUT"])["objects"] == []


def test_a_set_that_somebody_else_uses_fails_the_run_and_the_next_one_finishes(net):
    net.run(
        "ipset", "restore", stdin="create weave-a hash:ip\ncreate weave-b list:set\nadd weave-b weave-a\n"
    )
    net.add_links("bridge", "weave")
    net.add_rules("iptables-nft", "filter", "-A INPUT -i eth0 -m set --match-set weave-b src -j DROP")
    report = adopt(net, "weave", code=1)
    assert "ipset weave-b" in report.error
    assert report.objects("removed") == ["weave"]
    net.run("iptables-nft", "-F")
    assert net.hosthook("uninstall", "weave").objects("removed") == ["weave-a", "weave-b"]


def test_a_firewall_that_cannot_be_listed_is_not_called_clean(net):
    net.add_rules("iptables-nft", "nat", "-N WEAVE")
    net.run("mount", "--bind", "/bin/false", "/usr/sbin/xtables-nft-multi")
    assert [line["kind"] for line in adopt(net, "weave", code=3)["objects"]] == ["chain", "firewall-rule"]


def test_ovs_bridges_go_for_good_and_a_stopped_ovs_is_not_called_clean(net):
    net.start_ovs()
    for name in ("contivVlanBridge", "contivVxlanBridge", "br-other"):
        net.add_ovs_bridge(name)
    net.vsctl("add-port contivVxlanBridge contivh0 -- set interface contivh0 type=internal")
    net.stop_ovs()
    assert "not running" in str(adopt(net, "contiv", code=3)["objects"])

    net.start_ovs()
    adopt(net, "contiv")
    net.stop_ovs()
    net.start_ovs()
    assert net.vsctl("list-br") == ["br-other"]
    assert not [link for link in net.links() if link.startswith("contiv")]


def test_an_ovs_bridge_that_holds_the_uplink_is_refused(net):
    net.start_ovs()
    net.add_ovs_bridge("contivVlanBridge")
    net.vsctl("add-port contivVlanBridge eth0")
    assert "passes through its eth0" in adopt(net, "contiv", code=2).error


def test_bpf_programs_are_reported_and_not_detached(net):
    net.node.write("/sys/fs/bpf/tc/globals/cilium_lxc", "")
    assert adopt(net, "cilium", code=3).objects("stale") == ["/sys/fs/bpf/tc/globals/cilium_lxc"]
    assert net.node.exists("/sys/fs/bpf/tc/globals/cilium_lxc")


def test_reset_removes_the_network_of_a_product_that_was_there(net):
    net.add_links("bridge", "weave", "br0")
    net.node.write(f"{NET}/10-weave.conflist", conflist("weave-net"))
    inode = net.node.path(NET).stat().st_ino
    net.hosthook("reset", "--yes")
    assert net.links() & {"weave", "br0"} == {"br0"}
    assert (net.node.listdir(NET), net.node.path(NET).stat().st_ino) == ([], inode)


def test_reset_of_the_network_alone_spares_what_an_installation_records(net):
    net.add_links("bridge", "weave", "vethwedu")
    net.node.write(f"{NET}/10-weave.conflist", conflist("weave-net"))
    net.node.install(network={"links": ["weave"]})
    report = net.hosthook("reset", "--yes", "--only=network")
    assert (report.objects("shared"), report.objects("removed")) == (["weave"], ["vethwedu"])


def test_reset_only_reports_a_product_of_which_no_config_or_binary_was_there(net):
    net.add_links("bridge", "weave", "vxlan.calico")
    net.node.write(f"{BIN}/calico", "")
    net.node.write(f"{NET}/whereabouts.d/nodename", "")
    net.node.write(f"{NET}/10-weave.conflist", conflist("ptp"))
    report = net.hosthook("reset", "--yes", code=3)
    assert (report.objects("removed"), report.objects("stale")) == (["vxlan.calico"], ["weave"])
    assert "uninstall whereabouts --adopt" in report.reason(f"{NET}/whereabouts.d/nodename")
    assert net.node.exists(f"{NET}/whereabouts.d/nodename")
    assert net.node.exists(f"{NET}/10-weave.conflist")


@pytest.mark.parametrize("pods", [[], ["web"]])
def test_reset_removes_the_bridge_that_a_config_uses_once_it_has_no_ports(net, pods):
    net.ip(*BRIDGED)
    net.add_links("bridge", "cni0", "busy0", "unnamed0")
    net.ip("link add port type veth", "link set port master busy0")
    net.node.write(f"{NET}/10-flannel.conflist", conflist("flannel"))
    for name in ("busy0", "br0", "unnamed*"):
        net.node.write(f"{NET}/20-{name}.conflist", conflist({"type": "bridge", "bridge": name}))
    with contextlib.closing(Runtime().add(*pods).listen(net.node.path(CONTAINERD))):
        report = net.hosthook("reset", "--yes")
    removed = [name for name in report.objects("removed") if name != "default/web id-web"]
    assert (removed, sorted(report.objects("kept"))) == (["cni0"], ["br0", "busy0"])
    assert net.links() & {"cni0", "busy0", "unnamed0"} == {"busy0", "unnamed0"}


def test_reset_clears_the_rest_of_a_product_whose_link_is_the_uplink(net):
    net.ip(*(line.replace("br0", "weave") for line in BRIDGED))
    net.add_rules("iptables-nft", "nat", "-N WEAVE")
    net.node.write(f"{NET}/10-weave.conflist", conflist("weave-net"))
    report = net.hosthook("reset", "--yes", code=3)
    assert (report.objects("blocked"), report.objects("removed")) == (["weave"], ["iptables-nft nat WEAVE"])
    assert net.node.listdir(NET) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("links: ['*']", "too wide"),
        ("links: [{type: veth}]", "'name' is missing"),
        ("routes: [{}]", "every route"),
        ("routes: [{table: main}]", "decimal"),
        ("chains: [AA, AA]", "repeated"),
        ("conditions: [NetworkUnavailable]", "'reason' is missing"),
        ("bridges: [ab]", "unknown"),
    ],
)
def test_a_claim_that_is_malformed_or_too_wide_names_its_line(node, text, cause):
    recipe = node.home / "bad.yaml"
    recipe.write_text(f"apiVersion: hosthook/v1\nname: demo\nnetwork:\n  {text}\n")
    error = node.run("install", recipe, code=2).error
    assert "line 4" in error
    assert cause in error
