"""What docs/charts.md promises the author of a chart, on real nodes."""

import os
import shutil

from support.charts import parent_chart
from support.lab import BUSYBOX, eventually
from support.manual import block
from support.node import BIN, NET, PROJECT, STATE, conflist
from support.release import OWN, only_helm4, outcomes

CONFIG, PLUGIN = f"{NET}/05-demo.conflist", f"{BIN}/demo"
TOOL, STATE_FILE, SIGNAL = "/usr/local/demo/tool", "/var/lib/demo/state", "/var/lib/demo-agent/up"
SYSCTL = "/proc/sys/net/ipv4/conf/all/arp_ignore"
NETWORK = conflist({"type": "demo", "ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}, name="demo")

INCLUDES = block("charts.md", "yaml", "hosthook.initContainers")
CP_INSTALLER = f"""\
      hostNetwork: true
      initContainers:
        - name: install
          image: {BUSYBOX}
          command: [sh, -c, 'cp /plugins/bridge /plugins/demo && echo "$TEXT" >/configs/05-demo.conflist']
          env: [{{name: TEXT, value: {NETWORK.replace(chr(10), "")!r}}}]
          volumeMounts: [{{name: plugins, mountPath: /plugins}}, {{name: configs, mountPath: /configs}}]
      volumes: [{{name: plugins, hostPath: {{path: {BIN}}}}}, {{name: configs, hostPath: {{path: {NET}}}}}]
"""
DAEMON_SET = f"""\
apiVersion: apps/v1
kind: DaemonSet
metadata: {{name: demo}}
spec:
  selector: {{matchLabels: {{app: demo}}}}
  updateStrategy: {{rollingUpdate: {{maxUnavailable: 100%}}}}
  template:
    metadata: {{labels: {{app: demo}}}}
    spec:
      terminationGracePeriodSeconds: 1
      containers: [{{name: agent, image: {BUSYBOX}}}]
"""


def chart_with(home, **recipe):
    values = {
        "image": {"repository": "localhost/cni-plugins"},
        "readiness": {"periodSeconds": 2},
        "recipe": recipe,
    }
    return parent_chart(home, {"hosthook": values}, DAEMON_SET + INCLUDES)


def chart_without_hosthook(home, pod):
    (parent_chart(home, {}, DAEMON_SET + pod) / "charts/hosthook").unlink()
    return home


def pods(release):
    """Those that run the product's own container under hosthook's, by node."""
    return {
        pod["spec"]["nodeName"]: pod
        for pod in release.get("pods", "-l", "app=demo")
        if pod["status"]["phase"] == "Running" and pod["spec"]["initContainers"][0]["name"] != "install"
    }


def ready_nodes(release):
    def is_ready(pod):
        return {each["type"]: each["status"] for each in pod["status"]["conditions"]}["Ready"] == "True"

    return sorted(node for node, pod in pods(release).items() if is_ready(pod))


def await_event(release, words):
    eventually(lambda: any(words in each["message"] for each in release.get("events")), f"the Event {words}")


def sysctl(lab, node):
    return lab.lab("on", node, "cat", SYSCTL).stdout.strip()


@only_helm4
def test_a_chart_replaces_its_installer_tells_the_truth_and_leaves_nothing(lab, release, tmp_path):
    release.install(chart_without_hosthook(tmp_path, CP_INSTALLER))
    booted_with = sysctl(lab, "node1")
    lab.lab("on", "node2", "mount", "--bind", "-o", "ro", "/usr", "/usr")
    files = [
        {"path": PLUGIN, "from": "/plugins/ptp"},
        {"path": CONFIG, "content": NETWORK},
        {"path": f"{NET}/demo.d/late", "content": "late", "when": {"file": SIGNAL}},
        {"path": TOOL, "content": "tool", "optional": True},
    ]
    sysctls = {"net.ipv4.conf.all.arp_ignore": 8}
    release.install(
        chart_with(tmp_path, files=files, generated=[{"path": STATE_FILE}], sysctls=sysctls), wait=False
    )

    # The product starts while a file still waits for it, and the pod is Ready only afterwards.
    eventually(lambda: len(pods(release)) == 3, "the product to start")
    await_event(release, SIGNAL)
    assert ready_nodes(release) == []
    for node in lab.nodes:
        lab.path(node, STATE_FILE).write_text("the product's")
        lab.path(node, SIGNAL).touch()
    release.await_rollout()
    assert [sysctl(lab, node) for node in lab.nodes] == ["8"] * 3
    assert [lab.lab("on", node, "cat", TOOL, check=False).stdout for node in lab.nodes] == [
        "tool",
        "",
        "tool",
    ]
    assert set(outcomes(release.hosthook("status", "demo")).values()) == {"done"}

    # A corrupted binary is not Ready, and one that another product has replaced is only logged.
    os.truncate(lab.path("node1", PLUGIN), 5000)
    shutil.copy(lab.path("node2", f"{BIN}/bridge"), theirs := lab.path("node2", f"{BIN}/theirs"))
    theirs.replace(lab.path("node2", PLUGIN))
    await_event(release, f"{PLUGIN} is cut short")
    logs = ["logs", pods(release)["node2"]["metadata"]["name"], "-c", "hosthook-watch"]
    eventually(lambda: f"changed {PLUGIN}" in release.kubectl(*logs), "the sidecar's log")
    eventually(lambda: ready_nodes(release) == ["node2", "node3"], "only node1 to be not Ready")
    lab.path("node2", PLUGIN).unlink()

    # A reboot sets the sysctl again, and its new installer repairs the binary.
    lab.lab("stop", "node1")
    lab.power_on("node1")
    eventually(lambda: sysctl(lab, "node1") == "8", "the sysctl to be set again")
    eventually(lambda: ready_nodes(release) == lab.nodes, "every pod to be Ready")

    assert "3 nodes done" in release.uninstall()
    lab.lab("on", "node2", "umount", "--lazy", "/usr")
    for node in lab.nodes:
        assert sysctl(lab, node) == booted_with
        lab.lab("on", node, "test", "!", "-e", os.path.dirname(TOOL))
        lab.path(node, STATE_FILE).parent.rmdir()
        shutil.rmtree(lab.path(node, SIGNAL).parent)
        assert any(
            CONFIG in each.read_text() for each in lab.path(node, STATE).glob("set-aside/*/record.json")
        )
        shutil.rmtree(lab.path(node, f"{STATE}/set-aside"))
    release.assert_nothing_is_left()


@only_helm4
def test_an_unrendered_template_fails_the_install_and_harms_no_node(lab, release, tmp_path):
    text = NETWORK.replace('"type": "demo"', '"type": "bridge", "mtu": {{ .Values.mtu }}')
    chart = chart_with(tmp_path, files=[{"path": CONFIG, "content": text}])
    release.helm("install", release.name, chart, "--wait", "--timeout=8s", ok=False)
    logs = ["logs", "daemonset/demo", "-c", "hosthook-install"]
    eventually(lambda: "05-demo.conflist" in release.kubectl(*logs, check=False), "the installer's refusal")
    assert release.clean_nodes() == lab.nodes
    lab.kubectl("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=0")
    release.uninstall()
    release.assert_nothing_is_left()


@only_helm4
def test_the_first_releases_values_install_and_uninstall_and_a_chart_can_drop_hosthook(
    lab, release, tmp_path
):
    """The example chart's templates and values are those of 0.1.0."""
    install = [
        "upgrade",
        "--install",
        release.name,
        OWN,
        "--values",
        PROJECT / "tests/fixtures/values-0.1.0.yaml",
    ]
    release.helm(*install, "--wait")
    assert "3 nodes done" in release.uninstall()
    release.assert_nothing_is_left()

    release.helm(*install, "--set=hosthook.cleanup.enabled=false", "--wait")
    installed = [lab.cni_dirs(node) for node in lab.nodes]
    forget = (
        block("charts.md", "yaml", "forget-hosthook")
        .replace("localhost", "lab.local")
        .replace("my-cni", "demo")
    )
    release.install(chart_without_hosthook(tmp_path, "      hostNetwork: true\n" + forget))
    assert [row.get("installations", []) for row in release.hosthook("status")["nodes"]] == [[]] * 3
    release.uninstall()
    assert [lab.cni_dirs(node) for node in lab.nodes] == installed
    for node in lab.nodes:
        for path in sorted(lab.cni_dirs(node)[NET].keys() - release.before[node][NET].keys(), reverse=True):
            (os.rmdir if path == "/own.d" else os.unlink)(lab.path(node, NET + path))
        for name in ("ptp", "tuning"):
            lab.path(node, f"{BIN}/{name}").unlink()
        shutil.rmtree(lab.path(node, STATE))
    release.assert_nothing_is_left()
