"""The manual's Helm and kubectl commands, on the lab, with a stand-in for Multus."""

import json
import shutil

import pytest
from support.lab import eventually
from support.manual import block, following, section
from support.node import BINARY, NET, PROJECT, STATE

REMOVAL = "remove-an-add-on.md"


@pytest.fixture
def shell(lab, tmp_path, monkeypatch):
    """Runs lines in a directory that has what the pages take for granted, and checks the nodes afterwards."""
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/build").symlink_to("/bin/true")
    for path in ("scripts/packaging", "scripts/lib.sh", "charts", "CMakeLists.txt", "LICENSE"):
        (tmp_path / path).symlink_to(PROJECT / path)
    (tmp_path / "build").symlink_to(BINARY.parent)
    shutil.copytree(PROJECT / "examples/charts/stand-in", tmp_path / "multus-cni")
    monkeypatch.chdir(tmp_path)
    for name in ("DATA", "CACHE", "CONFIG"):
        monkeypatch.setenv(f"HELM_{name}_HOME", str(tmp_path / "helm"))
    before = [lab.cni_dirs(node) for node in lab.nodes]

    def run(lines):
        done = lab.shell(lines, tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    yield run
    assert [lab.cni_dirs(node) for node in lab.nodes] == before
    for node in lab.nodes:
        shutil.rmtree(lab.path(node, STATE))


@pytest.fixture
def kustomization(shell, tmp_path):
    """The stand-in as a kustomization, in the folder `multus`."""
    (tmp_path / "multus").mkdir()
    (tmp_path / "multus/multus.yaml").write_text(shell("helm template kube ./multus-cni").stdout)
    (tmp_path / "multus/kustomization.yaml").write_text("{namespace: kube-system, resources: [multus.yaml]}")


def await_multus(lab):
    for node in lab.nodes:
        eventually(lab.path(node, f"{NET}/00-multus.conf").exists, "the product's config")


def test_the_plugin(lab, shell):
    install, uninstall = block("inject.md", "sh", "helm plugin install").rstrip().rsplit("\n", 1)
    shell(install)
    await_multus(lab)
    shell(uninstall)


def test_the_wrapper(lab, shell, tmp_path):
    (tmp_path / "wrapper").mkdir()
    chart = (PROJECT / "examples/charts/wrapper/Chart.yaml").read_text()
    chart = chart.replace("../stand-in", "../multus-cni").replace("../../../charts", "../charts")
    (tmp_path / "wrapper/Chart.yaml").write_text(chart)
    values = block("inject.md", "yaml", "adopt: true")
    (tmp_path / "wrapper/values.yaml").write_text(values[values.index("hosthook:") :])  # The lab is no k3s.
    shell(block("inject.md", "sh", "helm dependency update"))
    await_multus(lab)
    shell("helm uninstall multus -n kube-system")


def test_a_chart_with_the_includes_is_installed_checked_and_uninstalled(shell):
    """tests/dist has the lines of charts.md that push its image."""
    with following(section("ship-an-add-on.md", "In a chart"), shell) as reader:
        command = block("charts.md", "sh", "helm install plugins").splitlines()[-1]
        assert reader.left[0][0].replace(" --wait", "") == command
        reader.type("helm install")
        reader.type("cluster status")
    with following(section(REMOVAL, "With Helm"), shell) as reader:
        reader.type("helm uninstall")


@pytest.mark.usefixtures("kustomization")
def test_a_kustomization_is_removed_by_hand(lab, shell):
    shell("kubectl apply -k multus")
    await_multus(lab)
    with following(section(REMOVAL, "With kubectl or kustomize"), shell) as reader:
        reader.type("--dry-run")
        reader.type("cluster uninstall")
        reader.type("kubectl delete -k")


@pytest.mark.usefixtures("kustomization")
def test_the_janitor_cleans_up_after_a_kustomization(lab, shell, tmp_path):
    paths = ["${hostCNIBinDir}/multus", "${hostCNINetDir}/00-multus.conf*", "${hostCNINetDir}/multus.d/*"]
    recipe = {"apiVersion": "hosthook/v1", "generated": [{"path": path} for path in paths]}
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    (tmp_path / "my-add-on").symlink_to("multus")
    shell(block(f"guides/{REMOVAL}", "sh", "hosthook inject"))
    with following(section(REMOVAL, "Every time, with the janitor"), shell) as reader:
        reader.type("helm install")
        await_multus(lab)
        shell("kubectl -n kube-system rollout status daemonset/kube-multus-cni --timeout=90s")
        eventually(lambda: "multus-cni" in shell(reader.left[0][0]).stdout, "the janitor to see the add-on")
        reader.type("logs")
        reader.type("kubectl delete -k")
        eventually(lambda: not any(any(lab.path(node, STATE).iterdir()) for node in lab.nodes), "clean nodes")
        eventually(lambda: "Cleaned" in shell(reader.left[0][0]).stdout, "the janitor's Event")
        reader.type("get events")
    shell("helm uninstall janitor -n kube-system --cascade foreground --wait")
