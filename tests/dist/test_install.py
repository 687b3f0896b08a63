"""Each way to install hosthook, into an empty root."""

import hashlib
import json
import os
import platform
import re
import subprocess
from pathlib import Path

import pytest
from support.dist import VERSION, does_its_main_job, dpkg, files_below, output, package, rpm, unpack_image
from support.node import BINARY, PROJECT

ALWAYS = {
    "bin/hosthook",
    "bin/kubectl-hosthook",
    "share/bash-completion/completions/hosthook",
    "share/fish/vendor_completions.d/hosthook.fish",
    "share/doc/hosthook/NOTICES",
    "share/doc/hosthook/docs/install.md",
    "share/hosthook/schemas/recipe.schema.json",
}
PACKED = ALWAYS | {"share/man/man1/hosthook.1.gz"}


def test_the_deb(dist, node):
    [file] = dist.glob(f"hosthook_{VERSION}_*.deb")
    dpkg(node, "--install", file)
    assert dpkg(node, "--verify", "hosthook") == ""
    own = {"share/doc/hosthook/copyright", "share/zsh/vendor-completions/_hosthook"}
    assert files_below(node.path("/usr")) >= PACKED | own
    does_its_main_job(node, "/usr/bin/hosthook")
    dpkg(node, "--purge", "hosthook")
    assert not node.exists("/usr")


def test_the_rpm(dist, node):
    rpm(node, "--install", dist / f"hosthook-{VERSION}-1.{platform.machine()}.rpm")
    assert rpm(node, "--verify", "--nouser", "--nogroup", "hosthook") == ""
    own = {"share/doc/hosthook/LICENSE", "share/zsh/site-functions/_hosthook"}
    assert files_below(node.path("/usr")) >= PACKED | own
    does_its_main_job(node, "/usr/bin/hosthook")
    rpm(node, "--erase", "hosthook")
    assert files_below(node.path("/usr")) == set()


def test_the_tarball(dist, node):
    [file] = dist.glob(f"hosthook-{VERSION}-linux-*.tar.gz")
    node.path("/usr/local").mkdir(parents=True)
    output("tar", "-C", node.path("/usr/local"), "--strip-components=1", "-xf", file)
    assert files_below(node.path("/usr/local")) >= PACKED
    does_its_main_job(node, "/usr/local/bin/hosthook")


def test_cmake_install(node):
    output("cmake", "--install", PROJECT / "build/static", "--prefix", node.path("/usr/local"))
    assert files_below(node.path("/usr/local")) >= ALWAYS | {"share/man/man1/hosthook.1"}
    does_its_main_job(node, "/usr/local/bin/hosthook")


def test_kubectl_runs_the_cluster_commands(dist, node):
    [file] = dist.glob(f"hosthook_{VERSION}_*.deb")
    dpkg(node, "--install", file)
    kubectl = f"{os.environ['HOSTHOOK_TOOLS']}/kubectl/bin/kubectl"
    path = {"PATH": str(node.path("/usr/bin"))}
    assert output(kubectl, "hosthook", "--version", env=path) == f"hosthook {VERSION}\n"
    for words in (["--help"], ["uninstall", "--help"]):
        assert output(kubectl, "hosthook", *words, env=path) == output(BINARY, "cluster", *words)


def test_the_list_of_contents_names_the_binary_and_each_library_that_has_a_notice(dist):
    [file] = dist.glob(f"hosthook-{VERSION}-linux-*.cdx.json")
    contents = json.loads(file.read_text())
    [digest] = contents["metadata"]["component"]["hashes"]
    assert digest["content"] == hashlib.sha256(BINARY.read_bytes()).hexdigest()
    noticed = re.findall(r"^======== ([^/ ]+) ", (PROJECT / "build/static/NOTICES").read_text(), re.MULTILINE)
    rows = output("dpkg-query", "-W", "-f", r"${source:Package} ${source:Version}\n", *noticed)
    expected = dict(row.split() for row in rows.splitlines())
    listed = {each["name"]: each["version"] for each in contents["components"]}
    assert listed.pop("curl").split("-")[0] == expected.pop("curl").split("-")[0]  # We build it from source.
    assert listed == expected


def test_the_helm_plugin(dist, node):
    [file] = dist.glob(f"hosthook-helm-plugin-{VERSION}-linux-*.tar.gz")
    output("tar", "-C", node.root, "-xf", file)
    assert files_below(node.path("/hosthook")) > {"plugin.yaml", "NOTICES"}
    does_its_main_job(node, "/hosthook/hosthook")


def test_the_containerfile_describes_the_same_image(dist, tmp_path):
    storage = ["--root", tmp_path / "root", "--runroot", tmp_path / "run", "--storage-driver", "vfs"]
    built = f"oci-archive:{tmp_path}/built.tar"
    output("buildah", *storage, "build", "--isolation", "chroot", "--tag", built, PROJECT)
    theirs = unpack_image(built, tmp_path / "theirs")
    ours = unpack_image(f"oci-archive:{dist}/images/hosthook.tar", tmp_path / "ours")
    assert theirs["config"]["Entrypoint"] == ours["config"]["Entrypoint"] == ["/hosthook"]
    output("diff", "-r", tmp_path / "theirs", tmp_path / "ours")
    assert (tmp_path / "ours/hosthook").read_bytes() == BINARY.read_bytes()


def test_the_checksums_cover_every_file(dist):
    checked = re.findall(r"(.*): OK", output("sha256sum", "--check", "SHA256SUMS", cwd=dist))
    assert set(checked) == files_below(dist) - {"SHA256SUMS"}


def test_a_second_run_gives_the_same_bytes(dist, node):
    again = package(node.home / "again", umask=0o077)
    assert (again / "SHA256SUMS").read_text() == (dist / "SHA256SUMS").read_text()


def test_the_notices_cover_every_package_whose_code_is_compiled_or_linked_in():
    build = PROJECT / "build/static"
    objects = re.findall(
        r" -o (\S+\.o) ", commands := output("ninja", "-C", build, "-t", "commands", "hosthook")
    )
    used = set(re.findall(r"/usr/\S+\.a\b", commands))
    used |= set(re.findall(r" (/usr/include/\S+)", output("ninja", "-C", build, "-t", "deps", *objects)))
    owners = output("dpkg-query", "--search", *{Path(path).resolve() for path in used})
    packages = set(re.findall(r"^[^:\n]+", owners, re.MULTILINE)) - {"linux-libc-dev"}  # Only constants.
    assert {"libssl-dev", "libcli11-dev"} <= packages
    notices = (build / "NOTICES").read_text()
    assert [
        name
        for name in packages
        if Path(f"/usr/share/doc/{name}/copyright").read_text().strip() not in notices
    ] == []
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["debs"], "cannot make 'debs'"),
        (["--arch", "amd64,s390x", "deb"], "cannot build for 's390x'"),
        (["push"], "push takes one REGISTRY"),
        (["push", "https://127.0.0.1:1"], "is not a registry"),
        (["push", "127.0.0.1:1/a#b"], "is not a registry"),
    ],
)
def test_bad_words_make_nothing(tmp_path, words, complaint):
    command = [PROJECT / "scripts/package", "--out", tmp_path, *words]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert complaint in done.stderr
    assert files_below(tmp_path) == set()
