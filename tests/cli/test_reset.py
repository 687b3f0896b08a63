"""`reset`, less the runtime and the network, which have tests of their own."""

import json
import os
import subprocess

import pytest
from support.node import BIN, DEMO, NET, STATE, conflist, tree_of
from support.runtime import bind

KUBELET = "/var/lib/kubelet"
VOLUME = f"{KUBELET}/pods/u/volumes/kubernetes.io~csi/my data/mount"
SUBPATH = f"{KUBELET}/pods/u/volume-subpaths/v/c/0"
STEPS = ["sandboxes", "mounts", "sockets", "installations", "products", "network", "cni-state"]


def mount(node, path, *arguments):
    node.path(path).mkdir(parents=True, exist_ok=True)
    node.mount(path, *arguments)


def is_mounted(node, path):
    return subprocess.run(["mountpoint", "-q", node.path(path)]).returncode == 0


@pytest.fixture(autouse=True)
def forget_what_was_unmounted(node):
    yield
    while node.mounts:
        subprocess.run(["umount", "--recursive", "--quiet", node.mounts.pop()], capture_output=True)


def used_node(node):
    node.install(DEMO)
    node.write(f"{NET}/10-calico.conflist", conflist("calico"))
    node.write(f"{BIN}/calico", "")
    node.write("/var/lib/cni/networks/demo/10.244.0.5", "id")
    node.write("/var/lib/cni/results/demo-id-eth0", "{}")
    bind(node.path(f"{KUBELET}/plugins_registry/dead.sock")).close()
    mount(node, VOLUME, "-t", "tmpfs", "tmpfs")


def test_it_clears_the_node_leaves_kubeadms_files_and_then_changes_nothing(node):
    others = ["/etc/kubernetes/pki/ca.key", "/var/lib/etcd/member", f"{KUBELET}/config.yaml", f"{BIN}/bridge"]
    others += [f"{KUBELET}/pods/u/volumes/empty/data", f"{NET}/87-podman.conflist", "/var/lib/cni/bin/multus"]
    for path in others:
        node.write(path, "a: b")
    used_node(node)

    report = node.run("reset", "--yes")
    assert report["steps"] == STEPS
    assert {line["step"] for line in report["paths"]} == set(STEPS) - {"sandboxes", "network"}
    files = [path for path, facts in node.tree_without_state().items() if facts["mode"][0] != "d"]
    assert sorted(files) == sorted(others)
    assert not is_mounted(node, VOLUME)

    stamps = node.stamps()
    assert node.run("reset", "--yes")["paths"] == []
    assert node.stamps() == stamps
    node.run("restore", report["setAsideId"])
    assert node.exists(f"{BIN}/calico")


def test_nothing_changes_without_yes_or_in_a_dry_run_which_lists_the_steps(node):
    used_node(node)
    stamps = node.stamps()
    assert "--yes" in node.run("reset", code=2).error
    assert "cni-state" in node.run("reset", "--yes", "--only=mounts,etcd", code=2).error
    plan = node.text("reset", "--dry-run").stdout
    assert [line.split(":")[0] for line in plan.splitlines() if line.split(":")[0] in STEPS] == STEPS
    assert VOLUME in plan
    assert node.stamps() == stamps


@pytest.mark.parametrize("step", ["mounts", "sockets", "installations", "products", "cni-state"])
def test_only_takes_just_that_step(node, step):
    used_node(node)
    node.run("reset", "--yes", "--only", step)
    left = {
        "mounts": is_mounted(node, VOLUME),
        "sockets": node.exists(f"{KUBELET}/plugins_registry/dead.sock"),
        "installations": node.exists(f"{BIN}/demo"),
        "products": node.exists(f"{BIN}/calico"),
        "cni-state": node.exists("/var/lib/cni/networks/demo"),
    }
    assert [name for name in left if not left[name]] == [step]


@pytest.mark.parametrize("sign", ["process", "socket"])
def test_it_refuses_while_a_kubelet_runs_and_says_how_to_stop_it(node, sign):
    used_node(node)
    with bind(node.path(f"{KUBELET}/device-plugins/kubelet.sock")) as server:
        if sign == "socket":
            server.listen()
        else:
            node.write("/proc/7/cmdline", "/usr/bin/kubelet\0--v=2\0")
        stamps = node.stamps()
        assert "systemctl stop kubelet" in node.run("reset", "--yes", code=1).error
        assert "systemctl stop kubelet" in node.run("reset", "--dry-run")["warnings"][0]
    assert node.stamps() == stamps


@pytest.mark.parametrize("busy", [False, True], ids=["free", "busy"])
def test_no_volume_loses_a_byte(node, busy):
    """Rule 8."""
    image = node.home / "disk.img"
    subprocess.run(["mkfs.ext4", "-q", image, "8M"], check=True, capture_output=True)
    mount(node, VOLUME, "-o", "loop", image)
    node.write("/srv/data/keep", "precious")
    mount(node, SUBPATH, "--bind", node.path("/srv/data"))
    for folder in (VOLUME, SUBPATH):
        node.write(f"{folder}/db/rows", "precious")
        bind(node.path(f"{folder}/dead.sock")).close()
    before = tree_of(node.path(VOLUME)), tree_of(node.path("/srv/data"))
    holders = [os.open(node.path(path), os.O_RDONLY) for path in (VOLUME, SUBPATH) if busy]

    report = node.run("reset", "--yes", code=3 if busy else 0)
    for holder in holders:
        os.close(holder)
    for path in (VOLUME, SUBPATH):
        assert report.verdicts(path) == ["held" if busy else "removed"]
        assert is_mounted(node, path) == busy
        assert ("busy" in report.reason(path)) == busy
    if not busy:
        mount(node, VOLUME, "-o", "loop", image)
    assert (tree_of(node.path(VOLUME)), tree_of(node.path("/srv/data"))) == before


def test_the_nodes_own_mounts_stay_even_where_a_pod_shares_them(node):
    mount(node, KUBELET, "-t", "tmpfs", "tmpfs")
    mount(node, f"{KUBELET}/pods", "-t", "tmpfs", "tmpfs")
    mount(node, "/srv", "-t", "tmpfs", "--make-shared", "tmpfs")
    mount(node, "/srv/disk", "-t", "tmpfs", "tmpfs")
    node.write("/srv/disk/keep", "precious")
    mount(node, SUBPATH, "--rbind", node.path("/srv"))
    for path in (f"{VOLUME}/hidden", VOLUME, VOLUME):
        mount(node, path, "-t", "tmpfs", "tmpfs")

    node.run("reset", "--yes")
    assert [is_mounted(node, path) for path in (KUBELET, f"{KUBELET}/pods")] == [True, True]
    assert not any(is_mounted(node, path) for path in (SUBPATH, VOLUME, f"{VOLUME}/hidden"))
    assert node.read("/srv/disk/keep") == "precious"


def test_a_mount_that_only_the_host_still_has_is_not_called_gone(node):
    node.write("/proc/1/mountinfo", f"9 1 0:5 / {SUBPATH} rw shared:1 - ext4 /dev/sdb rw\n")
    assert node.run("reset", "--yes", code=3).verdicts(SUBPATH) == ["held"]


def test_the_leases_of_a_container_that_is_no_pod_stay(node):
    node.write("/proc/42/ns/net", "")
    for name, pid in (("nerdctl", 42), ("old", 43)):
        record = {"networkName": name, "netns": f"/proc/{pid}/ns/net"}
        node.write(f"/var/lib/cni/results/{name}-id-eth0", json.dumps(record))
        node.write(f"/var/lib/cni/networks/{name}/10.4.0.2", "id")
    node.write("/srv/data/keep", "precious")
    node.path("/var/lib/cni/networks/link").symlink_to("/srv/data")
    mount(node, "/var/lib/cni/networks/mounted", "--bind", node.path("/srv/data"))

    assert node.run("reset", "--yes", code=3).verdicts("/var/lib/cni/networks/mounted") == ["held"]
    assert node.listdir("/var/lib/cni/networks") == ["link", "mounted", "nerdctl"]
    assert node.listdir("/var/lib/cni/results") == ["nerdctl-id-eth0"]
    assert node.exists("/srv/data/keep")


def test_a_pods_namespace_with_no_runtime_to_ask_keeps_the_files(node):
    """Rule 10."""
    node.install(DEMO)
    node.write("/run/netns/cni-1234", "")
    node.mount("/run/netns/cni-1234", "--bind", "/proc/self/ns/net")
    assert node.run("reset", "--yes", code=3).verdicts("/run/netns/cni-1234") == ["unknown"]
    assert node.exists(f"{BIN}/demo")


def test_files_that_one_product_holds_for_another_go_in_the_same_run(node):
    node.write(f"{NET}/00-multus.conflist", conflist({"type": "multus", "delegates": [{"type": "calico"}]}))
    node.write(f"{BIN}/calico", "")
    assert node.run("reset", "--yes").verdicts(f"{BIN}/calico") == ["set-aside"]
    assert (node.listdir(BIN), node.listdir(STATE)) == ([], ["set-aside"])


def test_a_damaged_manifest_stops_the_run_before_any_step(node):
    """Rule 10."""
    used_node(node)
    node.write(f"{STATE}/manifests/demo.json", "{")
    assert "demo.json" in node.run("reset", "--yes", code=2).error
    assert is_mounted(node, VOLUME)


def test_a_config_that_cannot_be_read_may_be_a_products(node):
    """Rule 10."""
    path = f"{NET}/10-flannel.conflist"
    node.write(path, conflist("flannel") + " " * 2**20)
    report = node.run("reset", "--yes", code=3)
    assert (report.verdicts(path), node.exists(path)) == (["unknown"], True)
    assert "flannel's" in report.reason(path)


@pytest.mark.parametrize("alive", [True, False], ids=["alive", "ended"])
@pytest.mark.parametrize(
    "namespace",
    [
        "/run/netns/web",
        "/var/run/netns/db",
        "/run/docker/netns/1a2b3c",
        "/run/user/1000/netns/netns-1",
        "/srv/ns",
    ],
)
def test_rule_13_a_lease_stays_while_its_namespace_is_mounted_under_any_name(node, namespace, alive):
    node.path("/var/run").symlink_to("../run")
    node.path("/run").mkdir()
    node.write(namespace, "")
    if alive:
        node.mount(namespace, "--bind", "/proc/self/ns/net")
    record = {"kind": "cniCacheV1", "containerId": "id", "networkName": "apps", "netns": namespace}
    state = ["/var/lib/cni/results/apps-id-eth0", "/var/lib/cni/networks/apps/10.4.0.2"]
    node.write(state[0], json.dumps(record))
    node.write(state[1], "id\r\neth0")
    node.run("reset", "--yes", code=(0, 3) if alive else 0)
    assert [node.exists(path) for path in state] == [alive, alive]


@pytest.mark.parametrize("result", ['{"networkNa', '{"cniVersion": "0.4.0", "ips": []}', None])
def test_rule_13_a_lease_stays_if_its_container_may_run_and_its_result_names_no_network(node, result):
    node.write("/run/netns/netns-1", "")
    node.mount("/run/netns/netns-1", "--bind", "/proc/self/ns/net")
    for network in ("apps", "pods"):
        node.write(f"/var/lib/cni/networks/{network}/10.4.0.2", "id")
    for container in ("id", "other"):
        node.write(f"/var/lib/cni/flannel/{container}", "{}")
    if result:
        node.write("/var/lib/cni/results/apps-id-eth0", result)
    else:
        node.path("/var/lib/cni/results").symlink_to("results")  # It cannot be listed.
    node.run("reset", "--yes", code=(0, 3))
    assert node.listdir("/var/lib/cni/networks") == (["apps"] if result else ["apps", "pods"])
    assert node.listdir("/var/lib/cni/flannel") == (["id"] if result else ["id", "other"])
