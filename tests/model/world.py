"""A node on real ext4 disks, the binary run against it, and snapshots of what is there.

Paths are host paths unless they are called short, as `bin/x` and `net/x` are. Both bases are behind a
symlink, as on k3s or in a snap, so that a history can copy a base and point the symlink at the copy.
"""

import contextlib
import ctypes
import fcntl
import functools
import hashlib
import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass, field

from model import recipes
from model.recipes import AGENT_FILE, AGENT_SOCKET, LINK, RECIPES, SYSCTLS, name_of, program

BASES = {"bin": "/opt/cni/bin", "net": "/etc/cni/net.d"}
STATE_DISK = "/mnt/state"
CONTAINERD = f"""version = 2
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "{BASES["bin"]}"
  conf_dir = "{BASES["net"]}"
"""
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", **recipes.ENVIRONMENT}
NET_SYSCTLS = "/proc/sys/net"
DEADLINE = 30
LARGEST_FILE = 100_000  # Only the copy of the binary in STATE is larger, and its start will do.
CLONE_NEWNS, CLONE_NEWNET = 0x20000, 0x40000000
MS_BIND, MS_REC, MS_PRIVATE, MNT_DETACH = 0x1000, 0x4000, 0x40000, 2

libc = ctypes.CDLL(None, use_errno=True)


class CannotRun(Exception):
    pass


def system_call(name, *arguments):
    if getattr(libc, name)(*(os.fsencode(each) if isinstance(each, str) else each for each in arguments)):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


@contextlib.contextmanager
def private_disks():
    """Gives this process its own mounts and an empty network, and yields a directory with two disks.

    The disks are ext4, for its birth times and reused inodes. Their images are in memory, so syncs are quick.
    """
    with tempfile.TemporaryDirectory(prefix="hosthook-model-") as temp, contextlib.ExitStack() as undo:
        top = os.path.realpath(temp)
        try:
            system_call("unshare", CLONE_NEWNS | CLONE_NEWNET)
            system_call("mount", None, "/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None)
            system_call("mount", "tmpfs", top, "tmpfs", ctypes.c_ulong(0), None)
            undo.callback(system_call, "umount2", top, MNT_DETACH)
            for disk in (f"{top}/system", f"{top}/volumes"):
                os.mkdir(disk)
                for command in (
                    [
                        "mkfs.ext4",
                        "-q",
                        "-b",
                        "4096",
                        "-I",
                        "256",
                        "-O",
                        "^has_journal",
                        f"{disk}.img",
                        "64M",
                    ],
                    ["mount", "-o", "loop,nobarrier", f"{disk}.img", disk],
                ):
                    subprocess.run(command, check=True, capture_output=True, env=ENVIRONMENT)
        except (OSError, subprocess.CalledProcessError) as error:
            raise CannotRun(f"it needs root, namespaces and loop devices: {error}") from error
        os.umask(0o022)
        for version, recipe in RECIPES.items():
            write(f"{top}/{version}.yaml", recipe.text(name_of(version)).encode())
        yield top


def read(path):
    """All of a small file, in three system calls. Snapshots are most of the test's own time."""
    fd = os.open(path, os.O_RDONLY)
    try:
        return os.read(fd, LARGEST_FILE)
    finally:
        os.close(fd)


def write(path, data, mode=0o644):
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb", buffering=0) as file:
        file.write(data)


@functools.cache
def short(path):
    """The short form of a path in any copy of a base. Other paths stay as they are."""
    match = re.fullmatch(r"/(?:opt/cni[-\d]*/(bin)|etc/cni[-\d]*/(net)\.d)/(.*)", path)
    return f"{match[1] or match[2]}/{match[3]}" if match else path


@dataclass
class Snapshot:
    """All that is on the node's disks, whether or not they are mounted."""

    files: dict[str, bytes] = field(default_factory=dict)  # Outside STATE, without hosthook's temp files.
    stamps: dict[str, tuple] = field(default_factory=dict)  # Differs if anything at all was written.
    manifests: dict[str, dict] = field(default_factory=dict)
    originals: dict[tuple[str, str], bytes] = field(default_factory=dict)  # By path and hash.
    set_aside: dict[str, list] = field(default_factory=dict)  # By id: each item's path and bytes.
    sysctls: dict[str, int] = field(default_factory=dict)

    def read_state(self, state):
        """Takes in the stored copies that a record names and that are whole. See `docs/state.md`."""

        def stored(folder, item):
            if item["type"] == "symlink":
                return LINK + item["target"].encode()
            data = state.get(f"{folder}/{item.get('sha256')}")
            return data if data is not None and hashlib.sha256(data).hexdigest() == item["sha256"] else None

        for path, text in state.items():
            folder, _, name = path.rpartition("/")
            if folder == "manifests" and name.endswith(".json"):
                manifest = self.manifests[name.removesuffix(".json")] = json.loads(text)
                for file in manifest["files"]:
                    if "original" in file and (data := stored("backups", file["original"])) is not None:
                        self.originals[file["resolved"], file["original"].get("sha256", "")] = data
            elif folder.startswith("set-aside/") and name == "record.json":
                items = [(item["resolved"], stored(folder, item)) for item in json.loads(text)["items"]]
                self.set_aside[os.path.basename(folder)] = [item for item in items if item[1] is not None]


@dataclass
class Result:
    code: int | None  # Negative for a signal, and None if the deadline passed.
    stdout: str
    stderr: str
    killed: bool = False  # By the test, on purpose.

    def __post_init__(self):
        try:
            self.report = json.loads(self.stdout)
        except ValueError:
            self.report = {}

    def lines(self):
        """The report's lines about paths."""
        sections = [self.report, *self.report.get("installations", []), *self.report.get("setAside", [])]
        return [line for section in sections for line in section.get("paths", [])]


class Process:
    def __init__(self, command, **variables):
        self.streams = [os.memfd_create(name) for name in ("stdout", "stderr")]
        redirects = [(os.POSIX_SPAWN_DUP2, fd, number) for number, fd in enumerate(self.streams, 1)]
        environment = ENVIRONMENT | variables
        self.pid = os.posix_spawnp(command[0], command, environment, file_actions=redirects, setsid=True)
        self.handle = os.pidfd_open(self.pid)

    def ends_within(self, seconds):
        return bool(select.select([self.handle], [], [], seconds)[0])

    def output(self):
        return [os.pread(fd, os.fstat(fd).st_size, 0).decode(errors="replace") for fd in self.streams]

    def finish(self, patient=True):
        in_time = self.ends_within(DEADLINE if patient else 0)
        if not in_time:
            os.killpg(self.pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        result = Result(code if in_time else None, *self.output())
        for fd in (*self.streams, self.handle):
            os.close(fd)
        return result


class Watcher(Process):
    """An `install --watch` that runs only when a step wakes it, so that a history can be repeated."""

    def await_report(self):
        deadline = time.monotonic() + DEADLINE
        while not self.ends_within(0.002) and time.monotonic() < deadline:
            if (result := Result(0, *self.output())).report:
                result.code = result.report["exitCode"]
                return result
        return None

    def is_in_long_sleep(self):
        """Whether it waits in a poll(2) of ten seconds or more, and so has nothing left to do."""
        try:
            timeout = int(read(f"/proc/{self.pid}/syscall").split()[3], 16)
        except (OSError, IndexError):
            return False
        return 10_000 <= timeout <= 600_000

    def work(self, state):
        """Lets it catch up, and then stops it at a moment when it does not hold the lock on STATE."""
        os.kill(self.pid, signal.SIGCONT)
        deadline = time.monotonic() + 0.4  # Longer than it waits for changes to settle.
        while time.monotonic() < deadline and not self.ends_within(0.01) and not self.is_in_long_sleep():
            pass
        with contextlib.ExitStack() as stack:
            if os.path.isdir(state):
                lock = os.open(state, os.O_RDONLY)
                stack.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX)
            os.kill(self.pid, signal.SIGSTOP)
            os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)


@dataclass
class Disk:
    mount_point: str
    source: str
    mounted: bool = False


class World:
    """A working node with a few reference plugins and no config yet."""

    def __init__(self, top, binary):
        self.top, self.binary = top, binary
        self.root = f"{top}/system/root"
        self.bases = {"bin": "/opt/cni-1/bin", "net": "/etc/cni-1/net.d"}  # Where the symlinks lead now.
        self.state = "/var/lib/hosthook"
        self.disks = {}  # For "bin", "net" or "state".
        self.watcher = None
        self.agent = None  # Its socket, while it runs.
        self.own_sysctls = {}  # What people or the boot set last. Empty while hosthook cannot see them.
        for folder in (*self.bases.values(), "/etc/containerd", "/var/lib", "/run"):
            os.makedirs(self.root + folder)
        for link in ("/opt/cni", "/etc/cni"):
            os.symlink("cni-1", self.root + link)
        write(f"{self.root}/etc/containerd/config.toml", CONTAINERD.encode())
        for plugin in ("loopback", "bridge", "portmap"):
            write(self.root + self.resolve(f"bin/{plugin}"), program(f"the node's {plugin}"), 0o755)

    def end_processes(self):
        if self.watcher:
            self.watcher.finish(patient=False)
            self.watcher = None
        if self.agent:
            self.stop_agent()

    def close(self):
        self.end_processes()
        if self.own_sysctls:
            system_call("umount2", self.root + NET_SYSCTLS, MNT_DETACH)
        for name, disk in self.disks.items():
            if disk.mounted:
                self.unmount(name)
            shutil.rmtree(disk.source)
        shutil.rmtree(self.root)

    def resolve(self, short_path):
        base, _, rest = short_path.partition("/")
        return f"{self.bases[base]}/{rest}"

    def visible(self, snapshot, short_path):
        """The bytes at a path as a runtime would see them, or None."""
        return None if short_path[:3] in self.unmounted() else snapshot.files.get(self.resolve(short_path))

    # The agent that files wait for

    def start_agent(self):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.root + AGENT_SOCKET)
        self.agent = socket.socket(socket.AF_UNIX)
        self.agent.bind(self.root + AGENT_SOCKET)
        self.agent.listen(socket.SOMAXCONN)
        write(self.root + AGENT_FILE, b"")

    def stop_agent(self):
        """It leaves a dead socket."""
        self.agent.close()
        self.agent = None
        os.unlink(self.root + AGENT_FILE)

    # The sysctls of this process's own network namespace

    def show_sysctls(self):
        os.makedirs(self.root + NET_SYSCTLS)
        system_call("mount", NET_SYSCTLS, self.root + NET_SYSCTLS, None, ctypes.c_ulong(MS_BIND), None)
        for key in SYSCTLS:
            self.set_sysctl(key, 50)

    def set_sysctl(self, key, value):
        write(f"{NET_SYSCTLS}/ipv4/{key}", str(value).encode())
        self.own_sysctls[key] = value

    def read_sysctls(self):
        return {key: int(read(f"{NET_SYSCTLS}/ipv4/{key}")) for key in self.own_sysctls}

    def reboot(self):
        """A new network namespace has the kernel's defaults, as a new boot does."""
        self.end_processes()
        system_call("unshare", CLONE_NEWNET)
        self.own_sysctls = self.read_sysctls()

    # Disks

    def add_disk(self, name, mount_point):
        """Moves a directory onto a disk of its own."""
        disk = self.disks[name] = Disk(mount_point, f"{self.top}/volumes/{name}")
        shutil.move(self.root + mount_point, disk.source)
        os.mkdir(self.root + mount_point)
        self.mount(name)

    def mount(self, name):
        disk = self.disks[name]
        system_call("mount", disk.source, self.root + disk.mount_point, None, ctypes.c_ulong(MS_BIND), None)
        disk.mounted = True

    def unmount(self, name):
        system_call("umount2", self.root + self.disks[name].mount_point, MNT_DETACH)
        self.disks[name].mounted = False

    def unmounted(self):
        return [name for name, disk in self.disks.items() if not disk.mounted]

    def written_in_place_of(self, name):
        """The files in the bare mount point of a disk that is away. The disk will hide them."""
        top = self.root + self.disks[name].mount_point
        found = [f"{folder}/{file}" for folder, _, files in os.walk(top) for file in files]
        return [path.removeprefix(self.root) for path in found]

    # The binary

    def recipe(self, version):
        return f"{self.top}/{version}.yaml"

    def command(self, *words):
        end = words.index("--") if "--" in words else len(words)
        flags = ["--root", self.root, "--output", "json"]
        if self.own_sysctls and words[0] != "restore":
            flags.append("--host-network")
        return [self.binary, *words[:end], *flags, *words[end:]]

    def run(self, *words, kill_at=None, **variables):
        """`kill_at` is a system call and its number, such as `fsync:3`. The run may end before that call."""
        wrapper = []
        if kill_at:
            call, number = kill_at.split(":")
            injection = f"inject={call}:signal=KILL:when={number}"
            wrapper = ["strace", "-o", os.devnull, "-e", f"trace={call}", "-e", injection]
        result = Process([*wrapper, *self.command(*words)], **variables).finish()
        result.killed = bool(kill_at) and result.code == -signal.SIGKILL
        return result

    def snapshot(self):
        snapshot, state = Snapshot(sysctls=self.read_sysctls()), {}
        snapshot.stamps.update({key: (value,) for key, value in snapshot.sysctls.items()})
        sources = {disk.mount_point: disk.source for disk in self.disks.values()}
        folders = [("", self.root)]
        while folders:
            folder, location = folders.pop()
            for entry in os.scandir(location):
                path = f"{folder}/{entry.name}"
                if path in (NET_SYSCTLS, AGENT_SOCKET):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    snapshot.stamps[path] = ()
                    folders.append((path, sources.get(path, entry.path)))
                    continue
                data = LINK + os.readlink(entry.path).encode() if entry.is_symlink() else read(entry.path)
                snapshot.stamps[path] = (entry.inode(), data)
                if path.startswith(self.state + "/"):
                    state[path.removeprefix(self.state + "/")] = data
                elif short(path) != path and not entry.name.startswith(".hosthook-"):
                    snapshot.files[path] = data
        snapshot.read_state(state)
        return snapshot
