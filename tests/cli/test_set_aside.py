"""What is set aside can be had back: each record stands alone, and the printed command works."""

import json
import shutil
import subprocess

import pytest
from support.faults import changing_calls, interrupt
from support.node import BIN, BINARY, DEMO, NET, STATE, Node, config, conflist, pattern, plugin, script
from support.set_aside import ids, recoverable

TOOL, CONFIG = f"{BIN}/tool", f"{NET}/05-demo.conflist"


def set_aside(node, identifier, text, path=TOOL, code=0):
    node.write(path, text, 0o755)
    recipe = node.recipe("old", generated=[{"path": path}])
    node.uninstall("old", "--adopt", "--recipe", recipe, "--set-aside-id", identifier, code=code)


@pytest.mark.parametrize("fate", ["discarded", "restored", "deleted by hand"])
@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")], ids=" then ".join)
def test_a_record_is_whole_without_another_that_has_the_same_file(node, order, fate):
    for identifier in ("one", "two"):
        set_aside(node, identifier, "the same bytes")
    first, last = order
    if fate == "deleted by hand":
        shutil.rmtree(node.path(f"{STATE}/set-aside/{first}"))
    else:
        node.run("restore", first, *(["--discard"] if fate == "discarded" else []))
    node.path(TOOL).unlink(missing_ok=True)
    node.run("restore", last)
    assert (node.read(TOOL), node.exists(STATE)) == ("the same bytes", False)


def test_a_repair_that_is_made_twice_can_be_undone_from_its_own_record(node):
    temp, repairs = f"{CONFIG}.tmp", []
    for _ in range(2):
        node.write(temp, "the same bytes")
        repairs.append(node.run("doctor", "--fix")["setAsideId"])
    node.run("restore", repairs[0], "--discard")
    node.run("restore", repairs[1])
    assert node.read(temp) == "the same bytes"


def test_an_id_that_is_used_again_keeps_both_versions_of_a_file(node):
    set_aside(node, "one", "first")
    set_aside(node, "one", "second")
    assert {"first", "second"} <= recoverable(node)


DAMAGE = {
    "empty": lambda text: "",
    "cut off": lambda text: text[: len(text) // 2],
    "zeroed": lambda text: "\0" * len(text),
    "wrong shape": lambda text: json.dumps(dict.fromkeys(json.loads(text), 1)),
}


@pytest.fixture(params=DAMAGE)
def damaged(node, request):
    """A node with a record `bad` that cannot be read, and a record `good`."""
    set_aside(node, "bad", "in the damaged record")
    set_aside(node, "good", "in the good record", f"{BIN}/other")
    record = f"{STATE}/set-aside/bad/record.json"
    node.write(record, DAMAGE[request.param](node.read(record)))
    return node


def stored_in(node, identifier):
    return {path: facts for path, facts in node.tree().items() if f"/set-aside/{identifier}/" in path}


def test_a_damaged_record_stops_only_its_own_restore(damaged):
    stored = stored_in(damaged, "bad")
    damaged.install(DEMO)
    damaged.run("status")
    damaged.uninstall()
    set_aside(damaged, "new", "set aside later", f"{BIN}/later")
    damaged.run("restore", "good")
    damaged.run("restore", "bad", code=(1, 2, 3))
    damaged.run("restore", "bad", "--missing-ok", code=(1, 2, 3))
    damaged.install(DEMO)
    damaged.run("reset", "--yes")
    assert (damaged.listdir(BIN), stored_in(damaged, "bad")) == (["other"], stored)


def test_a_damaged_record_is_reported_until_it_is_discarded(damaged):
    stored = stored_in(damaged, "bad")
    assert "good" in [record["id"] for record in damaged.run("restore", code=3)["setAside"]]
    damaged.run("doctor", code=3)
    damaged.run("doctor", "--fix", code=3)
    damaged.run("restore", "bad", "--discard", "--dry-run")
    assert stored_in(damaged, "bad") == stored

    damaged.run("restore", "bad", "--discard")
    assert ids(damaged) == damaged.listdir(f"{STATE}/set-aside") == ["good"]
    damaged.run("doctor")
    damaged.run("restore", "good")
    assert not damaged.exists(STATE)


def test_a_damaged_record_is_not_overwritten_by_a_run_that_asks_for_its_id(damaged):
    stored = stored_in(damaged, "bad")
    set_aside(damaged, "bad", "set aside later")
    assert stored_in(damaged, "bad") == stored
    damaged.run("restore", "bad", "--discard")
    assert "set aside later" in recoverable(damaged)


@pytest.mark.parametrize("flags", [[], ["--discard"]], ids=["restore", "discard"])
def test_a_restore_that_was_killed_while_clearing_up_leaves_no_copies_once_run_again(node, flags):
    command = ["restore", "one", *flags]
    set_aside(node, "one", "a secret")
    removals = [call for call in changing_calls(node, command) if call[0] == "unlinkat"]
    for number, call in enumerate(removals):
        case = Node(node.home / str(number))
        set_aside(case, "one", "a secret")
        interrupt(case, command, call, "KILL")
        case.run(*command, code=(0, 2))  # Once all is done, the id is unknown.
        assert case.texts() == node.texts(), call
        assert [path for path in case.path(STATE).rglob("*") if path.is_file()] == [], call


CHANGES = {
    "emptied": "",
    "cut off": "demo",
    "one byte changed": "demo v!",
}


@pytest.mark.parametrize("original", [False, True], ids=["no original", "original"])
@pytest.mark.parametrize("version", [script("demo v1"), "demo v2"], ids=["repair", "upgrade"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_file_of_ours_that_an_install_replaces_is_never_taken_for_an_original(
    node, change, version, original
):
    if original:
        node.write(f"{BIN}/demo", "the original", 0o750)
    before = node.tree()
    node.install([plugin("demo")])
    node.edit(f"{BIN}/demo", text := CHANGES[change])
    node.install([plugin("demo", version)])
    assert node.read(f"{BIN}/demo") == version
    node.uninstall()
    assert node.tree_without_state() == before
    assert text in recoverable(node)


def test_a_changed_file_that_two_installations_share_is_not_taken_for_an_original(node):
    node.install([plugin("demo")])
    node.edit(f"{BIN}/demo", "corrupt")
    node.install([plugin("demo", "the other's")], name="other")
    node.uninstall("demo")
    node.uninstall("other")
    assert node.listdir(BIN) == []
    assert "corrupt" in recoverable(node)


def test_a_file_that_took_the_place_of_ours_comes_back_though_our_manifest_was_written_since(node):
    node.write(f"{BIN}/shared", "the original")
    node.install([plugin("demo"), plugin("shared")])
    node.write(f"{BIN}/demo", "somebody else's")
    node.write(f"{BIN}/shared", "a new original")
    node.install([plugin("shared", "the other's")], name="other")  # Both manifests note the new original.
    node.install([plugin("demo", "demo v2")])
    node.uninstall("demo")
    assert node.read(f"{BIN}/demo") == "somebody else's"


def paste_restore_lines(node, report):
    """Runs each `restore` command of a report in a shell, and tells how many there were."""
    lines = [step["command"] for step in report["next"] if " restore " in step["command"]]
    for line in lines:
        done = subprocess.run(line, shell=True, env={"PATH": BINARY.parent}, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
    return len(lines)


EDITED = conflist({"type": "demo", "mtu": 1400}, name="demo")
UPGRADED = [plugin("demo", "demo v2"), config("05-demo.conflist", conflist("demo", name="upgraded"))]


@pytest.mark.parametrize("flags", [[], ["--state-dir", "/var/lib/a vendor's"]], ids=["default", "state dir"])
@pytest.mark.parametrize(("path", "write"), [(CONFIG, "edit"), (CONFIG, "write"), (f"{BIN}/demo", "edit")])
def test_the_restore_line_of_an_upgrade_puts_the_edited_file_back(node, path, write, flags):
    node.flags = flags
    node.write(path, "the original")
    node.install(DEMO)
    getattr(node, write)(path, EDITED)
    assert paste_restore_lines(node, node.install(UPGRADED)) == 1
    assert node.read(path) == EDITED
    node.uninstall()
    assert {EDITED, "the original"} <= recoverable(node)


def test_rule_9_restore_does_not_overwrite_an_edit_made_since_the_upgrade(node):
    node.install(DEMO)
    node.edit(CONFIG, EDITED)
    upgrade = node.install(UPGRADED)
    node.edit(CONFIG, again := conflist("demo", name="edited again"))
    node.run("restore", upgrade["setAsideId"], code=3)
    assert node.read(CONFIG) == again


# Each of these runs sets something aside, and returns its report.


def uninstall_after_ours_was_replaced(node):
    node.write(f"{BIN}/demo", "the original")
    node.install(DEMO)
    node.write(f"{BIN}/demo", "the replacement")
    return node.uninstall()


def uninstall_after_our_config_was_edited(node):
    node.write(CONFIG, conflist("bridge"))
    node.install(DEMO)
    node.edit(CONFIG, EDITED)
    return node.uninstall()


def uninstall_after_an_adopted_match_became_our_file(node):
    node.write(f"{NET}/demo.d/token", "an earlier installer's")
    node.install([], "--adopt", generated=[pattern("demo.d/*")])
    node.install([config("demo.d/token", "ours")])
    return node.uninstall()


def adoption_that_undoes_a_rename(node):
    node.write(f"{BIN}/bridge", "bridge", 0o755)
    node.write(f"{NET}/05-cilium.conflist", conflist("cilium-cni"))
    node.write(f"{NET}/05-cilium.conflist.cilium_bak", conflist("bridge"))
    return node.uninstall("cilium", "--adopt")


@pytest.mark.parametrize(
    "run",
    [
        uninstall_after_ours_was_replaced,
        uninstall_after_our_config_was_edited,
        uninstall_after_an_adopted_match_became_our_file,
        adoption_that_undoes_a_rename,
    ],
)
def test_a_restore_line_is_printed_only_if_it_works_and_loses_nothing(node, run):
    report = run(node)
    theirs = set(node.texts().values()) - {"ours"}
    assert "setAsideId" in report
    assert paste_restore_lines(node, report) == 1
    assert theirs <= recoverable(node)


def test_restore_warns_of_a_new_primary_and_takes_no_other_file_for_a_config(node):
    files = [*DEMO, {"path": "/etc/sysctl.d/90-demo.conf", "content": "# Not JSON."}]
    node.write(f"{BIN}/demo", script("demo"), 0o755)
    node.write(f"{NET}/05-demo.conflist", conflist("demo"))
    node.write("/etc/sysctl.d/90-demo.conf", "# Not JSON.")
    report = node.run("uninstall", "demo", "--adopt", "--recipe", node.recipe(files=files))
    [warning] = node.run("restore", report["setAsideId"])["warnings"]
    assert warning.startswith(f"{NET}/05-demo.conflist is the config that new pods use again")
