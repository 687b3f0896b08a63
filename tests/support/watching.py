"""Running `install --watch`, and changing what it follows."""

import contextlib
import shutil
import signal
import subprocess
import time
from pathlib import Path

import yaml

from support.lab import eventually
from support.node import NET, cannot_run

KUBECONFIG = f"{NET}/demo.d/kubeconfig"
CREDENTIAL = [{"path": "${hostCNINetDir}/demo.d/kubeconfig", "kubeconfig": True}]


@contextlib.contextmanager
def watching(node, *flags, name="demo", **recipe):
    """Yields the process and its log, once it has installed. It must end cleanly on SIGTERM."""
    log = node.home / f"{name}.log"
    with log.open("w") as file:
        command = node.command("install", node.recipe(name, **recipe), "--watch", *flags)
        process = subprocess.Popen(command, stdout=file, stderr=file, env=node.environment())
    try:
        eventually(lambda: f"install {name}:" in log.read_text(), "the install", 10)
        yield process, log
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=5) == 0
    finally:
        process.kill()


def soon(condition):
    eventually(condition, "the watcher", 10)


def wait_until_idle(process, seconds=0.6):
    """Returns once the watcher has slept for longer than its first pause, and so has nothing left to do."""
    status = Path(f"/proc/{process.pid}/status")

    def asleep():
        before = status.read_text()
        time.sleep(seconds)
        return "(sleeping)" in before and status.read_text() == before  # It counts context switches.

    soon(asleep)


@contextlib.contextmanager
def immutable(path):
    if subprocess.run(["chattr", "+i", path]).returncode:
        cannot_run("files cannot be made immutable here")
    try:
        yield
    finally:
        subprocess.run(["chattr", "-i", path], check=True)


def project(volume, texts):
    """Fills or rotates a Secret's volume in the way that the kubelet does."""
    data = volume / "..data"
    old = data.resolve() if data.is_symlink() else None
    version = volume / f"..{time.time_ns()}"
    version.mkdir(parents=True)
    for name, text in texts.items():
        (version / name).write_text(text)
    (volume / "..data_tmp").symlink_to(version.name)
    (volume / "..data_tmp").replace(data)
    linked = {link.name for link in volume.iterdir() if not link.name.startswith("..")}
    for name in texts.keys() - linked:
        (volume / name).symlink_to(f"..data/{name}")
    for name in linked - texts.keys():
        (volume / name).unlink()
    if old:
        shutil.rmtree(old)


def set_token(node, token):
    account = node.home / "account"
    project(account, {"token": token, "ca.crt": "a certificate"})
    node.env = {"HOSTHOOK_SERVICE_ACCOUNT_DIR": str(account), "KUBERNETES_SERVICE_HOST": "fd00::1"}


def token_of(node):
    return yaml.safe_load(node.read(KUBECONFIG))["users"][0]["user"]["token"]
