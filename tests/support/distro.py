"""A throwaway root in which the real apt and dpkg, or dnf and rpm, run with a database of their own.

Its /usr is this machine's, or for dnf5 a newer Debian's, behind an overlay.
Its only repository is a directory.
"""

import os
import shutil
import stat
import subprocess
from dataclasses import dataclass
from pathlib import Path

import tomllib

from support.node import BINARY, Node, cannot_run

ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin", "LC_ALL": "C", "DEBIAN_FRONTEND": "noninteractive"}
LOCK_LIST = "/etc/dnf/plugins/versionlock.list"
LOCK_TOML = "/etc/dnf/versionlock.toml"
# While this file exists, the scripts of the stand-in packages run it, with their name and the package's.
TRAP = "/tmp/trap"


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@dataclass
class StandIn:
    """A package with no content. `needs` is written as rpm does: `kubernetes-cni >= 0.8.7`."""

    name: str
    version: str
    needs: tuple = ()
    replaces: str = ""

    def script(self, phase):
        return f"[ ! -e {TRAP} ] || sh {TRAP} {phase} {self.name}"


class Distro(Node):
    USR = "/usr"

    def __init__(self, home):
        Path(home).mkdir(exist_ok=True)
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "noatime", "tmpfs", home]).returncode:
            cannot_run("mounts are not allowed here")
        super().__init__(home)
        self.mounts.append(self.home)
        for folder in (
            "/usr",
            "/dev",
            "/tmp",
            "/run",
            "/root",
            "/repo",
            "/var/log",
            "/var/tmp",
            *self.FOLDERS,
        ):
            self.path(folder).mkdir(parents=True, exist_ok=True)
        self.path("/tmp").chmod(0o1777)
        for name in ("bin", "sbin", "lib", "lib64"):
            self.path(name).symlink_to(f"usr/{name}")
        for name, minor in {"null": 3, "urandom": 9}.items():
            os.mknod(self.path(f"/dev/{name}"), stat.S_IFCHR | 0o666, os.makedev(1, minor))
        for name in ("upper", "work"):
            (self.home / name).mkdir()
        layers = f"lowerdir={self.USR},upperdir={self.home}/upper,workdir={self.home}/work"
        self.mount("/usr", "-t", "overlay", "-o", layers, "overlay")
        self.path("/usr/bin/hosthook").unlink(missing_ok=True)
        self.write("/etc/passwd", "root:x:0:0::/root:/bin/sh\n")
        self.write("/etc/group", "root:x:0:\n")
        for path, text in self.FILES:
            self.write(path, text)

    def inside(self, *words, code=0):
        """Runs a program in the root, and returns all that it printed. `code` is 0, any failure, or None."""
        done = subprocess.run(
            ["chroot", self.root, *words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
            env=ENVIRONMENT,
        )
        assert code is None or (done.returncode == 0) == (code == 0), done.stdout
        return done.stdout

    def use(self, repository):
        shutil.copytree(repository, self.path("/repo"), dirs_exist_ok=True)


class Apt(Distro):
    FORMAT = "deb"
    DATABASE_LOCK = "/var/lib/dpkg/lock-frontend"
    FOLDERS = (
        "/etc/apt/apt.conf.d",
        "/etc/apt/preferences.d",
        "/var/cache/apt/archives/partial",
        "/var/lib/dpkg/info",
        "/var/lib/dpkg/updates",
        "/var/log/apt",
    )
    FILES = (
        ("/etc/apt/sources.list", "deb [trusted=yes] file:/repo ./\n"),
        ("/etc/apt/apt.conf", 'APT::Sandbox::User "root";\nDpkg::Use-Pty "false";\n'),
        ("/var/lib/dpkg/status", ""),
    )

    @staticmethod
    def publish(repository, stand_ins):
        """Adds the stand-ins, of which one called hosthook has the real binary, and writes the index."""
        for each in stand_ins:
            top = repository / "work" / f"{each.name}_{each.version}"
            (top / "DEBIAN").mkdir(parents=True)
            relations = ("{} ({} {})".format(*need.split()) if " " in need else need for need in each.needs)
            fields = {
                "Package": each.name,
                "Version": each.version,
                "Architecture": call("dpkg", "--print-architecture").strip(),
                "Maintainer": "nobody <nobody@example.invalid>",
                "Depends": ", ".join(relations),
                "Conflicts": each.replaces,
                "Replaces": each.replaces,
                "Description": "a stand-in",
            }
            (top / "DEBIAN/control").write_text("".join(f"{k}: {v}\n" for k, v in fields.items() if v))
            for script, phase in {"preinst": "before", "postinst": "after"}.items():
                (top / "DEBIAN" / script).write_text(f"#!/bin/sh\n{each.script(phase)}\n")
                (top / "DEBIAN" / script).chmod(0o755)
            if each.name == "hosthook":
                call("install", "-D", BINARY, top / "usr/bin/hosthook")
            call("dpkg-deb", "--build", "-Znone", top, repository / f"{top.name}.deb")
        shutil.rmtree(repository / "work")
        (repository / "Packages").write_text(call("apt-ftparchive", "packages", ".", cwd=repository))

    def use(self, repository):
        super().use(repository)
        self.inside("apt-get", "update")

    def file(self, name, version):
        return f"/repo/{name}_{version}.deb"

    def unpack(self, versions):
        self.inside("dpkg", "--install", *(self.file(*each) for each in versions.items()))

    def erase(self, *names):
        self.inside("dpkg", "--purge", *names)

    def get(self, code=0, **versions):
        specs = [f"{name.replace('_', '-')}={version}" for name, version in versions.items()]
        return self.inside("apt-get", "install", "-y", "--allow-downgrades", *specs, code=code)

    def remove(self, name):
        return self.inside("apt-get", "remove", "-y", name)

    def upgrade_all(self):
        return self.inside("apt-get", "dist-upgrade", "-y")

    def lock(self, *names):
        self.inside("apt-mark", "hold", *names)

    def unlock(self, *names):
        self.inside("apt-mark", "unhold", *names)

    def locks(self):
        return self.inside("apt-mark", "showhold").split()

    def stored_locks(self):
        return self.locks()

    def versions(self):
        """A package that is not whole shows its state too."""
        rows = self.inside("dpkg-query", "-W", "-f", r"${Package} ${Version} ${db:Status-Status}\n")
        return dict(row.removesuffix(" installed").split(" ", 1) for row in rows.splitlines())


class Dnf(Distro):
    FORMAT = "rpm"
    DATABASE_LOCK = "/var/lib/rpm/.rpm.lock"
    FOLDERS = ("/var/lib/rpm",)
    DNF = "dnf"
    FILES = (
        # Debian's rpm 6 comes with an optional plugin that would hide /tmp, and so TRAP, from the scripts.
        ("/etc/rpm/macros", "%_dbpath /var/lib/rpm\n%__transaction_unshare %{nil}\n"),
        ("/etc/dnf/dnf.conf", "[main]\nbest=False\nclean_requirements_on_remove=True\n"),
        ("/etc/dnf/vars/releasever", "1\n"),
        ("/etc/dnf/plugins/versionlock.conf", f"[main]\nenabled = 1\nlocklist = {LOCK_LIST}\n"),
        (LOCK_LIST, ""),
        ("/etc/yum.repos.d/local.repo", "[local]\nname=local\nbaseurl=file:///repo\ngpgcheck=0\n"),
    )

    @staticmethod
    def publish(repository, stand_ins):
        work = repository / "work"
        work.mkdir(parents=True)
        # Scriptlets need a shell, which the overlay has and the database does not know of.
        specs = {"sh": "Name: sh\nVersion: 1\nRelease: 1\nProvides: /bin/sh\n{about}%files\n"}
        for each in stand_ins:
            epoch, _, rest = each.version.rpartition(":")
            tags = [
                ("Name", each.name),
                ("Epoch", epoch),
                *zip(("Version", "Release"), rest.split("-"), strict=True),
            ]
            tags += [("Requires", need) for need in each.needs]
            tags += [("Obsoletes", each.replaces)]
            text = "".join(f"{key}: {value}\n" for key, value in tags if value) + "{about}"
            text += f"%pre\n{each.script('before')}\n%post\n{each.script('after')}\n"
            if each.name == "hosthook":
                text += (
                    f"%install\ninstall -D {BINARY} %buildroot/usr/bin/hosthook\n%files\n/usr/bin/hosthook\n"
                )
            specs[f"{each.name}_{each.version}"] = text if "%files" in text else text + "%files\n"
        for name, text in specs.items():
            about = "Summary: a stand-in\nLicense: Apache-2.0\n%description\n"
            (work / f"{name}.spec").write_text(text.format(about=about))
        macros = {"_topdir": work, "_dbpath": work, "_rpmdir": repository, "_binary_payload": "w.ufdio"}
        macros |= {"_build_id_links": "none", "__os_install_post": "%{nil}"}
        call("rpmbuild", "-bb", *(f"--define={k} {v}" for k, v in macros.items()), *work.glob("*.spec"))
        shutil.rmtree(work)
        call("createrepo_c", "--no-database", repository)

    def use(self, repository):
        super().use(repository)
        self.inside("rpm", "--install", self.file("sh", "1-1"))

    def file(self, name, version):
        (found,) = self.path("/repo").glob(f"*/{name}-{version.rpartition(':')[2]}.*.rpm")
        return f"/{found.relative_to(self.root)}"

    def unpack(self, versions):
        self.inside("rpm", "--upgrade", "--oldpackage", *(self.file(*each) for each in versions.items()))

    def erase(self, *names):
        self.inside("rpm", "--erase", *names)

    def get(self, code=0, **versions):
        specs = [f"{name.replace('_', '-')}-{version}" for name, version in versions.items()]
        return self.inside(self.DNF, "install", "-y", *specs, code=code)

    def remove(self, name):
        return self.inside(self.DNF, "remove", "-y", "--noautoremove", name)

    def upgrade_all(self):
        return self.inside(self.DNF, "upgrade", "-y")

    def lock(self, *names):
        self.inside(self.DNF, "versionlock", "add", *names)

    def unlock(self, *names):
        self.inside(self.DNF, "versionlock", "delete", *names)

    def locks(self):
        lines = self.read(LOCK_LIST).splitlines()
        return sorted(line.rsplit("-", 2)[0] for line in lines if line and not line.startswith("#"))

    def stored_locks(self):
        return self.read(LOCK_LIST)

    def versions(self):
        """A package that is there twice shows both."""
        found = {}
        for row in sorted(self.inside("rpm", "-qa", "--qf", r"%{NAME} %{EVR}\n").splitlines()):
            name, version = row.split()
            found[name] = f"{found[name]} {version}" if name in found else version
        del found["sh"]
        return found


class Dnf5(Dnf):
    USR = f"{os.environ.get('HOSTHOOK_TOOLS')}/dnf5/usr"
    DNF = "dnf5"
    FILES = tuple(file for file in Dnf.FILES if "versionlock" not in file[0])

    def stored_locks(self):
        return self.exists(LOCK_TOML) and self.read(LOCK_TOML)

    def locks(self):
        return sorted(each["name"] for each in tomllib.loads(self.stored_locks() or "").get("packages", []))
