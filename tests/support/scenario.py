"""The runs that the crash and power-loss suites interrupt, and how each has to end.

A scenario is made on a fresh node, where it runs once undisturbed to learn the right result. It then has:

- `booted(node)`, a context that the rest is called in, once for each boot of the node;
- `temp_files`, which says whether the run is also interrupted while it prepares a temp file;
- `prepare(node)`, which brings a fresh node to just before the run;
- `command(node)`, the run itself;
- `follow_ups`, the commands that may come after an interrupted run;
- `check_finished(node)`, for a node on which the run has ended;
- `check_recovery(node, follow_up)`, which runs that command and checks the node.
"""

import contextlib
import json
import os

from support.node import BIN, LONG_AGO, NET, STATE, config, conflist, pattern, plugin, script
from support.set_aside import recoverable, restore_all
from support.sysctls import own_sysctls, values

LIFECYCLE = ["install", "upgrade", "uninstall"]
REPAIRS = ["doctor --fix", "restore", "install --adopt", "uninstall --adopt"]
CONDITIONAL = ["install that waits", "upgrade with neighbours", "uninstall with neighbours"]
STEPS = LIFECYCLE + REPAIRS + CONDITIONAL


class Scenario:
    temp_files = True

    def booted(self, node):
        return contextlib.nullcontext()


def furnish(node):
    os.setxattr(node.write(f"{BIN}/demo", "an older demo", 0o750), "trusted.note", b"theirs")
    os.chown(node.path(f"{BIN}/demo"), 5, 6)
    node.write(f"{BIN}/bridge", script("bridge"), 0o755)
    node.path(f"{BIN}/ipam").symlink_to("bridge")
    os.utime(node.path(f"{BIN}/ipam"), ns=(LONG_AGO, LONG_AGO), follow_symlinks=False)
    node.write(f"{NET}/10-net.conf", '{"cniVersion": "1.0.0", "name": "n", "type": "bridge"}')
    node.write(f"{NET}/20-demo.conflist", conflist("bridge"), 0o600)


def commands(node):
    """One install, upgrade and uninstall that between them take every path through the planner."""
    (node.home / "payload").write_text(script("payload" * 10_000))

    def install(version, extra):
        entry = {"type": extra, "ipam": {"type": "ipam"}, "kubeconfig": f"{NET}/demo.d/{version}"}
        files = [
            plugin("demo", script(version)),
            {"path": "${hostCNIBinDir}/" + extra, "from": "payload", "mode": "0755"},
            {"path": "${hostCNIBinDir}/ipam", "symlink": extra},
            config(f"demo.d/{version}", version),
            config("20-demo.conflist", conflist("demo", entry)),
        ]
        recipe = node.recipe(version, files=files, chain=[{"type": extra}, {"type": "demo", "v": version}])
        return ["install", recipe, "--name", "demo"]

    return dict(
        zip(LIFECYCLE, [install("v1", "one"), install("v2", "two"), ["uninstall", "demo"]], strict=True)
    )


def configs_of(node):
    return [name for name in node.listdir(NET) if name.endswith((".conf", ".conflist", ".json"))]


def assert_pods_can_start(node):
    """Rules 2 and 3: every config is whole, and what it names is there."""
    for name in configs_of(node):
        parsed = json.loads(node.read(f"{NET}/{name}"))
        for entry in parsed.get("plugins", [parsed]):
            for binary in (entry["type"], entry.get("ipam", entry)["type"]):
                assert node.path(f"{BIN}/{binary}").stat().st_size > 0
            assert node.exists(entry.get("kubeconfig", NET))


def installed_files(node):
    """The node's files, without the times that differ from run to run."""
    return {
        path: {key: value for key, value in facts.items() if not key.endswith("time")}
        for path, facts in node.tree().items()
        if not path.startswith(f"{STATE}/manifests/")
    }


class Lifecycle(Scenario):
    """After an interrupted install, upgrade or uninstall, either command may follow."""

    def __init__(self, node, step):
        self.step = step
        self.follow_ups = ["install" if step == "install" else "upgrade", "uninstall"]
        furnish(node)
        self.before = node.tree()
        self.after = {}
        for name, command in commands(node).items():
            node.run(*command)
            self.after[name] = installed_files(node)
        assert node.tree() == self.before

    def prepare(self, node):
        furnish(node)
        steps = commands(node)
        for earlier in LIFECYCLE[: LIFECYCLE.index(self.step)]:
            node.run(*steps[earlier])

    def command(self, node):
        return commands(node)[self.step]

    def check_finished(self, node):
        if self.step != "uninstall":
            assert installed_files(node) == self.after[self.step]

    def check_recovery(self, node, follow_up):
        assert configs_of(node)[0].startswith("10-net.")
        assert "20-demo.conflist" in configs_of(node)
        assert_pods_can_start(node)
        steps = commands(node)
        if follow_up != "uninstall":
            node.run(*steps[follow_up])
            assert installed_files(node) == self.after[follow_up]
            node.run("status")
        node.run(*steps["uninstall"])
        assert node.tree() == self.before


def furnish_with_an_unrecorded_product(node):
    """An earlier installer has left a binary, a symlink, a config, a credential and a chain entry."""
    node.write("/etc/containerd/config.toml", "version = 2")
    node.write(f"{BIN}/bridge", script("bridge"), 0o755)
    os.setxattr(node.write(f"{BIN}/demo", "an older demo", 0o750), "trusted.note", b"theirs")
    node.path(f"{BIN}/ipam").symlink_to("demo")
    os.utime(node.path(f"{BIN}/ipam"), ns=(LONG_AGO, LONG_AGO), follow_symlinks=False)
    node.write(f"{NET}/demo.d/token", "a secret", 0o600)
    node.path(f"{NET}/demo.d").chmod(0o710)
    os.chown(node.path(f"{NET}/demo.d"), 5, 6)
    node.write(f"{NET}/10-net.conflist", conflist("bridge", {"type": "demo", "older": True}))
    node.write(f"{NET}/20-demo.conflist", conflist({"type": "demo", "kubeconfig": f"{NET}/demo.d/token"}))


def break_the_node(node):
    """The product's binary goes, which leaves a dead config and a dead chain entry."""
    for name in ("demo", "ipam"):
        node.path(f"{BIN}/{name}").unlink()
    node.write(f"{NET}/10-net.conflist.tmp.1", "half written")
    node.write("/var/lib/cni/results/net-0-eth0", "{cut off")


def files_outside_state(node):
    return {path: facts for path, facts in installed_files(node).items() if not path.startswith(STATE)}


class Repair(Scenario):
    """A command that sets files aside, or puts them back. Running it again finishes, and loses no byte."""

    def __init__(self, node, step):
        self.step = step
        self.follow_ups = [step]
        self.before = self.prepare(node)
        node.run(*self.command(node))
        self.after = files_outside_state(node)
        self.check_undo(node)

    def prepare(self, node):
        """Returns the node as it was before hosthook first ran."""
        furnish_with_an_unrecorded_product(node)
        if self.step == "doctor --fix":
            break_the_node(node)
        before = node.tree()
        if self.step == "restore":
            node.run(*self.commands(node)["uninstall --adopt"], "--set-aside-id", "adopted")
        return before

    @staticmethod
    def commands(node):
        files = [
            plugin("demo"),
            {"path": "${hostCNIBinDir}/ipam", "symlink": "demo"},
            config("20-demo.conflist", conflist("demo")),
        ]
        recipe = node.recipe(files=files, chain=[{"type": "demo"}], generated=[pattern("demo.d/*")])
        return {
            "doctor --fix": ["doctor", "--fix"],
            "restore": [
                "restore",
                "adopted",
                "--missing-ok",
            ],  # A run that was cut at its end has used it up.
            "install --adopt": ["install", recipe, "--adopt"],
            "uninstall --adopt": ["uninstall", "demo", "--adopt", "--recipe", recipe],
        }

    def command(self, node):
        return self.commands(node)[self.step]

    def check_finished(self, node):
        assert files_outside_state(node) == self.after

    def check_recovery(self, node, follow_up):
        assert "10-net.conflist" in configs_of(node)
        if self.step != "doctor --fix":
            assert_pods_can_start(node)
        node.run(*self.commands(node)[follow_up])
        self.check_finished(node)
        self.check_undo(node)

    def check_undo(self, node):
        """All that the command took comes back, and no stray copy stays in STATE."""
        if self.step == "install --adopt":
            node.run("status")
            node.uninstall()
            assert node.read(f"{NET}/10-net.conflist") == conflist("bridge")
            node.path(f"{NET}/10-net.conflist").unlink()  # It is in the way of the adopted version.
        restore_all(node)
        assert node.tree() == self.before


class Conditional(Scenario):
    """A recipe with `ifAbsent`, `when`, `chainInto`, typed variables and `sysctls`, among other people.

    The install replaces an earlier installer's config, and waits for an agent and for the binary of its chain
    entry. Both come before the upgrade, and so does somebody else's entry in our config.
    """

    temp_files = False  # Those calls are the same as in the other scenarios.
    OWN, AGENT, GUEST = f"{NET}/20-demo.conflist", "/var/lib/agent/ready", {"type": "bridge", "guest": True}
    EARLIER = ((OWN, conflist({"type": "demo", "older": True})), (f"{BIN}/demo", script("an older demo")))
    TTL, TIMEOUT = KEYS = "net.ipv4.ip_default_ttl", "net.ipv4.tcp_fin_timeout"

    def __init__(self, node, step):
        self.step = step
        self.follow_ups = [CONDITIONAL[min(CONDITIONAL.index(step), 1)], CONDITIONAL[2]]
        self.after, self.sysctls = {}, {}
        with self.booted(node):
            self.furnish(node)
            self.before, self.own_sysctls = node.tree(), values(node, self.KEYS)
            for each in CONDITIONAL:
                self.lead_up_to(node, each)
                node.run(*self.command(node, each))
                self.after[each], self.sysctls[each] = files_outside_state(node), values(node, self.KEYS)
                self.check_rehearsal(node, each)

    def check_rehearsal(self, node, step):
        calls = {name: node.types(f"{NET}/{name}") for name in configs_of(node) if name.endswith("list")}
        if step == CONDITIONAL[0]:
            assert calls == {"20-demo.conflist": ["demo"]}
            assert self.sysctls[step] == {self.TTL: "11", self.TIMEOUT: "11"}
        elif step == CONDITIONAL[1]:
            assert calls == {
                "10-net.conflist": ["bridge", "late"],
                "20-demo.conflist": ["demo", "bridge", "late"],
                "30-demo.conflist": ["demo", "late"],
            }
            assert json.loads(node.read(self.OWN))["plugins"][0]["mtu"] == 1400
            assert self.sysctls[step] == self.own_sysctls | {self.TTL: "12"}
        else:
            self.check_gone(node, install_had_finished=True)

    def booted(self, node):
        return own_sysctls(node)

    def furnish(self, node):
        for name in ("bridge", "portmap"):
            node.write(f"{BIN}/{name}", script(name), 0o755)
        node.write(f"{NET}/10-net.conf", '{"cniVersion": "1.0.0", "name": "n", "type": "bridge"}')
        for path, text in self.EARLIER:
            node.write(path, text, 0o755)
        node.path("/var/lib/agent").mkdir()

    def lead_up_to(self, node, step):
        if step == CONDITIONAL[1]:
            node.write(self.AGENT, "")
            node.write(f"{BIN}/late", script("late"), 0o755)
            parsed = json.loads(node.read(self.OWN))
            node.write(self.OWN, json.dumps(parsed | {"plugins": [*parsed["plugins"], self.GUEST]}))

    def prepare(self, node):
        self.furnish(node)
        for step in CONDITIONAL[: CONDITIONAL.index(self.step)]:
            self.lead_up_to(node, step)
            node.run(*self.command(node, step))
        self.lead_up_to(node, self.step)

    def command(self, node, step=None):
        step = step or self.step
        if step == CONDITIONAL[2]:
            return ["uninstall", "demo"]
        is_first = step == CONDITIONAL[0]
        node.env = {} if is_first else {"MTU": "1400"}
        text = conflist({"type": "demo", "mtu": "MTU"}).replace('"MTU"', "${int:env.MTU:-1500}")
        files = [
            plugin("demo"),
            plugin("portmap", ifAbsent=True),
            plugin("tuning", ifAbsent=True),
            config("20-demo.conflist", text),
            config("30-demo.conflist", conflist("demo", name="second")) | {"when": {"file": self.AGENT}},
        ]
        recipe = node.recipe(
            files=files,
            chain=[{"type": "late", "mtu": "${int:env.MTU:-1500}"}],
            chainInto="all",
            sysctls={self.TTL: "11", self.TIMEOUT: "11"} if is_first else {self.TTL: "12"},
        )
        return ["install", recipe, "--hook"] if is_first else ["install", recipe]

    def check_finished(self, node):
        assert files_outside_state(node) == self.after[self.step]

    def check_recovery(self, node, follow_up):
        assert configs_of(node)[0].startswith("10-net.")
        assert_pods_can_start(node)
        assert node.tree()[f"{BIN}/portmap"] == self.before[f"{BIN}/portmap"]
        if self.step == CONDITIONAL[0]:
            assert not node.exists(f"{NET}/30-demo.conflist")
        if self.step == CONDITIONAL[1]:
            assert self.GUEST in json.loads(node.read(self.OWN))["plugins"]
        if follow_up != CONDITIONAL[2]:
            node.run(*self.command(node, follow_up))
            node.run("status", code=3 if follow_up == CONDITIONAL[0] else 0)
            assert values(node, self.KEYS) == self.sysctls[follow_up]
            if self.step == follow_up:
                self.check_finished(node)
        node.uninstall()
        self.check_gone(node, install_had_finished=(self.step, follow_up) != (CONDITIONAL[0], CONDITIONAL[2]))

    def check_gone(self, node, install_had_finished):
        """What was others' is in place or set aside, and the earlier installer's files have not come back."""
        assert_pods_can_start(node)
        assert values(node, self.KEYS) == self.own_sysctls
        tree, wanted = node.tree_without_state(), dict(self.before)
        neighbours_came = bool(tree.pop(self.AGENT, None) and tree.pop(f"{BIN}/late"))
        for path, _ in self.EARLIER:
            if install_had_finished or path not in tree:
                del wanted[path]
        assert tree == wanted
        node.flags = []  # `restore` has no use for the network.
        texts = recoverable(node)
        assert {text for _, text in self.EARLIER} <= texts
        assert any('"guest"' in text for text in texts) == neighbours_came


def rehearse(node, step):
    """The scenario of one of STEPS. It uses up `node`."""
    return (Lifecycle if step in LIFECYCLE else Repair if step in REPAIRS else Conditional)(node, step)
