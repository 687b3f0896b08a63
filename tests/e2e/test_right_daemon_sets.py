"""An uninstall stops the add-on's own DaemonSets, and says so when it cannot."""

import threading
import time

import pytest
import yaml
from support.lab import eventually
from support.node import BIN, STATE
from support.objects import daemon_set, injected, keeps_writing, present, roll_out
from support.release import OWN, WRAPPED, only_helm3, only_helm4, outcomes


@only_helm3
def test_an_operators_daemon_set_is_refused_and_one_that_comes_back_is_noticed(lab, release):
    release.install(OWN)
    writers = release.writers()
    [account] = release.get("serviceaccounts", "--field-selector=metadata.name=default")
    owner = {"apiVersion": "v1", "kind": "ServiceAccount", "name": "default", "controller": True}
    [live] = release.get("daemonsets")
    wanted = {key: live[key] for key in ("apiVersion", "kind", "spec")}
    wanted["metadata"] = {key: live["metadata"][key] for key in ("name", "namespace", "labels")}

    patch = {"metadata": {"ownerReferences": [owner | {"uid": account["metadata"]["uid"]}]}}
    release.kubectl("patch", "daemonset", "demo", "-p", yaml.safe_dump(patch))
    assert "belongs to the ServiceAccount default" in release.hosthook("uninstall", "demo", code=1).error
    assert (release.writers(), release.get("configmaps", "-l", "hosthook/role")) == (writers, [])
    release.kubectl("patch", "daemonset", "demo", "--type=merge", "-p", "metadata: {ownerReferences: null}")

    done = threading.Event()

    def apply_again_and_again():
        while not done.wait(0.3):
            lab.kubectl("create", "-f", "-", stdin=yaml.safe_dump(wanted), check=False)

    (loop := threading.Thread(target=apply_again_and_again)).start()
    try:
        report = release.hosthook("uninstall", "demo", code=1)
    finally:
        done.set()
        loop.join()
    assert f"the DaemonSet {release.namespace}/demo was deleted, and has come back" in report.error
    assert "done" not in outcomes(report).values()
    release.uninstall()
    release.assert_nothing_is_left()


@only_helm3
@pytest.mark.parametrize("gap", [0.5, 2])
def test_two_uninstalls_at_once_clean_the_nodes_or_leave_a_record(lab, release, gap):
    release.install(OWN, "terminationGracePeriodSeconds=3", "hosthook.cleanup.timeoutSeconds=20")
    first = release.start_uninstall()
    time.sleep(gap)
    second = release.start_uninstall()
    for helm in (first, second):
        helm.communicate(timeout=90)
    eventually(lambda: not release.get("pods", "-l", "app=demo"), "the add-on's pods to go")
    assert release.clean_nodes() == lab.nodes or release.get("jobs,configmaps", "-l", "hosthook/role")
    release.hosthook("uninstall", "demo")
    release.kubectl("delete", "jobs", "--all")
    release.assert_nothing_is_left()


@only_helm4
def test_argo_cds_annotation_makes_a_daemon_set_the_releases(lab, release):
    tracking = {
        "argocd.argoproj.io/tracking-id": f"argocd_net:apps/DaemonSet:{release.namespace}/kube-multus-ds"
    }
    theirs = keeps_writing(f"{BIN}/multus")
    roll_out(lab, daemon_set("kube-multus-ds", release.namespace, theirs, {"annotations": tracking}))
    words = ["uninstall", "net", "--adopt", "--recipe=multus", "--no-probe"]
    assert "nothing is adopted" in release.hosthook(*words, "--release=other", "--dry-run")["warnings"][0]
    report = release.hosthook(*words, "--release=net")
    assert report["deletedDaemonSets"] == [f"{release.namespace}/kube-multus-ds"]
    release.discard_what_was_set_aside()
    release.assert_nothing_is_left()


@only_helm3
def test_helms_record_may_be_in_another_namespace_as_under_flux(lab, release):
    def with_record(status):
        labels = {"owner": "helm", "name": "demo", "version": "1", "status": status}
        metadata = {"name": "sh.helm.release.v1.demo.v1", "namespace": "kube-public", "labels": labels}
        return present(lab, {"apiVersion": "v1", "kind": "Secret", "metadata": metadata})

    def run_hook(ending):
        release.kubectl("apply", "-f", "-", stdin=yaml.safe_dump(hook))
        release.kubectl("wait", f"--for=condition={ending}", "job/demo-hosthook", "--timeout=60s")
        log = release.kubectl("logs", "job/demo-hosthook")
        release.kubectl("delete", "job/demo-hosthook")
        return log

    # Flux itself is not here, so the test applies the chart's objects and writes the record.
    value = "--set=hosthook.cleanup.helmRecordNamespace=kube-public"
    text = lab.lab("run", release.program, "template", "demo", WRAPPED, "-n", release.namespace, value).stdout
    objects = list(yaml.safe_load_all(text))
    [hook] = [each for each in objects if each["kind"] == "Job"]
    objects.remove(hook)
    for each in objects:
        each["metadata"].setdefault("namespace", release.namespace)
        each["metadata"]["annotations"] = {
            "meta.helm.sh/release-name": "demo",
            "meta.helm.sh/release-namespace": release.namespace,
        }
    with present(lab, *objects):
        release.await_rollout()
        with with_record("deployed"):
            assert "Helm says that it is deployed" in run_hook("Failed")
        with with_record("uninstalling"):
            assert "3 nodes done" in run_hook("Complete")
    release.discard_what_was_set_aside()
    release.assert_nothing_is_left()


@only_helm4
def test_a_name_with_a_release_in_front_is_found_and_a_shared_installer_is_told_apart(lab, release):
    command = keeps_writing(f"{BIN}/whereabouts", "install-cni.sh")
    look_alike = daemon_set("logs-whereabouts", release.namespace)
    pod = look_alike["spec"]["template"]["spec"]
    pod["volumes"], pod["containers"][0]["volumeMounts"] = (
        [{"name": "logs", "hostPath": {"path": "/var/log"}}],
        [],
    )
    roll_out(lab, daemon_set("ipam-whereabouts-chart", release.namespace, command), look_alike)

    linkerd = release.hosthook("uninstall", "linkerd-cni", "--adopt", "--release=linkerd", "--dry-run")
    assert not any("outside this release" in warning for warning in linkerd["warnings"])
    report = release.hosthook("uninstall", "whereabouts", "--adopt", "--no-probe")
    assert report["deletedDaemonSets"] == [f"{release.namespace}/ipam-whereabouts-chart"]
    release.kubectl("delete", "daemonset", "logs-whereabouts")
    release.discard_what_was_set_aside()
    release.assert_nothing_is_left()


@only_helm4
def test_prune_spares_a_node_where_the_product_runs_under_another_name(lab, release):
    command = keeps_writing(f"{BIN}/multus", "thin_entrypoint")
    sets = [
        daemon_set(name, release.namespace, command, nodeSelector={"kubernetes.io/hostname": node})
        for name, node in (("kube-multus-ds-amd64", "node1"), ("kube-multus-ds-arm64", "node2"))
    ]
    roll_out(lab, *sets)
    lab.path("node3", f"{BIN}/multus").write_text("left behind")
    report = release.hosthook("prune", "multus", "--adopt", "--dry-run", "--image=localhost/absent:1", code=3)
    assert outcomes(report) == {"node2": "skipped", "node3": "unknown"}
    assert outcomes(release.hosthook("prune", "multus", "--adopt")) == {"node2": "skipped", "node3": "done"}
    assert [lab.path(node, f"{BIN}/multus").exists() for node in lab.nodes] == [True, True, False]

    release.kubectl("delete", "daemonsets", "--all", "--cascade=foreground")
    release.hosthook("uninstall", "multus", "--adopt", "--no-probe")
    release.discard_what_was_set_aside()
    release.assert_nothing_is_left()


@only_helm3
def test_an_injected_installation_keeps_one_manifest_and_a_wrong_name_leads_to_the_right_one(lab, release):
    main = daemon_set("kube-multus-ds", release.namespace, keeps_writing(f"{BIN}/multus"))
    shorter = daemon_set("dhcp", release.namespace)
    roll_out(lab, *injected([main], "--recipe=multus"))

    right = f"hosthook cluster uninstall kube-multus-ds --namespace {release.namespace}"
    for words in (["multus"], ["multus", "--adopt"], ["kube-multus-ds", "-n", "default"]):
        report = release.hosthook("uninstall", *words, code=3)
        assert ([each["command"] for each in report["next"]], report["nodes"]) == ([right], [])
    assert lab.get("configmaps", "-A", "-l", "hosthook/role=report")["items"] == []

    roll_out(lab, *injected([main, shorter], "--recipe=multus"))
    assert [path.name for path in lab.path("node1", f"{STATE}/manifests").iterdir()] == [
        "kube-multus-ds.json"
    ]
    assert set(outcomes(release.hosthook("status", "dhcp")).values()) == {"done"}
    assert len(release.hosthook("uninstall", "dhcp", "--no-probe")["deletedDaemonSets"]) == 2
    release.assert_nothing_is_left()
