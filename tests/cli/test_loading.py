"""Which configs a runtime loads: the parts and keys of CNI 1.1, `max_conf_num`, and what CRI-O skips."""

import json

import pytest
from support.node import BIN, NET, config, conflist, plugin, script
from support.set_aside import restore_all

FIRST, SECOND, THIRD = (f"{NET}/{number}0.conflist" for number in (1, 2, 3))
PART, LATER_PART = f"{NET}/net/10-a.conf", f"{NET}/net/20-b.conf"
CONTAINERD = "/etc/containerd/config.toml"
CHAIN = {"chain": [{"type": "demo"}]}


@pytest.fixture(autouse=True)
def furnished(node):
    node.write(CONTAINERD, "version = 3")
    for name in ("bridge", "tuning"):
        node.write(f"{BIN}/{name}", script(name), 0o755)


@pytest.fixture
def crio(node):
    node.write("/etc/crio/crio.conf", f'[crio.network]\nplugin_dirs = ["{BIN}", "/second"]\n')
    return node


def a_list(*types, **keys):
    plugins = {"plugins": [{"type": each} for each in types]} if types else {}
    return json.dumps({"name": "net"} | plugins | keys)


def part(kind):
    return json.dumps({"type": kind})


def effect(report, path):
    [line] = [line for line in report["paths"] if line["path"] == path]
    return line["effect"]


@pytest.mark.parametrize("text", [part("gone"), "{", "{}", '{"type": "tuning", "kubeconfig": "/gone"}'])
@pytest.mark.parametrize("inline", [["bridge"], []], ids=["inline", "all in parts"])
def test_a_dead_part_is_set_aside_and_the_network_stays(node, text, inline):
    node.write(FIRST, a_list(*inline))
    node.write(PART, part("tuning"))
    node.write(LATER_PART, text)
    before = node.texts()
    assert "new pods cannot start" in effect(node.run("doctor", code=3), LATER_PART)
    assert node.run("doctor", "--fix").verdicts(LATER_PART) == ["set-aside"]
    assert before.keys() - node.texts().keys() == {LATER_PART[1:]}
    restore_all(node)
    assert node.texts() == before


def test_a_network_whose_first_plugin_is_a_dead_part_goes_only_if_another_can_take_over(node):
    node.write(FIRST, a_list())
    node.write(PART, part("gone"))
    node.write(LATER_PART, part("tuning"))
    before = node.texts()
    assert f"its first plugin is in {PART}" in node.run("doctor", "--fix", code=3).reason(FIRST)
    assert node.texts() == before
    node.write(SECOND, a_list(name="next"))
    node.write(f"{NET}/next/bridge.conf", part("bridge"))
    node.run("doctor", "--fix")
    assert before.keys() - node.texts().keys() == {FIRST[1:]}


@pytest.mark.parametrize(
    "files",
    [
        {FIRST: a_list("bridge", loadOnlyInlinedPlugins=True), PART: part("demo")},
        {FIRST: a_list("bridge", loadOnlyInlinedPlugins="TRUE"), PART: part("demo")},
        {FIRST: a_list("bridge", cniVersions=["1.0.0", "1.1.0", "2"]), f"{NET}/net/a.json": part("demo")},
        {FIRST: a_list("bridge"), f"{NET}/other/a.conf": part("demo")},
        {f"{NET}/10.conf": '{"name": "net", "type": "bridge"}', PART: part("demo")},
    ],
)
def test_a_file_that_no_runtime_loads_holds_nothing_and_is_no_fault(node, files):
    for path, text in files.items():
        node.write(path, text)
    node.install([plugin("demo")])
    assert node.uninstall().verdicts(f"{BIN}/demo") == ["removed"]
    assert node.run("doctor")["paths"] == []


@pytest.mark.parametrize(
    "keys",
    [{"cniVersions": "1.1.0"}, {"cniVersions": [1.1]}, {"cniVersions": ["v1.1"]}, {"disableGC": "yes"}],
    ids=str,
)
def test_a_key_that_only_newer_runtimes_refuse_is_reported_and_left(node, keys):
    [key] = keys
    text = a_list("bridge", **keys)
    assert key in "".join(node.install([config("10.conflist", text)])["warnings"])
    node.uninstall()
    node.write(FIRST, text)
    node.write(SECOND, conflist("bridge"))
    assert key in node.run("doctor", "--fix", code=3).reason(FIRST)
    assert node.read(FIRST) == text


def test_a_list_with_only_parts_gets_no_entry_ahead_of_its_first_plugin(node):
    node.write(FIRST, a_list())
    node.write(PART, part("bridge"))
    assert "place a file there" in node.install([plugin("demo")], **CHAIN, code=3).reason(FIRST)
    assert node.read(FIRST) == a_list()


def test_the_runtime_is_told_of_a_part_after_it_has_gone_and_before_its_plugin_goes(node):
    node.write(FIRST, a_list("bridge"))
    node.install([plugin("demo"), config("net/demo.conf", part("demo"))])
    log = node.home / "calls"
    node.run("uninstall", "demo", wrapper=["strace", "-fy", "-e", "trace=unlinkat", "-o", log])
    calls = log.read_text()
    assert calls.index('"demo.conf"') < calls.index('/net.d>, ".hosthook') < calls.index('/bin>, "demo"')
    assert node.listdir(NET) == ["10.conflist"]


def test_a_part_of_ours_that_was_edited_is_set_aside_with_its_plugin(node):
    node.write(FIRST, a_list("bridge"))
    node.install([plugin("demo"), config("net/10-a.conf", part("demo"))])
    node.edit(PART, '{"type": "demo", "edited": true}')
    report = node.uninstall()
    assert ("set-aside" in report.verdicts(PART), report.verdicts(f"{BIN}/demo")) == (True, ["removed"])


@pytest.mark.parametrize(("most", "joined"), [(1, []), (2, [SECOND]), (0, [SECOND, THIRD])])
def test_max_conf_num_says_how_many_configs_pods_join(node, most, joined):
    node.write(
        CONTAINERD, f'version = 3\n[plugins."io.containerd.cri.v1.runtime".cni]\nmax_conf_num = {most}'
    )
    node.write(FIRST, conflist("bridge"))
    for path in (SECOND, THIRD):
        node.write(path, conflist("gone", name=path[-11:]))
    report = node.run("doctor", code=3)
    assert [path for path in (SECOND, THIRD) if "cannot start" in effect(report, path)] == joined
    node.install([plugin("demo")])
    assert (f"pods join {SECOND} too" in node.text("uninstall", "demo").stdout) == bool(joined)


@pytest.mark.parametrize(
    "files",
    [
        {FIRST: conflist("gone")},
        {FIRST: conflist("bridge", "gone")},
        {f"{NET}/10.conf": '{"name": "net", "type": "gone"}'},
        {FIRST: a_list("bridge"), PART: part("gone")},
        {FIRST: a_list("bridge"), PART: "{"},
        {FIRST: a_list("bridge", cniVersions="1.1.0")},
        {FIRST: a_list()},
    ],
)
def test_nothing_is_chained_into_a_config_that_crio_skips(crio, files):
    for path, text in files.items():
        crio.write(path, text)
    crio.install([plugin("demo")], **CHAIN, code=3)
    crio.write("/second/ptp", "ptp", 0o755)
    crio.write(SECOND, conflist({"type": "ptp", "ipam": {"type": "gone"}}, name="next"))
    crio.install([plugin("demo")], **CHAIN)
    assert crio.types(SECOND) == ["ptp", "demo"]
    assert {path: crio.read(path) for path in files} == files
    crio.run("status")


def test_an_entry_that_would_make_crio_skip_the_primary_waits(crio):
    crio.write(FIRST, conflist("bridge"))
    assert f"demo is not in {BIN} or /second" in crio.install(**CHAIN, code=3).reason(FIRST)
    assert crio.types(FIRST) == ["bridge"]


def test_another_installations_dead_entry_makes_crio_skip_the_config_too(crio):
    crio.write(FIRST, conflist("bridge"))
    crio.install(name="other", chain=[{"type": "tuning"}])
    crio.path(f"{BIN}/tuning").unlink()
    reason = crio.install([plugin("demo")], **CHAIN, code=3).reason(FIRST)
    assert f"tuning is not in {BIN}; the installation other added that entry" in reason


@pytest.mark.parametrize(
    ("mark", "first", "second", "chained"),
    [
        (".containerenv", conflist("unseen"), "bridge", []),
        (".containerenv", conflist("unseen"), "unseen", [FIRST]),
        (".containerenv", a_list("bridge", cniVersions=1), "bridge", [SECOND]),
        ("other", conflist("unseen"), "bridge", [FIRST]),
    ],
    ids=["in doubt", "no rival", "first does not load", "containerd"],
)
def test_a_pod_that_sees_only_the_cni_dirs_knows_crio_by_its_mark(node, mark, first, second, chained):
    node.path(CONTAINERD).unlink()
    node.write(FIRST, first)
    node.write(SECOND, conflist(second, name="next"))
    node.env["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
    pod = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /run && : >"/run/$0" && exec "$@"', mark]
    node.run("install", node.recipe(files=[plugin("demo")], **CHAIN), wrapper=pod, code=0 if chained else 3)
    assert [path for path in (FIRST, SECOND) if "demo" in node.types(path)] == chained
    node.run("status", wrapper=pod, code=0 if chained else 3)
    problem = node.run("uninstall", "demo", wrapper=pod)["primary"].get("problem") or ""
    assert ("CRI-O uses 20.conflist instead" in problem) == (not chained)


@pytest.mark.parametrize("text", ["key = value", '{"datastore": "kubernetes"}'])
def test_a_file_that_is_no_plugins_config_stays_if_the_runtime_may_not_load_parts(node, text):
    node.write(CONTAINERD, "version = 2")
    node.write(FIRST, a_list("bridge"))
    node.write(PART, text)
    node.run("doctor", "--fix", code=3)
    assert node.read(PART) == text


def test_a_part_that_two_lists_share_is_one_finding(node):
    for path in (FIRST, SECOND):
        node.write(path, a_list("bridge"))
    node.write(PART, part("gone"))
    assert node.run("doctor", "--fix").verdicts(PART) == ["set-aside"]


def test_a_file_in_the_place_of_the_directory_of_parts_is_reported_and_left(node):
    node.write(FIRST, a_list("bridge"))
    node.write(f"{NET}/net", "notes")
    before = node.texts()
    assert "the file net beside it" in node.run("doctor", "--fix", code=3).reason(FIRST)
    assert node.texts() == before


def test_the_parts_of_a_config_that_is_given_back_hold_their_plugin(node):
    node.write(FIRST, a_list("bridge"))
    node.write(PART, part("demo"))
    node.install([plugin("demo"), config("10.conflist", a_list("bridge", name="ours"))])
    assert node.uninstall(code=3).verdicts(f"{BIN}/demo") == ["held"]
    assert node.read(FIRST) == a_list("bridge")


def test_a_single_plugin_is_not_made_a_list_that_would_gain_parts(node):
    single = f"{NET}/10.conf"
    node.write(single, '{"cniVersion": "1.0.0", "name": "net", "type": "bridge"}')
    node.write(PART, part("tuning"))
    assert "would also run" in node.install([plugin("demo")], **CHAIN, code=3).reason(single)
    assert node.listdir(NET) == ["10.conf", "net"]


def test_a_part_is_no_stand_in_for_our_entry(node):
    node.write(FIRST, a_list("bridge"))
    node.write(PART, part("demo"))
    assert "runs it twice" in "".join(node.install([plugin("demo")], **CHAIN)["warnings"])
    node.edit(FIRST, a_list("bridge"))
    assert "does not call demo" in node.text("status").stdout


def test_the_runtime_is_told_of_a_part_that_an_earlier_run_removed(node):
    node.write(FIRST, a_list("bridge"))
    node.write(LATER_PART, part("tuning"))
    node.install([config("net/10-a.conf", part("tuning"))])
    node.path(PART).unlink()
    log = node.home / "calls"
    node.run("uninstall", "demo", wrapper=["strace", "-fy", "-e", "trace=unlinkat", "-o", log])
    assert '/net.d>, ".hosthook' in log.read_text()
