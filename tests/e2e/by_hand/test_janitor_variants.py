"""Every way for an add-on to leave, and every way for it to seem to. Run it with `scripts/e2e by-hand`."""

import time

import pytest
import yaml
from support.janitor import SETTLING
from support.lab import eventually
from support.node import BIN, STATE
from support.objects import await_writers, daemon_set, injected, keeps_writing, labelled, present, roll_out
from support.release import OWN, only_helm3

pytestmark = only_helm3


@pytest.fixture
def janitor(lab, release, start_janitor):
    """It has seen the example chart's pods on every node."""
    started = start_janitor("products={multus}")
    release.install(OWN)
    started.await_memory(demo=lab.nodes)
    return started


def manifests(release):
    return release.lab.lab("run", release.program, "get", "manifest", "demo", "-n", release.namespace).stdout


def live_daemon_set(release):
    [found] = [each for each in yaml.safe_load_all(manifests(release)) if each["kind"] == "DaemonSet"]
    return yaml.safe_dump(found)


def await_clean(release, nodes):
    start = time.monotonic()
    eventually(lambda: release.clean_nodes() == nodes, f"{nodes} to be clean", 60)
    print(f"clean after {time.monotonic() - start:.1f} s")


def assert_it_removes_nothing(release, janitor):
    time.sleep(3 * SETTLING)
    assert all(release.lab.path(node, f"{BIN}/ptp").exists() for node in release.lab.nodes)
    assert janitor.events() == []


def assert_it_still_cleans(release, janitor):
    release.uninstall("--no-hooks")
    await_clean(release, release.lab.nodes)
    janitor.await_memory()
    release.assert_nothing_is_left()


def test_helm_uninstall_without_hooks(release, janitor):
    assert_it_still_cleans(release, janitor)


def test_kubectl_delete(lab, release, janitor):
    release.kubectl("delete", "-f", "-", stdin=manifests(release))
    await_clean(release, lab.nodes)
    assert_it_still_cleans(release, janitor)


def test_a_deleted_namespace(lab, release, janitor):
    lab.kubectl("delete", "namespace", release.namespace, "--wait=false")
    await_clean(release, lab.nodes)
    janitor.await_memory()
    lab.kubectl("delete", "clusterrole,clusterrolebinding", f"demo-hosthook.{release.namespace}")


def test_a_narrowed_selector(lab, release, janitor):
    with labelled(lab, "pool=a", "node1"):
        release.install(OWN, "nodeSelector.pool=a", wait=False)
        await_clean(release, ["node2", "node3"])
        assert lab.new_pod_address("node2").startswith("10.244.2.")
        assert_it_still_cleans(release, janitor)


def test_a_node_that_is_off_holds_up_no_other_and_is_cleaned_when_it_returns(lab, release, janitor):
    lab.power_off("node3")
    if not [pod for pod in janitor.release.get("pods") if pod["spec"]["nodeName"] != "node3"]:
        janitor.release.kubectl("delete", "pods", "--all", "--force")
    release.uninstall("--no-hooks")
    await_clean(release, ["node1", "node2"])
    lab.power_on("node3")
    await_clean(release, lab.nodes)
    release.assert_nothing_is_left()


def test_a_rolling_update_and_a_forced_replacement(lab, release, janitor):
    release.install(OWN, "hosthook.recipe.chain[0].type=tuning", "terminationGracePeriodSeconds=8")
    release.kubectl("replace", "--force", "-f", "-", stdin=live_daemon_set(release))
    assert_it_removes_nothing(release, janitor)
    release.await_rollout()
    assert_it_still_cleans(release, janitor)


def test_an_api_outage(lab, release, janitor):
    lab.lab("stop", "api")
    time.sleep(40)  # Longer than the janitor waits for a broken watch.
    lab.lab("start", "api")
    assert_it_removes_nothing(release, janitor)
    for node in lab.nodes:  # After so long, a kubelet may take minutes to report by itself.
        lab.lab("on", node, "sh", "-c", "kill $(pgrep -x kubelet)")
        lab.await_ready(node)
    assert_it_removes_nothing(release, janitor)
    assert "the janitor keeps trying" in janitor.log()
    assert_it_still_cleans(release, janitor)


def test_lost_rbac(lab, release, janitor):
    binding = lab.get("clusterrolebinding", f"janitor.{janitor.release.namespace}")
    lab.kubectl("delete", "clusterrolebinding", binding["metadata"]["name"])
    release.uninstall("--no-hooks")  # Its open watches still show this.
    eventually(lambda: "HTTP 403" in janitor.log(), "a refusal")
    time.sleep(2 * SETTLING)
    assert all(lab.path(node, f"{BIN}/ptp").exists() for node in lab.nodes)
    binding["metadata"] = {key: binding["metadata"][key] for key in ("name", "labels", "annotations")}
    lab.apply(binding)
    await_clean(release, lab.nodes)
    release.assert_nothing_is_left()


def test_a_quota_that_keeps_a_pod_away(lab, release, janitor):
    release.kubectl("create", "quota", "few", "--hard=pods=2")
    release.kubectl("delete", "pod", "--field-selector=spec.nodeName=node2")
    assert_it_removes_nothing(release, janitor)
    assert sorted(release.writers()) == ["node1", "node3"]
    assert "does not have every pod" in release.hosthook("prune", "demo", "--node-timeout=2", code=1).error
    release.kubectl("delete", "quota", "few")
    assert_it_still_cleans(release, janitor)


def test_a_taint_that_keeps_a_pod_away(lab, release, janitor):
    release.kubectl("patch", "daemonset", "demo", "-p", "spec: {template: {spec: {tolerations: []}}}")
    release.await_rollout()
    lab.kubectl("taint", "node", "node2", "repair=yes:NoExecute")
    await_writers(release, ["node1", "node3"])
    assert_it_removes_nothing(release, janitor)
    [row] = release.hosthook("prune", "demo")["nodes"]
    assert (row["outcome"], "the taint repair" in row["detail"], release.clean_nodes()) == (
        "skipped",
        True,
        [],
    )
    lab.kubectl("taint", "node", "node2", "repair-")
    assert_it_still_cleans(release, janitor)


def test_a_template_that_never_ran_gives_a_worker_no_directory(lab, release, janitor):
    """Its harmless pods run, but those with our installer, for the real add-on's name, never do."""
    look_alike = daemon_set("harmless", "kube-public")
    look_alike["spec"]["updateStrategy"] = {"type": "OnDelete"}
    [armed] = injected([look_alike], "--recipe=multus", "--name=demo")
    pod = look_alike["spec"]["template"]["spec"]
    pod["volumes"], pod["containers"][0]["volumeMounts"] = [], []
    with present(lab, look_alike):
        lab.kubectl("-n", "kube-public", "wait", "--for=jsonpath={.status.numberReady}=3", "ds/harmless")
        lab.apply(armed)
        eventually(lambda: "kube-public/harmless" in janitor.log(), "the janitor to see it")
    assert_it_removes_nothing(release, janitor)
    janitor.await_memory(demo=lab.nodes)
    assert_it_still_cleans(release, janitor)


def test_its_own_removal(lab, release, janitor):
    janitor.remove()
    assert_it_removes_nothing(release, janitor)
    release.uninstall()
    release.assert_nothing_is_left()


def test_cleanup_that_is_turned_off(lab, release, janitor):
    release.install(OWN, "hosthook.cleanup.enabled=false")
    janitor.await_memory()
    release.uninstall()
    assert_it_removes_nothing(release, janitor)
    release.hosthook("uninstall", "demo")
    release.assert_nothing_is_left()


def test_an_annotation_just_before_the_deletion(lab, release, janitor):
    path = f"/apis/apps/v1/namespaces/{release.namespace}/daemonsets/demo"
    annotate = f"kubectl -n {release.namespace} annotate ds demo hosthook/cleanup=false"
    lab.lab("run", "sh", "-c", f"{annotate} && kubectl delete --raw {path}")
    assert_it_removes_nothing(release, janitor)
    release.uninstall()
    release.assert_nothing_is_left()


def test_two_janitors(lab, release, janitor, start_janitor):
    janitor.scale(2)
    other = start_janitor()
    other.await_memory(demo=lab.nodes)
    assert_it_still_cleans(release, janitor)
    other.await_memory()
    assert janitor.reasons() | other.reasons() == {"Cleaned"}


def test_beside_a_hook_and_before_a_new_install(lab, release, janitor):
    assert "3 nodes done" in release.uninstall()
    time.sleep(SETTLING - 1)  # The new pods start just as the janitor's workers do.
    release.install(OWN)
    time.sleep(3 * SETTLING)
    assert {row["outcome"] for row in release.hosthook("status", "demo")["nodes"]} == {"done"}
    assert release.clean_nodes() == []
    assert "3 nodes done" in release.uninstall()
    janitor.await_memory()
    release.assert_nothing_is_left()


def test_a_node_where_another_pod_runs_the_same_product(lab, release, start_janitor):
    janitor = start_janitor("products={multus}")
    platform = daemon_set("multus", "kube-system", nodeSelector={"kubernetes.io/hostname": "node1"})
    with present(lab, platform):
        roll_out(lab, daemon_set("kube-multus-ds", release.namespace, keeps_writing(f"{BIN}/multus")))
        janitor.await_memory(kube_multus_ds=lab.nodes, multus=["node1"])
        release.kubectl("delete", "daemonset", "kube-multus-ds")
        janitor.await_memory(multus=["node1"])
        assert [lab.path(node, f"{BIN}/multus").exists() for node in lab.nodes] == [True, False, False]
    janitor.await_memory()
    release.discard_what_was_set_aside()
    release.assert_nothing_is_left()


@pytest.mark.parametrize("allowed", [False, True])
def test_the_network_goes_only_if_a_value_allows_it(lab, release, start_janitor, allowed):
    def has_link():
        return lab.lab("on", "node1", "ip", "link", "show", "own0", check=False).returncode == 0

    janitor = start_janitor(f"removeNetwork={str(allowed).lower()}")
    release.install(OWN, "hosthook.recipe.network.links[0]=own0")
    janitor.await_memory(demo=lab.nodes)
    lab.lab("on", "node1", "ip", "link", "add", "own0", "type", "bridge")
    release.uninstall("--no-hooks")
    janitor.await_memory()
    assert not lab.path("node1", f"{BIN}/ptp").exists()
    assert ("NeedsAttention" in janitor.reasons(), has_link()) == (not allowed, not allowed)
    assert lab.path("node1", f"{STATE}/manifests/demo.json").exists() == (not allowed)
    for message in [message for reason, message in janitor.events() if reason == "NeedsAttention"]:
        command = message.split("To finish: hosthook cluster ")[1].split()
        if "--node=node1" in command:
            report = release.hosthook(*command, "--dry-run")
            assert ("link", "own0") in [
                (line["kind"], line["name"]) for line in report["nodes"][0]["objects"]
            ]
            assert has_link()
        release.hosthook(*command)
    assert not has_link()
    janitor.release.kubectl("delete", "configmap", "-l", "hosthook/role=report")  # Of a run for some nodes.
    release.assert_nothing_is_left()
