"""Rules 1 to 3: no kill, full disk or I/O error loses track of a file."""

import shutil
from concurrent.futures import ProcessPoolExecutor

import pytest
from support import scenario
from support.faults import changing_calls, interrupt, traced
from support.node import BIN, DEMO, NET, Node, conflist, plugin


def crash_and_recover(home, expected, step, call, fault):
    for follow_up in scenario.follow_ups(step):
        node = Node(home, checked=False)
        steps = scenario.prepare(node, step)
        done = interrupt(node, steps[step], call, fault)
        try:
            assert done.returncode == (-9 if fault == "KILL" else 1)
            expected.check_recovery(node, steps, follow_up)
        except AssertionError as error:
            raise AssertionError(f"{fault} at {call} of {step}, then {follow_up}: {error}") from error
        shutil.rmtree(home)


@pytest.mark.parametrize("fault", ["KILL", "ENOSPC+", "EIO"])
@pytest.mark.parametrize("step", scenario.STEPS)
def test_either_command_recovers_from_a_fault_at_every_changing_call(node, step, fault, record_property):
    expected = scenario.Expectations(node)
    rehearsal = Node(node.home / "rehearsal")
    calls = changing_calls(rehearsal, scenario.prepare(rehearsal, step)[step])
    assert {"fsync", "renameat2", "openat", "close", "mkdirat" if step == "install" else "unlinkat"} <= dict(
        calls
    ).keys()
    record_property("calls", len(calls))
    with ProcessPoolExecutor() as pool:
        homes = [node.home / f"case-{number}" for number in range(len(calls))]
        cases = zip(homes, calls, strict=True)
        for case in [
            pool.submit(crash_and_recover, home, expected, step, call, fault) for home, call in cases
        ]:
            case.result()


@pytest.mark.parametrize("command", ["adopt", "restore"])
def test_a_kill_at_any_call_loses_nothing_that_is_set_aside(node, command):
    def prepare(home):
        node = Node(home, checked=False)
        node.write(f"{BIN}/demo", "old", 0o755)
        node.write(f"{NET}/05-demo.conflist", conflist("demo"))
        node.write(f"{NET}/demo.d/k", "secret")
        before = node.tree()
        recipe = node.recipe(files=DEMO, generated=[{"path": "${hostCNINetDir}/demo.d/*"}])
        words = ["uninstall", "demo", "--adopt", "--recipe", recipe]
        return node, before, words if command == "adopt" else ["restore", node.run(*words)["setAsideId"]]

    first, _, words = prepare(node.home / "first")
    for number, call in enumerate(changing_calls(first, words)):
        case, before, words = prepare(node.home / str(number))
        interrupt(case, words, call, "KILL")
        if command == "adopt":
            case.run(*words)
            assert case.listdir(BIN) == case.listdir(NET) == [], call
        for record in case.run("restore")["setAside"]:
            case.run("restore", record["id"])
        case.uninstall("nobody")
        assert case.tree() == before, call


def test_a_failed_run_names_what_it_did_change(node):
    done = interrupt(node, ["install", node.recipe(files=DEMO)], ("renameat2", 2), "EIO")
    assert f"created    {BIN}/demo\n" in done.stdout
    assert "05-demo.conflist" not in done.stdout
    assert f"cannot put {NET}/05-demo.conflist in place" in done.stderr
    assert node.run("status", code=3)["installations"][0]["phase"] == "installing"


@pytest.mark.parametrize("enforcing", [False, True])
def test_f18_a_refused_write_names_selinux_and_can_be_undone(node, enforcing):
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
