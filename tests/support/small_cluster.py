"""An API server on loopback, with one node that is a temp root. Its workers are the real binary."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from support.node import BIN, BINARY, NET, Report, schema

DEFINITIONS = "/apis/k8s.cni.cncf.io/v1/network-attachment-definitions"
ALL_PODS = "/api/v1/pods"


def listing(items):
    return 200, {"kind": "List", "metadata": {"resourceVersion": "1"}, "items": list(items)}


def cluster_node(name, ready="True"):
    status = {
        "conditions": [{"type": "Ready", "status": ready}],
        "nodeInfo": {"containerRuntimeVersion": "containerd://2"},
    }
    return {"metadata": {"name": name}, "status": status}


class SmallCluster:
    def __init__(self, node):
        self.node = node
        self.nodes = [cluster_node("node1")]
        self.pods = []
        self.definitions = []  # None without the CRD.
        self.forbidden = set()  # Paths.
        self.failing = set()
        self.worker_binary = BINARY
        self.workers, self.jobs, self.record = {}, [], None
        self.requests = []

    def run_worker(self, pod):
        [container] = pod["spec"]["containers"]
        message = self.node.home / "termination-log"
        message.write_text("")
        arguments = [*container["args"], f"--root={self.node.root}", f"--termination-log={message}"]
        env = {each["name"]: each["value"].replace("$$", "$") for each in container.get("env", [])}
        done = subprocess.run([self.worker_binary, *arguments], env=env, capture_output=True)
        state = {"terminated": {"exitCode": done.returncode, "message": message.read_text()}}
        pod["metadata"] |= {"uid": pod["metadata"]["name"], "resourceVersion": "2"}
        self.workers[pod["metadata"]["name"]] = pod | {"status": {"containerStatuses": [{"state": state}]}}

    def get(self, path, query):
        name = path.rsplit("/", 1)[1]
        if "watch" in query:
            return 200, [{"type": "ADDED", "object": pod} for pod in list(self.workers.values())]
        if path == DEFINITIONS.rsplit("/", 1)[0] and self.definitions is not None:
            return 200, {"kind": "APIResourceList", "resources": [{"name": "network-attachment-definitions"}]}
        if name.startswith("hosthook-report-") and self.record:
            return 200, self.record
        lists = {DEFINITIONS: self.definitions, ALL_PODS: self.pods, "/api/v1/nodes": self.nodes}
        if lists.get(path) is not None:
            return listing(lists[path])
        return listing([]) if name in ("pods", "daemonsets", "jobs", "secrets", "configmaps") else (404, {})

    def reply(self, method, target, body):
        url = urlsplit(target)
        name, query = url.path.rsplit("/", 1)[1], dict(parse_qsl(url.query))
        self.requests.append((method, url.path))
        if url.path in self.forbidden:
            return 403, {"kind": "Status", "message": f"{name} is forbidden"}
        if url.path in self.failing:
            return 503, {"kind": "Status"}
        if method == "GET":
            return self.get(url.path, query)
        if name == "selfsubjectaccessreviews":
            return 201, body | {"status": {"allowed": True}}
        if name.startswith("hosthook-report-"):
            self.record = body if method == "PATCH" else None
        elif name == "jobs":
            self.jobs.append(body)
        elif method == "DELETE":
            self.workers.pop(name, None)
        elif "dryRun" not in query:
            self.run_worker(body)
        return 200, body

    def run(self, *words, code=0):
        """Returns the report. The log is in `log`."""
        cluster = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, body = cluster.reply(self.command, self.path, json.loads(sent or "{}"))
                self.send_response(status)
                self.end_headers()
                for part in body if isinstance(body, list) else [body]:
                    self.wfile.write((json.dumps(part) + "\n").encode())

            do_GET = do_POST = do_PATCH = do_DELETE = answer

        kubeconfig = self.node.home / "kubeconfig"
        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            config = {
                "clusters": [{"name": "k", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
                "contexts": [{"name": "c", "context": {"cluster": "k"}}],
                "current-context": "c",
            }
            kubeconfig.write_text(json.dumps(config))
            command = [BINARY, "cluster", *words, "--output=json"]
            done = subprocess.run(command, capture_output=True, text=True, env={"KUBECONFIG": kubeconfig})
            server.shutdown()
        assert done.returncode == code, done.stdout + done.stderr
        self.log = done.stderr
        schema("report").validate(report := Report(json.loads(done.stdout)))
        return report

    def uninstall(self, name, *flags, code=0):
        directories = f"--cni-bin-dir={BIN}", f"--cni-net-dir={NET}"
        return self.run("uninstall", name, "--no-probe", *directories, *flags, code=code)
