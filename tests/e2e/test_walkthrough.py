"""The manual's Helm commands, on the lab, with the binary under test and a stand-in for Multus."""

import shutil

import pytest
from support.lab import eventually
from support.manual import block
from support.node import BINARY, NET, PROJECT, STATE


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
    yield lambda lines: lab.lab("run", "bash", "-ec", lines).stdout
    assert [lab.cni_dirs(node) for node in lab.nodes] == before
    for node in lab.nodes:
        shutil.rmtree(lab.path(node, STATE))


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


def test_the_reference_plugins(shell):
    """tests/dist has the lines before this one, which push the image."""
    shell(block("charts.md", "sh", "helm install").splitlines()[-1] + " --wait")
    shell("helm uninstall plugins -n kube-system")
