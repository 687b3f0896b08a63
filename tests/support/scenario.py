"""One install, upgrade and uninstall that between them take every path through the planner."""

import json
import os

from support.node import BIN, LONG_AGO, NET, STATE, config, conflist, plugin

STEPS = ["install", "upgrade", "uninstall"]


def furnish(node):
    os.setxattr(node.write(f"{BIN}/demo", "an older demo", 0o750), "trusted.note", b"theirs")
    os.chown(node.path(f"{BIN}/demo"), 5, 6)
    node.write(f"{BIN}/bridge", "bridge", 0o755)
    node.path(f"{BIN}/ipam").symlink_to("bridge")
    os.utime(node.path(f"{BIN}/ipam"), ns=(LONG_AGO, LONG_AGO), follow_symlinks=False)
    node.write(f"{NET}/10-net.conf", '{"cniVersion": "1.0.0", "name": "n", "type": "bridge"}')
    node.write(f"{NET}/20-demo.conflist", conflist("bridge"), 0o600)


def commands(node):
    (node.home / "payload").write_bytes(b"payload" * 10_000)

    def install(version, extra):
        entry = {"type": extra, "ipam": {"type": "ipam"}, "kubeconfig": f"{NET}/demo.d/{version}"}
        files = [
            plugin("demo", version),
            {"path": "${hostCNIBinDir}/" + extra, "from": "payload"},
            {"path": "${hostCNIBinDir}/ipam", "symlink": extra},
            config(f"demo.d/{version}", version),
            config("20-demo.conflist", conflist("demo", entry)),
        ]
        recipe = node.recipe(version, files=files, chain=[{"type": extra}, {"type": "demo", "v": version}])
        return ["install", recipe, "--name", "demo"]

    return dict(zip(STEPS, [install("v1", "one"), install("v2", "two"), ["uninstall", "demo"]], strict=True))


def prepare(node, step):
    """Brings a fresh node to just before `step`, and returns every step's command."""
    furnish(node)
    steps = commands(node)
    for earlier in STEPS[: STEPS.index(step)]:
        node.run(*steps[earlier])
    return steps


def follow_ups(step):
    """Either command may come after an interrupted one."""
    return ["install" if step == "install" else "upgrade", "uninstall"]


def assert_pods_can_start(node):
    """Rules 2 and 3: every config is whole, and what it names is there."""
    configs = [name for name in node.listdir(NET) if name.endswith((".conf", ".conflist", ".json"))]
    assert configs[0].startswith("10-net.")
    assert "20-demo.conflist" in configs
    for name in configs:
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


class Expectations:
    """Runs the scenario once, undisturbed, and remembers each step's right result."""

    def __init__(self, node):
        furnish(node)
        self.before = node.tree()
        self.after = {}
        for step, command in commands(node).items():
            node.run(*command)
            self.after[step] = installed_files(node)
        assert node.tree() == self.before

    def check_recovery(self, node, steps, follow_up):
        assert_pods_can_start(node)
        if follow_up != "uninstall":
            node.run(*steps[follow_up])
            assert installed_files(node) == self.after[follow_up]
            node.run("status")
        node.run(*steps["uninstall"])
        assert node.tree() == self.before
