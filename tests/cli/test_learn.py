"""A learnt recipe takes back what a product added, and claims nothing else."""

import json

import pytest
from support.compare import claimed_paths
from support.node import BIN, NET, conflist, script

SITE = f"{NET}/10-site.conflist"


def add_binary(node, *names):
    for name in names:
        node.write(f"{BIN}/{name}", script(name), 0o755)


def chain_itself(node):
    node.write(f"{NET}/demo.d/tls/key", "key")
    node.write(SITE, conflist("bridge", {"type": "demo", "key": f"{NET}/demo.d/tls/key"}, name="site"))


def chain_with_a_backup(node):
    node.write(SITE + ".bak", node.read(SITE))
    chain_itself(node)


def disable_the_others(node):
    node.rename(SITE, SITE + ".demo_bak")
    node.write(f"{NET}/05-demo.conflist", conflist("demo", "portmap", name="demo"))


def bring_a_config_of_reference_plugins(node):
    node.write(f"{NET}/05-demo.conf", json.dumps({"cniVersion": "1.0.0", "name": "demo", "type": "ptp"}))


def use_odd_names(node):
    for name in ("${env.HOME}", "a: b #c", "new\nline", "true", "ü\u2028'\""):
        node.write(f"{NET}/demo.d/{name}", name)
    node.path(f"{BIN}/demo-ipam").symlink_to("demo")
    node.write("/var/lib/cni/demo/db", "x")
    node.write("/etc/sysctl.d/90-demo.conf", "x")


@pytest.mark.parametrize(
    "install",
    [
        chain_itself,
        chain_with_a_backup,
        disable_the_others,
        bring_a_config_of_reference_plugins,
        use_odd_names,
    ],
)
def test_an_uninstall_by_the_learnt_recipe_leaves_no_difference(node, site, install):
    node.write("/etc/sysctl.d/10-site.conf", "x")
    site.snapshot("--path=/etc/sysctl.d")
    add_binary(node, "demo")
    install(node)
    site.learn()
    assert "/" not in site.left_out()
    site.uninstall()
    assert site.differences() == {}


def test_no_reference_plugin_and_nothing_earlier_is_claimed(node, site):
    node.write(f"{NET}/20-mesh.conflist", conflist("ptp", "mesh", name="other"))
    node.write(f"{NET}/notes", "mine")
    site.snapshot()
    add_binary(node, "demo", "portmap", "mesh", "any*")
    node.write(f"{BIN}/bridge", "a newer one", 0o755)
    node.rename(f"{NET}/notes", f"{NET}/moved")
    node.write(SITE, conflist("bridge", "portmap", "mesh", name="site"))
    assert site.learn() == {"generated": [{"path": "${hostCNIBinDir}/demo"}]}
    for name in ("bin/portmap", "bin/bridge", "bin/mesh", "any*", "moved", "entry portmap", "entry mesh"):
        assert name in site.left_out()


@pytest.mark.parametrize("name", ["10-site.conflist", "00-first.conflist"])
def test_an_earlier_config_in_a_new_form_is_not_the_products(node, site, name):
    node.path(SITE).unlink()
    node.write(f"{NET}/10-site.conf", json.dumps({"cniVersion": "1.0.0", "name": "site", "type": "bridge"}))
    site.snapshot()
    node.path(f"{NET}/10-site.conf").unlink()
    add_binary(node, "demo")
    node.write(
        f"{NET}/{name}", conflist("bridge", "demo", name="k8s-pod-network" if "site" in name else "site")
    )
    assert site.learn() == {"chain": [{"type": "demo"}], "generated": [{"path": "${hostCNIBinDir}/demo"}]}
    site.uninstall()
    assert node.types(f"{NET}/{name}") == ["bridge"]


def test_a_config_that_was_overwritten_is_left_with_its_backup(node, site):
    site.snapshot()
    node.rename(SITE, SITE + ".orig")
    node.write(SITE, conflist("demo"))
    assert site.learn() == {}
    assert SITE + ".orig" in site.left_out()


def test_a_suffix_that_somebody_used_before_is_not_claimed(node, site):
    node.write(f"{NET}/01-retired.conflist.old", conflist("bridge", name="retired"))
    site.snapshot()
    node.rename(SITE, SITE + ".old")
    assert site.learn() == {}
    assert "older files have that suffix too" in site.left_out()


def test_a_later_config_of_another_product_at_the_same_path_stays(node, site):
    site.snapshot()
    node.write(f"{NET}/05-net.conflist", conflist("demo"))
    site.learn()
    node.write(f"{NET}/05-net.conflist", conflist("bridge"))
    site.uninstall()
    assert node.exists(f"{NET}/05-net.conflist")


def test_the_network_goes_by_the_learnt_recipe(node, net, wired):
    net.ip("route add 10.1.0.0/16 via 192.0.2.7 table 90", "rule add priority 50 from 10.1.0.1 lookup 90")
    net.add_rules("iptables-nft", "filter", "-N SITE", "-A FORWARD -m comment --comment site -j SITE")
    wired.snapshot()
    before = net.state()
    net.add_links("bridge", "demo0", "tun-0a1b2c3d4e5")
    net.ip("link set demo0 up", "address add 10.5.0.1/24 dev demo0", "route add 10.6.0.0/16 via 10.5.0.2")
    net.ip("route add blackhole 10.7.0.0/16 proto 81", "route add 10.8.0.0/16 via 192.0.2.7 table 77")
    net.ip("rule add priority 60 fwmark 7 lookup 77", "rule add priority 61 to 10.8.0.1 lookup main")
    net.run("ipset", "create", "demo-pods", "hash:ip")
    net.run("nft", "add table inet demo")
    net.add_rules(
        "iptables-nft",
        "filter",
        "-N DEMO-FWD",
        "-A DEMO-FWD -j ACCEPT",
        "-A FORWARD -j DEMO-FWD",
        "-A FORWARD -i demo0 -j ACCEPT",
        "-A INPUT -m set --match-set demo-pods src -j ACCEPT",
        '-A SITE -m comment --comment "demo: \\"allow\\"" -j ACCEPT',
    )
    assert wired.learn()["network"] == {
        "chains": ["DEMO-FWD"],
        "firewallRules": ['demo: "allow"'],
        "ipsets": ["demo-pods"],
        "links": [{"name": "demo0", "type": "bridge"}, {"name": "tun-%%%%%%%%%%%", "type": "bridge"}],
        "nftTables": ["demo"],
        "routes": [{"table": 254, "protocol": 81}, {"table": 77}],
        "routingRules": [{"table": 254, "priority": 61, "mark": 0}, {"table": 77}],
    }
    assert wired.left_out() == ""
    wired.uninstall()
    assert net.state() == before
    assert wired.differences() == {}


def test_no_claim_would_take_what_was_there_before_or_is_everyones(node, net, wired):
    net.add_links("bridge", "tun-00000000")
    net.ip("route add 10.1.0.0/16 via 192.0.2.7 table 90")
    net.add_rules("iptables-legacy", "nat", "-N BOTH", "-A INPUT -m comment --comment both -j ACCEPT")
    net.add_rules("iptables-legacy", "filter", "-A INPUT -i awaited0 -j ACCEPT")
    wired.snapshot()
    net.add_links("bridge", "tun-11111111", "docker0", "awaited0", "uplink0")
    net.ip("link set uplink0 up", "link set eth0 master uplink0")
    net.ip("route add 10.2.0.0/16 via 192.0.2.7 table 90", "route add 10.3.0.0/16 via 192.0.2.7")
    rules = ["-N BOTH", "-N KUBE-FIREWALL", "-A OUTPUT -m comment --comment both -j ACCEPT"]
    net.add_rules(
        "iptables-nft",
        "filter",
        *rules,
        "-A OUTPUT -m comment --comment any* -j ACCEPT",
        "-A INPUT -j ACCEPT",
    )
    net.run("sysctl", "net.ipv4.conf.all.arp_ignore=2")
    assert wired.learn() == {"network": {"links": [{"name": "tun-11111111", "type": "bridge"}]}}
    for name in (
        "docker0",
        "awaited0",
        "uplink0",
        "10.2.0.0",
        "10.3.0.0",
        "BOTH",
        "KUBE-FIREWALL",
        "both",
        "any*",
        "arp_ignore",
    ):
        assert name in wired.left_out()


def test_no_claim_would_take_what_earlier_pods_or_an_earlier_product_have(node, net, wired):
    node.write(SITE, conflist("calico"))
    net.add_links("veth", "vethaaaa")
    net.ip("link set vethaaaa up", "route add 10.7.0.5 dev vethaaaa table 100")
    net.ip("rule add priority 1536 from 10.7.0.5 lookup 2")
    net.add_rules(
        "iptables-nft",
        "nat",
        "-N cali-OUTPUT",
        "-N KUBE-HP-X",
        "-A OUTPUT -m comment --comment hp -j KUBE-HP-X",
    )
    wired.snapshot()
    net.ip("route add 10.8.0.0/16 via 192.0.2.7 table 100", "rule add priority 70 fwmark 1 lookup 2")
    net.ip("route add blackhole 10.9.0.0/26 proto 80")
    net.add_rules("iptables-nft", "nat", "-N cali-nat-outgoing", "-A INPUT -m comment --comment hp -j ACCEPT")
    node.write("/var/lib/cni/calico/db", "x")
    assert wired.learn() == {"network": {"routingRules": [{"table": 2, "priority": 70, "mark": 1}]}}


def test_what_an_earlier_symlink_or_config_leads_to_is_not_claimed(node, site):
    for name in ("vendor", "upgraded"):
        node.path(f"{BIN}/{name}").symlink_to(f"{name}-1")
    node.write(f"{NET}/site.d/key", "key")
    node.write(SITE, conflist({"type": "bridge", "kubeconfig": f"{NET}/site-kubeconfig"}))
    site.snapshot()
    node.rename(f"{BIN}/vendor", f"{BIN}/real")
    node.rename(f"{NET}/site.d", f"{NET}/site.d.orig")
    node.path(f"{BIN}/upgraded").unlink()
    node.path(f"{BIN}/upgraded").symlink_to("upgraded-2")
    add_binary(node, "vendor", "upgraded-2")
    node.write(f"{NET}/site-kubeconfig", "token")
    assert site.learn() == {}


def test_a_plugin_leads_to_its_configs_and_their_files(node, site):
    add_binary(node, "base", "other-ipam")
    node.write(f"{BIN}/demo-1.2", "code", 0o755)
    for name in ("demo", "demo-ipam"):
        node.path(f"{BIN}/{name}").symlink_to("demo-1.2")
    for path in ("demo.d/kubeconfig", "base-kubeconfig", "ca.crt", "relative", "inner-kubeconfig"):
        node.write(f"{NET}/{path}", path)
    node.write("/var/lib/cni/demo.db", "x")
    base = {"type": "base", "kubeconfig": f"{NET}/base-kubeconfig", "ca": f"{NET}/ca.crt"}
    node.write(
        SITE, conflist(base, {"type": "demo", "kubeconfig": "relative", "ipam": {"type": "other-ipam"}})
    )
    own = {
        "type": "demo",
        "ipam": {"type": "demo-ipam"},
        "kubeconfig": f"{NET}/demo.d/kubeconfig",
        "paths": [f"{NET}/ca.crt", SITE, BIN, NET, f"{BIN}/base", "/var/lib/cni/demo.db", "/etc/passwd"],
        "delegates": [{"type": "base", "kubeconfig": f"{NET}/inner-kubeconfig"}],
    }
    node.write(f"{NET}/00-demo.conf", json.dumps({"cniVersion": "1.0.0", "name": "demo", **own}))
    recipe = site.learn("--plugin=demo")
    assert recipe["chain"] == [{"type": "demo"}]
    binaries = {"BIN/demo", "BIN/demo-ipam", "BIN/demo-1.2"}
    assert claimed_paths(recipe) == binaries | {
        "NET/00-demo.conf",
        "NET/demo.d",
        "NET/demo.d/kubeconfig",
        "NET/relative",
    }
    site.uninstall()
    assert node.types(SITE) == ["base"]
    assert node.listdir(NET) == ["10-site.conflist", "base-kubeconfig", "ca.crt", "inner-kubeconfig"]


def test_a_binary_that_serves_other_plugins_is_not_claimed(node, site):
    node.write(f"{BIN}/cni", "every plugin", 0o755)
    for name in ("demo", "ptp"):
        node.path(f"{BIN}/{name}").symlink_to("cni")
    node.write(SITE, conflist({"type": "ptp", "ipam": {"type": "demo"}}))
    assert site.learn("--plugin=demo") == {"generated": [{"path": "${hostCNIBinDir}/demo"}]}
    assert SITE in site.left_out()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--name=demo"], "either a snapshot or --plugin"),
        (["--name=demo", "--plugin=demo", "before.json"], "either a snapshot or --plugin"),
        (["--name=demo", "--plugin=bridge"], "reference plugin"),
        (["--name=demo", "--plugin=../demo"], "not a file's name"),
        (["--name=demo", "--plugin=absent"], "no config calls it"),
        (["--name=a b", "--plugin=demo"], "a name is"),
        (["--name=demo", "absent.json"], "No such file"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(node, site, words, cause):
    assert cause in node.run("learn", *words, code=2).error
