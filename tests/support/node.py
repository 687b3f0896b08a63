"""A temp root that stands for a node, and the real binary run against it."""

import functools
import hashlib
import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

PROJECT = Path(__file__).resolve().parents[2]
BINARY = PROJECT / "build/hosthook"
BIN, NET, STATE = "/opt/cni/bin", "/etc/cni/net.d", "/var/lib/hosthook"
NET_SYSCTLS = "/proc/sys/net"
LONG_AGO = 1_500_000_000_123_456_789


def cannot_run(why):
    """A test that cannot run says so, and in CI that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"CANNOT RUN: {why}")


def released_binary():
    if not (path := os.environ.get("HOSTHOOK_RELEASED")):
        cannot_run("the released binary is built from git history, by scripts/released")
    return Path(path)


@functools.cache
def schema(name):
    text = (PROJECT / f"manifests/schemas/{name}.schema.json").read_text()
    return jsonschema.Draft202012Validator(json.loads(text))


def conflist(*types, name="net"):
    plugins = [{"type": each} if isinstance(each, str) else each for each in types]
    return json.dumps({"cniVersion": "1.0.0", "name": name, "plugins": plugins}, indent=2) + "\n"


def script(note):
    """The least that `doctor` takes for a plugin that can run."""
    return f"#!/bin/sh\n# {note}\n"


def plugin(name, text=None, **keys):
    """A recipe's entry for a binary."""
    return {
        "path": "${hostCNIBinDir}/" + name,
        "content": text or script(f"{name} v1"),
        "mode": "0755",
        **keys,
    }


def config(name, text):
    """A recipe's entry for a file in the net dir."""
    return {"path": "${hostCNINetDir}/" + name, "content": text}


def pattern(name, **keys):
    """A recipe's entry for generated files in the net dir."""
    return {"path": "${hostCNINetDir}/" + name, **keys}


DEMO = [plugin("demo"), config("05-demo.conflist", conflist("demo", name="demo"))]


def read_quietly(path):
    with open(os.open(path, os.O_RDONLY | os.O_NOATIME), "rb") as file:
        return file.read()


def tree_of(top):
    """Everything that an uninstall must give back, by path. It disturbs no access time."""
    tree = {}
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if not f"{folder}/{name}".endswith(NET_SYSCTLS)]
        for name in folders + files:
            path = os.path.join(folder, name)
            info = os.lstat(path)
            names = os.listxattr(path, follow_symlinks=False)
            facts = {
                "mode": stat.filemode(info.st_mode),
                "owner": (info.st_uid, info.st_gid),
                "xattrs": {key: os.getxattr(path, key, follow_symlinks=False) for key in names},
            }
            if stat.S_ISREG(info.st_mode):
                digest = hashlib.sha256(read_quietly(path)).hexdigest()
                facts |= {"sha256": digest, "mtime": info.st_mtime_ns, "atime": info.st_atime_ns}
            elif stat.S_ISLNK(info.st_mode):
                facts |= {"target": os.readlink(path), "mtime": info.st_mtime_ns}
            tree[path.removeprefix(str(top))] = facts
    return tree


class Report(dict):
    def lines(self):
        sections = self["installations"] + self["setAside"]
        return self["paths"] + [line for section in sections for line in section["paths"]]

    def verdicts(self, path):
        return [line["verdict"] for line in self.lines() if path in (line["path"], line["resolved"])]

    def reason(self, path):
        return "; ".join(line["reason"] for line in self.lines() if path in (line["path"], line["resolved"]))

    def objects(self, verdict):
        return [line["name"] for line in self["objects"] if line["verdict"] == verdict]

    @property
    def error(self):
        return " | ".join(self["error"].values())


class Node:
    """Paths are host paths. Unless `checked` is off, all that is read or written must fit its schema."""

    def __init__(self, home, checked=True):
        self.home = Path(home)
        self.root = self.home / "root"
        self.checked = checked
        self.binary = BINARY
        self.flags = []
        self.env = {}
        self.mounts = []
        for folder in (BIN, NET, "/var/lib"):
            self.path(folder).mkdir(parents=True, exist_ok=True)

    def path(self, path):
        return self.root / path.lstrip("/")

    def write(self, path, text, mode=0o644):
        """Writes as somebody else would: a new file, with times of its own."""
        file = self.path(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        file.chmod(mode)
        os.utime(file, ns=(LONG_AGO + 10**9, LONG_AGO))
        return file

    def edit(self, path, text):
        """Writes in place, so that the file keeps its inode and its birth time."""
        with self.path(path).open("r+") as file:
            file.write(text)
            file.truncate()

    def rename(self, path, to):
        self.path(path).rename(self.path(to))

    def read(self, path):
        return read_quietly(self.path(path)).decode()

    def exists(self, path):
        return os.path.lexists(self.path(path))

    def listdir(self, path):
        return sorted(os.listdir(self.path(path)))

    def types(self, path):
        return [entry["type"] for entry in json.loads(self.read(path))["plugins"]]

    def tree(self):
        return tree_of(self.root)

    def tree_without_state(self):
        return {path: facts for path, facts in self.tree().items() if not path.startswith(STATE)}

    def texts(self, top="/"):
        """The text of each regular file below `top` and outside STATE, by its path from `top`."""
        paths = [self.path(top) / path.lstrip("/") for path in tree_of(self.path(top))]
        files = [path for path in paths if path.is_file() and not path.is_symlink()]
        return {
            str(path.relative_to(self.path(top))): read_quietly(path).decode(errors="replace")
            for path in files
            if not path.is_relative_to(self.path(STATE))
        }

    def stamps(self):
        """Differs if anything was written, even with the same bytes."""
        return {path: (path.lstat().st_ino, path.lstat().st_ctime_ns) for path in self.root.rglob("*")}

    def mount(self, path, *arguments):
        if subprocess.run(["mount", *map(str, arguments), self.path(path)]).returncode:
            cannot_run("mounts are not allowed here")
        self.mounts.append(self.path(path))

    def make_read_only(self, path):
        self.mount(path, "--bind", "-o", "ro", self.path(path))

    def make_disk(self, name, *options):
        """The image of an empty ext4 filesystem, to mount with `-o loop`."""
        image = self.home / f"{name}.ext4"
        subprocess.run(["mkfs.ext4", "-q", *options, image, "4M"], check=True, capture_output=True)
        return image

    def unmount(self, path):
        subprocess.run(["umount", self.path(path)], check=True)
        self.mounts.remove(self.path(path))

    def unmount_all(self):
        while self.mounts:
            subprocess.run(["umount", self.mounts.pop()], check=True)

    def recipe(self, name="demo", **keys):
        recipe = {"apiVersion": "hosthook/v1", "name": name, **keys}
        if self.checked:
            schema("recipe").validate(recipe)
        file = self.home / f"{name}.yaml"
        file.write_text(yaml.safe_dump(recipe, sort_keys=False))
        return file

    def command(self, *arguments):
        return [self.binary, *arguments, "--root", self.root, *self.flags]

    def text(self, *arguments, wrapper=()):
        command = [*wrapper, *self.command(*arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, env=self.environment())

    def environment(self):
        return {"PATH": os.environ["PATH"], **self.env}

    def run(self, *arguments, code=0, wrapper=()):
        done = self.text(*arguments, "--output", "json", wrapper=wrapper)
        assert done.returncode in (code if isinstance(code, tuple) else (code,)), done.stdout + done.stderr
        report = Report(json.loads(done.stdout))
        assert report["exitCode"] == done.returncode
        if self.checked:
            schema("report").validate(report)
        return report

    def install(self, files=(), *flags, name="demo", code=0, wrapper=(), **keys):
        recipe = self.recipe(name, files=list(files), **keys)
        report = self.run("install", recipe, *flags, code=code, wrapper=wrapper)
        if self.checked and self.exists(f"{STATE}/manifests/{name}.json") and "error" not in report:
            schema("manifest").validate(self.manifest(name))
        return report

    def uninstall(self, name="demo", *flags, code=0):
        return self.run("uninstall", name, *flags, code=code)

    def manifest(self, name="demo"):
        return json.loads(self.read(f"{STATE}/manifests/{name}.json"))


def container(node, mounts):
    """The node as a pod sees it, with only some of its directories mounted."""
    inside = type(node)(node.home / "container")
    shutil.rmtree(inside.root)
    inside.mounts = node.mounts
    node.path(STATE).mkdir(exist_ok=True)
    for path, source in {STATE: STATE, NET: NET, **mounts}.items():
        inside.path(path).mkdir(parents=True)
        inside.mount(path, "--bind", node.path(source))
    return inside
