"""An installation that `inject` names after a DaemonSet stays one installation when that name changes."""

import pytest
from support.node import BIN, DEMO, STATE, tree_of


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
    node.run("uninstall", "b", "--writer=net/")
    assert node.listdir(f"{STATE}/manifests") == ["a.json", "long.json"]


def test_a_bad_alias_changes_nothing(node):
    node.install(DEMO, "--aliases=../x", code=2)
    assert not node.exists(f"{BIN}/demo")
