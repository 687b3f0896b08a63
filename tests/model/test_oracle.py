"""Each of the oracle's checks can fail.

A case is a short history that a correct hosthook passes. It is played again through a script that runs the
real binary and misbehaves in the last step. The oracle then has to object, and for the right reason.
"""

from pathlib import Path

import pytest
from support.node import BINARY, cannot_run

from model import runner, world

FAULTY = """#!/bin/sh
cd {top}/system/root
bin=opt/cni/bin net=etc/cni/net.d state=var/lib/hosthook ttl=proc/sys/net/ipv4/ip_default_ttl
real() {{ {binary} "$@"; }}
claim() {{ echo '{{"exitCode": '$1', "installations": [], "setAside": []}}'; exit $1; }}
with_report() {{ edit=$1; shift; real "$@" | sed -E "$edit"; }}
as_success='s/("exitCode": )3/\\10/; s/("outcome": )"attention"/\\1"done"/'
as_content='s/("attention": )true/\\1false/'
as_attention='s/("exitCode": )0/\\13/; s/("attention": )false/\\1true/'
echo >>{top}/runs
[ "$(wc -l <{top}/runs)" = {faulty_run} ] || exec {binary} "$@"
{fault}
"""

SITE = "write net/10-site.conflist bridge"
OLDER = "write bin/demo-agent; install demo-2"
ADOPTED = "write bin/demo; uninstall-adopt demo-1"
HELD = "install demo-1; write net/10-site.conflist demo; uninstall demo"
STATE_AWAY = "disk state; install demo-1; unmount state; uninstall demo"
BASE_AWAY = "disk bin; install mesh-1; unmount bin; uninstall mesh"
GATE = "show-sysctls; start-agent; install gate-1"
GUEST = "install demo-1; chain net/05-demo.conflist portmap"


def then(fault):
    return f'real "$@"; code=$?; {fault}; exit $code'


# The start of the failure's kind, the history, and what the script does instead of the last run.
CASES = [
    ("lost a file that no record covers", f"{SITE}; install demo-1", then("rm $net/10-site.conflist")),
    ("lost an older file", f"{OLDER}; uninstall demo", then("rm $bin/demo-agent")),
    (
        "lost an older file",
        f"{OLDER}; rename bin/demo-agent bin/demo-moved; rewrite bin/demo-moved; install mesh-1",
        then("rm $bin/demo-moved"),
    ),
    (
        "lost what replaced an older",
        f"{OLDER}; write bin/demo-agent; install mesh-1",
        then("rm $bin/demo-a*"),
    ),
    (
        "lost the last copy of an older file",
        f"{OLDER}; copy bin/demo-agent bin/demo-copy; delete bin/demo-agent; install mesh-1",
        then("rm $bin/demo-copy"),
    ),
    (
        "lost the last copy of an older file that matched no pattern",
        "install demo-2; copy bin/portmap bin/demo-copy; delete bin/portmap; install mesh-1",
        then("rm $bin/demo-copy"),
    ),
    (
        "lost what restore put back",
        "write bin/multus; uninstall-adopt multus-1; install multus-1; restore 1; install mesh-1",
        then("rm $bin/multus"),
    ),
    (
        "lost a displaced original",
        "write bin/demo; install demo-1; install mesh-1",
        then("rm $state/backups/*"),
    ),
    ("lost what was set aside", f"{ADOPTED}; install mesh-1", then("rm -r $state/set-aside")),
    ("install exited 0 with no manifest", "install demo-1", "claim 0"),
    ("install exited 0 without its file", "install demo-1", then("rm $bin/demo")),
    (
        "install exited 0 without its chain",
        f"{SITE}; install mesh-1",
        "cp $net/10-site.conflist saved; " + then("mv saved $net/10-site.conflist"),
    ),
    ("uninstall exited 0 and kept its manifest", "install demo-1; uninstall demo", "claim 0"),
    ("uninstall exited 0 and kept its manifest", "postinst demo-1; prerm demo", "claim 0"),
    ("uninstall exited 0 and kept its manifest", "install demo-1; reset", "claim 0"),
    ("uninstall exited 0 and left its file", "install demo-1; uninstall demo", "rm -r $state; claim 0"),
    (
        "uninstall exited 0 and left its chain entry",
        f"{SITE}; install mesh-1; uninstall mesh",
        "rm -r $state $bin/mesh; claim 0",
    ),
    (
        "uninstall exited 0 and left a generated file",
        "install multus-1; write bin/multus; uninstall multus",
        "rm -r $state; claim 0",
    ),
    ("uninstall --adopt exited 0 and left a file", ADOPTED, "claim 0"),
    ("restore exited 0 and kept the record", f"{ADOPTED}; restore 1", "claim 0"),
    ("discard exited 0 and kept the record", f"{ADOPTED}; restore 1 --discard", "claim 0"),
    ("restore exited 0 without the file", f"{ADOPTED}; restore 1", then("mv $bin/demo $bin/elsewhere")),
    (
        "restore exited 0 while the file's disk was away",
        "disk bin; install mesh-1; write bin/demo; copy bin/demo bin/spare; uninstall-adopt demo-1; "
        "unmount bin; restore 1",
        "rm -r $state/set-aside; claim 0",
    ),
    ("restore does not list", f"{ADOPTED}; restore", "claim 0"),
    ("status does not list", "install demo-1; status", "claim 0"),
    ("status failed", "install demo-1; status", "claim 1"),
    (
        "status wants attention after install",
        "install demo-1; status",
        'with_report "$as_attention" "$@"; exit 3',
    ),
    ("status exited 0 though", f"{HELD}; status", 'with_report "$as_success" "$@"'),
    (
        "status is content with an unfinished",
        f"{HELD}; status",
        'with_report "$as_success; $as_content" "$@"',
    ),
    (
        "status is content with an unfinished",
        "kill renameat2:2 install demo-1; status",
        'with_report "$as_success; $as_content" "$@"',
    ),
    (
        "status is content after install",
        "install mesh-1; status",
        'with_report "$as_success; $as_content" "$@"',
    ),
    ("doctor has findings after --fix", f"{SITE}; doctor --fix; doctor", "claim 3"),
    ("status changed the node", "status", then("mkdir new")),
    ("exit 2 changed the node", "install demo-1", "mkdir new; claim 2"),
    ("the report and the exit code differ", "install demo-1", 'real "$@"; exit 1'),
    ("a fault of its own", "status", "echo hosthook met a fault of its own >&2; claim 1"),
    ("crash", "status", "kill -SEGV $$"),
    ("hang", "status", "exec sleep 60"),
    ("exit 0 while the disk of STATE was away", STATE_AWAY, "claim 0"),
    ("began a second STATE", STATE_AWAY, "touch mnt/state/new; claim 1"),
    ("uninstall exited 0 and left its file on a disk that was away", BASE_AWAY, "rm -r $state; claim 0"),
    (
        "uninstall exited 0 and left its file in a copied base",
        "install mesh-1; copy-base bin delete; uninstall mesh",
        "rm -r $state; claim 0",
    ),
    ("ifAbsent did not leave", GATE, then("mv $bin/portmap $bin/spare; cp $bin/gate $bin/portmap")),
    ("ifAbsent did not leave", f"{GATE}; uninstall gate", then("mv $bin/portmap $bin/spare")),
    ("install exited 0 without its file", GATE, then("rm $bin/shared")),
    ("a file did not wait", "install gate-1", "touch run/agent.ready; " + then("rm run/agent.ready")),
    ("a file went with its agent", f"{GATE}; stop-agent; install gate-2", "rm $net/06-gate*; claim 3"),
    ("a file still waits", GATE, "mv run/agent.ready saved; " + then("mv saved run/agent.ready")),
    (
        "an entry did not wait",
        f"{SITE}; install late-1",
        "cp $bin/bridge $bin/late; " + then("rm $bin/late"),
    ),
    (
        "install exited 0 without the binary",
        f"{SITE}; write bin/late; install late-1; delete bin/late; install late-1",
        "claim 0",
    ),
    (
        "install exited 0 without chaining every",
        f"{SITE}; write net/20-twin.conf bridge; install mesh-3",
        "mv $net/20-twin.conf saved; " + then("mv saved $net/20-twin.conf"),
    ),
    (
        "an entry has a wrong value",
        f"{SITE}; install mesh-3",
        then("""sed -i 's/1440/"1440"/' $net/10-site.conflist"""),
    ),
    ("install exited 0 without its file", GATE, then("sed -i s/true/1/ $net/06-gate.conflist")),
    ("a variable of the wrong type", f"{SITE}; install-mistyped mesh-3", "export MTU=1440; " + then(":")),
    (
        "somebody's entry went",
        f"{GUEST}; install demo-1",
        "mv $net/05-demo.conflist $net/spare; " + then("echo >>$net/spare"),
    ),
    (
        "uninstall exited 0 and left its file",
        f"{GUEST}; uninstall demo",
        "cp $net/05-demo.conflist saved; " + then("mv saved $net/05-demo.conflist"),
    ),
    ("a sysctl did not get", f"{GATE}; uninstall gate", then("echo 11 >$ttl")),
    ("a sysctl did not get", f"{GATE}; sysctl ip_default_ttl; uninstall gate", then("echo 50 >$ttl")),
    ("a sysctl did not get", f"{GATE}; reboot; uninstall gate", then("echo 50 >$ttl")),
    ("install exited 0 without its sysctl", GATE, then("echo 50 >$ttl")),
    ("status changed the node", f"{GATE}; status", then("echo 50 >$ttl")),
    (
        "an earlier installer's config came back",
        "write bin/demo; write net/05-demo.conflist demo; install demo-1; uninstall demo",
        then("cp $(grep -rl cniVersion $state/set-aside) $net/05-demo.conflist"),
    ),
    (
        "an earlier installer's config is kept",
        "write bin/demo; write net/05-demo.conflist demo; install demo-1",
        'mv $bin/demo $state.demo; real "$@"; cp $state.demo $bin/demo.old; rm $state.demo',
    ),
]


def play_with_fault(player, steps, fault):
    """Returns the failure with the real binary, and that with the faulty one."""
    lines = []
    honest = player.play(steps, lines.append).failure
    runs = sum(line.startswith(("    exit ", "    killed")) for line in lines)
    script = Path(player.top, "faulty")
    script.write_text(FAULTY.format(top=player.top, binary=player.binary, faulty_run=runs, fault=fault))
    script.chmod(0o755)
    if "sleep" in fault:
        world.DEADLINE = 0.5
    return honest, runner.Player(player.top, script).play(steps).failure


def in_a_world(function, *arguments):
    try:
        return runner.run_jobs(BINARY, 1, function, [arguments])[0]
    except world.CannotRun as why:
        cannot_run(str(why))


@pytest.mark.parametrize(("kind", "history", "fault"), CASES, ids=[case[0] for case in CASES])
def test_the_oracle_notices(kind, history, fault):
    honest, faulty = in_a_world(play_with_fault, history.split("; "), fault)
    assert faulty and faulty.kind.startswith(kind)
    assert honest is None


def write_after_an_uninstall(player):
    """The file stands for one that the watcher puts back when it wakes."""
    game = runner.Game(player.top, player.binary)
    try:
        game.take("watch demo-1")
        game.take("uninstall demo")
        world.write(game.world.root + game.world.resolve("bin/demo"), b"back again")
        game.take("wake")
    except runner.Failure as failure:
        return failure.kind
    finally:
        game.world.close()


def test_the_oracle_notices_a_watcher_that_goes_on():
    assert in_a_world(write_after_an_uninstall).startswith("a watcher wrote after")


def test_a_kill_stops_the_run():
    _, text = in_a_world(runner.transcript, ["kill fsync:1 install demo-1"])
    assert "killed" in text


def test_a_woken_watcher_does_its_work():
    _, text = in_a_world(
        runner.transcript, ["watch demo-1", "delete bin/demo", "wake", "wake", "wake", "status"]
    )
    assert "status\n    exit 0" in text
