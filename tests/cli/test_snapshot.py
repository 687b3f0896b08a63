"""What a snapshot holds, and what becomes of one that is damaged."""

import json
import os
import subprocess

import pytest
from support.node import BIN, BINARY, NET, conflist


def test_it_holds_no_content_and_changes_nothing(node, net, wired):
    secret = "s3cr3t-t0ken"
    node.write(f"{NET}/demo.d/kubeconfig", f"token: {secret}\n")
    node.write(f"{NET}/demo.d/settings.conf", json.dumps({"token": secret, "name": secret}))
    node.write(f"{NET}/demo.d/account.json", json.dumps({"type": "service_account", "name": secret}))
    entry = {"type": "demo", "token": secret, "kubeconfig": f"/{secret}", secret: {"type": secret}}
    node.write(f"{NET}/05-demo.conflist", conflist(entry))
    node.write(f"{NET}/06-broken.conflist", f'{{"type": "{secret}", ')
    node.write("/var/lib/cni/results/net-1-eth0", secret)
    node.write("/etc/demo/token", secret)
    net.run("sysctl", "net.ipv4.tcp_fastopen_key=5ec4e75e-5ec4e75e-5ec4e75e-5ec4e75e")
    net.run("sysctl", "net.ipv6.conf.eth0.stable_secret=5ec4:e75e::1")
    before = node.tree(), node.stamps(), net.state()
    text = wired.snapshot("--path=/etc/demo")
    assert "/etc/demo/token" in text and "net.ipv4.ip_forward" in text
    assert secret not in text and "5ec4" not in text
    wired.diff(code=0)
    wired.learn()
    assert (node.tree(), node.stamps(), net.state()) == before


def test_what_cannot_be_read_is_unknown_in_every_command(node, site):
    site.snapshot()
    node.write(f"{NET}/private.d/file", "x").parent.chmod(0o000)
    site.wrapper = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    assert site.differences() == {f"{NET}/private.d": "unknown"}
    site.learn(code=3)
    assert f"{NET}/private.d: it is unknown" in site.left_out()
    site.snapshot(code=3)
    site.wrapper = ()
    assert site.differences() == {f"{NET}/private.d": "unknown"}


def test_a_firewall_that_cannot_be_listed_is_unknown_and_not_empty(net, wired):
    net.add_rules("iptables-nft", "nat", "-N DEMO")
    wired.snapshot()
    wired.wrapper = [*net.enter, "setpriv", "--bounding-set=-net_admin"]
    report = wired.diff()
    assert {line["verdict"] for line in report["objects"]} == {"unknown"}
    assert {"chain", "firewall-rule"} <= {line["kind"] for line in report["objects"]}


def test_too_many_files_are_refused(node, site):
    folder = node.path("/srv/many")
    folder.mkdir(parents=True)
    node.mount("/srv/many", "-t", "tmpfs", "tmpfs")
    for number in range(50_001):
        os.mknod(folder / str(number))
    assert "more than 50000 files" in node.run("snapshot", "--path=/srv/many", code=2).error


@pytest.mark.parametrize("path", ["relative", "/", "/a/../b"])
def test_a_bad_path_is_refused(node, path):
    assert "--path" in node.run("snapshot", "--path", path, code=2).error


def edited(change):
    def edit(text):
        snapshot = json.loads(text)
        change(snapshot)
        return json.dumps(snapshot)

    return edit


DAMAGE = {
    "it is empty": lambda text: "",
    "cut off": lambda text: text[: len(text) // 2],
    "not a snapshot": lambda text: conflist("bridge"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "comment": lambda text: "# before\n" + text,
    "not valid JSON": lambda text: text + text,
    "nests deeper": lambda text: text.replace('"paths":[', '"paths":' + "[" * 100_000, 1),
    "format 2": edited(lambda snapshot: snapshot.update(hosthookSnapshot=2)),
    "a field is missing": edited(lambda snapshot: snapshot.pop("items")),
    "wrong type": edited(lambda snapshot: snapshot["items"][0].update(mode=5)),
    "a list is not": edited(lambda snapshot: snapshot.update(items=None)),
    "a path, a kind": edited(lambda snapshot: snapshot["items"][0].update(name="/opt/../etc/passwd")),
    "a kind or": edited(lambda snapshot: snapshot["items"][0].update(kind="lnik")),
    "it is not a": edited(
        lambda snapshot: snapshot.update(dict.fromkeys(map(str, range(300_000)), "a long text"))
    ),
    "is not a snapshot": edited(lambda snapshot: snapshot.update(items=[{}] * 1_000_000)),
    "whole cluster": edited(lambda snapshot: snapshot.update(nodes=[])),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_snapshot_is_refused_with_its_cause(node, site, cause):
    damaged = DAMAGE[cause](site.snapshot())
    site.before.write_bytes(damaged if isinstance(damaged, bytes) else damaged.encode())
    assert cause in site.diff(code=2).error
    assert site.printed("learn", site.before, "--name=demo", code=2) == ""


def test_a_chain_or_rule_with_a_damaged_name_is_not_claimed(node, wired):
    snapshot = json.loads(wired.snapshot())
    snapshot["items"] += [
        {"kind": "chain", "name": "x"},
        {"kind": "firewall-rule", "name": "iptables-nft filter"},
    ]
    (after := node.home / "after.json").write_text(json.dumps(snapshot))
    assert wired.learn(wired.before, after) == {}
    assert "the chain x" in wired.left_out()


def test_an_oversized_or_endless_snapshot_is_refused(node, site):
    site.snapshot()
    os.truncate(site.before, 10**11)
    assert "64 MiB" in site.diff(code=2).error
    assert "64 MiB" in node.run("diff", "/dev/zero", code=2).error


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True) + "\n\n",
    ],
    ids=["crlf", "bom", "reformatted"],
)
def test_a_snapshot_as_an_editor_saves_it_means_the_same(node, site, saved):
    site.before.write_bytes(saved(site.snapshot()).encode())
    node.write(f"{BIN}/demo", "demo")
    assert site.differences() == {f"{BIN}/demo": "added"}


def test_a_full_disk_is_a_failure(node):
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, "snapshot", "--root", node.root], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"stdout is closed or full" in done.stderr
