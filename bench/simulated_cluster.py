"""Nodes that are only objects on the lab's API server, and a stand-in for their kubelets."""

import http.client
import json
import os
import queue
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Object = dict[str, Any]
WRITER_SECONDS, WORKER_SECONDS = 2, 3  # Slower than the lab's real kubelets.
CONNECTIONS = 8  # As many as hosthook uses.


class Api:
    """Each thread keeps a connection of its own."""

    def __init__(self) -> None:
        kubeconfig = Path(os.environ["KUBECONFIG"])
        self.token = json.loads(kubeconfig.read_text())["users"][0]["user"]["token"]
        self.tls = ssl.create_default_context(cafile=kubeconfig.with_name("api.crt"))
        self.local = threading.local()

    def open(self, method: str, path: str, body: Object | None = None) -> http.client.HTTPResponse:
        if not hasattr(self.local, "connection") or time.monotonic() - self.local.used > 30:
            self.local.connection = http.client.HTTPSConnection("10.96.0.1", context=self.tls)
        self.local.used = time.monotonic()
        connection: http.client.HTTPSConnection = self.local.connection
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        connection.request(method, f"/api/v1/{path}", json.dumps(body) if body else None, headers)
        return connection.getresponse()

    def call(self, method: str, path: str, body: Object | None = None) -> bytes:
        response = self.open(method, path, body)
        reply = response.read()
        assert response.status < 300 or response.status == 404, reply
        return reply


def for_each(action: Callable[[str], object], names: Iterable[str]) -> None:
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(action, names))


def add_node(api: Api, name: str) -> None:
    images = [{"names": [f"example.test/image-{n}@sha256:{'0' * 64}"], "sizeBytes": 1} for n in range(50)]
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    status = {"conditions": [{"type": "Ready", "status": "True"}], "capacity": room, "images": images}
    metadata = {"name": name, "labels": {"kubernetes.io/os": "linux"}}
    api.call("POST", "nodes", {"metadata": metadata, "status": status})


class Kubelets:
    """Writers run until they are deleted, and workers report a clean node."""

    def __init__(self, api: Api) -> None:
        self.api = api
        self.examples: dict[str, Object] = {}  # A writer and a worker.
        self.phases: dict[str, str] = {}  # Of every pod, by its uid.
        self.calls: queue.PriorityQueue[tuple[float, str, str, str]] = queue.PriorityQueue()
        for work in [self.watch] + [self.answer] * CONNECTIONS:
            threading.Thread(target=work, daemon=True).start()

    def await_pods(self, phase: str, count: int) -> None:
        """Until there are that many pods, all in that phase."""
        while list(self.phases.values()) != [phase] * count:
            time.sleep(0.2)

    def watch(self) -> None:
        handled: set[tuple[str, bool]] = set()
        while True:
            stream = self.api.open("GET", "pods?watch=1")
            self.phases.clear()  # A new watch starts with every pod.
            for line in stream:
                event = json.loads(line)
                if event["type"] == "DELETED":
                    self.phases.pop(event["object"]["metadata"]["uid"], None)
                elif event["type"] != "ERROR":
                    pod = event["object"]
                    self.phases[pod["metadata"]["uid"]] = pod["status"]["phase"]
                    key = (pod["metadata"]["uid"], "deletionTimestamp" in pod["metadata"])
                    if key not in handled and pod["spec"].get("nodeName"):
                        handled.add(key)
                        self.react_to(pod)

    def react_to(self, pod: Object) -> None:
        meta = pod["metadata"]
        path = f"namespaces/{meta['namespace']}/pods/{meta['name']}"
        if "deletionTimestamp" in meta:
            if meta["deletionGracePeriodSeconds"]:
                self.later(WRITER_SECONDS, "DELETE", f"{path}?gracePeriodSeconds=0", {})
        elif "hosthook/run" in meta["labels"]:
            self.examples.setdefault("worker", pod)
            state = {"terminated": {"exitCode": 0, "message": '{"outcome": "done", "detail": "simulated"}'}}
            status: Object = {"phase": "Succeeded", "containerStatuses": [{"name": "worker", "state": state}]}
            self.later(WORKER_SECONDS, "PATCH", f"{path}/status", {"status": status})
        else:
            self.examples.setdefault("writer", pod)
            status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
            self.later(0, "PATCH", f"{path}/status", {"status": status})

    def later(self, seconds: float, method: str, path: str, body: Object) -> None:
        self.calls.put((time.monotonic() + seconds, method, path, json.dumps(body)))

    def answer(self) -> None:
        while True:
            call = self.calls.get()
            due, method, path, body = call
            if (early := due - time.monotonic()) > 0:
                self.calls.put(call)  # One that is due sooner may come meanwhile.
                time.sleep(min(early, 0.05))
            else:
                self.api.call(method, path, json.loads(body))
