"""A plugin that joins the node's network as a file in the directory of its name, as CNI 1.1 allows."""

import json

import pytest
from support.lab import eventually
from support.node import BIN, NET, Node, config

NODE = "node1"
PART = json.dumps({"type": "spy"})
# A stand-in plugin, which leaves a mark and passes the result on.
SPY = "#!/bin/sh\n: >/var/log/spied\njq '.prevResult // empty'\n"


@pytest.fixture
def loads_parts(lab):
    return not lab.get("node", NODE)["status"]["nodeInfo"]["containerRuntimeVersion"].startswith(
        "containerd://1."
    )


def test_a_part_is_called_once_it_is_installed_and_no_longer_once_it_has_left(lab, loads_parts, tmp_path):
    before, mark = lab.cni_dirs(NODE), lab.path(NODE, "/var/log/spied")
    files = [{"path": f"{BIN}/spy", "content": SPY, "mode": "0755"}, config("lab/spy.conf", PART)]
    # The directory is there already, since making or removing it would itself be seen by the runtime.
    lab.path(NODE, f"{NET}/lab").mkdir()
    lab.path(NODE, "/var/log/recipe.yaml").write_text(Node(tmp_path).recipe(files=files).read_text())
    assert lab.new_pod_address(NODE)

    lab.hosthook(NODE, "install", "/var/log/recipe.yaml")
    assert lab.new_pod_address(NODE)
    assert mark.exists() == loads_parts
    lab.hosthook(NODE, "uninstall", "demo")
    assert lab.new_pod_address(NODE)
    lab.path(NODE, f"{NET}/lab").rmdir()
    assert lab.cni_dirs(NODE) == before


def test_doctor_frees_the_pods_that_a_dead_part_has_stopped(lab, loads_parts):
    lab.path(NODE, f"{NET}/lab").mkdir()
    lab.path(NODE, f"{NET}/lab/spy.conf").write_text(PART)
    lab.lab("on", NODE, "sh", "-c", f": >{NET}/reload && rm {NET}/reload")
    lab.start_pod("stopped-by-a-part", NODE)
    if loads_parts:
        eventually(lambda: 'failed to find plugin "spy"' in lab.kubectl("get", "events"), "the pod to fail")
    assert lab.hosthook(NODE, "doctor", "--fix").verdicts(f"{NET}/lab/spy.conf") == ["set-aside"]
    assert lab.address_of("stopped-by-a-part")
    lab.delete_pod("stopped-by-a-part", NODE)
    [identifier] = (each.name for each in lab.path(NODE, "/var/lib/hosthook/set-aside").iterdir())
    lab.hosthook(NODE, "restore", identifier, "--discard")
    lab.path(NODE, f"{NET}/lab").rmdir()
