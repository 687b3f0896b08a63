"""A worker cannot ask the runtime. It is told which pods are alive, and any doubt holds (rules 7 and 10)."""

import json
import os
import time

import pytest
from support.attachments import MULTUS, RESULTS, cache_delegates, cache_result, uid_of, with_ipam
from support.node import BIN, NET, conflist, plugin

CONFIG = with_ipam("demo")


@pytest.fixture(autouse=True)
def installed(node):
    node.install([plugin("demo")])
    node.write(f"{NET}/00-multus.conflist", conflist("multus"))


def is_held(node, *alive, runtime="containerd", **keys):
    live = {"uids": list(map(uid_of, alive)), "listed": int(time.time()), "age": 1}
    node.env = {"HOSTHOOK_LIVE_PODS": json.dumps(live | keys)}
    report = node.uninstall("demo", "--runtime", runtime, code=(0, 3))
    assert node.exists(f"{BIN}/demo") == (report["exitCode"] == 3)
    return report.reason(f"{BIN}/demo")


def written_ago(file, seconds):
    os.utime(file, (time.time() - seconds,) * 2)


def test_the_runtimes_cache_holds_only_while_its_pod_lives(node):
    cache_result(node, "web", CONFIG)
    assert "the pod apps/web" in is_held(node, "web", runtime="cri-o")
    assert not is_held(node, "other", runtime="cri-o")


@pytest.mark.parametrize("folder", [RESULTS, f"{MULTUS}/results"])
def test_multuss_cache_holds_only_while_its_pod_lives(node, folder):
    cache_delegates(node, "web", CONFIG)
    cache_result(node, "web", {"type": "bridge"}, folder)
    assert "the pod apps/web" in is_held(node, "web")
    assert not is_held(node, "other")


def test_a_file_with_no_result_holds_while_a_live_pod_may_be_its_owner(node):
    cache_delegates(node, "starting", CONFIG)
    cache_result(node, "web", {"type": "bridge"})
    assert is_held(node, "web", "starting")
    assert not is_held(node, "web")


@pytest.mark.parametrize("result", ['{"cniVersion": "0.3.1"}', " " * (5 << 20)], ids=["old", "too large"])
def test_a_file_whose_result_does_not_name_a_pod_holds(node, result):
    cache_delegates(node, "web", CONFIG)
    cache_result(node, "web", CONFIG).write_text(result)
    assert is_held(node)


@pytest.mark.parametrize(
    ("pod", "uid"),
    [("static", "0123456789abcdef0123456789abcdef"), ("of-an-old-runtime", "")],
)
def test_a_pod_that_the_api_server_may_not_know_holds(node, pod, uid):
    cache_delegates(node, pod, CONFIG)
    cache_result(node, pod, CONFIG, uid=uid)
    assert is_held(node)


@pytest.mark.parametrize("newer", [0, 1], ids=["delegates", "result"])
@pytest.mark.parametrize(
    "listed_ago", [100, 3 * 86400, -3600], ids=["just now", "days ago", "the node's clock is behind"]
)
def test_a_pod_that_came_after_the_list_holds(node, newer, listed_ago):
    files = cache_delegates(node, "web", CONFIG), cache_result(node, "web", {"type": "bridge"})
    written_ago(files[newer], 50)
    listing = {"listed": int(time.time()) - listed_ago, "age": 100}
    assert is_held(node, **listing)
    written_ago(files[newer], 4 * 86400)
    assert not is_held(node, **listing)


def test_a_pod_that_is_gone_is_not_named_for_a_restart(node):
    for pod in ("web", "gone"):
        cache_result(node, pod, CONFIG)
    live = {"uids": [uid_of("web")], "listed": int(time.time()), "age": 1}
    report = node.uninstall("demo", "--runtime=containerd", f"--live-pods={json.dumps(live)}")
    assert report["primary"]["restart"] == ["apps/web"]


@pytest.mark.parametrize("keys", [{"uids": None}, {"uids": [1]}, {"age": -1}, {"listed": 2**63}])
def test_a_damaged_list_is_not_an_empty_one(node, keys):
    live = {"uids": [], "listed": 1, "age": 1} | keys
    assert "--live-pods" in node.uninstall("demo", f"--live-pods={json.dumps(live)}", code=2).error
    assert node.exists(f"{BIN}/demo")
