"""Rule 15: we write nothing that we cannot read back, and what only we cannot parse is not broken."""

import base64
import json

import pytest
from support.node import BIN, NET, conflist, pattern, plugin, script
from support.set_aside import restore_all

MIB = 1 << 20
LIST, SINGLE = "10-site.conflist", "10-site.conf"


def single(note='""'):
    return f'{{"cniVersion": "1.0.0", "name": "site", "note": {note}, "type": "bridge"}}'


def listed(note='""'):
    return f'{{"cniVersion": "1.0.0", "name": "site", "plugins": [{{"note": {note}, "type": "bridge"}}]}}'


def padded(form, size):
    return form(json.dumps("x" * (size - len(form()))))


def nested(levels):
    return "[" * levels + "]" * levels


def install_or_refuse(node, **recipe):
    """An install may work, or leave something undone, or refuse. In each case the node can be had back."""
    before = node.tree()
    code = node.install(**recipe, code=(0, 2, 3))["exitCode"]
    if code == 2:
        assert node.tree() == before
    else:
        node.run("status", code=code)
    node.uninstall()
    assert node.tree() == before


AT_THE_EDGE = {
    "the longest .conf name": ("a" * 250 + ".conf", single()),
    "the longest .json name": ("a" * 250 + ".json", single()),
    "a name one byte too long for a list": ("a" * 247 + ".conf", single()),
    "a long name in two-byte letters": ("é" * 125 + ".conf", single()),
    "a list of the largest size": (LIST, padded(listed, MIB)),
    "a list that the entry makes too large": (LIST, padded(listed, MIB - 10)),
    "a config that only fits as a single plugin": (SINGLE, padded(single, MIB - 25)),
    "a config that nests too deep as a list": (SINGLE, single(nested(63))),
}


@pytest.mark.parametrize("case", AT_THE_EDGE)
def test_a_config_is_chained_only_if_it_can_be_unchained(node, case):
    name, text = AT_THE_EDGE[case]
    node.write(f"{NET}/{name}", text)
    install_or_refuse(node, files=[plugin("mesh")], chain=[{"type": "mesh"}])


def test_a_large_entry_is_chained_only_if_it_can_be_unchained(node):
    node.write(f"{NET}/{LIST}", padded(listed, MIB - 1000))
    install_or_refuse(node, files=[plugin("mesh")], chain=[{"type": "mesh", "note": "x" * 2000}])


def test_an_entry_that_does_not_fit_beside_another_leaves_that_one_removable(node):
    node.write(f"{NET}/{LIST}", padded(listed, MIB - 1000))
    before = node.tree()
    node.install([plugin("first")], name="first", chain=[{"type": "first", "note": "x" * 600}])
    node.install(
        [plugin("second")], name="second", chain=[{"type": "second", "note": "x" * 600}], code=(2, 3)
    )
    node.uninstall("first")
    node.uninstall("second")
    assert node.tree() == before


def test_a_config_of_our_own_is_placed_only_if_it_can_be_removed(node):
    (node.home / "large").write_text(padded(listed, MIB + 1))
    install_or_refuse(node, files=[plugin("bridge"), {"path": "${hostCNINetDir}/" + LIST, "from": "large"}])


@pytest.mark.parametrize(
    ("name", "text"),
    [("a" * 246 + ".conf", single()), (LIST, padded(listed, MIB - 100)), (SINGLE, single(nested(60)))],
    ids=["name", "size", "nesting"],
)
def test_a_config_just_inside_the_limits_is_chained(node, name, text):
    node.write(f"{NET}/{name}", text)
    before = node.tree()
    node.install([plugin("mesh")], chain=[{"type": "mesh"}])
    assert any('"mesh"' in each for each in node.texts(NET).values())
    node.uninstall()
    assert node.tree() == before


@pytest.fixture
def in_memory(node):
    """Thousands of files come and go much faster on a tmpfs."""
    node.mount("/", "-t", "tmpfs", "tmpfs")
    node.path(NET).mkdir(parents=True)


def fill_with_long_targets(folder):
    """JSON takes six bytes for a control character, so these few symlinks outgrow a record's 64 MiB."""
    folder.mkdir()
    for number in range(2_800):
        (folder / str(number)).symlink_to("\x01" * 4_000)


@pytest.mark.usefixtures("in_memory")
def test_an_upgrade_whose_manifest_would_be_too_large_is_refused_before_any_change(node):
    fill_with_long_targets(node.path("/payload"))
    node.install([plugin("demo")])
    before = node.tree()
    node.checked = False  # For speed.
    node.install([{"path": "${hostCNIBinDir}", "from": str(node.path("/payload"))}], code=2)
    assert node.tree() == before


@pytest.mark.usefixtures("in_memory")
@pytest.mark.parametrize("record", ["manifest", "set-aside"])
def test_matches_are_recorded_only_if_the_record_can_be_read_back(node, record):
    fill_with_long_targets(node.path(f"{NET}/demo.d"))
    names = node.listdir(f"{NET}/demo.d")
    recipe = node.recipe(generated=[pattern("demo.d/*")])
    node.checked = False  # For speed.
    words = ["install"] if record == "manifest" else ["uninstall", "demo", "--adopt", "--recipe"]
    node.run(*words, recipe, code=2)
    node.uninstall()
    restore_all(node)
    assert node.listdir(f"{NET}/demo.d") == names


# Go's JSON parser, which runtimes use, takes all of these.
ONLY_GO_READS = {
    "a lone high surrogate": r'"\ud83d"',
    "a lone low surrogate": r'"\udc00 and more"',
    "a surrogate in a key": r'{"\ud800": 1}',
    "deep lists": nested(70),
    "deep objects": '{"k": ' * 1000 + "1" + "}" * 1000,
}


@pytest.fixture
def healthy(node):
    node.write("/etc/containerd/config.toml", "version = 2")
    node.write(f"{BIN}/bridge", script("bridge"), 0o755)
    node.write(f"{NET}/50-next.conflist", conflist("bridge"))
    return node


@pytest.mark.parametrize("note", ONLY_GO_READS)
@pytest.mark.parametrize(
    ("name", "form"),
    [(LIST, listed), (SINGLE, single), ("90-last.conflist", listed)],
    ids=["list", "single", "last"],
)
def test_doctor_leaves_a_config_that_the_runtime_can_load(healthy, name, form, note):
    healthy.write(f"{NET}/{name}", form(ONLY_GO_READS[note]))
    stamps = healthy.stamps()
    assert "stale" not in healthy.run("doctor", code=(0, 3)).verdicts(f"{NET}/{name}")
    healthy.run("doctor", "--fix", code=(0, 3))
    assert healthy.stamps() == stamps


@pytest.mark.parametrize("note", ONLY_GO_READS)
def test_doctor_leaves_a_cache_file_that_the_runtime_can_load(healthy, note):
    cached = base64.b64encode(conflist("bridge").encode()).decode()
    text = f'{{"kind": "cniCacheV1", "config": "{cached}", "capabilityArgs": {{"k": {ONLY_GO_READS[note]}}}}}'
    healthy.write("/var/lib/cni/results/site-0123-eth0", text)
    stamps = healthy.stamps()
    healthy.run("doctor", "--fix", code=(0, 3))
    assert healthy.stamps() == stamps


@pytest.mark.parametrize("note", ONLY_GO_READS)
def test_a_config_that_only_the_runtime_can_load_holds_its_plugin(node, note):
    node.install([plugin("bridge")])
    node.write(f"{NET}/{LIST}", listed(ONLY_GO_READS[note]))
    node.uninstall(code=3)
    assert node.listdir(BIN) == ["bridge"]


@pytest.mark.parametrize("note", [r'"\ud80"', r'"\x41"', "[1,]", "01"])
def test_doctor_still_knows_that_a_config_is_broken_if_no_parser_takes_it(healthy, note):
    healthy.write(f"{NET}/{LIST}", listed(note))
    assert healthy.run("doctor", code=3).verdicts(f"{NET}/{LIST}") == ["stale"]
