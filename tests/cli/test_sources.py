"""Where `from` leads, and how a watcher follows it."""

import contextlib
import shutil
import signal

import pytest
from support.node import BIN, DEMO, NET, PROJECT, config, conflist, plugin
from support.watching import (
    CREDENTIAL,
    immutable,
    project,
    set_token,
    soon,
    token_of,
    wait_until_idle,
    watching,
)

KEY, CONFIG = f"{NET}/keys/key", f"{NET}/05-demo.conflist"
FOLLOWED = {"path": "${hostCNINetDir}/keys/key", "from": "secret/key"}


@pytest.fixture
def secret(node):
    project(node.home / "secret", {"key": "first"})
    return node.home / "secret"


def replace_the_file(secret):
    (secret / "new").write_text("second")
    (secret / "new").replace(secret / "key")


def replace_the_directory(secret):
    secret.rename(secret.with_name("old"))
    secret.mkdir()
    (secret / "key").write_text("second")


ROTATIONS = {
    "by the kubelet": lambda secret: project(secret, {"key": "second"}),
    "in place": lambda secret: (secret / "key").write_text("second"),
    "by a rename": replace_the_file,
    "with its directory": replace_the_directory,
}


@pytest.mark.parametrize("rotation", ROTATIONS)
def test_a_rotated_source_reaches_the_node_and_goes_on_uninstall(node, secret, rotation):
    node.write(KEY, "the original")
    before = node.tree()
    with watching(node, files=[FOLLOWED]) as (process, log):
        wait_until_idle(process)
        ROTATIONS[rotation](secret)
        soon(lambda: node.read(KEY) == "second")
        wait_until_idle(process)
    assert "nothing more is written" not in log.read_text()
    node.run("status")
    stamps = node.stamps()
    node.install([FOLLOWED])
    assert node.stamps() == stamps
    node.uninstall()
    assert node.tree() == before


def test_a_whole_volume_is_copied_without_the_kubelets_bookkeeping(node, secret):
    before = node.tree()
    files = [{"path": "${hostCNINetDir}/keys", "from": "secret"}]
    with watching(node, files=files) as (_, log):
        project(secret, {"key": "second", "more": "new"})
        soon(lambda: node.texts(f"{NET}/keys") == {"key": "second", "more": "new"})
        project(secret, {"more": "newer"})
        soon(lambda: node.read(f"{NET}/keys/more") == "newer")
        assert node.listdir(f"{NET}/keys") == ["key", "more"]
    assert f"{KEY} does not follow its source: it has left secret" in log.read_text()
    assert node.install(files).verdicts(KEY) == ["removed"]
    node.uninstall()
    assert node.tree() == before


def test_a_directory_is_followed_at_any_depth(node):
    before = node.tree()
    (node.home / "tree/a").mkdir(parents=True)
    with watching(node, files=[{"path": "/opt/tree", "from": "tree"}]) as (process, _):
        wait_until_idle(process)
        (node.home / "tree/a/b").mkdir()
        (node.home / "tree/a/b/file").write_text("first")
        soon(lambda: node.texts("/opt/tree") == {"a/b/file": "first"})
        (node.home / "tree/a/b/file").chmod(0o600)
        soon(lambda: node.tree()["/opt/tree/a/b/file"]["mode"] == "-rw-------")
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize(
    ("name", "text", "logged"),
    [
        ("config", None, "No such file"),
        ("config", '{"mtu": {{ .Values.mtu }}}', "no runtime would load"),
        ("plugin", "", "that is empty"),
        ("plugin", "\x7fELF\x02\x01", "that is cut short"),
    ],
)
def test_a_source_that_cannot_be_used_is_logged_and_holds_up_nothing(node, name, text, logged):
    volume = node.home / "secret"
    good = {"key": "first", "config": conflist("demo"), "plugin": DEMO[0]["content"]}
    project(volume, good)
    set_token(node, "A")
    files = [
        {"path": "${hostCNIBinDir}/demo", "from": "secret/plugin", "mode": "0755"},
        {"path": "${hostCNINetDir}/05-demo.conflist", "from": "secret/config"},
        FOLLOWED,
        *CREDENTIAL,
    ]
    with watching(node, files=files) as (_, log):
        bad = good | {"key": "second", name: text}
        project(volume, {key: value for key, value in bad.items() if value is not None})
        set_token(node, "B")
        soon(lambda: (node.read(KEY), token_of(node)) == ("second", "B") and logged in log.read_text())
        assert (node.read(CONFIG), node.read(f"{BIN}/demo")) == (good["config"], good["plugin"])
        node.run("status")
        project(volume, good | {"config": conflist("demo", name="mended")})
        soon(lambda: "mended" in node.read(CONFIG))


def test_a_rotated_config_keeps_another_installations_entry(node):
    project(node.home / "secret", {"config": conflist("demo")})
    files = [DEMO[0], {"path": "${hostCNINetDir}/05-demo.conflist", "from": "secret/config"}]
    with watching(node, files=files):
        node.install([plugin("mesh")], name="mesh", chain=[{"type": "mesh"}])
        project(node.home / "secret", {"config": conflist("demo", name="second")})
        soon(lambda: "second" in node.read(CONFIG))
    assert node.types(CONFIG) == ["demo", "mesh"]
    node.run("status")


def test_a_rotation_takes_no_path_back_from_somebody_else(node, secret):
    with watching(node, files=[FOLLOWED, FOLLOWED | {"path": "/opt/key"}]):
        node.write(KEY, "theirs")
        project(secret, {"key": "second"})
        soon(lambda: node.read("/opt/key") == "second")
    assert node.read(KEY) == "theirs"


def test_a_rotation_displaces_a_file_that_had_our_earlier_bytes(node, secret):
    node.write(KEY, "first")
    with watching(node, files=[FOLLOWED]):
        project(secret, {"key": "second"})
        soon(lambda: node.read(KEY) == "second")
    node.uninstall()
    assert node.read(KEY) == "first"


def test_a_rotation_does_not_undo_a_newer_install(node, secret):
    with watching(node, files=[FOLLOWED]) as (_, log):
        node.install([config("keys/key", "newer")])
        project(secret, {"key": "second"})
        soon(lambda: "nothing more is written" in log.read_text())
    assert node.read(KEY) == "newer"


@contextlib.contextmanager
def symlink_in_its_place(path):
    path.rename(path.with_name("away"))
    path.symlink_to("away")
    yield
    path.unlink()
    path.with_name("away").rename(path)


TROUBLES = {
    "an immutable file": lambda node: immutable(node.path(f"{NET}/a.d/key")),
    "an immutable directory": lambda node: immutable(node.path(f"{NET}/a.d")),
    "a symlink on the way": lambda node: symlink_in_its_place(node.path(f"{NET}/a.d")),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_trouble_with_one_file_stops_neither_the_token_nor_the_others(node, secret, trouble):
    before = node.tree()
    set_token(node, "A")
    files = [FOLLOWED | {"path": "${hostCNINetDir}/a.d/key"}, FOLLOWED, *DEMO, *CREDENTIAL]
    with watching(node, files=files) as (_, log):
        with TROUBLES[trouble](node):
            project(secret, {"key": "second"})
            soon(lambda: node.read(KEY) == "second" and f"{NET}/a.d" in log.read_text())
            set_token(node, "B")
            soon(lambda: token_of(node) == "B")
            for lost in (f"{BIN}/demo", CONFIG):
                node.path(lost).unlink()
            soon(lambda: node.exists(f"{BIN}/demo") and node.exists(CONFIG))
            assert node.read(f"{NET}/a.d/key") == "first"
        project(secret, {"key": "third"})
        soon(lambda: node.read(f"{NET}/a.d/key") == "third")
    node.run("status")
    node.uninstall()
    assert node.tree() == before


@contextlib.contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    yield
    process.send_signal(signal.SIGCONT)


def test_a_config_does_not_return_before_its_plugin(node):
    set_token(node, "A")
    with watching(node, files=[*DEMO, *CREDENTIAL]) as (process, log):
        wait_until_idle(process)
        with paused(process):
            for lost in (f"{BIN}/demo", CONFIG):
                node.path(lost).unlink()
            node.make_read_only(BIN)
            set_token(node, "B")
        soon(lambda: "Read-only" in log.read_text())
        assert (token_of(node), node.exists(CONFIG)) == ("B", False)


def test_a_primary_that_cannot_be_written_does_not_stop_the_token(node):
    set_token(node, "A")
    files, chain = [plugin("mesh"), *CREDENTIAL], [{"type": "mesh"}]
    with watching(node, files=files, chain=chain) as (process, log), contextlib.ExitStack() as stack:
        wait_until_idle(process)
        with paused(process):
            stack.enter_context(immutable(node.write(f"{NET}/10-site.conflist", conflist("bridge"))))
        soon(lambda: "10-site.conflist" in log.read_text())
        set_token(node, "B")
        node.path(f"{BIN}/mesh").unlink()
        soon(lambda: token_of(node) == "B" and node.exists(f"{BIN}/mesh"))


@pytest.mark.parametrize("found_by", ["the working directory", "HOSTHOOK_SOURCE_DIR"])
def test_a_packages_recipe_serves_a_chart_unchanged(node, found_by):
    shipped = shutil.copytree(PROJECT / "examples/packages", node.home / "shipped")
    node.run("install", shipped / "recipe.yaml")
    from_package = node.texts()
    node.uninstall()

    node.env["HOSTHOOK_RECIPE"] = (shipped / "recipe.yaml").read_text()
    command = ["install", "env:HOSTHOOK_RECIPE", "--name=release"]
    assert found_by in node.run(*command, code=2).error
    if found_by == "HOSTHOOK_SOURCE_DIR":
        node.env[found_by] = str(shipped)
    node.run(*command, wrapper=["env", "-C", "/" if found_by in node.env else shipped])
    assert node.texts() == from_package != {}
