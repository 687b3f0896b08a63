"""The `net.*` sysctls of a network namespace that this process has for a while."""

import contextlib
import ctypes

from support.node import NET_SYSCTLS, cannot_run

CLONE_NEWNET = 0x40000000
libc = ctypes.CDLL(None)


@contextlib.contextmanager
def own_sysctls(node):
    """Inside it the node has the sysctls of a new boot."""
    with open("/proc/thread-self/ns/net") as outside:
        if libc.unshare(CLONE_NEWNET):
            cannot_run("network namespaces are not allowed here")
        with contextlib.ExitStack() as undo:
            undo.callback(libc.setns, outside.fileno(), CLONE_NEWNET)
            node.path(NET_SYSCTLS).mkdir(parents=True, exist_ok=True)
            node.mount(NET_SYSCTLS, "--bind", NET_SYSCTLS)
            undo.callback(node.unmount, NET_SYSCTLS)
            undo.callback(setattr, node, "flags", node.flags)
            node.flags = [*node.flags, "--host-network"]
            yield


def sysctl(node, key):
    """A key's file. It exists only inside `own_sysctls`, so the machine's own values are out of reach."""
    return node.path("/proc/sys/" + key.replace(".", "/"))


def values(node, keys):
    return {key: sysctl(node, key).read_text().strip() for key in keys}
