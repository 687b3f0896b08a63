"""The example snap under Debian's snapd, in an emulated guest that has no network."""

import re
import shutil
from pathlib import Path

from support.dist import output
from support.guest import boot, unpack_system
from support.node import BIN, BINARY, PROJECT, STATE

KUBELET = "/var/lib/kubelet"
DEAD = {f"{KUBELET}/plugins_registry/dead.sock", f"{KUBELET}/plugins/dead/csi.sock"}


def pack_core(node):
    """Offline, snapd cannot fetch `core`. A classic snap uses nothing in it."""
    core = node.home / "core"
    (core / "meta").mkdir(parents=True)
    (core / "meta/snap.yaml").write_text("name: core\nversion: '1'\ntype: os\n")
    output("mksquashfs", core, node.path("/srv/core.snap"), "-all-root")


def test_a_refresh_removes_nothing_and_a_removal_only_our_files_and_dead_sockets(node):
    unpack_system(node, "snapd", "snapd")
    pack_core(node)
    for version in ("1.0", "2.0"):
        output(PROJECT / "examples/packages/snap/build", BINARY, version, node.path("/srv"))
    shutil.copy(Path(__file__).with_name("snapd-guest"), node.path("/srv"))

    printed = boot(node, "/srv/snapd-guest", wants="snapd.socket dbus.socket")
    steps = re.findall(r"^== (\w+)\n((?:[/>].*\n)*)", printed, re.MULTILINE)
    seen = {name: set(lines.splitlines()) for name, lines in steps}
    assert list(seen) == ["before", "installed", "refreshed", "removed"]
    assert seen["before"] > DEAD | {f"{BIN}/example-cni", f"{KUBELET}/plugins/live/csi.sock"}
    for step, version in (("installed", "1.0"), ("refreshed", "2.0")):
        assert seen["before"] - seen[step] == {"> the node's own"}
        assert f"{STATE}/manifests/example-cni.json" in seen[step]
        assert any(version in line for line in seen[step] if line.startswith(">"))
    assert seen["removed"] == seen["before"] - DEAD
