"""A network namespace that stands for a node's, with the real iptables, nft, ipset and Open vSwitch."""

import json
import re
import subprocess
import time

from support.node import cannot_run

FIREWALLS = ["iptables-nft", "iptables-legacy", "ip6tables-nft", "ip6tables-legacy"]
ADDRESS = "192.0.2.10"


def start_ovs(run, folder, database):
    """With the userspace datapath, which needs no kernel module."""
    files = [f"--pidfile={folder}/ovsdb.pid", f"--unixctl={folder}/ovsdb.ctl"]
    run("ovsdb-server", database, f"--remote=punix:{folder}/db.sock", *files, "--detach", "--no-chdir")
    files = [f"--pidfile={folder}/vswitchd.pid", f"--unixctl={folder}/vswitchd.ctl"]
    run("env", f"OVS_RUNDIR={folder}", "ovs-vswitchd", f"unix:{folder}/db.sock", *files, "--detach")


class Network:
    """It has an uplink, eth0. Every program that is started in it ends with it."""

    def __init__(self, node):
        self.node = node
        words = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-c", "echo; exec cat"]
        self.holder = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not self.holder.stdout.readline():
            cannot_run("network namespaces are not allowed here")
        with open(f"/proc/{self.holder.pid}/task/{self.holder.pid}/children") as children:
            self.enter = ["nsenter", "--net", "--pid", "--mount", "--target", children.read().strip()]
        self.run("mount", "-t", "tmpfs", "tmpfs", "/run")
        self.ip(
            "link set lo up",
            "link add eth0 type veth peer name wire",
            "link set wire up",
            "link set eth0 up",
            f"address add {ADDRESS}/24 dev eth0",
            "route add default via 192.0.2.1",
        )

    def close(self):
        self.holder.communicate()

    def run(self, *words, stdin=""):
        done = subprocess.run([*self.enter, *map(str, words)], input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, f"{words}: {done.stderr}"
        return done.stdout

    def ip(self, *lines):
        self.run("ip", "-batch", "-", stdin="\n".join(lines) + "\n")

    def add_links(self, kind, *names):
        self.ip(*(f"link add {name} type {kind}" for name in names))

    def add_rules(self, program, table, *lines):
        self.run(f"{program}-restore", "--noflush", stdin="\n".join([f"*{table}", *lines, "COMMIT\n"]))

    def hosthook(self, *words, code=0):
        return self.node.run(*words, "--host-network", code=code, wrapper=self.enter)

    def links(self):
        return {link["ifname"] for link in json.loads(self.run("ip", "-json", "link"))}

    def state(self):
        """All of it, in order, less what changes by itself."""
        saved = {program: self.run(f"{program}-save") for program in FIREWALLS}
        lines = {name: re.findall(r"^(?:-A .*|:\S+ - )", text, re.M) for name, text in saved.items()}
        return lines | {
            "links": self.links(),
            "routes": self.run("ip", "-4", "route", "show", "table", "all"),
            "routes6": [line for line in self.run("ip", "-6", "route").splitlines() if "fe80" not in line],
            "rules": self.run("ip", "rule") + self.run("ip", "-6", "rule"),
            "tables": [
                table
                for table in self.run("nft", "list", "tables").splitlines()
                if table.split()[-1] not in ("nat", "filter", "mangle")
            ],
            "ipsets": self.run("ipset", "list", "-n"),
        }

    def start_ovs(self):
        folder, database = self.node.path("/run/openvswitch"), self.node.path("/etc/openvswitch/conf.db")
        if not database.exists():
            folder.mkdir(parents=True)
            database.parent.mkdir()
            self.run("ovsdb-tool", "create", database)
        start_ovs(self.run, folder, database)

    def stop_ovs(self):
        folder = self.node.path("/run/openvswitch")
        for name in ("vswitchd", "ovsdb"):
            self.run("ovs-appctl", "-t", folder / f"{name}.ctl", "exit")
            while (folder / f"{name}.pid").exists():
                time.sleep(0.02)

    def vsctl(self, line):
        socket = self.node.path("/run/openvswitch/db.sock")
        return self.run("ovs-vsctl", f"--db=unix:{socket}", "--timeout=20", *line.split()).split()

    def add_ovs_bridge(self, name):
        self.vsctl(f"add-br {name} -- set bridge {name} datapath_type=netdev")
