"""`inject` builds in code what charts/hosthook renders through Helm. These tests keep the two the same."""

import hashlib
import json

import pytest
from support.charts import ELSEWHERE, documents, parent_chart, render
from support.node import BIN, BINARY, NET, PROJECT

CHART = PROJECT / "charts/hosthook"

DAEMON_SET = """\
kind: DaemonSet
metadata: {name: demo, namespace: net}
spec:
  template:
    spec:
      volumes:
        - {name: root, hostPath: {path: /k3s}}
        - {name: cni-bin, hostPath: {path: /opt/cni/bin}}
"""

RECIPE = """\
# It's "ours": $(HOME) {{ .x }} <é>
apiVersion: hosthook/v1
generated:
  - path: ${hostCNIBinDir}/demo
"""
CONDITIONS = "network:\n  conditions: [{type: NetworkUnavailable, reason: DemoIsDown}]\n"
# Each is a string that some version of YAML would take for something else, if it lost its quotes.
TEXTS = [
    *["", " a", "a ", "y", "N", "yes", "Off", "true", "null", "~", "=", "<<", "007", "0x1f", "1e3", "1_000"],
    *[
        "1:30",
        ".inf",
        "2026-03-01",
        "-",
        "--",
        "---",
        "- a",
        "a:",
        "a: b",
        "a #b",
        "*a",
        "&a",
        "!a",
        "|",
        "%a",
    ],
    *["[a]", "{a}", "a,b", "'", '"', "\\", "a\nb", "\t", "\u2028", "é", "$(A)"],
]

CASES = {
    "defaults": {},
    "no adoption": {"adopt": False},
    "no hook": {"cleanup": {"enabled": False}},
    "strict": {"strict": True},
    "no probe": {"cleanup": {"skipProbe": True}},
    "no lookup of pods": {"cleanup": {"skipPodLookup": True}},
    "no Helm record": {"cleanup": {"requireHelmRecord": False}},
    "Helm's record elsewhere": {"cleanup": {"helmRecordNamespace": "flux-system"}},
    "an SCC": {"scc": {"grant": True, "name": "hostaccess"}},
    "no SCC": {"scc": {"grant": False}},
    "pull secrets": {"imagePullSecrets": [{"name": "one"}, {"name": "2"}]},
    "strict, with pull secrets": {"strict": True, "imagePullSecrets": [{"name": "one"}]},
    "deferred elsewhere": {"cleanup": {"deferredNamespace": "123"}},
    "a name that looks like a number": {"name": "123"},
    "a name that is no label": {"name": "Demo_1.0+x"},
    "the longest name that is a label": {"name": "a" * 53},
    "a longer name": {"name": "a" * 54},
    "an image": {"image": {"repository": "host:5000/x", "tag": "1.10", "pullPolicy": "Always"}},
    "a tag that is a number": {"image": {"tag": 20240101}},
    "a tag that is zero": {"image": {"tag": 0}},
    "limits": {"cleanup": {"timeoutSeconds": 95, "nodeTimeoutSeconds": 7, "parallel": 2, "maxFailures": 9}},
    "the largest limits": {"cleanup": {"timeoutSeconds": 2**31 - 1, "parallel": 2**31 - 1}},
    "scheduling": {
        "cleanup": {
            "nodeSelector": "pool!=a, b in (c)",
            "tolerations": [{"key": "a"}],
            "priorityClassName": "no",
        }
    },
    "a critical hook": {"cleanup": {"priorityClassName": "system-node-critical"}},
    "resources": {
        "installer": {"resources": {"requests": {"cpu": 0.5}, "limits": {"memory": "1Gi"}}},
        "cleanup": {"resources": {"limits": {"cpu": 1, "memory": "64Mi"}}},
    },
    "the installer's extras": {
        "seLinuxType": "on",
        "installer": {
            "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
            "extraVolumeMounts": [{"name": "root", "mountPath": "/from", "readOnly": True}],
        },
    },
    "text that looks like something else": {
        "installer": {"env": [{"name": "A", "value": text} for text in TEXTS]},
        "cleanup": {"tolerations": [dict.fromkeys(TEXTS, 1)]},
    },
    "directories inside a host path": {
        "hostCNIBinDir": "/k3s/data/current/bin",
        "hostCNINetDir": "/k3s/data-net",
        "extraHostPaths": ["/k3s/data", "/k3s/data/"],
    },
    "directories that are not written plainly": {
        "hostCNIBinDir": "//k3s/./bin/",
        "stateDir": "/state//$(a)/",
        "kubeletDir": "/kubelet/",
        "extraHostPaths": ['/a "b": $(c) #d'],
    },
    "one directory for both": {"hostCNIBinDir": "/k3s/cni", "hostCNINetDir": "/k3s/cni"},
    "a writable CNI cache": {"extraHostPaths": ["/var/lib/cni"]},
    "a host path above the CNI cache": {"extraHostPaths": ["/var/lib"]},
    "no readiness": {"readiness": {"enabled": False}},
    "a slower probe": {"readiness": {"periodSeconds": 60}},
    "no variables from values": {"installer": {"envFromValues": {}}},  # `inject` takes no others.
    "a recipe with paths elsewhere": {"recipe": ELSEWHERE, "kubeletDir": "/kubelet"},
    "the same, with some of them mounted": {"recipe": ELSEWHERE, "extraHostPaths": ["/run", "/opt/demo"]},
    "a recipe as text": {"recipe": RECIPE},
    "a recipe with conditions": {"recipe": RECIPE + CONDITIONS},
    "a recipe with annotations": {"recipe": RECIPE + "network:\n  annotations: [demo.example/*]\n"},
    "a built-in recipe with annotations": {"recipe": "flannel", "extraHostPaths": ["/run"]},
    "a built-in recipe with conditions": {"recipe": "calico", "extraHostPaths": ["/var", "/run"]},
}


def by_helm(values, home):
    """Renders a parent chart that uses the includes."""
    parent_chart(home, {"hosthook": values})
    # `inject` names its objects after the installation, as it does in the name of the report.
    name = values["name"]
    is_label = len(name) <= 53 and name.isalnum() and name == name.lower()
    release = name if is_label else hashlib.sha256(name.encode()).hexdigest()[:16]
    objects = render(release, home)

    # A post-renderer is told neither the release's name nor its namespace.
    for each in objects:
        if each["kind"] == "Job":
            each["spec"]["template"]["spec"]["containers"][0]["args"].remove(f"--release={release}")
        if each["metadata"]["name"].endswith("-record.net") and each["metadata"]["namespace"] == "net":
            del each["metadata"]["namespace"]
    return objects


def by_inject(values, home):
    values = dict(values)
    recipe = values.pop("recipe")
    if "\n" in recipe:
        (home / "recipe.yaml").write_text(recipe)
        recipe = home / "recipe.yaml"
    (home / "own.yaml").write_text(json.dumps(values))
    flags = ["--hooks", f"--recipe={recipe}", f"--values={home}/own.yaml"]
    objects = documents(BINARY, "inject", *flags, stdin=DAEMON_SET)

    for each in objects:
        if each["metadata"].get("namespace") == "":
            del each["metadata"]["namespace"]
    pod = objects[0]["spec"]["template"]["spec"]
    del pod["volumes"][-2:]  # They are the DaemonSet's own.
    assert pod.pop("imagePullSecrets", []) == values.get("imagePullSecrets", [])  # A parent has its own.
    return objects


def by_name(objects):
    named = {(each["kind"], each["metadata"]["name"]): each for each in objects}
    assert len(named) == len(objects)
    return named


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_inject_adds_the_objects_that_helm_renders(case, tmp_path):
    usual = {"recipe": "multus", "name": "demo", "adopt": True, "hostCNIBinDir": BIN, "hostCNINetDir": NET}
    expected = by_name(by_helm(usual | case, tmp_path))
    assert by_name(by_inject(usual | case, tmp_path)) == expected


def test_every_value_of_the_chart_has_a_case():
    def paths(schema, prefix=()):
        if "properties" not in schema:
            return {prefix}
        return set().union(*(paths(each, (*prefix, key)) for key, each in schema["properties"].items()))

    tried = {("global",), ("enabled",)}  # These two are for Helm itself.
    for case in CASES.values():
        for key, value in case.items():
            tried |= {(key, inner) for inner in value} if isinstance(value, dict) else {(key,)}
    assert paths(json.loads((CHART / "values.schema.json").read_text())) == tried
