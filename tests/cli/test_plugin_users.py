"""`cluster uninstall` of a plugin that pods still use."""

import json
import shlex

import pytest
from support.attachments import NETWORKS, cache_delegates, cache_result, definition, uid_of, with_ipam
from support.node import BIN, NET, conflist, plugin, released_binary
from support.small_cluster import ALL_PODS, DEFINITIONS, SmallCluster, cluster_node

CONFIG = with_ipam("whereabouts")
FILES = [f"{BIN}/whereabouts", *(f"{NET}/whereabouts.d/whereabouts.{end}" for end in ("conf", "kubeconfig"))]


def pod(name, annotations=None, node="node1", **spec):
    annotations = {NETWORKS: "extra"} if annotations is None else annotations
    metadata = {"name": name, "namespace": "apps", "uid": uid_of(name), "annotations": annotations}
    return {"metadata": metadata, "spec": {"nodeName": node, **spec}}


@pytest.fixture
def cluster(node):
    """Whereabouts serves the pod `web`, through Multus."""
    for path in FILES:
        node.write(path, path)
    node.write(f"{NET}/00-multus.conflist", conflist("multus"))
    cache_delegates(node, "web", CONFIG)
    cache_result(node, "web", {"type": "multus"})
    cluster = SmallCluster(node)
    cluster.pods = [pod("web"), pod("plain", {}), pod("on-the-host", hostNetwork=True)]
    cluster.definitions = [definition("extra", CONFIG), definition("other", with_ipam("static"))]
    return cluster


def uninstall(cluster, *flags, code):
    return cluster.uninstall("whereabouts", "--adopt", *flags, code=code)


def left(node):
    return [path for path in FILES if node.exists(path)]


def test_users_are_named_its_files_are_held_and_the_printed_command_finishes(cluster, node):
    report = uninstall(cluster, code=3)
    assert report.objects("kept") == ["apps/web", "apps/extra"]
    assert "whereabouts is still used by 1 pod (apps/web)" in cluster.log
    assert any("stays reserved" in sentence for sentence in report["leaves"])
    assert left(node) == FILES
    [finish] = [shlex.split(each["command"])[2:] for each in report["next"] if "finish" in each["purpose"]]
    cluster.run(*finish, "--no-probe", code=3)
    assert left(node) == FILES

    cluster.pods = []  # Its cache files stay, as after a DEL that failed.
    cluster.run(*finish, "--no-probe")
    assert (left(node), cluster.record) == ([], None)


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
@pytest.mark.parametrize("pods", [["web"], []])
def test_strict_refuses_and_changes_nothing(cluster, node, flags, pods):
    cluster.pods = [pod(name) for name in pods]
    before = node.stamps()
    report = uninstall(cluster, "--strict", *flags, code=1)
    assert report.objects("blocked") == [*(f"apps/{name}" for name in pods), "apps/extra"]
    assert "1 NetworkAttachmentDefinition (apps/extra)" in report["summary"]
    assert (node.stamps(), cluster.record, cluster.workers) == (before, None, {})


def test_a_dry_run_names_them_too(cluster, node):
    assert uninstall(cluster, "--dry-run", code=0).objects("kept") == ["apps/web", "apps/extra"]
    assert left(node) == FILES


def test_only_the_node_knows_which_plugins_leave(cluster, node):
    """The cluster has no recipe here, and one of the plugins gives way to an original."""
    node.write(f"{BIN}/static", "the node's own")
    node.install([plugin("static"), plugin("macvlan")])
    cluster.definitions = [definition("a", {"type": "static"}), definition("b", {"type": "macvlan"})]
    assert cluster.uninstall("demo", "--strict", code=1).objects("blocked") == ["apps/b"]


def test_the_recipe_decides_where_the_workers_are_of_the_first_release(cluster):
    cluster.worker_binary = released_binary()
    assert uninstall(cluster, "--strict", code=1).objects("blocked") == ["apps/web", "apps/extra"]
    assert uninstall(cluster, code=3)["nodes"][0]["outcome"] == "attention"


@pytest.mark.parametrize(("more", "code"), [({}, 0), ({"helm.sh/resource-policy": "keep"}, 1)])
def test_a_definition_that_goes_with_the_release_is_no_obstacle(cluster, more, code):
    marks = {"meta.helm.sh/release-name": "ipam", "meta.helm.sh/release-namespace": "default"}
    cluster.pods, cluster.definitions = [], [definition("extra", CONFIG, annotations=marks | more)]
    uninstall(cluster, "--strict", "--release=ipam", code=code)


def test_a_run_for_some_nodes_names_only_their_pods(cluster):
    cluster.pods += [pod("elsewhere", node="node2"), pod("waiting", node="")]
    cluster.definitions.append(definition("unused", CONFIG))
    report = uninstall(cluster, "--dry-run", "--node=node1", code=0)
    assert report.objects("kept") == ["apps/web", "apps/extra"]


@pytest.mark.parametrize("forbidden", [set(), {ALL_PODS, DEFINITIONS}], ids=["allowed", "older RBAC"])
def test_without_the_crd_there_is_nothing_to_say(cluster, node, forbidden):
    cluster.definitions, cluster.forbidden = None, forbidden
    node.path(f"{NET}/00-multus.conflist").unlink()
    report = uninstall(cluster, "--strict", code=0)
    assert (report["objects"], left(node)) == ([], [])
    assert [warning for warning in report["warnings"] if "cannot" in warning] == []


@pytest.mark.parametrize(
    ("forbidden", "named"),
    [({ALL_PODS, DEFINITIONS}, []), ({ALL_PODS}, ["apps/extra"])],
    ids=["both", "pods"],
)
def test_with_older_rbac_it_says_what_it_could_not_read_and_holds(cluster, node, forbidden, named):
    cluster.pods, cluster.forbidden = [], forbidden
    report = uninstall(cluster, code=3)
    assert (report.objects("kept"), left(node)) == (named, FILES)
    for path in forbidden:
        assert f"cannot list {path.rsplit('/', 1)[1]}: HTTP 403" in " ".join(report["warnings"])


def test_a_static_pod_is_known_by_the_uid_that_its_node_has(cluster, node):
    cluster.pods = [pod("mirror", {"kubernetes.io/config.mirror": uid_of("web")})]
    uninstall(cluster, code=3)
    assert left(node) == FILES


def test_pods_are_listed_once_and_a_deferred_job_gets_no_list(cluster):
    cluster.nodes += [cluster_node(f"off{number}", "Unknown") for number in range(3)]
    uninstall(cluster, code=3)
    assert [cluster.requests.count(("GET", path)) for path in (ALL_PODS, DEFINITIONS)] == [1, 1]
    assert len(cluster.jobs) == 3
    assert "LIVE_PODS" not in json.dumps(cluster.jobs)


def test_strict_stops_if_the_api_server_fails_while_it_lists_the_pods(cluster, node):
    marks = {"meta.helm.sh/release-name": "ipam", "meta.helm.sh/release-namespace": "default"}
    cluster.definitions, cluster.failing = [definition("extra", CONFIG, annotations=marks)], {ALL_PODS}
    assert (
        "cannot list pods" in uninstall(cluster, "--strict", "--release=ipam", "--timeout=20", code=1).error
    )
    assert (left(node), cluster.record) == (FILES, None)


def test_a_dry_run_needs_attention_where_a_node_cannot_be_read(cluster, node):
    recipe = node.recipe(chain=[{"type": "mesh"}])
    node.write(f"{NET}/10-huge.conflist", " " * (1 << 21))
    report = cluster.uninstall("demo", "--adopt", "--recipe", recipe, "--dry-run", code=3)
    assert report["nodes"][0]["outcome"] == "attention"
