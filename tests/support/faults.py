"""Stopping the real binary at a chosen system call, with strace."""

import collections
import os
import re

CHANGING = (
    "openat,write,sendfile,fsync,close,renameat,renameat2,unlinkat,mkdirat,symlinkat,"
    "fchmod,fchownat,fsetxattr,lsetxattr,fremovexattr,utimensat"
)


def traced(node, command, *options):
    """Runs on one processor, where hosthook starts no threads and so makes the same calls every time."""
    log = node.home / "strace.log"
    cpu = str(sorted(os.sched_getaffinity(0))[os.getpid() % len(os.sched_getaffinity(0))])
    done = node.text(*command, wrapper=["taskset", "-c", cpu, "strace", "-o", log, *options])
    return done, log.read_text().splitlines()


def is_about_a_temp_file(name, line):
    return "/.hosthook-" in line or ('".hosthook-' in line and not name.startswith("rename"))


def changing_calls(node, command, temp_files=True):
    """Runs the command, and lists each call that changed the node as (name, its number among its kind).

    Without `temp_files`, it leaves out the calls that only prepare a file under its temp name.
    """
    done, lines = traced(node, command, "-y", "-e", f"trace={CHANGING}")
    assert done.returncode == 0, done.stdout + done.stderr
    seen, calls, writing = collections.Counter(), [], set()
    for line in lines:
        if not (match := re.match(r"(\w+)\((\d*)", line)):
            continue
        name, fd = match.groups()
        seen[name] += 1
        if name == "openat" and "O_CREAT" in line:
            writing.add(re.search(r"= (\d+)", line).group(1))
        elif name == "write" and "/proc/sys/" in line:
            pass
        elif name == "close" and fd in writing:
            writing.remove(fd)
        elif name in ("openat", "close") or (name == "write" and fd not in writing):
            continue
        if temp_files or not is_about_a_temp_file(name, line):
            calls.append((name, seen[name]))
    return calls


def interrupt(node, command, call, fault):
    """`fault` is KILL or an errno. With a trailing +, every later call of that kind fails too."""
    name, number = call
    effect = "signal=KILL" if fault == "KILL" else f"error={fault.rstrip('+')}"
    when = f"{number}+" if fault.endswith("+") else number
    done, lines = traced(node, command, "-e", f"trace={name}", "-e", f"inject={name}:{effect}:when={when}")
    assert any("INJECTED" in line or "killed by SIGKILL" in line for line in lines), "the fault never fired"
    return done
