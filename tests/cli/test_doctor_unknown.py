"""What `doctor` could not read never counts as healthy."""

import pytest
from support.doctor import SITE, bridge, findings
from support.node import BIN, NET, conflist
from support.runtime import bind

# Root then has only what a file's mode gives it.
POWERLESS = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]


def the_unknown(node, *flags, wrapper=POWERLESS):
    report = node.run("doctor", *flags, code=3, wrapper=wrapper)
    assert report["answer"]["text"].startswith("It is not known whether new pods can start")
    [line] = [line for line in findings(report).values() if line["verdict"] == "unknown"]
    return line


@pytest.mark.parametrize("check", ["configs", "primary", "leases", "bridges"])
def test_a_net_dir_that_cannot_be_listed(working, check):
    failing = ["strace", "-fo/dev/null", "-P", working.path(NET), "--inject=getdents64:error=EIO"]
    assert the_unknown(working, f"--only={check}", wrapper=failing)["path"] == NET


def test_a_plugin_that_cannot_be_read(working):
    working.path(f"{BIN}/bridge").chmod(0o100)
    assert f"{BIN}/bridge" in the_unknown(working, "--fix")["reason"]


def test_a_kubelets_socket_that_cannot_be_tried_on_a_node_with_no_config(working):
    working.path(SITE).unlink()
    working.write("/proc/2/cmdline", "sshd\0")
    socket = working.path("/var/lib/kubelet/pod-resources/kubelet.sock")
    with bind(socket):
        socket.chmod(0)
        assert the_unknown(working)["path"] == "/var/lib/kubelet"


def test_bridges_that_cannot_be_read(working, net):
    refusing = [*net.enter, "strace", "-fo/dev/null", "--inject=socket:error=EPERM"]
    assert the_unknown(working, "--read-network", wrapper=refusing)["check"] == "bridges"


def test_a_byte_that_is_not_utf8_does_not_hide_a_full_range(working):
    text = conflist(bridge("10.244.3.0/30", note="caf?"), name="site")
    working.write(SITE, text.encode().replace(b"?", b"\xe9"))
    working.write("/var/lib/cni/networks/site/10.244.3.2", "a pod")
    assert "every address" in working.run("doctor", code=3)["answer"]["text"]
