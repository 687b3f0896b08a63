"""A fake container runtime: CRI over real HTTP/2, for the faults that containerd will not show."""

import contextlib
import os
import socket
import struct
import threading
from dataclasses import dataclass, field
from urllib.parse import quote

import h2.config
import h2.connection
import h2.events

CONTAINERD, CRIO = "/run/containerd/containerd.sock", "/run/crio/crio.sock"
UNKNOWN, NOT_FOUND, UNIMPLEMENTED = 2, 5, 12


def bind(path):
    """From inside its directory, since an address holds only 107 bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    server = socket.socket(socket.AF_UNIX)
    folder = os.open(path.parent, os.O_PATH)
    server.bind(f"/proc/self/fd/{folder}/{path.name}")
    os.close(folder)
    return server


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(fields):
    """Protobuf, from field numbers and their values."""
    encoded = b""
    for number, value in fields.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, int):
                encoded += varint(number << 3) + varint(item)
            else:
                data = message(item) if isinstance(item, dict) else item.encode()
                encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


class Refusal(Exception):
    """Its arguments are a gRPC status and message."""


class Hang(Exception):
    pass


@dataclass
class Raw:
    """A reply's body as it is, and whether a status follows it."""

    body: bytes
    finished: bool = True


@dataclass
class Runtime:
    """`faults` maps a method to a function of the id, which may raise, or return a `Raw` reply."""

    name: str = "containerd"
    version: str = "v1"
    network_ready: bool = True
    sandboxes: dict = field(default_factory=dict)
    containers: dict = field(default_factory=dict)
    faults: dict = field(default_factory=dict)
    calls: list = field(default_factory=list)

    def add(self, *pods, host_network=False):
        for pod in pods:
            self.sandboxes[f"id-{pod}"] = (pod, host_network)
            self.containers[f"main-{pod}"] = f"id-{pod}"
        return self

    def pods(self):
        return sorted(pod for pod, _ in self.sandboxes.values())

    def listen(self, path):
        self.server = bind(path)
        self.server.listen(128)
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def close(self):
        self.server.shutdown(socket.SHUT_RDWR)
        self.server.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=[self.server.accept()[0]], daemon=True).start()

    def answer(self, method, subject):
        sandboxes = dict(self.sandboxes)
        if method == "Version":
            return {2: self.name}
        if method == "Status":
            return {
                1: {1: [{1: "NetworkReady", 2: int(self.network_ready), 4: "cni plugin not initialized"}]}
            }
        if method == "ListPodSandbox":
            return {1: [{1: id, 2: {1: pod, 3: "default"}} for id, (pod, _) in sandboxes.items()]}
        if method == "ListContainers":
            return {1: [{1: id, 2: of, 3: {1: "main"}, 6: 1} for id, of in dict(self.containers).items()]}
        if subject not in sandboxes and subject not in self.containers:
            raise Refusal(NOT_FOUND, "not found")
        if method == "PodSandboxStatus":
            return {1: {6: {1: {2: {1: 2 * sandboxes[subject][1]}}}}}
        if method.startswith("Remove"):
            self.sandboxes.pop(subject, None)
            for id, of in dict(self.containers).items():
                if subject in (id, of):
                    del self.containers[id]
        return {}

    def call(self, path, request):
        service, method = path[1:].split("/")
        if service != f"runtime.{self.version}.RuntimeService":
            raise Refusal(UNIMPLEMENTED, f"unknown service {service}")
        subject = request[7 : 7 + request[6]].decode() if len(request) > 6 else ""
        self.calls.append((method, subject))
        if raw := self.faults.get(method, lambda _: None)(subject):
            return raw
        reply = message(self.answer(method, subject))
        return Raw(struct.pack(">BI", 0, len(reply)) + reply)

    def serve(self, client):
        peer = h2.connection.H2Connection(
            h2.config.H2Configuration(client_side=False, header_encoding="utf-8")
        )
        peer.initiate_connection()

        def receive():
            client.sendall(peer.data_to_send())
            if not (data := client.recv(65536)):
                raise ConnectionError
            return peer.receive_data(data)

        with client, contextlib.suppress(OSError):
            events = []
            while not any(isinstance(event, h2.events.StreamEnded) for event in events):
                events += receive()
            [head] = [event for event in events if isinstance(event, h2.events.RequestReceived)]
            body = b"".join(event.data for event in events if isinstance(event, h2.events.DataReceived))
            stream, ok = head.stream_id, [(":status", "200"), ("content-type", "application/grpc")]
            try:
                reply = self.call(dict(head.headers)[":path"], body)
                peer.send_headers(stream, ok)
                rest = memoryview(reply.body)
                while rest:
                    if size := min(peer.local_flow_control_window(stream), 16384):
                        peer.send_data(stream, bytes(rest[:size]))
                        client.sendall(peer.data_to_send())
                        rest = rest[size:]
                    else:
                        receive()
                if reply.finished:
                    peer.send_headers(stream, [("grpc-status", "0")], end_stream=True)
                else:
                    peer.reset_stream(stream)
            except Refusal as refusal:
                status, text = refusal.args
                trailers = [("grpc-status", str(status)), ("grpc-message", quote(text))]
                peer.send_headers(stream, ok + trailers, end_stream=True)
            except Hang:
                pass
            while True:
                receive()
