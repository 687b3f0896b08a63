"""The manual against the binary. The suites that have Helm and package managers run those commands."""

import re
import shlex
import subprocess

import pytest
from support.manual import blocks
from support.node import BIN, BINARY, NET, PROJECT, conflist

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def commands():
    """Each one in a block, or in a code span that does more than name it, as its words."""
    for page in PAGES:
        lines = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", "").splitlines()
        for line in lines + re.findall(r"`(hosthook [^`]+ --[^`]+)`", page.read_text()):
            if (line := line.removeprefix("$ ")).startswith("hosthook "):
                yield pytest.param(
                    shlex.split(line.partition(" > ")[0], comments=True)[1:], id=f"{page.name}: {line}"
                )


@pytest.fixture
def demo(node):
    """The README's recipe, on a node that already has a config and a binary of that name."""
    for name in ("demo", "acme"):
        (node.home / f"{name}.yaml").write_text(blocks(PROJECT / "README.md", "yaml")[0])
    (node.home / "bin").mkdir()
    (node.home / "bin/demo").write_text("new")
    node.write(f"{BIN}/demo", "old")
    node.write(f"{NET}/10-site.conflist", conflist("demo"))
    return node


def run(node, words):
    """With no kubeconfig, a cluster command stops when it comes to connect."""
    env = {"HOSTHOOK_ROOT": node.root, "KUBECONFIG": node.home / "absent", "PATH": "/absent"}
    return subprocess.run([BINARY, *words], cwd=node.home, env=env, input="", capture_output=True, text=True)


@pytest.mark.parametrize("words", commands())
def test_the_binary_understands_every_command_that_the_manual_shows(demo, words):
    done = run(demo, words)
    assert done.returncode in (0, 1, 2, 3)
    assert "cannot understand the command line" not in done.stderr
    assert "fault of its own" not in done.stderr


def test_the_readmes_report_is_what_the_binary_prints(demo):
    assert run(demo, ["install", "demo.yaml"]).returncode == 0
    command, printed = blocks(PROJECT / "README.md", "console")[0].split("\n", 1)
    assert run(demo, command.split()[2:]).stdout == printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
        if not target.exists() or (anchor and anchor not in anchors):
            broken.append(f"{path}#{anchor}")
    assert broken == []
