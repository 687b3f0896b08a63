"""The manual's steps for installing from source, on a clone of HEAD."""

import shutil

from support.dist import does_its_main_job, output
from support.node import PROJECT


def test_a_clone_builds_and_installs_and_is_not_needed_afterwards(node):
    clone = node.home / "hosthook"
    output("git", "-c", "safe.directory=*", "clone", f"file://{PROJECT}", clone)
    output("scripts/build", cwd=clone)
    output("cmake", "--install", "build/static", "--prefix", node.path("/usr/local"), cwd=clone)
    assert output("git", "status", "--porcelain", cwd=clone) == ""
    shutil.rmtree(clone)
    does_its_main_job(node, "/usr/local/bin/hosthook")
