"""Entries that somebody else has chained into a config of ours."""

import json

import pytest
from support.faults import changing_calls, interrupt
from support.node import BIN, BINARY, NET, STATE, Node, config, conflist, plugin, released_binary, script
from support.set_aside import restore_all
from support.watching import soon, wait_until_idle, watching

OWN, SINGLE = f"{NET}/05-demo.conflist", f"{NET}/05-demo.conf"
ISTIO = {"type": "istio-cni", "exclude": ["kube-system"]}
NEWER = {"type": "demo", "mtu": 1400}


@pytest.fixture(autouse=True)
def furnished(node):
    for name in ("istio-cni", "bridge", "portmap", "tuning", "bandwidth"):
        node.write(f"{BIN}/{name}", script(name), 0o755)


def own(*entries, name="05-demo.conflist"):
    return [plugin("demo"), config(name, conflist(*entries, name="demo"))]


def single(**keys):
    return [
        plugin("demo"),
        config("05-demo.conf", json.dumps({"cniVersion": "1.0.0", "name": "demo", "type": "demo", **keys})),
    ]


def entries(node, path=OWN):
    return json.loads(node.read(path))["plugins"]


def rewrite(node, change):
    """As a mesh's installer does: in its own layout, and with its keys sorted."""
    parsed = json.loads(node.read(OWN))
    change(parsed["plugins"])
    node.write(OWN, json.dumps(parsed, indent=4, sort_keys=True))


def join(node, entry=ISTIO):
    rewrite(node, lambda plugins: plugins.append(entry))


def make_a_list(node, keep_single=False, **keys):
    first = json.loads(node.read(SINGLE))
    top = {key: first.pop(key) for key in ("cniVersion", "name")}
    node.write(OWN, json.dumps(top | keys | {"plugins": [first, ISTIO]}))
    if not keep_single:
        node.path(SINGLE).unlink()


def copies_in_state(node):
    return [path.read_text() for path in node.path(f"{STATE}/set-aside").rglob("*") if path.is_file()]


def test_a_guest_is_no_change_and_a_reinstall_leaves_the_file_alone(node):
    node.install(own("demo", "portmap"))
    join(node)
    before = node.tree()[OWN]
    node.run("status")
    assert "istio-cni" in node.install(own("demo", "portmap")).reason(OWN)
    stamps = node.stamps()
    node.install(own("demo", "portmap"))
    node.run("status")
    assert (node.tree()[OWN], node.stamps()) == (before, stamps)


@pytest.mark.parametrize(
    ("position", "newer", "wanted"),
    [
        (2, [NEWER], ["demo", "istio-cni"]),
        (2, [NEWER, "portmap", "tuning"], ["demo", "portmap", "tuning", "istio-cni"]),
        (1, [NEWER, "portmap"], ["demo", "istio-cni", "portmap"]),
    ],
    ids=["we drop one", "we add one", "in the middle"],
)
def test_a_guest_keeps_its_place_through_an_upgrade(node, position, newer, wanted):
    node.install(own("demo", "portmap"))
    rewrite(node, lambda plugins: plugins.insert(position, ISTIO))
    for _ in range(2):
        assert "setAsideId" not in node.install(own(*newer))
        assert (node.types(OWN), entries(node)[0]) == (wanted, NEWER)
    assert ISTIO in entries(node)
    node.run("status")


def test_guests_with_and_without_hosthook_keep_their_order(node):
    node.install(own("demo"))
    join(node, {"type": "bandwidth"})
    node.install([plugin("mesh")], name="mesh", chain=[{"type": "mesh"}])
    join(node)
    node.install(own(NEWER))
    assert node.types(OWN) == ["demo", "bandwidth", "mesh", "istio-cni"]
    node.uninstall("mesh")
    assert entries(node) == [NEWER, {"type": "bandwidth"}, ISTIO]
    node.run("status")


@pytest.mark.parametrize("upgrade", [False, True])
@pytest.mark.parametrize("first", ["demo", "bridge"])
def test_uninstall_removes_our_config_and_sets_the_guest_aside_with_it(node, first, upgrade):
    before = node.tree_without_state()
    node.install(own(first))
    join(node)
    if upgrade:
        node.install(own(first, "portmap"))
    assert node.uninstall().verdicts(OWN) == ["set-aside"]
    assert node.tree_without_state() == before
    restore_all(node)
    assert entries(node)[-1] == ISTIO


def test_a_guest_that_has_left_does_not_come_back(node):
    before = node.tree()
    node.install(own("demo"))
    join(node)
    node.install(own(NEWER))
    rewrite(node, list.pop)
    node.run("status")
    node.install(own(NEWER))
    assert entries(node) == [NEWER]
    node.uninstall()
    assert node.tree() == before


def test_an_edit_of_our_own_entry_is_still_a_change_and_the_guest_survives_its_repair(node):
    node.install(own("demo"))
    node.write(OWN, conflist(NEWER, ISTIO, name="demo"))
    assert node.run("status", code=3).verdicts(OWN) == ["changed"]
    assert "set-aside" in node.install(own("demo")).verdicts(OWN)
    assert entries(node) == [{"type": "demo"}, ISTIO]


def test_another_network_in_the_place_of_ours_brings_no_guests(node):
    node.install(own("demo"))
    node.write(OWN, theirs := conflist("bridge", "portmap", name="site"))
    node.install(own("demo"))
    assert node.types(OWN) == ["demo"]
    node.uninstall()
    assert node.read(OWN) == theirs


def test_a_guest_moves_along_when_an_upgrade_renames_our_config(node):
    node.install(own("demo"))
    join(node)
    node.install(own("demo", name="07-demo.conflist"))
    assert (node.listdir(NET), entries(node, f"{NET}/07-demo.conflist")[-1]) == (["07-demo.conflist"], ISTIO)


@pytest.mark.parametrize("converter", ["mesh", "hosthook"])
def test_our_single_plugin_stays_the_list_that_was_made_of_it(node, converter):
    node.install(single())
    if converter == "hosthook":
        node.install([plugin("mesh")], name="mesh", chain=[{"type": "mesh"}])
        join(node)
        node.uninstall("mesh")
    else:
        node.path(SINGLE).unlink()
        node.write(OWN, conflist({"type": "demo", "name": "demo"}, ISTIO, name="k8s-pod-network"))
    node.run("status")
    for keys in ({}, {"mtu": 1400}):
        node.install(single(**keys))
        assert (node.listdir(NET), node.types(OWN)) == (["05-demo.conflist"], ["demo", "istio-cni"])
    assert entries(node)[0]["mtu"] == 1400
    node.uninstall()
    assert node.listdir(NET) == []


@pytest.mark.parametrize("follow_up", ["upgrade", "uninstall"])
def test_a_killed_upgrade_loses_no_guest_and_keeps_no_entry_that_we_dropped(node, follow_up):
    def prepare(name):
        fresh = Node(node.home / name)
        fresh.write(f"{BIN}/bandwidth", script("bandwidth"), 0o755)
        fresh.install(own("demo", "portmap"))
        join(fresh, {"type": "bandwidth"})
        return fresh, ["install", fresh.recipe(files=own(NEWER))]

    renames = [call for call in changing_calls(*prepare("rehearsal")) if call[0].startswith("rename")]
    assert len(renames) >= 3
    for number, call in enumerate(renames):
        fresh, upgrade = prepare(str(number))
        interrupt(fresh, upgrade, call, "KILL")
        if follow_up == "upgrade":
            fresh.run(*upgrade)
            assert entries(fresh) == [NEWER, {"type": "bandwidth"}]
            fresh.run("status")
        assert (fresh.uninstall().verdicts(OWN), fresh.listdir(NET)) == (["set-aside"], [])


def test_the_watcher_leaves_a_guest_alone(node):
    with watching(node, files=own("demo")) as (process, _):
        join(node)
        node.path("/opt/cni/bin/demo").unlink()
        soon(lambda: node.exists("/opt/cni/bin/demo"))
        wait_until_idle(process)
        assert entries(node)[-1] == ISTIO


@pytest.mark.parametrize("guest", [False, True])
def test_an_upgrade_from_the_released_binary_drops_only_our_own_entries(node, guest):
    node.binary = released_binary()
    node.install(own("demo", "portmap", *["vendors-own"] * (not guest)))
    if guest:
        join(node)
    node.binary = BINARY
    node.install(own(NEWER))
    assert entries(node) == [NEWER, *[ISTIO] * guest]


def test_a_guest_survives_a_manifest_that_the_released_binary_has_rewritten(node):
    node.install(own("demo", "portmap"))
    join(node, {"type": "bandwidth"})
    node.install(own("demo", "portmap"))
    manifest = node.manifest()
    del manifest["ownConfigs"], manifest["payload"]
    node.write(f"{STATE}/manifests/demo.json", json.dumps(manifest))
    node.install(own("demo", "portmap"))
    assert node.types(OWN) == ["demo", "portmap", "bandwidth"]


@pytest.mark.parametrize(
    "newer",
    [
        own("demo", "istio-cni"),
        [plugin("demo"), {"path": OWN, "symlink": "real"}, config("real", conflist("demo", name="demo"))],
        [plugin("demo"), config("05-demo.conflist/file", "")],
    ],
    ids=["the recipe gains its plugin", "a symlink", "a directory"],
)
def test_an_upgrade_that_cannot_keep_a_guest_sets_the_config_aside(node, newer):
    node.install(own("demo"))
    join(node)
    joined = node.read(OWN)
    assert "set-aside" in node.install(newer).verdicts(OWN)
    assert joined in copies_in_state(node)
    node.run("status")


@pytest.mark.parametrize("second", ["demo", NEWER])
@pytest.mark.parametrize("leaving", [("demo", "two"), ("two", "demo")])
def test_a_guest_stays_in_a_config_that_two_installations_share(node, second, leaving):
    node.install(own("demo"))
    join(node)
    node.install(own(second), name="two")
    assert entries(node)[1:] == [ISTIO]
    node.run("status")
    node.uninstall(leaving[0])
    assert entries(node)[1:] == [ISTIO]
    assert node.uninstall(leaving[1]).verdicts(OWN) == ["set-aside"]
    assert (node.listdir(NET), list(node.path(STATE).glob("backups/*"))) == ([], [])


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("files", [own("demo"), single()], ids=["list", "single"])
def test_the_released_binary_is_given_no_warrant_to_delete_a_guest(node, files, command):
    node.install(files)
    join(node) if node.exists(OWN) else make_a_list(node)
    node.install(files)
    joined = node.read(OWN)
    node.binary, node.checked = released_binary(), False
    node.install(files) if command == "install" else node.uninstall()
    assert joined in [path.read_text() for path in node.root.rglob("*") if path.is_file()]


def test_a_guest_of_one_of_our_types_is_told_from_our_entry(node):
    ours, theirs, newer = ({"type": "tuning", "mtu": mtu} for mtu in (1, 2, 3))
    node.install(own("demo", ours))
    rewrite(node, lambda plugins: plugins.insert(1, theirs))
    node.run("status")
    for entry in (ours, newer):
        node.install(own("demo", entry))
        assert entries(node)[1:] == [theirs, entry]


def test_a_list_keeps_the_meshs_keys_and_gets_those_that_the_recipe_changes(node):
    node.install(single(cniVersion="0.3.1"))
    make_a_list(node, name="k8s-pod-network", disableCheck=True)
    for keys, top in [
        ({"cniVersion": "0.3.1", "mtu": 1400}, ("0.3.1", "k8s-pod-network")),
        ({"mtu": 1400}, ("1.0.0", "k8s-pod-network")),
        ({"mtu": 1400, "name": "new"}, ("1.0.0", "new")),
    ]:
        assert "updated" in node.install(single(**keys)).verdicts(OWN)
        now = json.loads(node.read(OWN))
        assert (now["cniVersion"], now["name"], now["disableCheck"], now["plugins"][1]) == (*top, True, ISTIO)
        node.run("status")
    assert "set-aside" in node.install(own("demo")).verdicts(OWN)


@pytest.mark.parametrize("keys", [{}, {"mtu": 1400}], ids=["reinstall", "upgrade"])
@pytest.mark.parametrize("history", ["released", "original", "overlap"])
def test_our_single_plugin_never_returns_in_front_of_the_list_made_of_it(node, history, keys):
    if history == "original":
        node.write(SINGLE, '{"name": "site", "type": "bridge"}')
    before = node.tree_without_state()
    node.binary = released_binary() if history == "released" else BINARY
    node.install(single())
    node.binary = BINARY
    make_a_list(node, keep_single=history == "overlap")
    if history == "overlap":
        node.install([*single(**keys), plugin("other")])
        node.path(SINGLE).unlink()
    for _ in range(2):
        node.install(single(**keys))
        assert (node.listdir(NET), entries(node)[1:]) == (["05-demo.conflist"], [ISTIO])
        assert entries(node)[0].get("mtu") == keys.get("mtu")
        node.run("status")
    node.uninstall()
    assert node.tree_without_state() == before


def test_a_list_that_was_there_first_is_not_taken_for_ours(node):
    node.write(OWN, theirs := conflist("bridge", ISTIO, name="site"))
    soon(lambda: node.write("/later", "").stat().st_ctime_ns > node.path(OWN).stat().st_ctime_ns)
    node.install(single(type="bridge"))
    node.path(SINGLE).unlink()
    node.uninstall()
    assert node.read(OWN) == theirs


def test_a_guest_is_no_change_after_an_upgrade_from_the_released_binary_that_changed_nothing(node):
    node.binary = released_binary()
    node.install(own("demo"))
    node.binary = BINARY
    node.install(own("demo"))
    join(node)
    node.run("status")


def test_the_layout_that_a_mesh_left_behind_is_no_change(node):
    node.install(own("demo"))
    rewrite(node, lambda plugins: None)
    node.run("status")


def test_status_names_a_guest_whose_plugin_is_gone(node):
    node.install(own("demo"))
    join(node)
    node.path(f"{BIN}/istio-cni").unlink()
    assert "istio-cni is not in" in node.run("status", code=3).reason(OWN)


def test_a_guest_survives_a_source_that_the_watcher_follows(node):
    source = node.home / "source.conflist"
    source.write_text(conflist("demo", "portmap", name="demo"))
    with watching(node, files=[{"path": OWN, "from": source.name}]):
        join(node)
        source.write_text(conflist(NEWER, name="demo"))
        soon(lambda: entries(node) == [NEWER, ISTIO])


def test_a_config_that_was_there_first_has_no_guests_of_ours(node):
    node.write(OWN, conflist("demo", ISTIO, name="demo"))
    for _ in range(2):
        report = node.install(
            [config("05-demo.conflist", conflist("demo", name="demo")) | {"ifAbsent": True}]
        )
    assert "istio-cni" not in report.reason(OWN)
