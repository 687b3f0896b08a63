"""A chain entry waits until its plugin is there and can run."""

from pathlib import Path

import pytest
from support.node import BIN, NET, config, conflist, container, plugin, script
from support.watching import soon, watching

LIST, MESH = f"{NET}/10-net.conflist", f"{BIN}/mesh"
CHAIN = [{"type": "mesh"}]
UNRUNNABLE = {
    "absent": (lambda node: None, f"mesh is not in {BIN}"),
    "directory": (lambda node: node.path(MESH).mkdir(), "is not in"),
    "dangling symlink": (lambda node: node.path(MESH).symlink_to("nowhere"), "is not in"),
    "mode": (lambda node: node.write(MESH, script("mesh")), "is not executable"),
    "empty": (lambda node: node.write(MESH, "", 0o755), "is empty"),
    "half copied": (lambda node: node.write(MESH, Path("/bin/sh").read_bytes()[:9000], 0o755), "cut short"),
}


@pytest.fixture(autouse=True)
def furnished(node):
    node.write(LIST, conflist("bridge"))


@pytest.fixture
def two_bin_dirs(node):
    node.write(
        "/etc/containerd/config.toml",
        f'version = 3\n[plugins."io.containerd.cri.v1.runtime".cni]\nbin_dirs = ["{BIN}", "/second"]\n',
    )
    node.path("/second").mkdir()


@pytest.mark.parametrize("case", UNRUNNABLE)
def test_an_entry_waits_for_a_plugin_that_cannot_run(node, case):
    prepare, cause = UNRUNNABLE[case]
    prepare(node)
    before = node.tree()
    assert cause in node.install(chain=CHAIN, code=3).reason(LIST)
    assert cause in node.run("status", code=3).reason(LIST)
    assert node.tree()[LIST] == before[LIST]
    node.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([plugin("mesh", mode="0644")], "is not executable"),
        ([plugin("mesh", "plain text")], "neither a program nor a script"),
        ([{"path": MESH, "symlink": "nowhere"}], "is not in"),
        ([{"path": MESH, "symlink": "real"}, plugin("real", mode="0600")], "is not executable"),
    ],
)
def test_the_recipes_own_plugin_is_judged_before_it_is_placed(node, files, cause):
    node.write(MESH, script("an older one that could run"), 0o755)
    assert cause in node.install(files, chain=CHAIN, code=3).reason(LIST)
    assert node.types(LIST) == ["bridge"]


def test_a_plugin_on_a_noexec_mount_cannot_run(node):
    node.mount(BIN, "-t", "tmpfs", "-o", "noexec", "tmpfs")
    assert "noexec" in node.install([plugin("mesh")], chain=CHAIN, code=3).reason(LIST)


@pytest.mark.parametrize("target", ["real", "${hostCNIBinDir}/real"])
def test_an_upgrade_that_mends_the_plugin_behind_a_symlink_chains_it_at_once(node, target):
    link = {"path": MESH, "symlink": target}
    node.install([link, plugin("real", mode="0644")], chain=CHAIN, code=3)
    node.install([link, {"path": f"{BIN}/real", "from": "/bin/true"}], chain=CHAIN)
    assert node.types(LIST) == ["bridge", "mesh"]


def test_the_other_entries_do_not_wait_and_the_recipes_order_comes_about(node):
    recipe = {"files": [plugin("later")], "chain": [*CHAIN, {"type": "later"}]}
    node.install(**recipe, code=3)
    assert node.types(LIST) == ["bridge", "later"]
    node.write(MESH, script("mesh"), 0o755)
    node.install(**recipe)
    assert node.types(LIST) == ["bridge", "mesh", "later"]


def test_a_hook_does_not_hold_up_the_product_that_brings_the_plugin(node):
    assert node.install([], "--hook", chain=CHAIN)["outcome"] == "attention"


def test_an_entry_that_is_chained_stays_while_its_plugin_is_away(node):
    node.write(MESH, script("mesh"), 0o755)
    node.install(chain=CHAIN)
    node.path(MESH).unlink()
    assert "fails every pod" in node.install(chain=CHAIN, code=3).reason(LIST)
    assert "fails every pod" in node.run("status", code=3).reason(LIST)
    assert node.types(LIST) == ["bridge", "mesh"]


@pytest.mark.usefixtures("two_bin_dirs")
def test_the_first_file_in_the_runtimes_bin_dirs_counts(node):
    node.write("/second/mesh", script("mesh"), 0o755)
    node.write(MESH, "", 0o755)
    node.install(chain=CHAIN, code=3)
    node.path(MESH).unlink()
    node.install(chain=CHAIN)


@pytest.mark.usefixtures("two_bin_dirs")
@pytest.mark.parametrize("path", [MESH, "/second/mesh", "/elsewhere/mesh"])
def test_the_watcher_chains_the_entry_once_the_plugin_can_run(node, path):
    if path.startswith("/elsewhere"):
        node.path(MESH).symlink_to(path)
    node.write(path, script("mesh"))
    with watching(node, chain=CHAIN) as (_, log):
        soon(lambda: log.read_text().count("is not executable") >= 2)
        node.path(path).chmod(0o755)
        soon(lambda: "mesh" in node.read(LIST))


def test_a_pod_takes_a_symlink_that_leads_out_of_its_mounts_on_trust(node):
    node.path(MESH).symlink_to("/var/lib/rancher/k3s/data/current/bin/cni")
    container(node, {BIN: BIN}).install(chain=CHAIN)
    assert node.types(LIST) == ["bridge", "mesh"]


def test_a_crio_pod_that_sees_no_reference_plugin_takes_them_to_be_in_another_bin_dir(node):
    node.flags = ["--runtime", "cri-o"]
    node.install(chain=[{"type": "tuning"}, *CHAIN], code=3)
    assert node.types(LIST) == ["bridge", "tuning"]


@pytest.mark.parametrize("case", UNRUNNABLE)
def test_status_says_when_our_own_config_calls_a_plugin_that_cannot_run(node, case):
    prepare, cause = UNRUNNABLE[case]
    prepare(node)
    node.install([config("05-demo.conflist", conflist("mesh"))])
    assert cause in node.run("status", code=3).reason(f"{NET}/05-demo.conflist")
    node.install([config("20-unused.conflist", conflist("mesh"))])
    assert cause in "".join(node.run("status")["warnings"])


def test_status_finds_no_fault_in_a_plugin_of_an_unknown_format(node):
    node.install([plugin("mesh", "for binfmt_misc"), config("05-demo.conflist", conflist("mesh"))])
    node.run("status")
