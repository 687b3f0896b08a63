"""What an operator sees."""

import json
import os
import pty
import re
import subprocess

import pytest
from support.node import BIN, BINARY, DEMO, NET, config, conflist


def test_help_keeps_the_flags_of_our_own_pods_apart_and_last(node):
    users, internal = node.text("uninstall", "--help").stdout.split("own charts and pods:")
    for flag in ("--writer", "--set-aside-id", "--termination-log", "--live-pods"):
        assert (flag in users, flag in internal) == (False, True)
    assert "--root " not in internal


def test_the_text_report_is_aligned_and_ends_with_a_summary(node):
    node.write(f"{BIN}/demo", "older")
    node.write(f"{NET}/10-site.conflist", conflist("demo"))
    node.install([*DEMO, config("demo.d/k", "x")])
    done = node.text("uninstall", "demo")
    assert done.stderr == ""
    assert done.stdout == (
        "  removed    /etc/cni/net.d/05-demo.conflist\n"
        "  removed    /etc/cni/net.d/demo.d            directory\n"
        "  removed    /etc/cni/net.d/demo.d/k\n"
        "  restored   /opt/cni/bin/demo                the original\n"
        "The runtime will use /etc/cni/net.d/10-site.conflist\n"
        "uninstall demo: 3 paths removed, 1 path restored\n"
    )


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour(node, env, coloured):
    node.install(DEMO)
    screen, terminal = pty.openpty()
    subprocess.run(node.command("status"), stdout=terminal, env=env, check=True)
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured


def test_each_flag_has_a_variable_and_the_flag_wins(node):
    env = {
        "HOSTHOOK_ROOT": str(node.root),
        "HOSTHOOK_CNI_BIN_DIR": "/b",
        "HOSTHOOK_CNI_NET_DIR": "/ignored",
        "HOSTHOOK_STATE_DIR": "/s",
        "HOSTHOOK_OUTPUT": "json",
    }
    command = [BINARY, "install", node.recipe(files=DEMO), "--cni-net-dir", "/n/", "--name", "other"]
    for dry_run in ("true", "false"):
        done = subprocess.run(
            command, env=env | {"HOSTHOOK_DRY_RUN": dry_run}, capture_output=True, check=True
        )
        assert json.loads(done.stdout)["name"] == "other"
        for path in ("/b/demo", "/n/05-demo.conflist", "/s/manifests/other.json"):
            assert node.exists(path) == (dry_run == "false")


def test_logs_can_be_json(node):
    done = node.text("install", node.recipe(files=DEMO), "--verbose", "--log-format", "json")
    assert f"wrote {BIN}/demo" in [json.loads(line)["message"] for line in done.stderr.splitlines()]


def test_a_value_cannot_break_out_of_a_string_in_a_config(node):
    node.env = {"NAME": 'a", "x": "\n', "MTU": "1400"}
    node.install([config("a.conf", '{"name": "${env.NAME}", "type": "t", "mtu": ${env.MTU}}')])
    assert json.loads(node.read(f"{NET}/a.conf")) == {"name": node.env["NAME"], "type": "t", "mtu": 1400}


def test_a_report_that_cannot_be_written_is_a_failure(node):
    with open("/dev/full", "w") as full:
        assert subprocess.run(node.command("status"), stdout=full, stderr=subprocess.DEVNULL).returncode == 1


@pytest.mark.parametrize(
    "command", [[], ["install"], ["uninstall"], ["status"], ["restore"], ["doctor"], ["cluster", "uninstall"]]
)
def test_help_has_examples(command):
    assert "Examples:\n  hosthook " in subprocess.check_output([BINARY, *command, "--help"], text=True)


def test_the_binary_runs_in_an_empty_root(tmp_path):
    (tmp_path / "hosthook").write_bytes(BINARY.read_bytes())
    (tmp_path / "hosthook").chmod(0o755)
    version = subprocess.check_output(["chroot", tmp_path, "/hosthook", "--version"], text=True)
    assert re.fullmatch(r"hosthook \d+\.\d+\.\d+\n", version)


def test_a_mistaken_name_is_answered_with_those_that_are_installed(node):
    node.install(DEMO)
    for command in ("status", "uninstall"):
        assert node.run(command, "demo.yaml")["summary"].endswith("; this node has demo")
