"""A plugin that a pod still uses, behind a stand-in for Multus that never clears its cache."""

import json
import shlex
import shutil

from support.attachments import MULTUS, NETWORKS, definition, encoded, with_ipam
from support.lab import BUSYBOX
from support.node import BIN, NET, config, plugin
from support.objects import present
from support.release import OWN, only_helm4, outcomes

CONFIG = with_ipam("demo-ipam")
META_PLUGIN = f"""#!/bin/sh
if [ "$CNI_COMMAND" = ADD ]; then
  mkdir -p {MULTUS}
  echo '[{{"Bytes": "{encoded(CONFIG)}"}}]' >{MULTUS}/$CNI_CONTAINERID
fi
jq '.type = "bridge"' | "$CNI_PATH/bridge"
"""
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "network-attachment-definitions.k8s.cni.cncf.io"},
    "spec": {
        "group": "k8s.cni.cncf.io",
        "scope": "Namespaced",
        "names": {"plural": "network-attachment-definitions", "kind": "NetworkAttachmentDefinition"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {
                    "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
                },
            }
        ],
    },
}
POD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "user", "annotations": {NETWORKS: "extra@net1"}},
    "spec": {
        "nodeName": "node2",
        "terminationGracePeriodSeconds": 1,
        "containers": [{"name": "main", "image": BUSYBOX}],
    },
}


@only_helm4
def test_its_users_are_named_and_it_is_held_until_they_have_gone(lab, release, tmp_path):
    binary, meta = lab.path("node2", f"{BIN}/multus"), lab.path("node2", f"{NET}/00-multus.conflist")
    binary.write_text(META_PLUGIN)
    binary.chmod(0o755)
    meta.write_text(
        lab.path("node2", f"{NET}/10-lab.conflist")
        .read_text()
        .replace('"type": "bridge"', '"type": "multus"')
    )
    recipe = {"files": [plugin("demo-ipam"), config("demo.d/settings", "read on DEL")], "chain": []}
    (values := tmp_path / "values.json").write_text(
        json.dumps({"hosthook": {"strict": True, "recipe": recipe}})
    )
    release.helm("install", release.name, OWN, "--values", values)
    release.await_rollout()
    files = [lab.path("node2", path) for path in (f"{BIN}/demo-ipam", f"{NET}/demo.d/settings")]

    with present(lab, CRD):
        lab.kubectl("wait", "--for=condition=Established", f"crd/{CRD['metadata']['name']}")
        lab.apply(definition("extra", CONFIG, "default"), POD)
        lab.address_of("user")
        writers = release.writers()
        refusal = release.uninstall(ok=False)
        assert "1 pod (default/user) and 1 NetworkAttachmentDefinition (default/extra)" in refusal
        assert (release.writers(), release.clean_nodes()) == (writers, [])

        report = release.hosthook("uninstall", release.name, "--no-probe", code=3)
        assert outcomes(report) == {"node1": "done", "node2": "attention", "node3": "done"}
        assert all(file.exists() for file in files)

        lab.delete_pod("user", "node2")
        assert list(lab.path("node2", MULTUS).iterdir())
        [finish] = [shlex.split(each["command"])[2:] for each in report["next"]]
        release.hosthook(*finish, "--no-probe")
        assert not any(file.exists() for file in files)

    meta.unlink()
    binary.unlink()
    shutil.rmtree(lab.path("node2", MULTUS))
    release.uninstall()
    release.assert_nothing_is_left()
