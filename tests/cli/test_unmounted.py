"""Rule 14: what is on a disk that is not mounted is unknown. What was deleted, or was on a tmpfs, is gone."""

import shutil

import pytest
from support.node import BIN, DEMO, NET, STATE, conflist, pattern, plugin

RECIPE = {
    "files": [plugin("demo"), {"path": "/srv/site/demo.env", "content": "ours"}],
    "chain": [{"type": "demo"}],
    "generated": [pattern("demo.d/*")],
}
NOT_CLEAN = (1, 2, 3)


def furnish(node):
    node.write(f"{BIN}/demo", "the original", 0o755)
    node.write(f"{NET}/10-site.conflist", conflist("bridge"))
    node.write("/srv/site/demo.env", "the site's")


def install_on_a_volume(node, mount_point, kind="disk"):
    """Leaves the volume unmounted. Returns the node as it was at first, and how to mount the volume again."""
    source = ["-o", "loop", node.make_disk("volume")]
    if kind != "disk":
        node.path("/mnt").mkdir()
        node.mount("/mnt", *source)
        part = node.path("/mnt/part" if kind == "bind" else f"/mnt{mount_point}")
        part.mkdir(parents=True)
        source = ["--bind", part]
    node.path(mount_point).mkdir(parents=True, exist_ok=True)
    node.mount(mount_point, *source)
    furnish(node)
    before = node.tree()
    node.install(**RECIPE)
    node.write(f"{NET}/demo.d/token", "the product's")
    node.unmount(mount_point)
    return before, lambda: node.mount(mount_point, *source)


@pytest.mark.parametrize("kind", ["disk", "bind", "bind of the same path"])
@pytest.mark.parametrize("mount_point", [BIN, "/opt", NET, "/etc/cni", "/srv/site", "/srv"])
def test_an_uninstall_waits_for_the_volume_of_a_base(node, mount_point, kind):
    before, mount_again = install_on_a_volume(node, mount_point, kind)
    underneath = node.texts(mount_point)
    node.run("status", code=3)
    for _ in range(2):
        node.uninstall(code=(1, 3))
    assert node.texts(mount_point) == underneath
    mount_again()
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize("mount_point", [BIN, NET])
@pytest.mark.parametrize("command", ["reset", "doctor", "install", "upgrade"])
def test_no_other_command_forgets_what_is_on_the_volume(node, mount_point, command):
    before, mount_again = install_on_a_volume(node, mount_point)
    if command == "reset":
        node.run("reset", "--yes", code=(1, 3))
    elif command == "doctor":
        node.uninstall(code=(0, 1, 3))
        node.run("doctor", "--fix", code=(1, 3))
    else:
        node.install(**RECIPE if command == "install" else {}, code=(0, *NOT_CLEAN))
    mount_again()
    node.uninstall()
    assert node.tree() == before


def test_a_disk_that_comes_back_as_another_device_is_the_same_disk(node):
    before, mount_again = install_on_a_volume(node, "/opt")
    node.path("/mnt").mkdir()
    node.mount("/mnt", "-o", "loop", node.make_disk("takes-the-device"))
    mount_again()
    node.run("status")
    node.uninstall()
    node.unmount("/mnt")
    node.path("/mnt").rmdir()
    assert node.tree() == before


@pytest.mark.parametrize("then", ["uninstall", "install"])
def test_a_disk_may_go_for_good_once_our_files_have_been_copied_off_it(node, then):
    node.mount(BIN, "-o", "loop", node.make_disk("retired"))
    node.install(DEMO)
    copy = shutil.copy2(node.path(f"{BIN}/demo"), node.home)
    node.unmount(BIN)
    assert "gone for good" in node.install(DEMO, code=1).error
    shutil.copy2(copy, node.path(BIN))
    if then == "install":
        node.install(DEMO)
    node.uninstall()
    assert (node.texts(), node.exists(STATE)) == ({}, False)


def behind_a_symlink(link):
    def arrange(node, disk):
        node.path("/mnt").mkdir()
        node.mount("/mnt", "-o", "loop", disk)
        node.path("/mnt/moved").mkdir()
        shutil.rmtree(node.path(link), ignore_errors=True)
        node.path(link).symlink_to("/mnt/moved")
        return "/mnt"

    return arrange


def listed_in_fstab(node, disk):
    node.write("/etc/fstab", "LABEL=state /var/lib ext4 defaults,nofail 0 2\n")
    node.mount("/var/lib", "-o", "loop", disk)
    return "/var/lib"


STATE_DISKS = {
    "/var is a symlink": behind_a_symlink("/var"),
    "/var/lib is a symlink": behind_a_symlink("/var/lib"),
    "STATE is a symlink": behind_a_symlink(STATE),
    "fstab lists it": listed_in_fstab,
}


@pytest.mark.parametrize("layout", STATE_DISKS)
def test_no_command_takes_a_state_whose_disk_is_away_for_an_empty_one(node, layout):
    disk = node.make_disk("state")
    mount_point = STATE_DISKS[layout](node, disk)
    node.install(DEMO)
    node.unmount(mount_point)
    stamps = node.stamps()
    for command in ("uninstall demo", "status", "restore", "doctor", "hook snap remove --name demo --strict"):
        node.run(*command.split(), code=NOT_CLEAN)
    node.install([plugin("demo", "demo v2")], code=NOT_CLEAN)
    assert node.stamps() == stamps
    node.mount(mount_point, "-o", "loop", disk)
    node.uninstall()
    assert node.listdir(BIN) == node.listdir(NET) == []


@pytest.mark.parametrize("made_again", [False, True])
@pytest.mark.parametrize("on_a_volume", [False, True])
@pytest.mark.parametrize("base", [BIN, NET])
def test_a_base_that_was_deleted_is_gone(node, base, on_a_volume, made_again):
    if on_a_volume:
        node.mount(base.rpartition("/")[0], "-o", "loop", node.make_disk("volume"))
    node.install(DEMO)
    shutil.rmtree(node.path(base))
    if made_again:
        node.path(base).mkdir()
    node.uninstall()
    assert (node.texts(), node.exists(STATE)) == ({}, False)


@pytest.mark.parametrize("mounted_again", [False, True])
@pytest.mark.parametrize("mount_point", [BIN, "/opt", NET])
def test_a_base_that_was_on_a_tmpfs_is_gone(node, mount_point, mounted_again):
    node.mount(mount_point, "-t", "tmpfs", "tmpfs")
    node.install(DEMO)
    node.unmount(mount_point)
    if mounted_again:
        node.mount(mount_point, "-t", "tmpfs", "tmpfs")
    node.uninstall()
    assert (node.texts(), node.exists(STATE)) == ({}, False)


def assert_state_is_empty_and_usable(node):
    node.uninstall()
    assert node.run("status")["installations"] == []
    node.install([plugin("other")], name="other")
    node.uninstall("other")
    assert node.listdir(BIN) == ["demo"]


@pytest.mark.parametrize("layout", [None, "/var/lib is a symlink", "fstab lists it"])
def test_a_state_that_was_deleted_is_gone(node, layout):
    if layout:
        STATE_DISKS[layout](node, node.make_disk("state"))
    node.install(DEMO)
    shutil.rmtree(node.path("/mnt/moved/hosthook" if node.exists("/mnt") else STATE))
    assert_state_is_empty_and_usable(node)


def test_a_state_that_was_on_a_tmpfs_is_gone(node):
    node.write("/etc/fstab", "tmpfs /var/lib tmpfs defaults 0 0\n")
    node.mount("/var/lib", "-t", "tmpfs", "tmpfs")
    node.install(DEMO)
    node.unmount("/var/lib")
    assert_state_is_empty_and_usable(node)
