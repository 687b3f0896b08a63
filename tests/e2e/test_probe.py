"""The probe pod, on real nodes: it finds what is on no list, and it checks each repair."""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest
import yaml
from support.lab import BUSYBOX, eventually
from support.node import BIN, NET, PROJECT, conflist
from support.release import OWN, Release, outcomes

WORDS = "the moon is in the seventh house"
REFUSER = f"""#!/bin/sh
case $CNI_COMMAND in
  ADD) echo '{{"code": 999, "msg": "{WORDS}"}}'; exit 1 ;;
  VERSION) echo '{{"cniVersion": "1.0.0", "supportedVersions": ["0.4.0", "1.0.0"]}}' ;;
esac
"""


@pytest.fixture
def cluster(lab, request):
    return Release(lab, "helm", f"probe-{abs(hash(request.node.name))}")


@contextmanager
def files_on(lab, nodes, files):
    paths = {lab.path(node, path): text for node in nodes for path, text in files.items()}
    for path, text in paths.items():
        path.write_text(text)
        path.chmod(0o755)
    yield
    for path in paths:
        path.unlink(missing_ok=True)


def refusing(name):
    return {f"{BIN}/refuser": REFUSER, f"{NET}/{name}": conflist("refuser", name="refusing")}


def probes(report):
    return {row["name"]: row.get("probe", {}).get("outcome") for row in report["nodes"]}


def own_config(lab, node):
    [name] = os.listdir(lab.path(node, NET))
    return lab.path(node, f"{NET}/{name}")


def discard(cluster, report):
    cluster.hosthook("restore", report["setAsideId"], "--discard")


def test_a_probe_passes_on_healthy_nodes_meets_pod_security_and_leaves_nothing(lab, cluster):
    leases = {
        node: os.listdir(lab.path(node, "/var/lib/cni/results"))
        for node in lab.nodes
        if lab.path(node, "/var/lib/cni/results").exists()
    }
    of_a_killed_run = ["left", "--labels=hosthook/role=probe", f"--image={BUSYBOX}", "--restart=Never"]
    cluster.kubectl(
        "run", *of_a_killed_run, '--overrides={"spec": {"hostNetwork": true}}', "--command", "false"
    )
    cluster.kubectl("wait", "--for=jsonpath={.status.phase}=Failed", "pod/left", "--timeout=90s")

    watch = lab.command(
        "run",
        "kubectl",
        "-n",
        cluster.namespace,
        "get",
        "pods",
        "-l",
        "hosthook/probe-run",
        "--watch",
        "-o",
        "json",
    )
    with subprocess.Popen(watch, stdout=subprocess.PIPE, text=True, start_new_session=True) as watching:
        report = cluster.hosthook("doctor")
        assert cluster.objects() == cluster.baseline
        os.killpg(watching.pid, 15)
        pod, _ = json.JSONDecoder().raw_decode(watching.stdout.read())
    assert set(probes(report).values()) == {"passed"}
    assert report["answer"] == {"text": "New pods start, and get traffic, on all 3 nodes.", "command": ""}
    for node in lab.nodes:
        assert os.listdir(lab.path(node, "/var/lib/cni/results")) == leases.get(node, [])

    lab.kubectl("label", "namespace", cluster.namespace, "pod-security.kubernetes.io/enforce=restricted")
    same = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "same"}, "spec": pod["spec"]}
    cluster.kubectl("create", "--dry-run=server", "-f", "-", stdin=json.dumps(same))


@pytest.mark.oldest_runtime
def test_faults_that_are_on_no_list_are_found(lab, cluster):
    blackhole = ["blackhole", "10.244.2.0/25"]
    lab.lab("on", "node2", "ip", "route", "add", *blackhole)
    with files_on(lab, ["node1"], refusing("00-first.conflist")):
        assert set(outcomes(cluster.hosthook("doctor", "--no-probe")).values()) == {"done"}
        report = cluster.hosthook("doctor", code=3)
    lab.lab("on", "node2", "ip", "route", "del", *blackhole)
    assert probes(report) == {"node1": "no-network", "node2": "no-traffic", "node3": "passed"}
    assert report["answer"]["text"].startswith("New pods cannot start on 1 of 3 nodes. On node1")
    assert WORDS in report["answer"]["text"]
    cluster.assert_nothing_is_left()


def test_a_network_that_refuses_only_one_pod_is_not_taken_for_broken(lab, cluster):
    config = json.loads(own_config(lab, "node1").read_text())
    config["plugins"][0]["type"] = "once"
    once = (
        '#!/bin/sh\n[ "$CNI_COMMAND" != ADD ] || ! mkdir /run/refused || exit 1\nexec /opt/cni/bin/bridge\n'
    )
    with files_on(lab, ["node1"], {f"{BIN}/once": once, f"{NET}/00-first.conflist": json.dumps(config)}):
        assert probes(cluster.hosthook("doctor", "--node=node1")) == {"node1": "passed"}
    lab.lab("on", "node1", "rmdir", "/run/refused")


def test_a_probe_that_cannot_be_run_says_so_and_changes_no_exit_code(lab, cluster):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    common = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": cluster.namespace}}
    only_workers = {"expression": "has(object.spec.hostNetwork)", "message": "no room for probes"}
    here = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": cluster.namespace}}}
    lab.apply(
        common
        | {
            "kind": "ValidatingAdmissionPolicy",
            "spec": {"matchConstraints": {"resourceRules": [rule]}, "validations": [only_workers]},
        },
        common
        | {
            "kind": "ValidatingAdmissionPolicyBinding",
            "spec": {"policyName": cluster.namespace, "validationActions": ["Deny"], "matchResources": here},
        },
    )
    trial = ["run", "kubectl", "-n", cluster.namespace, "run", "trial", "--image=none", "--dry-run=server"]
    eventually(lambda: lab.lab(*trial, check=False).returncode, "the policy to take effect")
    report = cluster.hosthook("doctor", "--node=node1")
    assert "no room for probes" in report["nodes"][0]["probe"]["detail"]
    assert report["answer"]["text"].startswith("No pod was tried")


def test_a_full_range_is_repaired_and_live_pods_keep_their_addresses(lab, cluster):
    lab.start_pod("live", "node1")
    address = lab.address_of("live")
    folder = (
        lab.path("node1", "/var/lib/cni/networks") / json.loads(own_config(lab, "node1").read_text())["name"]
    )
    live = {path.name: path.read_text() for path in folder.glob("10.*")}
    for host in range(2, 255):
        if not (lease := folder / f"10.244.1.{host}").exists():
            lease.write_text(f"{host:064x}\r\neth0")
            os.utime(lease, (0, 0))
    os.utime(folder / address, (0, 0))

    found = cluster.hosthook("doctor", "--node=node1", code=3)
    assert "no IP addresses available" in found["nodes"][0]["probe"]["detail"]
    assert "cluster doctor --fix --node=node1" in found["answer"]["command"]
    report = cluster.hosthook("doctor", "--fix", "--node=node1")
    assert probes(report) == {"node1": "passed"}
    assert {path.name: path.read_text() for path in folder.glob("10.*")} == live
    assert lab.address_of("live") == address
    lab.delete_pod("live", "node1")
    discard(cluster, report)
    cluster.assert_nothing_is_left()


def test_a_repair_that_makes_its_canary_worse_is_undone_and_the_run_stops(lab, cluster):
    """The primary names a kubeconfig that is gone, but works. The config behind it refuses every pod."""
    for node in lab.nodes:
        config = json.loads(own_config(lab, node).read_text())
        config["plugins"][0]["kubeconfig"] = "/gone"
        lab.path(node, f"{NET}/00-first.conflist").write_text(json.dumps(config))
    with files_on(lab, lab.nodes, refusing("01-second.conflist")):
        before = {node: lab.cni_dirs(node) for node in lab.nodes}
        report = cluster.hosthook("doctor", "--fix", code=1)
        assert outcomes(report) == {"node1": "failed", "node2": "attention", "node3": "attention"}
        assert report["nodes"][0]["detail"] == "the repair made it worse, and was undone"
        assert WORDS in report.error
        assert report["answer"]["text"].startswith("The run failed: the repair made node1 worse")
        assert set(probes(report).values()) == {"passed"}
        assert {node: lab.cni_dirs(node) for node in lab.nodes} == before
        assert lab.new_pod_address("node1").startswith("10.244.1.")
    for node in lab.nodes:
        lab.path(node, f"{NET}/00-first.conflist").unlink()
    cluster.assert_nothing_is_left()


def departed_multus(lab):
    delegate = f"/host{NET}/{own_config(lab, 'node1').name}"
    config = {"cniVersion": "1.0.0", "name": "multus", "type": "multus-shim", "clusterNetwork": delegate}
    return {f"{BIN}/multus-shim": REFUSER, f"{NET}/00-multus.conf": json.dumps(config)}


def test_a_wrapper_whose_agent_has_gone_is_set_aside_only_where_it_has_no_pod(lab, cluster):
    container = {
        "name": "main",
        "image": "lab.local/none",
        "imagePullPolicy": "Never",
        "command": ["/bin/multus-daemon"],
    }
    lab.start_pod("crashing", "node2", hostNetwork=True, containers=[container])
    with files_on(lab, ["node1", "node2"], departed_multus(lab)):
        report = cluster.hosthook("doctor", "--fix", code=3)
        assert probes(report) == {"node1": "passed", "node2": "no-network", "node3": "passed"}
        assert [lab.path(node, f"{NET}/00-multus.conf").exists() for node in ("node1", "node2")] == [
            False,
            True,
        ]
        assert "multus has a pod for that node" in report["answer"]["text"]
        assert report["answer"]["command"] == ""
    lab.delete_pod("crashing", "node2")
    discard(cluster, report)
    cluster.assert_nothing_is_left()


def test_with_the_rights_that_the_first_release_gave_it_says_what_it_could_not_read(lab, cluster):
    objects = list(yaml.safe_load_all((PROJECT / "manifests/kubernetes/doctor-fix.yaml").read_text()))
    for each in objects:
        added_since = {"Role": ["events"], "ClusterRole": ["pods"]}.get(each["kind"])
        if added_since:
            each["rules"] = [rule for rule in each["rules"] if rule["resources"] != added_since]
    with files_on(lab, ["node1"], departed_multus(lab)):
        lab.apply(*objects)
        job = ["-n", "kube-system", "job/hosthook-doctor-fix"]
        lab.kubectl("wait", "--for=condition=complete", "--timeout=3m", *job)
        log = lab.kubectl("logs", *job)
        assert lab.path("node1", f"{NET}/00-multus.conf").exists()
    lab.kubectl("delete", "-f", PROJECT / "manifests/kubernetes/doctor-fix.yaml")
    assert log.startswith("New pods cannot start on 1 of 3 nodes.")
    assert "the right to list events in kube-system" in log
    assert "the right to list pods in every namespace" in log
    cluster.assert_nothing_is_left()


@pytest.mark.parametrize("strict", [False, True])
def test_an_uninstall_tries_a_pod_on_its_canary(lab, cluster, strict):
    cluster.install(OWN, f"hosthook.strict={str(strict).lower()}")
    with files_on(lab, ["node1"], refusing("00-first.conflist")):
        output = cluster.uninstall(ok=not strict)
        assert WORDS in output
        assert "2 nodes done, 1 node to look at (node1)" in output
    cluster.uninstall() if strict else cluster.hosthook("uninstall", "demo")
    cluster.assert_nothing_is_left()
