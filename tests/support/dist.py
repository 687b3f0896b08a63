"""What the tests of our own packages share."""

import json
import os
import shutil
import subprocess

from support.node import BIN, BINARY, NET, PROJECT, conflist

VERSION = subprocess.check_output([BINARY, "--version"], text=True).split()[1]


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def package(out, *words, **options):
    output(PROJECT / "scripts/package", "--out", out, *words, **options)
    return out


def files_below(top):
    return {str(path.relative_to(top)) for path in top.rglob("*") if path.is_file()}


def unpack_image(reference, into, arch=None):
    """The files of an image, and its config."""
    choice = ["--override-arch", arch] if arch else []
    output("skopeo", *choice, "copy", "--src-tls-verify=false", reference, f"oci:{into}.oci:image")
    output("umoci", "raw", "unpack", "--image", f"{into}.oci:image", into)
    return json.loads(output("skopeo", *choice, "inspect", "--config", f"oci:{into}.oci:image"))


def does_its_main_job(node, *hosthook, plugins=None):
    """Runs `hosthook` chrooted in the node, so that it has nothing of the checkout or of this machine."""
    plugins = plugins or os.environ["CNI_PLUGINS"]
    shutil.copytree(plugins, node.path("/srv/plugins"))
    shutil.copy(PROJECT / "examples/plugins.yaml", node.path("/srv"))
    for name in ("bridge", "loopback"):
        node.write(f"{BIN}/{name}", "the node's own", 0o750)
    node.write(f"{NET}/10-site.conflist", conflist("bridge"))

    def run(*arguments):
        return output("env", "CNI_PLUGINS=/srv/plugins", "chroot", node.root, *hosthook, *arguments)

    def tree():
        return {path: facts for path, facts in node.tree().items() if path[:4] in ("/opt", "/etc", "/var")}

    before = tree()
    run("install", "/srv/plugins.yaml")
    assert node.listdir(BIN) == sorted(os.listdir(plugins))
    assert node.path(f"{BIN}/bridge").read_bytes() == node.path("/srv/plugins/bridge").read_bytes()
    assert node.types(f"{NET}/05-example.conflist") == ["ptp"]
    assert "plugins" in run("status")
    assert f"The runtime will use {NET}/10-site.conflist" in run("uninstall", "plugins")
    assert tree() == before


def dpkg(node, *arguments):
    node.path("/var/lib/dpkg").mkdir(exist_ok=True)
    # On a slim system, dpkg.cfg would leave out the manual.
    return output("dpkg", "--root", node.root, "--log=/dev/null", "--path-include=*", *arguments)


def rpm(node, *arguments):
    return output("rpm", "--root", node.root, "--dbpath", "/var/lib/rpm", *arguments)
