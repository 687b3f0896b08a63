"""What a recipe knowingly does not remove, and says so."""

import pytest
from support.node import BIN, DEMO, NET, STATE, conflist, container

LEAVES = ["Its logs in /var/log/demo stay.", 'So does "${this}": 100%.']
CACHE = "/var/lib/cni/multus"


def test_an_uninstall_prints_what_the_installed_recipe_leaves(node):
    node.install(DEMO, leaves=["An earlier version's sentence."])
    assert "leaves" not in node.install(DEMO, leaves=LEAVES)
    assert node.uninstall("demo", "--dry-run")["leaves"] == LEAVES
    done = node.text("uninstall", "demo")
    assert done.returncode == 0
    assert f"What the recipe does not remove:\n  - {LEAVES[0]}\n  - {LEAVES[1]}\n" in done.stdout
    assert not node.exists(STATE)
    assert "leaves" not in node.uninstall()


def test_the_run_that_finishes_a_held_adoption_prints_them_too(node):
    node.write(f"{BIN}/demo", "")
    caller = node.write(f"{NET}/10-site.conflist", conflist("demo"))
    recipe = node.recipe(generated=[{"path": "${hostCNIBinDir}/demo"}], leaves=LEAVES)
    assert node.uninstall("demo", "--adopt", "--recipe", recipe, code=3)["leaves"] == LEAVES
    caller.unlink()
    assert node.uninstall()["leaves"] == LEAVES


@pytest.mark.parametrize(
    "leaves", ["Not a list.", [{"Its logs": "they stay"}], [""], [None], ["Twice.", "Twice."]]
)
def test_anything_but_a_list_of_sentences_is_refused(node, leaves):
    node.checked = False
    assert "line " in node.install(leaves=leaves, code=2).error


@pytest.mark.parametrize("read_only_parent", [False, True])
def test_a_pod_that_does_not_mount_a_built_ins_path_leaves_it_and_says_so(node, read_only_parent):
    node.write(f"{CACHE}/sandbox", "[]")
    pod = container(node, {BIN: BIN} | ({"/var/lib/cni": "/var/lib/cni"} if read_only_parent else {}))
    if read_only_parent:
        pod.make_read_only("/var/lib/cni")
    pod.run("install", "multus")
    pod.run("status")
    node.write(f"{BIN}/multus", "")
    assert CACHE in pod.uninstall("multus")["leaves"][0]
    assert CACHE in pod.uninstall("multus", "--adopt")["leaves"][0]
    assert (node.listdir(BIN), node.listdir(CACHE), node.listdir(f"{STATE}/")) == ([], ["sandbox"], [])


def test_a_pod_that_mounts_a_built_ins_directory_empties_it(node):
    node.write(f"{CACHE}/sandbox", "[]")
    report = container(node, {BIN: BIN, CACHE: CACHE}).uninstall("multus", "--adopt")
    assert report.verdicts(f"{CACHE}/sandbox") == ["set-aside"]
    assert f"the empty directory {CACHE}" in report["leaves"][0]


def test_a_host_whose_state_has_a_disk_of_its_own_is_not_taken_for_a_pod(node):
    node.write("/etc/passwd", "")
    node.write(f"{CACHE}/sandbox", "[]")
    node.path(STATE).mkdir(parents=True)
    node.mount(STATE, "-t", "tmpfs", "tmpfs")
    node.uninstall("multus", "--adopt")
    assert not node.exists(CACHE)
