"""`reset`, and the rest that asks the runtime, on a real node with real pods."""

import re
import shutil

import pytest
from support.lab import BUSYBOX, eventually
from support.manual import following, section
from support.node import BINARY, NET, STATE

NODE = "node3"


def on_node(lab, *words, **keys):
    return lab.lab("on", NODE, *words, **keys).stdout


def start_pods(lab, count):
    spec = {"nodeName": NODE, "containers": [{"name": "main", "image": BUSYBOX}]}
    pods = [
        {
            "metadata": {"name": f"pod-{number}", "labels": {"app": "many"}},
            "spec": spec | {"hostNetwork": number == 0},
        }
        for number in range(count)
    ]
    lab.apply(*({"apiVersion": "v1", "kind": "Pod", **pod} for pod in pods))
    eventually(
        lambda: lab.kubectl("get", "pods", "-l", "app=many").count("Running") == count, "the pods", 240
    )


def stop_kubelet(lab):
    on_node(lab, "touch", "/run/no-kubelet")
    pid = on_node(lab, "pgrep", "-x", "kubelet").strip()
    on_node(lab, "kill", pid)
    eventually(lambda: not on_node(lab, "pgrep", "-x", "kubelet", check=False), "the kubelet to stop")


def shell_on_node(lab):
    """A lab node has no systemd, so this stops the kubelet itself."""
    shutil.copy(BINARY, lab.path(NODE, "/opt/hosthook"))

    def run(line):
        if line == "systemctl stop kubelet":
            stop_kubelet(lab)
            line = ""
        return lab.lab("on", NODE, "sh", "-c", f"PATH=/opt:$PATH\n{line}", check=False)

    return run


def assert_no_pod_is_left(lab):
    assert on_node(lab, "ctr", "-n", "k8s.io", "containers", "list", "-q") == ""
    assert on_node(lab, "pgrep", "containerd-shim", check=False) == ""
    assert on_node(lab, "ip", "netns") == ""
    assert on_node(lab, "find", "/var/lib/cni", "-type", "f") == ""
    assert "/var/lib/kubelet/pods" not in on_node(lab, "cat", "/proc/1/mountinfo")
    assert "cni0" not in on_node(lab, "ip", "link")


@pytest.fixture(autouse=True)
def rejoin(lab):
    config = lab.path(NODE, f"{NET}/10-lab.conflist")
    text = config.read_text()
    yield
    config.write_text(text)
    lab.kubectl("delete", "pods", "-l", "app=many", "--force", "--wait=false")
    lab.lab("stop", NODE)
    lab.power_on(NODE)
    assert lab.new_pod_address(NODE).startswith("10.244.3.")


def test_fifty_pods_go_and_the_node_is_still_reachable(lab):
    start_pods(lab, 50)
    assert "kubelet is running" in lab.hosthook(NODE, "reset", "--yes", code=1).error
    with following(section("reset-a-node.md"), shell_on_node(lab)) as reader:
        reader.type("reset --dry-run")
        reader.type("systemctl")
        report = reader.type("reset --yes")
    assert len(re.findall(r"removed +\w+ default/pod-", report)) == 50
    assert_no_pod_is_left(lab)
    lab.lab("run", "busybox", "ping", "-c", "1", "10.200.0.13")
    again = lab.hosthook(NODE, "reset", "--yes")
    assert again["paths"] == again["objects"] == []


@pytest.mark.oldest_runtime
def test_a_net_dir_made_again_and_a_config_that_went_before_the_pods(lab):
    start_pods(lab, 4)
    lab.hosthook(NODE, "doctor")
    on_node(lab, "sh", "-c", f"cd {NET}/.. && mv net.d/10-lab.conflist . && rmdir net.d")
    lab.await_ready(NODE, "False")
    on_node(lab, "sh", "-c", "cd /etc/cni && mkdir net.d && mv 10-lab.conflist net.d")
    [finding] = lab.hosthook(NODE, "doctor", "--fix", code=3)["paths"]
    assert "restart" in finding["fix"]
    # containerd 2 exits if it notices that its net dir has gone. Whether it does depends on timing.
    if finding["verdict"] != "unknown":
        assert "NetworkReady=false" in finding["reason"]
        pid = on_node(lab, "pgrep", "-x", "containerd").strip()
        on_node(lab, "sh", "-c", f"kill {pid}; tail --pid={pid} -s 0.1 -f /dev/null")
    on_node(lab, "sh", "-c", "setsid containerd >/dev/null 2>&1 &")
    lab.await_ready(NODE)
    lab.path(NODE, "/opt/lab.yaml").write_text(
        "apiVersion: hosthook/v1\ngenerated:\n  - path: ${hostCNINetDir}/10-lab.conflist\n"
    )
    report = lab.hosthook(NODE, "uninstall", "lab", "--adopt", "--recipe=/opt/lab.yaml", code=3)
    assert report.objects("held") == ["cni0"]
    assert report["primary"]["stranded"] == ["default/pod-1", "default/pod-2", "default/pod-3"]
    lab.hosthook(NODE, "restore", report["setAsideId"], "--discard")
    stop_kubelet(lab)

    report = lab.hosthook(NODE, "reset", "--yes")
    assert report.verdicts(f"{NET}/00-00-hosthook-reset.conflist") == ["created", "removed"]
    assert_no_pod_is_left(lab)
    assert on_node(lab, "ls", "-A", NET) == ""
    assert not lab.path(NODE, STATE).exists()
