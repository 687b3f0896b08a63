import os
import re
import shutil
import subprocess

import pytest
from support.dist import output, package
from support.lab import eventually
from support.node import PROJECT, Node


@pytest.fixture(scope="session", autouse=True)
def private_image_cache():
    """skopeo and buildah remember there what they have copied."""
    os.makedirs("/var/lib/containers", exist_ok=True)
    output("mount", "-t", "tmpfs", "tmpfs", "/var/lib/containers")


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    out = package(tmp_path_factory.mktemp("dist"))
    yield out
    shutil.rmtree(out)


@pytest.fixture
def node(tmp_path):
    yield Node(tmp_path)
    shutil.rmtree(tmp_path)


@pytest.fixture
def registry(tmp_path_factory):
    """The address of Debian's docker-registry, on loopback."""
    home = tmp_path_factory.mktemp("registry")
    log, config = home / "log", home / "config.yml"
    config.write_text(
        f"version: 0.1\nhttp: {{addr: '127.0.0.1:0'}}\nstorage: {{filesystem: {{rootdirectory: '{home}'}}}}\n"
    )
    with log.open("w") as file:
        program = PROJECT / "build/registry/usr/bin/docker-registry"
        server = subprocess.Popen([program, "serve", config], stdout=file, stderr=file)
    try:
        eventually(lambda: "listening on" in log.read_text(), "the registry")
        yield re.search(r"listening on ([\d.:]+)", log.read_text())[1]
    finally:
        server.kill()
        server.wait()
        shutil.rmtree(home)
