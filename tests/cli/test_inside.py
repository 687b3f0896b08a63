"""Rule 8: staying inside, whatever the node looks like."""

import fcntl
import os
import shutil
import subprocess

import pytest
from support.node import BIN, DEMO, NET, STATE, config, conflist, container, plugin, tree_of

K3S = "/var/lib/rancher/k3s/data"
NESTED = [config("demo.d/k", "ours")]


@pytest.fixture
def outside(node):
    """A directory beside the root, with the very file that we install."""
    folder = node.home / "outside"
    folder.mkdir()
    (folder / "k").write_text("ours")
    before = tree_of(folder)
    yield folder
    assert tree_of(folder) == before


def test_a_base_resolves_through_symlinks_within_the_root(node, outside):
    node.path(BIN).rmdir()
    node.path(BIN).symlink_to(outside)
    node.path(NET).rmdir()
    node.path(NET).symlink_to("../../../../../../outside")
    node.install([plugin("k", "binary"), config("k", "config")])
    assert (node.read(f"{outside}/k"), node.read("/outside/k")) == ("binary", "config")
    node.uninstall()
    assert node.listdir(str(outside)) == node.listdir("/outside") == []


@pytest.mark.parametrize("kind", ["symlink", "mount"])
@pytest.mark.parametrize("installed", [False, True])
def test_nothing_is_followed_or_crossed_below_a_base(node, outside, kind, installed):
    folder = f"{NET}/demo.d"
    if installed:
        node.install(NESTED, generated=[{"path": "${hostCNINetDir}/*/*"}])
    if kind == "symlink":
        shutil.rmtree(node.path(folder), ignore_errors=True)
        node.path(folder).symlink_to(outside)
    else:
        node.path(folder).mkdir(exist_ok=True)
        node.mount(folder, "--bind", outside)  # The same device, so only the mount id tells.
    before = node.tree()
    assert kind in node.install(NESTED, code=1).error
    assert node.tree() == before
    if installed:
        assert node.run("status", code=3).verdicts(f"{folder}/k") == ["unknown"]
        assert node.uninstall(code=3).verdicts(f"{folder}/k") == ["held"]


def test_a_directory_that_we_made_never_becomes_a_base(node):
    files = [{"path": "/etc/demo/k", "content": "ours"}]
    node.install(files)
    shutil.rmtree(node.path("/etc/demo"))
    node.path("/srv").mkdir()
    node.path("/etc/demo").symlink_to("../srv")
    node.install(files, code=1)
    assert node.listdir("/srv") == []


def test_a_mount_over_our_config_holds_it_and_its_plugin(node):
    before = node.tree()
    node.install(DEMO)
    path = f"{NET}/05-demo.conflist"
    node.mount(path, "--bind", node.path(path))
    report = node.uninstall(code=3)
    assert report.verdicts(path) == report.verdicts(f"{BIN}/demo") == ["held"]
    node.unmount_all()
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_a_fifo_or_directory_at_our_path_is_left_alone(node, make):
    make(node.path(f"{BIN}/demo"))
    make(node.path(f"{NET}/99-odd.conf"))
    before = node.tree()
    assert f"{BIN}/demo is a" in node.install(DEMO, code=1).error
    assert node.tree() == before

    node.install([plugin("other")])
    node.path(f"{BIN}/other").unlink()
    make(node.path(f"{BIN}/other"))
    node.run("status", code=3)
    assert node.uninstall().verdicts(f"{BIN}/other") == ["kept"]


def test_a_directory_with_others_files_is_kept(node):
    node.install(NESTED)
    node.write(f"{NET}/demo.d/theirs", "x")
    assert node.uninstall().verdicts(f"{NET}/demo.d") == ["kept"]
    assert (node.listdir(f"{NET}/demo.d"), node.exists(STATE)) == (["theirs"], False)


def test_odd_names_survive_the_manifest_and_stay_text_in_reports(node):
    names = ["a b", "-rf", "new\nline", "\x1b[2J", '"\\', "*", "é", os.fsdecode(b"\xff\xfe"), "n" * 255]
    (node.home / "odd").mkdir()
    for name in names:
        (node.home / "odd" / name).write_text("ours")
        node.write(f"{BIN}/{name}", "theirs")
    before = node.tree()
    node.install([{"path": "${hostCNIBinDir}", "from": "odd"}])
    assert {node.read(f"{BIN}/{name}") for name in names} == {"ours"}
    text = node.text("uninstall", "demo").stdout
    assert node.tree() == before
    assert "\x1b" not in text
    assert sum(line.startswith("  restored") for line in text.splitlines()) == len(names)
    assert r"\xff\xfe" in text


def retarget(node, version):
    node.path(f"{K3S}/{version}/bin").mkdir(parents=True, exist_ok=True)
    node.path(f"{K3S}/current").unlink(missing_ok=True)
    node.path(f"{K3S}/current").symlink_to(f"{K3S}/{version}")


@pytest.mark.parametrize("reinstall", [False, True])
def test_our_files_are_followed_when_k3s_retargets_its_data_directory(node, reinstall):
    flags = ("--cni-bin-dir", f"{K3S}/current/bin")
    retarget(node, "a")
    node.install(DEMO, *flags)
    retarget(node, "b")
    assert node.run("status", code=3).verdicts(f"{K3S}/current/bin") == ["moved"]
    if reinstall:
        node.install(DEMO, *flags)
        assert (node.listdir(f"{K3S}/a/bin"), node.listdir(f"{K3S}/b/bin")) == ([], ["demo"])
        node.run("status")
    node.uninstall()
    assert node.listdir(f"{K3S}/a/bin") == node.listdir(f"{K3S}/b/bin") == []


def test_status_sees_that_the_base_of_an_absolute_path_was_retargeted(node):
    retarget(node, "a")
    node.install([{"path": f"{K3S}/current/bin/demo", "content": "x"}])
    retarget(node, "b")
    assert node.run("status", code=3).verdicts(f"{K3S}/current/bin") == ["moved"]


@pytest.mark.parametrize("mounts", [{}, {BIN: "/srv"}])
def test_rule_10_a_node_is_never_clean_from_a_directory_that_is_not_the_recorded_one(node, mounts):
    node.path("/srv").mkdir()
    node.install(DEMO)
    assert container(node, mounts).uninstall(code=3).verdicts(f"{BIN}/demo") == ["held"]
    node.unmount_all()
    node.uninstall()
    assert node.listdir(BIN) == []


@pytest.mark.parametrize("base", ["/etc", "/var/lib"])
def test_rule_10_a_containers_own_directory_above_a_mount_is_not_the_hosts(node, base):
    path = f"{base}/demo.env"
    node.install([{"path": path, "content": "ours"}])
    assert container(node, {}).uninstall(code=3).verdicts(path) == ["held"]
    node.unmount_all()
    node.uninstall()
    assert not node.exists(path)


def test_an_install_that_has_nothing_to_change_works_on_a_read_only_state(node):
    node.path(BIN).rmdir()
    node.install(DEMO)
    node.make_read_only(STATE)
    assert node.install(DEMO).verdicts(f"{BIN}/demo") == ["unchanged"]


def test_the_host_can_undo_an_install_whose_mount_hid_a_symlink(node):
    retarget(node, "a")
    current = f"{K3S}/current/bin"
    container(node, {current: f"{K3S}/a/bin"}).install(DEMO, "--cni-bin-dir", current)
    node.unmount_all()
    node.uninstall()
    assert node.listdir(f"{K3S}/a/bin") == []


def test_no_command_changes_the_inode_of_the_net_dir(node):
    node.path(NET).rmdir()
    node.install([{"path": f"{NET}/x.conflist", "content": conflist("a")}])
    inode = node.path(NET).stat().st_ino
    node.uninstall()
    assert node.path(NET).stat().st_ino == inode


def test_sixteen_runs_at_once(node):
    node.write(f"{BIN}/shared", "original")
    node.write(f"{NET}/10-net.conf", '{"name": "n", "type": "bridge"}')
    before = node.tree()
    names = [f"n{number}" for number in range(16)]
    recipes = [node.recipe(n, files=[plugin("shared", n), plugin(n)], chain=[{"type": n}]) for n in names]

    def at_once(commands):
        runs = [subprocess.Popen(node.command(*words), stdout=subprocess.DEVNULL) for words in commands]
        assert [run.wait() for run in runs] == [0] * len(runs)

    at_once(("install", recipe) for recipe in recipes)
    assert sorted(node.types(f"{NET}/10-net.conflist")) == sorted(["bridge", *names])
    at_once(("uninstall", name) for name in names)
    assert node.tree() == before
    for _ in range(10):  # STATE comes and goes while others wait for it.
        at_once([("install", recipes[0]), ("uninstall", names[0])] * 8)
        node.uninstall(names[0])
        assert node.tree() == before


def test_rule_10_the_wait_for_the_lock_has_a_deadline(node):
    node.install(DEMO)
    lock = os.open(node.path(STATE), os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    report = node.uninstall("demo", "--timeout", "50ms", code=1)
    os.close(lock)
    assert "another run" in report.error
    assert node.exists(f"{BIN}/demo")
