"""`scripts/package push`, against a real registry and a real Helm."""

import os
import re
import socket
import subprocess

from support.dist import VERSION, does_its_main_job, files_below, output, package, unpack_image
from support.node import PROJECT


def images_named(dist):
    helm = f"{os.environ['HOSTHOOK_TOOLS']}/helm3/bin/helm"
    template = [helm, "template", "demo", "--kube-version=1.34.0"]
    text = output(*template, dist / f"charts/cni-plugins-{VERSION}.tgz")
    text += output(*template, dist / f"charts/hosthook-{VERSION}.tgz", "--set=recipe=multus,adopt=true")
    text += "".join(file.read_text() for file in dist.glob("kubernetes/*.yaml"))
    return set(re.findall(r"""image(?:=|: )["']?([^\s"',\]]+)""", text))


def test_unpushed_charts_name_the_images_as_ctr_imports_them(dist):
    assert images_named(dist) == {f"localhost/{name}:{VERSION}" for name in ("hosthook", "cni-plugins")}


def test_the_charts_and_yaml_name_what_was_pushed(registry, node):
    out = package(node.home / "out", "push", f"{registry}/team/")
    ours, plugins = (f"{registry}/team/{name}:{VERSION}" for name in ("hosthook", "cni-plugins"))
    assert images_named(out) == {ours, plugins}
    assert files_below(out / "kubernetes") == files_below(PROJECT / "manifests/kubernetes")

    unpack_image(f"docker://{ours}", node.path("/ours"))
    unpack_image(f"docker://{plugins}", node.path("/plugins"))
    assert node.exists("/plugins/usr/share/doc/cni-plugins/NOTICES")
    does_its_main_job(node, "/ours/hosthook", plugins=node.path("/plugins/plugins"))


def test_a_failed_push_writes_no_chart(node):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        command = [PROJECT / "scripts/package", "--out", node.home / "out", "push", address]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"cannot push to {address}" in done.stderr
    assert not (node.home / "out/charts").exists()
