"""The main job, by a container from the image, on a real node."""

import hashlib
import os
import shutil
import subprocess

from support.lab import eventually
from support.node import BIN, BINARY, NET, PROJECT, STATE

NODE = "node1"
ARCHIVE = PROJECT / "dist/images/hosthook.tar"


def run_container(lab, name, *arguments):
    """With only the mounts and capabilities that the manual asks for."""
    version = subprocess.check_output([BINARY, "--version"], text=True).split()[1]
    paths = {"bin": BIN, "net": NET, "state": STATE, "cache": "/var/lib/cni", "payload": "/opt/payload"}
    container = {
        "name": "hosthook",
        "image": f"localhost/hosthook:{version}",
        "args": [*arguments, "--root", "/host", "--runtime", "containerd"],
        "env": [{"name": "CNI_PLUGINS", "value": "/host/opt/payload/plugins"}],
        "securityContext": {
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"], "add": ["DAC_OVERRIDE", "FOWNER", "CHOWN"]},
        },
        "volumeMounts": [{"name": key, "mountPath": f"/host{path}"} for key, path in paths.items()],
    }
    volumes = [
        {"name": key, "hostPath": {"path": path, "type": "DirectoryOrCreate"}} for key, path in paths.items()
    ]
    lab.start_pod(
        name, NODE, hostNetwork=True, restartPolicy="Never", containers=[container], volumes=volumes
    )
    eventually(lambda: lab.get("pod", name)["status"]["phase"] in ("Succeeded", "Failed"), name)
    phase, log = lab.get("pod", name)["status"]["phase"], lab.kubectl("logs", name)
    lab.kubectl("delete", "pod", name)
    assert phase == "Succeeded", log
    return log


def test_a_container_installs_a_network_and_another_takes_it_back(lab):
    shutil.copytree(os.environ["CNI_PLUGINS"], lab.path(NODE, "/opt/payload/plugins"))
    shutil.copy(PROJECT / "examples/plugins.yaml", lab.path(NODE, "/opt/payload"))
    bridge = lab.path(NODE, f"{BIN}/bridge")  # The node's own differs from ours, so it is displaced.
    bridge.write_bytes(bridge.read_bytes() + b"the node's own build")
    os.chown(bridge, 0, 50)
    os.setxattr(bridge, "user.origin", b"node image")
    before = lab.cni_dirs(NODE)

    assert f"displaced  {BIN}/bridge" in run_container(
        lab, "install", "install", "/host/opt/payload/plugins.yaml"
    )
    lab.start_pod("on-ours", NODE)
    assert lab.address_of("on-ours").startswith("10.88.0.")
    lab.delete_pod("on-ours", NODE)

    assert f"The runtime will use {NET}/10-lab.conflist\n" in run_container(
        lab, "uninstall", "uninstall", "plugins"
    )
    assert lab.cni_dirs(NODE) == before
    assert os.listdir(lab.path(NODE, STATE)) == []
    lab.start_pod("on-theirs", NODE)
    assert lab.address_of("on-theirs").startswith("10.244.1.")
    lab.delete_pod("on-theirs", NODE)


def test_the_archive_is_reproducible():
    first = hashlib.sha256(ARCHIVE.read_bytes()).hexdigest()
    subprocess.run([PROJECT / "scripts/package", "images"], check=True, capture_output=True, umask=0o077)
    assert hashlib.sha256(ARCHIVE.read_bytes()).hexdigest() == first
