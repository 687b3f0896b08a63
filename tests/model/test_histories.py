"""Rules 13 and 14 over long random histories. `python3 -m model --help` explores further."""

import os
from pathlib import Path

import pytest
from support.node import BINARY, cannot_run

from model import runner
from model.world import CannotRun

SEEDS = range(500)
RARE = sorted(Path(__file__).with_name("histories").glob("*.txt"))


def test_no_history_loses_bytes_or_ends_in_a_false_answer(record_property):
    jobs = min(8, len(os.sched_getaffinity(0)) + 1)
    try:
        summary = runner.explore(BINARY, SEEDS, jobs)
    except CannotRun as why:
        cannot_run(str(why))
    record_property("histories", summary.count)
    if summary.failures:
        pytest.fail(f"{summary}\n\n{runner.minimal_histories(BINARY, summary, jobs)}", pytrace=False)


@pytest.mark.parametrize("file", RARE, ids=lambda file: file.stem)
def test_a_history_that_only_a_long_run_would_come_to(file):
    try:
        [(played, text)] = runner.run_jobs(BINARY, 1, runner.transcript, [(file.read_text().splitlines(),)])
    except CannotRun as why:
        cannot_run(str(why))
    assert not played.failure, text
    assert "skipped" not in text
