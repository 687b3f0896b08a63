"""Rules 1 to 3, when the page cache is lost too.

The bin dir, the net dir and STATE are each a real ext4 filesystem on a loop device, so no shared journal can
order writes for us. Copying the backing files gives the disks as a power cut would leave them.
"""

import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor

import pytest
from support import scenario
from support.faults import changing_calls, interrupt
from support.node import Node

DISKS = ["/opt", "/etc", "/var"]
LAZY = "loop,commit=600,noauto_da_alloc"  # Nothing reaches the disk unless it is synced.


def boot(home, images):
    home.mkdir()
    node = Node(home, checked=False)
    for disk, image in zip(DISKS, images, strict=True):
        subprocess.run(["cp", "--sparse=always", image, home / disk[1:]], check=True)
        node.mount(disk, "-o", LAZY, home / disk[1:])
    Node(home)  # Makes the usual directories on blank disks.
    return node


def images_of(node):
    return [node.home / disk[1:] for disk in DISKS]


def cut_power_and_recover(home, images, run, call):
    home.mkdir()
    node = boot(home / "before", images)
    command = run.command(node)
    try:
        with run.booted(node):
            interrupt(node, command, call, "KILL") if call else node.run(*command)
        for follow_up in run.follow_ups:
            rebooted = boot(home / follow_up, images_of(node))
            try:
                with run.booted(rebooted):
                    if not call:
                        run.check_finished(rebooted)
                    run.check_recovery(rebooted, follow_up)
            except AssertionError as error:
                raise AssertionError(
                    f"power lost at {call} of {run.step}, then {follow_up}: {error}"
                ) from error
            finally:
                rebooted.unmount_all()
    finally:
        node.unmount_all()
    shutil.rmtree(home)


@pytest.mark.parametrize("step", scenario.STEPS)
def test_the_next_command_recovers_from_a_power_cut_at_every_sync(node, step, record_property):
    blank = node.make_disk("blank", "-b", "1024", "-I", "256")
    nodes = [boot(node.home / name, [blank] * 3) for name in ("undisturbed", "prepared")]
    run = scenario.rehearse(nodes[0], step)
    with run.booted(nodes[1]):
        run.prepare(nodes[1])
    for each in nodes:
        each.unmount_all()
    images = images_of(nodes[1])
    rehearsal = boot(node.home / "rehearsal", images)
    with run.booted(rehearsal):
        calls = changing_calls(rehearsal, run.command(rehearsal), run.temp_files)
    rehearsal.unmount_all()

    # The disks change only at a sync, so a cut before each one, and after the last, is a cut anywhere.
    cuts = [call for call in calls if call[0] == "fsync"] + [None]
    assert len(cuts) > (10 if run.temp_files else 5)
    record_property("cuts", len(cuts))
    with ProcessPoolExecutor() as pool:
        for case in [
            pool.submit(cut_power_and_recover, node.home / f"cut-{number}", images, run, call)
            for number, call in enumerate(cuts)
        ]:
            case.result()
