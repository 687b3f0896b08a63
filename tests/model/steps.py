"""What each step of a history does. A step is a line of words, and its first word names a method here.

    write net/10-site.conf bridge
    install mesh-1
    rename net/10-site.conflist net/05-site.conflist
    kill fsync:3 uninstall mesh

A step that does not fit the node, such as a rename of a missing file, is skipped. So any part of a history
is a history too, which shrinking relies on.
"""

import itertools
import json
import os
import shutil
import signal

from model import recipes
from model.contents import plugin_entries
from model.oracle import Command, Oracle
from model.recipes import LINK, name_of
from model.world import BASES, STATE_DISK, Result, Watcher, World, write


class Skipped(Exception):
    pass


def require(condition):
    if not condition:
        raise Skipped


class People:
    """What administrators, products and the operating system do to the node."""

    def __init__(self, world, ledger):
        self.world, self.ledger = world, ledger
        self.marks = (f"mark-{number}" for number in itertools.count(1))
        self.values = itertools.count(100)  # For sysctls. No recipe and no boot gives one of these.

    def place(self, short_path):
        require(short_path[:3] not in self.world.unmounted())
        path = self.world.resolve(short_path)
        require(not self.ledger.now.files.get(path, b"").startswith(LINK))
        return path, self.world.root + path

    def existing(self, short_path):
        path, location = self.place(short_path)
        require(path in self.ledger.now.files)
        return path, location

    def fresh_bytes(self, short_path, plugin):
        mark = next(self.marks)
        if short_path.startswith("bin/"):
            return recipes.program(f"{mark}, and enough after it to be cut off")
        return recipes.config(short_path, mark, plugin) if plugin else f"{mark} is some text".encode()

    def put(self, short_path, location, data):
        """Writes under another name and renames, so that the file has a new inode."""
        os.makedirs(os.path.dirname(location), exist_ok=True)
        write(location + "~", data, 0o755 if short_path.startswith("bin/") else 0o644)
        os.rename(location + "~", location)

    def write(self, short_path, plugin=None):
        """Makes a file, or replaces one. With a plugin, it is a config that calls that plugin."""
        path, location = self.place(short_path)
        self.put(short_path, location, self.fresh_bytes(short_path, plugin))
        self.ledger.written(path)

    def rewrite(self, short_path, plugin=None):
        """Gives a file new bytes, in the same inode."""
        path, location = self.existing(short_path)
        write(location, self.fresh_bytes(short_path, plugin))
        self.ledger.edited(path)

    def truncate(self, short_path, to):
        """`to` is "half" or "nothing"."""
        path, location = self.existing(short_path)
        os.truncate(location, len(self.ledger.now.files[path]) // 2 if to == "half" else 0)
        self.ledger.edited(path)

    def chain(self, short_path, plugin):
        """Adds an entry to a list, and formats the whole file anew."""
        path, location = self.existing(short_path)
        data = self.ledger.now.files[path]
        require(plugin_entries(data) and "plugins" in (config := json.loads(data)))
        entry = {"type": plugin, "mark": next(self.marks)}
        config["plugins"].append(entry)
        write(location, json.dumps(config, indent=1).encode())
        self.ledger.entry_added(path, entry)

    def delete(self, short_path):
        os.unlink(self.existing(short_path)[1])

    def rename(self, source, target):
        require(source != target)
        (source_path, source_location), (path, location) = self.existing(source), self.place(target)
        os.rename(source_location, location)
        self.ledger.renamed(source_path, path)

    def copy(self, source, target):
        require(source != target)
        (source_path, _), (path, location) = self.existing(source), self.place(target)
        self.put(target, location, self.ledger.now.files[source_path])
        self.ledger.copied(path)

    def rotate(self, short_path, suffix, plugin=None):
        """Moves a file to a backup name, and writes a new one in its place."""
        path, location = self.existing(short_path)
        backup, backup_location = self.place(short_path + suffix)
        os.rename(location, backup_location)
        self.put(short_path, location, self.fresh_bytes(short_path, plugin))
        self.ledger.rotated(path, backup)

    def copy_base(self, base, old):
        """Copies a base and points its symlink there, as a snap refresh does. `old` is keep or delete."""
        require(base not in self.world.disks)
        root, source = self.world.root, self.world.bases[base]
        link, name = os.path.split(BASES[base])
        revision = f"cni-{int(os.readlink(root + link).removeprefix('cni-')) + 1}"
        target = self.world.bases[base] = f"{os.path.dirname(link)}/{revision}/{name}"
        shutil.copytree(root + source, root + target, symlinks=True)
        os.symlink(revision, root + link + "~")
        os.rename(root + link + "~", root + link)
        if old == "delete":
            shutil.rmtree(os.path.dirname(root + source))
        self.ledger.base_copied(source, target)

    def disk(self, name, at="itself"):
        """Gives "bin", "net" or "state" a disk, which is mounted on "itself" or on its "parent"."""
        world, now = self.world, self.ledger.now
        require(name not in world.disks and not now.manifests and not now.set_aside and not world.watcher)
        if name == "state":
            # Only the dangling symlink can tell hosthook that a STATE is away, since its records are too.
            os.makedirs(world.root + STATE_DISK)
            os.rename(f"{world.root}/var/lib", f"{world.root}{STATE_DISK}/lib")
            os.symlink(f"..{STATE_DISK}/lib", f"{world.root}/var/lib")
            world.state = f"{STATE_DISK}/lib/hosthook"
            world.add_disk(name, STATE_DISK)
        else:
            world.add_disk(name, world.bases[name] if at == "itself" else os.path.dirname(world.bases[name]))

    def unmount(self, name):
        require(name in self.world.disks and self.world.disks[name].mounted)
        require(self.ledger.now.manifests)
        self.world.unmount(name)

    def mount(self, name):
        require(name in self.world.unmounted())
        self.world.mount(name)

    def start_agent(self):
        require(not self.world.agent)
        self.world.start_agent()

    def stop_agent(self):
        require(self.world.agent)
        self.world.stop_agent()

    def show_sysctls(self):
        """From now on the root has /proc/sys/net, and hosthook is given --host-network."""
        require(not self.world.own_sysctls and not self.world.watcher)
        self.world.show_sysctls()

    def sysctl(self, key):
        require(self.world.own_sysctls)
        self.world.set_sysctl(key, next(self.values))

    def reboot(self):
        self.world.reboot()


class Commands:
    """The runs of hosthook. Each is judged by the oracle as soon as it ends."""

    def __init__(self, world, oracle, on_result):
        self.world, self.oracle, self.on_result = world, oracle, on_result
        self.kill_at = None
        self.set_aside_ids = []  # In the order of their making, since the ids themselves hold the time.

    def judge(self, command, result):
        self.on_result(result)
        self.oracle.judge(command, result)
        present = self.oracle.now.set_aside
        self.set_aside_ids = [
            each for each in dict.fromkeys([*self.set_aside_ids, *present]) if each in present
        ]

    def run(self, command, *words, **variables):
        self.judge(command, self.world.run(*words, kill_at=self.kill_at, **variables))

    def kill(self, call, verb, *words):
        """Runs another step, and kills it at a system call such as `fsync:3`."""
        self.kill_at = call
        try:
            getattr(self, verb.replace("-", "_"))(*words)
        finally:
            self.kill_at = None

    def install(self, version, *flags):
        command = Command("install", name_of(version), version)
        self.run(command, "install", self.world.recipe(version), *flags)

    def install_mistyped(self, version):
        """An install whose number variable is no number."""
        require("${int:" in recipes.RECIPES[version].text(name_of(version)))
        self.run(Command("mistyped"), "install", self.world.recipe(version), MTU='1, "more": 2')

    def uninstall(self, name, *flags):
        self.run(Command("uninstall", name), "uninstall", name, *flags)

    def uninstall_adopt(self, version):
        command = Command("uninstall", name_of(version), version, adopt=True)
        self.run(command, "uninstall", command.name, "--adopt", "--recipe", self.world.recipe(version))

    def postinst(self, version, *flags):
        command = Command("install", name_of(version), version, by_package=True)
        options = ["--name", command.name, "--recipe", self.world.recipe(version), *flags]
        self.run(command, "hook", "deb", "postinst", *options, "--", "configure")

    def prerm(self, name):
        command = Command("uninstall", name, by_package=True)
        self.run(command, "hook", "deb", "prerm", "--name", name, "--", "remove")

    def status(self):
        self.run(Command("status"), "status")

    def doctor(self, *flags):
        self.run(Command("fix" if flags else "doctor"), "doctor", *flags)

    def reset(self):
        self.run(Command("reset"), "reset", "--yes")

    def restore(self, number=None, *flags):
        """Lists what is set aside, or takes one set. Number 1 is the oldest that is left."""
        if number is None:
            require(self.set_aside_ids)
            self.run(Command("list"), "restore")
        else:
            require(int(number) <= len(self.set_aside_ids))
            identifier = self.set_aside_ids[int(number) - 1]
            self.run(Command("discard" if flags else "restore", identifier), "restore", identifier, *flags)

    def watch(self, version):
        """Starts `install --watch`. After its install it runs only in `wake` steps, like a slow process."""
        require(not self.world.watcher)
        watcher = Watcher(self.world.command("install", self.world.recipe(version), "--watch"))
        self.world.watcher = watcher
        result = watcher.await_report()
        if result and result.code in (0, 3):
            watcher.work(self.world.root + self.world.state)
        else:
            result, self.world.watcher = watcher.finish(), None
        self.judge(Command("install", name_of(version), version), result)
        self.oracle.watched, self.oracle.watcher_may_write = version, True

    def wake(self):
        watcher = self.world.watcher
        require(watcher)
        logged = len(watcher.output()[1])
        watcher.work(self.world.root + self.world.state)
        if watcher.ends_within(0):
            result, self.world.watcher = watcher.finish(), None
        else:
            result = Result(0, "", watcher.output()[1][logged:])
        self.judge(Command("upkeep"), result)

    def stop_watcher(self):
        watcher = self.world.watcher
        require(watcher)
        os.kill(watcher.pid, signal.SIGTERM)
        os.kill(watcher.pid, signal.SIGCONT)
        result, self.world.watcher = watcher.finish(), None
        self.judge(Command("upkeep"), result)


class Game:
    """One history in progress. `on_result` is shown each run of hosthook before the oracle is."""

    def __init__(self, top, binary, on_result=lambda result: None):
        self.world = World(top, binary)
        self.oracle = Oracle(self.world)
        self.people = People(self.world, self.oracle.ledger)
        self.commands = Commands(self.world, self.oracle, on_result)

    def take(self, step):
        """Returns whether the step fitted. Raises Failure if the oracle objects."""
        verb, *words = step.split()
        verb = verb.replace("-", "_")
        try:
            if hasattr(self.people, verb):
                getattr(self.people, verb)(*words)
                self.oracle.people_finished()
            else:
                getattr(self.commands, verb)(*words)
        except Skipped:
            return False
        return True
