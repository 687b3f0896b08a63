"""Taking over from a product's earlier installer, and leaving again without the files."""

import pytest
from support.faults import changing_calls, interrupt
from support.node import BIN, DEMO, NET, STATE, Node, config, conflist, plugin, script
from support.set_aside import ids, recoverable, restore_all
from support.watching import CREDENTIAL, KUBECONFIG, set_token, soon, watching

CONFIG, BINARY, SITE = f"{NET}/05-demo.conflist", f"{BIN}/demo", f"{NET}/10-site.conflist"
OLD = conflist({"type": "demo", "old": True}, name="demo")


def furnish(node):
    node.write(f"{BIN}/bridge", script("the node's own"), 0o755)
    node.write(SITE, conflist("bridge", name="site"))
    return node.tree()


def copy_as_the_old_installer_did(node, name="05-demo.conflist", text=OLD):
    node.write(BINARY, script("an old demo"), 0o755)
    node.write(f"{NET}/{name}", text)
    return node.tree()


OLD_CONFIGS = {
    "at our path": ("05-demo.conflist", OLD),
    "with our very bytes": ("05-demo.conflist", DEMO[1]["content"]),
    "for another network": ("05-demo.conflist", conflist("demo", name="pods")),
    "under an earlier name": ("00-cni.conflist", OLD),
    "under a later name": ("99-cni.conflist", OLD),
    "as a single plugin": ("05-demo.conf", '{"cniVersion": "1.0.0", "name": "demo", "type": "demo"}'),
    "named after the product": ("01-demo.conflist", conflist("demo", name="pods")),
}


@pytest.mark.parametrize("old", OLD_CONFIGS)
def test_an_earlier_installers_config_and_plugin_do_not_come_back(node, old):
    clean = furnish(node)
    before = copy_as_the_old_installer_did(node, *OLD_CONFIGS[old])
    files = [*DEMO, plugin("bridge")]
    planned = node.install(files, "--dry-run")
    report = node.install(files)
    assert report["paths"] == planned["paths"]
    assert "set-aside" in report.verdicts(f"{NET}/{OLD_CONFIGS[old][0]}")
    assert node.listdir(NET) == ["05-demo.conflist", "10-site.conflist"]
    assert "setAsideId" not in node.install(files)
    node.run("status")
    node.uninstall()
    assert node.tree_without_state() == clean
    restore_all(node)
    assert node.tree() == before


@pytest.mark.parametrize("name", ["05-demo.conflist", "00-cni.conflist"])
def test_restore_undoes_it_at_once(node, name):
    before = copy_as_the_old_installer_did(node, name)
    node.run("restore", node.install(DEMO)["setAsideId"])
    assert {path: node.tree()[path] for path in before} == before


def test_a_config_that_was_restored_beside_ours_stays(node):
    copy_as_the_old_installer_did(node, "99-cni.conflist")
    node.run("restore", node.install(DEMO)["setAsideId"])
    node.install(DEMO)
    assert node.read(f"{NET}/99-cni.conflist") == OLD


def test_the_old_credential_goes_but_a_plugin_that_the_old_config_did_not_call_returns(node):
    node.write(f"{BIN}/flannel", "the distribution's")
    node.write(KUBECONFIG, "an expired token")
    copy_as_the_old_installer_did(node, text=conflist({"type": "demo", "kubeconfig": KUBECONFIG}))
    set_token(node, "A")
    node.install([*DEMO, plugin("flannel"), *CREDENTIAL])
    node.uninstall()
    assert node.texts() == {f"{BIN}/flannel"[1:]: "the distribution's"}


@pytest.mark.parametrize(
    ("name", "main", "network", "old_name"),
    [
        ("flannel", "flannel", "cbr0", "10-flannel.conflist"),
        ("kube-router", "bridge", "mynet", "10-kuberouter.conflist"),
        ("kindnet", "ptp", "kindnet", "10-kindnet.conflist"),
    ],
)
def test_a_product_with_no_plugin_of_its_own_is_known_by_its_name_and_network(
    node, name, main, network, old_name
):
    node.write(f"{BIN}/{main}", script(main), 0o755)
    clean = node.tree()
    node.write(f"{NET}/{old_name}", conflist({"type": main, "old": True}, name=network))
    node.install([config(f"10-{name.replace('-', '')}.conflist", conflist(main, name=network))], name=name)
    node.uninstall(name)
    assert node.tree_without_state() == clean


OTHERS = {
    "another network at our path": ("05-demo.conflist", conflist("bridge", name="demo"), DEMO),
    "a second network on our plugin": ("90-storage.conflist", conflist("demo", name="storage"), DEMO),
    "a config that chains our plugin": ("90-site.conflist", conflist("bridge", "demo", name="demo"), DEMO),
    "the node's network at our path, with our plugin chained": (
        "05-demo.conflist",
        conflist("bridge", "demo", name="site"),
        DEMO,
    ),
    "the node's network at our path, with our plugin for addresses": (
        "05-demo.conflist",
        conflist({"type": "bridge", "ipam": {"type": "demo"}}, name="site"),
        DEMO,
    ),
    "a network with our name, on a reference plugin": (
        "90-demo.conflist",
        conflist("macvlan", name="demo"),
        [config("20-demo.conflist", conflist({"type": "macvlan", "mtu": 1400}, name="demo"))],
    ),
    "a config for a recipe that has none": ("05-demo.conflist", OLD, DEMO[:1]),
    "a config where ours gives way": ("05-demo.conflist", OLD, [DEMO[0], DEMO[1] | {"ifAbsent": True}]),
    "the node's network, which we only tune": (
        "10-site.conflist",
        conflist("bridge", name="site"),
        [config("10-site.conflist", conflist({"type": "bridge", "mtu": 1400}, name="site"))],
    ),
}


@pytest.mark.parametrize("other", OTHERS)
def test_an_admins_own_config_and_its_plugin_are_given_back(node, other):
    name, text, files = OTHERS[other]
    before = copy_as_the_old_installer_did(node, name, text)
    node.install(files)
    node.uninstall()
    assert node.tree() == before


def test_a_doubtful_config_stays_and_the_warning_says_how_to_adopt_it(node):
    copy_as_the_old_installer_did(node, "90-pods.conflist", conflist("demo", name="pods"))
    assert "list it under 'generated' and install with --adopt" in "".join(node.install(DEMO)["warnings"])
    node.install(DEMO, "--adopt", generated=[{"path": "${hostCNINetDir}/90-pods.conflist"}])
    node.uninstall()
    assert node.listdir(NET) == []


def test_an_old_config_that_is_found_only_by_an_upgrade_is_named(node):
    node.install(DEMO)
    node.write(f"{NET}/06-demo.conflist", OLD)
    assert "06-demo.conflist looks like a config of demo" in "".join(node.install(DEMO)["warnings"])


def test_another_add_ons_entry_in_the_old_config_is_named(node):
    copy_as_the_old_installer_did(node, text=conflist("demo", "portmap", "istio-cni", name="demo"))
    [warning] = [each for each in node.install(DEMO)["warnings"] if "the earlier" in each]
    assert "called istio-cni" in warning


def test_another_installations_config_is_not_an_earlier_copy(node):
    node.install([config("20-demo.conflist", OLD)], name="other")
    node.install(DEMO)
    assert (node.read(f"{NET}/20-demo.conflist"), ids(node)) == (OLD, [])


def test_an_old_config_that_was_taken_for_an_original_is_set_aside_by_an_upgrade(node):
    node.write(CONFIG, old := conflist("demo", name="pods"))
    node.write(BINARY, script("an old demo"), 0o755)
    assert node.install(DEMO[1:]).verdicts(CONFIG) == ["displaced"]
    assert "set-aside" in node.install(DEMO).verdicts(CONFIG)
    node.uninstall()
    assert node.listdir(NET) == []
    assert old in recoverable(node)


def test_the_node_keeps_a_config_while_ours_waits_for_its_agent(node):
    copy_as_the_old_installer_did(node, "00-cni.conflist")
    files = [DEMO[0], DEMO[1] | {"when": {"file": "/run/ready"}}]
    node.install(files, code=3)
    with watching(node, files=files):
        assert node.listdir(NET) == ["00-cni.conflist"]
        node.write("/run/ready", "")
        soon(lambda: node.listdir(NET) == ["05-demo.conflist"])
    node.uninstall()
    assert OLD in recoverable(node)


def test_a_kill_at_any_rename_loses_no_old_file_and_brings_none_back(node):
    def prepare(each):
        copy_as_the_old_installer_did(each)
        each.write(f"{NET}/00-cni.conflist", conflist("demo", name="demo"), 0o600)
        return ["install", each.recipe(files=DEMO)], set(each.texts().values())

    command, _ = prepare(node)
    calls = [call for call in changing_calls(node, command) if call[0].startswith(("rename", "unlink"))]
    assert len(calls) > 5
    for number, call in enumerate(calls):
        killed = Node(node.home / str(number), checked=False)
        command, old = prepare(killed)
        interrupt(killed, command, call, "KILL")
        killed.run(*command)
        killed.uninstall()
        assert killed.texts() == {}, call
        assert old <= recoverable(killed), call


def test_removing_the_manifest_keeps_the_files_for_good(node):
    furnish(node)
    node.install([*DEMO, plugin("bridge"), plugin("mesh")], chain=[{"type": "mesh"}])
    installed = node.tree_without_state()
    node.path(f"{STATE}/manifests/demo.json").unlink()
    assert node.run("status")["installations"] == []
    node.uninstall()
    assert node.tree_without_state() == installed
    [backup] = node.listdir(f"{STATE}/backups")
    assert node.read(f"{STATE}/backups/{backup}") == script("the node's own")
