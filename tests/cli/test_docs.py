"""The manual against the binary. The suites that have Helm and package managers run those commands."""

import re
import shlex
import subprocess

import pytest
from support.manual import DOCS, assert_is_printed, blocks, following, section
from support.node import BINARY, NET, PROJECT, conflist, script

PAGES = [PROJECT / "README.md", *sorted(DOCS.rglob("*.md"))]


def commands():
    """Each one in a block, or in a code span that does more than name it, as its words."""
    for page in PAGES:
        lines = "".join(blocks(page.read_text(), "(?:sh|console)")).replace("\\\n", "").splitlines()
        for line in lines + re.findall(r"`(hosthook [^`]+ --[^`]+)`", page.read_text()):
            if (line := line.removeprefix("$ ")).startswith("hosthook "):
                yield pytest.param(
                    shlex.split(line.partition(" > ")[0], comments=True)[1:], id=f"{page.name}: {line}"
                )


@pytest.fixture
def demo(node):
    """The recipe of the guide for authors, and its plugin."""
    for name in ("demo", "acme"):
        (node.home / f"{name}.yaml").write_text(blocks(section("ship-an-add-on.md"), "yaml")[0])
    (node.home / "bin").mkdir()
    (node.home / "bin/demo").write_text(script("demo"))
    (node.home / "bin/demo").chmod(0o755)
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


def shell_on(node):
    env = {"HOSTHOOK_ROOT": node.root, "PATH": f"{BINARY.parent}:/usr/bin"}
    return lambda line: subprocess.run(
        ["sh", "-c", line], cwd=node.home, env=env, capture_output=True, text=True
    )


def test_an_author_tries_a_recipe_in_an_empty_directory(demo):
    with following(section("ship-an-add-on.md", "Write a recipe, and try it"), shell_on(demo)) as reader:
        reader.type("check")
        reader.type("mkdir")
        reader.type("install")
        assert (demo.home / "node/opt/cni/bin/demo").exists()
        reader.type("uninstall")
    assert [path for path in (demo.home / "node").rglob("*") if path.is_file()] == []


def test_an_operator_repairs_a_node_from_its_shell(working):
    working.write(f"{NET}/00-multus.conflist", conflist("multus"))
    with following(section("pods-do-not-start.md", "With a shell on the node"), shell_on(working)) as reader:
        reader.type("doctor", code=3)
        reader.type("doctor --fix")
    assert working.listdir(NET) == ["10-site.conflist"]


def test_a_guide_may_show_other_numbers_and_less_text_but_no_other_words():
    printed = "  done  node2  13 removed; all is well\ncluster uninstall: 1 node done\n"
    assert_is_printed("done node1 2 removed; …\n…\n", printed)
    for shown in ("done node1 2 deleted; …", "done node1 2 removed"):
        with pytest.raises(AssertionError):
            assert_is_printed(shown, printed)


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
