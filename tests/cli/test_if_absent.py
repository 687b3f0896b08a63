"""`ifAbsent`: whatever is there stays, and what we placed is ours."""

import os

import pytest
from support.faults import interrupt
from support.node import BIN, DEMO, NET, STATE, conflist, plugin, script
from support.set_aside import ids
from support.watching import soon, wait_until_idle, watching

LOOPBACK, CONFIG = f"{BIN}/loopback", f"{NET}/05-demo.conflist"
OURS = [plugin("loopback", ifAbsent=True)]
NEWER = [plugin("loopback", "v2", ifAbsent=True)]
THINGS = {
    "a file": lambda path: path.write_text("theirs"),
    "a dangling symlink": lambda path: path.symlink_to("nowhere"),
    "a directory": lambda path: path.mkdir(),
    "a FIFO": os.mkfifo,
}


@pytest.mark.parametrize("flags", [(), ("--adopt",)], ids=" ".join)
@pytest.mark.parametrize("thing", THINGS)
def test_whatever_is_there_is_never_touched(node, thing, flags):
    THINGS[thing](node.path(LOOPBACK))
    stamp = node.stamps()[node.path(LOOPBACK)]
    assert node.install(OURS, *flags, "--dry-run").verdicts(LOOPBACK) == ["kept"]
    assert node.install(OURS, *flags).verdicts(LOOPBACK) == ["kept"]
    assert node.install(NEWER, *flags).verdicts(LOOPBACK) == ["kept"]
    assert node.run("status").verdicts(LOOPBACK) == ["ok"]
    node.uninstall("demo", *flags, *(["--recipe", node.recipe(files=OURS)] if flags else []))
    assert node.stamps()[node.path(LOOPBACK)] == stamp
    assert not node.exists(STATE)


def test_what_we_placed_is_upgraded_and_removed(node):
    before = node.tree()
    assert node.install(OURS).verdicts(LOOPBACK) == ["created"]
    assert node.install(NEWER).verdicts(LOOPBACK) == ["updated"]
    assert node.read(LOOPBACK) == "v2"
    node.uninstall()
    assert node.tree() == before


def test_a_directory_is_judged_file_by_file(node):
    (node.home / "bin").mkdir()
    for name in ("loopback", "ptp"):
        (node.home / "bin" / name).write_text("ours")
    node.write(LOOPBACK, "theirs")
    before = node.tree()
    node.install([{"path": "${hostCNIBinDir}", "from": "bin", "ifAbsent": True}])
    assert node.texts(BIN) == {"loopback": "theirs", "ptp": "ours"}
    node.uninstall()
    assert node.tree() == before


def test_a_read_only_place_that_has_the_file_is_no_obstacle(node):
    node.write(LOOPBACK, "theirs")
    node.make_read_only(BIN)
    assert node.install(OURS).verdicts(LOOPBACK) == ["kept"]


def test_their_file_may_change_and_ours_takes_its_place_when_it_vanishes(node):
    before = node.tree()
    node.write(LOOPBACK, "theirs")
    node.install(OURS)
    node.path(LOOPBACK).unlink()
    assert node.run("status", code=3).verdicts(LOOPBACK) == ["missing"]
    node.write(LOOPBACK, "theirs, newer")
    node.run("status")
    with watching(node, files=OURS) as (process, _):
        wait_until_idle(process)
        assert node.read(LOOPBACK) == "theirs, newer"
        node.path(LOOPBACK).unlink()
        soon(lambda: node.exists(LOOPBACK))
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize(("how", "status"), [("write", 0), ("edit", 3)])
def test_a_file_that_comes_after_ours_stays_too(node, how, status):
    node.install(OURS)
    getattr(node, how)(LOOPBACK, "theirs")
    node.run("status", code=status)
    assert node.install(NEWER).verdicts(LOOPBACK) == ["kept"]
    node.run("status")
    node.uninstall()
    assert node.texts() == {LOOPBACK[1:]: "theirs"}


def test_a_file_of_ours_that_was_emptied_is_repaired(node):
    node.install(OURS)
    node.edit(LOOPBACK, "")
    assert node.run("status", code=3).verdicts(LOOPBACK) == ["changed"]
    node.install(OURS)
    assert node.read(LOOPBACK) == script("loopback v1")


def test_an_edit_of_our_config_survives_upgrades_and_leaves_with_its_plugin(node):
    files = [DEMO[0], DEMO[1] | {"ifAbsent": True}]
    node.install(files)
    node.edit(CONFIG, edited := conflist({"type": "demo", "mtu": 1400}))
    node.install(files)
    node.run("status")
    assert node.read(CONFIG) == edited
    assert "set-aside" in node.uninstall().verdicts(CONFIG)
    assert node.texts() == {}


def test_an_upgrade_may_drop_the_key_and_add_it_again(node):
    node.write(LOOPBACK, "theirs")
    before = node.tree()
    node.install(OURS)
    assert node.install([plugin("loopback")]).verdicts(LOOPBACK) == ["displaced"]
    assert node.install(NEWER).verdicts(LOOPBACK) == ["updated"]
    node.uninstall()
    assert node.tree() == before


def test_an_original_is_not_lost_when_we_give_way_to_a_replacement(node):
    node.write(LOOPBACK, "first")
    node.install([plugin("loopback")])
    node.write(LOOPBACK, "second")
    node.install(OURS)
    node.uninstall()
    node.path(LOOPBACK).unlink()
    node.run("restore", *ids(node))
    assert node.read(LOOPBACK) == "first"


def test_another_installations_file_stays_its_own(node):
    node.install([plugin("loopback", "other's")], name="other")
    assert "installed by other" in node.install(OURS).reason(LOOPBACK)
    node.uninstall("other")
    assert node.run("status", code=3).verdicts(LOOPBACK) == ["missing"]


def test_another_installation_may_cover_our_file_and_give_it_back(node):
    before = node.tree()
    node.install(OURS)
    node.install([plugin("loopback", "other's")], name="other")
    assert node.install(OURS).verdicts(LOOPBACK) == ["shared"]
    assert node.read(LOOPBACK) == "other's"
    node.run("status")
    node.uninstall("other")
    assert node.read(LOOPBACK) == script("loopback v1")
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize("reinstall", [False, True])
def test_a_file_that_comes_after_a_killed_install_is_not_ours(node, reinstall):
    interrupt(node, ["install", node.recipe(files=OURS)], ("renameat2", 1), "KILL")
    assert (node.manifest()["phase"], node.exists(LOOPBACK)) == ("installing", False)
    node.write(LOOPBACK, "theirs")
    if reinstall:
        node.install(OURS)
    node.uninstall()
    assert node.texts() == {LOOPBACK[1:]: "theirs"}
