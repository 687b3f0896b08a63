"""The example packages, through their whole life under the real package managers."""

import ctypes
import os
import shutil
import subprocess

import pytest
from support.distro import ENVIRONMENT, Apt, Dnf, StandIn, call
from support.manual import following, section
from support.node import BIN, BINARY, NET, PROJECT, STATE, Node, conflist, tree_of

PLUGIN = f"{BIN}/example-cni"
BOTH = pytest.mark.parametrize("package", ["example-cni", "example-cni-embedded"])


@pytest.fixture(scope="session")
def repository(family, tmp_path_factory):
    """Versions 1 and 2 work. 3 fails before it is unpacked, and 4 after, with a bad recipe."""
    top = tmp_path_factory.mktemp("examples")
    for version in "1234":
        source = shutil.copytree(PROJECT / "examples/packages", top / version)
        if version == "3":
            for control in source.glob("deb/*/control"):
                control.with_name("preinst").write_text("#!/bin/sh\nexit 1\n")
            for spec in source.glob("rpm/*.spec"):
                spec.write_text(spec.read_text() + "%pre\nexit 1\n")
        if version == "4":
            (source / "recipe.yaml").write_text("apiVersion: hosthook/v1\nflies: []\n")
        call(source / family.FORMAT / "build", BINARY, version, top / "repo")
    family.publish(top / "repo", [StandIn("hosthook", "1-1")])
    return top / "repo"


@pytest.fixture
def host(empty_host):
    return empty_host


class Departures:
    """The kernel's record of every name that left a directory, however briefly."""

    def __init__(self, folder):
        moved_from, deleted = 0x40, 0x200
        libc = ctypes.CDLL(None)
        self.fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        assert libc.inotify_add_watch(self.fd, bytes(folder), moved_from | deleted) > 0

    def include(self, name):
        try:
            return name.encode() + b"\0" in os.read(self.fd, 1 << 20)
        except BlockingIOError:
            return False


def node_of(host):
    trees = {top: tree_of(host.path(top)) for top in ("/opt", "/etc/cni")}
    return trees, [host.exists(path) for path in (STATE, "/usr/lib/example-cni")]


def plugin_version(host):
    return host.inside(PLUGIN).split()[1]


@BOTH
def test_the_plugin_is_there_until_the_removal_and_then_the_node_is_as_it_was(host, package):
    host.write(f"{NET}/10-net.conflist", conflist("bridge"))
    host.write(PLUGIN, "somebody's older build", 0o750)
    before = node_of(host)
    departures = Departures(host.path(BIN))

    for version in "121":
        host.get(**{package: version})
        assert plugin_version(host) == version
    assert host.manifest("example-cni")["package"] == {"format": host.FORMAT, "name": package}
    assert ("hosthook" in host.versions()) == (package == "example-cni")

    host.get(**{package: "3"}, code=1)
    assert plugin_version(host) == "1"
    said = host.get(**{package: "4"}, code=None)  # To dnf, a failed %post is only a warning.
    assert "flies" in said
    assert plugin_version(host) == "1"
    host.get(**{package: "2"})
    assert plugin_version(host) == "2"
    host.run("status")
    assert not departures.include("example-cni")

    host.remove(package)
    assert node_of(host) == before
    if host.FORMAT == "deb":
        host.inside("dpkg", "--purge", package)
        assert node_of(host) == before
    assert package not in host.versions()


def test_held_files_do_not_block_a_removal_and_the_copy_finishes_it(host):
    before = node_of(host)
    departures = Departures(host.path(BIN))
    host.get(example_cni_embedded="1")
    user = host.write(f"{NET}/10-theirs.conflist", conflist("example-cni"))
    said = host.remove("example-cni-embedded")
    assert f"{STATE}/hosthook uninstall example-cni" in said
    assert plugin_version(host) == "1"
    assert not departures.include("example-cni")

    user.unlink()
    host.inside(f"{STATE}/hosthook", "uninstall", "example-cni")
    assert departures.include("example-cni")
    assert node_of(host) == before


def test_a_removal_succeeds_with_the_files_and_hosthook_gone(host):
    host.get(example_cni="1")
    for path in (PLUGIN, "/usr/bin/hosthook", f"{STATE}/hosthook"):
        host.path(path).unlink()
    assert not host.run("doctor", "--only", "installations", code=3).verdicts(
        f"{STATE}/manifests/example-cni.json"
    )
    host.remove("example-cni")
    assert not host.exists("/usr/lib/example-cni")

    report = host.run("doctor", "--only", "installations", code=3)
    assert f"the {host.FORMAT} package example-cni" in report.reason(f"{STATE}/manifests/example-cni.json")
    host.uninstall("example-cni")
    assert not host.exists(STATE)


@pytest.mark.parametrize("family", [Dnf], ids=["dnf"], indirect=True)
def test_an_rpm_that_does_not_give_its_name_is_known_by_its_recipe(host):
    host.get(example_cni="1")
    for version in "12":
        recipe = host.write(f"/usr/lib/demo-{version}/recipe.yaml", "apiVersion: hosthook/v1\n")
        path = f"/usr/lib/demo-{version}/recipe.yaml"
        said = host.inside("hosthook", "hook", "rpm", "post", "--name", "demo", "--recipe", path)
        assert "Warning" not in said
    host.run("doctor")
    recipe.unlink()
    assert f"that ships {path}" in host.run("doctor", code=3).reason(f"{STATE}/manifests/demo.json")
    host.inside("hosthook", "hook", "rpm", "preun", "--name", "demo", "--package", "demo-cni", "--", "0")
    host.run("doctor")


def test_a_package_that_calls_hosthook_can_be_pinned(host):
    host.run("pin", "--name", "cni", "example-cni=1", "--timeout", "20s")
    assert plugin_version(host) == "1"
    assert [each["name"] for each in host.run("status")["installations"]] == ["cni", "example-cni"]


def test_dpkg_root_is_the_root(tmp_path):
    """The scripts run outside the root here, so a mount keeps a mistake off this machine."""
    node = Node(tmp_path)
    node.write("/var/lib/dpkg/status", "")
    call(PROJECT / "examples/packages/deb/build", BINARY, "1", tmp_path)
    dpkg = ["dpkg", f"--root={node.root}", f"--log={tmp_path}/log", "--force-script-chrootless"]
    shield = 'for dir in /opt /etc /var/lib; do mount --bind -o ro "$dir" "$dir" || exit; done; exec "$@"'
    dpkg = ["unshare", "--mount", "sh", "-c", shield, "sh", *dpkg]
    call(*dpkg, "--install", tmp_path / "example-cni-embedded_1.deb")
    assert node.exists(PLUGIN)
    call(*dpkg, "--purge", "example-cni-embedded")
    assert not node.exists(PLUGIN)
    assert not node.exists(STATE)


def test_the_guides_deb_is_built_installed_and_removed(tmp_path):
    def in_the_root(line):
        command = ["chroot", host.root, "sh", "-c", line]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, env=ENVIRONMENT)

    host = Apt(tmp_path)
    try:
        shutil.copytree(PROJECT / "examples/packages", host.path("/examples/packages"))
        host.write("/build/hosthook", BINARY.read_bytes(), 0o755)
        before = node_of(host)
        with following(section("ship-an-add-on.md", "In a package"), in_the_root) as reader:
            reader.type("deb/build")
            reader.type("dpkg --install")
            assert plugin_version(host) == "1.0"
            reader.type("dpkg --remove")
        assert node_of(host) == before
    finally:
        host.unmount_all()
