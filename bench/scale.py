"""The benchmarks on simulated nodes. scripts/bench runs them in a lab's control-plane namespace."""

import json
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cluster import install
from measure import HOSTHOOK, row, run
from simulated_cluster import Api, Kubelets, add_node, for_each

FEW, MANY = 500, 5000
HOOK_SECONDS = 243  # The chart's default, less what the Job keeps for itself.
REQUEST = re.compile(r"^hosthook: debug: [A-Z]+ (/api\S+)", re.MULTILINE)


@dataclass
class Figures:
    seconds: float
    requests_a_node: float
    megabytes: float
    left: int  # Nodes that were not cleaned.


def uninstall(namespace: str, nodes: int) -> Figures:
    """Runs the hook's command."""
    command = ["/usr/bin/time", "-f", "%e %M", HOSTHOOK, "cluster", "uninstall", "bench", "-n", namespace]
    flags = [
        "--release=bench",
        "--owner=bench-hosthook",
        f"--timeout={HOOK_SECONDS}",
        "--verbose",
        "-o",
        "json",
    ]
    done = subprocess.run([*command, *flags], capture_output=True, text=True)
    report = json.loads(done.stdout)
    assert "error" not in report, report["error"]
    seconds, kibibytes = done.stderr.split()[-2:]
    left = nodes - [each["outcome"] for each in report["nodes"]].count("done")
    return Figures(
        float(seconds), len(REQUEST.findall(done.stderr)) / nodes, int(kibibytes) * 1024 / 1e6, left
    )


def bare_client(api: Api, kubelets: Kubelets, nodes: list[str]) -> float:
    """The seconds to do no more than delete the same writers, and to create and delete the same workers."""

    def create(role: str, node: str) -> None:
        example = kubelets.examples[role]
        spec = example["spec"] | {"nodeName": node, "serviceAccountName": "default"}
        metadata = {"name": f"{role}-{node}", "labels": example["metadata"]["labels"]}
        api.call("POST", "namespaces/default/pods", {"metadata": metadata, "spec": spec})

    def delete(role: str, node: str) -> None:
        api.call("DELETE", f"namespaces/default/pods/{role}-{node}")

    for_each(partial(create, "writer"), nodes)
    kubelets.await_pods("Running", len(nodes))
    start = time.perf_counter()
    for_each(partial(delete, "writer"), nodes)
    for_each(partial(create, "worker"), nodes)
    kubelets.await_pods("Succeeded", len(nodes))
    for_each(partial(delete, "worker"), nodes)
    return time.perf_counter() - start


def idle_janitor(api: Api, nodes: int) -> list[bool]:
    """Once it remembers every node, it is left alone for longer than one watch lasts."""

    def remembered() -> int:
        found = json.loads(api.call("GET", "namespaces/default/configmaps?labelSelector=hosthook/role"))
        return sum(len(json.loads(each["data"]["sighting"])["nodes"]) for each in found["items"])

    with tempfile.NamedTemporaryFile("r") as log, open(log.name, "w") as written:
        janitor = subprocess.Popen([HOSTHOOK, "cluster", "watch", "--verbose"], stderr=written)
        while remembered() != nodes:
            assert janitor.poll() is None, log.read()
            time.sleep(1)
        time.sleep(1)
        log.read()
        time.sleep(65)
        requests = REQUEST.findall(log.read())
        peak = Path(f"/proc/{janitor.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        janitor.terminate()
        janitor.wait()
    others = [each for each in requests if "watch=1" not in each]
    return [
        row("an idle janitor's peak memory", f"with {nodes:,} pods", int(peak) * 1024 / 1e6, 32, " MB"),
        row("its requests that are no watch", f"{len(requests)} requests in 65 s", len(others), 0),
    ]


def main() -> list[bool]:
    api = Api()
    kubelets = Kubelets(api)
    names = [f"simulated-{number}" for number in range(MANY)]
    for_each(partial(add_node, api), names[:FEW])
    install("helm", "few")
    few = uninstall("few", FEW)

    for_each(partial(add_node, api), names[FEW:])
    install("helm", "many")
    results = idle_janitor(api, MANY)
    many = uninstall("many", MANY)
    run(["kubectl", "wait", "--for=delete", "daemonset/bench", "-n", "many", "--timeout=10m"])
    run(
        [HOSTHOOK, "cluster", "deferred", "bench", "-n", "many", "--cancel"]
    )  # The bare client counts all pods.
    bare = bare_client(api, kubelets, names)

    detail = f"{bare:.0f} s for a bare client; {few.seconds:.0f} s for {FEW}"
    requests = f"{many.requests_a_node:.2f} / {few.requests_a_node:.2f}"
    return [
        *results,
        row(f"{MANY:,} simulated nodes", detail, many.seconds, HOOK_SECONDS, " s"),
        row("nodes that were not cleaned", "", many.left + few.left, 0),
        row(f"requests a node, {MANY:,} / {FEW}", requests, many.requests_a_node / few.requests_a_node, 1.1),
        row("the coordinator's peak memory", f"{few.megabytes:.1f} MB for {FEW}", many.megabytes, 128, " MB"),
    ]


if __name__ == "__main__":
    sys.exit(0 if all(main()) else 1)
