"""An installation that `inject` names after a DaemonSet stays one installation when that name changes."""

import subprocess

import pytest
from support.node import BIN, DEMO, STATE, plugin, tree_of


def install(node, name, *aliases, namespace="net"):
    flags = [f"--aliases={','.join(aliases)}"] if aliases else []
    return node.install(DEMO, f"--name={name}", f"--writer={namespace}/{name}", *flags)


@pytest.mark.parametrize(
    "history",
    [[("long",), ("a", "long")], [("a", "long"), ("long",)], [("long",), ("ab", "long"), ("a", "ab")]],
    ids=["a shorter one comes", "the shorter one goes", "twice"],
)
def test_the_latest_name_uninstalls_it(node, history):
    node.install(DEMO)
    node.run("uninstall", "demo")
    before = tree_of(node.path(BIN))
    for names in history:
        install(node, *names)
    assert node.listdir(f"{STATE}/manifests") == [f"{history[0][0]}.json"]
    latest = history[-1][0]
    assert len(node.run("status", latest)["installations"]) == 1
    node.run("uninstall", latest, "--writer=net/")
    assert (tree_of(node.path(BIN)), node.run("status")["installations"]) == (before, [])


def test_an_alias_does_not_reach_another_namespaces_installation(node):
    install(node, "long", "b", namespace="other")
    install(node, "a", "long")
    assert node.listdir(f"{STATE}/manifests") == ["a.json", "long.json"]
    report = node.run("uninstall", "b", "--writer=net/", code=3)
    assert "uninstall long" in report.reason(f"{STATE}/manifests/long.json")
    assert node.listdir(f"{STATE}/manifests") == ["a.json", "long.json"]


def move_out(node):
    """The DaemonSet `long` becomes a product of its own, and must not be taken for an upgrade of `a`."""
    node.install([plugin("other")], "--name=long", "--writer=net/2", name="other")
    node.run("uninstall", "long", "--writer=net/")
    assert node.listdir(BIN) == ["demo"]


def test_an_upgrade_without_an_alias_gives_that_name_up(node):
    install(node, "a", "long")
    install(node, "a")
    move_out(node)


def test_a_running_installation_is_not_taken_over_by_another_recipe_with_its_alias(node):
    recipe = node.recipe(files=DEMO)
    command = node.command("install", recipe, "--name=a", "--aliases=long", "--writer=net/1", "--watch")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert any(line.startswith("install a:") for line in iter(watcher.stdout.readline, ""))
            move_out(node)
        finally:
            watcher.terminate()


def test_a_bad_alias_changes_nothing(node):
    node.install(DEMO, "--aliases=../x", code=2)
    assert not node.exists(f"{BIN}/demo")
