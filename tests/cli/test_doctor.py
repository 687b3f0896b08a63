"""Findings, repairs that can be undone, and no false alarms."""

import contextlib
import json
import os
import socket

import pytest
from support.doctor import findings
from support.node import BIN, DEMO, NET, STATE, conflist, plugin, script

GOOD, FIRST = f"{NET}/50-good.conflist", f"{NET}/10-net.conflist"
KUBELET = "/var/lib/kubelet"


@pytest.fixture
def healthy(node):
    node.write("/etc/containerd/config.toml", "version = 2")
    for name in ("loopback", "bridge", "host-local", "unused"):
        node.write(f"{BIN}/{name}", script(name), 0o755)
    node.write(GOOD, conflist({"type": "bridge", "ipam": {"type": "host-local"}}))
    return node


def test_a_healthy_node_gets_no_finding_and_no_change(healthy):
    healthy.write("/own/bin/meta", script("meta"), 0o755)
    healthy.write(f"{NET}/meta.d/kubeconfig", "")
    healthy.write(f"{NET}/old.conf.cilium_bak", '{"name": "n", "type": "bridge"}')
    healthy.write(f"{NET}/60.conf", '{"name": "n", "Type": "bridge"}')
    entry = {
        "type": "meta",
        "binDir": "/own/bin",
        "kubeconfig": "meta.d/kubeconfig",
        "x": {"type": "no plugin"},
    }
    healthy.write(FIRST, conflist(entry))
    healthy.write("/var/lib/cni/results/net-0-eth0", "{}")
    healthy.install([plugin("demo")], chain=[{"type": "demo"}])
    stamps = healthy.stamps()
    assert healthy.run("doctor")["paths"] == healthy.run("doctor", "--fix")["paths"] == []
    assert healthy.stamps() == stamps


def test_a_byte_that_is_not_utf8_is_no_fault_to_a_runtime(healthy):
    text = conflist({"type": "bridge", "note": "caf?"}).encode().replace(b"?", b"\xe9")
    healthy.write(FIRST, text)
    assert healthy.run("doctor", "--fix")["paths"] == []
    assert "not UTF-8" in healthy.install(chain=[{"type": "bridge2"}], code=3).reason(FIRST)
    assert healthy.path(FIRST).read_bytes() == text


def test_multus_finds_its_delegates_in_the_default_bin_dir_but_is_not_found_there(healthy):
    healthy.write("/etc/containerd/config.toml", '[plugins.cri.cni]\nbin_dir = "/k3s"')
    healthy.path(GOOD).unlink()
    healthy.write(FIRST, conflist({"type": "multus", "delegates": [{"type": "bridge"}]}))
    binary = healthy.write(f"{BIN}/multus", script("multus"), 0o755)
    assert "it calls multus" in healthy.run("doctor", code=3).reason(FIRST)
    healthy.path("/k3s").mkdir()
    binary.rename(healthy.path("/k3s/multus"))
    assert healthy.run("doctor")["paths"] == []
    healthy.write(FIRST, conflist("multus", "unused"))
    assert "it calls unused" in healthy.run("doctor", code=3).reason(FIRST)


@pytest.mark.parametrize(
    ("files", "evidence"),
    [
        ({FIRST: conflist("gone")}, "it calls gone"),
        ({FIRST: conflist({"type": "bridge", "ipam": {"type": "gone"}})}, "it calls gone"),
        (
            {FIRST: conflist({"type": "bridge", "kubernetes": {"kubeconfig": "/run/k"}})},
            "/run/k, which is missing",
        ),
        ({FIRST: '{"name": "n"}'}, "no plugins"),
        ({FIRST: conflist("/opt/cni/bin/bridge")}, "a path"),
        ({FIRST: "{broken"}, "not valid JSON"),
        ({FIRST: "", FIRST + ".tmp.123": ""}, "it is empty"),
        ({"/var/lib/cni/results/net-0-eth0": ""}, "cache file"),
    ],
)
def test_a_finding_is_set_aside_and_can_be_restored(healthy, files, evidence):
    for path, text in files.items():
        healthy.write(path, text)
    before = healthy.tree()
    found = findings(healthy.run("doctor", code=3))
    assert found.keys() == files.keys()
    assert evidence in found[next(iter(files))]["reason"]
    assert all(line["effect"] and "--fix" in line["fix"] for line in found.values())
    healthy.run("doctor", "--fix", "--only", "sockets,installations")
    healthy.run("doctor", "--fix", "--dry-run")
    assert healthy.tree() == before

    report = healthy.run("doctor", "--fix")
    assert report["primary"] == {"netDir": NET, "config": GOOD, "problem": ""}
    assert not any(map(healthy.exists, files))
    healthy.run("doctor")
    healthy.run("restore", report["setAsideId"])
    assert healthy.tree() == before


def test_only_a_dead_chained_entry_goes(healthy):
    healthy.write(GOOD, conflist("bridge", "gone", "host-local"), 0o600)
    before = healthy.tree()
    report = healthy.run("doctor", "--fix")
    assert (healthy.read(GOOD), healthy.tree()[GOOD]["mode"]) == (
        conflist("bridge", "host-local"),
        "-rw-------",
    )
    healthy.run("restore", report["setAsideId"])
    assert healthy.tree() == before


def guessed_bin_dir(node):
    node.path("/etc/containerd/config.toml").unlink()


def no_successor(node):
    node.path(GOOD).unlink()


def running_writer(node):
    node.path(FIRST).rename(node.path(f"{NET}/00-multus.conflist"))
    node.write("/proc/42/cmdline", "/usr/bin/multus-daemon\0--flag\0")


def running_writers_own_entry(node):
    node.path(FIRST).unlink()
    node.write(f"{NET}/05-cilium.conflist", conflist("bridge", "cilium-cni"))
    node.write(f"{NET}/05-cilium.conflist.tmp1", "being written")
    node.write("/proc/42/cmdline", "bash\0-e\0/cilium-agent\0")


def only_loopback(node):
    node.write(GOOD, conflist("loopback"))


def named_network(node):
    node.write("/etc/crio/crio.conf", '[crio.network]\ncni_default_network = "net"\n')
    node.write(GOOD, conflist("bridge", name="another"))


def recorded(node):
    node.install([{"path": FIRST, "content": conflist("gone", name="ours")}])


@pytest.mark.parametrize(
    ("arrange", "advice"),
    [
        (guessed_bin_dir, "a guess"),
        (no_successor, "take over"),
        (only_loopback, "take over"),
        (named_network, "take over"),
        (running_writers_own_entry, "cilium is running"),
        (running_writer, "multus is running"),
        (recorded, "belongs to"),
    ],
)
def test_fix_only_reports_where_it_is_not_sure(healthy, arrange, advice):
    healthy.write(FIRST, conflist("gone"))
    arrange(healthy)
    before = healthy.tree()
    [finding] = findings(healthy.run("doctor", "--fix", code=3)).values()
    assert advice in finding["fix"]
    assert healthy.tree() == before


def test_rule_10_a_config_that_cannot_be_read_is_unknown(healthy):
    healthy.write(FIRST, " " * (2 << 20))
    assert healthy.run("doctor", "--fix", code=3).verdicts(FIRST) == ["unknown"]
    healthy.run("doctor", "--only", "nonsense", code=2)


def test_a_server_that_does_not_answer_proves_nothing(healthy):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        kubeconfig = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
            "clusters": [
                {"name": "k", "cluster": {"server": f"https://[127.0.0.1]:{unused.getsockname()[1]}"}}
            ],
            "users": [{"name": "u", "user": {"token": "s3cret"}}],
        }
        healthy.write(f"{NET}/k", json.dumps(kubeconfig))
        healthy.write(FIRST, conflist({"type": "bridge", "kubeconfig": "k"}))
        report = healthy.run("doctor", "--fix")
    assert "was not checked: cannot talk to https://127.0.0.1" in report["warnings"][0]
    assert "s3cret" not in json.dumps(report)


def test_configs_that_a_departed_product_renamed_come_back(healthy):
    healthy.path(GOOD).rename(healthy.path(GOOD + ".cilium_bak"))
    healthy.write(f"{NET}/05-cilium.conflist", conflist("cilium-cni"))
    assert GOOD + ".cilium_bak" in findings(healthy.run("doctor", code=3))
    assert healthy.run("doctor", "--fix")["primary"]["config"] == GOOD
    assert healthy.listdir(NET) == ["50-good.conflist"]


def test_neither_a_persons_backup_nor_a_dead_config_is_revived(healthy):
    healthy.path(GOOD).rename(healthy.path(GOOD + ".old"))
    healthy.write(FIRST + ".cilium_bak", conflist({"type": "bridge", "kubeconfig": "/gone"}))
    before = healthy.tree()
    healthy.run("doctor", "--fix", code=3)
    healthy.uninstall("multus", "--adopt")
    assert healthy.tree() == before


def test_another_products_dead_entry_goes_from_a_running_products_config(healthy):
    calico = f"{NET}/10-calico.conflist"
    healthy.write(calico, conflist("bridge", "istio-cni", "gone"))
    healthy.write("/proc/42/cmdline", "calico-node\0")
    reason = healthy.run("doctor", "--fix").reason(calico)
    assert ("istio-cni" in reason, "gone" in reason, healthy.types(calico)) == (True, True, ["bridge"])


def test_a_recorded_entry_whose_kubeconfig_is_gone_is_reported(healthy):
    healthy.install([plugin("demo")], chain=[{"type": "demo", "kubeconfig": "/run/demo/kubeconfig"}])
    assert "/run/demo/kubeconfig, which is missing" in healthy.run("doctor", "--fix", code=3).reason(GOOD)
    assert healthy.types(GOOD) == ["bridge", "demo"]


def test_drift_is_reported_and_an_uninstall_is_finished(healthy):
    before = healthy.tree()
    healthy.install([plugin("demo"), plugin("other")])
    healthy.path(f"{BIN}/other").unlink()
    assert healthy.run("doctor", code=3).verdicts(f"{BIN}/other") == ["missing"]
    healthy.write(FIRST, conflist("demo"))
    healthy.uninstall(code=3)
    healthy.run("doctor", "--fix", code=3)
    healthy.path(FIRST).unlink()
    assert healthy.run("doctor", "--fix").verdicts(f"{BIN}/demo") == ["removed"]
    assert healthy.tree() == before


def bind(node, path, kind=socket.SOCK_STREAM):
    """By a short relative name, since a temp root's paths are too long for an address."""
    node.path(path).parent.mkdir(parents=True, exist_ok=True)
    bound = socket.socket(socket.AF_UNIX, kind)
    with contextlib.chdir(node.path(path).parent):
        bound.bind(os.path.basename(path))
    return bound


@pytest.mark.parametrize("how", ["doctor", "adopt", "record"])
@pytest.mark.parametrize("kubelet", [KUBELET, "/var/lib/k0s/kubelet"])
def test_only_dead_sockets_go(healthy, kubelet, how):
    dead = [f"{kubelet}/plugins_registry/a-reg.sock", f"{kubelet}/plugins/{'long' * 40}/csi.sock"]
    spared = ["plugins/kubernetes.io/csi/a.sock", "pods/u/a.sock", "plugins_registry/kubelet.sock"]
    for path in dead + [f"{kubelet}/{name}" for name in spared] + ["/srv/a.sock"]:
        bind(healthy, path).close()
    healthy.path(f"{kubelet}/plugins/link").symlink_to("/srv")
    healthy.path(f"{kubelet}/plugins/link.sock").symlink_to(healthy.path("/srv/a.sock"))
    healthy.path(f"{kubelet}/plugins/volume").mkdir()
    healthy.mount(f"{kubelet}/plugins/volume", "--bind", healthy.path("/srv"))
    healthy.write(f"{kubelet}/plugins/file.sock", "")
    os.mkfifo(healthy.path(f"{kubelet}/plugins/fifo.sock"))

    registry = f"{kubelet}/plugins_registry"
    with (
        bind(healthy, f"{registry}/b-reg.sock") as busy,
        bind(healthy, f"{registry}/datagram.sock", socket.SOCK_DGRAM),
        socket.socket(socket.AF_UNIX) as client,
    ):
        busy.listen(0)
        with contextlib.chdir(healthy.path(registry)):
            client.connect("b-reg.sock")
        before = healthy.tree()
        assert findings(healthy.run("doctor", code=3)).keys() == set(dead)
        if how == "record":
            healthy.run("install", "kubelet-sockets")
        words = {"doctor": ["doctor", "--fix"], "adopt": ["uninstall", "kubelet-sockets", "--adopt"]}
        healthy.run(*words.get(how, ["uninstall", "kubelet-sockets"]))
    assert healthy.tree() == {path: facts for path, facts in before.items() if path not in dead}


def test_a_config_that_another_product_renamed_is_reported_and_removed(healthy):
    healthy.install(DEMO)
    renamed = f"{NET}/05-demo.conflist.cilium_bak"
    healthy.path(f"{NET}/05-demo.conflist").rename(healthy.path(renamed))
    assert healthy.run("status", code=3).verdicts(renamed) == ["moved"]
    healthy.uninstall()
    assert (healthy.listdir(NET), healthy.exists(STATE)) == (["50-good.conflist"], False)


CNI_TABLES = {2: "io.containerd.grpc.v1.cri", 3: "io.containerd.cri.v1.runtime"}


@pytest.mark.parametrize("imported", [False, True], ids=["main file", "import"])
@pytest.mark.parametrize("version", CNI_TABLES)
@pytest.mark.parametrize("name", ["10-net.conflist.template", "net.conf.tmpl", "net.conflist.new"])
def test_containerds_config_template_is_no_temp_file(healthy, name, version, imported):
    template = f"{NET}/{name}"
    settings = f'version = {version}\n[plugins."{CNI_TABLES[version]}".cni]\nconf_template = "{template}"\n'
    healthy.write("/etc/containerd/cni.toml", settings)
    importing = f'version = {version}\nimports = ["/etc/containerd/cni.toml"]\n'
    healthy.write("/etc/containerd/config.toml", importing if imported else settings)
    healthy.write(template, conflist({"type": "bridge", "ipam": {"subnet": "{{.PodCIDR}}"}}))
    before = healthy.tree()
    healthy.write(GOOD + ".tmp.123", "")
    healthy.run("doctor", "--fix")
    assert healthy.tree_without_state() == before


@pytest.mark.parametrize(
    "dead",
    [
        {FIRST: conflist("gone")},
        {f"{NET}/10-net.conf": '{"name": "n", "type": "gone"}'},
        {FIRST: conflist({"type": "bridge", "kubeconfig": "/gone"})},
        {FIRST: "{broken"},
        {FIRST: conflist("gone"), f"{NET}/20-next.conflist": conflist("gone")},
    ],
    ids=["list", "converted", "kubeconfig", "unparsable", "two"],
)
def test_a_repair_that_changes_the_primary_says_clean_only_if_our_chain_entry_follows(healthy, dead):
    for path, text in dead.items():
        healthy.write(path, text)
    recipe = {"files": [plugin("mesh")], "chain": [{"type": "mesh"}]}
    healthy.install(**recipe, code=(0, 3))
    repaired = healthy.run("doctor", "--fix", code=(0, 3))
    healthy.run("doctor", code=repaired["exitCode"])
    healthy.install(**recipe)
    healthy.uninstall()
    assert not [name for name, text in healthy.texts(NET).items() if "mesh" in text]
