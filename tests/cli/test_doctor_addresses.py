"""Leases that nobody gave back, and bridges that an earlier network left."""

import os

import pytest
from support.doctor import SITE, add_plugins, assert_healthy, bridge, findings, only_reported, start
from support.node import NET, conflist
from support.runtime import CONTAINERD, CRIO, UNKNOWN, Refusal, Runtime

LEASES = "/var/lib/cni/networks/site"
SMALL = "10.244.3.0/29"  # It has five addresses for pods, from .2 to .6.


def sandbox(number):
    return f"{number:064x}"


def lease(node, *numbers, folder=LEASES, prefix="10.244.3."):
    for number in numbers:
        node.write(f"{folder}/{prefix}{number}", f"{sandbox(number)}\r\neth0")


@pytest.fixture
def runtime(working):
    """It has one pod, whose address ends in 2."""
    working.write(SITE, conflist(bridge(SMALL), name="site"))
    runtime = Runtime(sandboxes={sandbox(2): ("live", False)}).listen(working.path(CONTAINERD))
    yield runtime
    runtime.close()


def test_only_old_leases_of_sandboxes_that_are_gone_are_set_aside(working, runtime):
    lease(working, 2, 3, 4)
    os.utime(working.path(f"{LEASES}/10.244.3.4"))  # Its pod may be starting.
    working.write(f"{LEASES}/10.244.3.5", "")  # A power cut leaves such a one.
    working.write(f"{LEASES}/10.244.3.6", f"default-{sandbox(6)}\r\neth0")  # This one is nerdctl's.
    working.write(f"{LEASES}/last_reserved_ip.0", "10.244.3.6")
    working.write(f"{LEASES}/lock", "")
    before = working.texts(LEASES)
    finding = findings(working.run("doctor", code=3))[LEASES]
    assert (finding["reason"].split(" are ")[0], finding["harm"]) == ("2 of its 5 leases", "no-pods")

    report = working.run("doctor", "--fix")
    assert before.keys() - working.texts(LEASES).keys() == {"10.244.3.3", "10.244.3.5"}
    working.run("doctor")
    working.run("restore", report["setAsideId"])
    assert working.texts(LEASES) == before


def test_a_dead_lease_in_a_range_with_room_stops_no_pod(working, runtime):
    lease(working, 2, 3)
    assert "harm" not in findings(working.run("doctor", code=3))[LEASES]


def test_a_range_that_live_pods_fill_is_only_reported(working, runtime):
    runtime.sandboxes |= {sandbox(number): (f"pod{number}", False) for number in range(3, 7)}
    lease(working, *range(2, 6))
    assert_healthy(working)
    lease(working, 6)
    assert "larger range" in only_reported(working)["fix"]


def refuse(_):
    raise Refusal(UNKNOWN, "busy")


@pytest.mark.parametrize("doubt", ["it does not list", "another is silent", "it is not the kubelet's"])
def test_no_lease_goes_unless_every_runtime_has_answered(working, runtime, doubt):
    lease(working, *range(2, 7))
    other = Runtime(name="cri-o", faults={"ListPodSandbox": refuse})
    if doubt == "it does not list":
        runtime.faults["ListPodSandbox"] = refuse
    elif doubt == "another is silent":
        other.listen(working.path(CRIO))
    else:
        runtime.sandboxes.clear()
        start(working, "kubelet --container-runtime-endpoint=unix:///run/elsewhere/containerd.sock")
        working.write("/proc/2/cmdline", "sshd\0")
    assert "start the runtime" in only_reported(working, "--only=leases")["fix"]
    if doubt == "another is silent":
        other.close()


@pytest.mark.parametrize(
    ("path", "link"),
    [
        (f"{NET}/00-podman.conflist", "br0"),
        (f"{NET}/00-web.conflist", "cni-podman1"),
        (f"{NET}/50-spare.conflist", "br0"),
        ("/unread/00-first.conflist", "br0"),
    ],
)
def test_podmans_leases_and_those_of_a_network_that_is_not_loaded_stay(working, runtime, path, link):
    working.write(path, conflist(bridge("10.88.0.0/16", bridge=link), name="other"))
    lease(working, 3, 4, folder="/var/lib/cni/networks/other", prefix="10.88.0.")
    assert_healthy(working, f"--cni-net-dir={os.path.dirname(path)}")


IPAM = {"type": "host-local"}
FULL = {
    "a start and an end": (
        {"ipam": IPAM | {"subnet": "10.244.3.0/24", "rangeStart": "10.244.3.2", "rangeEnd": "10.244.3.6"}},
        {},
    ),
    "ranges": ({"ipam": IPAM | {"ranges": [[{"subnet": "fd00::/64"}], [{"subnet": SMALL}]]}}, {}),
    "a data dir": ({"ipam": IPAM | {"subnet": SMALL, "dataDir": "/run/ipam"}}, {"folder": "/run/ipam/site"}),
    "IPv6": (
        {"ipam": IPAM | {"ranges": [[{"subnet": "fd00::/64", "rangeEnd": "fd00::6"}]]}},
        {"prefix": "fd00::"},
    ),
    "flannel": ({"type": "flannel"}, {}),
    "a delegate": ({"type": "multus", "delegates": [{"name": "site", "plugins": [bridge(SMALL)]}]}, {}),
}


@pytest.mark.parametrize("form", FULL)
def test_a_full_range_in_each_form(working, form):
    entry, where = FULL[form]
    add_plugins(working, "flannel", "multus")
    working.write("/run/flannel/subnet.env", "FLANNEL_NETWORK=10.244.0.0/16\nFLANNEL_SUBNET=10.244.3.1/29\n")
    working.write(SITE, conflist({"type": "bridge"} | entry, name="site"))
    lease(working, *range(2, 6), **where)
    assert_healthy(working)
    lease(working, 6, **where)
    assert "every address" in only_reported(working)["reason"]


def add_bridge(net, name, *addresses):
    net.ip(f"link add {name} type bridge", f"link set {name} up")
    net.ip(*(f"address add {address} dev {name}" for address in addresses))


@pytest.mark.parametrize(
    "addresses",
    [
        ["10.244.1.1/24"],
        ["10.244.3.1/16"],
        ["10.244.1.1/24", "10.244.3.1/24"],
        ["fd00::1/64", "10.244.1.1/24"],
    ],
)
def test_a_bridge_with_another_subnets_address(working, net, addresses):
    ranges = [[{"subnet": "10.244.3.0/24"}], [{"subnet": "fd00::/64"}]]
    working.write(SITE, conflist(bridge(ipam=IPAM | {"ranges": ranges})))
    add_bridge(net, "cni0", *addresses)
    assert_healthy(working, wrapper=net.enter)  # It was not told that this network is the node's.
    finding = only_reported(working, "--host-network", wrapper=net.enter)
    assert (finding["name"], "needs it to have 10.244.3.1/24" in finding["reason"], finding["harm"]) == (
        "cni0",
        True,
        "no-pods",
    )
    working.write(SITE, conflist(bridge(forceAddress=True)))
    assert_healthy(working, "--host-network", wrapper=net.enter)


@pytest.mark.parametrize(
    ("bridges", "hides"),
    [
        ({"old0": "10.244.3.1/24", "cni0": "10.244.3.1/24"}, True),
        ({"old0": "10.244.3.1/24"}, True),
        ({"cni0": "10.244.3.1/24", "old0": "10.244.3.1/25"}, True),
        ({"cni0": "10.244.3.1/24", "old0": "10.244.3.1/24"}, False),
        ({"old0": "10.244.0.1/16", "cni0": "10.244.3.1/24"}, False),
        ({"docker0": "172.17.0.1/16", "cni0": "10.244.3.1/24"}, False),
    ],
)
def test_a_bridge_whose_route_hides_the_live_one(working, net, bridges, hides):
    for name, address in bridges.items():
        add_bridge(net, name, address)
    found = findings(working.run("doctor", "--fix", "--read-network", code=3 * hides, wrapper=net.enter))
    assert {name: line["harm"] for name, line in found.items()} == ({"old0": "no-traffic"} if hides else {})
    assert bridges.keys() <= net.links()
