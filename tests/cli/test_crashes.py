"""Rules 1 to 3: no kill, full disk or I/O error loses track of a file."""

import itertools
import re
import shutil
from concurrent.futures import ProcessPoolExecutor

import pytest
from support import scenario
from support.faults import changing_calls, interrupt, traced
from support.node import BIN, DEMO, NET, Node, plugin


def crash_and_recover(home, run, call, fault):
    for follow_up in run.follow_ups:
        node = Node(home, checked=False)
        with run.booted(node):
            run.prepare(node)
            done = interrupt(node, run.command(node), call, fault)
            try:
                assert done.returncode == (-9 if fault == "KILL" else 1)
                run.check_recovery(node, follow_up)
            except AssertionError as error:
                raise AssertionError(f"{fault} at {call} of {run.step}, then {follow_up}: {error}") from error
        shutil.rmtree(home)


CASES = [
    *itertools.product(scenario.LIFECYCLE + scenario.REPAIRS, ["KILL", "ENOSPC+", "EIO"]),
    *itertools.product(scenario.CONDITIONAL, ["KILL"]),
    (scenario.CONDITIONAL[1], "EIO"),
]


@pytest.mark.parametrize(("step", "fault"), CASES)
def test_the_next_command_recovers_from_a_fault_at_every_changing_call(node, step, fault, record_property):
    run = scenario.rehearse(node, step)
    traced_node = Node(node.home / "traced")
    with run.booted(traced_node):
        run.prepare(traced_node)
        calls = changing_calls(traced_node, run.command(traced_node), run.temp_files)
    makes_or_removes = "mkdirat" if step.startswith("install") else "unlinkat"
    renames = "renameat2" if step in scenario.LIFECYCLE else "renameat"
    writes = {"openat", "close"} if run.temp_files else {"write"}  # The latter sets a sysctl.
    assert {"fsync", renames, makes_or_removes, *writes} <= dict(calls).keys()
    record_property("calls", len(calls))
    with ProcessPoolExecutor() as pool:
        for case in [
            pool.submit(crash_and_recover, node.home / f"case-{number}", run, call, fault)
            for number, call in enumerate(calls)
        ]:
            case.result()


def test_rule_2_a_file_is_synced_before_it_gets_its_name(node):
    node.write(f"{BIN}/demo", "the node's own")
    command = ["install", node.recipe(files=DEMO)]
    _, lines = traced(node, command, "-y", "-e", "trace=fsync,renameat,renameat2")
    synced, published = set(), []
    for line in lines:
        if match := re.match(r"fsync\(\d+<(.*)>\)", line):
            synced.add(match[1])
        elif match := re.match(r'renameat2?\(\d+<(.*?)>, "(\.hosthook-.*?)", .*?"(.*?)"', line):
            synced.remove(f"{match[1]}/{match[2]}")
            published.append(match[3])
    assert {"demo", "05-demo.conflist", "demo.json"} < set(published)


def test_a_failed_run_names_what_it_did_change(node):
    done = interrupt(node, ["install", node.recipe(files=DEMO)], ("renameat2", 2), "EIO")
    assert f"created    {BIN}/demo\n" in done.stdout
    assert "05-demo.conflist" not in done.stdout
    assert f"cannot put {NET}/05-demo.conflist in place" in done.stderr
    assert node.run("status", code=3)["installations"][0]["phase"] == "installing"


@pytest.mark.parametrize("enforcing", [False, True])
def test_a_refused_write_names_selinux_and_can_be_undone(node, enforcing):
    """The refusal and the `enforce` file are fakes: this kernel has no SELinux policy."""
    node.write("/sys/fs/selinux/enforce", str(int(enforcing)))
    before = node.tree()
    command = ["install", node.recipe(files=[plugin("demo"), DEMO[1]])]
    creations = [call for call in changing_calls(node, command) if call[0] == "openat"]
    node.uninstall()
    done = interrupt(node, command, creations[2], "EACCES")
    assert done.returncode == 1
    assert f"cannot create {NET}/05-demo.conflist" in done.stderr
    assert ("SELinux" in done.stderr and "spc_t" in done.stderr) == enforcing
    node.uninstall()
    assert node.tree() == before


def test_rule_8_mounts_are_seen_on_a_kernel_without_statx(node):
    node.install(DEMO)
    node.mount(f"{BIN}/demo", "--bind", node.path(f"{BIN}/demo"))
    done, lines = traced(node, ["uninstall", "demo"], "-e", "trace=statx", "-e", "inject=statx:error=ENOSYS")
    assert "INJECTED" in lines[0]
    assert (done.returncode, node.listdir(NET)) == (3, [])
    assert "is a mount point" in done.stdout
