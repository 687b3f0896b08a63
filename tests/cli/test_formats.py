"""What any release stored on a node opens, whole, in this one. Never regenerate a released fixture."""

import os
import shutil

from support.node import BIN, NET, PROJECT, STATE, schema


def test_format_1(node):
    shutil.copytree(PROJECT / "tests/fixtures/format-1", node.root, dirs_exist_ok=True)
    schema("manifest").validate(node.manifest())
    node.path(f"{BIN}/ipam").symlink_to("demo")
    for path, mode in {f"{BIN}/demo": 0o755, f"{NET}/demo.d/k": 0o644}.items():
        node.path(path).chmod(mode)
    assert [each["name"] for each in node.run("status")["installations"]] == ["demo", "other"]

    node.uninstall("other")
    assert node.read(f"{BIN}/demo") == "demo v1"
    node.uninstall("demo")
    node.run("restore", "20260301-120000-old")
    assert (node.listdir(BIN), node.listdir(NET)) == (["demo", "old"], ["10-net.conf"])
    assert (node.read(f"{BIN}/demo"), node.read(f"{BIN}/old")) == ("the original", "adopted")
    assert node.read(f"{NET}/10-net.conf") == '{"name": "n", "type": "bridge"}'
    original = os.stat(node.path(f"{BIN}/demo"))
    assert (original.st_mode & 0o7777, original.st_uid, original.st_mtime) == (0o750, 5, 1_500_000_000)
    assert os.getxattr(node.path(f"{BIN}/demo"), "trusted.note") == b"kept"
    assert not node.exists(STATE)
