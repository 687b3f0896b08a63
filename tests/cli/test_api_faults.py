"""Faults that a real API server will not show on demand, played by a fake one on loopback."""

import json
import os
import pty
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from support.node import BINARY, Report


def listing(items, **metadata):
    return 200, {"kind": "List", "metadata": {"resourceVersion": "1", **metadata}, "items": items}


def ready_node(name):
    return {"metadata": {"name": name}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}


def worker(node, version, message=None, code=0):
    state = {} if message is None else {"terminated": {"exitCode": code, "message": message}}
    status = {"containerStatuses": [{"state": state}]}
    return {
        "metadata": {"uid": node, "resourceVersion": version},
        "spec": {"nodeName": node},
        "status": status,
    }


DONE = json.dumps({"outcome": "done", "detail": "fine"})


class Api:
    """Each script is a list of replies; the last one repeats. A reply is (status, body, headers...)."""

    def __init__(self, home):
        self.home = home
        self.requests = []
        self.scripts = {
            "selfsubjectaccessreviews": [(201, {"kind": "Review", "status": {"allowed": True}})],
            "nodes": [listing([ready_node("a")])],
            "create": [(201, {"kind": "Pod", "metadata": {"name": "worker"}})],
            "pods": [listing([worker("a", "1", DONE)])],
            "watch": [(200, [])],
            "worker": [(200, {})],
        }

    def reply(self, method, target):
        url = urlsplit(target)
        query = dict(parse_qsl(url.query))
        key = "watch" if "watch" in query else url.path.rsplit("/", 1)[1]
        key = "create" if (method, key) == ("POST", "pods") else key
        self.requests.append((key, query, time.monotonic()))
        script = self.scripts[key]
        return script.pop(0) if len(script) > 1 else script[0]

    def queries(self, key, parameter):
        return [query.get(parameter) for name, query, _ in self.requests if name == key]

    def status(self, code, stderr=subprocess.PIPE):
        api = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, body, *headers = api.reply(self.command, self.path)
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                for part in body if isinstance(body, list) else [body]:
                    self.wfile.write((part if isinstance(part, str) else json.dumps(part) + "\n").encode())

            do_GET = do_POST = do_DELETE = answer

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            cluster = {"name": "k", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}
            context = {"name": "c", "context": {"cluster": "k"}}
            (self.home / "config").write_text(json.dumps({"clusters": [cluster], "contexts": [context]}))
            flags = ["--kubeconfig", self.home / "config", "--context", "c", "--timeout", "6", "-o", "json"]
            done = subprocess.run(
                [BINARY, "cluster", "status", *flags],
                stdout=subprocess.PIPE,
                stderr=stderr,
                text=True,
                env={},
            )
            server.shutdown()
        assert done.returncode == code, (done.stdout, done.stderr)
        return Report(json.loads(done.stdout))


@pytest.fixture
def api(tmp_path):
    return Api(tmp_path)


def test_a_terminal_shows_progress(api):
    screen, terminal = pty.openpty()
    api.status(0, stderr=terminal)
    assert b"1 of 1 node finished" in os.read(screen, 4096)


def test_retry_after_is_waited_out(api):
    api.scripts["nodes"][:0] = [(429, {}, ("Retry-After", "1")), (503, {})]
    api.status(0)
    first, second, _ = (when for key, _, when in api.requests if key == "nodes")
    assert second - first >= 1


def test_a_collision_over_a_quota_is_tried_again(api):
    api.scripts["create"].insert(1, api.scripts["create"][0])
    api.scripts["create"].insert(1, (409, {"kind": "Status", "reason": "Conflict"}))
    assert api.status(0)["nodes"][0]["outcome"] == "done"


def test_a_container_that_a_webhook_adds_is_not_the_worker(api):
    pod = worker("a", "1", DONE)
    [own] = pod["status"]["containerStatuses"]
    pod["status"]["containerStatuses"] = [
        {"name": "mesh", "state": {"running": {}}},
        own | {"name": "worker"},
    ]
    api.scripts["pods"] = [listing([pod])]
    assert api.status(0)["nodes"][0]["outcome"] == "done"


def test_a_list_whose_token_expires_starts_over(api):
    pages = [listing([ready_node("gone")], **{"continue": "x&y"}), (410, {})]
    api.scripts["nodes"] = [*pages, listing([], **{"continue": "z"}), listing([ready_node("a")])]
    assert [row["name"] for row in api.status(0)["nodes"]] == ["a"]
    assert api.queries("nodes", "continue") == [None, "x&y", None, "z"]


def test_a_watch_resumes_where_it_broke_off_and_lists_again_when_it_cannot(api):
    api.scripts["pods"].insert(0, listing([]))
    api.scripts["watch"][:0] = [
        (200, [{"type": "ADDED", "object": worker("a", "5")}, '{"type": "MODIFIED", "obj']),
        (200, [{"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "9"}}}]),
        (200, [{"type": "ERROR", "object": {"kind": "Status", "code": 410}}]),
    ]
    api.status(0)
    assert api.queries("watch", "resourceVersion")[:3] == ["1", "5", "9"]


@pytest.mark.parametrize("body", ["", "<html>Sign in</html>", "{}", '{"kind": "Status"}'])
def test_rule_10_a_reply_that_is_no_list_is_not_an_empty_one(api, body):
    api.scripts["nodes"] = [(200, body)]
    assert "not a Kubernetes object" in api.status(1).error


@pytest.mark.parametrize(
    ("message", "code"), [("", 0), (DONE[9:], 0), (DONE, 137), ('{"outcome": "new"}', 0)]
)
def test_rule_10_only_a_whole_result_makes_a_node_clean(api, message, code):
    api.scripts["pods"] = [listing([worker("a", "1", message, code)])]
    assert api.status(1)["nodes"][0]["outcome"] == "failed"


@pytest.mark.parametrize(("status", "code"), [((403, {}), 0), ((503, {}, ("Retry-After", "60")), 3)])
def test_status_says_when_it_cannot_check_an_installations_daemon_set(api, status, code):
    result = json.loads(DONE) | {"installations": [{"name": "demo", "namespace": "net"}]}
    api.scripts["pods"] = [listing([worker("a", "1", json.dumps(result))])]
    api.scripts["daemonsets"] = [status]
    assert "whether demo still has its DaemonSet is unknown" in api.status(code)["warnings"][0]


def test_rule_10_a_worker_that_is_never_heard_from_is_unknown(api):
    api.scripts["pods"] = [listing([])]
    assert api.status(3)["nodes"][0]["outcome"] == "unknown"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("users: [{name: u, user: {token: s3cret\n", "line 2"),
        ("current-context: c\n", "no context named 'c'"),
        ("", "no current context"),
    ],
)
def test_a_bad_kubeconfig_names_its_fault_and_no_secret(tmp_path, text, cause):
    (tmp_path / "config").write_text(text)
    command = [BINARY, "cluster", "status", "--kubeconfig", tmp_path / "config"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, cause in done.stderr, "s3cret" in done.stderr) == (2, True, False)


def test_rule_10_a_list_of_installations_that_is_cut_off_is_unknown(api):
    result = json.loads(DONE) | {"installations": [], "omitted": 1}
    api.scripts["pods"] = [listing([worker("a", "1", json.dumps(result))])]
    api.scripts["log"] = [(404, {})]
    assert api.status(3)["nodes"][0]["outcome"] == "unknown"
