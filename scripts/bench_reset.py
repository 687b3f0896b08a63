"""`hosthook reset` beside `kubeadm reset`, on a lab node. Run it through scripts/bench."""

import json
import statistics
import subprocess
import sys
import time

from bench import row

PODS = 50
ROUNDS = 3
KUBEADM = ["kubeadm", "reset", "--force", "--cri-socket=unix:///run/containerd/containerd.sock"]
HOSTHOOK = ["/opt/hosthook", "reset", "--yes"]
CONTESTANTS = {"kubeadm": KUBEADM, "default": HOSTHOOK, "--grace 0": [*HOSTHOOK, "--grace=0"]}


def lab(*words: str, stdin: str = "") -> str:
    done = subprocess.run(["scripts/lab", *words], input=stdin, check=True, capture_output=True, text=True)
    return done.stdout


def fill_node() -> None:
    """A fresh node with its pods running and its kubelet stopped. Their `sleep` ignores SIGTERM."""
    lab("down")
    lab("up", "1")
    spec = {"nodeName": "node1", "containers": [{"name": "main", "image": "lab.local/busybox:1"}]}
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


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    fill_node()
    lab("on", "node1", "/usr/bin/time", "-o", "/run/measured", "-f", "%e %M", *command)
    if left := lab("on", "node1", "ctr", "-n", "k8s.io", "containers", "list", "-q").split():
        sys.exit(f"{command[0]} left {len(left)} containers, so its time says nothing")
    seconds, kilobytes = lab("on", "node1", "cat", "/run/measured").split()
    return float(seconds), int(kilobytes) * 1024 / 1e6


def main() -> int:
    rounds = [{name: measure(command) for name, command in CONTESTANTS.items()} for _ in range(ROUNDS)]
    seconds = {name: statistics.median(each[name][0] for each in rounds) for name in CONTESTANTS}
    baseline = seconds.pop("kubeadm")
    met = [
        row(f"reset, {name} / kubeadm", f"{ours:.1f} s / {baseline:.1f} s", ours / baseline, 0.6)
        for name, ours in seconds.items()
    ]
    met.append(row("its peak memory", "", max(each["default"][1] for each in rounds), 32, " MB"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
