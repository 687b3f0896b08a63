"""Placing files and taking them back: rules 2, 4, 5, 9 and 11."""

import os
import shutil
import struct
import subprocess

import pytest
from support.node import BIN, DEMO, NET, PROJECT, STATE, config, conflist, plugin, script

CONFIG = f"{NET}/05-demo.conflist"


def test_the_real_plugins_come_and_go_without_a_trace(node):
    node.env["CNI_PLUGINS"] = source = os.environ["CNI_PLUGINS"]
    before = node.tree()
    node.run("install", PROJECT / "examples/plugins.yaml")
    assert node.listdir(BIN) == sorted(os.listdir(source))
    answer = subprocess.run([node.path(f"{BIN}/ptp")], env={"CNI_COMMAND": "VERSION"}, capture_output=True)
    assert b"supportedVersions" in answer.stdout
    node.run("status")
    report = node.uninstall("plugins")
    assert node.tree() == before
    assert report["primary"] == {"netDir": NET, "config": None, "problem": ""}


def test_each_kind_of_source_and_mode(node):
    source = node.home / "tree"
    (source / "sub/empty").mkdir(parents=True)
    (source / "sub/tool").write_text("tool")
    (source / "sub/tool").chmod(0o710)
    (source / "link").symlink_to("sub/tool")
    before = node.tree()
    node.env["WORD"] = "${hostCNIBinDir}"
    node.install(
        [
            {"path": "/opt/tree/", "from": "tree"},
            {"path": "/opt/one", "from": str(source / "link"), "mode": "4755"},
            {"path": "${kubeletDir}/note", "content": "${hostCNINetDir} ${env.WORD} $${HOME}"},
        ]
    )
    tree = node.tree()
    assert tree["/opt/tree/sub/tool"]["mode"] == "-rwx--x---"
    assert tree["/opt/tree/link"]["target"] == "sub/tool"
    assert tree["/opt/tree/sub/empty"]["mode"].startswith("d")
    assert (tree["/opt/one"]["mode"], node.read("/opt/one")) == ("-rwsr-xr-x", "tool")
    assert tree["/var/lib/kubelet/note"]["mode"] == "-rw-r--r--"
    node.path("/opt/tree/sub/empty").rmdir()
    assert node.run("status", code=3).verdicts("/opt/tree/sub/empty") == ["missing"]
    assert node.read("/var/lib/kubelet/note") == NET + " ${hostCNIBinDir} ${HOME}"
    node.uninstall()
    assert node.tree() == before


def test_an_unchanged_reinstall_rewrites_nothing(node):
    node.write(f"{BIN}/demo", "older")
    node.write(f"{NET}/01-net.conf", '{"name": "n", "type": "bridge"}')
    recipe = {"chain": [{"type": "demo"}], "generated": [{"path": "${hostCNINetDir}/demo.d/*"}]}
    node.install(DEMO, **recipe)
    stamps = node.stamps()
    report = node.install(DEMO, **recipe)
    assert node.stamps() == stamps
    assert {line["verdict"] for line in report["paths"]} == {"unchanged", "recorded"}


def test_rule_9_an_upgrade_removes_only_what_the_recipe_dropped(node):
    node.write(f"{BIN}/displaced", "theirs")
    before = node.tree()
    node.install([plugin("a"), plugin("b"), plugin("displaced"), config("old.d/x", "x")])
    report = node.install([plugin("a", "a v2"), plugin("c")])
    assert node.listdir(BIN) == ["a", "c", "displaced"]
    assert (node.read(f"{BIN}/a"), node.read(f"{BIN}/displaced")) == ("a v2", "theirs")
    assert node.listdir(NET) == []
    assert report.verdicts(f"{BIN}/a") == ["updated"]
    node.uninstall()
    assert node.tree() == before


def test_an_upgrade_may_turn_a_file_into_a_directory_and_back(node):
    before = node.tree()
    node.install([config("x", "file")])
    node.path(f"{NET}/theirs").mkdir()
    node.install([config("x/y/z", "deep"), config("theirs", "in the way")], code=1)
    assert node.read(f"{NET}/x") == "file"
    node.path(f"{NET}/theirs").rmdir()
    node.install([config("x/y/z", "deep")])
    assert node.read(f"{NET}/x/y/z") == "deep"
    node.install([config("x", "file again")])
    assert node.read(f"{NET}/x") == "file again"
    node.uninstall()
    assert node.tree() == before


def test_status_finds_drift_and_install_repairs_it(node):
    files = [plugin("gone"), plugin("chmod"), plugin("fine")]
    node.install(files)
    node.path(f"{BIN}/gone").unlink()
    node.path(f"{BIN}/chmod").chmod(0o600)
    report = node.run("status", code=3)
    verdicts = [report.verdicts(f"{BIN}/{name}") for name in ("gone", "chmod", "fine")]
    assert verdicts == [["missing"], ["changed"], ["ok"]]
    node.install(files)
    node.run("status", "demo")


def test_rule_4_a_replaced_file_is_kept(node):
    node.install([plugin("demo")])
    node.write(f"{BIN}/demo", "demo v2")  # The same size as ours.
    assert node.uninstall().verdicts(f"{BIN}/demo") == ["kept"]
    assert node.read(f"{BIN}/demo") == "demo v2"
    assert not node.exists(STATE)


@pytest.mark.parametrize("reinstall", [False, True])
def test_rule_4_an_edited_config_that_calls_a_leaving_plugin_is_set_aside(node, reinstall):
    before = node.tree()
    node.install(DEMO)
    edited = conflist({"type": "demo", "mtu": 1400})
    node.write(CONFIG, edited)
    first = node.install(DEMO) if reinstall else {}
    report = node.uninstall()
    assert node.tree_without_state() == before
    restored = node.run("restore", (first or report)["setAsideId"])
    assert node.read(CONFIG) == edited
    assert "it calls demo, which is not in" in restored["warnings"][0]


def test_rule_4_an_edited_config_that_calls_something_else_is_kept(node):
    node.install(DEMO)
    node.write(CONFIG, conflist("other"))
    assert node.uninstall().verdicts(CONFIG) == ["kept"]
    assert (node.listdir(BIN), node.types(CONFIG)) == ([], ["other"])


def test_rule_5_an_original_comes_back_whole(node):
    file = node.write(f"{BIN}/demo", "theirs")
    os.chown(file, 12, 34)
    file.chmod(0o6750)
    os.setxattr(file, "trusted.note", b"\0\xff")
    os.setxattr(file, "security.capability", struct.pack("<5I", 0x2000001, 1 << 13, 0, 0, 0))
    before = node.tree()
    assert node.install(DEMO).verdicts(f"{BIN}/demo") == ["displaced"]
    assert node.tree()[f"{BIN}/demo"]["xattrs"] == {}
    node.install([plugin("demo", "demo v2")])
    node.uninstall()
    assert node.tree() == before


def test_rule_5_an_original_does_not_pick_up_its_directorys_default_acl(node):
    node.write(f"{BIN}/demo", "theirs")
    nobody = 0xFFFFFFFF
    entries = [(1, 7, nobody), (2, 7, 1234), (4, 5, nobody), (0x10, 7, nobody), (0x20, 5, nobody)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    os.setxattr(node.path(BIN), "system.posix_acl_default", acl)
    before = node.tree()
    node.install(DEMO)
    node.uninstall()
    assert node.tree() == before


def test_rule_5_a_symlink_is_displaced_and_never_written_through(node):
    node.write(f"{BIN}/cni", "multi-call binary")
    node.path(f"{BIN}/demo").symlink_to("cni")
    os.lchown(node.path(f"{BIN}/demo"), 5, 6)
    before = node.tree()
    node.install(DEMO)
    assert (node.read(f"{BIN}/cni"), node.read(f"{BIN}/demo")) == ("multi-call binary", script("demo v1"))
    node.uninstall()
    assert node.tree() == before


def test_a_config_that_the_node_image_has_with_our_bytes_is_never_touched(node):
    file = node.write(CONFIG, conflist("bridge"))
    stamp = node.stamps()[file]
    for _ in range(2):
        assert node.install([config("05-demo.conflist", conflist("bridge"))]).verdicts(CONFIG) == ["kept"]
    node.uninstall()
    assert node.stamps()[file] == stamp


@pytest.mark.parametrize(("text", "mode"), [(conflist("bridge"), 0o644), (DEMO[1]["content"], 0o600)])
def test_a_config_that_the_node_image_has_with_other_bytes_or_mode_comes_back(node, text, mode):
    node.write(CONFIG, text, mode)
    before = node.tree()
    node.install(DEMO[1:])
    node.install(DEMO[1:])
    node.uninstall()
    assert node.tree() == before


def test_rule_5_if_ours_was_deleted_the_original_returns(node):
    node.write(f"{BIN}/demo", "theirs")
    before = node.tree()
    node.install(DEMO)
    node.path(f"{BIN}/demo").unlink()
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize("reinstall", [False, True])
def test_rule_5_if_ours_was_replaced_the_original_is_set_aside(node, reinstall):
    node.write(f"{BIN}/demo", "first")
    before = node.tree()
    node.install(DEMO)
    node.write(f"{BIN}/demo", "second")
    if reinstall:
        node.install(DEMO)
    node.uninstall()
    assert node.read(f"{BIN}/demo") == "second"
    [record] = node.run("restore")["setAside"]
    node.path(f"{BIN}/demo").unlink()
    node.run("restore", record["id"])
    assert node.tree() == before


def test_an_original_whose_directory_was_deleted_is_set_aside(node):
    node.write(f"{NET}/site.d/x", "theirs")
    node.install([config("site.d/x", "ours")])
    shutil.rmtree(node.path(f"{NET}/site.d"))
    report = node.uninstall()
    assert node.listdir(NET) == []
    node.run("restore", report["setAsideId"])
    assert node.read(f"{NET}/site.d/x") == "theirs"


def test_rule_10_a_damaged_backup_holds_our_file(node):
    node.write(f"{BIN}/demo", "theirs")
    node.install([plugin("demo")])
    [backup] = node.listdir(f"{STATE}/backups")
    node.write(f"{STATE}/backups/{backup}", "rotten")
    assert node.run("status", code=3).verdicts(f"{BIN}/demo") == ["missing"]
    assert node.uninstall(code=3).verdicts(f"{BIN}/demo") == ["held"]
    assert node.read(f"{BIN}/demo") == script("demo v1")


def test_a_backup_outlives_a_manifest_that_someone_deleted(node):
    node.write(f"{BIN}/demo", "theirs")
    node.install(DEMO)
    node.path(f"{STATE}/manifests/demo.json").unlink()
    node.install([plugin("other")], name="other")
    node.uninstall("other")
    node.uninstall("demo")
    [backup] = node.listdir(f"{STATE}/backups")
    assert node.read(f"{STATE}/backups/{backup}") == "theirs"


@pytest.mark.parametrize("order", ["abc", "acb", "bac", "bca", "cab", "cba"])
def test_rule_5_installations_share_a_path_and_leave_in_any_order(node, order):
    node.write(f"{BIN}/shared", "original")
    before = node.tree()
    for name in "abc":
        node.install([plugin("shared", name), config(f"shared.d/{name}", name)], name=name)
    node.run("status")
    staying = set("abc")
    for name in order:
        assert node.read(f"{BIN}/shared") == max(staying)
        node.uninstall(name)
        staying.remove(name)
    assert node.tree() == before


def test_a_running_plugin_is_replaced(node):
    node.install([{"path": "${hostCNIBinDir}/sleep", "from": shutil.which("sleep")}])
    with subprocess.Popen([node.path(f"{BIN}/sleep"), "60"]) as process:
        node.install([plugin("sleep", "new")])
        alive = process.poll() is None
        process.kill()
    assert alive
    assert node.read(f"{BIN}/sleep") == "new"


def test_rule_11_dry_runs_and_status_create_nothing(node):
    stamps = node.stamps()
    planned = node.install(DEMO, "--dry-run")
    for command in (["status"], ["restore"], ["uninstall", "demo"], ["uninstall", "demo", "--dry-run"]):
        node.run(*command)
    assert node.stamps() == stamps
    assert node.install(DEMO)["paths"] == planned["paths"]

    stamps = node.stamps()
    planned = node.uninstall("demo", "--dry-run")
    assert node.stamps() == stamps
    assert node.uninstall()["paths"] == planned["paths"]


def test_rule_11_state_goes_with_the_parents_made_for_it_but_the_cni_dirs_stay(node):
    for folder in ("/opt", "/etc", "/var"):
        shutil.rmtree(node.path(folder))
    node.install(DEMO)
    node.uninstall()
    assert sorted(node.tree()) == ["/etc", "/etc/cni", NET, "/opt", "/opt/cni", BIN]


def test_rule_11_state_stays_if_it_is_a_mount_point(node):
    node.path(STATE).mkdir()
    node.mount(STATE, "-t", "tmpfs", "tmpfs")
    node.write(f"{BIN}/demo", "theirs")
    before = node.tree()
    node.install(DEMO)
    node.uninstall()
    assert node.tree() == before


def test_an_optional_file_is_skipped_where_its_place_is_read_only(node):
    node.path("/etc/sysctl.d").mkdir()
    node.make_read_only("/etc/sysctl.d")
    before = node.tree()
    sysctl = {"path": "/etc/sysctl.d/new/90-demo.conf", "content": "x"}
    assert "Read-only" in node.install([*DEMO, sysctl], code=1).error
    assert node.tree() == before
    assert node.install([*DEMO, sysctl | {"optional": True}]).verdicts(sysctl["path"]) == ["skipped"]
    node.uninstall()
    assert node.tree() == before


def test_uninstall_works_on_a_full_disk(node):
    node.mount("/", "-t", "tmpfs", "-o", "size=256k", "tmpfs")
    node.install(DEMO)
    with pytest.raises(OSError, match="No space"):
        node.write("/filler", b"x" * 300_000)
    assert "No space" in node.install([plugin("demo", "v2")], code=1).error
    node.uninstall()
    assert node.listdir(BIN) == node.listdir(NET) == []


@pytest.mark.parametrize("read_only", [STATE, "/var", "/"])
@pytest.mark.parametrize("flags", [(), ("--writer", "chart/1"), ("--adopt",)], ids=" ".join)
def test_an_unchanged_reinstall_needs_no_writable_state(node, read_only, flags):
    node.write(f"{BIN}/demo", "older")
    node.write(f"{NET}/01-net.conf", '{"name": "n", "type": "bridge"}')
    node.install(DEMO, *flags, chain=[{"type": "demo"}])
    node.make_read_only(read_only)
    node.install(DEMO, *flags, chain=[{"type": "demo"}])
    node.run("status")


def test_an_upgrade_that_cannot_be_recorded_changes_nothing(node):
    node.install(DEMO)
    node.make_read_only(STATE)
    stamps = node.stamps()
    node.install([plugin("demo", "demo v2"), DEMO[1]], code=1)
    assert node.stamps() == stamps
