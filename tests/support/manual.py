"""The code blocks of the manual, for tests to run."""

import contextlib
import re

from support.node import PROJECT

DOCS = PROJECT / "docs"
SET_ASIDE_ID = re.compile(r"\d{8}-\d{6}-[\w-]+")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def for_the_lab(text):
    return text.replace("registry.example", "localhost")


def block(page, language, containing):
    """The one that has this text."""
    [text] = [each for each in blocks((DOCS / page).read_text(), language) if containing in each]
    return for_the_lab(text)


def steps(text):
    """Each command of the `console` blocks, with the output that is shown below it."""
    shown = "".join(blocks(text, "console")).replace("\\\n", "")
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", shown, re.M)


def steady(line):
    """Without what differs from run to run: numbers, hashes, the ends of pods' names, and padding."""
    return " ".join(re.sub(r"(?<=web-)\w{5}|\b[0-9a-f]{12,}\b|\d+", "0", line).split())


def assert_is_printed(shown, printed):
    """Nodes answer in any order, so the order of the lines is not compared. `…` stands for any text."""
    lines = [steady(line) for line in printed.splitlines()]
    for line in shown.splitlines():
        pattern = ".*".join(re.escape(part.strip()) for part in steady(line).split("…"))
        is_printed = not line.strip("… ") or any(re.fullmatch(pattern, each) for each in lines)
        assert is_printed, f"the guide shows\n{line}\nbut the command printed\n{printed}"


class Reader:
    """Types a guide's commands in their order. `run` takes a command line, and returns the ended process."""

    def __init__(self, text, run):
        self.left, self.run = steps(for_the_lab(text)), run
        self.set_aside_id = ""

    def type(self, containing, code=0):
        """Runs the next command, with the id that the last report gave, and returns what it printed."""
        command, shown = self.left.pop(0)
        assert containing in command
        command = SET_ASIDE_ID.sub(self.set_aside_id, command)
        done = self.run(command)
        printed = done.stdout + done.stderr
        print(f"$ {command}\n{printed}", end="")
        assert done.returncode == code
        assert_is_printed(shown, printed)
        if found := SET_ASIDE_ID.search(printed):
            self.set_aside_id = found[0]
        return printed


def section(guide, heading=""):
    """With no heading, the whole guide."""
    text = (DOCS / "guides" / guide).read_text()
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text


@contextlib.contextmanager
def following(text, run):
    """A reader, who has to type every command of the text."""
    reader = Reader(text, run)
    yield reader
    assert reader.left == []
