"""The benchmarks of `hosthook inject`. Run them through scripts/bench."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import HOSTHOOK, Command, row

INJECT: Command = [HOSTHOOK, "inject", "--recipe=multus", "--hooks"]
# What a post-renderer script does, with PyYAML's C parser: load every document and write it out again.
ROUND_TRIP: Command = [
    sys.executable,
    "-c",
    "import sys, yaml as y; y.dump_all(y.load_all(sys.stdin, y.CSafeLoader), sys.stdout, y.CSafeDumper)",
]

DAEMON_SET = """\
---
kind: DaemonSet
metadata: {name: net, namespace: net}
spec:
  template:
    spec:
      volumes:
        - {name: cni-bin, hostPath: {path: /opt/cni/bin}}
        - {name: cni-net, hostPath: {path: /etc/cni/net.d}}
"""
FIELD = """\
  field{}:
    description: |-
      What this field is for, at about the length of a real
      definition's text, which is most of its bytes.
    type: array
    items: {{type: string, maxLength: 63}}
"""


def definition(size: int) -> str:
    fields = (FIELD.format(number) for number in range(size // len(FIELD)))
    return "---\nkind: CustomResourceDefinition\nproperties:\n" + "".join(fields)


SHAPES: dict[str, Callable[[int], str]] = {
    "20 kB documents": lambda size: definition(20_000) * (size // 20_000),
    "one document": definition,
}


def cost(command: Command, manifests: Path, rounds: int) -> tuple[float, float]:
    """The medians of the processor's time in milliseconds, and of the peak memory in megabytes."""
    timed: Command = ["/usr/bin/time", "-f", "%U %S %M", *command]
    times, peaks = [], []
    for _ in range(rounds):
        with manifests.open() as stdin:
            done = subprocess.run(timed, stdin=stdin, capture_output=True, check=True)
        user, system, kibibytes = map(float, done.stderr.split()[-3:])
        times.append((user + system) * 1000)
        peaks.append(kibibytes * 1024 / 1e6)
    return statistics.median(times), statistics.median(peaks)


def measure(shape: str, work: Path) -> list[bool]:
    small, large = work / "small.yaml", work / "large.yaml"
    small.write_text(SHAPES[shape](1_000_000) + DAEMON_SET)
    large.write_text(SHAPES[shape](10_000_000) + DAEMON_SET)
    few, low = cost(INJECT, small, 5)
    many, high = cost(INJECT, large, 3)
    baseline, theirs = cost(ROUND_TRIP, large, 1)
    # Memory has no target against the baseline, which prints as it goes. We print all or nothing.
    print(f"inject, {shape} (PyYAML takes {theirs:.0f} MB for 10 MB)")
    return [
        row("  time, 10 MB / 1 MB", f"{many:.0f} ms / {few:.0f} ms", many / few, 12),
        row("  time, 10 MB / PyYAML", f"{many:.0f} ms / {baseline:.0f} ms", many / baseline, 1),
        row("  memory, 10 MB / 1 MB", f"{high:.0f} MB / {low:.0f} MB", high / low, 12),
    ]


def main() -> int:
    with tempfile.TemporaryDirectory() as work:
        results = [met for shape in SHAPES for met in measure(shape, Path(work))]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
