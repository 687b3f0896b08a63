"""The lab cluster of scripts/lab: real kubelets, containerd and API server."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from support.node import BIN, BINARY, NET, PROJECT, Report, schema, tree_of

BUSYBOX = "lab.local/busybox:1"


def eventually(condition, what, seconds=60):
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.2)
    return value


class Lab:
    def __init__(self, name, nodes):
        self.name = name
        self.home = Path(f"/var/tmp/{name}.cluster")
        self.nodes = [f"node{number + 1}" for number in range(nodes)]

    def command(self, *words):
        return ["env", f"LAB_NAME={self.name}", PROJECT / "scripts/lab", *map(str, words)]

    def lab(self, *words, check=True, stdin=None):
        done = subprocess.run(
            self.command(*words), capture_output=True, text=True, input=stdin or "", timeout=400
        )
        assert not check or done.returncode == 0, f"{words}: {done.stdout}{done.stderr}"
        return done

    def shell(self, lines, folder=PROJECT):
        """As on an operator's machine, which has hosthook on its PATH."""
        script = f"cd {folder}; PATH={BINARY.parent}:$PATH\n{lines}"
        return self.lab("run", "bash", "-eo", "pipefail", "-c", script, check=False)

    def up(self):
        self.lab("down")
        self.lab("up", len(self.nodes))
        for image in sorted((PROJECT / "dist/images").glob("*.tar")):
            self.lab("load", image)

    def kubectl(self, *words, **keys):
        return self.lab("run", "kubectl", *words, **keys).stdout

    def get(self, *words):
        return json.loads(self.kubectl("get", *words, "-o", "json"))

    def apply(self, *objects):
        self.kubectl(
            "apply", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        )

    def path(self, node, path):
        """A node's file, as this machine sees it."""
        return self.home / node / "disk" / path.lstrip("/")

    def hosthook(self, node, *words, code=0):
        """Runs the binary on a node itself."""
        shutil.copy(BINARY, self.path(node, "/opt/hosthook"))
        done = self.lab("on", node, "/opt/hosthook", *words, "--output=json", check=False)
        assert done.returncode == code, done.stdout + done.stderr
        schema("report").validate(report := Report(json.loads(done.stdout)))
        return report

    def cni_dirs(self, node):
        """The bin dir and net dir, without access times: the runtime itself reads and runs these files."""
        trees = {folder: tree_of(self.path(node, folder)) for folder in (BIN, NET)}
        for tree in trees.values():
            for facts in tree.values():
                facts.pop("atime", None)
        return trees

    def await_ready(self, node, status="True"):
        """False is a kubelet with no CNI config; Unknown is one that is not heard from."""
        self.kubectl("wait", f"--for=condition=Ready={status}", f"node/{node}", "--timeout=90s")

    def power_off(self, *nodes):
        for node in nodes:
            self.lab("stop", node)
        for node in nodes:
            self.await_ready(node, "Unknown")

    def power_on(self, *nodes):
        for node in nodes:
            self.lab("start", node)
        for node in nodes:
            self.await_ready(node)

    def new_pod_address(self, node):
        self.start_pod("probe", node)
        address = self.address_of("probe")
        self.delete_pod("probe", node)
        return address

    def start_pod(self, name, node, **spec):
        spec = {"containers": [{"name": "main", "image": BUSYBOX}], "terminationGracePeriodSeconds": 0} | spec
        self.apply(
            {
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": {"name": name},
                "spec": {"nodeName": node, **spec},
            }
        )

    def address_of(self, pod):
        return eventually(lambda: self.get("pod", pod)["status"].get("podIP"), f"an address for {pod}")

    def delete_pod(self, name, node):
        """Returns once the runtime has released the pod's network."""
        self.kubectl("delete", "pod", name)
        cache = self.path(node, "/var/lib/cni/results")

        def released():
            try:
                return all(f'"{name}"' not in (cache / file).read_text() for file in os.listdir(cache))
            except FileNotFoundError:
                return not cache.exists()

        eventually(released, f"the sandbox of {name} to go")
