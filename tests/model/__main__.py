"""Plays random histories against a hosthook binary. Run it as root, from the tests directory.

  python3 -m model --histories 20000 --shrink 1    a long run, with a minimal history of each kind of failure
  python3 -m model --replay 17                     what seed 17 does, step by step
  python3 -m model --replay 17 --shrink 1          the same for its minimal history
  python3 -m model --replay steps.txt              a history from a file, with one step on each line

A seed's steps depend on what the binary does. To try one history on two binaries, save it in a file.
A transcript will do, since indented lines are ignored.
"""

import argparse
import os
import sys
from pathlib import Path

from model import runner
from model.world import CannotRun


def parse_arguments():
    parser = argparse.ArgumentParser(
        "model", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--binary", default=Path(__file__).resolve().parents[2] / "build/hosthook")
    parser.add_argument("--histories", type=int, default=1000, metavar="N")
    parser.add_argument("--first-seed", type=int, default=0, metavar="SEED")
    parser.add_argument(
        "--jobs",
        type=int,
        default=2 * len(os.sched_getaffinity(0)),
        metavar="N",
        help="default: two for each processor, since watchers mostly wait",
    )
    parser.add_argument("--shrink", type=int, default=0, metavar="N", help="shrink N failures of each kind")
    parser.add_argument("--replay", metavar="SEED|FILE")
    return parser.parse_args()


def replay(options):
    if options.replay.isdigit():
        history = int(options.replay)
    else:
        lines = Path(options.replay).read_text().splitlines()
        history = [line for line in lines if line[:1].islower()]
    [(played, text)] = runner.run_jobs(options.binary, 1, runner.transcript, [(history,)])
    if played.failure and options.shrink:
        [(_, text)] = runner.run_jobs(options.binary, 1, runner.shrink_and_tell, [(played,)])
    print(text)
    return bool(played.failure)


def explore(options):
    seeds = range(options.first_seed, options.first_seed + options.histories)
    summary = runner.explore(options.binary, seeds, options.jobs)
    print(summary, flush=True)
    if summary.failures and options.shrink:
        print("\n" + runner.minimal_histories(options.binary, summary, options.jobs, options.shrink))
    return bool(summary.failures)


if __name__ == "__main__":
    arguments = parse_arguments()
    try:
        sys.exit(replay(arguments) if arguments.replay else explore(arguments))
    except CannotRun as why:
        sys.exit(f"CANNOT RUN: {why}")
