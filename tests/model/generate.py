"""Chooses the steps of a seed's history. Each choice looks at the node, so that most steps fit.

A history keeps to a few products and a random part of the kinds of step. A narrow history reaches states
that an even mix of everything would rarely reach.
"""

import os
import random

from model.contents import content_of
from model.recipes import NAMES, RECIPES, SYSCTLS, versions_of
from model.world import short

# What an earlier installer, the running product or an administrator may write: a path, and a config's plugin.
SITE_FILES = ["net/10-site.conflist bridge", "net/10-site.conf bridge", "net/01-first.conflist bridge"]
DEAD_CONFIG = "net/00-dead.conflist dead"
PRODUCT_FILES = {
    "demo": [
        "net/00-demo.conf demo",
        "net/00-demo.conflist demo",
        "net/05-demo.conflist demo",
        "net/00-demo.conf bridge",
        "net/demo.d/key",
        "net/demo.d/cache",
        "bin/demo",
        "bin/demo-agent",
    ],
    "mesh": ["bin/mesh", "bin/shared"],
    "gate": [
        "net/06-gate.conflist gate",
        "net/06-gate.conflist bridge",
        "bin/gate",
        "bin/shared",
        "net/demo.d/key",
    ],
    "late": ["bin/late", "bin/late", "net/20-twin.conf bridge"],
    "twin": ["bin/shared", "bin/tool", "net/demo.d/cache", "net/20-twin.conf bridge"],
    "wide": ["net/30-extra.conflist bridge", "net/30-extra.conf.tmp bridge", "bin/extra"],
    "multus": ["net/00-multus.conf multus", "net/00-multus.conflist multus", "bin/multus"],
}
SUFFIXES = [".bak", ".old", ".demo_bak"]
SYSTEM_CALLS = {"fsync": 10, "renameat": 3, "renameat2": 2, "unlinkat": 4}  # And the latest to kill at.

# The weight of each kind of step.
COMMANDS = {
    "install": 9,
    "uninstall": 5,
    "adopt": 3,
    "restore": 4,
    "doctor": 2,
    "hook": 1,
    "reset": 0.5,
    "mistype": 0.3,
}
CHANGES = {
    "write": 8,
    "rename": 5,
    "copy": 3,
    "rotate": 3,
    "rewrite": 3,
    "truncate": 2,
    "chain": 2,
    "delete": 2,
    "copy_base": 1.5,
}
ALWAYS = ("install", "uninstall", "write")
CHANCE_OF_COMMAND = 0.33


class Generator:
    def __init__(self, seed, game):
        self.game, self.random = game, random.Random(seed)
        self.pick = self.random.choice
        self.names = self.random.sample(NAMES, self.pick([1, 2, 2, 3]))
        self.files = [each for name in self.names for each in PRODUCT_FILES[name]]
        self.commands, self.changes = self.some_of(COMMANDS), self.some_of(CHANGES)
        recipes = [RECIPES[version] for name in self.names for version in versions_of(name)]
        self.waits = any(recipe.when for recipe in recipes)
        self.sees_sysctls = any(recipe.sysctls for recipe in recipes) and self.chance(0.9)
        if self.waits:
            self.changes["agent"] = 4
        if self.sees_sysctls:
            self.changes |= {"sysctl": 2, "reboot": 0.5}
        self.kills = self.chance(0.15)
        self.watches = self.chance(0.06)

    def chance(self, probability):
        return self.random.random() < probability

    def some_of(self, weights):
        return {kind: weight for kind, weight in weights.items() if kind in ALWAYS or self.chance(0.6)}

    def one_of(self, weights):
        return getattr(self, self.random.choices(list(weights), list(weights.values()))[0])()

    @property
    def installed(self):
        return sorted(self.game.oracle.now.manifests)

    def history(self):
        world = self.game.world
        if self.chance(0.15):
            yield f"disk {self.pick(['bin', 'net', 'state'])} {self.pick(['itself', 'parent'])}"
        if self.sees_sysctls:
            yield "show-sysctls"
        if self.waits and self.chance(0.6):
            yield "start-agent"
        yield f"write {self.pick(SITE_FILES[:2])}"
        for _ in range(self.random.randrange(4)):
            yield self.write()
        yield f"watch {self.version()}" if self.watches else self.install()
        for _ in range(self.random.randint(7, 16)):
            if world.disks and self.chance(0.25):
                yield f"{'mount' if world.unmounted() else 'unmount'} {next(iter(world.disks))}"
            if self.chance(CHANCE_OF_COMMAND):
                yield from self.command()
            else:
                yield self.one_of(self.changes)
            if world.watcher and self.chance(0.25):
                yield "wake"
        yield from self.ending()

    def command(self):
        step = self.one_of(self.commands)
        if self.kills and self.chance(0.45):
            call = self.pick(list(SYSTEM_CALLS))
            step = f"kill {call}:{self.random.randint(1, SYSTEM_CALLS[call])} {step}"
        yield step
        if step == "doctor --fix":
            yield "doctor"
        elif self.chance(0.2):
            yield "status"

    def ending(self):
        """Most losses happen when a product leaves, so most histories end with that."""
        for name in self.game.world.unmounted():
            yield f"mount {name}"
        if self.chance(0.8):
            for name in self.random.sample(self.installed, len(self.installed)):
                yield f"uninstall {name}"
        elif self.installed:
            yield self.install()
        yield "status"
        yield "wake"
        yield "stop-watcher"
        yield "restore"

    # Commands

    def version(self):
        return self.pick(versions_of(self.pick(self.names)))

    def install(self):
        return f"install {self.version()}"

    def mistype(self):
        return f"install-mistyped {self.version()}"

    def uninstall(self):
        return f"uninstall {self.pick(self.installed)}" if self.installed else self.install()

    def adopt(self):
        return self.pick([f"install {self.version()} --adopt", f"uninstall-adopt {self.version()}"])

    def restore(self):
        count = len(self.game.commands.set_aside_ids)
        if not count:
            return f"uninstall-adopt {self.version()}"
        return f"restore {self.random.randint(1, count)}" + (" --discard" if self.chance(0.2) else "")

    def doctor(self):
        return "doctor --fix"

    def hook(self):
        if self.installed and self.chance(0.5):
            return f"prerm {self.pick(self.installed)}"
        return f"postinst {self.version()}" + (" --adopt" if self.chance(0.3) else "")

    def reset(self):
        return "reset"

    # Other people's changes

    def file(self, prefix=""):
        """An existing file and its first plugin, if any. The node's own plugins are mostly left alone."""
        world, files = self.game.world, self.game.oracle.now.files
        paths = sorted(short(path) for path in files if world.resolve(short(path)) == path)
        if not self.chance(0.1):
            paths = [path for path in paths if path not in ("bin/loopback", "bin/bridge", "bin/portmap")]
        path = self.pick([path for path in paths if path.startswith(prefix)] or ["net/10-site.conflist"])
        plugins = content_of(files.get(world.resolve(path), b"")).plugins - {
            "mesh",
            "mesh-tap",
            "late",
            "portmap",
        }
        return path, min(plugins, default="bridge" if ".conf" in path else "")

    def other_name(self, path):
        """Another name in the same directory: a backup's, the one before a backup, or one that is in use."""
        folder, (plain, suffix) = os.path.dirname(path), os.path.splitext(path)
        if suffix in SUFFIXES and self.chance(0.5):
            return plain
        usual = [each.split()[0] for each in self.files + SITE_FILES]
        usual = [each for each in usual if os.path.dirname(each) == folder and each != path]
        # People do not give a list the name of a single config, or the other way round.
        usual = [each for each in usual if (".conflist" in each) == (".conflist" in path)]
        return self.pick(usual) if usual and self.chance(0.5) else path + self.pick(SUFFIXES)

    def write(self):
        return f"write {self.pick(self.files if self.chance(0.75) else [*SITE_FILES, DEAD_CONFIG])}"

    def rename(self):
        path, _ = self.file()
        return f"rename {path} {self.other_name(path)}"

    def copy(self):
        path, _ = self.file()
        return f"copy {path} {self.other_name(path)}"

    def rotate(self):
        path, plugin = self.file()
        return f"rotate {path} {self.pick(SUFFIXES)} {plugin}".strip()

    def rewrite(self):
        return "rewrite {} {}".format(*self.file()).strip()

    def truncate(self):
        return f"truncate {self.file()[0]} {self.pick(['half', 'nothing'])}"

    def chain(self):
        ours = [
            short(path) for path, past in self.game.oracle.ledger.files.items() if past.placed or past.guests
        ]
        ours = sorted(path for path in ours if path.endswith(".conflist"))
        path = self.pick(ours) if ours and self.chance(0.5) else self.file("net/")[0]
        return f"chain {path} {self.pick(['portmap', 'portmap', 'dead', 'mesh', 'demo'])}"

    def delete(self):
        return f"delete {self.file()[0]}"

    def agent(self):
        return "stop-agent" if self.game.world.agent else "start-agent"

    def sysctl(self):
        return f"sysctl {self.pick(SYSCTLS)}"

    def reboot(self):
        return "reboot"

    def copy_base(self):
        return f"copy-base {self.pick(['bin', 'net'])} {self.pick(['keep', 'delete'])}"
