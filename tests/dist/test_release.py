"""`scripts/release`, which is all that the release workflow runs, against a real registry and a real Helm."""

import os
import re
import subprocess

import pytest
from support.dist import VERSION, files_below, output, unpack_image
from support.node import PROJECT

TAG = f"v{VERSION}"
HELM_DIR = f"{os.environ['HOSTHOOK_TOOLS']}/helm3/bin"


class Repository:
    """A second git repository for this checkout's files, so that the real one gets no tag or commit."""

    def __init__(self, home):
        self.out = home / "release"
        self.env = os.environ | {
            "GIT_DIR": str(home / "git"),
            "GIT_WORK_TREE": str(PROJECT),
            "HOME": str(home),
            "PATH": f"{HELM_DIR}:{os.environ['PATH']}",
            "RELEASE_DIR": str(self.out),
        }
        self.git("init")
        self.git("add", "--all")
        self.commit()
        self.git("tag", TAG)

    def git(self, *words):
        output(
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@localhost",
            *words,
            env=self.env,
            cwd=PROJECT,
        )

    def commit(self):
        self.git("commit", "--allow-empty", "--message", "A commit")

    def release(self, tag, registry):
        command = [PROJECT / "scripts/release", tag, registry, output("dpkg", "--print-architecture").strip()]
        return subprocess.run(command, capture_output=True, text=True, env=self.env)


@pytest.fixture
def repository(node):
    return Repository(node.home)


def test_a_user_can_pull_the_chart_and_the_image_that_it_names(repository, registry, node):
    done = repository.release(TAG, f"{registry}/team")
    assert done.returncode == 0, done.stdout + done.stderr

    template = [
        f"{HELM_DIR}/helm",
        "template",
        "--plain-http",
        "--kube-version=1.34.0",
        f"--version={VERSION}",
    ]
    for name, values in {"cni-plugins": [], "hosthook": ["--set=recipe=multus,adopt=true"]}.items():
        text = output(*template, "demo", f"oci://{registry}/team/charts/{name}", *values, env=repository.env)
        image = f"{registry}/team/{name}:{VERSION}"
        assert image in text
        unpack_image(f"docker://{image}", node.path(name))
        assert output(node.path(f"{name}/hosthook"), "--version") == f"hosthook {VERSION}\n"
    janitor = output(*template, "demo", f"oci://{registry}/team/charts/hosthook-janitor", env=repository.env)
    assert f"--image={registry}/team/hosthook:{VERSION}" in janitor

    checked = re.findall(r"(.*): OK", output("sha256sum", "--check", "SHA256SUMS", cwd=repository.out))
    assert {*checked, "SHA256SUMS"} == files_below(repository.out) == set(os.listdir(repository.out))
    for ending in (".deb", ".rpm", ".tar.gz", ".tgz", ".cdx.json", "doctor.yaml", f"image-{VERSION}.tar"):
        assert any(name.endswith(ending) for name in checked), ending


def test_a_tag_that_is_not_exactly_this_checkout_publishes_nothing(repository):
    def refusal(tag):
        done = repository.release(tag, "127.0.0.1:1")
        assert (done.returncode, repository.out.exists()) == (1, False)
        return done.stderr

    assert f"has the version {VERSION}" in refusal("v9.9.9")
    repository.git("rm", "--cached", "README.md")
    assert "has changes" in refusal(TAG)
    repository.commit()
    assert "not on the commit" in refusal(TAG)
