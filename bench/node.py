"""The node benchmarks. Run them through scripts/bench."""

import base64
import hashlib
import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import HOSTHOOK, Command, medians, peak_megabytes, processor_ms, row, run, tenfold

RECIPE = "examples/plugins.yaml"

# What a careful install script does: no file is ever partial, and each is durable before the next.
SHELL_INSTALL = """
for file in "$1"/*; do
  name=${file##*/}
  cp "$file" "$2/.$name.tmp" && sync "$2/.$name.tmp" && mv "$2/.$name.tmp" "$2/$name" && sync "$2" || exit 1
done
"""
# What the disk alone costs: no temp names, no hashes, and the syncs shared.
BARE_INSTALL = 'cp "$1"/* "$2" && sync "$2"/* "$2"'
SHELL_UNINSTALL = 'rm "$1"/* && sync "$1"'


def make_root(path: Path) -> Path:
    for folder in ("opt/cni/bin", "etc/cni/net.d", "var/lib"):
        (path / folder).mkdir(parents=True)
    return path


def round_trip(root: Path, source: str | Path) -> None:
    run(["env", f"CNI_PLUGINS={source}", HOSTHOOK, "install", RECIPE, "--root", root])
    run([HOSTHOOK, "uninstall", "plugins", "--root", root])


def plugins(work: Path) -> list[bool]:
    source = os.environ["CNI_PLUGINS"]
    fresh, installed, by_shell = (make_root(work / name) for name in ("fresh", "installed", "shell"))
    payload = [file.read_bytes() for file in Path(source).iterdir()]
    reinstall: Command = [HOSTHOOK, "install", RECIPE, "--root", installed]

    def shell(script: str) -> None:
        run(["sh", "-c", script, "sh", source, by_shell / "opt/cni/bin"])
        run(["sh", "-c", SHELL_UNINSTALL, "sh", by_shell / "opt/cni/bin"])

    def hash_twice() -> None:
        for data in payload * 2:
            hashlib.sha256(data)

    def stamps() -> set[tuple[int, int]]:
        return {(path.stat().st_ino, path.stat().st_ctime_ns) for path in installed.rglob("*")}

    peak = peak_megabytes(reinstall)
    before = stamps()
    baseline, ours, again, bare, hashing = medians(
        21,
        lambda: shell(SHELL_INSTALL),
        lambda: round_trip(fresh, source),
        lambda: run(reinstall),
        lambda: shell(BARE_INSTALL),
        hash_twice,
    )
    print(f"a bare copy, sync and removal: {bare:.0f} ms; hashing twice on one core: {hashing:.0f} ms")
    rewritten = len(stamps() - before)
    peak = max(peak, peak_megabytes([HOSTHOOK, "uninstall", "plugins", "--root", installed]))
    return [
        row("install + uninstall / shell loop", f"{ours:.0f} ms / {baseline:.0f} ms", ours / baseline, 0.8),
        row("unchanged reinstall / the above", f"{again:.0f} ms / {ours:.0f} ms", again / ours, 1),
        row("paths that it rewrote", "", rewritten, 0),
        row("peak memory", "", peak, 16, " MB"),
    ]


def fill(folder: Path, count: int, prefix: str = "") -> None:
    """With files of 1 KiB, no two alike."""
    folder.mkdir(exist_ok=True)
    for number in range(count):
        name = f"{prefix}{number}"
        (folder / name).write_text(f"{name:>1024}")


def write_recipe(work: Path, name: str, **keys: object) -> Path:
    recipe = work / f"{name}.yaml"
    recipe.write_text(json.dumps({"apiVersion": "hosthook/v1", "name": name, **keys}))
    return recipe


def growth(work: Path) -> list[bool]:
    root = make_root(work / "many")
    for count in (1_000, 10_000):
        fill(work / str(count), count)
    os.sync()
    few, many = medians(5, lambda: round_trip(root, work / "1000"), lambda: round_trip(root, work / "10000"))
    return [row("10,000 files / 1,000 files", f"{many:.0f} ms / {few:.0f} ms", many / few, 12)]


def installations(work: Path) -> list[bool]:
    def status_of(count: int) -> Callable[[], float]:
        root = make_root(work / f"installations-{count}")
        for name in (f"addon{number}" for number in range(count)):
            files = [
                {"path": "${hostCNIBinDir}/" + name, "content": name, "mode": "0755"},
                {"path": "${hostCNINetDir}/" + name + ".d/settings", "content": name},
            ]
            generated = [{"path": "${hostCNINetDir}/" + name + ".d/*.cache"}]
            recipe = write_recipe(work, name, files=files, generated=generated)
            run([HOSTHOOK, "install", recipe, "--root", root])
        return partial(processor_ms, [HOSTHOOK, "status", "--root", root])

    return [tenfold("status, 400 installations / 40", 5, status_of(40), status_of(400))]


def generated_matches(work: Path) -> list[bool]:
    recipe = write_recipe(work, "matches", generated=[{"path": "${hostCNINetDir}/matches.d/*"}])

    def uninstall_with(count: int) -> Callable[[], float]:
        """`count` matches are older than the install, and as many are newer."""
        root = make_root(work / f"matches-{count}")
        folder = root / "etc/cni/net.d/matches.d"
        fill(folder, count, "older")

        def measure() -> float:
            run([HOSTHOOK, "install", recipe, "--root", root])
            fill(folder, count, "newer")
            cost = processor_ms([HOSTHOOK, "uninstall", "matches", "--root", root])
            assert len(os.listdir(folder)) == count, "the uninstall has to take just the newer matches"
            return cost

        return measure

    return [tenfold("uninstall, 6,000 matches / 600", 3, uninstall_with(600), uninstall_with(6_000))]


def largest_install(work: Path) -> list[bool]:
    def peak_for(count: int) -> float:
        root = make_root(work / f"largest-{count}")
        fill(work / f"payload-{count}", count - 1)  # The directory counts towards the limit of 50,000 paths.
        recipe = write_recipe(
            work, "largest", files=[{"path": "${hostCNIBinDir}", "from": f"payload-{count}"}]
        )
        return peak_megabytes([HOSTHOOK, "install", recipe, "--root", root])

    baseline, peak = peak_for(5_000), peak_for(50_000)
    return [row("peak memory, 50,000 files", f"{baseline:.0f} MB for 5,000", peak, 150, " MB")]


def busy_node(root: Path, scale: int) -> list[socket.socket]:
    """A healthy node with 250 pods' caches and 50 live sockets, `scale` times over."""
    config = json.dumps({"cniVersion": "1.0.0", "name": "n", "plugins": [{"type": "ptp", "pad": "x" * 1000}]})
    shutil.copy(Path(os.environ["CNI_PLUGINS"]) / "ptp", root / "opt/cni/bin")
    (root / "etc/cni/net.d/10-n.conflist").write_text(config)
    results, registry = root / "var/lib/cni/results", root / "var/lib/kubelet/plugins_registry"
    results.mkdir(parents=True)
    registry.mkdir(parents=True)
    cache = json.dumps({"kind": "cniCacheV1", "config": base64.b64encode(config.encode()).decode()})
    for number in range(250 * scale):
        (results / f"n-{number:064}-eth0").write_text(cache)
    sockets = [socket.socket(socket.AF_UNIX) for _ in range(50 * scale)]
    for number, server in enumerate(sockets):
        server.bind(str(registry / f"{number}.sock"))
        server.listen()
    return sockets


def plugins_asked(root: Path) -> list[bool]:
    """With the node as its own root, `doctor` also runs the plugins."""
    shutil.copy(HOSTHOOK, root / "hosthook")
    plugin = root / "opt/cni/bin/ptp"
    # Debian's plugins are linked dynamically.
    for library in re.findall(
        r"/\S+", subprocess.run(["ldd", plugin], capture_output=True, text=True).stdout
    ):
        (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library[1:])
    (root / "proc").mkdir()
    apart = ["--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
    command: Command = ["unshare", *apart, f"--root={root}", "/hosthook", "doctor"]
    [answering] = medians(5, partial(run, command))
    peak = peak_megabytes(command)
    real = plugin.rename(root / "ptp")
    source = "#include <unistd.h>\nint main() { pause(); }"
    subprocess.run(["g++", "-static", "-xc++", "-o", plugin, "-"], input=source, text=True, check=True)
    [hanging] = medians(3, partial(run, command))
    real.rename(plugin)
    return [
        row("doctor, asking its plugin", "", answering, 1000, " ms"),
        row("its peak memory then", "", peak, 16, " MB"),
        row("what a plugin that hangs adds", "its deadline is 2,000 ms", hanging - answering, 2100, " ms"),
    ]


def doctor(work: Path) -> list[bool]:
    small, large = make_root(work / "small"), make_root(work / "large")
    sockets = busy_node(small, 1) + busy_node(large, 10)
    few, many = medians(21, *(partial(run, [HOSTHOOK, "doctor", "--root", root]) for root in (small, large)))
    peak = peak_megabytes([HOSTHOOK, "doctor", "--root", small])
    asking = plugins_asked(small)
    for server in sockets[:50]:
        server.close()
    [dead] = medians(5, lambda: subprocess.run([HOSTHOOK, "doctor", "--root", small], capture_output=True))
    return [
        row("doctor, 250 caches and 50 sockets", f"{few:.0f} ms if none is dead", dead, 1000, " ms"),
        row("ten times that / the above", f"{many:.0f} ms / {few:.0f} ms", many / few, 10),
        row("its peak memory", "", peak, 16, " MB"),
        *asking,
    ]


def at_rest(command: Command) -> tuple[float, float]:
    """The peak megabytes of a process that stays, and its processor's milliseconds in a minute at rest."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        own = Path(f"/proc/{process.pid}")
        time.sleep(3)
        before = int((own / "schedstat").read_text().split()[0])
        time.sleep(60)
        used = int((own / "schedstat").read_text().split()[0]) - before
        peak = int((own / "status").read_text().split("VmHWM:")[1].split()[0])
        process.terminate()
    return peak * 1024 / 1e6, used / 1e6


def sidecar(work: Path) -> list[bool]:
    root, answer = make_root(work / "sidecar"), work / "ready"
    run([HOSTHOOK, "install", RECIPE, "--root", root])
    megabytes, used = at_rest(
        [HOSTHOOK, "install", RECIPE, "--root", root, "--watch", "--ready-file", answer]
    )
    least, _ = at_rest([HOSTHOOK, "idle"])
    probe = statistics.median(processor_ms([HOSTHOOK, "ready", "--ready-file", answer]) for _ in range(11))
    return [
        row("an idle sidecar's peak memory", f"{least:.1f} MB for hosthook idle", megabytes, 8, " MB"),
        row("its processor time in a minute", f"a probe takes {probe:.0f} ms more", used, 10, " ms"),
    ]


def sizes() -> list[bool]:
    return [
        row("binary", "", Path(HOSTHOOK).stat().st_size / 1e6, 10, " MB"),
        row("image", "", Path("dist/images/hosthook.tar").stat().st_size / 1e6, 5, " MB"),
    ]


def main() -> int:
    # Not /tmp, which is often in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as work:
        benchmarks = (plugins, growth, doctor, installations, generated_matches, largest_install, sidecar)
        results = [met for benchmark in benchmarks for met in benchmark(Path(work))]
        return 0 if all(results + sizes()) else 1


if __name__ == "__main__":
    sys.exit(main())
