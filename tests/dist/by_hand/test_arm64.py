"""The arm64 packages, on an amd64 machine, under qemu-user."""

import re
import shutil
from pathlib import Path

import pytest
from support.dist import VERSION, does_its_main_job, dpkg, output, package, rpm, unpack_image
from support.node import PROJECT

PLUGINS = PROJECT / "build/arm64/root/usr/lib/cni"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    out = package(tmp_path_factory.mktemp("dist"), "--arch", "arm64")
    yield out
    shutil.rmtree(out)


def emulated(node, binary):
    """Puts qemu-user in the node, which spares this machine a binfmt_misc rule."""
    qemu = shutil.which("qemu-aarch64")
    for file in (qemu, *re.findall(r"/\S+", output("ldd", qemu))):
        node.write(file, Path(file).read_bytes(), 0o755)
    return qemu, binary


def machine_of(file):
    return {62: "amd64", 183: "arm64"}[file.read_bytes()[18]]


def test_the_deb(dist, node):
    dpkg(node, "--add-architecture", "arm64")
    dpkg(node, "--install", dist / f"hosthook_{VERSION}_arm64.deb")
    does_its_main_job(node, *emulated(node, "/usr/bin/hosthook"), plugins=PLUGINS)


def test_the_rpm(dist, node):
    rpm(node, "--install", "--ignorearch", dist / f"hosthook-{VERSION}-1.aarch64.rpm")
    assert rpm(node, "--query", "--queryformat=%{ARCH}", "hosthook") == "aarch64"
    does_its_main_job(node, *emulated(node, "/usr/bin/hosthook"), plugins=PLUGINS)


def test_the_tarball(dist, node):
    output(
        "tar", "-C", node.root, "--strip-components=1", "-xf", dist / f"hosthook-{VERSION}-linux-arm64.tar.gz"
    )
    does_its_main_job(node, *emulated(node, "/bin/hosthook"), plugins=PLUGINS)


def test_one_pushed_name_serves_both_architectures(registry, node):
    package(node.home / "out", "--arch", "amd64,arm64", "push", registry)
    for arch in ("amd64", "arm64"):
        files = node.path(arch)
        assert unpack_image(f"docker://{registry}/cni-plugins:{VERSION}", files, arch)["architecture"] == arch
        assert machine_of(files / "hosthook") == machine_of(files / "plugins/bridge") == arch
    does_its_main_job(node, *emulated(node, "/arm64/hosthook"), plugins=node.path("/arm64/plugins"))
