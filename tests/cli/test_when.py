"""`when`: a file waits to appear, and then stays."""

import json
import signal
import socket

import pytest
from support.node import BIN, DEMO, NET, config, conflist, container, plugin
from support.runtime import bind
from support.watching import immutable, soon, wait_until_idle, watching

CONFIG, SOCKET = f"{NET}/05-demo.conflist", "/run/demo/agent.sock"
WHEN = {"when": {"socket": SOCKET}}
FILES = [DEMO[0], DEMO[1] | WHEN]


def start_agent(node):
    node.path(SOCKET).unlink(missing_ok=True)
    server = bind(node.path(SOCKET))
    server.listen(64)
    return server


def test_a_file_waits_and_every_command_says_for_what(node):
    before = node.tree()
    files = [*FILES, config("demo.d/ready", "yes") | WHEN]
    planned = node.install(files, "--dry-run", code=3)
    assert node.tree() == before
    assert node.install(files, code=3)["paths"] == planned["paths"]
    assert f"{SOCKET} accepts connections; that is missing" in node.install(files, "--hook").reason(CONFIG)
    assert (node.listdir(BIN), node.listdir(NET)) == (["demo"], [])
    assert SOCKET in node.run("status", code=3).reason(CONFIG)
    node.uninstall()
    assert node.tree() == before


def test_a_config_waits_with_the_plugin_that_it_calls(node):
    files = [DEMO[0] | WHEN, DEMO[1]]
    node.install(files, code=3)
    assert (node.listdir(BIN), node.listdir(NET)) == ([], [])
    other = [files[0], DEMO[1] | {"when": {"file": "/etc"}}]
    assert "the same 'when'" in node.install(other, code=2).error
    with start_agent(node):
        assert node.install(files).verdicts(CONFIG) == ["created"]


def test_a_new_plugin_does_not_wait_if_a_config_that_has_appeared_calls_it(node):
    node.install(DEMO)
    node.install([DEMO[0], plugin("next") | WHEN, config("05-demo.conflist", conflist("demo", "next"))])
    assert (node.listdir(BIN), node.types(CONFIG)) == (["demo", "next"], ["demo", "next"])


def test_a_config_waits_with_its_plugin_while_the_watcher_has_trouble_with_another_file(node):
    other, lost = f"{NET}/a.d/key", f"{NET}/b.d/key"
    files = [DEMO[0] | WHEN, DEMO[1], config("a.d/key", "a"), config("b.d/key", "b")]
    with watching(node, files=files) as (process, log):
        wait_until_idle(process, seconds=0.3)
        process.send_signal(signal.SIGSTOP)
        for path in (other, lost):
            node.path(path).unlink()
        with immutable(node.path(other).parent):
            process.send_signal(signal.SIGCONT)
            soon(lambda: node.exists(lost) and "cannot create" in log.read_text())
            assert not node.exists(CONFIG)


def test_a_socket_has_to_accept_connections(node):
    node.write(SOCKET, "a plain file")
    node.install(FILES, code=3)
    start_agent(node).close()
    assert "refuses connections" in node.install(FILES, code=3).reason(CONFIG)
    with start_agent(node):
        assert node.install(FILES).verdicts(CONFIG) == ["created"]
    node.run("status")


@pytest.mark.parametrize("kind", ["socket", "file", "port"])
def test_a_watcher_places_it_and_then_sleeps(node, kind):
    with bind(node.path(SOCKET)) if kind == "socket" else socket.socket() as server:
        if kind == "port":
            server.bind(("127.0.0.1", 0))
        value = server.getsockname()[1] if kind == "port" else SOCKET
        with watching(node, files=[DEMO[0], DEMO[1] | {"when": {kind: value}}]) as (process, log):
            soon(lambda: f"not ready: missing {CONFIG}: it waits until" in log.read_text())
            assert not node.exists(CONFIG)
            node.write(SOCKET, "") if kind == "file" else server.listen(64)
            soon(lambda: node.exists(CONFIG))
            server.close()
            node.path(SOCKET).unlink(missing_ok=True)
            wait_until_idle(process, seconds=1.2)
    assert "keeps undoing" not in log.read_text()
    assert node.run("status").verdicts(CONFIG) == ["ok"]


def test_an_upgrade_needs_no_agent_for_a_file_that_has_appeared(node):
    node.install(DEMO)
    assert node.install(FILES).verdicts(CONFIG) == ["unchanged"]
    newer = config("05-demo.conflist", conflist({"type": "demo", "mtu": 1400})) | WHEN
    assert node.install([DEMO[0], newer]).verdicts(CONFIG) == ["updated"]
    node.run("status")


def test_a_config_that_an_upgrade_renames_stays_until_the_new_one_appears(node):
    node.install(DEMO)
    renamed = [plugin("next"), config("06-next.conflist", conflist("next")) | WHEN]
    with watching(node, files=renamed):
        assert (node.listdir(BIN), node.listdir(NET)) == (["demo", "next"], ["05-demo.conflist"])
        with start_agent(node):
            soon(lambda: (node.listdir(BIN), node.listdir(NET)) == (["next"], ["06-next.conflist"]))
    node.run("status")


def test_a_file_that_a_reboot_has_taken_waits_again(node):
    node.write(CONFIG, conflist("bridge"))
    before = node.tree()[CONFIG]
    with start_agent(node):
        node.install(FILES)
    node.path(CONFIG).unlink()
    assert node.install(FILES, code=3).verdicts(CONFIG) == ["blocked"]
    assert node.run("status", code=3).verdicts(CONFIG) == ["missing"]
    node.uninstall()
    assert node.tree()[CONFIG] == before


def test_somebodys_file_is_displaced_only_when_ours_appears(node):
    node.write(CONFIG, conflist("bridge"))
    before = node.tree()[CONFIG]
    with watching(node, files=FILES):
        assert node.tree()[CONFIG] == before
        with start_agent(node):
            soon(lambda: node.types(CONFIG) == ["demo"])
    node.uninstall()
    assert node.read(CONFIG) == conflist("bridge")


@pytest.mark.parametrize("upgrade", [DEMO, DEMO[:1]], ids=["the key", "the file"])
def test_an_upgrade_that_drops_it_ends_the_wait(node, upgrade):
    node.install(FILES, code=3)
    node.install(upgrade)
    node.run("status")
    assert node.exists(CONFIG) == (upgrade == DEMO)


def test_a_container_says_that_it_cannot_see_the_socket(node):
    report = container(node, {BIN: BIN}).install(FILES, code=3)
    assert "no directory that this container mounts" in report.reason(CONFIG)


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ({}, "exactly one"),
        ({"socket": "/a", "port": 1}, "exactly one"),
        ({"port": 0}, "from 1 to 65535"),
        ({"socket": "relative"}, "relative"),
        ({"socket": "/a", "plugin": "demo"}, "'plugin' is unknown"),
        ({"file": CONFIG}, "wait for itself"),
        ("/a", "must be a map"),
    ],
    ids=json.dumps,
)
def test_a_bad_condition_changes_nothing(node, when, cause):
    node.checked = False
    stamps = node.stamps()
    assert cause in node.install([DEMO[0], DEMO[1] | {"when": when}], code=2).error
    assert node.stamps() == stamps
