"""Rule 14: a record follows what has moved, and keeps what it has not seen finished."""

import shutil

import pytest
from support.node import BIN, NET, STATE, config, conflist, pattern, plugin
from support.set_aside import recoverable

SITE, SITE_TEXT = f"{NET}/10-site.conflist", conflist("bridge", name="site")
MESH = {"files": [plugin("mesh")], "chain": [{"type": "mesh"}]}
NEW_NAMES = ["05-site.conflist", "99-last.conflist", "10-site.conflist.cilium_bak", "10-site.conflist.off"]


@pytest.fixture
def site(node):
    node.write(f"{BIN}/bridge", "bridge", 0o755)
    node.write(SITE, SITE_TEXT)
    return node


def assert_mesh_has_left(node, configs):
    assert (node.texts(NET), node.listdir(BIN), node.exists(STATE)) == (configs, ["bridge"], False)


@pytest.mark.parametrize("between", ["nothing", "reinstall", "upgrade"])
@pytest.mark.parametrize("name", NEW_NAMES)
def test_our_entry_leaves_a_config_that_was_renamed(site, name, between):
    site.install(**MESH)
    site.rename(SITE, f"{NET}/{name}")
    if between != "nothing":
        site.install(**MESH if between == "reinstall" else {}, code=(0, 3))
    site.uninstall()
    assert_mesh_has_left(site, {name: SITE_TEXT})


@pytest.mark.parametrize("write", ["edit", "write"], ids=["in place", "as a new file"])
def test_our_entry_leaves_a_config_that_was_renamed_and_edited(site, write):
    site.install(**MESH)
    renamed = f"{NET}/05-site.conflist"
    site.rename(SITE, renamed)
    getattr(site, write)(renamed, site.read(renamed).replace("1.0.0", "0.4.0"))
    site.uninstall()
    assert_mesh_has_left(site, {"05-site.conflist": SITE_TEXT.replace("1.0.0", "0.4.0")})


def test_our_entry_leaves_a_config_whose_old_name_another_has_taken(site):
    site.install(**MESH)
    site.rename(SITE, f"{NET}/20-site.conflist")
    site.write(SITE, newer := conflist("bridge", name="newer"))
    site.uninstall()
    assert_mesh_has_left(site, {"10-site.conflist": newer, "20-site.conflist": SITE_TEXT})


def test_our_entry_leaves_a_converted_config_that_was_renamed(site):
    site.path(SITE).unlink()
    site.write(f"{NET}/10-site.conf", '{"cniVersion": "1.0.0", "name": "site", "type": "bridge"}')
    site.install(**MESH)
    site.rename(SITE, f"{NET}/05-site.conflist")
    site.uninstall()
    [text] = site.texts(NET).values()
    assert ("bridge" in text, "mesh" in text, site.listdir(BIN)) == (True, False, ["bridge"])


def test_a_config_that_a_product_renames_back_comes_back_without_our_entry(site):
    site.install(**MESH)
    site.rename(SITE, f"{SITE}.cilium_bak")
    site.uninstall()
    site.uninstall("cilium", "--adopt")
    assert site.texts(NET) == {"10-site.conflist": SITE_TEXT}


def test_an_older_config_with_an_entry_like_ours_is_not_taken_for_the_renamed_one(site):
    site.write(f"{NET}/20-theirs.conflist", theirs := conflist("bridge", "mesh", name="theirs"))
    site.install(**MESH)
    site.path(SITE).unlink()
    site.uninstall(code=3)
    assert site.texts(NET) == {"20-theirs.conflist": theirs}


# A snap refresh copies one revision's data to the next, and points `current` there.

SNAP = "/var/snap/cluster"
COPIED = {
    "files": [plugin("demo"), plugin("displacing"), config("20-demo.conflist", conflist("demo"))],
    "chain": [{"type": "demo"}],
}
REVISION = {"bin/bridge": "bridge", "bin/displacing": "the original", "net/10-site.conflist": SITE_TEXT}


@pytest.fixture
def snap(node):
    for path, text in REVISION.items():
        node.write(f"{SNAP}/1/{path}", text)
    node.path(f"{SNAP}/current").symlink_to("1")
    node.flags = ["--cni-bin-dir", f"{SNAP}/current/bin", "--cni-net-dir", f"{SNAP}/current/net"]
    return node


def refresh(node, revision):
    current = node.path(f"{SNAP}/current")
    shutil.copytree(current, node.path(f"{SNAP}/{revision}"), symlinks=True)
    current.unlink()
    current.symlink_to(str(revision))


@pytest.mark.parametrize("reinstall", [False, True])
@pytest.mark.parametrize("old_revision", ["kept", "deleted"])
@pytest.mark.parametrize("refreshes", [1, 2])
def test_our_files_leave_the_copy_of_their_base(snap, refreshes, old_revision, reinstall):
    snap.install(**COPIED)
    for revision in range(2, 2 + refreshes):
        refresh(snap, revision)
        if old_revision == "deleted":
            shutil.rmtree(snap.path(f"{SNAP}/{revision - 1}"))
        if reinstall:
            snap.install(**COPIED)
            snap.run("status")
    snap.uninstall()
    assert snap.texts(f"{SNAP}/{revision}") == REVISION
    if old_revision == "kept":
        assert snap.texts(f"{SNAP}/1") == REVISION


def test_an_upgrade_removes_what_it_drops_from_the_copy_too(snap):
    snap.install(**COPIED)
    refresh(snap, 2)
    snap.install([plugin("demo", "demo v2")])
    assert snap.texts(f"{SNAP}/2") == REVISION | {"bin/demo": "demo v2"}
    snap.uninstall()
    assert snap.texts(f"{SNAP}/2") == REVISION


@pytest.mark.parametrize("reinstall", [False, True])
def test_generated_files_leave_the_copy_and_older_ones_are_not_lost(snap, reinstall):
    snap.write(f"{SNAP}/1/net/demo.d/older", "older")
    snap.install(generated=[pattern("demo.d/*")])
    snap.write(f"{SNAP}/1/net/demo.d/token", "the product's")
    refresh(snap, 2)
    shutil.rmtree(snap.path(f"{SNAP}/1"))
    if reinstall:
        snap.install(generated=[pattern("demo.d/*")])
    snap.uninstall()
    assert not snap.exists(f"{SNAP}/2/net/demo.d/token")
    assert "older" in recoverable(snap)


def test_a_match_that_only_the_copy_has_is_set_aside(snap):
    snap.install(generated=[pattern("demo.d/*")])
    refresh(snap, 2)
    snap.write(f"{SNAP}/2/net/demo.d/token", "probably the product's")
    snap.uninstall()
    assert not snap.exists(f"{SNAP}/2/net/demo.d/token")
    assert "probably the product's" in recoverable(snap)


@pytest.mark.parametrize("old_revision", ["kept", "deleted"])
@pytest.mark.parametrize("renamed_in", [1, 2])
def test_our_entry_leaves_a_config_that_was_both_copied_and_renamed(snap, renamed_in, old_revision):
    snap.install(**COPIED)
    for revision in (1, 2):
        if revision == 2:
            refresh(snap, 2)
        if revision == renamed_in:
            snap.rename(f"{SNAP}/{revision}/net/10-site.conflist", f"{SNAP}/{revision}/net/site.off")
    if old_revision == "deleted":
        shutil.rmtree(snap.path(f"{SNAP}/1"))
    snap.uninstall()
    assert snap.texts(f"{SNAP}/2/net") == {"site.off": SITE_TEXT}


@pytest.mark.parametrize("through", ["current", "the revision's own path"])
def test_renames_are_undone_in_the_copy_and_its_config_is_reported(snap, through):
    def use(revision):
        top = f"{SNAP}/{'current' if through == 'current' else revision}"
        snap.flags = ["--cni-bin-dir", f"{top}/bin", "--cni-net-dir", f"{top}/net"]
        return f"{top}/net/10-site.conflist"

    use(1)
    snap.install(renames=[{"suffix": ".off"}])
    snap.rename(f"{SNAP}/1/net/10-site.conflist", f"{SNAP}/1/net/10-site.conflist.off")
    refresh(snap, 2)
    live = use(2)
    assert snap.uninstall()["primary"]["config"] == live
    assert snap.texts(f"{SNAP}/1") == snap.texts(f"{SNAP}/2") == REVISION


def test_a_file_that_somebody_replaced_in_the_copy_stays(snap):
    snap.install([plugin("demo")])
    refresh(snap, 2)
    snap.write(f"{SNAP}/2/bin/demo", "theirs")
    snap.uninstall()
    assert snap.texts(f"{SNAP}/2") == REVISION | {"bin/demo": "theirs"}


def test_our_files_leave_a_base_that_was_replaced_by_its_copy(snap):
    snap.install(**COPIED)
    snap.rename(f"{SNAP}/1", f"{SNAP}/backup")
    shutil.copytree(snap.path(f"{SNAP}/backup"), snap.path(f"{SNAP}/1"))
    snap.uninstall()
    assert snap.texts(f"{SNAP}/1") == REVISION


# Each of these holds an uninstall before it can undo a rename, and returns what lifts the hold.

PRODUCTS = f"{NET}/00-demo.conflist"


def cut_off_config(node):
    node.write(PRODUCTS, conflist("demo")[:30])
    return node.path(PRODUCTS).unlink


def cut_off_config_that_is_completed(node):
    cut_off_config(node)
    return lambda: node.write(PRODUCTS, conflist("demo"))


def cut_off_config_under_the_old_name(node):
    node.write(SITE, conflist("demo")[:30])
    return lambda: node.write(SITE, conflist("demo"))


def mount_over_the_config(node):
    node.mount(PRODUCTS, "--bind", node.write(PRODUCTS, conflist("demo")))
    return node.unmount_all


@pytest.mark.parametrize("only_if_no_config", [False, True])
@pytest.mark.parametrize("finish", ["uninstall demo", "doctor --fix --only installations"])
@pytest.mark.parametrize(
    "hold",
    [
        cut_off_config,
        cut_off_config_that_is_completed,
        cut_off_config_under_the_old_name,
        mount_over_the_config,
    ],
)
def test_a_held_uninstall_undoes_its_renames_when_it_finishes(site, hold, finish, only_if_no_config):
    site.path(SITE).unlink()
    site.write(f"{SITE}.off", SITE_TEXT)
    renames = [{"suffix": ".off", "onlyIfNoConfig": only_if_no_config}]
    site.install(generated=[pattern("*.conflist", plugin="demo")], renames=renames)
    lift = hold(site)
    for _ in range(2):
        site.uninstall(code=3)
    lift()
    site.run(*finish.split())
    assert site.texts(NET) == {"10-site.conflist": SITE_TEXT}
    assert site.run("status")["installations"] == []
