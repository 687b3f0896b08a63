"""Files that we did not write: `generated`, `--adopt`, and `restore`."""

import os

import pytest
from support.node import BIN, DEMO, NET, STATE, config, conflist, plugin, script

GENERATED = [
    {"path": "${hostCNIBinDir}/demo"},
    {"path": "${hostCNINetDir}/00-demo.conf*", "plugin": "demo"},
    {"path": "${hostCNINetDir}/demo.d/*/*.cache"},
]


def run_the_product(node):
    node.write(f"{BIN}/demo", "binary", 0o755)
    node.write(f"{NET}/00-demo.conflist", conflist("demo"))
    node.write(f"{NET}/demo.d/one/a.cache", "cache")


def adopt(node, code=0, **keys):
    return node.uninstall("demo", "--adopt", "--recipe", node.recipe(**keys), code=code)


def test_what_the_product_wrote_goes_with_the_directories_it_made(node):
    before = node.tree()
    node.install(generated=GENERATED)
    assert node.tree_without_state() == before
    run_the_product(node)
    node.install(generated=GENERATED)
    node.uninstall()
    assert node.tree() == before


def test_others_files_survive_beside_them(node):
    node.install(generated=GENERATED)
    run_the_product(node)
    node.write(f"{NET}/00-demo.conf", '{"name": "n", "type": "other"}')
    node.write(f"{NET}/demo.d/one/notes", "theirs")
    node.path(f"{NET}/demo.d/empty").mkdir()
    os.mkfifo(node.path(f"{NET}/demo.d/one/fifo.cache"))
    node.uninstall()
    left = [path.removeprefix(NET) for path in sorted(node.tree()) if path.startswith(NET + "/")]
    kept = ["/demo.d", "/demo.d/empty", "/demo.d/one", "/demo.d/one/fifo.cache", "/demo.d/one/notes"]
    assert left == ["/00-demo.conf", *kept]


def test_matches_that_predate_the_first_install_are_not_ours(node):
    run_the_product(node)
    before = node.tree()
    node.install(generated=GENERATED)
    assert node.uninstall().verdicts(f"{BIN}/demo") == ["kept"]
    assert node.tree() == before

    node.install(generated=GENERATED)
    node.write(f"{BIN}/demo", "newer")
    assert node.run("status", code=3).verdicts(f"{BIN}/demo") == ["recorded", "changed"]
    assert node.uninstall(code=3).verdicts(f"{BIN}/demo") == ["changed"]
    assert node.read(f"{BIN}/demo") == "newer"


def test_rule_10_a_match_whose_signature_cannot_be_read_is_not_called_clean(node):
    node.install(generated=GENERATED)
    node.write(f"{NET}/00-demo.conf", "")
    assert "it is empty" in node.uninstall(code=3).reason(f"{NET}/00-demo.conf")
    node.write(f"{NET}/00-demo.conf", '{"type": "demo"}')
    node.uninstall()
    assert node.listdir(NET) == []


def test_rule_7_a_generated_binary_is_held_like_any_other(node):
    node.install(generated=GENERATED)
    run_the_product(node)
    node.write(f"{NET}/10-other.conflist", conflist("demo"))
    assert node.uninstall(code=3).verdicts(f"{BIN}/demo") == ["held"]
    node.path(f"{NET}/10-other.conflist").unlink()
    node.uninstall()
    assert node.listdir(BIN) == []


def test_a_pattern_leaves_another_installations_files(node):
    node.install(generated=[{"path": "${hostCNIBinDir}/*"}])
    node.install([plugin("other")], name="other")
    node.uninstall()
    assert node.listdir(BIN) == ["other"]


@pytest.mark.parametrize("order", [("demo", "twin"), ("twin", "demo")])
def test_the_last_of_two_installations_takes_what_both_generate(node, order):
    before = node.tree()
    node.install(generated=GENERATED)
    run_the_product(node)
    node.install(generated=GENERATED, name="twin")
    node.uninstall(order[0])
    assert node.exists(f"{NET}/demo.d/one/a.cache")
    node.uninstall(order[1])
    assert node.tree() == before


@pytest.mark.parametrize("recorder", ["demo", "other"])
def test_an_original_that_was_displaced_when_a_pattern_was_recorded_predates_it(node, recorder):
    node.write(f"{BIN}/tool", "the node's own")
    before = node.tree()
    node.install([plugin("tool")])
    node.install(generated=[{"path": "${hostCNIBinDir}/too*"}], name=recorder)
    node.uninstall("demo")
    node.uninstall("other")
    assert node.tree() == before


@pytest.mark.parametrize("predates", [False, True])
def test_a_pattern_for_another_plugin_has_no_say(node, predates):
    path, text = f"{NET}/00-b.conf", '{"name": "b", "type": "b"}'
    node.install(generated=[{"path": "${hostCNINetDir}/*.conf", "plugin": "a"}], name="a")
    if predates:
        node.write(path, text)
    node.install(generated=[{"path": "${hostCNINetDir}/*.conf", "plugin": "b"}], name="b")
    node.write(path, text)
    node.uninstall("b")
    node.uninstall("a")
    assert node.exists(path) == predates


@pytest.mark.parametrize("new_name", ["00-demo.conflist", "00-demo.conf.bak"])
def test_a_predating_config_is_still_not_ours_once_converted_or_renamed(node, new_name):
    text = '{"name": "n", "type": "demo"}'
    node.write(f"{NET}/00-demo.conf", text)
    node.install(generated=GENERATED)
    node.path(f"{NET}/00-demo.conf").unlink()
    node.write(f"{NET}/{new_name}", conflist("demo", "mesh") if new_name.endswith("list") else text)
    node.uninstall(code=(0, 3))
    assert node.listdir(NET) == [new_name]


def test_an_upgrade_may_place_what_the_product_used_to_generate(node):
    before = node.tree()
    node.install(generated=GENERATED)
    run_the_product(node)
    node.install([plugin("demo"), config("00-demo.conflist", conflist("demo", name="placed"))])
    node.uninstall()
    assert node.tree() == before


def test_a_generated_file_that_changes_while_it_is_held_is_set_aside(node):
    node.install(generated=[{"path": "${hostCNINetDir}/demo.d/*"}])
    node.write(f"{NET}/demo.d/k", "token one")
    node.write(f"{NET}/10.conflist", conflist({"type": "x", "kubeconfig": "demo.d/k"}))
    node.uninstall(code=3)
    node.write(f"{NET}/demo.d/k", "token two")
    node.path(f"{NET}/10.conflist").unlink()
    assert node.uninstall().verdicts(f"{NET}/demo.d/k") == ["set-aside"]
    assert node.listdir(NET) == []


def test_adoption_does_not_take_an_original_that_another_installation_will_give_back(node):
    node.write(f"{BIN}/demo", "the node's own")
    before = node.tree()
    node.install([plugin("demo", "other")], name="other")
    node.install([plugin("demo")], "--adopt")
    node.uninstall()
    node.uninstall("other")
    assert node.tree() == before


def test_rule_10_a_directory_cannot_be_adopted_without_its_source(node):
    assert (
        "cannot tell which files"
        in adopt(node, code=2, files=[{"path": "${hostCNIBinDir}", "from": "gone"}]).error
    )


def test_an_upgrade_removes_the_matches_of_a_dropped_pattern_only(node):
    node.install(generated=[{"path": "${hostCNIBinDir}/*.a"}, {"path": "${hostCNIBinDir}/*.b"}])
    for name in ("x.a", "x.b"):
        node.write(f"{BIN}/{name}", "")
    node.install(generated=[{"path": "${hostCNIBinDir}/*a"}])
    assert node.listdir(BIN) == ["x.a"]
    node.uninstall()
    assert node.listdir(BIN) == []


@pytest.mark.parametrize("at_install", [False, True])
def test_adopted_files_are_set_aside_and_restored_exactly(node, at_install):
    clean = node.tree()
    run_the_product(node)
    node.path(f"{NET}/demo.d").chmod(0o710)
    os.chown(node.path(f"{NET}/demo.d"), 3, 4)
    before = node.tree()
    if at_install:
        node.install([], "--adopt", generated=GENERATED)
    report = node.uninstall() if at_install else adopt(node, generated=GENERATED)
    assert {line["verdict"] for line in report["paths"]} == {"set-aside"}
    assert node.tree_without_state() == clean
    node.run("restore", report["setAsideId"])
    assert node.tree() == before


@pytest.mark.parametrize("text", [script("demo v1"), "an older demo"])
def test_install_adopt_does_not_give_an_earlier_installers_file_back(node, text):
    node.write(f"{BIN}/demo", text, 0o755)
    before = node.tree()
    node.install(DEMO, "--adopt")
    node.install([plugin("demo", "demo v2")])
    report = node.uninstall()
    assert node.listdir(BIN) == []
    node.run("restore", report["setAsideId"])
    assert node.tree() == before


def test_uninstall_adopt_needs_neither_the_sources_nor_the_variables(node):
    node.write(f"{BIN}/demo", "whatever")
    node.write(f"{NET}/demo.d/k", "whatever")
    adopt(node, files=[{"path": "${hostCNIBinDir}/demo", "from": "gone"}, config("demo.d/k", "${env.UNSET}")])
    assert node.listdir(BIN) == node.listdir(NET) == []


def test_uninstall_adopt_leaves_a_clean_node_and_other_installations_alone(node):
    before = node.tree()
    adopt(node, files=DEMO, generated=GENERATED)
    assert node.tree() == before
    node.install([plugin("demo")], name="other")
    before = node.tree()
    assert adopt(node, files=DEMO).verdicts(f"{BIN}/demo") == ["shared"]
    assert node.tree() == before


@pytest.mark.parametrize("edited_since", [False, True])
def test_rule_9_restore_overwrites_only_our_own_unchanged_repair(node, edited_since):
    path = f"{NET}/10-net.conflist"
    node.write(path, conflist("bridge", {"type": "demo", "level": 3}))
    before = node.tree()
    report = adopt(node, chain=[{"type": "demo"}])
    assert node.read(path) == conflist("bridge")
    if edited_since:
        node.write(path, conflist("ptp"))
        assert node.run("restore", report["setAsideId"], code=3).verdicts(path) == ["blocked"]
        assert node.read(path) == conflist("ptp")
        node.path(path).unlink()
    node.run("restore", report["setAsideId"])
    assert node.tree() == before


def test_restore_lists_and_discards(node):
    before = node.tree()
    node.write(f"{BIN}/demo", "old")
    identifier = adopt(node, files=DEMO)["setAsideId"]
    listed = node.run("restore")
    assert (listed["setAside"][0]["id"], listed.verdicts(f"{BIN}/demo")) == (identifier, ["stored"])
    for bad in (["../manifests"], ["--discard"]):
        node.run("restore", *bad, code=2)
    node.run("restore", identifier, "--discard", "--dry-run")
    assert node.exists(STATE)
    node.run("restore", identifier, "--discard")
    assert node.tree() == before
