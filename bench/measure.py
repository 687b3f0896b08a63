"""How the benchmarks time a command, and report a figure against its target."""

import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

HOSTHOOK = "build/hosthook"
Command = Sequence[str | Path]


def run(command: Command) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def medians(rounds: int, *contestants: Callable[[], object]) -> list[float]:
    """In milliseconds. The contestants take turns, after a round that warms the caches."""
    times: list[list[float]] = [[] for _ in contestants]
    for _ in range(rounds + 1):
        for results, contestant in zip(times, contestants, strict=True):
            start = time.perf_counter()
            contestant()
            results.append((time.perf_counter() - start) * 1000)
    return [statistics.median(results[1:]) for results in times]


def processor_ms(command: Command) -> float:
    """User and system time, which leaves out the waits for the disk."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def tenfold(what: str, rounds: int, small: Callable[[], float], large: Callable[[], float]) -> bool:
    """Ten times the work may cost 12 times as much. The two take turns, and each gives its milliseconds."""
    times = [(small(), large()) for _ in range(rounds)]
    few = statistics.median(pair[0] for pair in times)
    many = statistics.median(pair[1] for pair in times)
    return row(what, f"{many:.0f} ms / {few:.0f} ms of CPU", many / few, 12)


def peak_megabytes(command: Command) -> float:
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True, capture_output=True, text=True)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def row(what: str, detail: str, value: float, limit: float, unit: str = "") -> bool:
    met = value <= limit
    print(
        f"{what:<34}{detail:<30}{value:>7.2f}{unit:<4} target {limit:g}{unit}: {'met' if met else 'MISSED'}"
    )
    return met
