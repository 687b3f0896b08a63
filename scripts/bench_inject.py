"""The benchmarks of `hosthook inject`. Run them through scripts/bench."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import HOSTHOOK, Command, medians, row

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


def peak_megabytes(command: Command, manifests: Path) -> float:
    with manifests.open() as stdin:
        timed: Command = ["/usr/bin/time", "-f", "%M", *command]
        done = subprocess.run(
            timed, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def measure(shape: str, work: Path) -> list[bool]:
    small, large = work / "small.yaml", work / "large.yaml"
    small.write_text(SHAPES[shape](1_000_000) + DAEMON_SET)
    large.write_text(SHAPES[shape](10_000_000) + DAEMON_SET)
    runs = [
        partial(peak_megabytes, *each) for each in ((INJECT, small), (INJECT, large), (ROUND_TRIP, large))
    ]
    few, many, baseline = medians(3, *runs)
    low, high, theirs = (run() for run in runs)
    print(f"inject, {shape}")
    return [
        row("  time, 10 MB / 1 MB", f"{many:.0f} ms / {few:.0f} ms", many / few, 12),
        row("  time, 10 MB / PyYAML", f"{many:.0f} ms / {baseline:.0f} ms", many / baseline, 1),
        row("  memory, 10 MB / 1 MB", f"{high:.0f} MB / {low:.0f} MB", high / low, 12),
        row("  memory, 10 MB / PyYAML", f"{high:.0f} MB / {theirs:.0f} MB", high / theirs, 2),
    ]


def main() -> int:
    with tempfile.TemporaryDirectory() as work:
        results = [met for shape in SHAPES for met in measure(shape, Path(work))]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
