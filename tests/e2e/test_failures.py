"""Each failure ends in time with its cause, calls no node clean, and leaves a way on."""

import os
import re

import pytest
from support.lab import Lab, eventually
from support.node import BIN, STATE
from support.release import OWN, PLUGINS, Release, only_helm3, only_helm4, outcomes

SLOW = "terminationGracePeriodSeconds=4"  # The example's agent ignores SIGTERM.
SOON = "hosthook.cleanup.timeoutSeconds=10"
NO_NODE_IS_CLEAN = re.compile(r"nodes? done")


def assert_untouched(lab, release, writers, output):
    assert not NO_NODE_IS_CLEAN.search(output)
    assert release.writers() == writers
    assert all(lab.path(node, f"{BIN}/ptp").exists() for node in lab.nodes)


def test_a_failing_canary_stops_the_run_and_the_printed_way_back_works(lab, release):
    release.install(OWN)
    writers = release.writers()
    damaged = lab.path("node1", f"{STATE}/manifests/other.json")
    damaged.write_text("{")
    output = release.uninstall(ok=False)
    assert "2 nodes untouched (node2, node3), 1 node failed (node1)" in output
    assert "other.json" in output
    assert release.writers().items() >= {node: writers[node] for node in ("node2", "node3")}.items()
    assert lab.new_pod_address("node2").startswith("10.88.0.")

    damaged.unlink()
    lab.lab("run", release.program, *re.search(r"To go back: helm ([\w -]+)", output).group(1).split())
    release.await_rollout()
    assert [release.writers()[node] == writers[node] for node in lab.nodes] == [False, True, True]
    release.uninstall()
    release.assert_nothing_is_left()


@only_helm4
def test_pods_that_outlast_a_failed_run_go_with_the_release(lab, release):
    """A hook that finds the DaemonSet gone gives the pods their owner at its end, as on a large cluster."""
    release.install(OWN)
    release.hosthook("uninstall", "demo", "--node=node1", "--no-probe")
    damaged = lab.path("node2", f"{STATE}/manifests/other.json")
    damaged.write_text("{")
    assert "1 node failed (node2)" in release.uninstall(ok=False)
    assert "node3" in release.writers()
    damaged.unlink()
    release.uninstall("--no-hooks")
    eventually(lambda: not release.writers(), "the last pod to go")
    release.kubectl("delete", "job", "demo-hosthook")
    release.hosthook("uninstall", "demo", "--no-probe")
    release.assert_nothing_is_left()


@pytest.mark.parametrize("ending", ["killed", "timed out"])
def test_a_second_uninstall_finishes_the_job(lab, release, ending):
    release.install(OWN, SLOW)
    if ending == "timed out":
        release.uninstall("--timeout", "4s", ok=False)
    else:
        helm = release.start_uninstall()
        eventually(lambda: release.is_clean("node1"), "the canary")
        [pod] = release.get("pods", "-l", "job-name=demo-hosthook")
        container = pod["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")
        lab.lab(
            "on", pod["spec"]["nodeName"], "ctr", "-n", "k8s.io", "tasks", "kill", "-s", "KILL", container
        )
        helm.communicate(timeout=60)
        assert helm.returncode != 0
    assert not release.is_clean("node3")
    assert "3 nodes done" in release.uninstall()
    release.assert_nothing_is_left()


@only_helm4
def test_missing_rbac_and_pod_security(lab, release):
    def enforce(level):
        lab.kubectl(
            "label",
            "--overwrite",
            "namespace",
            release.namespace,
            f"pod-security.kubernetes.io/enforce={level}",
        )

    enforce("baseline")
    assert "enforces the Pod Security level baseline" in release.install(OWN, ok=False)
    enforce("privileged")
    notes = release.install(OWN, SOON)
    writers = release.writers()

    release.kubectl("delete", "rolebinding", f"demo-hosthook-defer.{release.namespace}")
    output = release.uninstall(ok=False)
    assert f"RBAC does not let us create jobs in {release.namespace}" in output
    assert_untouched(lab, release, writers, output)

    enforce("baseline")
    assert "violates PodSecurity" in release.hosthook("uninstall", "demo", code=1).error
    output = release.uninstall(ok=False)  # The hook's own pod is rejected, so the Job's deadline ends it.
    assert re.search("DeadlineExceeded|Job Failed", output)
    assert_untouched(lab, release, writers, output)
    assert "events | grep demo-hosthook" in notes
    assert re.search("demo-hosthook.*violates PodSecurity", release.kubectl("events"))

    enforce("privileged")
    release.uninstall("--no-hooks")
    release.kubectl("delete", "job", "demo-hosthook")
    release.hosthook("uninstall", "demo")
    release.assert_nothing_is_left()


@only_helm3
def test_bad_values_and_an_image_that_cannot_be_pulled(lab, release):
    for value, cause in {
        "hosthook.hostCNIBinDir=relative": "hostCNIBinDir",
        "hosthook.strikt=true": "strikt",
        "hosthook.recipe.files[0].path=/x,hosthook.recipe.files[0].mode=644": "mode",
    }.items():
        assert cause in release.install(OWN, value, ok=False)

    release.install(OWN, "hosthook.cleanup.nodeSelector=pool=none")
    writers = release.writers()
    output = release.uninstall(ok=False)
    assert "no Linux node matches" in output
    assert_untouched(lab, release, writers, output)

    report = release.hosthook("uninstall", "demo", "--image", "localhost/absent:1", code=1)
    assert outcomes(report) == {"node1": "failed", "node2": "untouched", "node3": "untouched"}
    assert "localhost/absent:1" in report.error
    release.uninstall("--no-hooks")

    release.install(PLUGINS, "hosthook.image.tag=absent", SOON, wait=False)
    output = release.uninstall(ok=False)
    assert not NO_NODE_IS_CLEAN.search(output)
    assert re.search("demo-hosthook.*Failed to pull image", release.kubectl("events"))
    release.uninstall("--no-hooks")
    release.kubectl("delete", "job", "demo-hosthook")
    release.hosthook("uninstall", "demo")
    release.assert_nothing_is_left()


@only_helm4
def test_an_api_server_that_goes_away(lab, release):
    release.install(OWN, SLOW, "hosthook.cleanup.timeoutSeconds=25")
    helm = release.start_uninstall()
    eventually(lambda: not release.get("daemonsets"), "the hook to begin")
    [pod] = release.get("pods", "-l", "job-name=demo-hosthook")
    lab.lab("stop", "api")
    logs = lab.path(pod["spec"]["nodeName"], "/var/log/pods")
    [log] = logs.glob(f"*_{pod['metadata']['uid']}/coordinator/0.log")
    eventually(lambda: "cluster uninstall demo:" in log.read_text(), "the coordinator to give up", 30)
    assert "cannot talk to https://10.96.0.1:443" in log.read_text()
    assert not NO_NODE_IS_CLEAN.search(log.read_text())

    lab.lab("start", "api")
    helm.communicate(timeout=120)
    assert helm.returncode != 0
    for node in lab.nodes:
        lab.await_ready(node)
    release.uninstall()
    for node in lab.nodes:  # One may not have been heard from yet.
        eventually(lambda node=node: release.is_clean(node), node)
    release.assert_nothing_is_left()


@only_helm3
def test_with_no_node_the_jobs_deadline_ends_the_hook_and_a_retry_is_not_blocked(helm):
    lab = Lab(f"hosthook-empty-{os.getpid()}", nodes=0)
    try:
        lab.up()
        release = Release(lab, helm, "empty")
        notes = release.install(PLUGINS, SOON, wait=False)
        jobs = set()
        for _ in range(2):
            assert re.search("DeadlineExceeded|Job Failed", release.uninstall("--timeout", "60s", ok=False))
            jobs.add(release.get("jobs")[0]["metadata"]["uid"])
        assert len(jobs) == 2
        assert "--no-hooks\nThat leaves every file and manifest on the nodes" in notes
        release.uninstall("--no-hooks")
    finally:
        lab.lab("down")
