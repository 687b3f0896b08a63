"""Finding the directories that the runtime and the kubelet really use."""

import pytest
from support.node import BIN, DEMO, NET, conflist, script

CONTAINERD = "/etc/containerd/config.toml"
KUBELET, SOCKET = "/var/lib/kubelet", "/run/containerd/containerd.sock"
V2 = 'version = 2\n[plugins."io.containerd.grpc.v1.cri".cni]\nbin_dir = "/b"\nconf_dir = "/n"\n'
V3 = "[plugins.'io.containerd.cri.v1.runtime'.cni]\nbin_dir = ''\nbin_dirs = ['/x']"
K3S, MICRO = "/var/lib/rancher/k3s", "/var/snap/microk8s"
K3S_SOCKET = "/run/k3s/containerd/containerd.sock"
CRIO = {
    "/etc/crio/crio.conf": '[crio.network]\nnetwork_dir = "/n"\nplugin_dirs = ["/old"]\n',
    "/etc/crio/crio.conf.d/10-site": '[crio.network]\nplugin_dirs = ["/b/", "/b2"]\n',
}
FLAGS = "/var/lib/kubelet/kubeadm-flags.env"

NODES = {
    "containerd 2, as people save it": (
        {CONTAINERD: "\ufeff# note\r\n" + V2.replace("\n", "\r\n")},
        ("/b", "/n", KUBELET, SOCKET),
    ),
    "containerd 3, imported": (
        {CONTAINERD: "imports = ['conf.d/*.toml', 'config.toml']\n" + V2 + "[grpc]\naddress = '/s'\n"}
        | {"/etc/containerd/conf.d/a.toml": V3},
        ("/x", "/n", KUBELET, "/s"),
    ),
    "containerd's version 4": (
        {CONTAINERD: f"version = 4\n{V3}\n[plugins.'io.containerd.server.v1.grpc']\naddress = '/s'\n"},
        ("/x", NET, KUBELET, "/s"),
    ),
    "a drop-in of the kubelet's": (
        {
            FLAGS: "--config-dir=/etc/k.d --config /etc/k.yaml",
            "/etc/k.yaml": "containerRuntimeEndpoint: /old",
            "/etc/k.d/10-site.conf": "containerRuntimeEndpoint: /s",
            "/etc/k.d/20-site.conf.bak": "containerRuntimeEndpoint: /old",
        },
        (BIN, NET, KUBELET, "/s"),
    ),
    "CRI-O beside an idle containerd": (
        CRIO | {CONTAINERD: V2.replace("/b", "/no"), SOCKET: "", "/run/crio/crio.sock": ""},
        ("/b", "/n", KUBELET, "/run/crio/crio.sock"),
    ),
    "the kubelet's flags win": (
        CRIO
        | {
            CONTAINERD: V2.replace("/b", "/x"),
            f"{KUBELET}/config.yaml": "containerRuntimeEndpoint: /run/crio/crio.sock",
        }
        | {FLAGS: f'# --root-dir=/no\nARGS="--root-dir /k --container-runtime-endpoint=unix://{SOCKET}"'},
        ("/x", "/n", "/k", SOCKET),
    ),
    "k3s": (
        {f"{K3S}/agent/etc/cni/net.d/x": "", f"{K3S}/data/current/bin/x": "", "/var/lib/rancher/rke2/x": ""},
        (f"{K3S}/data/current/bin", f"{K3S}/agent/etc/cni/net.d", KUBELET, K3S_SOCKET),
    ),
    "k3s with a data-dir": (
        {
            "/etc/rancher/k3s/config.yaml": "\ufeff# ours\r\ndata-dir: /d\r\n",
            "/d/agent/etc/containerd/config.toml": V2,
        },
        ("/b", "/n", KUBELET, K3S_SOCKET),
    ),
    "k3s with a data-dir on its command line": (
        {"/proc/7/cmdline": "k3s\0server\0-d\0/d\0", "/d/agent/etc/containerd/config.toml": V2},
        ("/b", "/n", KUBELET, K3S_SOCKET),
    ),
    "containerd's command line": (
        {
            "/proc/7/cmdline": "containerd\0--config=/srv/c.toml\0",
            "/srv/c.toml": V2,
            CONTAINERD: V2.replace("/b", "/no"),
        },
        ("/b", "/n", KUBELET, SOCKET),
    ),
    "Docker's containerd is not the kubelet's": (
        {
            "/proc/7/cmdline": "containerd\0--config\0/run/docker.toml\0",
            "/run/docker.toml": 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]',
            CONTAINERD: V2,
        },
        ("/b", "/n", KUBELET, SOCKET),
    ),
    "a containerd inside a container is not the node's": (
        {
            "/proc/7/cmdline": "containerd\0--config=/srv/c.toml\0",
            "/proc/7/status": "NSpid:\t7\t1\n",
            "/srv/c.toml": V2.replace("/b", "/no"),
            CONTAINERD: V2,
        },
        ("/b", "/n", KUBELET, SOCKET),
    ),
    "the command lines of CRI-O and the kubelet": (
        CRIO
        | {"/proc/7/cmdline": "crio\0--cni-config-dir=/m\0", "/proc/8/cmdline": "kubelet\0--root-dir\0/k\0"},
        ("/b", "/m", "/k", "/run/crio/crio.sock"),
    ),
    "k3s without its flannel": (
        {f"{K3S}/agent/etc/containerd/config.toml": "version = 3", f"{K3S}/data/cni/x": ""},
        (BIN, NET, KUBELET, K3S_SOCKET),
    ),
    "the leftovers of k3s": (
        {
            f"{K3S}/agent/etc/cni/net.d/x": "",
            K3S_SOCKET: "",
            CONTAINERD: V2,
            FLAGS: f"--container-runtime-endpoint={SOCKET}",
        },
        ("/b", "/n", KUBELET, SOCKET),
    ),
    "a table of another version": ({CONTAINERD: V2 + V3}, ("/b", "/n", KUBELET, SOCKET)),
    "the defaults in a table of another version": (
        {CONTAINERD: "version = 2\n" + V3.replace("/x", BIN)},
        (BIN, NET, KUBELET, SOCKET),
    ),
    "a wildcard directory": (
        {CONTAINERD: "imports = ['*/x']", "/etc/containerd/d/x": V2},
        ("/b", "/n", KUBELET, SOCKET),
    ),
    "a variable in the unit": (
        {"/etc/systemd/system/kubelet.service": "Environment=D=/k\nExecStart=kubelet --root-dir=${D}"},
        (BIN, NET, "/k", SOCKET),
    ),
    "RKE2": (
        {"/var/lib/rancher/rke2/agent/etc/containerd/config.toml": V2},
        ("/b", "/n", KUBELET, K3S_SOCKET),
    ),
    "k0s": ({"/var/lib/k0s/kubelet/x": ""}, (BIN, NET, "/var/lib/k0s/kubelet", "/run/k0s/containerd.sock")),
    "MicroK8s": (
        {
            f"{MICRO}/current/args/kubelet": "--root-dir=${SNAP_COMMON}/k\n",
            f"{MICRO}/current/args/containerd.toml": V2,
        },
        ("/b", "/n", f"{MICRO}/common/k", f"{MICRO}/common/run/containerd.sock"),
    ),
    "the k8s snap": (
        {"/var/snap/k8s/common/args/kubelet": '--root-dir="/k"\n', CONTAINERD: V2},
        ("/b", "/n", "/k", SOCKET),
    ),
}


@pytest.mark.parametrize("case", NODES)
def test_directories_and_socket(node, case):
    files, expected = NODES[case]
    for path, text in files.items():
        node.write(path, text)
    stamps = node.stamps()
    runs = "/proc/7/cmdline" in files  # With no config beside it, that may be a finding.
    report = node.run("doctor", *(["--only=runtime"] if runs else []))
    assert tuple(setting["value"] for setting in report["settings"]) == expected
    assert node.stamps() == stamps  # No default directory is made.


def test_install_uses_the_runtimes_bin_dir_and_names_it_when_told_another(node):
    node.write(CONTAINERD, V2.replace("/b", "/home/kubernetes/bin").replace('"/n"', f'"{NET}"'))
    node.make_read_only(BIN)
    assert "/home/kubernetes/bin" in node.install(DEMO, "--cni-bin-dir", BIN, code=1).error
    assert node.listdir(NET) == []
    report = node.install(DEMO)
    assert report["settings"][0] == {
        "name": "cni-bin-dir",
        "value": "/home/kubernetes/bin",
        "source": CONTAINERD,
    }
    assert node.listdir("/home/kubernetes/bin") == ["demo"]
    assert f"but the node uses {NET}" in node.run("status", "--cni-net-dir", "/elsewhere")["warnings"][0]


def test_status_says_when_the_runtime_does_not_read_an_installations_directories(node):
    node.install(DEMO)
    assert node.run("status")["warnings"] == []
    node.write(CONTAINERD, V2)
    for flags in (["--cni-net-dir", NET], []):
        report = node.run("status", *flags, code=3)
        assert "runtime reads /n instead" in report.reason(NET)
    warnings = report["warnings"]
    assert f"demo is installed in {BIN}, but the node uses /b (from {CONTAINERD})" in warnings
    assert f"demo is installed in {NET}, but the node uses /n (from {CONTAINERD})" in warnings


def test_rule_10_a_runtime_config_that_cannot_be_read_is_not_passed_over(node):
    node.install(DEMO)
    node.write(CONTAINERD, V2 + "[broken")
    assert node.run("doctor", code=3).verdicts(CONTAINERD) == ["unknown"]
    assert "line 5 is not valid TOML" in node.install(DEMO, code=1).error
    node.uninstall("multus", "--adopt", code=1)
    node.install(DEMO, "--cni-bin-dir", BIN, "--cni-net-dir", NET)
    node.uninstall()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({CONTAINERD: "version = 2\n" + V3}, "another config version's table"),
        ({CONTAINERD: V2.replace("= 2", "= 3")}, "another config version's table"),
        (
            {f"{K3S}/agent/x": "", "/var/lib/rancher/rke2/agent/etc/containerd/config.toml": ""},
            "both k3s and RKE2",
        ),
    ],
)
def test_rule_10_directories_that_could_be_either_have_to_be_given(node, files, cause):
    for path, text in files.items():
        node.write(path, text)
    assert cause in node.install(DEMO, code=1).error
    node.install(DEMO, "--cni-bin-dir", BIN, "--cni-net-dir", NET)


def test_rule_7_a_runtime_class_with_its_own_net_dir_holds_a_plugin(node):
    kata = '[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata]\ncni_conf_dir = "/etc/cni/kata"'
    node.write(CONTAINERD, "version = 2\n" + kata)
    node.install(DEMO)
    node.write("/etc/cni/kata/10.conflist", conflist("demo"))
    assert "/etc/cni/kata/10.conflist" in node.uninstall(code=3).reason(f"{BIN}/demo")


def test_crios_older_key_adds_a_bin_dir(node):
    node.write("/etc/crio/crio.conf", '[crio.network]\nplugin_dir = "/b"\n')
    node.write(f"{NET}/10.conflist", conflist("a", "b"))
    for path in (f"{BIN}/a", "/b/b"):
        node.write(path, script(path), 0o755)
    assert node.run("doctor")["paths"] == []


def test_crios_default_network_is_the_primary_wherever_it_sorts(node):
    node.write("/etc/crio/crio.conf", '[crio.network]\ncni_default_network = "second"\n')
    node.write(f"{NET}/10.conflist", conflist("a"))
    node.write(f"{NET}/20.conflist", conflist("b", name="second"))
    for name in ("a", "b", "demo"):
        node.write(f"{BIN}/{name}", script(name), 0o755)
    node.install(chain=[{"type": "demo"}])
    assert node.types(f"{NET}/20.conflist") == ["b", "demo"]
    assert node.uninstall()["primary"]["config"] == f"{NET}/20.conflist"
