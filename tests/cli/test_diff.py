"""`diff` names what an add-on has changed, and nothing that pods and Services have."""

import json
import os
import shutil
import socket

import pytest
from support.manual import block
from support.node import BIN, DEMO, NET, conflist

SITE = f"{NET}/10-site.conflist"


def test_every_sort_of_change_to_a_file_is_named(node, site):
    for name in ("edited", "gone", "mode", "owner", "same", "retyped"):
        node.write(f"{NET}/x.d/{name}", name)
    node.path(f"{BIN}/link").symlink_to("bridge")
    site.snapshot()
    assert site.differences() == {}
    node.write(f"{NET}/x.d/same", "same")
    node.write(f"{NET}/x.d/edited", "other")
    node.path(f"{NET}/x.d/gone").unlink()
    node.path(f"{NET}/x.d/mode").chmod(0o600)
    os.chown(node.path(f"{NET}/x.d/owner"), 5, 5)
    node.path(f"{NET}/x.d/retyped").unlink()
    os.mkfifo(node.path(f"{NET}/x.d/retyped"))
    node.path(f"{BIN}/link").unlink()
    node.path(f"{BIN}/link").symlink_to("/etc")
    node.write("/var/lib/cni/demo/state", "x")
    node.write("/etc/elsewhere", "x")
    changed = {f"{NET}/x.d/{name}": "changed" for name in ("edited", "mode", "owner", "retyped")}
    assert site.differences() == changed | {
        f"{NET}/x.d/gone": "missing",
        f"{BIN}/link": "changed",
        "/var/lib/cni/demo": "added",
        "/var/lib/cni/demo/state": "added",
    }
    assert site.diff().reason(f"{NET}/x.d/mode") == "mode: 0600, and was 0644"


def test_a_config_is_compared_as_json(node, site):
    site.snapshot()
    config = json.loads(node.read(SITE))
    node.write(SITE, json.dumps(config, sort_keys=True, indent="\t").replace("\n", "\r\n"))
    assert site.differences() == {}
    node.write(SITE, "\ufeff" + json.dumps(config))  # No runtime loads that.
    assert site.differences() == {SITE: "changed"}
    node.write(SITE, conflist({"type": "bridge", "mtu": 9000}, name="site"))
    assert site.diff().reason(SITE) == "its settings differ"


def test_a_config_behind_a_symlink_is_compared_too(node, site):
    node.write("/etc/site/net.conflist", conflist("bridge"))
    node.path(f"{NET}/05-linked.conflist").symlink_to("/etc/site/net.conflist")
    site.snapshot()
    node.write("/etc/site/net.conflist", conflist("bridge", "demo"))
    assert site.differences() == {f"{NET}/05-linked.conflist": "changed"}


def test_a_symlink_that_leads_to_no_readable_config_is_not_taken_for_unchanged(node, site):
    node.write("/etc/site/net.conflist", "{")
    node.path(f"{NET}/05-linked.conflist").symlink_to("/etc/site/net.conflist")
    site.snapshot()
    node.write("/etc/site/net.conflist", "[")
    assert site.differences() == {f"{NET}/05-linked.conflist": "changed"}
    node.write("/etc/site/net.conflist", conflist("bridge") + " " * 2**20)
    site.snapshot(code=3)
    assert site.differences() == {f"{NET}/05-linked.conflist": "unknown"}


def test_the_later_look_covers_what_the_snapshot_did(node, site):
    node.write("/etc/one.conf", "x")
    site.snapshot("--path=/var/lib/demo", "--path=/etc/one.conf", "--cni-bin-dir=/srv/bin")
    node.write("/etc/one.conf", "y")
    node.write("/srv/bin/demo", "x")
    node.path("/var/lib/demo/mounted").mkdir(parents=True)
    node.mount("/var/lib/demo/mounted", "-t", "tmpfs", "tmpfs")
    node.write("/var/lib/demo/mounted/data", "x")
    added = dict.fromkeys(["/srv/bin/demo", "/var/lib/demo", "/var/lib/demo/mounted"], "added")
    assert site.differences() == added | {"/etc/one.conf": "changed"}
    assert site.diff().reason("/var/lib/demo/mounted") == "a mount"


def test_what_only_the_first_snapshot_covers_is_unknown(node, site, wired):
    node.write("/etc/demo/file", "x")
    wired.snapshot("--path=/etc/demo")
    site.snapshot("--path=/opt", to=(after := node.home / "after.json"))
    shutil.rmtree(node.path(NET))
    report = site.diff(after)
    assert [(line["path"], line["verdict"]) for line in report["paths"]] == [("/etc/demo", "unknown")]
    assert [(line["kind"], line["verdict"]) for line in report["objects"]] == [("network", "unknown")]
    assert report["warnings"] == ["/opt was not compared, since the first snapshot does not cover it"]


def test_our_own_install_and_uninstall_leave_no_difference(node, site):
    site.snapshot("--path=/var/lib")
    node.install(DEMO, chain=[{"type": "demo"}])
    assert site.differences() == dict.fromkeys([f"{BIN}/demo", f"{NET}/05-demo.conflist"], "added")
    node.uninstall()
    assert site.differences() == {}


def test_the_kubelets_plugin_sockets_count_and_its_volumes_do_not(node, site, monkeypatch):
    site.snapshot()
    node.write("/var/lib/kubelet/plugins/kubernetes.io/csi/volume/data", "x")
    node.path("/var/lib/kubelet/plugins_registry").mkdir()
    monkeypatch.chdir(node.path("/var/lib/kubelet/plugins_registry"))
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("demo.sock")
    assert site.differences() == {"/var/lib/kubelet/plugins_registry/demo.sock": "added"}


@pytest.mark.parametrize("name", [b"latin-\xe9", b"new\nline\x1b[2J", b'q"uo\\te'])
def test_any_name_survives_the_snapshot_and_stays_text(node, site, name):
    file = node.write(f"{BIN}/{os.fsdecode(name)}", "x")
    site.snapshot()
    assert site.differences() == {}
    file.unlink()
    lines = site.printed("diff", site.before, code=3).splitlines()
    assert [line.split()[0] for line in lines] == ["missing", "Warning:", "diff:"]
    assert all(line.isprintable() for line in lines)


def test_every_sort_of_network_state_is_named(net, wired):
    net.add_rules("iptables-nft", "filter", "-A INPUT -s 10.0.0.1/32 -j ACCEPT")
    net.add_links("bridge", "old0")
    wired.snapshot()
    assert wired.differences() == {}
    net.add_links("bridge", "demo0")
    net.add_links("veth", "vethwe-bridge")
    net.ip("link del old0", "address add 10.9.9.9/32 dev eth0", "route add 10.7.0.0/16 via 192.0.2.7")
    net.ip("rule add priority 90 fwmark 7 lookup 77")
    net.add_rules("iptables-nft", "filter", "-A INPUT -s 10.0.0.1/32 -j ACCEPT")
    net.add_rules("ip6tables-legacy", "nat", "-N DEMO", "-A POSTROUTING -j DEMO")
    net.run("ipset", "create", "demo-set", "hash:ip")
    net.run("nft", "add table inet demo")
    net.run("sysctl", "net.ipv4.conf.all.arp_ignore=2")
    assert wired.differences() == {
        "demo0": "added",
        "vethwe-bridge": "added",
        "old0": "missing",
        "eth0": "changed",
        "10.7.0.0/16 via 192.0.2.7 dev eth0": "added",
        "90: from 0.0.0.0/0 fwmark 0x7 lookup 77": "added",
        "iptables-nft filter INPUT -s 10.0.0.1/32 -j ACCEPT": "changed",
        "ip6tables-legacy nat DEMO": "added",
        "ip6tables-legacy nat POSTROUTING -j DEMO": "added",
        "demo-set": "added",
        "inet demo": "added",
        "net.ipv4.conf.all.arp_ignore": "changed",
    }


def call_real_plugins(node, net, command, pod):
    """A pod on a bridge network with masquerading and a host port, as the runtime would set it up."""
    folder = os.environ["CNI_PLUGINS"]
    ipam = {
        "type": "host-local",
        "subnet": "10.88.0.0/24",
        "dataDir": str(node.path("/var/lib/cni/networks")),
    }
    bridge = {"type": "bridge", "isGateway": True, "ipMasq": True, "ipam": ipam}
    ports = [{"hostPort": 8000 + pod, "containerPort": 80, "protocol": "tcp"}]
    variables = [f"CNI_COMMAND={command}", f"CNI_CONTAINERID={pod:064}", f"CNI_NETNS=/run/netns/{pod}"]
    variables += ["CNI_IFNAME=eth0", f"CNI_PATH={folder}"]
    earlier = {}
    for entry in (bridge, {"type": "portmap", "runtimeConfig": {"portMappings": ports}}):
        config = {"cniVersion": "1.0.0", "name": "site", **entry, **earlier}
        result = net.run("env", *variables, f"{folder}/{entry['type']}", stdin=json.dumps(config))
        earlier = {"prevResult": json.loads(result)} if result else {}


def test_pods_and_services_are_no_difference(node, net, wired):
    net.run("sysctl", "net.ipv4.ip_forward=0")
    wired.snapshot()
    for pod in (1, 2):
        net.ip(f"netns add {pod}")
        call_real_plugins(node, net, "ADD", pod)
        node.write(f"/var/lib/cni/results/site-{pod:064}-eth0", "{}")
    service = [
        "-N KUBE-SERVICES",
        "-N KUBE-SVC-ABCD",
        "-N KUBE-SEP-EFGH",
        "-A KUBE-SVC-ABCD -j KUBE-SEP-EFGH",
    ]
    net.add_rules("iptables-nft", "nat", *service, "-A KUBE-SERVICES -d 10.96.0.9/32 -j KUBE-SVC-ABCD")
    net.ip("link add cali0123456789a type veth peer name eth9 netns 1", "link set cali0123456789a up")
    net.ip("route add 10.99.0.5/32 dev cali0123456789a")
    assert "cni0" in net.links()
    assert wired.differences() == {}
    assert wired.learn() == {}

    wired.snapshot()
    call_real_plugins(node, net, "DEL", 1)
    net.ip("link del cali0123456789a")
    assert wired.differences() == {}


def test_a_products_chains_for_pods_are_leftovers_only_once_the_product_has_gone(net, wired):
    net.add_rules("iptables-nft", "filter", "-N cali-FORWARD")
    wired.snapshot()
    net.add_rules("iptables-nft", "filter", "-N cali-tw-cali01", "-A cali-FORWARD -g cali-tw-cali01")
    assert wired.differences() == {}
    net.add_rules("iptables-nft", "filter", "-F cali-FORWARD", "-X cali-FORWARD")
    assert wired.differences()["iptables-nft filter cali-tw-cali01"] == "added"


def test_what_only_looks_like_a_pods_is_named(node, net, wired):
    net.add_links("bridge", "cni0")
    net.run("sysctl", "net.ipv4.ip_forward=1")
    wired.snapshot()
    node.write("/var/lib/cni/networks/site/lock", "")
    net.add_links("bridge", "veth-demo")
    net.ip("route add local 10.5.5.5 dev lo table local", "rule add priority 512 to 10.5.0.0/16 lookup 9")
    net.add_rules("iptables-nft", "filter", "-N CNI-ADMIN", "-A CNI-ADMIN -j DROP")
    net.run("sysctl", "net.ipv4.ip_forward=0", "net.ipv4.conf.cni0.proxy_arp=1")
    assert set(wired.differences()) >= {
        "veth-demo",
        "10.5.5.5/32 table 255",
        "512: from 0.0.0.0/0 to 10.5.0.0/16 lookup 9",
        "iptables-nft filter CNI-ADMIN -j DROP",
        "net.ipv4.ip_forward",
        "net.ipv4.conf.cni0.proxy_arp",
    }
    net.ip("link del cni0")
    assert wired.differences()["cni0"] == "missing"


def test_a_bridge_and_leases_that_no_earlier_config_explains_are_leftovers(node, net, wired):
    node.write(SITE, conflist("ptp", name="other"))
    net.run("sysctl", "net.ipv4.ip_forward=0")
    wired.snapshot()
    net.ip("netns add 1")
    call_real_plugins(node, net, "ADD", 1)
    call_real_plugins(node, net, "DEL", 1)
    found = wired.differences()
    assert {"cni0", "10.88.0.0/24 dev cni0", "/var/lib/cni/networks/site", "net.ipv4.ip_forward"} <= set(
        found
    )


def test_the_manuals_report_is_what_the_binary_prints(node, net, wired):
    wired.snapshot()
    node.write(f"{BIN}/demo", "demo")
    node.write(SITE, conflist("bridge", "demo", name="site"))
    net.add_links("bridge", "demo0")
    assert (
        wired.printed("diff", wired.before, code=3)
        == block("compare.md", "console", "diff").split("\n", 1)[1]
    )
