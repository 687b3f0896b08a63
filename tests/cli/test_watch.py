"""`install --watch`, kubeconfigs, and cleanups that run late."""

import base64
import json
import subprocess

import pytest
from support.faults import interrupt
from support.node import BIN, DEMO, NET, STATE, conflist, pattern, plugin
from support.watching import (
    CREDENTIAL,
    KUBECONFIG,
    immutable,
    set_token,
    soon,
    token_of,
    wait_until_idle,
    watching,
)

LIST = f"{NET}/10-net.conflist"
CHAIN = [{"type": "demo-chained"}]
PAST, FUTURE = "2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


def test_sigterm_removes_nothing_and_an_idle_watcher_sleeps(node):
    node.write(LIST, conflist("bridge"))
    with watching(node, files=[plugin("demo-chained")], chain=CHAIN) as (process, _):
        stamps = node.stamps()
        wait_until_idle(process, seconds=1)
    assert node.stamps() == stamps


def test_the_entry_returns_when_the_owner_rewrites_the_primary(node):
    node.write(LIST, conflist("bridge"))
    rewritten = conflist({"type": "bridge", "mtu": 1400})
    with watching(node, files=[plugin("demo-chained")], chain=CHAIN) as (_, log):
        with node.path(LIST).open("w") as file:
            file.write(rewritten[:30])
            file.flush()
            soon(lambda: "cut off" in log.read_text())
            assert node.read(LIST) == rewritten[:30]
            file.write(rewritten[30:])
        soon(lambda: node.types(LIST) == ["bridge", "demo-chained"])
        assert "keeps undoing" not in log.read_text()
        for _ in range(3):
            node.write(LIST, rewritten)
            soon(lambda: "demo-chained" in node.read(LIST))
        soon(lambda: f"keeps undoing {LIST}; backing off for 2 s" in log.read_text())
    node.uninstall()
    assert node.read(LIST) == rewritten


def test_a_watcher_chains_a_primary_that_comes_later(node):
    with watching(node, files=[plugin("demo-chained")], chain=CHAIN):
        node.write(LIST, conflist("bridge"))
        soon(lambda: "demo-chained" in node.read(LIST))


def test_the_token_is_written_at_once_and_follows_rotations(node):
    before = node.tree()
    set_token(node, "A")
    node.install(CREDENTIAL)
    set_token(node, 'B"\nusers: []')
    with watching(node, files=CREDENTIAL):
        assert (token_of(node), node.tree()[KUBECONFIG]["mode"]) == ('B"\nusers: []', "-rw-------")
        assert "https://[fd00::1]:443" in node.read(KUBECONFIG)
        set_token(node, "C")
        soon(lambda: token_of(node) == "C")
    node.write(KUBECONFIG, node.read(KUBECONFIG).replace('"C"', '"renewed by the product"'), 0o600)
    node.run("status")
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize(("expiry", "code"), [(1_600_000_000, 3), (4_000_000_000, 0)])
def test_status_finds_an_expired_token_and_never_prints_it(node, expiry, code):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": expiry, "x": "???>"}).encode()).decode().rstrip("=")
    set_token(node, f"header.{claims}.signature")
    node.install(CREDENTIAL)
    assert node.run("status", code=code).verdicts(KUBECONFIG) == ["expired" if code else "ok"]
    done = node.text("status", "--verbose")
    assert claims not in done.stdout + done.stderr + node.read(f"{STATE}/manifests/demo.json")


def test_rule_4_a_kubeconfig_without_our_signature_is_kept(node):
    assert "not a pod" in node.install(CREDENTIAL, code=2).error
    set_token(node, "A")
    node.install(CREDENTIAL)
    node.write(KUBECONFIG, "someone else's")
    assert node.uninstall().verdicts(KUBECONFIG) == ["kept"]


def test_a_watcher_follows_a_retargeted_bin_dir(node):
    for version in "ab":
        node.path(f"/data/{version}/bin").mkdir(parents=True)
    node.path("/data/current").symlink_to("a")
    with watching(node, "--cni-bin-dir", "/data/current/bin", files=DEMO):
        node.path("/data/next").symlink_to("b")
        node.path("/data/next").replace(node.path("/data/current"))
        soon(lambda: (node.listdir("/data/a/bin"), node.listdir("/data/b/bin")) == ([], ["demo"]))


def test_a_watcher_puts_back_what_is_missing_and_fights_nobody(node):
    with watching(node, files=[plugin("deleted"), plugin("replaced"), plugin("shared")]):
        node.write(f"{BIN}/replaced", "theirs")
        node.install([plugin("shared", "other's")], name="other")
        node.path(f"{BIN}/deleted").unlink()
        soon(lambda: node.exists(f"{BIN}/deleted"))
    assert (node.read(f"{BIN}/replaced"), node.read(f"{BIN}/shared")) == ("theirs", "other's")


def test_rule_9_a_watcher_stops_writing_once_its_manifest_is_gone(node):
    node.write(LIST, conflist("bridge"))
    before = node.tree()
    with watching(node, files=[plugin("demo-chained")], chain=CHAIN) as (process, log):
        node.uninstall()
        soon(lambda: "nothing more is written" in log.read_text())
        assert process.poll() is None
    assert node.tree() == before


def test_rule_9_a_late_cleanup_waits_for_the_old_writer(node):
    late = ("--installed-before", FUTURE)
    with watching(node, files=DEMO):
        assert "still running" in node.uninstall("demo", *late, "--timeout", "200ms", code=1).error
        cleanup = subprocess.Popen(node.command("uninstall", "demo", *late), stdout=subprocess.DEVNULL)
        assert node.exists(f"{BIN}/demo")
    assert cleanup.wait(timeout=10) == 0
    assert node.listdir(BIN) == []


def test_rule_9_a_late_cleanup_leaves_a_newer_installation(node):
    node.install(DEMO, "--writer", "new")
    stamps = node.stamps()
    report = node.uninstall("demo", "--installed-before", PAST, "--writer", "old", "--hook")
    assert (report["outcome"], node.stamps()) == ("attention", stamps)
    node.uninstall("demo", "--installed-before", PAST, "--hook", "--strict", code=3)
    node.uninstall("demo", "--installed-before", PAST, "--writer", "new")  # Whatever the node's clock said.
    assert node.listdir(BIN) == []


def test_a_running_installation_of_another_scope_is_neither_taken_over_nor_removed(node):
    with watching(node, "--writer", "a/1", files=DEMO):
        assert "in use by a/1" in node.install([plugin("other")], "--writer", "b/2", code=1).error
        node.uninstall("demo", "--installed-before", FUTURE, "--writer", "b/", code=3)
        assert node.listdir(BIN) == ["demo"]


def test_rule_9_a_late_adoption_leaves_files_that_were_written_since(node):
    node.write(f"{BIN}/demo", "binary")
    adopt = ("demo", "--adopt", "--recipe", node.recipe(files=DEMO))
    assert node.uninstall(*adopt, "--changed-before", PAST, code=3).verdicts(f"{BIN}/demo") == ["blocked"]
    assert node.uninstall(*adopt, "--changed-before", FUTURE).verdicts(f"{BIN}/demo") == ["set-aside"]


FIRST_VERSION = {"files": [plugin("demo-chained"), plugin("old")], "chain": CHAIN}
UPGRADES = {
    "other files": {"files": [plugin("demo-chained"), plugin("new")]},
    "other bytes": {"files": [plugin("demo-chained", "#!/bin/sh\n# v2"), plugin("old")]},
    "another entry": {"chain": [{"type": "demo-chained", "mtu": 1400}]},
    "no entry": {"chain": []},
    "a new pattern": {"generated": [pattern("demo.d/*")]},
}


@pytest.mark.parametrize(
    ("upgrade", "flags"), [*((name, ()) for name in UPGRADES), ("other files", ("--writer", "chart/1"))]
)
def test_rule_14_a_watcher_does_not_undo_a_newer_install(node, upgrade, flags):
    node.write(LIST, conflist("bridge"))
    before = node.tree()
    with watching(node, *flags, **FIRST_VERSION) as (process, _):
        node.run("install", node.recipe(**FIRST_VERSION | UPGRADES[upgrade]), *flags)
        wait_until_idle(process)
    node.run("status")
    stamps = node.stamps()
    node.run("install", node.recipe(**FIRST_VERSION | UPGRADES[upgrade]), *flags)
    assert node.stamps() == stamps
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize("fault", ["immutable", "EIO", "KILL"])
def test_rule_14_a_watcher_does_not_undo_an_uninstall_that_failed_half_way(node, fault):
    node.write(LIST, conflist("bridge"))
    before = node.tree()
    with watching(node, **FIRST_VERSION) as (process, _):
        if fault == "immutable":
            with immutable(node.path(f"{BIN}/old")):
                node.uninstall(code=(1, 3))
        else:
            interrupt(node, ["uninstall", "demo"], ("unlinkat", 1), fault)
        wait_until_idle(process)
        assert node.types(LIST) == ["bridge"]
    node.run("status", code=3)
    node.uninstall()
    assert node.tree() == before


def test_a_watcher_goes_on_after_runs_that_changed_nothing_of_its_own(node):
    with watching(node, files=DEMO):
        node.install([plugin("new")], "--dry-run")
        node.uninstall("demo", "--dry-run")
        node.install([{"path": "/opt/new", "from": "nowhere"}], code=2)
        node.install([plugin("demo")], name="other")
        node.uninstall("other")
        node.path(f"{BIN}/demo").unlink()
        soon(lambda: node.exists(f"{BIN}/demo"))


def test_rule_14_upkeep_keeps_the_network_claims_of_an_earlier_version(net):
    node = net.node
    node.install(DEMO, network={"links": ["demo0"]})
    with watching(node, files=DEMO, network={"links": ["demo1"]}):
        node.path(f"{BIN}/demo").unlink()
        soon(lambda: node.exists(f"{BIN}/demo"))
    net.add_links("bridge", "demo0", "demo1")
    assert net.hosthook("uninstall", "demo").objects("removed") == ["demo0", "demo1"]
