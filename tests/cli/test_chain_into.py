"""`chainInto: all`: an entry in every config that a runtime can load."""

import json

import pytest
from support.node import BINARY, NET, config, conflist, plugin, released_binary
from support.watching import soon, watching

FIRST, SECOND, THIRD = (f"{NET}/{number}0-net.conflist" for number in (1, 2, 3))
SINGLE, MULTUS = f"{NET}/20-net.conf", f"{NET}/00-multus.conflist"
SINGLE_TEXT = '{"cniVersion": "0.3.1", "name": "second", "type": "ptp"}'
MESH = {"files": [plugin("mesh")], "chain": [{"type": "mesh"}]}
ALL = MESH | {"chainInto": "all"}


@pytest.fixture(autouse=True)
def furnished(node):
    node.write(FIRST, conflist("bridge"))
    node.write(SINGLE, SINGLE_TEXT, 0o600)


def chained(node):
    return sorted(f"{NET}/{name}" for name, text in node.texts(NET).items() if '{"type":"mesh"' in text)


def test_every_config_gets_the_entry_and_comes_back_exactly(node):
    before = node.tree()
    node.install(**ALL | {"files": [plugin("mesh"), config("30-net.conflist", conflist("own"))]})
    assert chained(node) == [FIRST, SECOND, THIRD]
    assert [node.run("status").reason(each) for each in (FIRST, SECOND)] == ["calls mesh"] * 2
    node.uninstall()
    assert node.tree() == before


def test_installing_again_writes_nothing(node):
    node.install(**ALL)
    stamps = node.stamps()
    node.install(**ALL)
    assert node.stamps() == stamps


def test_status_names_a_config_that_came_later(node):
    node.install(**ALL)
    node.write(THIRD, conflist("macvlan"))
    assert node.run("status", code=3).verdicts(THIRD) == ["missing"]


def test_an_upgrade_may_change_the_choice_either_way(node):
    node.install(**MESH)
    only_primary = node.tree_without_state()
    node.install(**ALL)
    assert chained(node) == [FIRST, SECOND]
    node.install(**MESH, chainInto="primary")
    assert node.tree_without_state() == only_primary
    node.run("status")


def test_another_choice_is_refused(node):
    node.checked = False
    assert "primary or all" in node.install(**MESH, chainInto="every", code=2).error


def test_the_watcher_follows_configs_as_they_come_and_go(node):
    with watching(node, **ALL):
        node.write(THIRD, conflist("macvlan"))
        soon(lambda: "mesh" in node.read(THIRD))
        node.path(FIRST).unlink()
        soon(lambda: [each["path"] for each in node.manifest()["chained"]] == [SECOND, THIRD])
        node.run("status")
    node.uninstall()
    assert node.texts(NET) == {"20-net.conf": SINGLE_TEXT, "30-net.conflist": conflist("macvlan")}


def test_a_later_file_that_no_runtime_loads_is_passed_over(node):
    node.write(THIRD, "{")
    assert node.install(**ALL).verdicts(THIRD) == node.run("status").verdicts(THIRD) == ["skipped"]


@pytest.mark.parametrize(
    ("files", "blocked"),
    [
        ({THIRD: conflist({"type": "a", "n": "N"}).replace('"N"', "1e999")}, THIRD),
        ({f"{NET}/20-net.json": SINGLE_TEXT}, f"{NET}/20-net.json"),
        ({f"{NET}/30.json": SINGLE_TEXT, f"{NET}/30.d.conflist": conflist("a")}, f"{NET}/30.json"),
    ],
    ids=["beyond our limits", "one name for two lists", "the order would change"],
)
def test_a_config_that_loads_and_cannot_be_chained_stops_no_other(node, files, blocked):
    for path, text in files.items():
        node.write(path, text)
    before = node.tree()
    for _ in range(2):
        assert node.install(**ALL, code=3).verdicts(blocked) == ["blocked"]
        assert {FIRST, SECOND} <= set(chained(node))
    node.run("status", code=3)
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize(
    ("wrapper", "wanted"),
    [
        ({"type": "multus-shim", "clusterNetwork": f"/host{FIRST}"}, [FIRST, SECOND]),
        ({"type": "multus-shim", "clusterNetwork": f"/host{SINGLE}"}, [MULTUS, FIRST]),
        ({"type": "multus", "delegates": [json.loads(conflist("bridge"))]}, [MULTUS, FIRST, SECOND]),
        ({"type": "multus", "delegates": [json.loads(conflist("bridge", "mesh"))]}, [FIRST, SECOND]),
    ],
    ids=["names a list", "names a single plugin", "has a copy", "has a copy with the entry"],
)
def test_a_pod_that_multus_hands_on_runs_the_plugin_once(node, wrapper, wanted):
    node.write(MULTUS, conflist(wrapper, name="multus"))
    for _ in range(2):
        node.install(**ALL)
        assert chained(node) == wanted
    node.run("status")


def test_a_symlink_to_another_config_needs_no_entry_of_its_own(node):
    node.path(THIRD).symlink_to("10-net.conflist")
    node.install(**ALL)
    node.run("status")
    assert (node.path(THIRD).is_symlink(), node.types(THIRD)) == (True, ["bridge", "mesh"])


@pytest.mark.parametrize("last", ["released", "current"])
def test_all_is_undone_after_the_released_binary_has_rewritten_the_manifest(node, last):
    before = node.tree()
    node.install(**ALL)
    node.binary = released_binary()
    node.install([config("10-net.conflist", conflist("ptp"))], name="other")
    assert "chainInto" not in node.manifest()
    node.uninstall("other")
    node.binary = BINARY if last == "current" else node.binary
    node.run("status")
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize(
    ("version", "kind", "why"), [("1.0.0", "loopback", "loopback"), ("0.2.0", "ptp", "older than 0.3.0")]
)
def test_a_config_that_takes_no_entries_is_skipped_unless_pods_use_it(node, version, kind, why):
    node.write(SINGLE, json.dumps({"cniVersion": version, "name": "other", "type": kind}))
    for report in (node.install(**ALL), node.run("status")):
        assert (report.verdicts(SINGLE), why in report.reason(SINGLE)) == (["skipped"], True)
    assert chained(node) == [FIRST]
    node.path(FIRST).unlink()
    for report in (node.install(**ALL, code=3), node.run("status", code=3)):
        assert report.verdicts(SINGLE) == ["blocked"]


def test_status_does_not_promise_that_install_chains_a_symlink(node):
    node.write("/etc/elsewhere", conflist("macvlan"))
    node.path(THIRD).symlink_to("/etc/elsewhere")
    node.install(**ALL, code=3)
    assert "install cannot chain it: it is a symlink" in node.run("status", code=3).reason(THIRD)
