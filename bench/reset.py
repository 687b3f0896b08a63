"""`hosthook reset` beside `kubeadm reset`, on a lab node. Run it through scripts/bench."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from measure import row

PODS = 50
ROUNDS = 3
KUBEADM = ["kubeadm", "reset", "--force", "--cri-socket=unix:///run/containerd/containerd.sock"]
HOSTHOOK = ["/opt/hosthook", "reset", "--yes"]
# By what the pods do on SIGTERM: their command, and the flags to try on them.
WORKLOADS = {
    "exit": (["sh", "-c", "trap exit TERM; sleep inf & wait"], ["--grace=1s"]),
    "ignore it": (["sleep", "inf"], ["--grace=0", "--grace=1s"]),
}


def lab(*words: str, stdin: str = "") -> str:
    done = subprocess.run(["scripts/lab", *words], input=stdin, check=True, capture_output=True, text=True)
    return done.stdout


def fill_node(program: list[str]) -> None:
    """A fresh node with its pods running and its kubelet stopped."""
    lab("down")
    lab("up", "1")
    container = {"name": "main", "image": "lab.local/busybox:1", "command": program}
    spec = {"nodeName": "node1", "containers": [container]}
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"pod-{number}"}, "spec": spec}
        for number in range(PODS)
    ]
    lab(
        "run",
        "kubectl",
        "create",
        "-f",
        "-",
        stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": pods}),
    )
    lab("run", "kubectl", "wait", "pods", "--all", "--for=condition=Ready", "--timeout=5m")
    with open("build/hosthook", "rb") as binary:
        subprocess.run(
            ["scripts/lab", "on", "node1", "install", "/dev/stdin", "/opt/hosthook"], stdin=binary, check=True
        )
    stop = "touch /run/no-kubelet; pid=$(pgrep -x kubelet); kill $pid; tail --pid=$pid -s 0.1 -f /dev/null"
    lab("on", "node1", "sh", "-c", stop)
    time.sleep(3)


@dataclass
class Cost:
    seconds: float
    busy: float  # Processor seconds, of the whole machine.
    megabytes: float


def busy_seconds() -> float:
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def measure(program: list[str], command: list[str]) -> Cost:
    fill_node(program)
    before = busy_seconds()
    lab("on", "node1", "/usr/bin/time", "-o", "/run/measured", "-f", "%e %M", *command)
    busy = busy_seconds() - before
    if left := lab("on", "node1", "ctr", "-n", "k8s.io", "containers", "list", "-q").split():
        sys.exit(f"{command[0]} left {len(left)} containers, so its time says nothing")
    seconds, kilobytes = lab("on", "node1", "cat", "/run/measured").split()
    return Cost(float(seconds), busy, int(kilobytes) * 1024 / 1e6)


def summarize(costs: tuple[Cost, ...]) -> Cost:
    """The median times, and the highest peak: a limit on memory holds for every run."""
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.busy for cost in costs),
        max(cost.megabytes for cost in costs),
    )


def compare(program: list[str], flags: list[str]) -> list[bool]:
    commands = [KUBEADM, *([*HOSTHOOK, flag] for flag in flags)]
    rounds = [[measure(program, command) for command in commands] for _ in range(ROUNDS)]
    baseline, *ours = map(summarize, zip(*rounds, strict=True))
    print(f"kubeadm's run takes {baseline.busy:.1f} s of processor time, and {os.cpu_count()} cores are here")
    met = []
    for flag, cost in zip(flags, ours, strict=True):
        detail = f"{cost.seconds:.1f} s / {baseline.seconds:.1f} s"
        met.append(row(f"reset {flag} / kubeadm", detail, cost.seconds / baseline.seconds, 0.6))
        met.append(row("its peak memory", "", cost.megabytes, 32, " MB"))
    return met


def main() -> int:
    met = []
    for conduct, (program, flags) in WORKLOADS.items():
        print(f"{PODS} pods that, on SIGTERM, {conduct}:")
        met += compare(program, flags)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
