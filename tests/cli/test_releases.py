"""Two releases on one node: the released 0.1.0, which scripts/released builds, and this one.

Vendors embed their own copy of hosthook, so each release has to cope with what the other has written.
"""

import os

import pytest
import yaml
from support.node import (
    BIN,
    BINARY,
    NET,
    PROJECT,
    STATE,
    config,
    conflist,
    pattern,
    plugin,
    released_binary,
    script,
)
from support.runtime import bind
from support.set_aside import ids, recoverable, restore_all

SITE, LIST = f"{NET}/10-site.conf", f"{NET}/10-site.conflist"
SITE_TEXT = '{"cniVersion": "1.0.0", "name": "site", "type": "bridge"}'
RENAMED, CALLER = f"{NET}/30-spare.conflist", f"{NET}/90-caller.conflist"
OLDER, SOCKET = f"{NET}/demo.d/older", "/var/lib/kubelet/plugins_registry/demo.sock"
EVERY_KIND = {
    "files": [
        plugin("demo"),
        plugin("displacing"),
        plugin("bridge", "bridge"),
        {"path": "${hostCNIBinDir}/ipam", "symlink": "demo"},
        config("own.d/settings", "ours"),
    ],
    "chain": [{"type": "demo"}],
    "generated": [pattern("demo.d/*")],
    "renames": [{"suffix": ".off"}],
    "sockets": [{"path": "${kubeletDir}/plugins_registry/demo*.sock"}],
    "network": {"links": ["demo#"], "chains": ["DEMO-*"]},
}
RELEASES = ["released", "current"]
either_way = pytest.mark.parametrize(("first", "second"), [RELEASES, RELEASES[::-1]])


@pytest.fixture
def use(node):
    """`use(RELEASE)` chooses the binary for the commands that follow."""
    released = released_binary()

    def choose(release):
        node.binary = {"released": released, "current": BINARY}[release]

    return choose


@pytest.fixture(autouse=True)
def furnished(node):
    node.write(f"{BIN}/bridge", script("bridge"), 0o755)
    os.setxattr(node.write(f"{BIN}/displacing", "the original", 0o750), "trusted.note", b"theirs")
    node.write(SITE, SITE_TEXT)
    node.write(RENAMED, conflist("bridge", name="spare"))
    node.write(OLDER, "older")
    node.path(SOCKET).parent.mkdir(parents=True)


def run_the_product(net):
    net.node.write(f"{NET}/demo.d/token", "the product's")
    net.node.rename(RENAMED, f"{RENAMED}.off")
    bind(net.node.path(SOCKET)).close()
    net.add_links("bridge", "demo1")
    net.add_rules("iptables-nft", "nat", "-N DEMO-1")


def install_every_kind(net, **changes):
    return net.hosthook("install", net.node.recipe(**EVERY_KIND | changes))


def discard_all(node):
    """Undoing a rename sets the renamed file aside."""
    for identifier in ids(node):
        node.run("restore", identifier, "--discard")


@either_way
def test_one_release_reads_and_undoes_every_kind_of_record_of_the_other(net, use, first, second):
    node = net.node
    before = node.tree(), net.state()
    use(first)
    install_every_kind(net)
    run_the_product(net)
    status = net.hosthook("status")
    use(second)
    assert {(each["path"], each["verdict"]) for each in net.hosthook("status").lines()} == {
        (each["path"], each["verdict"]) for each in status.lines()
    }
    net.hosthook("doctor", "--only", "installations")
    net.hosthook("uninstall", "demo")
    discard_all(node)
    assert (node.tree(), net.state()) == before


@either_way
def test_one_release_finishes_the_held_uninstall_of_the_other(net, use, first, second):
    node = net.node
    before = node.tree(), net.state()
    use(first)
    install_every_kind(net)
    run_the_product(net)
    node.write(CALLER, conflist({"type": "demo", "kubeconfig": "demo.d/token"}))
    net.hosthook("uninstall", "demo", code=3)
    use(second)
    assert net.hosthook("status", code=3)["installations"][0]["phase"] == "uninstalling"
    net.hosthook("uninstall", "demo", code=3)
    node.path(CALLER).unlink()
    net.hosthook("uninstall", "demo")
    discard_all(node)
    assert (node.tree(), net.state()) == before


@pytest.mark.parametrize("last", RELEASES)
@either_way
def test_one_release_upgrades_the_installation_of_the_other(net, use, first, second, last):
    """The released binary rewrites the manifest without the keys that it does not know."""
    node = net.node
    before = node.tree(), net.state()
    use(first)
    install_every_kind(net)
    run_the_product(net)
    use(second)
    install_every_kind(net, files=[plugin("demo", script("demo v2")), plugin("displacing", "v2")])
    use(last)
    net.hosthook("status")
    net.hosthook("uninstall", "demo")
    discard_all(node)
    assert (node.tree(), net.state()) == before


@pytest.mark.parametrize("adopter", ["install", "uninstall", "doctor"])
@either_way
def test_one_release_restores_what_the_other_set_aside(node, use, first, second, adopter):
    node.write("/etc/containerd/config.toml", "version = 2")
    node.path(SITE).unlink()
    node.write(LIST, conflist("bridge", "gone"))
    node.path(f"{NET}/demo.d/link").symlink_to("older")
    before = node.tree()
    keys = {"files": [plugin("displacing")], "generated": [pattern("demo.d/*")]}
    use(first)
    if adopter == "install":
        node.run("install", node.recipe(**keys), "--adopt")
        use(second)
        node.uninstall()
    elif adopter == "uninstall":
        node.uninstall("demo", "--adopt", "--recipe", node.recipe(**keys, chain=[{"type": "gone"}]))
    else:
        node.run("doctor", "--fix")
    assert node.tree_without_state() != before
    use(second)
    restore_all(node)
    assert node.tree() == before


@either_way
def test_one_release_removes_the_package_of_the_other_with_its_copy_of_the_binary(node, use, first, second):
    before = node.tree()
    use(first)
    node.run("hook", "snap", "install", "--name=demo", "--recipe", node.recipe(files=[plugin("displacing")]))
    assert node.exists(f"{STATE}/hosthook")
    use(second)
    node.run("hook", "snap", "remove", "--name=demo", "--package=another")
    assert node.read(f"{BIN}/displacing") == script("displacing v1")
    node.run("hook", "snap", "remove", "--name=demo")
    assert node.tree() == before


@pytest.mark.parametrize("as_packages", [False, True], ids=["by hand", "packages"])
@pytest.mark.parametrize("leaving", [RELEASES, RELEASES[::-1]], ids=" leaves before ".join)
@either_way
def test_two_releases_share_a_node_and_leave_in_either_order(net, use, first, second, leaving, as_packages):
    """Each has an installation named after it. They share a path, a config, a pattern and a link."""
    node = net.node
    before = node.tree(), net.state()
    for name in (first, second):
        recipe = node.recipe(
            name,
            files=[plugin(name), plugin("displacing", name), config(f"shared.d/{name}", name)],
            chain=[{"type": name}],
            generated=[pattern("demo.d/*")],
            network={"links": ["demo#"]},
        )
        use(name)
        net.hosthook(
            *(["hook", "snap", "install", "--recipe"] if as_packages else ["install"]), recipe, "--name", name
        )
    node.write(f"{NET}/demo.d/token", "the product's")
    net.add_links("bridge", "demo1")
    for name in RELEASES:
        use(name)
        assert len(net.hosthook("status")["installations"]) == 2

    def leave(name):
        use(name)
        net.hosthook(
            *(["hook", "snap", "remove", "--strict", "--name"] if as_packages else ["uninstall"]), name
        )

    leave(leaving[0])
    assert (node.read(f"{BIN}/displacing"), node.types(LIST)) == (leaving[1], ["bridge", leaving[1]])
    assert (node.exists(f"{NET}/demo.d/token"), "demo1" in net.links()) == (True, True)
    leave(leaving[1])
    assert (node.tree(), net.state()) == before


def test_the_released_binary_reads_a_node_that_this_one_has_long_been_on(net, use):
    """Older links, dropped and retracted claims, a changed file, a restored one, and a held rename."""
    node = net.node
    net.add_links("bridge", "demo0")
    node.write(f"{NET}/demo.d/restored", "restored")
    earlier = node.uninstall(
        "old", "--adopt", "--recipe", node.recipe("old", generated=[pattern("*/restored")])
    )
    install_every_kind(net)
    node.run("restore", earlier["setAsideId"])
    run_the_product(net)
    node.edit(f"{BIN}/demo", "corrupt")
    install_every_kind(net, network={"links": ["other0"], "retract": {"chains": ["DEMO-*"]}})
    node.write(f"{NET}/10-site.conflist", "")
    net.hosthook("uninstall", "demo", code=3)

    use("released")
    assert [each["name"] for each in net.hosthook("status", code=3)["installations"]] == ["demo"]
    assert ids(node)
    node.install([plugin("vendor")], name="vendor")
    node.uninstall("vendor", code=(0, 3))


@pytest.mark.parametrize("writers", [["released"], ["current", "released"]], ids=" then ".join)
@pytest.mark.parametrize("reinstall", [False, True])
def test_rule_13_holds_for_a_manifest_that_the_released_binary_wrote_last(node, use, writers, reinstall):
    node.write("/etc/elsewhere", "older, and outside the pattern")
    generated = [pattern("demo.d/*")]
    for release in writers:
        use(release)
        node.install([plugin("demo", release)], generated=generated)
    node.rename(OLDER, f"{OLDER}.1")
    node.write(OLDER, "the product's")
    node.rename("/etc/elsewhere", f"{NET}/demo.d/moved")
    node.write(f"{NET}/demo.d/token", "the product's token")
    use("current")
    if reinstall:
        node.install([plugin("demo")], generated=generated, code=(0, 3))
    node.uninstall(code=(0, 3))
    assert not node.exists(f"{NET}/demo.d/token")
    assert {"older", "older, and outside the pattern"} <= recoverable(node)


def test_an_older_link_is_still_known_after_the_released_binary_has_rewritten_the_manifest(net, use):
    net.add_links("bridge", "demo0")
    before = net.node.tree(), net.state()
    install_every_kind(net)
    use("released")
    install_every_kind(net, files=[plugin("demo", "demo v2")])
    assert "olderNetwork" not in net.node.manifest()
    use("current")
    net.hosthook("uninstall", "demo")
    assert (net.node.tree(), net.state()) == before


def test_the_list_of_older_links_that_the_released_binary_leaves_goes_with_the_next_run(net, use):
    net.add_links("bridge", "demo0")
    install_every_kind(net)
    use("released")
    net.hosthook("uninstall", "demo")
    use("current")
    net.hosthook("uninstall", "demo")
    assert not net.node.exists(STATE)


@pytest.mark.parametrize("product", sorted(path.stem for path in (PROJECT / "manifests/recipes").iterdir()))
def test_a_released_worker_reads_each_built_in_recipe_once_its_newer_keys_are_cut_off(node, use, product):
    recipe = yaml.safe_load((PROJECT / f"manifests/recipes/{product}.yaml").read_text())
    recipe.get("network", {}).pop("annotations", None)
    node.env["RECIPE"] = yaml.safe_dump({key: recipe[key] for key in recipe.keys() - {"leaves", "needs"}})
    use("released")
    node.uninstall(product, "--adopt", "--recipe=env:RECIPE", code=(0, 3))
