"""Rule 6: editing only our entry in a shared config."""

import json
import os

import pytest
from support.node import BIN, NET, STATE, config, conflist, plugin, script

LIST, SINGLE = f"{NET}/10-net.conflist", f"{NET}/10-net.conf"
SINGLE_TEXT = '{"cniVersion":"0.3.1","name":"n","type":"bridge"}'
ENTRY = {"type": "demo-chained", "logLevel": "info"}


def chain(node, *entries, files=None, **keys):
    """Unless `files` are given, the recipe brings its plugins."""
    entries = list(entries) or [ENTRY]
    files = [plugin(entry["type"]) for entry in entries] if files is None else files
    return node.install(files, chain=entries, **keys)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("10-net.conflist", conflist("bridge", "portmap")),
        ("10-net.conflist", conflist("bridge").replace("\n", "\r\n").replace("  ", "\t")),
        ("10-net.conflist", '{"plugins":[{"type":"a","s":"]}\\"","n":1.50,"plugins":[]}],"name":"\\u00e9"}'),
        ("10-net.conf", '\n {"name": "n", "type": "a", "type": "a"}  \r\n\n'),
        ("10-net.json", SINGLE_TEXT),
    ],
)
def test_a_config_comes_back_byte_for_byte(node, name, text):
    os.chown(node.write(f"{NET}/{name}", text, 0o640), 7, 8)
    before = node.tree()
    chain(node)
    assert node.listdir(NET) == ["10-net.conflist"]
    assert json.loads(node.read(LIST))["plugins"][-1] == ENTRY
    assert (node.tree()[LIST]["mode"], node.tree()[LIST]["owner"]) == ("-rw-r-----", (7, 8))
    node.run("status")
    node.uninstall()
    assert node.tree() == before


def test_a_single_plugin_primary_that_is_chained_twice_gets_one_entry_and_comes_back(node):
    node.write(SINGLE, SINGLE_TEXT)
    chain(node)
    chain(node)
    made = json.loads(node.read(LIST))
    assert (made["name"], made["cniVersion"], node.types(LIST)) == ("n", "0.3.1", ["bridge", "demo-chained"])
    node.uninstall()
    assert (node.listdir(NET), node.read(SINGLE)) == (["10-net.conf"], SINGLE_TEXT)


def test_values_keep_their_yaml_types_and_variables_stay_text(node):
    node.write(LIST, conflist("bridge"))
    node.write(f"{BIN}/t", script("t"), 0o755)
    node.env = {"N": "5", "EVIL": '", "type": "x'}
    recipe = node.home / "typed.yaml"
    recipe.write_text(
        "apiVersion: hosthook/v1\nname: demo\nchain:\n"
        "  - type: t\n    list: [1, '1', -2.5, true, 'true', yes, null, 1.0.0]\n"
        "    n: ${env.N}\n    s: ${env.EVIL}\n"
    )
    node.run("install", recipe)
    values = [1, "1", -2.5, True, "true", "yes", None, "1.0.0"]
    assert json.loads(node.read(LIST))["plugins"][1] == {
        "type": "t",
        "list": values,
        "n": "5",
        "s": '", "type": "x',
    }


@pytest.mark.parametrize("start", [LIST, SINGLE])
def test_somebody_elses_change_survives(node, start):
    node.write(start, conflist("bridge") if start == LIST else SINGLE_TEXT)
    chain(node)
    edited = json.loads(node.read(LIST))
    edited["plugins"][0]["mtu"] = 1400
    edited["plugins"][1]["logLevel"] = "debug"
    edited["plugins"].append({"type": "mesh"})
    node.write(LIST, json.dumps(edited, indent=4))
    node.uninstall()
    del edited["plugins"][1]
    assert (node.listdir(NET), node.read(LIST)) == (["10-net.conflist"], json.dumps(edited, indent=4))


def test_a_reinstall_leaves_our_entry_in_its_position(node):
    node.write(LIST, conflist("bridge"))
    chain(node)
    node.write(LIST, conflist("bridge", ENTRY, "mesh"))
    assert chain(node).verdicts(LIST) == ["unchanged"]
    chain(node, ENTRY | {"logLevel": "debug"})
    assert node.types(LIST) == ["bridge", "demo-chained", "mesh"]
    assert "debug" in node.read(LIST)


def test_an_upgrade_keeps_the_recipes_order(node):
    node.write(LIST, conflist("bridge"))
    chain(node, {"type": "a"}, {"type": "c"})
    chain(node, {"type": "a"}, {"type": "b"}, {"type": "c"})
    assert node.types(LIST) == ["bridge", "a", "b", "c"]


def test_an_entry_of_our_type_that_was_there_is_not_ours(node):
    node.write(LIST, conflist("bridge", "demo-chained"))
    node.write(f"{BIN}/demo-chained", script("theirs"), 0o755)
    before = node.tree()
    assert chain(node).verdicts(LIST) == ["kept"]
    node.uninstall()
    assert node.tree() == before


def test_a_reference_plugin_that_the_owner_has_since_added_is_not_ours(node):
    node.write(LIST, conflist("bridge"))
    node.write(f"{BIN}/portmap", script("theirs"), 0o755)
    chain(node, {"type": "portmap"})
    node.write(LIST, conflist("bridge", {"type": "portmap", "snat": True}))
    node.uninstall()
    assert node.types(LIST) == ["bridge", "portmap"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no config"),
        ({"10-net.conflist": "", "10-net.conflist.tmp.123": ""}, "it is empty"),
        ({"10-net.conflist": conflist("a")[:-9]}, "cut off"),
        ({"10-net.conflist": "\ufeff" + conflist("a")}, "byte order mark"),
        ({"10-net.conflist": "// note\n" + conflist("a")}, "line 1 has a comment"),
        ({"10-net.conflist": "[" * 100_000}, "deeper than 64"),
        ({"10-net.conf": conflist("a")}, "only from a .conflist"),
        ({"10-net.conf": SINGLE_TEXT, "10-net.conflist": conflist("a")}, "is taken"),
        ({"10-net.conf": SINGLE_TEXT, "10-net.conf.json": SINGLE_TEXT}, "would sort after"),
        ({"10-net.conflist": None, "real": conflist("a")}, "symlink"),
    ],
)
def test_a_primary_that_cannot_be_chained_is_not_written_and_the_files_are_placed(node, files, cause):
    for name, text in files.items():
        node.path(f"{NET}/{name}").symlink_to("real") if text is None else node.write(f"{NET}/{name}", text)
    before = node.tree()
    report = chain(node, files=[plugin("demo-chained")], code=3)
    assert [cause in line["reason"] for line in report["paths"] if line["attention"]] == [True]
    assert before.items() <= node.tree().items()
    assert node.listdir(BIN) == ["demo-chained"]
    node.run("status", code=3)
    node.uninstall()
    assert node.tree() == before


def test_installing_again_follows_a_new_primary(node):
    node.write(SINGLE, SINGLE_TEXT)
    chain(node)
    node.write(f"{NET}/05-new.conflist", conflist("ptp"))
    node.run("status", code=3)
    chain(node)
    assert node.types(f"{NET}/05-new.conflist") == ["ptp", "demo-chained"]
    assert (node.listdir(NET), node.read(SINGLE)) == (["05-new.conflist", "10-net.conf"], SINGLE_TEXT)


@pytest.mark.parametrize("reinstall", [False, True])
def test_our_copy_goes_when_the_owner_writes_the_original_again(node, reinstall):
    node.write(SINGLE, SINGLE_TEXT)
    chain(node)
    node.write(SINGLE, newer := SINGLE_TEXT.replace("bridge", "ptp"))
    if reinstall:
        chain(node)
        assert (node.listdir(NET), node.types(LIST)) == (["10-net.conflist"], ["ptp", "demo-chained"])
    node.uninstall()
    assert (node.listdir(NET), node.read(SINGLE), node.exists(STATE)) == (["10-net.conf"], newer, False)


def test_a_copy_that_somebody_edited_is_set_aside_instead(node):
    node.write(SINGLE, SINGLE_TEXT)
    chain(node)
    node.write(LIST, edited := conflist("bridge", ENTRY, "mesh"))
    node.write(SINGLE, SINGLE_TEXT)
    node.run("restore", node.uninstall()["setAsideId"])
    assert node.read(LIST) == edited


def test_a_config_that_no_longer_parses_holds_our_entry_and_binary(node):
    node.write(LIST, conflist("bridge"))
    chain(node, files=[plugin("demo-chained")])
    whole = node.read(LIST)
    node.write(LIST, "")
    report = node.uninstall(code=3)
    assert report.verdicts(LIST) == report.verdicts(f"{BIN}/demo-chained") == ["held"]
    node.write(LIST, whole)
    node.uninstall()
    assert (node.read(LIST), node.listdir(BIN)) == (conflist("bridge"), [])


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_two_installations_chain_one_config_and_leave_in_any_order(node, order):
    node.write(SINGLE, SINGLE_TEXT)
    before = node.tree()
    for name in "ab":
        chain(node, {"type": name}, {"type": "both", "from": name}, name=name)
    assert node.types(LIST) == ["bridge", "a", "b", "both"]
    first, last = order
    node.uninstall(first)
    entries = json.loads(node.read(LIST))["plugins"][1:]
    assert sorted(entries, key=len) == [{"type": last}, {"type": "both", "from": last}]
    node.uninstall(last)
    assert node.tree() == before


@pytest.mark.parametrize("order", [("net", "demo"), ("demo", "net")])
@pytest.mark.parametrize("path", [LIST, SINGLE])
def test_one_installations_config_carries_anothers_entry_through_upgrades(node, path, order):
    def text(kind):
        return conflist(kind) if path == LIST else SINGLE_TEXT.replace("bridge", kind)

    node.write(path, text("site"))
    before = node.tree()
    chain(node)
    for version in ("v1", "v2"):
        node.install([plugin(version), config(os.path.basename(path), text(version))], name="net")
        assert (node.listdir(NET), node.types(LIST)) == (["10-net.conflist"], [version, "demo-chained"])
        node.run("status")
    for name in order:
        node.uninstall(name)
    assert node.tree() == before


def test_an_old_original_does_not_return_in_front_of_a_list_that_somebody_edited(node):
    node.write(SINGLE, SINGLE_TEXT)
    node.install([config("10-net.conf", SINGLE_TEXT.replace("bridge", "ptp"))], name="net")
    chain(node)
    node.write(LIST, conflist("edited", ENTRY))
    assert node.uninstall("net").verdicts(SINGLE) == ["kept", "set-aside"]
    node.uninstall()
    assert (node.listdir(NET), node.types(LIST)) == (["10-net.conflist"], ["edited"])


def test_install_warns_of_a_durable_config_that_names_a_volatile_path(node):
    node.write(LIST, conflist("bridge"))
    report = chain(node, ENTRY | {"kubeconfig": "/run/demo/kubeconfig", "socket": "/run/demo.sock"})
    [warning] = [text for text in report["warnings"] if "reboot" in text]
    assert "/run/demo/kubeconfig" in warning


def test_a_config_of_ours_whose_plugin_is_not_executable_gets_a_warning(node):
    [warning] = node.install([plugin("demo", mode="0644"), config("10.conflist", conflist("demo"))])[
        "warnings"
    ]
    assert f"demo, which cannot run: {BIN}/demo is not executable" in warning


def test_a_config_of_ours_whose_plugin_on_the_node_is_damaged_gets_a_warning(node):
    node.write(f"{BIN}/bridge", "", 0o755)
    [warning] = node.install([config("10.conflist", conflist("bridge"))])["warnings"]
    assert f"bridge, which cannot run: {BIN}/bridge is empty" in warning


def test_status_goes_on_warning_of_an_entry_that_calls_a_missing_plugin_in_turn(node):
    node.write(f"{NET}/10-net.conflist", conflist("bridge"))
    chain(node, {"type": "demo", "ipam": {"type": "dmeo"}})
    assert "fails every pod: it calls dmeo" in node.run("status")["warnings"][0]
    chain(node, {"type": "demo"})
    assert node.run("status")["warnings"] == []


@pytest.mark.parametrize(
    ("name", "text", "types"),
    [
        ("10-net.conf", SINGLE_TEXT, ["bridge"]),
        ("10-net.json", SINGLE_TEXT, ["bridge"]),
        ("10-net.conf", SINGLE_TEXT, ["bridge", "demo"]),
        ("10-net.conflist", conflist("bridge"), ["bridge"]),
    ],
    ids=["conf", "json", "one of two entries", "list"],
)
def test_status_agrees_with_install_where_the_primary_is_of_our_entrys_type(node, name, text, types):
    node.write(f"{NET}/{name}", text)
    node.write(f"{BIN}/bridge", script("theirs"), 0o755)
    before = node.tree()
    for _ in range(2):
        installed = chain(node, *({"type": each} for each in types), code=(0, 3))
        node.run("status", code=installed["exitCode"])
    node.uninstall()
    assert node.tree() == before


NOT_A_CONFIG = {
    "empty": lambda path: path.write_text(""),
    "blank": lambda path: path.write_text("\n"),
    "cut off": lambda path: path.write_text(SINGLE_TEXT[:20]),
    "zeroed": lambda path: path.write_text("\0" * len(SINGLE_TEXT)),
    "no plugin": lambda path: path.write_text("{}"),
    "dangling symlink": lambda path: path.symlink_to("nowhere"),
    "directory": lambda path: path.mkdir(),
}


@pytest.mark.parametrize("command", ["uninstall", "install", "upgrade"])
@pytest.mark.parametrize("newcomer", NOT_A_CONFIG)
def test_rule_13_our_list_stays_if_what_took_the_originals_name_is_no_config(node, newcomer, command):
    node.write(SINGLE, SINGLE_TEXT)
    chain(node)
    NOT_A_CONFIG[newcomer](node.path(SINGLE))
    if command == "uninstall":
        node.uninstall(code=(0, 3))
    else:
        node.install(chain=[ENTRY] if command == "install" else [], code=(0, 3))
    assert [name for name, text in node.texts(NET).items() if '"bridge"' in text]


def test_a_config_that_replaced_ours_and_was_then_chained_is_given_back(node):
    single = '{"cniVersion": "1.0.0", "name": "%s", "type": "bridge"}'
    path = f"{NET}/10-net.conf"
    node.install([config("10-net.conf", single % "ours")])
    node.write(path, single % "theirs")
    node.install([plugin("mesh")], name="mesh", chain=[{"type": "mesh"}])
    node.install([config("10-net.conf", single % "mesh")], name="mesh")
    node.uninstall()
    node.uninstall("mesh")
    assert node.texts(NET) == {"10-net.conf": single % "theirs"}
