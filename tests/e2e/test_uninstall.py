"""`helm uninstall` cleans every node, and says which it could not."""

import contextlib
import os
import shutil
import threading
import time

import pytest
from support.lab import eventually
from support.node import BIN, NET, STATE, conflist
from support.release import OWN, PLUGINS, WRAPPED, only_helm3, only_helm4, outcomes

OWN_FILES = [f"{BIN}/ptp", f"{BIN}/tuning", f"{NET}/05-own.conflist", f"{NET}/own.d/kubeconfig"]


@contextlib.contextmanager
def never_missing(lab, nodes):
    paths = [lab.path(node, path) for node in nodes for path in OWN_FILES]
    missed, done = set(), threading.Event()

    def look():
        while not done.wait(0.005):
            missed.update(path for path in paths if not path.exists())

    (thread := threading.Thread(target=look)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    assert not missed


@pytest.mark.oldest_runtime
def test_files_outlast_upgrades_restarts_and_a_reboot_and_go_on_uninstall(lab, release):
    release.install(OWN)
    assert lab.new_pod_address("node1").startswith("10.88.0.")
    with never_missing(lab, lab.nodes):
        release.install(OWN, "hosthook.recipe.chain[0].type=tuning", "hosthook.recipe.chain[0].mtu=1300")
        assert '"mtu":1300' in lab.path("node2", f"{NET}/05-own.conflist").read_text()
        release.kubectl("delete", "pods", "--all")
        release.await_rollout()
        lab.lab("stop", "node3")
        lab.power_on("node3")
        eventually(
            lambda: "unchanged" in release.kubectl("logs", "-l", "app", "-c", "hosthook-watch", check=False),
            "logs",
        )
        assert set(outcomes(release.hosthook("status", "demo")).values()) == {"done"}
        assert set(outcomes(release.hosthook("uninstall", "demo", "--dry-run")).values()) == {"planned"}
    kubeconfig = lab.path("node1", f"{NET}/own.d/kubeconfig")
    assert f"serviceaccount:{release.namespace}:default" in lab.kubectl(
        "--kubeconfig", kubeconfig, "auth", "whoami"
    )

    assert "cluster uninstall demo: 3 nodes done" in release.uninstall()
    release.assert_nothing_is_left()
    for number, node in enumerate(lab.nodes, 1):
        assert lab.new_pod_address(node).startswith(f"10.244.{number}.")


@only_helm4
def test_cordoned_tainted_and_networkless_nodes_and_a_plugin_that_is_still_called(lab, release, tmp_path):
    moved = [(node, f"{NET}/10-lab.conflist") for node in lab.nodes] + [("node2", f"{BIN}/bridge")]
    for number, (node, path) in enumerate(moved):
        shutil.move(lab.path(node, path), tmp_path / str(number))
    release.before = {node: lab.cni_dirs(node) for node in lab.nodes}
    flannel = lab.path("node2", f"{NET}/10-flannel.conflist")
    flannel.write_text(conflist("flannel"))
    for node in ("node1", "node3"):  # So the hook itself has only a NotReady node to run on.
        lab.await_ready(node, "False")
    lab.kubectl("cordon", "node1")
    lab.kubectl("taint", "node", "node2", "own=yes:NoExecute")

    release.install(PLUGINS)
    assert lab.path("node3", f"{BIN}/dhcp").exists()
    output = release.uninstall()
    assert "2 nodes done, 1 node to look at (node2)" in output
    assert f"{BIN}/bridge  still called by {NET}/10-flannel.conflist" in output
    assert sorted(os.listdir(lab.path("node2", BIN))) == ["bridge", "host-local", "loopback"]
    assert "held /opt/cni/bin/bridge" in release.get("configmaps", "-l", "hosthook/role")[0]["data"]["report"]

    flannel.unlink()
    release.hosthook("uninstall", "demo")  # As the output advises. The report remembers the image.
    release.assert_nothing_is_left()
    for number, (node, path) in enumerate(moved):
        os.replace(tmp_path / str(number), lab.path(node, f"{path}.new"))
        os.replace(
            lab.path(node, f"{path}.new"), lab.path(node, path)
        )  # containerd sees only renames within it.
    lab.kubectl("uncordon", "node1")
    lab.kubectl("taint", "node", "node2", "own-")
    for node in lab.nodes:
        lab.await_ready(node)
    assert lab.new_pod_address("node2").startswith("10.244.2.")


def test_a_node_that_is_off_is_named_and_cleaned_when_it_returns(lab, release):
    release.kubectl("create", "secret", "generic", "pull", "--from-literal=key=value")
    settings = ["hosthook.imagePullSecrets[0].name=pull"]
    release.install(OWN, *settings, "hosthook.strict=true")
    lab.power_off("node3")
    writers = release.writers()
    assert "strict is set" in release.uninstall(ok=False)
    assert release.writers() == writers
    assert outcomes(release.hosthook("status", "demo", code=3))["node3"] == "unknown"
    release.helm("rollback", "demo", "1")

    release.install(OWN, *settings, "imagePullSecrets[0].name=out-of-reach", wait=False)
    assert "2 nodes done, 1 node deferred (node3)" in release.uninstall()
    release.kubectl("delete", "secret", "pull")
    assert outcomes(release.hosthook("deferred", "--cancel", "--dry-run")) == {"node3": "planned"}
    assert [release.is_clean(node) for node in lab.nodes] == [True, True, False]
    assert outcomes(release.hosthook("deferred", code=3)) == {"node3": "deferred"}
    [job], [secret] = release.get("jobs"), release.get("secrets")
    assert job["spec"]["template"]["spec"]["imagePullSecrets"][0] == {"name": secret["metadata"]["name"]}

    lab.power_on("node3")
    eventually(lambda: release.is_clean("node3"), "the deferred Job")
    release.assert_nothing_is_left()


@only_helm3
def test_a_new_installation_survives_a_deferred_cleanup_whichever_runs_first(lab, release):
    release.install(OWN)
    lab.power_off("node2", "node3")
    assert "2 nodes deferred (node2, node3)" in release.uninstall()
    jobs = {
        job["spec"]["template"]["spec"]["nodeName"]: job["metadata"]["name"] for job in release.get("jobs")
    }

    def suspend(node, value):
        release.kubectl("patch", "job", jobs[node], "-p", f'{{"spec": {{"suspend": {value}}}}}')

    def finished(node):
        return node not in outcomes(release.hosthook("deferred", "--node", node, code=(0, 3))) or release.get(
            "jobs", "--field-selector", f"status.successful=1,metadata.name={jobs[node]}"
        )

    # On node2 the new installer runs first, and on node3 the cleanup.
    suspend("node2", "true")
    lab.kubectl("label", "node", "node1", "node2", "again=yes")
    release.install(OWN, "nodeSelector.again=yes", wait=False)
    lab.power_on("node2", "node3")
    eventually(lambda: finished("node3"), "the cleanup of node3")
    assert release.is_clean("node3")
    lab.kubectl("label", "node", "node3", "again=yes")
    eventually(lambda: len(release.writers()) == 3, "the new writers")
    release.await_rollout()
    with never_missing(lab, lab.nodes):
        suspend("node2", "false")
        eventually(lambda: finished("node2"), "the cleanup of node2")
        assert set(outcomes(release.hosthook("status", "demo")).values()) == {"done"}

    release.uninstall()
    release.assert_nothing_is_left()
    lab.kubectl("label", "node", "--all", "again-")


@only_helm3
def test_some_nodes_by_hand_and_the_rest_by_helm(lab, release):
    release.install(OWN)
    assert "no node has a record of dmeo" in release.hosthook("uninstall", "dmeo")["warnings"][0]
    report = release.hosthook("uninstall", "demo", "--selector", "kubernetes.io/hostname=node2")
    assert (outcomes(report), report["next"][0]["purpose"]) == ({"node2": "done"}, "To go back")
    assert [release.is_clean(node) for node in lab.nodes] == [False, True, False]
    release.uninstall()
    release.assert_nothing_is_left()


@pytest.mark.parametrize("helm", ["helm3"])
def test_a_full_node_is_deferred_once_and_a_partial_run_keeps_its_record(lab, release):
    def restart_kubelet(config):
        file.write_text(config)
        lab.lab("on", "node1", "sh", "-c", "kill $(pgrep -x kubelet)")

    file = lab.path("node1", "/var/lib/kubelet/config.yaml")
    usual = file.read_text()
    release.install(OWN)
    release.hosthook("uninstall", "demo", "--node=node1")
    lab.start_pod("filler", "node1")
    restart_kubelet(usual + "maxPods: 1\n")
    eventually(lambda: lab.get("node", "node1")["status"]["capacity"]["pods"] == "1", "the new limit")
    lab.address_of("filler")

    for _ in range(2):
        assert outcomes(release.hosthook("uninstall", "demo", "--node=node1", code=3)) == {
            "node1": "deferred"
        }
        assert len(release.get("jobs")) == 1
    release.hosthook("uninstall", "demo", "--node=node1", "--state-dir=/var/lib/other", code=3)
    assert len(release.get("jobs")) == 2  # That one has other work.
    release.hosthook("deferred", "--cancel")
    release.hosthook("uninstall", "demo", "--node=node1", f"--state-dir={STATE}", code=3)
    [record] = release.get("configmaps", "-l", "hosthook/role")
    assert not record["metadata"].get("ownerReferences")

    lab.delete_pod("filler", "node1")
    restart_kubelet(usual)
    eventually(lambda: lab.get("node", "node1")["status"]["capacity"]["pods"] != "1", "the old limit")
    assert "3 nodes done" in release.uninstall()
    assert release.get("jobs") == []
    release.assert_nothing_is_left()


@only_helm4
def test_a_template_that_is_applied_installs_and_cleans_nothing(lab, release):
    rendered = lab.lab("run", release.program, "template", "demo", OWN, "-n", release.namespace).stdout
    release.kubectl("apply", "-f", "-", stdin=rendered)
    release.await_rollout()
    with never_missing(lab, lab.nodes):
        release.kubectl("wait", "--for=condition=Failed", "job/demo-hosthook", "--timeout=60s")
        assert "cleanup.requireHelmRecord=false" in release.kubectl("logs", "job/demo-hosthook")
        assert len(release.get("daemonsets")) == 1

    # With that value, and applied only at deletion, it is what Argo CD would run.
    waived = [
        "--set",
        "hosthook.cleanup.requireHelmRecord=false",
        "-s",
        "charts/hosthook/templates/pre-delete.yaml",
    ]
    hook = lab.lab("run", release.program, "template", "demo", OWN, "-n", release.namespace, *waived).stdout
    release.kubectl("replace", "--force", "-f", "-", stdin=hook)
    release.kubectl("wait", "--for=condition=Complete", "job/demo-hosthook", "--timeout=60s")
    release.kubectl("delete", "--ignore-not-found", "-f", "-", stdin=rendered)
    release.assert_nothing_is_left()


@only_helm3
def test_a_parent_with_no_include_is_adopted_and_can_be_restored(lab, release):
    elsewhere = "/opt/elsewhere"  # Only its DaemonSet says so.
    release.install(WRAPPED, f"hostCNIBinDir={elsewhere}")
    for node in lab.nodes:
        eventually(lab.path(node, f"{NET}/99-wrapped.conf").exists, "the product's files")
    output = release.uninstall()
    time.sleep(1.5)  # A writer that was still running would have written again.
    for node in lab.nodes:
        assert lab.cni_dirs(node) == release.before[node]
        assert os.listdir(lab.path(node, elsewhere)) == []

    [identifier] = os.listdir(lab.path("node1", f"{STATE}/set-aside"))
    assert f"hosthook cluster restore {identifier} --image=localhost/hosthook:" in output
    assert all(identifier in row["detail"] for row in release.hosthook("restore")["nodes"])
    release.hosthook("restore", "no-such-id", "--node", "node1", code=2)
    release.hosthook("restore", identifier, "--node", "node1", "--cni-bin-dir", elsewhere)
    assert lab.path("node1", f"{elsewhere}/wrapped").read_text() == "binary\n"
    shutil.rmtree(lab.path("node1", f"{NET}/wrapped.d"))
    for path in (f"{NET}/99-wrapped.conf", f"{elsewhere}/wrapped"):
        lab.path("node1", path).unlink()
    release.hosthook("restore", identifier, "--discard")
    release.assert_nothing_is_left()
