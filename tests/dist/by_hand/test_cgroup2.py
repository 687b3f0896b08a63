"""The lab on a stock Debian 12, which has only cgroup v2."""

import os
import re

from support.dist import output
from support.guest import boot, unpack_system
from support.node import BIN, PROJECT, STATE

PACKAGES = "runc,etcd-server,iproute2,iptables,busybox-static,jq,openssl,procps"
TOOLS = "/var/tmp/hosthook-tools"


def test_a_lab_of_one_node_starts_a_pod_and_helm_uninstall_cleans_it(node):
    unpack_system(node, "lab", PACKAGES)
    for folder in (TOOLS, "/srv/hosthook"):
        node.path(folder).mkdir()
    for tool in ("k8s", "containerd-2"):
        output("cp", "-a", f"{os.environ['HOSTHOOK_TOOLS']}/{tool}", node.path(TOOLS))
    wanted = ("scripts", "charts", "examples", "dist/images", "tests/dist/by_hand")
    output("cp", "-a", "--parents", *wanted, node.path("/srv/hosthook"), cwd=PROJECT)

    printed = boot(node, "/srv/hosthook/tests/dist/by_hand/lab-guest", memory="4G")
    facts = dict(re.findall(r"^== (.*?): (.*)", printed, re.MULTILINE))
    assert facts["cgroups"] == "cgroup2fs"
    assert {f"{BIN}/ptp", f"{STATE}/manifests"} <= set(facts["installed"].split()) - set(
        facts["before"].split()
    )
    assert facts["address"].startswith("10.88.0.")
    assert facts["uninstalled"] == facts["before"]
    assert facts["cgroups left"] == "0"
