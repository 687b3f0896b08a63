"""Charts as the real Helm renders them, with no cluster."""

import json
import os
import subprocess
from pathlib import Path

import yaml

from support.node import PROJECT, cannot_run

HELM = Path(os.environ.get("HOSTHOOK_TOOLS", "/var/tmp/hosthook-tools")) / "helm3/bin/helm"
PARENT_DAEMON_SET = """\
kind: DaemonSet
metadata: {name: demo, namespace: net}
spec:
  template:
    spec:
      initContainers: {{- include "hosthook.initContainers" . | nindent 8 }}
      volumes: {{- include "hosthook.volumes" . | nindent 8 }}
"""
# A recipe with a path of each sort outside the CNI directories.
ELSEWHERE = """\
apiVersion: hosthook/v1
files:
  - {path: /etc/demo/required, content: a, when: {socket: /run/agent/api.sock}}
  - {path: /opt/demo/bin/tool, content: a, optional: true, when: {port: 80}}
  - {path: /usr/local/bin/tool, content: a, optional: true, when: {file: /etc/demo/up}}
  - {path: /var/log/demo/note, content: a, optional: true}
  - {path: /nowhere/note, content: a, optional: true}
generated:
  - path: /var/lib/demo/*/lease
  - path: "/var/lib/a 'b' {c}/$(D)"
  - path: /var/lib/${env.NAME:-demo}
  - path: ${hostCNINetDir}/demo.d/*
sockets:
  - path: ${kubeletDir}/plugins/demo/*.sock
sysctls:
  net.ipv4.ip_forward: 1
  net/ipv6/conf/all/forwarding: 1
  fs.inotify.max_user_watches: 8192
"""


def documents(*command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return [each for each in yaml.safe_load_all(done.stdout) if each]


def render(release, chart, *flags):
    if not HELM.exists():
        cannot_run("Helm was not found; scripts/test installs it")
    return documents(HELM, "template", release, chart, "--namespace=net", "--kube-version=1.34.0", *flags)


def parent_chart(home, values, template=PARENT_DAEMON_SET):
    """Makes, or makes anew, a chart that depends on hosthook."""
    for folder in ("charts", "templates"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    (home / "charts/hosthook").unlink(missing_ok=True)
    (home / "charts/hosthook").symlink_to(PROJECT / "charts/hosthook")
    (home / "Chart.yaml").write_text("{apiVersion: v2, name: parent, version: 1.0.0}")
    (home / "values.yaml").write_text(json.dumps(values))
    (home / "templates/daemonset.yaml").write_text(template)
    return home
