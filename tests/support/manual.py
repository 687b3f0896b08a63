"""The code blocks of the manual, for tests to run."""

import re

from support.node import PROJECT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def block(page, language, containing):
    """The one that has this text, with the lab's name for the registry."""
    [text] = [each for each in blocks(PROJECT / "docs" / page, language) if containing in each]
    return text.replace("registry.example", "localhost")
