"""The example snap under Debian's snapd, in an emulated guest that has no network."""

import re
import shutil
from pathlib import Path

from support.dist import output
from support.node import BIN, BINARY, PROJECT, STATE

SYSTEM = PROJECT / "build/snapd-guest.tar"
KUBELET = "/var/lib/kubelet"
DEAD = {f"{KUBELET}/plugins_registry/dead.sock", f"{KUBELET}/plugins/dead/csi.sock"}

# AppArmor does not confine a classic snap, and compiling its profiles would take most of the time.
KERNEL_OPTIONS = (
    "root=/dev/vda rw console=ttyS0 quiet panic=-1 apparmor=0 systemd.unit=trial.service"
    " systemd.default_timeout_start_sec=infinity systemd.service_watchdogs=0"
)

UNIT = """[Unit]
Wants=snapd.socket dbus.socket
After=snapd.socket dbus.socket
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Type=oneshot
ExecStart=/bin/sh -c '/srv/snapd-guest >/dev/ttyS1'
StandardError=journal+console
"""


def unpack_system(root):
    if not SYSTEM.exists():
        packages = "systemd-sysv,udev,dbus,snapd,linux-image-cloud-amd64"
        partial = SYSTEM.with_suffix(".partial.tar")
        output("mmdebstrap", "--variant=apt", f"--include={packages}", "bookworm", partial)
        partial.rename(SYSTEM)
    output("tar", "-C", root, "-xf", SYSTEM)


def pack_core(node):
    """Offline, snapd cannot fetch `core`. A classic snap uses nothing in it."""
    core = node.home / "core"
    (core / "meta").mkdir(parents=True)
    (core / "meta/snap.yaml").write_text("name: core\nversion: '1'\ntype: os\n")
    output("mksquashfs", core, node.path("/srv/core.snap"), "-all-root")


def boot(node):
    """What the guest's script printed, by step."""
    disk, console, printed = (node.home / name for name in ("disk", "console", "printed"))
    output("mkfs.ext4", "-d", node.root, disk, "2G")
    output(
        *(
            "qemu-system-x86_64",
            "-accel",
            "tcg",
            "-m",
            "1G",
            "-nic",
            "none",
            "-display",
            "none",
            "-no-reboot",
        ),
        *("-kernel", node.path("/vmlinuz"), "-initrd", node.path("/initrd.img")),
        *("-append", KERNEL_OPTIONS),
        *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"),
        *("-serial", f"file:{console}", "-serial", f"file:{printed}"),
        timeout=3600,
    )
    print(console.read_text(errors="replace"), printed.read_text())
    steps = re.findall(r"^== (\w+)\n((?:[/>].*\n)*)", printed.read_text(), re.MULTILINE)
    return {name: set(lines.splitlines()) for name, lines in steps}


def test_a_refresh_removes_nothing_and_a_removal_only_our_files_and_dead_sockets(node):
    unpack_system(node.root)
    pack_core(node)
    for version in ("1.0", "2.0"):
        output(PROJECT / "examples/packages/snap/build", BINARY, version, node.path("/srv"))
    shutil.copy(Path(__file__).with_name("snapd-guest"), node.path("/srv"))
    node.write("/etc/systemd/system/trial.service", UNIT)

    seen = boot(node)
    assert list(seen) == ["before", "installed", "refreshed", "removed"]
    assert seen["before"] > DEAD | {f"{BIN}/example-cni", f"{KUBELET}/plugins/live/csi.sock"}
    for step, version in (("installed", "1.0"), ("refreshed", "2.0")):
        assert seen["before"] - seen[step] == {"> the node's own"}
        assert f"{STATE}/manifests/example-cni.json" in seen[step]
        assert any(version in line for line in seen[step] if line.startswith(">"))
    assert seen["removed"] == seen["before"] - DEAD
