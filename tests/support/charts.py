"""Charts as the real Helm renders them, with no cluster."""

import os
import subprocess
from pathlib import Path

import yaml

from support.node import cannot_run

HELM = Path(os.environ.get("HOSTHOOK_TOOLS", "/var/tmp/hosthook-tools")) / "helm3/bin/helm"


def documents(*command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return [each for each in yaml.safe_load_all(done.stdout) if each]


def render(release, chart, *flags):
    if not HELM.exists():
        cannot_run("Helm was not found; scripts/test installs it")
    return documents(HELM, "template", release, chart, "--namespace=net", "--kube-version=1.34.0", *flags)
