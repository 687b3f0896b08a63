"""What `snapshot` costs on a busy node. scripts/bench runs this in a network namespace of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import HOSTHOOK, Command, medians, peak_megabytes, processor_ms, row, run
from node import busy_node, make_root

PODS = 250


def add_pods(root: Path) -> None:
    """Each has a link on the bridge, a lease and a masquerading chain, besides its cache."""
    links = ["link add cni0 type bridge"]
    rules = []
    leases = root / "var/lib/cni/networks/n"
    leases.mkdir(parents=True)
    for pod in range(PODS):
        links.append(f"link add veth{pod:08x} up master cni0 type veth peer name veth{PODS + pod:08x}")
        rules += [f"-N CNI-{pod:024x}", f"-A POSTROUTING -s 10.88.0.{pod}/32 -j CNI-{pod:024x}"]
        (leases / f"10.88.0.{pod}").write_text(f"{pod:064}")
    subprocess.run(["ip", "-batch", "-"], input="\n".join(links) + "\n", text=True, check=True)
    set_rules("nat", rules)


def set_rules(table: str, lines: list[str]) -> None:
    text = "\n".join([f"*{table}", *lines, "COMMIT\n"])
    subprocess.run(["iptables-legacy-restore"], input=text, text=True, check=True)


def cost_with_rules(command: Command, count: int) -> float:
    """None of these belongs to a pod or a Service, so the snapshot has to hold them all."""
    rule = "-A SITE -s 10.{}.{}.0/24 -m comment --comment site-{} -j ACCEPT"
    set_rules("filter", ["-N SITE", *(rule.format(*divmod(number, 256), number) for number in range(count))])
    return sorted(processor_ms(command) for _ in range(5))[2]


def main() -> int:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as work:
        root = make_root(Path(work) / "node")
        sockets = busy_node(root, 1)
        shutil.copytree(os.environ["CNI_PLUGINS"], root / "opt/cni/bin", dirs_exist_ok=True)
        add_pods(root)
        ours: Command = [HOSTHOOK, "snapshot", "--root", root, "--host-network"]
        by_hand = (
            'find "$1" -type f -exec sha256sum {} + && ip -d address && iptables-legacy-save && sysctl net'
        )
        theirs: Command = ["sh", "-c", by_hand, "sh", root]
        time, baseline = medians(11, partial(run, ours), partial(run, theirs))
        peak = peak_megabytes(ours)
        few, many = (cost_with_rules(ours, count) for count in (5_000, 50_000))
        for server in sockets:
            server.close()
    results = [
        row(f"snapshot with {PODS} pods", f"{baseline:.0f} ms with the usual tools", time, 1000, " ms"),
        row("its peak memory", "", peak, 32, " MB"),
        row("50,000 firewall rules / 5,000", f"{many:.0f} ms / {few:.0f} ms of CPU", many / few, 12),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
