"""The example snap, unpacked, with its hooks called as snapd calls them."""

import socket

import pytest
from support.distro import call
from support.node import BIN, BINARY, PROJECT, STATE, Node

KUBELET = "/var/lib/kubelet"
RECORD = f"{STATE}/manifests/example-cni.json"


@pytest.fixture(scope="module")
def revisions(tmp_path_factory):
    top = tmp_path_factory.mktemp("snaps")
    for version in "12":
        snap = call(PROJECT / "examples/packages/snap/build", BINARY, version, top).strip()
        call("unsquashfs", "-d", top / version, snap)
    return top


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)


def run_hook(node, snap, hook):
    environment = {"SNAP": snap, "SNAP_INSTANCE_NAME": "example-cni", "HOSTHOOK_ROOT": node.root}
    return call(snap / "meta/hooks" / hook, env=environment)


def listen(node, path, monkeypatch):
    node.path(path).parent.mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(node.path(path).parent)  # A socket's address has to be short.
    server = socket.socket(socket.AF_UNIX)
    server.bind(node.path(path).name)
    server.listen()
    return server


def test_remove_clears_dead_sockets_and_a_refresh_removes_nothing(node, revisions, monkeypatch):
    node.write(f"{KUBELET}/plugins/kubernetes.io/csi/pv/data/globalmount/table", "a volume")
    node.write(f"{KUBELET}/plugins/example.csi/state.json", "{}")
    node.write(f"{KUBELET}/pods/1/volumes/data/file", "a volume")
    for path in ("pods/1/volumes/data/db.sock", "plugins/kubernetes.io/old.sock"):
        listen(node, f"{KUBELET}/{path}", monkeypatch).close()
    with listen(node, f"{KUBELET}/plugins_registry/live.sock", monkeypatch):
        before = node.tree()
        run_hook(node, revisions / "1", "install")
        dead = [f"{KUBELET}/plugins_registry/example-reg.sock", f"{KUBELET}/plugins/example.csi/csi.sock"]
        for path in dead:
            listen(node, path, monkeypatch).close()

        running = set(node.tree())
        run_hook(node, revisions / "2", "post-refresh")
        assert set(node.tree()) == running
        assert "example-cni 2" in node.read(f"{BIN}/example-cni")

        said = run_hook(node, revisions / "2", "remove")
        assert all(path in said for path in dead)
        assert node.tree() == before


def test_doctor_finds_a_snap_that_went_without_its_hook(node, revisions):
    run_hook(node, revisions / "1", "install")
    assert "cannot tell whether the snap package example-cni" in node.run("doctor")["warnings"][0]
    node.write("/var/lib/snapd/snaps/example-cni_other_3.snap", "another instance")
    revision = node.write("/var/lib/snapd/snaps/example-cni_x1.snap", "")
    assert not node.run("doctor")["warnings"]
    revision.unlink()
    assert node.run("doctor", "--fix", code=3).verdicts(RECORD) == ["stale"]
    assert node.exists(f"{BIN}/example-cni")
