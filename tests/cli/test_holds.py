"""Rule 7: what is still called stays."""

import base64
import json

import pytest
from support.node import BIN, DEMO, NET, STATE, config, conflist, pattern, plugin, script

OTHER = f"{NET}/10-other.conflist"


def cache(text, key="config"):
    return {"kind": "cniCacheV1", key: base64.b64encode(text.encode()).decode()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("demo", conflist("bridge", "demo")),
        ("demo", conflist({"type": "bridge", "ipam": {"type": "demo"}})),
        ("demo", conflist({"type": "multus", "delegates": [{"plugins": [{"type": "demo"}]}]})),
        ("demo", '{"name": "cut off", "plugins": [{"type": "demo"'),
        ("bridge", conflist("flannel")),
        ("host-local", conflist("flannel")),
        ("loopback", conflist("anything")),
    ],
)
def test_a_binary_stays_until_the_config_that_calls_it_goes(node, name, text):
    before = node.tree()
    node.install([plugin(name), plugin("unused")])
    node.write(OTHER, text)
    report = node.uninstall(code=3)
    assert node.listdir(BIN) == [name]
    assert report.verdicts(f"{BIN}/{name}") == ["held"]
    assert "10-other.conflist" in report.reason(f"{BIN}/{name}")
    assert report["next"][0]["command"] == f"hosthook uninstall demo --root {node.root}"
    assert node.run("status", code=3)["installations"][0]["phase"] == "uninstalling"
    node.path(OTHER).unlink()
    node.uninstall()
    assert node.tree() == before


def test_what_a_held_plugin_may_read_is_held_with_it(node):
    before = node.tree()
    state = {"path": "/var/lib/demo/nodename", "content": "a"}
    node.install(
        [*DEMO, plugin("unused"), config("demo.d/demo.conf", "{}"), state], generated=[pattern("demo*")]
    )
    node.write(f"{NET}/demo-kubeconfig", "secret")
    node.write(f"{NET}/demo.conflist.tmp", "")
    node.write(OTHER, conflist("demo"))
    report = node.uninstall(code=3)
    assert (node.listdir(BIN), node.listdir(NET)) == (
        ["demo"],
        ["10-other.conflist", "demo-kubeconfig", "demo.d"],
    )
    for path in (f"{NET}/demo.d/demo.conf", f"{NET}/demo-kubeconfig", state["path"]):
        assert report.reason(path) == "the plugin demo is held, and may read it"
    node.path(OTHER).unlink()
    node.uninstall()
    assert node.tree() == before


def test_a_held_reference_plugin_holds_no_other_file(node):
    node.install([plugin("loopback"), plugin("demo"), config("demo.d/kubeconfig", "secret")])
    node.write(OTHER, conflist("bridge"))
    node.uninstall(code=3)
    assert (node.listdir(BIN), node.listdir(NET)) == (["loopback"], ["10-other.conflist"])


def test_a_type_that_is_no_plugin_holds_nothing(node):
    node.install([plugin("k8s"), plugin("bridge")])
    node.write(OTHER, conflist({"type": "flannel", "delegate": {"type": "ptp"}, "policy": {"type": "k8s"}}))
    node.uninstall()
    assert node.listdir(BIN) == []


def test_symlinks_hold_what_they_lead_to(node):
    links = {"ipam": "current/real", "current": "v1"}
    files = [{"path": "${hostCNIBinDir}/" + name, "symlink": target} for name, target in links.items()]
    node.install([plugin("v1/real"), plugin("direct"), plugin("unused"), *files])
    node.path(f"{BIN}/theirs").symlink_to(f"{BIN}/direct")
    node.write(OTHER, conflist("ipam", "theirs"))
    assert node.uninstall(code=3).verdicts(f"{BIN}/v1") == ["held"]
    assert node.listdir(BIN) == ["current", "direct", "ipam", "theirs", "v1"]
    assert node.read(f"{BIN}/ipam") == script("v1/real v1")


def test_a_symlinked_config_and_a_plugin_directory_count(node):
    node.install([plugin("a"), plugin("b"), plugin("c")])
    node.write("/etc/site/net", conflist("a", name="site"))
    node.path(OTHER).symlink_to("/etc/site/net")
    node.write(f"{NET}/site/extra.conf", '{"type": "b"}')
    node.write(f"{NET}/unrelated/extra.conf", '{"type": "c"}')
    node.uninstall(code=3)
    assert node.listdir(BIN) == ["a", "b"]


def test_a_binary_that_gives_way_to_an_original_is_not_held(node):
    node.write(f"{BIN}/demo", "theirs")
    node.write(OTHER, conflist("demo"))
    before = node.tree()
    node.install(DEMO)
    assert node.uninstall()["primary"]["config"] == OTHER
    assert node.tree() == before


def test_a_config_that_comes_back_holds_what_it_calls(node):
    node.write(f"{NET}/05-demo.conflist", conflist("demo", name="older"))
    node.install(DEMO)
    assert node.uninstall(code=3).verdicts(f"{BIN}/demo") == ["held"]


def test_an_upgrade_holds_a_dropped_binary_too(node):
    node.install([plugin("old"), plugin("new")])
    node.write(OTHER, conflist("old"))
    assert node.install([plugin("new")], code=3).verdicts(f"{BIN}/old") == ["held"]
    node.path(OTHER).unlink()
    node.install([plugin("new")])
    assert node.listdir(BIN) == ["new"]


def test_rule_10_a_config_that_cannot_be_read_may_call_anything(node):
    node.install([plugin("demo")])
    node.write(OTHER, " " * (2 << 20))
    assert "larger than 1 MiB" in node.uninstall(code=3).reason(f"{BIN}/demo")


@pytest.mark.parametrize(
    ("sockets", "flags", "held"),
    [
        ([], [], True),
        (["crio/crio.sock"], [], True),
        (["crio/crio.sock", "containerd/containerd.sock"], [], True),
        (["containerd/containerd.sock"], [], False),
        ([], ["--runtime", "containerd://1.7.2"], False),
    ],
)
def test_a_pods_cached_config_holds_unless_the_runtime_is_containerd(node, sockets, flags, held):
    text = conflist({"type": "demo", "kubeconfig": f"{NET}/demo.d/kubeconfig"})
    node.install([plugin("demo"), config("demo.d/kubeconfig", "secret"), config("05.conflist", text)])
    node.write("/var/lib/cni/results/net-0123-eth0", json.dumps(cache(text)))
    for socket in sockets:
        node.write(f"/run/{socket}", "")
    node.uninstall("demo", *flags, code=3 if held else 0)
    assert not node.exists(f"{NET}/05.conflist")
    assert node.exists(f"{BIN}/demo") == node.exists(f"{NET}/demo.d/kubeconfig") == node.exists(STATE) == held


def test_rule_4_an_edited_config_is_set_aside_even_while_a_pod_holds_its_plugin(node):
    node.install(DEMO)
    node.write("/var/lib/cni/results/net-0123-eth0", json.dumps(cache(conflist("demo"))))
    node.write(f"{NET}/05-demo.conflist", conflist({"type": "demo", "mtu": 1}))
    node.uninstall(code=3)
    assert (node.listdir(NET), node.listdir(BIN)) == ([], ["demo"])


def test_a_meta_plugins_cache_holds_while_a_config_calls_that_plugin(node):
    node.install([plugin("macvlan")])
    node.write("/var/lib/cni/multus/0123", json.dumps([cache('{"type": "macvlan"}', "Bytes")]))
    node.write(OTHER, conflist("multus"))
    node.uninstall("demo", "--runtime", "containerd", code=3)
    node.write(OTHER, conflist("bridge"))
    node.uninstall("demo", "--runtime", "containerd")
    assert node.listdir(BIN) == []


def thick_multus(node, **keys):
    """Its daemon runs in a pod, and names files by where that pod has mounted them."""
    node.write(f"{BIN}/multus-shim", "shim", 0o755)
    return node.write(f"{NET}/00-multus.conf", json.dumps({"name": "multus", "type": "multus-shim", **keys}))


@pytest.mark.parametrize("mount", ["", "/host", "/hostroot"])
@pytest.mark.parametrize("key", ["clusterNetwork", "defaultNetworks"])
def test_a_config_that_another_names_through_a_pods_mount_is_held_with_its_plugin(node, mount, key):
    node.install(DEMO)
    ours = f"{mount}{NET}/05-demo.conflist"
    multus = thick_multus(node, **{key: ours if key == "clusterNetwork" else [ours]})
    node.uninstall(code=3)
    assert node.exists(f"{NET}/05-demo.conflist")
    assert node.exists(f"{BIN}/demo")
    multus.unlink()
    node.uninstall()
    assert (node.listdir(NET), node.listdir(BIN)) == ([], ["multus-shim"])


def test_a_config_of_the_same_name_in_another_directory_holds_nothing(node):
    node.install(DEMO)
    thick_multus(node, clusterNetwork="/host/etc/site/05-demo.conflist")
    node.uninstall()
    assert (node.listdir(NET), node.listdir(BIN)) == (["00-multus.conf"], ["multus-shim"])
