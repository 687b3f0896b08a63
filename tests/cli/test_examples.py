"""The recipes in `examples/recipes`, with stand-ins for the products' binaries and agents."""

import contextlib
import json
import socket
import subprocess

import pytest
import yaml
from support.node import BIN, BINARY, NET, PROJECT, conflist, schema, script
from support.sysctls import own_sysctls, sysctl, values
from support.watching import set_token

EXAMPLES = PROJECT / "examples/recipes"
SITE = f"{NET}/50-site.conflist"
AWKWARD = 'a "quote", a } and\na newline'
PORTMAP = {"type": "portmap", "snat": True, "capabilities": {"portMappings": True}}


@pytest.fixture
def site(node):
    """A node with a network and a few reference plugins, and a pod's token."""
    for name in ("bridge", "host-local", "portmap"):
        node.write(f"{BIN}/{name}", script(f"the node's {name}"), 0o755)
    node.write(SITE, conflist("bridge", name="site"))
    node.path("/run").mkdir()
    set_token(node, "the pod's token")
    return node


def image(node, variable, *names):
    """A directory of the product's image, which that variable names."""
    folder = node.home / variable
    folder.mkdir()
    for name in names:
        (folder / name).write_text(script(f"the product's {name}"))
        (folder / name).chmod(0o755)
    node.env[variable] = str(folder)


def from_the_product(node):
    return {name for name in node.listdir(BIN) if "the product's" in node.read(f"{BIN}/{name}")}


def install(node, name, code=0):
    node.run("install", EXAMPLES / f"{name}.yaml", code=code)
    schema("manifest").validate(node.manifest(name))
    return node.run("status", code=code)


def parsed(node, path):
    return json.loads(node.read(path))


def assert_same_json(found, wanted):
    """Python takes 1 for True."""
    assert json.dumps(found, indent=1, sort_keys=True) == json.dumps(wanted, indent=1, sort_keys=True)


def assert_is_the_pods_kubeconfig(node, path):
    assert yaml.safe_load(node.read(path))["users"][0]["user"]["token"] == "the pod's token"
    assert node.tree()[path]["mode"] == "-rw-------"


@contextlib.contextmanager
def agent(node, path):
    """A socket's address is short, so it is bound from its own directory."""
    file = node.path(path)
    file.parent.mkdir(exist_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        with contextlib.chdir(file.parent):
            listener.bind(file.name)
        listener.listen()
        yield


def remove_socket(node, path):
    node.path(path).unlink()
    node.path(path).parent.rmdir()


@pytest.mark.parametrize("recipe", sorted(EXAMPLES.iterdir()), ids=lambda recipe: recipe.stem)
def test_a_recipe_passes_check_with_no_node_image_or_settings(recipe):
    schema("recipe").validate(yaml.safe_load(recipe.read_text()))
    done = subprocess.run([BINARY, "check", recipe], env={}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"../examples/recipes/{recipe.name}" in (PROJECT / "docs/examples.md").read_text()


def test_calico(site):
    plugins = {"calico", "flannel", "host-local", "loopback", "portmap", "tuning"}
    image(site, "PLUGIN_DIR", *plugins, "install")
    site.write(f"{BIN}/loopback", script("the node's loopback"), 0o755)
    site.env |= {"KUBERNETES_NODE_NAME": "node-1", "CNI_MTU": "1440", "LOG_FILE_PATH": AWKWARD}
    before = site.tree()

    install(site, "calico")
    assert from_the_product(site) == plugins | {"calico-ipam"}
    assert_is_the_pods_kubeconfig(site, f"{NET}/calico-kubeconfig")
    calico = {
        "type": "calico",
        "log_level": "info",
        "log_file_path": AWKWARD,
        "datastore_type": "kubernetes",
        "nodename": "node-1",
        "mtu": 1440,
        "ipam": {"type": "calico-ipam"},
        "policy": {"type": "k8s"},
        "kubernetes": {"kubeconfig": f"{NET}/calico-kubeconfig"},
    }
    wanted = {"name": "k8s-pod-network", "cniVersion": "0.3.1", "plugins": [calico, PORTMAP]}
    assert_same_json(parsed(site, f"{NET}/10-calico.conflist"), wanted)

    site.uninstall("calico")
    assert site.tree() == before


@pytest.mark.parametrize("has_loopback", [True, False])
def test_cilium(site, has_loopback):
    config, api = f"{NET}/05-cilium.conflist", "/run/cilium/cilium.sock"
    key = "net.ipv4.conf.all.rp_filter"
    image(site, "PLUGIN_DIR", "cilium-cni")
    image(site, "LOOPBACK_DIR", "loopback")
    site.env["CILIUM_DEBUG"] = "true"
    if has_loopback:
        site.write(f"{BIN}/loopback", script("the node's loopback"), 0o755)
    else:
        site.path(SITE).unlink()  # Any config would hold the loopback that we brought.
    with own_sysctls(site):
        sysctl(site, key).write_text("1")
        before = site.tree()

        assert api in install(site, "cilium", code=3).reason(config)
        assert from_the_product(site) == ({"cilium-cni"} if has_loopback else {"cilium-cni", "loopback"})
        assert (site.exists(config), values(site, [key])) == (False, {key: "0"})
        assert "-net.ipv4.conf.lxc*.rp_filter = 0\n" in site.read("/etc/sysctl.d/99-zzz-override_cilium.conf")

        with agent(site, api):
            install(site, "cilium")
        remove_socket(site, api)
        entry = {"type": "cilium-cni", "enable-debug": True, "log-file": "/var/run/cilium/cilium-cni.log"}
        assert_same_json(parsed(site, config), {"cniVersion": "0.3.1", "name": "cilium", "plugins": [entry]})
        install(site, "cilium")  # The config stays while the agent restarts.

        site.uninstall("cilium")
        assert (site.tree(), values(site, [key])) == (before, {key: "1"})


def test_the_amazon_vpc_cni(site):
    config, ipamd = f"{NET}/10-aws.conflist", "/run/aws-node/ipamd.sock"
    keys = rp_filter, early_demux = "net.ipv4.conf.lo.rp_filter", "net.ipv4.tcp_early_demux"
    image(site, "PLUGIN_DIR", "aws-cni", "egress-cni", "aws-k8s-agent")
    image(site, "REFERENCE_PLUGIN_DIR", "host-local", "portmap", "bandwidth")
    site.env |= {"PRIMARY_INTERFACE": "lo", "POD_MTU": "1500", "TCP_EARLY_DEMUX": "0"}
    with own_sysctls(site):
        sysctl(site, rp_filter).write_text("1")
        before = site.tree()

        assert ipamd in install(site, "aws-vpc-cni", code=3).reason(config)
        assert from_the_product(site) == {"aws-cni", "egress-cni", "host-local", "portmap", "bandwidth"}
        assert (site.exists(config), values(site, keys)) == (False, {rp_filter: "2", early_demux: "0"})

        with agent(site, ipamd):
            install(site, "aws-vpc-cni")
        remove_socket(site, ipamd)
        shared = {"mtu": "1500", "pluginLogLevel": "Debug"}
        aws = shared | {
            "name": "aws-cni",
            "type": "aws-cni",
            "vethPrefix": "eni",
            "podSGEnforcingMode": "strict",
            "pluginLogFile": "/var/log/aws-routed-eni/plugin.log",
            "capabilities": {"io.kubernetes.cri.pod-annotations": True},
        }
        egress = shared | {
            "name": "egress-cni",
            "type": "egress-cni",
            "enabled": "false",
            "randomizeSNAT": "prng",
            "nodeIP": "",
            "ipam": {
                "type": "host-local",
                "ranges": [[{"subnet": "fd00::ac:00/118"}]],
                "routes": [{"dst": "::/0"}],
                "dataDir": "/run/cni/v4pd/egress-v6-ipam",
            },
            "pluginLogFile": "/var/log/aws-routed-eni/egress-v6-plugin.log",
        }
        network = {"cniVersion": "0.4.0", "name": "aws-cni", "disableCheck": True}
        assert_same_json(parsed(site, config), network | {"plugins": [aws, egress, PORTMAP]})

        site.uninstall("aws-vpc-cni")
        assert (site.tree(), values(site, keys)) == (before, {rp_filter: "1", early_demux: "1"})


def test_istio(site):
    image(site, "PLUGIN_DIR", "istio-cni")
    site.env |= {"POD_NAMESPACE": "istio-system", "AMBIENT_ENABLED": "true"}
    other = conflist("bridge", name="other")
    site.write(f"{NET}/60-other.conflist", other)
    before = site.tree()

    install(site, "istio-cni")
    assert from_the_product(site) == {"istio-cni"}
    assert_is_the_pods_kubeconfig(site, "/run/istio-cni/istio-cni-kubeconfig")
    ambient = {"matchLabels": {"istio.io/dataplane-mode": "ambient"}}
    not_opted_out = {"key": "istio.io/dataplane-mode", "operator": "NotIn", "values": ["none"]}
    entry = {
        "name": "istio-cni",
        "type": "istio-cni",
        "plugin_log_level": "info",
        "cni_agent_run_dir": "/run/istio-cni",
        "ambient_enabled": True,
        "enablement_selectors": [
            {"podSelector": ambient},
            {"podSelector": {"matchExpressions": [not_opted_out]}, "namespaceSelector": ambient},
        ],
        "exclude_namespaces": ["kube-system"],
        "pod_namespace": "istio-system",
        "native_nftables": False,
        "enable_ambient_detection_retry": False,
    }
    assert_same_json(parsed(site, SITE)["plugins"], [{"type": "bridge"}, entry])
    assert site.read(f"{NET}/60-other.conflist") == other

    with agent(site, "/run/istio-cni/log.sock"):
        site.path("/run/istio-cni/istio-cni.log").write_text("what the plugin logged")
    site.uninstall("istio-cni")
    assert site.tree() == before


def test_linkerd(site):
    kubeconfig = f"{NET}/ZZZ-linkerd-cni-kubeconfig"
    image(site, "PLUGIN_DIR", "linkerd-cni")
    site.env |= {"PROXY_UID": "65534", "IPV6": "true", "IPTABLES_MODE": "nft", "LOG_LEVEL": AWKWARD}
    site.write(f"{NET}/60-other.conf", '{"cniVersion": "0.4.0", "name": "other", "type": "bridge"}')
    before = site.tree()

    install(site, "linkerd-cni")
    assert from_the_product(site) == {"linkerd-cni"}
    assert_is_the_pods_kubeconfig(site, kubeconfig)
    entry = {
        "name": "linkerd-cni",
        "type": "linkerd-cni",
        "log_level": AWKWARD,
        "kubernetes": {"kubeconfig": kubeconfig},
        "linkerd": {
            "incoming-proxy-port": 4143,
            "outgoing-proxy-port": 4140,
            "proxy-uid": 65534,
            "proxy-gid": 2102,
            "ports-to-redirect": [],
            "inbound-ports-to-ignore": ["4190", "4191"],
            "simulate": False,
            "use-wait-flag": False,
            "iptables-mode": "nft",
            "ipv6": True,
        },
    }
    assert site.listdir(NET) == ["50-site.conflist", "60-other.conflist", "ZZZ-linkerd-cni-kubeconfig"]
    for config, network in ((SITE, "site"), (f"{NET}/60-other.conflist", "other")):
        assert (parsed(site, config)["name"], site.types(config)) == (network, ["bridge", "linkerd-cni"])
        assert_same_json(parsed(site, config)["plugins"][1], entry)

    site.uninstall("linkerd-cni")
    assert site.tree() == before


@pytest.mark.parametrize(
    ("name", "variable"), [("calico", "CNI_MTU"), ("cilium", "CILIUM_DEBUG"), ("linkerd-cni", "PROXY_UID")]
)
def test_a_setting_of_the_wrong_type_is_named_and_changes_nothing(site, name, variable):
    site.env |= {"KUBERNETES_NODE_NAME": "node-1", variable: '1, "type": "other"'}
    stamps = site.stamps()
    assert variable in site.run("install", EXAMPLES / f"{name}.yaml", code=2).error
    assert site.stamps() == stamps
