"""The cluster benchmarks. Run them through scripts/bench, inside a lab's control-plane namespace."""

import http.client
import json
import os
import re
import ssl
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench import HOSTHOOK, medians, row, run

Object = dict[str, Any]
CHART = "charts/cni-plugins"
WRITER_SECONDS, WORKER_SECONDS = 2, 3  # Slower than the lab's real kubelets.


def install(helm: str, namespace: str, *values: str) -> None:
    command = [helm, "install", "bench", CHART, "-n", namespace, "--create-namespace", *values]
    subprocess.run(command, check=True, capture_output=True)
    run(["kubectl", "rollout", "status", "daemonset/bench", "-n", namespace, "--timeout=15m"])


def real_nodes() -> list[bool]:
    results = []
    for name, helm in (("Helm 3", "helm3"), ("Helm 4", "helm")):
        times: dict[bool, list[float]] = {True: [], False: []}
        for cleaning in (False, True) * 3:
            install(helm, "real")
            start = time.perf_counter()
            command = [helm, "uninstall", "bench", "-n", "real", *([] if cleaning else ["--no-hooks"])]
            done = subprocess.run(command, check=True, capture_output=True, text=True)
            times[cleaning].append(time.perf_counter() - start)
            assert ("3 nodes done" in done.stdout + done.stderr) == cleaning
            run(["kubectl", "wait", "--for=delete", "pods", "--all", "-n", "real"])
        detail = f"{statistics.median(times[False]):.2f} s with --no-hooks"
        results.append(
            row(f"{name} uninstall, 3 real nodes", detail, statistics.median(times[True]), 15, " s")
        )
    return [*results, doctor()]


def doctor() -> bool:
    command = [HOSTHOOK, "cluster", "doctor", "-n", "real"]
    assert "get traffic, on all 3 nodes" in subprocess.check_output(command, text=True)
    without, probing = medians(3, partial(run, [*command, "--no-probe"]), partial(run, command))
    return row(
        "cluster doctor, 3 real nodes", f"{without / 1000:.2f} s with --no-probe", probing / 1000, 15, " s"
    )


class Api:
    def __init__(self) -> None:
        kubeconfig = Path(os.environ["KUBECONFIG"])
        self.token = json.loads(kubeconfig.read_text())["users"][0]["user"]["token"]
        self.tls = ssl.create_default_context(cafile=kubeconfig.with_name("api.crt"))

    def call(self, method: str, path: str, body: Object | None = None) -> http.client.HTTPResponse:
        connection = http.client.HTTPSConnection("10.96.0.1", context=self.tls)
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        connection.request(method, f"/api/v1/{path}", json.dumps(body) if body else None, headers)
        return connection.getresponse()

    def pods(self) -> Iterator[Object]:
        while True:
            for line in self.call("GET", "pods?watch=1"):
                if (event := json.loads(line))["type"] in ("ADDED", "MODIFIED"):
                    yield event["object"]


def play_kubelets(api: Api) -> None:
    """Writers run until they are deleted, and workers report a clean node."""
    handled: set[tuple[str, bool]] = set()
    for pod in api.pods():
        meta = pod["metadata"]
        key = (meta["uid"], "deletionTimestamp" in meta)
        if key in handled or not pod["spec"].get("nodeName"):
            continue
        handled.add(key)
        path = f"namespaces/{meta['namespace']}/pods/{meta['name']}"
        if "deletionTimestamp" in meta:
            threading.Timer(WRITER_SECONDS, api.call, ("DELETE", f"{path}?gracePeriodSeconds=0")).start()
        elif "hosthook/run" in meta["labels"]:
            state = {"terminated": {"exitCode": 0, "message": '{"outcome": "done", "detail": "simulated"}'}}
            status: Object = {"phase": "Succeeded", "containerStatuses": [{"name": "worker", "state": state}]}
            threading.Timer(WORKER_SECONDS, api.call, ("PATCH", f"{path}/status", {"status": status})).start()
        else:
            status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
            api.call("PATCH", f"{path}/status", {"status": status})


def add_node(api: Api, name: str) -> None:
    images = [{"names": [f"example.test/image-{n}@sha256:{'0' * 64}"], "sizeBytes": 1} for n in range(50)]
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    status = {"conditions": [{"type": "Ready", "status": "True"}], "capacity": room, "images": images}
    metadata = {"name": name, "labels": {"kubernetes.io/os": "linux"}}
    assert api.call("POST", "nodes", {"metadata": metadata, "status": status}).status == 201


def uninstall_simulated(nodes: int) -> tuple[float, float, float]:
    """Runs the hook's command. Gives seconds, requests for each node, and megabytes."""
    namespace = f"nodes-{nodes}"
    install("helm", namespace)
    command = ["/usr/bin/time", "-f", "%e %M", HOSTHOOK, "cluster", "uninstall", "bench", "-n", namespace]
    flags = ["--release=bench", "--owner=bench-hosthook", "--timeout=243", "--verbose"]
    done = subprocess.run([*command, *flags], check=True, capture_output=True, text=True)
    assert f"{nodes} nodes done" in done.stdout
    seconds, kibibytes = done.stderr.split()[-2:]
    requests = len(re.findall(r"^hosthook: debug: [A-Z]+ /api", done.stderr, re.MULTILINE))
    return float(seconds), requests / nodes, int(kibibytes) * 1024 / 1e6


def simulated_nodes() -> list[bool]:
    api = Api()
    threading.Thread(target=play_kubelets, args=(api,), daemon=True).start()
    figures = []
    for numbers in (range(100), range(100, 1000)):
        for number in numbers:
            add_node(api, f"simulated-{number}")
        figures.append(uninstall_simulated(numbers.stop))
    few, many = figures
    return [
        row("1,000 simulated nodes", f"{few[0]:.0f} s for 100", many[0], 300, " s"),
        row("requests a node, 1,000 / 100", f"{many[1]:.2f} / {few[1]:.2f}", many[1] / few[1], 1),
        row("the coordinator's peak memory", f"{few[2]:.1f} MB for 100", many[2], 64, " MB"),
    ]


if __name__ == "__main__":
    sys.exit(0 if all(real_nodes() if sys.argv[1] == "real" else simulated_nodes()) else 1)
