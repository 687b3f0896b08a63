"""`hook`, called as package scripts call it. tests/packages has the real package managers do so."""

import subprocess

import pytest
from support import faults
from support.node import BIN, BINARY, DEMO, NET, PROJECT, STATE, conflist, plugin, schema, script

COPY, RECORD = f"{STATE}/hosthook", f"{STATE}/manifests/demo.json"
INSTALLS = ["deb postinst configure", "deb postinst configure 1.0", "deb postinst abort-remove"]
INSTALLS += ["rpm post 1", "rpm post 2", "snap install", "snap post-refresh"]
REMOVALS = ["deb prerm remove", "deb prerm remove in-favour other 2", "deb postrm remove", "deb postrm purge"]
REMOVALS += ["rpm preun 0", "rpm postun 0", "snap remove"]
OTHERS = {
    "deb": "preinst install, preinst upgrade 1 2, postinst abort-upgrade 2, postinst triggered remove, prerm,"
    "prerm upgrade 2, prerm failed-upgrade 1 2, prerm deconfigure in-favour x 1, postrm upgrade 2,"
    "postrm abort-install, postrm abort-upgrade 1 2, postrm disappear x 1, postinst abort-deconfigure",
    "rpm": "pretrans 0, pre 1, preun 1, postun 1, preun 2, preun, posttrans 0, postuntrans 0, triggerun 0 0",
    "snap": "pre-refresh, configure, connect-plug-network, check-health",
}
FIRST = {"deb": "deb postinst configure", "rpm": "rpm post 1", "snap": "snap install"}


@pytest.fixture
def node(node):
    """Flags have to come before the script's own arguments."""

    def command(*words):
        ours = [word for word in words if word in ("--output", "json")]
        rest = [word for word in words if word not in ours]
        end = rest.index("--") if "--" in rest else len(rest)
        return [BINARY, *rest[:end], "--root", node.root, *ours, *rest[end:]]

    node.command = command
    return node


def words(node, call, *flags, name="demo", files=DEMO):
    kind, phase, *arguments = call.split()
    recipe = node.recipe(name, files=files) if files else "/no/such/recipe"
    return ["hook", kind, phase, "--name", name, "--recipe", recipe, *flags, "--", *arguments]


def hook(node, call, *flags, code=0, **keys):
    return node.run(*words(node, call, *flags, **keys), code=code)


@pytest.mark.parametrize("call", INSTALLS)
def test_calls_that_install(node, call):
    hook(node, call)
    assert node.read(f"{BIN}/demo") == script("demo v1")
    assert node.path(COPY).read_bytes() == BINARY.read_bytes()
    schema("manifest").validate(node.manifest())
    stamps = node.stamps()
    hook(node, call)
    assert node.stamps() == stamps


@pytest.mark.parametrize("call", REMOVALS)
def test_calls_that_uninstall_read_no_recipe(node, call):
    before = node.tree()
    hook(node, FIRST[call.split()[0]])
    for _ in range(2):
        hook(node, call, files=None)
        assert node.tree() == before


@pytest.mark.parametrize("kind", OTHERS)
def test_every_other_call_does_nothing(node, kind):
    hook(node, FIRST[kind])
    stamps = node.stamps()
    for call in OTHERS[kind].split(","):
        done = node.text(*words(node, f"{kind} {call}", files=None))
        assert (done.returncode, done.stdout) == (0, ""), call
        assert ('"$@"' in done.stderr) == (call.strip() in ("prerm", "preun")), call
    assert node.stamps() == stamps


def test_arguments_are_only_arguments(node):
    done = node.text(*words(node, "deb postinst configure"), "", "--dry-run", "install")
    assert (done.returncode, "'--dry-run' is ignored" in done.stderr) == (0, True)
    assert node.exists(f"{BIN}/demo")


@pytest.mark.parametrize("call", ["deb post configure", "rpm %post 1", "snap postinst", "apk post-install"])
def test_an_unknown_phase_is_bad_input(node, call):
    assert node.text(*words(node, call)).returncode == 2
    assert not node.exists(STATE)


def test_the_recipe_defaults_to_the_built_in_one(node):
    assert "--recipe" in node.run("hook", "snap", "install", "--name", "demo", code=2).error
    node.run("hook", "snap", "install", "--name", "kubelet-sockets")
    assert node.manifest("kubelet-sockets")["sockets"]


def test_an_rpm_upgrade_runs_the_old_removal_last(node):
    before = node.tree()
    hook(node, "rpm post 1")
    hook(node, "rpm post 2", files=[plugin("demo", "demo v2"), plugin("extra")])
    hook(node, "rpm preun 1")
    hook(node, "rpm postun 1")
    assert (node.listdir(BIN), node.read(f"{BIN}/demo")) == (["demo", "extra"], "demo v2")
    hook(node, "rpm preun 0")
    assert node.tree() == before


def test_a_half_removed_package_can_be_removed(node):
    before = node.tree()
    hook(node, "deb postinst configure")
    for path in (f"{BIN}/demo", f"{NET}/05-demo.conflist"):
        node.path(path).unlink()
    for _ in range(2):
        hook(node, "deb prerm remove")
        assert node.tree() == before


def test_held_files_are_reported_but_block_nothing(node):
    hook(node, "deb postinst configure")
    node.write(f"{NET}/10-theirs.conflist", conflist("demo"))
    report = hook(node, "deb prerm remove")
    assert (report["outcome"], report.verdicts(f"{BIN}/demo")) == ("attention", ["held"])
    hook(node, "deb postrm remove", "--strict", code=3)
    node.path(f"{NET}/10-theirs.conflist").unlink()
    subprocess.run(report["next"][0]["command"], shell=True, check=True, capture_output=True)
    assert not node.exists(f"{BIN}/demo")
    assert not node.exists(STATE)


def test_a_hook_removes_only_what_its_own_package_installed(node):
    node.install(DEMO)
    assert hook(node, "deb prerm remove").verdicts(RECORD) == ["kept"]
    hook(node, "rpm post 1", "--package", "old")
    assert "the rpm package old" in hook(node, "snap remove").reason(RECORD)
    # A package that obsoletes another is installed first, and then the other is erased.
    hook(node, "rpm post 1", "--package", "new")
    assert hook(node, "rpm preun 0", "--package", "old").verdicts(RECORD) == ["kept"]
    assert hook(node, "rpm preun 0").verdicts(RECORD) == ["kept"]
    assert node.exists(COPY)

    assert "the rpm package new" in node.install(DEMO)["warnings"][0]
    assert not node.exists(COPY)
    assert hook(node, "rpm preun 0", "--package", "new").verdicts(RECORD) == ["kept"]
    assert node.exists(f"{BIN}/demo")


def test_the_copy_goes_with_the_last_manifest_of_a_hook(node):
    node.install([plugin("by-hand")], name="by-hand")
    hook(node, "deb postinst configure", "--dry-run")
    assert not node.exists(COPY)
    hook(node, "deb postinst configure")
    hook(node, "snap install", name="second", files=[plugin("second")])
    hook(node, "deb postrm remove")
    assert node.exists(COPY)
    node.uninstall("second")
    assert node.listdir(STATE) == ["manifests"]


@pytest.mark.parametrize("killed", ["deb postinst configure", "deb postrm remove"])
def test_after_a_kill_the_copy_is_there_for_as_long_as_anything_else(node, killed):
    def prepare():
        hook(node, "deb postrm purge")
        assert node.tree() == before
        if "postrm" in killed:
            hook(node, "deb postinst configure")

    before = node.tree()
    prepare()
    calls = faults.changing_calls(node, words(node, killed))
    for call in (each for each in calls if each[0].startswith(("rename", "unlink"))):
        prepare()
        faults.interrupt(node, words(node, killed), call, "KILL")
        assert node.exists(COPY) or not (node.exists(RECORD) or node.listdir(BIN)), call
    prepare()


def test_doctor_reports_a_manifest_whose_deb_is_gone(node):
    node.env["DPKG_MAINTSCRIPT_PACKAGE"] = "demo-cni"
    hook(node, "deb postinst configure")
    for state, code in {"installed": 0, "half-configured": 0, "config-files": 3}.items():
        node.write("/var/lib/dpkg/status", f"Package: demo-cni\nStatus: install ok {state}\nVersion: 1\n")
        report = node.run("doctor", code=code)
    assert "the deb package demo-cni" in report.reason(RECORD)


def test_format_1(node):
    """Never regenerate a released fixture."""
    before = node.tree()
    node.write(RECORD, (PROJECT / "tests/fixtures/format-1-packages/hook.json").read_text())
    schema("manifest").validate(node.manifest())
    node.write(f"{BIN}/demo", "demo v1")
    assert "the deb package demo-cni" in hook(node, "rpm preun 0").reason(RECORD)
    hook(node, "deb prerm remove", "--package", "demo-cni")
    assert node.tree() == before


def test_an_rpm_need_give_its_name_only_when_it_installs(node):
    for _ in range(2):
        hook(node, "rpm post 1", "--package", "demo-cni")
    hook(node, "rpm preun 0")
    assert not node.exists(STATE)


def test_adopt_takes_over_from_a_version_that_copied_its_files(node):
    node.write(f"{BIN}/demo", "copied by hand")
    hook(node, "deb postinst configure 0.9", "--adopt")
    assert hook(node, "deb prerm remove").verdicts(f"{BIN}/demo") == ["set-aside"]
    assert node.listdir(BIN) == []


def test_status_advises_the_repair_that_keeps_the_installation_the_packages(node):
    hook(node, "deb postinst configure")
    node.path(f"{BIN}/demo").unlink()
    assert node.run("status", code=3)["next"][0]["command"] == "reinstall the deb package demo"


def test_an_unchanged_reinstall_needs_no_writable_state(node):
    hook(node, "deb postinst configure")
    node.make_read_only(STATE)
    hook(node, "deb postinst configure")
