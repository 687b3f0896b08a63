"""Plugins that cannot run, lie in the wrong place, lack a version, or have lost their agent."""

import json
import shutil
import subprocess
import sys

import pytest
from support.doctor import (
    CONTAINERD_CONFIG,
    REAL_PLUGINS,
    SITE,
    add_plugins,
    assert_healthy,
    bridge,
    findings,
    only_reported,
    paste,
    single,
    start,
)
from support.node import BIN, NET, conflist
from support.runtime import bind

FIRST = f"{NET}/00-first.conflist"


def other_architecture(elf):
    return elf[:18] + (b"\x3e" if elf[18] == 0xB7 else b"\xb7") + elf[19:]


BROKEN = {
    "not executable": (lambda elf: elf, 0o644, "not executable"),
    "empty": (lambda elf: b"", 0o755, "is empty"),
    "cut short": (lambda elf: elf[: len(elf) // 2], 0o755, "cut short"),
    "another architecture": (other_architecture, 0o755, "architecture"),
    "an error page": (lambda elf: b"<html>404</html>", 0o755, "neither"),
}


@pytest.mark.parametrize("name", ["bridge", "host-local", "portmap", "loopback"])
@pytest.mark.parametrize("how", BROKEN)
def test_a_plugin_that_cannot_run_is_named_and_its_config_stays(working, how, name):
    damage, mode, words = BROKEN[how]
    working.write(f"{NET}/99-other.conflist", conflist("unharmed", name="other"))
    add_plugins(working, "unharmed")
    working.write(f"{BIN}/{name}", damage((REAL_PLUGINS / name).read_bytes()), mode)
    finding = only_reported(working)
    assert f"{BIN}/{name}" in finding["reason"]
    assert words in finding["reason"]
    assert finding["harm"] == "no-pods"


def test_a_broken_reference_plugin_that_no_config_calls_stops_no_pod(working):
    working.write(f"{BIN}/LICENSE", "Not everything in a bin dir is a plugin.")
    assert_healthy(working)
    working.write(f"{BIN}/macvlan", "", 0o755)
    finding = only_reported(working)
    assert (finding["path"], "harm" in finding) == (f"{BIN}/macvlan", False)


def test_plugins_on_a_noexec_mount_cannot_run(working):
    working.mount(BIN, "--bind", "-o", "noexec", working.path(BIN))
    assert "noexec" in working.run("doctor", "--fix", code=3).reason(SITE)


def test_a_dead_entry_goes_but_not_the_config_whose_own_plugin_cannot_run(working):
    working.write(SITE, conflist(bridge(), "gone"))
    working.write(f"{NET}/99-other.conflist", conflist("portmap", name="other"))
    working.path(f"{BIN}/bridge").chmod(0o644)
    assert "not executable" in working.run("doctor", "--fix", code=3).reason(SITE)
    assert working.types(SITE) == ["bridge"]


@pytest.mark.parametrize("elsewhere", ["/usr/lib/cni", "/usr/libexec/cni", "/var/lib/rancher/k3s/data/cni"])
def test_a_plugin_in_a_directory_that_the_runtime_does_not_read(working, elsewhere):
    working.write(FIRST, conflist("vendor"))
    add_plugins(working, "vendor", folder=elsewhere)
    assert f"but in {elsewhere}" in only_reported(working)["reason"]


@pytest.mark.parametrize("name", ["bridge", "portmap", "loopback"])
def test_a_missing_reference_plugin_costs_no_config(working, name):
    working.write(f"{NET}/99-other.conflist", conflist("unharmed", name="other"))
    add_plugins(working, "unharmed")
    working.path(f"{BIN}/{name}").unlink()
    assert "install the CNI reference plugins" in only_reported(working)["fix"]


def test_containerd_with_a_loopback_of_its_own_needs_no_plugin_for_it(working):
    working.path(f"{BIN}/loopback").unlink()
    working.write(
        CONTAINERD_CONFIG,
        'version = 3\n[plugins."io.containerd.cri.v1.runtime".cni]\nuse_internal_loopback = true\n',
    )
    assert_healthy(working)


def doctor_as_its_own_root(node):
    """Plugins are run only where the root is `/`. They find a shell in a read-only view of /usr."""
    shutil.copy(node.binary, node.path("/hosthook"))
    for name in ("bin", "lib", "lib64"):
        if not node.exists(name):
            node.path(name).symlink_to(f"usr/{name}")
    for folder in ("/usr", "/dev"):
        if not node.exists(folder):
            node.path(folder).mkdir()
            node.mount(folder, "--bind", "-o", "ro", folder)
    words = ["unshare", "--net", "chroot", node.root, "/hosthook", "doctor", "--fix", "--output=json"]
    return json.loads(subprocess.run(words, capture_output=True, timeout=30).stdout)


def test_a_real_plugin_that_lacks_its_configs_version(working):
    shutil.copy(REAL_PLUGINS / "portmap", working.path(BIN))
    assert findings(doctor_as_its_own_root(working)) == {}
    future = json.loads(working.read(SITE)) | {"cniVersion": "9.0.0"}
    working.write(SITE, json.dumps(future))
    [finding] = findings(doctor_as_its_own_root(working)).values()
    assert f"written for CNI 9.0.0, but {BIN}/portmap knows only 0.1.0" in finding["reason"]
    assert findings(working.run("doctor")) == {}  # Under another root, no plugin is run.
    working.write(SITE, json.dumps(future | {"cniVersions": ["1.0.0"]}))
    assert findings(doctor_as_its_own_root(working)) == {}


@pytest.mark.parametrize(
    "body",
    ["sleep 600 & wait", "exec yes", "echo nonsense", 'echo \'{"supportedVersions": ["0.1.0"]}\'; exit 1'],
)
def test_a_plugin_with_no_usable_answer_proves_nothing_and_is_asked_once(working, body):
    working.write(f"{BIN}/portmap", f"#!/bin/sh\necho $CNI_COMMAND >>/asked\n{body}\n", 0o755)
    working.write(f"{BIN}/idle", "#!/bin/sh\necho idle >>/asked\n", 0o755)
    working.write(f"{NET}/99-unused.conflist", conflist("idle"))
    working.write(f"{SITE}.tmp", "")  # So that it looks, repairs and looks again.
    assert list(findings(doctor_as_its_own_root(working))) == [f"{SITE}.tmp"]
    assert working.read("/asked") == "VERSION\n"


# For each product: its plugin, its agent, and what the one needs from the other.
AGENTS = {
    "antrea": ("antrea", "antrea-agent", "/run/antrea/cni.sock"),
    "calico": ("calico", "calico component felix", "/var/lib/calico/nodename"),
    "cilium": ("cilium-cni", "cilium-agent --config-dir=/tmp", "/run/cilium/cilium.sock"),
    "contiv": ("contivk8s", "/contiv/bin/netplugin", "/run/contiv/contiv-cni.sock"),
    "flannel": ("flannel", "/opt/bin/flanneld", "/run/flannel/subnet.env"),
    "istio-cni": ("istio-cni", "install-cni", "/run/istio-cni/istio-cni-kubeconfig"),
    "kube-ovn": ("kube-ovn", "./kube-ovn-daemon", "/run/openvswitch/kube-ovn-daemon.sock"),
    "multus": ("multus-shim", "/usr/src/multus-cni/bin/multus-daemon", "/run/multus/multus.sock"),
}


def provide(node, path):
    if not path.endswith(".sock"):
        return node.write(path, "").open()
    server = bind(node.path(path))
    server.listen()
    return server


@pytest.mark.parametrize("product", AGENTS)
def test_a_plugin_whose_agent_has_gone(working, product):
    plugin, agent, needed = AGENTS[product]
    add_plugins(working, plugin)
    working.write(FIRST, conflist(plugin))
    finding = only_reported(working)
    assert f"{needed} is missing" in finding["reason"]
    assert (finding["product"], finding["harm"]) == (product, "no-pods")

    with provide(working, needed):
        assert_healthy(working)
    if needed.endswith(".sock"):
        assert "refuses connections" in findings(working.run("doctor", code=3))[FIRST]["reason"]
    working.path(needed).unlink()
    start(working, agent)  # It may be starting.
    assert_healthy(working)
    assert f"runs, but {needed} is missing" in working.run("doctor")["warnings"][0]


@pytest.mark.parametrize("product", ["antrea", "calico", "cilium"])
@pytest.mark.parametrize("chained", [False, True])
def test_a_running_network_keeps_its_plugin_in_a_config_of_any_name(working, product, chained):
    plugin, agent, _ = AGENTS[product]
    working.write(FIRST, conflist(*[bridge()] * chained, plugin))
    start(working, agent)
    assert f"{product} is running here" in only_reported(working)["fix"]


def test_the_command_for_a_departed_agent_works_when_pasted(working):
    add_plugins(working, "cilium-cni")
    working.write(f"{NET}/05-cilium.conflist", conflist("cilium-cni"))
    answer = working.run("doctor", code=3)["answer"]
    assert answer["text"].startswith("New pods cannot start on this node.")
    assert "uninstall cilium --adopt" in answer["command"]
    assert paste(answer["command"]) == 0
    assert_healthy(working)


@pytest.mark.parametrize(
    ("entry", "needed"),
    [
        ({"type": "flannel", "subnetFile": "/snap/flannel/subnet.env"}, "/snap/flannel/subnet.env"),
        ({"type": "multus-shim", "daemonSocketDir": "/run/multus/socket"}, "/run/multus/socket/multus.sock"),
        (
            {"type": "istio-cni", "kubeconfig": f"{NET}/ZZZ-istio-cni-kubeconfig"},
            f"{NET}/ZZZ-istio-cni-kubeconfig",
        ),
        ({"type": "multus"}, "/thin-multus-needs-nothing"),
    ],
)
def test_a_config_may_say_where_its_agent_is(working, entry, needed):
    add_plugins(working, entry["type"])
    working.write(FIRST, conflist(entry))
    with provide(working, needed):
        assert_healthy(working)


@pytest.mark.parametrize(("plugin", "port"), [("aws-cni", 50051), ("weave-net", 6784)])
def test_an_agent_on_a_port_is_looked_for_only_in_the_nodes_network(working, net, plugin, port):
    add_plugins(working, plugin)
    working.write(FIRST, conflist(plugin))
    assert "--read-network" in working.run("doctor")["warnings"][0]
    assert f"port {port}" in only_reported(working, "--read-network", wrapper=net.enter)["reason"]
    listen = f"import socket; s = socket.create_server(('', {port})); print(flush=True); open(0).read()"
    with subprocess.Popen(
        [*net.enter, sys.executable, "-c", listen], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as agent:
        agent.stdout.readline()
        assert_healthy(working, "--read-network", wrapper=net.enter)


def test_with_no_proc_the_agent_is_not_judged(working):
    add_plugins(working, "cilium-cni")
    working.write(FIRST, conflist("cilium-cni"))
    shutil.rmtree(working.path("/proc"))
    assert "the root has no /proc" in working.run("doctor")["warnings"][0]


@pytest.mark.parametrize("program", ["k3s server", "/usr/local/bin/k3s agent"])
def test_k3s_is_flannels_agent(node, program):
    top = "/var/lib/rancher/k3s"
    add_plugins(node, "flannel", "bridge", "host-local", "loopback", folder=f"{top}/data/current/bin")
    node.write(f"{top}/agent/etc/cni/net.d/10-flannel.conflist", conflist("flannel", name="cbr0"))
    start(node, program)
    assert_healthy(node)
    assert node.uninstall("flannel", "--adopt", code=3).objects("blocked") == ["flannel"]


def test_k3s_is_no_kubelet_when_it_is_only_a_server_or_a_client(node):
    node.write("/var/lib/rancher/k3s/agent/etc/cni/net.d/.keep", "")
    start(node, "k3s server --disable-agent --write-kubeconfig-mode 600", "k3s ctr run -d /image web")
    report = node.run("doctor")
    assert report["primary"]["netDir"] == "/var/lib/rancher/k3s/agent/etc/cni/net.d"
    node.write("/proc/1/cmdline", "k3s\0server\0")
    node.run("doctor", code=3)


def test_a_product_that_is_known_to_have_left_goes_only_if_the_network_can_do_without_it(working):
    add_plugins(working, "multus-shim", "istio-cni", "cilium-cni")
    wrapper = f"{NET}/00-multus.conf"
    working.write(wrapper, single("multus", type="multus-shim", clusterNetwork=f"/host{SITE}"))
    working.write(SITE, conflist(bridge(), "istio-cni", name="site"))
    working.write(f"{NET}/20-cilium.conflist", conflist("cilium-cni"))
    repairs = {
        path: line.get("repair") for path, line in findings(working.run("doctor", "--fix", code=3)).items()
    }
    assert repairs == {wrapper: "if-departed", SITE: "if-departed", f"{NET}/20-cilium.conflist": None}

    working.run("doctor", "--fix", "--departed=multus,istio-cni,cilium", code=3)
    assert (working.listdir(NET), working.types(SITE)) == (
        ["10-site.conflist", "20-cilium.conflist"],
        ["bridge"],
    )
    working.run("doctor", "--departed=nothing-known", code=2)


@pytest.mark.parametrize(
    ("product", "agent", "entry"),
    [
        (
            "consul-cni",
            "consul-k8s-control-plane install-cni -log-level=info",
            {"cni_net_dir": NET, "kubeconfig": "ZZZ"},
        ),
        ("kuma-cni", "/install-cni", {"kubernetes": {"kubeconfig": f"{NET}/ZZZ-kuma-cni-kubeconfig"}}),
        ("linkerd-cni", "/bin/sh /linkerd/install-cni.sh", {"kubernetes": {"kubeconfig": f"{NET}/ZZZ"}}),
        ("istio-cni", "install-cni", {"kubernetes": {"kubeconfig": f"{NET}/ZZZ"}}),
    ],
)
def test_a_running_product_is_never_unchained_and_adopting_it_needs_attention(working, product, agent, entry):
    add_plugins(working, product)
    working.write(SITE, conflist(bridge(), {"type": product, **entry}))
    start(working, agent)
    assert "is running here" in only_reported(working)["fix"]
    assert len(working.uninstall(product, "--adopt", code=3).objects("blocked")) == 1
    assert (working.types(SITE), working.exists(f"{BIN}/{product}")) == (["bridge"], False)


def test_an_installer_whose_name_several_products_use_is_not_taken_for_one_that_left_nothing(working):
    start(working, "install-cni")
    working.uninstall("kuma-cni", "--adopt")


def test_adopting_by_a_recipe_that_has_no_name_meets_no_agent(working):
    working.env["RECIPE"] = "apiVersion: hosthook/v1\ngenerated: [{path: /opt/cni/bin/mine}]\n"
    assert working.uninstall("mine", "--adopt", "--recipe=env:RECIPE")["objects"] == []
