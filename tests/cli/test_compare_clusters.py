"""`cluster diff` and `cluster learn` on two files, which needs no cluster."""

import json
import subprocess

import pytest
import yaml
from support.compare import Comparer, claimed_paths
from support.node import BIN, BINARY, NET, Node, Report, schema


class Cluster:
    """Temp roots, whose snapshots are put together as the coordinator does."""

    def __init__(self, home):
        self.home = home
        self.nodes = {name: Node(home / name) for name in ("node1", "node2")}
        self.daemon_sets = {"kube-system/site": [NET]}

    def snapshot(self, file, off=()):
        nodes = [{"node": name} | json.loads(Comparer(node).snapshot()) for name, node in self.nodes.items()]
        snapshot = {
            "hosthookSnapshot": 1,
            "taken": "",
            "everyNode": True,
            "unknown": [{"node": name, "reason": "it is off"} for name in off],
            "daemonSets": [{"name": name, "paths": paths} for name, paths in self.daemon_sets.items()],
            "nodes": [node for node in nodes if node["node"] not in off],
        }
        schema("snapshot").validate(snapshot)
        (self.home / file).write_text(json.dumps(snapshot))

    def run(self, command, *words, code=0):
        words = [BINARY, "cluster", command, "before", "after", *words]
        done = subprocess.run(
            words, cwd=self.home, env={"KUBECONFIG": "/absent"}, capture_output=True, text=True
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def diff(self, *words, code=3):
        schema("report").validate(
            report := Report(json.loads(self.run("diff", "-o", "json", *words, code=code)))
        )
        return {
            row["name"]: (row["outcome"], [line["path"] for line in row["paths"]]) for row in report["nodes"]
        }


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    cluster.snapshot("before")
    return cluster


def test_the_recipe_has_what_the_nodes_have_in_common(cluster):
    for name, node in cluster.nodes.items():
        node.write(f"{BIN}/demo", name)
        node.write(f"{NET}/demo.d/{name}.key", name)
        node.write(f"{NET}/{name}.notes", name)
    cluster.nodes["node2"].write(f"{BIN}/unrelated", "x")
    cluster.daemon_sets |= {"demo/agent": [BIN], "logs/shipper": ["/var/log"], "audit/scanner": ["/etc"]}
    cluster.snapshot("after")
    text = cluster.run("learn", "--name=demo")
    assert claimed_paths(yaml.safe_load(text)) == {"BIN/demo", "NET/demo.d", "NET/demo.d/*.key"}
    assert yaml.safe_load(text)["writers"] == {"daemonSets": ["agent"]}
    assert f"# - {BIN}/unrelated: it was found only on node2." in text
    assert "BIN/unrelated" in claimed_paths(
        yaml.safe_load(cluster.run("learn", "--name=demo", "--node=node2"))
    )


@pytest.mark.parametrize("other", ["other/agent", "other/site-agent"])
def test_a_daemon_set_is_not_named_if_an_uninstall_would_delete_another_too(cluster, other):
    cluster.daemon_sets[other] = [NET]
    cluster.snapshot("before")
    for node in cluster.nodes.values():
        node.write(f"{BIN}/demo", "x")
    cluster.daemon_sets["demo/agent"] = [BIN]
    cluster.snapshot("after")
    text = cluster.run("learn", "--name=demo")
    assert "writers" not in yaml.safe_load(text)
    assert "the DaemonSet demo/agent" in text


def test_each_node_has_its_own_differences(cluster):
    cluster.nodes["node2"].write(f"{BIN}/unrelated", "x")
    cluster.snapshot("after")
    assert cluster.diff() == {"node1": ("done", []), "node2": ("attention", [f"{BIN}/unrelated"])}
    assert cluster.diff("--node=node1", code=0) == {"node1": ("done", [])}
    assert cluster.diff("--node=node9", code=2) == {}


def test_a_node_that_one_snapshot_lacks_is_unknown(cluster, tmp_path):
    cluster.nodes["node3"] = Node(tmp_path / "node3")
    cluster.snapshot("after", off=["node2"])
    assert cluster.diff() == {"node1": ("done", []), "node2": ("unknown", []), "node3": ("unknown", [])}
    assert "The node node2: it is unknown (it is off)" in cluster.run("learn", "--name=demo", code=3)
