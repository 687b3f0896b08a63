"""A node on which pods would start, for the tests of `doctor` to break."""

import json
import shlex
import subprocess
from pathlib import Path

from support.node import BIN, BINARY, NET, conflist, script

SITE = f"{NET}/10-site.conflist"
CONTAINERD_CONFIG = "/etc/containerd/config.toml"
REAL_PLUGINS = Path("/usr/lib/cni")


def bridge(subnet="10.244.3.0/24", **keys):
    return {"type": "bridge", "isGateway": True, "ipam": {"type": "host-local", "subnet": subnet}} | keys


def single(name, **keys):
    return json.dumps({"cniVersion": "0.3.1", "name": name, **keys})


def add_plugins(node, *names, folder=BIN):
    for name in names:
        node.write(f"{folder}/{name}", script(name), 0o755)


def start(node, *commands):
    """Puts processes in the root's /proc."""
    for command in commands:
        pid = len(node.listdir("/proc")) + 1 if node.exists("/proc") else 1
        node.write(f"/proc/{pid}/cmdline", command.replace(" ", "\0") + "\0")


def make_working(node):
    node.write(CONTAINERD_CONFIG, "version = 2\n")
    add_plugins(node, "loopback", "bridge", "host-local", "portmap")
    node.write(SITE, conflist(bridge(), "portmap", name="site"))
    start(node, "/sbin/init", "/usr/bin/kubelet")
    return node


def findings(report):
    return {
        line.get("path") or line["name"]: line
        for line in report["paths"] + report["objects"]
        if "check" in line
    }


def only_reported(node, *flags, wrapper=()):
    """The one finding that `doctor` has, which `--fix` has too and leaves as it is."""
    before = node.tree_without_state()
    [looked] = findings(node.run("doctor", *flags, code=3, wrapper=wrapper)).values()
    [fixed] = findings(node.run("doctor", "--fix", *flags, code=3, wrapper=wrapper)).values()
    assert looked == fixed
    assert node.tree_without_state() == before
    return looked


def assert_healthy(node, *flags, wrapper=()):
    stamps = node.stamps()
    assert findings(node.run("doctor", "--fix", *flags, wrapper=wrapper)) == {}
    assert node.stamps() == stamps


def paste(command):
    """Runs a command that a report has printed."""
    return subprocess.run([BINARY, *shlex.split(command)[1:]], capture_output=True, text=True).returncode
