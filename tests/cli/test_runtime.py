"""What needs a container runtime, against a fake one. tests/e2e/test_reset.py has the real thing."""

import base64
import json
import socket
import struct

import pytest
from support.node import BIN, DEMO, NET, STATE, config, conflist, plugin
from support.runtime import CONTAINERD, CRIO, NOT_FOUND, UNKNOWN, Hang, Raw, Refusal, Runtime, bind


@pytest.fixture
def start(node):
    started = []

    def start(path=CONTAINERD, **keys):
        started.append(Runtime(**keys).listen(node.path(path)))
        return started[-1]

    yield start
    for runtime in started:
        runtime.close()


def reset(node, *flags, code=0):
    return node.run("reset", "--yes", "--timeout=3s", *flags, code=code)


def only(subject, outcome):
    def fault(asked):
        if asked == subject and isinstance(outcome, Exception):
            raise outcome
        return outcome if asked == subject else None

    return fault


def cache(node, pod, text):
    record = {
        "containerId": f"id-{pod}",
        "networkName": json.loads(text)["name"],
        "config": base64.b64encode(text.encode()).decode(),
        "cniArgs": [["K8S_POD_NAMESPACE", "default"], ["K8S_POD_NAME", pod]],
    }
    node.write(f"/var/lib/cni/results/{record['networkName']}-id-{pod}-eth0", json.dumps(record))


@pytest.mark.parametrize("version", ["v1", "v1alpha2"])
def test_pod_network_sandboxes_go_first_then_the_hosts_then_the_files(node, start, version):
    node.install(DEMO)
    runtime = start(version=version).add("agent", host_network=True).add(*"abcdefgh")
    runtime.containers["stray"] = "id-gone"
    had_config = []
    runtime.faults["StopPodSandbox"] = lambda _: had_config.append(node.exists(f"{NET}/05-demo.conflist"))

    assert len(reset(node, "--dry-run").objects("removed")) == 10
    assert len(runtime.pods()) == 9
    assert len(reset(node).objects("removed")) == 10
    changes = [call for call in runtime.calls if call[0].startswith(("Stop", "Remove"))]
    assert changes[-4:] == [
        ("StopContainer", "main-agent"),
        ("StopPodSandbox", "id-agent"),
        ("RemovePodSandbox", "id-agent"),
        ("RemoveContainer", "stray"),
    ]
    assert had_config == [True] * 9
    assert (runtime.sandboxes, runtime.containers, node.listdir(NET)) == ({}, {}, [])


def test_a_dead_dockershim_and_an_idle_containerd_do_not_fool_it(node, start):
    node.write("/etc/default/kubelet", "--container-runtime-endpoint=unix:///var/run/dockershim.sock")
    bind(node.path("/var/run/dockershim.sock")).close()
    start()
    crio = start(CRIO, name="cri-o").add("a")
    reset(node)
    assert crio.pods() == []
    assert reset(node).objects("removed") == []


def test_a_dry_run_does_not_take_a_listed_pods_namespace_for_an_orphan(node, start):
    start().add("a")
    node.write("/run/netns/cni-1234", "")
    node.mount("/run/netns/cni-1234", "--bind", "/proc/self/ns/net")
    assert reset(node, "--dry-run")["paths"] == []


def test_a_named_socket_is_the_only_one_asked(node, start):
    other = start().add("a")
    named = start("/run/own.sock").add("b")
    reset(node, "--cri-socket=unix:///run/own.sock")
    assert (other.pods(), named.pods()) == (["a"], [])


def test_a_containerd_without_cri_is_no_runtime(node, start):
    start(version="none")
    reset(node)


def test_a_crashed_runtime_beside_an_idle_one_is_unknown_and_the_files_stay(node, start):
    node.install(DEMO)
    start()
    bind(node.path(CRIO)).close()
    report = reset(node, code=3)
    assert report.verdicts(CRIO) == ["unknown"]
    assert report.objects("blocked") == ["installations", "products", "network", "cni-state"]
    assert node.exists(f"{BIN}/demo")


def test_a_lost_container_that_removal_cures_is_retried(node, start):
    runtime = start(CRIO, name="cri-o").add("lost", "fine")

    def stop(sandbox):
        if sandbox == "id-lost" and "main-lost" in runtime.containers:
            raise Refusal(UNKNOWN, "Container ID main-lost does not exist")

    runtime.faults["StopPodSandbox"] = stop
    reset(node)
    assert runtime.pods() == []


def test_not_found_is_not_gone_while_the_runtime_still_has_the_sandbox(node, start):
    runtime = start().add("lost")

    def remove(_):
        if runtime.containers:
            raise Refusal(NOT_FOUND, "failed to remove container: not found")

    runtime.faults["RemovePodSandbox"] = remove
    reset(node)
    assert runtime.pods() == []


@pytest.mark.parametrize("ending", ["crashes", "stops"])
def test_a_runtime_that_goes_away_half_way_is_not_an_empty_one(node, start, ending):
    """Rule 10. A pod on the host's network leaves no namespace that would give it away."""
    node.install(DEMO)
    start()
    runtime = start(CRIO, name="cri-o").add("agent", host_network=True)

    def die(_):
        runtime.server.shutdown(socket.SHUT_RDWR)
        if ending == "stops":
            node.path(CRIO).unlink()
        raise Refusal(UNKNOWN, "closing")

    runtime.faults["StopPodSandbox"] = die
    report = reset(node, code=1)
    assert report.verdicts(CRIO) == ["unknown"]
    assert report.objects("held") == ["default/agent id-agent"]
    assert node.exists(f"{BIN}/demo")


def test_every_container_has_its_grace_before_any_pod_loses_its_network(node, start):
    runtime = start().add(*(f"pod{number}" for number in range(40)))
    reset(node, "--timeout=30s")
    stops = [method for method, _ in runtime.calls if method.startswith("Stop")]
    assert stops == ["StopContainer"] * 40 + ["StopPodSandbox"] * 40


LOST = Refusal(UNKNOWN, "Container ID 4f2a does not exist")
OVERSIZED = Raw(struct.pack(">BI", 0, 17 << 20) + bytes(17 << 20))
FAULTS = {
    "lost": (LOST, "does not exist"),
    "hung": (Hang(), "no answer in time"),
    "reset": (Raw(bytes(5), finished=False), ""),
    "cut": (Raw(struct.pack(">BI", 0, 100) + b"x"), "cut off"),
    "oversized": (OVERSIZED, "over 16 MiB"),
}


def time_for(fault):
    """On a busy machine, the fake needs some seconds to send that much."""
    return ["--timeout=15s"] if fault == "oversized" else []


@pytest.mark.parametrize("fault", [*FAULTS, "lie"])
def test_a_sandbox_that_will_not_go_is_named_and_stops_no_other(node, start, fault):
    outcome, cause = FAULTS.get(fault, (Raw(bytes(5)), "still there"))
    node.install(DEMO)
    runtime = start().add("bad", "a", "b").add("agent", host_network=True)
    runtime.faults = dict.fromkeys(["StopPodSandbox", "RemovePodSandbox"], only("id-bad", outcome))

    report = reset(node, *time_for(fault), code=1)
    [line] = [line for line in report["objects"] if line["verdict"] == "held"]
    assert line["name"] == "default/bad id-bad"
    assert cause in line["reason"]
    assert len(report.objects("removed")) == 3
    assert runtime.pods() == ["bad"]
    assert node.exists(f"{NET}/05-demo.conflist")

    runtime.faults = {}
    reset(node)
    assert not node.exists(STATE)


@pytest.mark.parametrize("fault", [*FAULTS, "garbled"])
def test_a_list_that_cannot_be_had_is_not_an_empty_one(node, start, fault):
    outcome, cause = FAULTS.get(fault, (Raw(struct.pack(">BI", 0, 2) + b"\x0a\x7f"), "not a CRI message"))
    start(faults={"ListPodSandbox": only("", outcome)}).add("a")
    report = reset(node, "--timeout=2s", *time_for(fault), "--only=sandboxes", code=3)
    assert report.verdicts(CONTAINERD) == ["unknown"]
    assert cause in report.reason(CONTAINERD)


def test_a_cached_config_holds_a_plugin_only_while_its_sandbox_lives(node, start):
    """Rule 7, though the kubelet's files name the idle containerd."""
    node.write("/var/lib/kubelet/config.yaml", f"containerRuntimeEndpoint: unix://{CONTAINERD}")
    node.install(DEMO)
    start()
    runtime = start(CRIO, name="cri-o").add("live")
    for pod in ("dead", "live"):
        cache(node, pod, conflist("demo", name="demo"))
    report = node.uninstall(code=3)
    assert "id-live" in report.reason(f"{BIN}/demo")
    assert "stranded" not in report["primary"]
    runtime.sandboxes.clear()
    node.uninstall()
    assert not node.exists(f"{BIN}/demo")


def test_a_runtime_that_does_not_answer_frees_nothing(node, start):
    """Rules 7 and 10."""
    node.install(DEMO)
    start()
    bind(node.path(CRIO)).close()
    cache(node, "live", conflist("demo", name="demo"))
    assert node.uninstall(code=3).verdicts(f"{BIN}/demo") == ["held"]


@pytest.mark.parametrize("asked", [True, False], ids=["runtime", "cache"])
def test_uninstall_names_the_pods_to_restart_and_those_that_it_strands(node, start, asked):
    """Rule 11."""
    node.flags = ["--runtime=containerd"]
    base = conflist("ptp", name="base")
    node.install([plugin("ptp"), config("10-base.conflist", base)], name="base")
    node.install(DEMO)
    cache(node, "older", base)
    cache(node, "newer", conflist("demo", name="demo"))
    if asked:
        start().add("older", "newer").add("agent", host_network=True)
        cache(node, "dead", conflist("demo", name="demo"))

    primary = node.uninstall()["primary"]
    assert (primary["restart"], primary.get("stranded")) == (["default/newer"], None)
    assert "2 pods cannot be stopped" in node.text("uninstall", "base").stdout


def test_doctor_advises_a_restart_only_where_the_config_is_valid(node, start):
    runtime = start(network_ready=False).add("a")
    node.run("doctor")
    node.install(DEMO)
    [line] = node.run("doctor", "--fix", code=3)["paths"]
    assert (line["path"], line["check"]) == (CONTAINERD, "runtime")
    assert "restart the runtime" in line["fix"]
    runtime.network_ready = True
    node.run("doctor")
