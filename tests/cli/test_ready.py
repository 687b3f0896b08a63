"""The answer that a watcher keeps for `ready`, which is the chart's readiness probe."""

import base64
import contextlib
import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from support.lab import eventually
from support.node import BIN, BINARY, DEMO, NET, STATE, config, conflist, plugin, script
from support.watching import CREDENTIAL, set_token, wait_until_idle, watching

PLUGIN, CONFIG, SITE = f"{BIN}/demo", f"{NET}/05-demo.conflist", f"{NET}/10-site.conflist"
PROGRAM = {"path": "${hostCNIBinDir}/demo", "from": "/bin/true"}


class Sidecar:
    def __init__(self, file, process, log):
        self.file, self.process, self.log = file, process, log

    def ask(self):
        command = [BINARY, "ready", "--version"]
        done = subprocess.run(command, env={"HOSTHOOK_READY_FILE": self.file}, capture_output=True, text=True)
        assert done.returncode == (0 if done.stdout == "ready\n" else 3), done.stderr
        return done.stdout

    def await_ready(self):
        eventually(lambda: self.ask() == "ready\n", "ready", 20)

    def await_fault(self, words):
        eventually(lambda: words in self.ask(), words, 20)
        assert words in self.log.read_text()

    def await_remark(self, words):
        eventually(lambda: words in self.log.read_text(), words, 20)
        assert self.ask() == "ready\n"


@contextlib.contextmanager
def sidecar(node, **recipe):
    with watching(node, f"--ready-file={node.home}/ready", **recipe) as (process, log):
        yield Sidecar(node.home / "ready", process, log)


def test_the_first_probe_passes_and_later_ones_do_not_wake_the_watcher(node):
    files = [*DEMO, {"path": "${hostCNIBinDir}/LICENSE", "content": "text", "mode": "0755"}]
    with sidecar(node, files=files, generated=[{"path": "/var/lib/demo/*"}]) as pod:
        assert pod.ask() == "ready\n"
        wait_until_idle(pod.process)
        status = Path(f"/proc/{pod.process.pid}/status")
        before = status.read_text()
        assert (pod.ask(), status.read_text()) == ("ready\n", before)


def test_it_is_not_ready_while_a_file_waits_for_its_agent(node):
    with sidecar(node, files=[DEMO[0], DEMO[1] | {"when": {"socket": "/agent"}}]) as pod:
        pod.await_fault("/agent")
        with socket.socket(socket.AF_UNIX) as agent, contextlib.chdir(node.root):
            agent.bind("agent")
            agent.listen()
            pod.await_ready()
        assert node.exists(CONFIG)


def test_it_is_not_ready_while_an_entry_lacks_a_config_or_its_binary(node):
    with sidecar(node, chain=[{"type": "mesh"}]) as pod:
        pod.await_fault("no config is there")
        node.write(SITE, conflist("bridge"))
        pod.await_fault(SITE)
        node.write(f"{BIN}/mesh", script("mesh"), 0o755)
        pod.await_ready()
        assert node.types(SITE) == ["bridge", "mesh"]


def test_it_is_not_ready_while_a_file_cannot_be_put_back(node):
    with sidecar(node, files=[config("demo.d/key", "a")]) as pod:
        pod.await_ready()
        node.rename(f"{NET}/demo.d", f"{NET}/moved")
        eventually(lambda: node.exists(f"{NET}/demo.d/key"), "the repair")
        shutil.rmtree(node.path(f"{NET}/demo.d"))
        node.path(f"{NET}/demo.d").symlink_to("moved")
        pod.await_fault("demo.d")


def flip_a_byte(path):
    with path.open("r+b") as file:
        file.seek(8000)
        byte = file.read(1)[0]
        file.seek(8000)
        file.write(bytes([byte ^ 1]))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "is cut short"),
        (lambda path: path.write_text("junk"), "is neither a program"),
        (lambda path: path.chmod(0o644), "is not executable"),
        (flip_a_byte, "is corrupted"),
    ],
)
def test_a_damaged_plugin_is_not_ready_until_a_new_pod_repairs_it(node, damage, words):
    with sidecar(node, files=[PROGRAM]) as pod:
        pod.await_ready()
        damage(node.path(PLUGIN))
        pod.await_fault(f"{PLUGIN} {words}")
    with sidecar(node, files=[PROGRAM]) as pod:
        pod.await_ready()


def test_a_plugin_that_a_config_calls_has_to_be_executable(node):
    with sidecar(node, files=[plugin("demo", mode="0644"), DEMO[1]]) as pod:
        pod.await_fault("is not executable")


def test_a_config_of_ours_that_no_longer_loads_is_not_ready(node):
    with sidecar(node, files=DEMO) as pod:
        pod.await_ready()
        node.edit(CONFIG, "{")
        pod.await_fault(f"{CONFIG} cannot be loaded")


def test_what_another_product_has_replaced_and_a_lost_backup_are_only_logged(node):
    node.write(f"{BIN}/older", "the node's own")
    with sidecar(node, files=[PROGRAM, DEMO[1], plugin("older")]) as pod:
        pod.await_ready()
        shutil.rmtree(node.path(f"{STATE}/backups"))
        shutil.copy("/bin/cat", node.path(f"{BIN}/new"))
        node.rename(f"{BIN}/new", PLUGIN)
        pod.await_remark(f"changed {PLUGIN}")
        node.edit(CONFIG, conflist("demo", name="theirs"))
        pod.await_remark(f"changed {CONFIG}")
        assert "backup" in pod.log.read_text()


def test_after_a_takeover_it_still_tells_the_truth_and_writes_nothing(node):
    with sidecar(node, files=DEMO) as pod:
        pod.await_ready()
        node.install(DEMO, "--writer=net/newer")
        pod.await_remark("taken over")
        node.path(PLUGIN).unlink()
        pod.await_fault(f"missing {PLUGIN}")
        node.install(DEMO, "--writer=net/newer")
        pod.await_ready()
        node.uninstall()
        pod.await_fault("has been uninstalled")
        assert node.listdir(BIN) == []


def test_a_sysctl_that_is_out_of_sight_is_not_ready(node):
    with sidecar(node, sysctls={"net.ipv4.conf.all.rp_filter": 1}) as pod:
        pod.await_fault("unknown sysctl net.ipv4.conf.all.rp_filter")


def test_settings_that_sort_after_our_config_are_no_fault(node):
    with sidecar(node, files=[*DEMO, config("99-settings.json", '{"logLevel": "info"}')]) as pod:
        pod.await_ready()


def test_it_is_not_ready_once_a_plugin_of_the_nodes_that_our_config_calls_has_gone(node):
    node.write(f"{BIN}/portmap", script("portmap"), 0o755)
    with sidecar(node, files=[DEMO[0], config("05-demo.conflist", conflist("demo", "portmap"))]) as pod:
        pod.await_ready()
        node.path(f"{BIN}/portmap").unlink()
        pod.await_fault("portmap is not in")


def test_it_is_not_ready_once_a_token_that_nobody_renews_has_expired(node):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": int(time.time()) + 2}).encode()).decode()
    set_token(node, f"header.{claims.rstrip('=')}.signature")
    with sidecar(node, files=CREDENTIAL) as pod:

        def has_noticed():
            node.write("/wake-up", "")  # The watcher would otherwise look only after a minute.
            return "its token expired" in pod.ask()

        eventually(has_noticed, "the watcher", 20)
