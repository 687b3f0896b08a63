"""Runs a command beside a relay to the lab's API server: an HTTP proxy, and a plain forwarder on IPv6.

It prints "proxied" on stderr for each CONNECT. Run it in the control plane's network namespace.
"""

import contextlib
import select
import socket
import subprocess
import sys
import threading

API = ("10.96.0.1", 443)
PROXY, FORWARDER = ("127.0.0.1", 3128), ("::1", 6443)


def relay(client, is_proxy):
    with client, socket.create_connection(API) as server, contextlib.suppress(OSError):
        if is_proxy and client.recv(4096).startswith(b"CONNECT 10.96.0.1:443 "):
            print("proxied", file=sys.stderr, flush=True)
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while data := (source := select.select([client, server], [], [])[0][0]).recv(65536):
            (server if source is client else client).sendall(data)


def serve(listener, is_proxy):
    while True:
        threading.Thread(target=relay, args=(listener.accept()[0], is_proxy), daemon=True).start()


if __name__ == "__main__":
    for address, family in ((PROXY, socket.AF_INET), (FORWARDER, socket.AF_INET6)):
        listener = socket.create_server(address, family=family)
        threading.Thread(target=serve, args=(listener, address == PROXY), daemon=True).start()
    sys.exit(subprocess.run(sys.argv[1:]).returncode)
