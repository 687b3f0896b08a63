"""A Helm release on the lab, and what it may leave behind."""

import json
import os
import shutil
import subprocess

import pytest

from support.lab import eventually
from support.node import BINARY, PROJECT, STATE, Report, schema

PLUGINS = PROJECT / "charts/cni-plugins"
OWN = PROJECT / "examples/charts/own"
WRAPPED = PROJECT / "examples/charts/wrapped"
KINDS = "pods,jobs,daemonsets,controllerrevisions,configmaps,secrets,serviceaccounts,roles,rolebindings"


class Release:
    """It has a namespace to itself, so whatever is in there is ours."""

    def __init__(self, lab, helm, namespace):
        self.lab, self.program, self.namespace, self.name = lab, helm, namespace, "demo"
        lab.kubectl("create", "namespace", namespace)
        eventually(lambda: len(self.objects()) == 2, "the namespace's own objects")
        self.baseline = self.objects()
        self.before = {node: lab.cni_dirs(node) for node in lab.nodes}

    def kubectl(self, *words, **keys):
        return self.lab.kubectl("-n", self.namespace, *words, **keys)

    def get(self, *words):
        return self.lab.get("-n", self.namespace, *words)["items"]

    def helm(self, *words, ok=True):
        done = self.lab.lab("run", self.program, *words, "-n", self.namespace, check=False)
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        return done.stdout + done.stderr

    def install(self, chart, *values, wait=True, ok=True):
        settings = [word for value in values for word in ("--set", value)]
        output = self.helm("upgrade", "--install", self.name, chart, *settings, ok=ok)
        if wait and ok:
            self.await_rollout()
        return output

    def await_rollout(self):
        self.kubectl("rollout", "status", f"daemonset/{self.name}", "--timeout=90s")

    def uninstall(self, *words, ok=True):
        return self.helm("uninstall", self.name, *words, ok=ok)

    def start_uninstall(self):
        command = self.lab.command("run", self.program, "uninstall", self.name, "-n", self.namespace)
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def hosthook(self, *words, code=0):
        """The same binary, as on a laptop."""
        done = self.lab.lab(
            "run", BINARY, "cluster", words[0], "-n", self.namespace, "-o", "json", *words[1:], check=False
        )
        assert done.returncode in (code if isinstance(code, tuple) else (code,)), done.stdout + done.stderr
        report = Report(json.loads(done.stdout))
        schema("report").validate(report)
        return report

    def writers(self):
        pods = self.get("pods", "-l", f"app={self.name}")
        return {pod["spec"]["nodeName"]: pod["metadata"]["uid"] for pod in pods}

    def objects(self):
        cluster_wide = self.lab.kubectl("get", "clusterroles,clusterrolebindings", "-o", "name").split()
        ours = [name for name in cluster_wide if name.endswith(f".{self.namespace}")]
        return sorted(self.kubectl("get", KINDS, "-o", "name").split() + ours)

    def state_of(self, node):
        return os.listdir(state) if (state := self.lab.path(node, STATE)).exists() else []

    def is_clean(self, node):
        try:
            return self.lab.cni_dirs(node) == self.before[node] and self.state_of(node) == []
        except FileNotFoundError:  # A worker is still at it.
            return False

    def clean_nodes(self):
        return [node for node in self.lab.nodes if self.is_clean(node)]

    def discard_what_was_set_aside(self):
        """Returns each node's record of it. Nothing else may be in the nodes' state."""
        records = []
        for node in self.lab.nodes:
            assert self.state_of(node) == ["set-aside"]
            [record] = self.lab.path(node, STATE).glob("set-aside/*/record.json")
            records.append(record.read_text())
            shutil.rmtree(self.lab.path(node, STATE))
        return records

    def assert_nothing_is_left(self):
        for node in self.lab.nodes:
            assert self.lab.cni_dirs(node) == self.before[node]
            assert self.state_of(node) == []
        eventually(lambda: self.objects() == self.baseline, "our objects to go", 40)


only_helm3 = pytest.mark.parametrize("helm", ["helm3"])
only_helm4 = pytest.mark.parametrize("helm", ["helm"], ids=["helm4"])


def outcomes(report):
    return {row["name"]: row["outcome"] for row in report["nodes"]}
