"""Debian 12 with systemd and cgroup v2, in an emulated machine that has no network."""

from support.dist import output
from support.node import PROJECT

# Compiling AppArmor's profiles would take most of the time.
KERNEL_OPTIONS = (
    "root=/dev/vda rw console=ttyS0 quiet panic=-1 apparmor=0 mitigations=off systemd.unit=trial.service"
    " systemd.default_timeout_start_sec=infinity systemd.service_watchdogs=0"
)

UNIT = """[Unit]
Wants={wants}
After={wants}
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Type=oneshot
Environment=HOME=/root
ExecStart=/bin/sh -c '{script} >/dev/ttyS1'
StandardError=journal+console
"""


def unpack_system(node, name, packages):
    """It is kept in build/ for the next run."""
    system = PROJECT / f"build/{name}-guest.tar"
    if not system.exists():
        packages = f"systemd-sysv,udev,dbus,linux-image-cloud-amd64,{packages}"
        partial = system.with_suffix(".partial.tar")
        output("mmdebstrap", "--variant=apt", f"--include={packages}", "bookworm", partial)
        partial.rename(system)
    output("tar", "-C", node.root, "-xf", system)


def boot(node, script, wants="dbus.socket", memory="1G"):
    """Boots the node's root, runs a script in it once those units are up, and returns what that printed."""
    node.write("/etc/systemd/system/trial.service", UNIT.format(script=script, wants=wants))
    disk, console, printed = (node.home / name for name in ("disk", "console", "printed"))
    output("mkfs.ext4", "-d", node.root, disk, "8G")
    output(
        *("qemu-system-x86_64", "-accel", "tcg", "-smp", "2", "-m", memory),
        *("-nic", "none", "-display", "none", "-no-reboot"),
        *("-kernel", node.path("/vmlinuz"), "-initrd", node.path("/initrd.img")),
        *("-append", KERNEL_OPTIONS),
        *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"),
        *("-serial", f"file:{console}", "-serial", f"file:{printed}"),
        timeout=3600,
    )
    print(console.read_text(errors="replace"), printed.read_text())
    return printed.read_text()
