"""Reads a file's bytes as a set of parts, so that a config stays the same content when it is chained.

Each plugin entry of a config is one part. Any other file is a single part. Whatever a person writes
carries a mark of its own, so no two people's parts are equal.
"""

import functools
import json
from typing import NamedTuple

from model.recipes import RECIPES, name_of


class Content(NamedTuple):
    parts: frozenset[bytes]  # Without the chain entries of our recipes.
    chained: frozenset[tuple[str, str]]  # Those entries: the installation's name and the plugin.
    plugins: frozenset[str]  # All that it calls. Empty unless it is a config.


def plugin_entries(data):
    """The entries of a single-plugin config or a list, or None for anything else."""
    try:
        parsed = json.loads(data)
        entries = parsed.get("plugins", [parsed])
        return entries if all("type" in entry for entry in entries) else None
    except (ValueError, AttributeError, TypeError):
        return None


def is_loadable(path, data):
    """Whether it is a config, and a list exactly if its name says so."""
    return bool(plugin_entries(data)) and ("plugins" in json.loads(data)) == path.endswith(".conflist")


def part_of(entry):
    """A single plugin keeps its part when it becomes a list, wherever the network's own keys go."""
    own = {key: value for key, value in entry.items() if key not in ("name", "cniVersion")}
    return json.dumps(own, sort_keys=True).encode()


@functools.lru_cache(maxsize=4096)
def content_of(data):
    entries = plugin_entries(data)
    if entries is None:
        return Content(frozenset([data] if data else []), frozenset(), frozenset())
    return Content(
        frozenset(part_of(entry) for entry in entries if "chainedBy" not in entry),
        frozenset((name_of(entry["chainedBy"]), entry["type"]) for entry in entries if "chainedBy" in entry),
        frozenset(entry["type"] for entry in entries),
    )


def parts_placed_by(recipe):
    return {part for data in recipe.files.values() for part in content_of(data).parts}


OUR_PARTS = frozenset().union(*map(parts_placed_by, RECIPES.values()))


@functools.lru_cache(maxsize=4096)
def installations_that_place(parts):
    return {name_of(version) for version, each in RECIPES.items() if parts and parts <= parts_placed_by(each)}
