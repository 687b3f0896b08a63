"""A pod network leaves whole (rule 12). The real bridge and host-local plugins set the pods up."""

import base64
import hashlib
import json
import shlex
import time

import pytest
from support.doctor import REAL_PLUGINS, bridge, findings
from support.network import ADDRESS
from support.node import BINARY, NET, STATE, config, conflist, pattern

FLANNEL = f"{NET}/10-flannel.conflist"
SUBNET_FILE = "/run/flannel/subnet.env"
LEASES = "/var/lib/cni/networks"


def call_bridge(net, command, pod, network, entry):
    ipam = entry["ipam"] | {"dataDir": str(net.node.path(LEASES))}
    words = [f"CNI_COMMAND={command}", f"CNI_CONTAINERID={sandbox(pod)}", f"CNI_NETNS=/run/netns/{pod}"]
    words += ["CNI_IFNAME=eth0", f"CNI_PATH={REAL_PLUGINS}", REAL_PLUGINS / "bridge"]
    given = {"cniVersion": "1.0.0", "name": network, **entry, "ipam": ipam}
    return net.run("env", *words, stdin=json.dumps(given))


def sandbox(pod):
    return hashlib.sha256(pod.encode()).hexdigest()


def start_pod(net, pod, path, entry=None):
    """As a runtime does, by the config at `path`. `entry` is what Flannel would make of that."""
    text = net.node.read(path)
    network, [first, *_] = json.loads(text)["name"], json.loads(text)["plugins"]
    net.ip(f"netns add {pod}")
    cache = {
        "containerId": sandbox(pod),
        "networkName": network,
        "config": base64.b64encode(text.encode()).decode(),
        "cniArgs": [["K8S_POD_NAMESPACE", "default"], ["K8S_POD_NAME", pod]],
        "result": json.loads(call_bridge(net, "ADD", pod, network, entry or first)),
    }
    net.node.write(f"/var/lib/cni/results/{network}-{sandbox(pod)}-eth0", json.dumps(cache))
    if entry:
        net.node.write(f"/var/lib/cni/flannel/{sandbox(pod)}", json.dumps({"name": network, **entry}))


def end_pod(net, pod):
    """containerd stops a pod by the config that it has now, so the old network's files stay."""
    net.ip(f"netns exec {pod} ip link delete eth0", f"netns delete {pod}")


def start_flannel(net, *pods):
    net.node.write(FLANNEL, conflist("flannel", "portmap", name="cbr0"))
    net.node.write(SUBNET_FILE, "FLANNEL_SUBNET=10.244.3.1/24\n")
    net.add_links("bridge", "flannel.1")
    for pod in pods:
        start_pod(net, pod, FLANNEL, bridge())


def line_of(report, name):
    [line] = [each for each in report["objects"] if each["name"] == name]
    return line["verdict"], line["reason"]


def finish(net, report, code=0):
    """Runs the command that the report has printed."""
    [command] = [each["command"] for each in report["next"] if " uninstall " in each["command"]]
    return net.run("sh", "-c", f"{shlex.join([str(BINARY), *shlex.split(command)[1:]])}; [ $? = {code} ]")


def pod_files(net):
    return sorted(net.node.texts("/var/lib/cni"))


def test_flannels_bridge_is_held_for_its_pods_and_then_goes_with_all_their_files(net):
    before = net.state()
    start_flannel(net, "web", "db", "ended")
    end_pod(net, "ended")
    theirs = ["flannel/other", "networks/podman/10.88.0.2", "results/podman-1-eth0"]
    for path, text in zip(theirs, ['{"name": "other"}', "1", '{"networkName": "podman"}'], strict=True):
        net.node.write(f"/var/lib/cni/{path}", text)
    files = pod_files(net)

    report = net.hosthook("uninstall", "flannel", "--adopt", code=3)
    verdict, reason = line_of(report, "cni0")
    assert (verdict, reason.split(": ")[1]) == ("held", "default/db, default/web")
    assert (net.node.listdir(NET), pod_files(net)) == ([], files)
    assert net.node.manifest("flannel")["podNetworks"][0]["bridges"] == ["cni0"]
    net.node.run("status", code=3)

    end_pod(net, "web")
    assert "to it: default/db\n" in finish(net, report, code=3)
    end_pod(net, "db")
    blind = net.node.run("uninstall", "flannel", code=3, wrapper=net.enter)
    assert line_of(blind, "cni0")[0] == "held"
    finish(net, report)
    assert (net.state(), pod_files(net)) == (before, theirs)
    assert [net.node.exists(path) for path in (f"{LEASES}/cbr0", "/run/flannel")] == [False, False]
    assert net.node.listdir(STATE) == ["set-aside"]


def test_an_adopted_networks_files_are_only_set_aside(net):
    start_flannel(net, "web")
    end_pod(net, "web")
    before, links = net.node.tree(), net.links()
    plan = net.hosthook("uninstall", "flannel", "--adopt", "--dry-run")
    assert (plan.objects("removed"), net.links()) == (["cni0", "flannel.1"], links)

    report = net.hosthook("uninstall", "flannel", "--adopt")
    assert (pod_files(net), net.node.listdir("/var/lib/cni")) == ([], ["networks", "results"])
    net.node.run("restore", report["setAsideId"])
    assert net.node.tree() == before


def test_a_bridge_network_with_another_subnet_starts_pods_once_the_old_bridge_has_gone(working, net):
    working.path(f"{NET}/10-site.conflist").unlink()
    start_flannel(net, "web")
    net.hosthook("uninstall", "flannel", "--adopt", code=3)
    new = f"{NET}/10-site.conflist"
    working.write(new, conflist(bridge("10.88.3.0/24"), name="site"))
    with pytest.raises(AssertionError):
        start_pod(net, "refused", new)
    assert findings(net.hosthook("doctor", code=3))["cni0"]["harm"] == "no-pods"
    report = net.hosthook("uninstall", "flannel", code=3)
    assert "no pod starts on 10-site.conflist" in line_of(report, "cni0")[1]

    for pod in ("web", "refused"):
        end_pod(net, pod)
    finish(net, report)
    start_pod(net, "new", new)
    assert "10.88.3.1/24" in net.run("ip", "address", "show", "cni0")
    assert findings(net.hosthook("doctor")) == {}


@pytest.mark.parametrize("name", ["site", "cbr0"])
def test_a_bridge_that_a_remaining_config_uses_stays(net, name):
    start_flannel(net, "web")
    end_pod(net, "web")
    net.node.write(f"{NET}/20-site.conflist", conflist(bridge(), name=name))
    report = net.hosthook("uninstall", "flannel", "--adopt")
    assert line_of(report, "cni0") == ("shared", f"still used by {NET}/20-site.conflist")
    assert ("cni0" in net.links(), bool(pod_files(net))) == (True, name == "cbr0")


def test_what_another_config_of_flannels_reads_is_held(net):
    start_flannel(net)
    net.node.write(f"{NET}/20-theirs.conflist", conflist("flannel"))
    assert net.hosthook("uninstall", "flannel", "--adopt", code=3).verdicts(SUBNET_FILE) == ["held"]


def test_a_config_that_cannot_be_read_holds_the_bridge(net):
    install_demo(net)
    net.add_links("bridge", "demo0")
    net.node.write(f"{NET}/20-huge.conflist", " " * (2 << 20))
    assert net.hosthook("uninstall", "demo", code=3).objects("held") == ["demo0"]


def test_a_config_that_another_product_has_disabled_takes_its_bridge_too(net):
    start_flannel(net, "web")
    end_pod(net, "web")
    net.node.rename(FLANNEL, f"{FLANNEL}.cilium_bak")
    assert "cni0" in net.hosthook("uninstall", "flannel", "--adopt").objects("removed")


def test_a_run_that_cannot_see_the_network_says_so_and_a_later_one_finds_the_bridge(net):
    start_flannel(net)
    net.add_links("bridge", "cni0")
    log = net.node.home / "message"
    log.touch()
    report = net.node.run("uninstall", "flannel", "--adopt", "--termination-log", log, wrapper=net.enter)
    assert line_of(report, "cni0")[0] == "skipped"
    assert "ip link delete cni0" in log.read_text()
    assert "cni0" in net.hosthook("uninstall", "flannel", "--adopt").objects("removed")


DEMO = f"{NET}/10-demo.conflist"


def demo_config(name="demo0"):
    return conflist(bridge(bridge=name), name="demo")


def install_demo(net, *flags, name="demo0", generated=False):
    if generated:
        recipe = net.node.recipe(generated=[pattern("10-demo.conflist")])
    else:
        recipe = net.node.recipe(files=[config("10-demo.conflist", demo_config(name))])
    net.hosthook("install", recipe, *flags)
    if generated:
        net.node.write(DEMO, demo_config(name))


@pytest.mark.parametrize("generated", [False, True])
def test_an_installed_network_leaves_no_trace(net, generated):
    before = net.state()
    install_demo(net, generated=generated)
    time.sleep(1.1)  # The record has its time in whole seconds.
    start_pod(net, "web", DEMO)
    install_demo(net, generated=generated)
    net.node.write(f"{LEASES}/demo/notes", "somebody's")
    assert net.hosthook("uninstall", "demo", code=3).objects("held") == ["demo0"]
    end_pod(net, "web")
    net.hosthook("uninstall", "demo")
    assert (net.state(), pod_files(net), net.node.exists(STATE)) == (before, ["networks/demo/notes"], False)


@pytest.mark.parametrize("generated", [False, True])
@pytest.mark.parametrize("adopted", [False, True])
def test_a_bridge_that_was_there_first_stays_unless_it_is_adopted(net, generated, adopted):
    net.add_links("bridge", "demo0")
    lease = net.node.write(f"{LEASES}/demo/10.244.3.9", "older")
    install_demo(net, *["--adopt"] * adopted, generated=generated)
    report = net.hosthook("uninstall", "demo")
    assert ("demo0" in net.links()) != adopted
    assert report.verdicts(f"{LEASES}/demo/{lease.name}") == ["set-aside"]


def test_an_upgrade_to_another_bridge_remembers_the_first(net):
    install_demo(net)
    net.add_links("bridge", "demo0", "older0")
    install_demo(net, name="older0")
    net.node.path(DEMO).unlink()
    report = net.hosthook("uninstall", "demo")
    assert (report.objects("removed"), report.objects("kept")) == (["demo0"], ["older0"])


def test_the_leases_stay_while_any_version_of_the_network_has_a_pod(net):
    install_demo(net)
    install_demo(net, name="demo1")
    start_pod(net, "web", DEMO)
    files = pod_files(net)
    net.hosthook("uninstall", "demo", code=3)
    assert pod_files(net) == files


def test_the_leases_stay_while_a_pod_has_the_network_without_a_bridge(net):
    install_demo(net)
    net.add_links("bridge", "demo0")
    net.node.write("/run/netns/web", "")
    net.node.write(f"{LEASES}/demo/10.244.3.2", sandbox("web"))
    cache = {"containerId": sandbox("web"), "networkName": "demo", "netns": "/run/netns/web"}
    net.node.write(f"/var/lib/cni/results/demo-{sandbox('web')}-eth0", json.dumps(cache))
    files = pod_files(net)
    assert net.hosthook("uninstall", "demo").verdicts(f"{LEASES}/demo") == ["kept"]
    assert pod_files(net) == files


def test_the_files_of_pods_on_a_shared_bridge_stay_and_are_named(net):
    start_flannel(net, "web")
    net.node.write(f"{NET}/20-next.conflist", conflist(bridge(), name="next"))
    report = net.hosthook("uninstall", "flannel", "--adopt", "--runtime=containerd")
    assert report.verdicts(f"{LEASES}/cbr0") == report.verdicts("/var/lib/cni/flannel") == ["kept"]


@pytest.mark.parametrize("claimed", [[], ["tunnel0"]])
def test_a_port_that_no_restart_would_take_away_does_not_hold_a_bridge(net, claimed):
    files = [config("10-demo.conflist", demo_config())]
    net.hosthook("install", net.node.recipe(files=files, network={"links": claimed}))
    net.ip("link add demo0 type bridge", "link add tunnel0 master demo0 type vxlan id 1 dstport 4789")
    net.hosthook("uninstall", "demo")
    assert net.links() & {"demo0", "tunnel0"} == (set() if claimed else {"demo0", "tunnel0"})


def test_routes_that_anyone_may_have_made_stay_on_a_node_with_nothing_else_of_the_product(net):
    net.ip("route add 10.50.0.0/16 via 192.0.2.7 proto 17", "route add 10.70.0.0/16 via 192.0.2.7 table 78")
    net.ip("rule add priority 100 from 10.60.0.0/16 lookup 77")
    before = net.state()
    assert len(net.hosthook("uninstall", "kube-router", "--adopt").objects("kept")) == 3
    assert net.state() == before


def test_a_bridge_that_is_the_uplink_stays_and_holds_nothing(net):
    install_demo(net)
    net.ip("link add demo0 type bridge", "link set eth0 master demo0", "link set demo0 up")
    net.ip("address flush eth0", f"address add {ADDRESS}/24 dev demo0", "route add default via 192.0.2.1")
    assert net.hosthook("uninstall", "demo").objects("kept") == ["demo0"]
    assert not net.node.exists(STATE)


def test_a_port_that_is_no_known_pods_is_named_and_reset_finishes(net):
    install_demo(net)
    net.ip("link add demo0 type bridge", "link add port0 type veth", "link set port0 master demo0")
    assert line_of(net.hosthook("uninstall", "demo", code=3), "demo0")[1].endswith("ports: port0")
    net.ip("link delete port0")
    assert net.hosthook("reset", "--yes").objects("removed") == ["demo0"]
    assert not net.node.exists(STATE)


def test_all_of_kube_routers_network_goes(net):
    """Version 1.1.1 made these on a node of the lab, but for the tables 78 and 79, which are its proxy's."""
    net.add_rules("iptables-nft", "filter", "-N KUBE-SERVICES", "-A FORWARD -o eth0 -j ACCEPT")
    net.run("ipset", "create", "KUBE-CLUSTER-IP", "hash:ip")
    net.ip("route add 10.9.0.0/16 via 192.0.2.7 proto bgp")
    before = net.state()
    path = f"{NET}/10-kuberouter.conflist"
    net.node.write(path, conflist(bridge(bridge="kube-bridge"), name="mynet"))
    start_pod(net, "web", path)
    net.ip(
        "route add 10.244.2.0/24 via 192.0.2.12 proto 17",
        "rule add from 10.244.3.0/24 lookup 77",
        "route add local default dev lo table 78",
        "rule add priority 32764 fwmark 7 lookup 78",
        "route add 198.51.100.1 dev kube-bridge table 79",
        "rule add priority 32765 lookup 79",
    )
    for name in ("kube-router-pod-subnets", "kube-router-node-ips", "KUBE-SRC-REWI6SRQKIBGFAEP"):
        net.run("ipset", "create", name, "hash:net")
    ports = "allow outbound node port traffic on node interface with which node ip is associated"
    net.add_rules(
        "iptables-nft",
        "filter",
        *("-N KUBE-ROUTER-FORWARD", "-N KUBE-POD-FW-6IDGPW4P", "-N KUBE-NWPLCY-KWAUND6S"),
        "-A FORWARD -j KUBE-ROUTER-FORWARD",
        f'-A FORWARD -o eth0 -m comment --comment "{ports}" -j ACCEPT',
        '-A FORWARD -o kube-bridge -m comment --comment "allow inbound traffic to pods" -j ACCEPT',
        '-A FORWARD -i kube-bridge -m comment --comment "allow outbound traffic from pods" -j ACCEPT',
        "-A KUBE-ROUTER-FORWARD -d 10.244.3.2/32 -j KUBE-POD-FW-6IDGPW4P",
        "-A KUBE-NWPLCY-KWAUND6S -m set --match-set KUBE-SRC-REWI6SRQKIBGFAEP src -j RETURN",
    )
    net.add_rules(
        "iptables-nft",
        "nat",
        "-A POSTROUTING -m set --match-set kube-router-pod-subnets src"
        " -m set ! --match-set kube-router-pod-subnets dst -m set ! --match-set kube-router-node-ips dst"
        " -j MASQUERADE --random-fully",
    )

    report = net.hosthook("uninstall", "kube-router", "--adopt", code=3)
    assert report.objects("held") == ["kube-bridge"]
    assert net.run("iptables-nft-save").count("kube-bridge") == 2
    end_pod(net, "web")
    finish(net, report)
    assert (net.state(), pod_files(net)) == (before, [])


RULES = {
    "-A FORWARD -i demo0 -j ACCEPT": True,
    "-A FORWARD -i demo0 ! -o demo0 -j ACCEPT": True,
    "-A FORWARD -s 10.0.0.0/8 -o demo0 -m set ! --match-set demo-pods src -j DROP": True,
    "-A FORWARD -o demo0 -j DROP": True,
    "-A FORWARD -d 198.51.100.0/24 -i demo0 -j DROP": False,
    "-A FORWARD ! -i demo0 -j ACCEPT": False,
    "-A FORWARD -i demo0 -o eth0 -j ACCEPT": False,
    "-A FORWARD -i demo+ -j ACCEPT": False,
    "-A FORWARD -i demo0 -j THEIRS": False,
    "-A THEIRS -i demo0 -j ACCEPT": False,
    "-A FORWARD -i demo0 -m set --match-set theirs dst -j ACCEPT": False,
    "-A FORWARD -i demo0 -j SET --add-set theirs src": False,
    "-A FORWARD -i cni0 -j ACCEPT": False,
}


def test_a_rule_goes_with_a_link_or_set_only_if_it_refers_to_nothing_else_and_is_newer(net):
    older = "-A FORWARD -o demo0 -j ACCEPT"
    net.add_rules("iptables-nft", "filter", "-N THEIRS", older)
    files = [config("10-demo.conflist", conflist("bridge"))]
    claims = {"links": ["demo#"], "ipsets": ["demo-*"]}
    net.hosthook("install", net.node.recipe(files=files, network=claims))
    net.add_links("bridge", "demo0", "cni0")
    net.run("ipset", "restore", stdin="create demo-pods hash:ip\ncreate theirs hash:ip\n")
    net.add_rules("iptables-nft", "filter", *RULES)
    net.hosthook("uninstall", "demo")
    left = {line for line in net.state()["iptables-nft"] if line.startswith("-A")}
    assert left == {older} | {rule for rule, goes in RULES.items() if not goes}
    assert not net.links() & {"demo0", "cni0"}


def test_a_firewall_that_the_recipe_does_not_name_and_that_cannot_be_listed_is_a_warning(net):
    net.node.install(network={"links": ["demo0"]})
    net.add_links("bridge", "demo0")
    net.add_rules("iptables-nft", "filter", "-A FORWARD -i demo0 -j ACCEPT")
    net.run("mount", "--bind", "/bin/false", "/usr/sbin/xtables-nft-multi")
    assert "may still refer" in net.hosthook("uninstall", "demo")["warnings"][0]


def test_no_manifest_has_the_annotations_that_a_recipe_names(node):
    node.install(network={"links": ["demo0"], "annotations": ["demo.example/*"]})
    assert [claim["kind"] for claim in node.manifest()["network"]] == ["link"]


def test_reset_finishes_an_adoption_that_a_bridge_has_held_and_keeps_no_dead_pods_files(net):
    net.node.write(DEMO, demo_config())
    start_pod(net, "web", DEMO)
    recipe = net.node.recipe(generated=[pattern("10-demo.conflist")])
    report = net.hosthook("uninstall", "demo", "--adopt", "--recipe", recipe, code=3)
    net.hosthook("restore", report["setAsideId"], "--discard")
    end_pod(net, "web")
    report = net.hosthook("reset", "--yes")
    assert report.objects("removed") == ["demo0"]
    assert pod_files(net) == []
    assert not net.node.exists(STATE)
