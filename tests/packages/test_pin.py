"""`pin`, with stand-ins for Kubernetes' packages in a local repository."""

import contextlib
import fcntl
import os
import select
import shlex
import signal
import subprocess
import time

import pytest
from support.distro import LOCK_LIST, LOCK_TOML, TRAP, Apt, Dnf, Dnf5, StandIn
from support.node import BINARY, DEMO, PROJECT, STATE, released_binary, schema

NEW = {"kubelet": "1.19.2-00", "kubernetes-cni": "0.8.7-00"}
OLD = {"kubelet": "1.18.6-10", "kubernetes-cni": "0.8.6-00"}
DOWN = ("kubelet=1.18.6", "kubernetes-cni=0.8.6")
LONG = "a-dependency-with-a-name-so-long-that-it-takes-a-line-of-its-own-in-the-table"
only_apt = pytest.mark.parametrize("family", [Apt], ids=["apt"], indirect=True)
only_dnf = pytest.mark.parametrize("family", [Dnf], ids=["dnf"], indirect=True)
only_dnf5 = pytest.mark.parametrize("family", [Dnf5], ids=["dnf5"], indirect=True)
only_rpm = pytest.mark.parametrize("family", [Dnf, Dnf5], ids=["dnf", "dnf5"], indirect=True)


@pytest.fixture(scope="session", params=[Apt, Dnf, Dnf5], ids=["apt", "dnf", "dnf5"])
def family(request):
    return request.param


@pytest.fixture(scope="session")
def repository(family, tmp_path_factory):
    top = tmp_path_factory.mktemp("stand-ins")
    cni = ("0.6.0-00", "0.7.5-00", "0.8.6-00", "0.8.7-00")
    family.publish(
        top,
        [
            *(StandIn("kubernetes-cni", version) for version in cni),
            StandIn("kubelet", "1.13.3-00", ("kubernetes-cni = 0.6.0",)),
            StandIn("kubelet", "1.18.6-9", ("kubernetes-cni >= 0.8.6",)),
            StandIn("kubelet", "1.18.6-10", ("kubernetes-cni >= 0.8.6",)),
            StandIn("kubelet", "1.18.60-00", ("kubernetes-cni >= 0.8.6",)),
            StandIn("kubelet", "1.19.2-00", ("kubernetes-cni >= 0.8.7",)),
            StandIn("kubeadm", "1.19.2-00", ("kubelet >= 1.19.0",)),
            StandIn("cri-tools", "2:1.13.0-1", (LONG,)),
            StandIn(LONG, "1-1"),
            StandIn("usurper", "1-1", replaces="kubeadm"),
        ],
    )
    return top


@pytest.fixture
def host(empty_host):
    empty_host.unpack(NEW)
    return empty_host


def pin(host, *words, name="k8s", code=0):
    report = host.run("pin", "--name", name, *words, code=code)
    if host.exists(f"{STATE}/manifests/{name}.json"):
        schema("manifest").validate(host.manifest(name))
    return report


def verdicts(report):
    sections = [report, *report["installations"]]
    return {
        f"{each['kind']} {each['name']}": each["verdict"] for part in sections for each in part["objects"]
    }


def everything(host):
    """The versions, the locks to the byte, and our own record."""
    key = "dnf5Pins" if isinstance(host, Dnf5) else "pins"
    return host.versions(), host.stored_locks(), host.exists(STATE) and host.manifest("k8s")[key]


@pytest.mark.parametrize("locked", [(), ("kubelet", "kubernetes-cni")], ids=["free", "pinned"])
def test_both_move_together_and_stay(host, locked):
    if locked:
        host.lock(*locked)
    _, locks, _ = everything(host)
    report = pin(host, *DOWN)
    assert verdicts(report)["package kubelet"] == verdicts(report)["package kubernetes-cni"] == "updated"
    assert (host.versions(), host.locks()) == (OLD, list(OLD))
    host.upgrade_all()
    assert host.versions() == OLD
    assert set(verdicts(host.run("status")).values()) == {"ok"}

    record = host.path(f"{STATE}/manifests/k8s.json").stat()
    host.path("/repo").rename(host.path("/offline"))
    assert set(verdicts(pin(host, *DOWN)).values()) == {"unchanged"}
    assert host.path(f"{STATE}/manifests/k8s.json").stat().st_ctime_ns == record.st_ctime_ns

    host.uninstall("k8s")
    assert everything(host) == (OLD, locks, False)


@pytest.mark.parametrize("locked", [(), ("kubelet", "kubernetes-cni")], ids=["free", "pinned"])
def test_the_plugins_alone_cannot_go_down(host, locked):
    if locked:
        host.lock(*locked)
    before = everything(host)
    cause = pin(host, "kubernetes-cni=0.8.6", code=2)["error"]["cause"]
    assert "kubelet" in cause
    assert "kubernetes-cni >= 0.8.7" in cause.replace("(", "")
    assert everything(host) == before


def test_nothing_is_removed_or_moved_unasked(host):
    host.unpack({"kubeadm": "1.19.2-00"})
    before = everything(host)
    assert "kubelet >= 1.19.0" in pin(host, *DOWN, code=2).error.replace("(", "")
    assert "kubeadm" in pin(host, "usurper=1", code=2).error
    assert everything(host) == before


def test_the_newest_dependency_does_not_fit(host):
    host.erase(*NEW)
    before = everything(host)
    cause = pin(host, "kubelet=1.13.3-00", "kubernetes-cni=0.7.5-00", code=2)["error"]["cause"]
    assert "kubernetes-cni = 0.6.0" in cause.replace("(", "")
    assert everything(host) == before

    pin(host, "kubelet=1.13.3-00")
    assert host.versions() == {"kubelet": "1.13.3-00", "kubernetes-cni": "0.6.0-00"}
    assert host.locks() == ["kubelet", "kubernetes-cni"]


def test_a_dry_run_shows_the_transaction(host):
    before = everything(host)
    rehearsed = pin(host, *DOWN, "cri-tools=1.13.0", "--dry-run")
    assert everything(host) == before
    assert "2:1.13.0-1" in rehearsed["next"][0]["command"]
    assert verdicts(rehearsed)[f"package {LONG}"] == "created"
    assert pin(host, *DOWN, "cri-tools=1.13.0")["objects"] == rehearsed["objects"]
    assert host.locks() == ["cri-tools", *OLD]


def test_drift_is_shown_and_repaired_and_a_dropped_package_let_go(host):
    pin(host, "kubelet=1.19.2", "kubernetes-cni=0.8.7")
    host.unlock("kubelet")
    host.unpack({"kubelet": "1.18.6-9"})
    expected = {"package kubelet": "changed", "pin kubelet": "missing"}
    assert expected.items() <= verdicts(host.run("status", code=3)).items()
    assert verdicts(host.run("doctor", code=3)) == expected

    assert verdicts(pin(host, "kubelet=1.18.6"))["pin kubernetes-cni"] == "removed"
    assert (host.versions()["kubelet"], host.locks()) == ("1.18.6-9", ["kubelet"])
    host.run("status")


def test_a_missing_version_changes_nothing(host):
    before = everything(host)
    error = pin(host, "kubelet=1.18", "kubernetes-cni=0.8.6", code=2).error
    assert "kubelet=1.18;" in error
    assert "1.18.6-10, 1.18.6-9, 1.13.3-00" in error
    assert "no repository has" in pin(host, "kubelet.=1.18.6", code=2).error
    assert everything(host) == before


def test_a_locked_database_is_waited_for(host):
    before = everything(host)
    with host.path(host.DATABASE_LOCK).open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        error = pin(host, *DOWN, "--timeout", "200ms", code=1).error
        assert f"process {os.getpid()} has locked {host.DATABASE_LOCK}" in error
        assert everything(host) == before
        waiting = subprocess.Popen(host.command("pin", "--name", "k8s", *DOWN), stderr=subprocess.PIPE)
        assert b"waiting" in waiting.stderr.readline()
    waiting.communicate(timeout=60)
    assert (waiting.returncode, host.versions()) == (0, OLD)


@contextlib.contextmanager
def stopped_in(host, moment, *words):
    """Starts `pin`, and gives its process once that script is waiting. Afterwards, all have ended."""
    host.write(TRAP, f'[ "$*" != "{moment}" ] || {{ : >{TRAP}.sprung; flock {TRAP} true; }}')
    ended, inherited = os.pipe()
    with open(ended) as all_ended:
        with host.path(TRAP).open() as gate:
            fcntl.flock(gate, fcntl.LOCK_EX)
            command = host.command("pin", "--name", "k8s", *words)
            running = subprocess.Popen(command, start_new_session=True, pass_fds=[inherited])
            os.close(inherited)
            deadline = time.monotonic() + 60
            while not host.exists(f"{TRAP}.sprung"):
                assert running.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.01)
            yield running
            host.path(TRAP).unlink()
        assert select.select([all_ended], [], [], 60)[0]
    running.wait()


@pytest.mark.parametrize("moment", ["before kubelet", "after kubernetes-cni"])
def test_after_a_kill_half_way_running_again_finishes(host, moment):
    host.lock("kubelet")
    _, locks, _ = everything(host)
    with stopped_in(host, moment, *DOWN) as running:
        os.killpg(running.pid, signal.SIGKILL)
    status = host.run("status", code=3)
    assert "interrupted" in status["next"][0]["purpose"]

    host.write(TRAP, f'echo "$*" >>{TRAP}.log')
    pin(host, *DOWN)
    assert moment in host.read(f"{TRAP}.log")
    assert (host.versions(), host.locks()) == (OLD, list(OLD))
    host.uninstall("k8s")
    assert everything(host) == (OLD, locks, False)


@only_apt
@pytest.mark.parametrize(
    "moment",
    [f"before {LONG}", "before cri-tools", "after cri-tools"],
    ids=["dependency", "unpack", "configure"],
)
def test_a_kill_in_a_first_install_is_finished_too_and_nothing_else_reinstalled(host, moment):
    words = ("cri-tools=1.13.0", "kubelet=1.19.2")
    with stopped_in(host, moment, *words) as running:
        os.killpg(running.pid, signal.SIGKILL)
    host.write(TRAP, f'echo "$*" >>{TRAP}.log')
    pin(host, *words)
    assert host.versions() == {**NEW, LONG: "1-1", "cri-tools": "2:1.13.0-1"}
    assert "kubelet" not in host.read(f"{TRAP}.log")
    assert host.locks() == ["cri-tools", "kubelet"]


def test_a_package_manager_outlives_a_killed_hosthook(host):
    with stopped_in(host, "before kubelet", *DOWN) as running:
        running.kill()
        assert "has locked" in pin(host, *DOWN, "--timeout", "0", code=1).error
    pin(host, *DOWN)
    assert (host.versions(), host.locks()) == (OLD, list(OLD))


def test_a_transaction_that_fails_at_once_leaves_all_as_it_was(host):
    host.lock("kubelet")
    before = everything(host)
    host.path(host.file("kubelet", OLD["kubelet"])).unlink()
    assert "no version or pin has changed" in pin(host, *DOWN, code=1).error
    assert everything(host) == before


def test_a_failing_script_is_an_error_and_running_again_finishes(host):
    host.lock("kubelet")
    host.write(TRAP, '[ "$*" != "before kubelet" ]')
    assert "kubelet" in pin(host, *DOWN, code=1).error
    assert host.locks() == ["kubelet"]
    host.run("status", code=3)
    host.path(TRAP).unlink()
    pin(host, *DOWN)
    assert (host.versions(), host.locks()) == (OLD, list(OLD))


def test_reset_gives_the_earlier_pins_back(host):
    host.lock("kubelet")
    before = everything(host)
    pin(host, "kubelet=1.19.2", "kubernetes-cni=0.8.7")
    assert verdicts(host.run("reset", "--yes", "--only", "installations"))["pin kubernetes-cni"] == "removed"
    assert everything(host) == before


def test_format_1(host):
    """The record of a killed run. Never regenerate a released fixture."""
    kind = "dnf5" if isinstance(host, Dnf5) else host.FORMAT
    stored = PROJECT / f"tests/fixtures/format-1-packages/pins-{kind}.json"
    host.write(f"{STATE}/manifests/k8s.json", stored.read_text())
    schema("manifest").validate(host.manifest("k8s"))
    assert verdicts(host.run("status", code=3))["package kubernetes-cni"] == "changed"
    host.uninstall("k8s")
    assert (host.versions(), host.locks(), host.exists(STATE)) == (NEW, ["kubelet"], False)


@only_apt
def test_names_and_packages_belong_to_one_installation(host):
    host.install(DEMO)
    assert "has files installed" in pin(host, "kubelet=1.19.2", name="demo", code=2).error
    pin(host, "kubelet=1.19.2")
    assert "k8s pins it at 1.19.2-00" in pin(host, *DOWN, name="other", code=2).error
    assert "has packages pinned" in host.install(DEMO, name="k8s", code=2).error
    for word in ("kubelet", "kubelet=", "=1", "kube*=1", "kubelet=1.18.*", "kubelet>=1", "kubelet=1 2"):
        assert "PACKAGE=VERSION" in pin(host, word, code=2).error
    assert "named twice" in pin(host, "kubelet=1", "kubelet=2", code=2).error
    assert (host.versions(), host.locks()) == (NEW, ["kubelet"])


@only_apt
def test_pins_out_of_reach_keep_their_record(host):
    pin(host, "kubelet=1.19.2")
    host.path("/var/lib/dpkg").rename(host.path("/var/lib/unmounted"))
    assert host.uninstall("k8s", code=3).verdicts(f"{STATE}/manifests/k8s.json") == ["unknown"]
    host.path("/var/lib/unmounted").rename(host.path("/var/lib/dpkg"))
    host.uninstall("k8s")
    assert everything(host) == (NEW, [], False)


@only_apt
def test_somebody_elses_interrupted_dpkg_is_left_to_them(host):
    host.write("/var/lib/dpkg/updates/0000", "Package: other\nStatus: install ok unpacked\nVersion: 1\n")
    assert "dpkg --configure -a" in pin(host, *DOWN, code=1).error
    assert not host.exists(STATE)


@only_dnf
def test_only_our_lines_of_the_lock_list_change(host):
    text = "# ours\r\n kubelet-1.19.*\r\n\r\nkubelet-tools-0:1-1.*\r\n!kubelet-0:1.20.0-0.*"
    host.write(LOCK_LIST, text, 0o640)
    pin(host, "kubelet=1.19.2", "kubernetes-cni=0.8.7")
    ours = text.replace("kubelet-1.19.*", "kubelet-0:1.19.2-00.*") + "\nkubernetes-cni-0:0.8.7-00.*"
    assert host.read(LOCK_LIST) == ours
    host.uninstall("k8s")
    assert (host.read(LOCK_LIST), host.path(LOCK_LIST).stat().st_mode & 0o777) == (text, 0o640)

    pin(host, "kubelet=1.19.2")
    host.write(LOCK_LIST, "kubelet-0:1.18.6-9.*\n")
    assert verdicts(host.uninstall("k8s")) == {"pin kubelet": "kept"}
    assert host.read(LOCK_LIST) == "kubelet-0:1.18.6-9.*\n"


@only_dnf
def test_a_lock_that_would_not_hold_is_refused(host):
    host.write(LOCK_LIST, "kube*-1.19.*\n")
    assert "'kube*-1.19.*'" in pin(host, *DOWN, code=2).error
    host.write(LOCK_LIST, "# old\rkubelet-1.19.*\r")
    assert "CR alone" in pin(host, *DOWN, code=2).error
    host.write(LOCK_LIST, "")
    host.write("/etc/dnf/plugins/versionlock.conf", f"[main]\r\nenabled=False\r\nlocklist='{LOCK_LIST}'\r\n")
    assert "turns the plugin off" in pin(host, *DOWN, code=2).error
    host.path("/etc/dnf/plugins/versionlock.conf").unlink()
    assert "versionlock plugin" in pin(host, *DOWN, code=2).error
    assert (host.versions(), host.exists(STATE)) == (NEW, False)


@only_rpm
def test_a_repository_may_exclude_its_packages_as_kubernetes_does(host):
    repo = "/etc/yum.repos.d/local.repo"
    host.write(repo, host.read(repo) + "exclude=kubelet kubernetes-cni\n")
    pin(host, *DOWN)
    assert host.versions() == OLD


@only_rpm
def test_a_repository_that_is_skipped_is_not_one_that_lacks_the_version(host):
    host.write("/etc/dnf/dnf.conf", "[main]\nskip_if_unavailable=True\n")
    host.path("/repo").rename(host.path("/offline"))
    assert "/repo/repodata/repomd.xml" in pin(host, *DOWN, code=1).error


@only_dnf
def test_the_commands_for_yum_against_dnfs_imitation_of_it(host):
    """A fake: yum 3 itself is in no current distribution."""
    host.write("/usr/bin/yum", '#!/bin/sh\nexec dnf "$@"\n', 0o755)
    host.write("/usr/bin/repoquery", '#!/bin/sh\nexec dnf repoquery "$@"\n', 0o755)
    locks = "/etc/yum/pluginconf.d/versionlock.list"
    host.write("/etc/yum/pluginconf.d/versionlock.conf", f"[main]\nenabled = 1\nlocklist = {locks}\n")
    host.write(locks, "0:kubelet-1.19.2-00.*\n")
    assert "turns plugins off" in pin(host, *DOWN, "--manager", "yum", code=2).error
    host.write("/etc/yum.conf", "[main]\nplugins=1\n")
    pin(host, *DOWN, "--manager", "yum")
    assert host.versions() == OLD
    assert host.read(locks) == "0:kubelet-1.18.6-10.*\n0:kubernetes-cni-0.8.6-00.*\n"
    host.uninstall("k8s")
    assert host.read(locks) == "0:kubelet-1.19.2-00.*\n"


@only_dnf
def test_a_yum_that_is_dnf_gets_dnfs_locks_in_any_language(host):
    host.path("/usr/bin/yum").symlink_to("dnf")
    host.env["LANGUAGE"] = "de"
    pin(host, *DOWN, "--manager", "yum")
    host.upgrade_all()
    assert (host.versions(), host.locks()) == (OLD, list(OLD))


@only_dnf
def test_status_sees_a_later_wildcard_and_uninstall_a_list_whose_plugin_is_gone(host):
    pin(host, "kubernetes-cni=0.8.7")
    host.write(LOCK_LIST, host.read(LOCK_LIST) + "kubernetes-*\n")
    assert verdicts(host.run("status", code=3))["pin kubernetes-cni"] == "changed"
    host.path("/etc/dnf/plugins/versionlock.conf").unlink()
    host.uninstall("k8s")
    assert host.read(LOCK_LIST) == "kubernetes-*\n"


@only_dnf
def test_a_lock_that_is_set_during_the_transaction_is_given_back(host):
    host.write(TRAP, f'[ "$*" != "before kubelet" ] || echo "kubelet-1.*" >>{LOCK_LIST}')
    pin(host, *DOWN)
    host.uninstall("k8s")
    assert host.read(LOCK_LIST) == "kubelet-1.*\n"


@only_rpm
def test_a_package_that_a_kill_has_doubled_cannot_be_left_out(host):
    with stopped_in(host, "after kubernetes-cni", *DOWN) as running:
        os.killpg(running.pid, signal.SIGKILL)
    doubled = host.versions()
    assert "kubernetes-cni to 0.8.6-00 was interrupted" in pin(host, DOWN[0], code=2).error
    assert host.versions() == doubled


@only_apt
def test_holds_come_back_after_a_dpkg_that_outlives_the_timeout(host):
    host.lock("kubelet")
    # A loaded machine may need longer to get as far as the script.
    for seconds in (2, 8, 30):
        host.write(TRAP, f'[ "$*" != "before kubelet" ] || {{ : >{TRAP}.sprung; sleep {seconds}; }}')
        assert "in time" in pin(host, *DOWN, f"--transaction-timeout={seconds}s", code=1).error
        if host.exists(f"{TRAP}.sprung"):
            break
    assert (host.exists(f"{TRAP}.sprung"), host.locks()) == (True, ["kubelet"])
    host.path(TRAP).unlink()
    pin(host, *DOWN)
    assert host.versions() == OLD


@only_rpm
@pytest.mark.parametrize("conflict", ["named", "installed"])
def test_a_refusal_after_a_doubled_package_was_forgotten_does_not_say_that_nothing_changed(host, conflict):
    with stopped_in(host, "after kubernetes-cni", *DOWN) as running:
        os.killpg(running.pid, signal.SIGKILL)
    if conflict == "installed":
        host.unpack({"kubeadm": "1.19.2-00"})
    doubled = host.versions()
    report = pin(host, *DOWN, *(["kubeadm=1.19.2"] if conflict == "named" else []), code=(1, 2))
    assert report["exitCode"] == (2 if host.versions() == doubled else 1)


@only_dnf
def test_locks_in_a_list_of_the_sites_own_go_even_once_the_plugin_has(host):
    settings = "/etc/dnf/plugins/versionlock.conf"
    host.write(settings, "[main]\nenabled = 1\nlocklist = /etc/site.list\n")
    host.write("/etc/site.list", "kubelet-1.*\n")
    pin(host, *DOWN)
    host.path(settings).unlink()
    host.uninstall("k8s")
    assert host.read("/etc/site.list") == "kubelet-1.*\n"


@only_dnf
def test_locks_leave_the_list_that_they_went_into_when_the_plugin_reads_another(host):
    pin(host, *DOWN)
    host.write("/etc/dnf/plugins/versionlock.conf", "[main]\nenabled = 1\nlocklist = /etc/site.list\n")
    host.write("/etc/site.list", "kubeadm-1.*\n")
    assert verdicts(host.run("status", code=3))["pin kubelet"] == "missing"
    assert "the list is now /etc/site.list" in pin(host, *DOWN, code=2).error
    host.uninstall("k8s")
    assert "kubelet" not in host.read(LOCK_LIST)
    assert host.read("/etc/site.list") == "kubeadm-1.*\n"


@only_rpm
def test_a_script_that_fails_after_its_package_is_in_place_needs_attention(host):
    host.write(TRAP, '[ "$*" != "after kubelet" ]')
    report = pin(host, *DOWN, code=3)
    assert (report.objects("unknown"), host.versions(), host.locks()) == (["kubelet"], OLD, list(OLD))
    host.write(TRAP, f'echo "$*" >>{TRAP}.log')
    host.inside(*shlex.split(report["next"][0]["command"]), "--assumeyes")
    assert "after kubelet" in host.read(f"{TRAP}.log")


def entry(name, comparator, version):
    condition = f'{{key = "evr", comparator = "{comparator}", value = "{version}"}}'
    return f'[[packages]]\nname = "{name}" # Ask first.\nconditions = [\n  {condition},\n]\n'


@only_dnf5
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_only_our_entries_of_the_toml_change_and_an_exclusion_cannot_defeat_them(host, newline):
    entries = entry("kubelet", "!=", "1.13.3-00") + "\n# Tools\n" + entry("kubeadm", "<", "2")
    text = f'# The site\nversion = "1.0"\n{entries}'.replace("\n", newline)
    host.write(LOCK_TOML, text, 0o640)
    assert "evr = 1.18.6-10, in place of evr != 1.13.3-00" in str(pin(host, *DOWN)["objects"])
    host.upgrade_all()
    assert host.versions() == OLD
    host.uninstall("k8s")
    assert (host.read(LOCK_TOML), host.path(LOCK_TOML).stat().st_mode & 0o777) == (text, 0o640)


@only_dnf5
def test_our_entries_are_still_ours_once_dnf5_has_written_the_file_anew(host):
    host.lock("kubelet")
    host.unlock("kubelet")
    pin(host, "kubelet=1.19.2")
    host.lock("kubernetes-cni")
    host.run("status")
    host.uninstall("k8s")
    assert host.locks() == ["kubernetes-cni"]


@only_dnf5
@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (LOCK_TOML, f'version = "1.0"\n{entry("kube*", "<", "2")}', "'kube*'"),
        (LOCK_TOML, entry("other", "<", "2"), 'version = "1.0"'),
        (LOCK_TOML, "", 'version = "1.0"'),
        (LOCK_TOML, 'version = "1.0"\npackages = [{name = "kubelet"}]', "[[packages]]"),
        (LOCK_TOML, 'version = "1.0"\n[[packages\n', "line 2"),
        ("/etc/dnf/dnf.conf", "[main]\ndisable_excludes = local,*\n", "turns locks off"),
    ],
)
def test_a_toml_lock_that_would_not_hold_is_refused(host, path, text, cause):
    host.write(path, text)
    before = everything(host)
    assert cause in pin(host, *DOWN, code=2).error
    assert everything(host) == before


@only_dnf5
def test_a_dnf_that_is_dnf5_gets_dnf5s_locks(host):
    host.path("/usr/bin/dnf").unlink(missing_ok=True)
    host.path("/usr/bin/dnf").symlink_to("dnf5")
    pin(host, *DOWN, "--manager", "dnf")
    assert host.locks() == list(OLD)


@only_rpm
def test_the_last_release_works_beside_our_pins_and_keeps_them(host):
    _, locks, _ = everything(host)
    pin(host, *DOWN)
    host.binary = released_binary()
    host.install(DEMO)
    host.run("status")
    host.run("doctor", "--fix", "--only", "installations")
    host.uninstall()
    host.binary = BINARY
    assert set(verdicts(host.run("status")).values()) == {"ok"}
    host.uninstall("k8s")
    assert everything(host) == (OLD, locks, False)
