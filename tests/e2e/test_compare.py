"""The guide to leaks, and the manual's learn and uninstall, against an installer that has no recipe."""

import json
import shutil

import yaml
from support.lab import eventually
from support.manual import block, following, section
from support.node import BIN, NET, STATE, schema
from support.objects import daemon_set, roll_out
from support.release import only_helm4, outcomes

PLUGIN = """#!/bin/sh
case $CNI_COMMAND in
  VERSION) echo '{"cniVersion": "1.0.0", "supportedVersions": ["1.0.0"]}' ;;
  ADD) jq .prevResult ;;
esac
"""
# It runs in the node's own root, for jq, ip and iptables, and chains itself again whenever it is taken out.
INSTALLER = f"""
printf %s "$PLUGIN" >{BIN}/unknown && chmod +x {BIN}/unknown
mkdir -p {NET}/unknown.d && echo token >{NET}/unknown.d/$(hostname).kubeconfig
if ip link add unknown0 type bridge; then
  ip link set unknown0 up && ip route add 10.77.0.0/16 dev unknown0
  ip rule add priority 77 fwmark 77 lookup 77
  iptables -t nat -N UNKNOWN-OUT && iptables -t nat -A OUTPUT -j UNKNOWN-OUT
  iptables -A FORWARD -i unknown0 -j ACCEPT
  iptables -A INPUT -s 10.77.0.0/16 -m comment --comment 'unknown: allow' -j ACCEPT
fi
while :; do
  if ! grep -q unknown {NET}/10-lab.conflist; then
    jq '.plugins += [{{type: "unknown"}}]' {NET}/10-lab.conflist >{NET}/new
    mv {NET}/new {NET}/10-lab.conflist
  fi
  sleep 1
done
"""


def unknown_add_on(namespace):
    add_on = daemon_set("unknown-agent", namespace, ["chroot", "/node", "sh", "-ec", INSTALLER])
    pod = add_on["spec"]["template"]["spec"]
    pod["volumes"].append({"name": "node", "hostPath": {"path": "/"}})
    [container] = pod["containers"]
    container["volumeMounts"].append({"name": "node", "mountPath": "/node"})
    container["securityContext"] = {"privileged": True}
    container["env"] = [
        {"name": "PLUGIN", "value": PLUGIN},
        {"name": "PATH", "value": "/usr/sbin:/usr/bin:/bin"},
    ]
    return add_on


def write_chart(folder, add_on):
    (folder / "templates").mkdir(parents=True)
    (folder / "Chart.yaml").write_text("{apiVersion: v2, name: my-chart, version: 1.0.0}")
    (folder / "templates/add-on.yaml").write_text(yaml.safe_dump(add_on))


@only_helm4
def test_a_charts_leaks_are_listed_and_a_learnt_recipe_takes_them_off_every_node(lab, release, tmp_path):
    def shell(lines):
        return lab.shell(lines, tmp_path)

    def as_in_the_manual(command):
        done = shell(block("compare.md", "sh", f"cluster {command}"))
        assert done.returncode == 0, done.stdout + done.stderr

    configs = {node: lab.path(node, f"{NET}/10-lab.conflist") for node in lab.nodes}
    originals = {
        node: shutil.copy2(config, tmp_path / f"{node}.conflist") for node, config in configs.items()
    }
    lab.start_pod("earlier", "node1")
    lab.address_of("earlier")
    write_chart(tmp_path / "my-chart", unknown_add_on("kube-system"))
    with following(section("test-a-chart-for-leaks.md"), shell) as reader:
        reader.type("cluster snapshot")
        schema("snapshot").validate(json.loads((tmp_path / "before.json").read_text()))
        reader.type("helm install")
        eventually(lambda: all("unknown" in each.read_text() for each in configs.values()), "the installer")
        reader.type("helm uninstall")
        reader.type("cluster diff", code=3)

    roll_out(lab, unknown_add_on(release.namespace))
    lab.start_pod("later", "node3")
    lab.address_of("later")
    lab.delete_pod("earlier", "node1")
    (unrelated := lab.path("node2", f"{BIN}/unrelated")).write_text("somebody else's")
    as_in_the_manual("learn")
    text = (tmp_path / "demo.yaml").read_text()
    assert "unrelated" not in json.dumps(yaml.safe_load(text))
    assert text.partition("# Left out:\n")[2] == f"# - {BIN}/unrelated: it was found only on node2.\n"

    as_in_the_manual("uninstall")
    assert release.get("daemonsets") == []
    report = release.hosthook("diff", tmp_path / "before.json", code=3)
    named = [
        (row["name"], line.get("path")) for row in report["nodes"] for line in row["paths"] + row["objects"]
    ]
    assert named == [("node2", f"{BIN}/unrelated")]
    unrelated.unlink()
    lab.delete_pod("later", "node3")
    assert set(outcomes(release.hosthook("diff", tmp_path / "before.json")).values()) == {"done"}

    partial = json.loads((tmp_path / "before.json").read_text()) | {"everyNode": False}
    partial["nodes"] = [node for node in partial["nodes"] if node["node"] == "node1"]
    (tmp_path / "partial.json").write_text(json.dumps(partial))
    report = release.hosthook("diff", tmp_path / "partial.json", "--node=node1", "--node=node2", code=3)
    assert [row["outcome"] for row in report["nodes"]] == ["done", "unknown"]

    for node, config in configs.items():
        shutil.copy2(originals[node], config)
        shutil.rmtree(lab.path(node, STATE))
