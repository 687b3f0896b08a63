"""The benchmarks on real nodes. Run them through scripts/bench, inside a lab's control-plane namespace."""

import statistics
import subprocess
import sys
import time
from functools import partial

from measure import HOSTHOOK, medians, row, run

CHART = "charts/cni-plugins"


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


if __name__ == "__main__":
    sys.exit(0 if all(real_nodes()) else 1)
