"""The products that histories install. They overlap on purpose: in paths, patterns and chain entries.

A version such as `demo-2` is an installation's name and a number. Paths are short: `bin/x` or `net/x`.
"""

import json
from dataclasses import dataclass, field

VARIABLES = {"bin": "${hostCNIBinDir}", "net": "${hostCNINetDir}"}
LINK = b"symlink to "  # How a symlink's target is written where a file's bytes are expected.


@dataclass
class Recipe:
    files: dict[str, bytes] = field(default_factory=dict)
    chain: list[dict] = field(default_factory=list)
    generated: list[tuple[str, str | None]] = field(default_factory=list)  # A pattern and its plugin.
    renames: list[dict] = field(default_factory=list)

    def text(self, name):
        keys = {
            "files": [file_entry(path, data) for path, data in self.files.items()],
            "chain": self.chain,
            "generated": [
                {"path": with_variable(path)} | ({"plugin": plugin} if plugin else {})
                for path, plugin in self.generated
            ],
            "renames": self.renames,
        }
        used = {key: value for key, value in keys.items() if value}
        return json.dumps({"apiVersion": "hosthook/v1", "name": name, **used})


def with_variable(path):
    base, _, rest = path.partition("/")
    return f"{VARIABLES[base]}/{rest}"


def file_entry(path, data):
    if data.startswith(LINK):
        return {"path": with_variable(path), "symlink": data.removeprefix(LINK).decode()}
    mode = "0755" if path.startswith("bin/") else "0644"
    return {"path": with_variable(path), "content": data.decode(), "mode": mode}


def program(text):
    return f"#!/bin/sh\n# {text}\n".encode()


def config(path, mark, plugin):
    """A single-plugin config if the name asks for one, and otherwise a list."""
    entry = {"mark": mark, "type": plugin}
    body = entry if path.endswith(".conf") else {"plugins": [entry]}
    return json.dumps({"name": mark, "cniVersion": "1.0.0", **body}).encode() + b"\n"


def programs(version, *names):
    return {f"bin/{name}": program(f"{name} of {version}") for name in names}


def configs(version, name, plugin):
    return {f"net/{name}": config(name, version, plugin)}


def entries(version, *plugins):
    return [{"type": plugin, "chainedBy": version} for plugin in plugins]


def name_of(version):
    return version.rpartition("-")[0]


SAME_TOOL = {"bin/tool": program("the same in every recipe")}

RECIPES = {
    "demo-1": Recipe(
        files=programs("demo-1", "demo", "shared")
        | SAME_TOOL
        | configs("demo-1", "05-demo.conflist", "demo"),
        generated=[("net/demo.d/*", None)],
    ),
    "demo-2": Recipe(
        files=programs("demo-2", "demo") | {"bin/ipam": LINK + b"demo", "net/demo.d/key": b"key of demo-2"},
        generated=[("net/00-demo.conf*", "demo"), ("net/demo.d/*", None), ("bin/demo-*", None)],
    ),
    "demo-3": Recipe(
        generated=[("net/*demo.conf*", "demo"), ("bin/demo*", None)],
        renames=[{"suffix": ".demo_bak"}],
    ),
    "mesh-1": Recipe(files=programs("mesh-1", "mesh"), chain=entries("mesh-1", "mesh")),
    "mesh-2": Recipe(
        files=programs("mesh-2", "mesh", "mesh-tap", "shared"),
        chain=entries("mesh-2", "mesh", "mesh-tap"),
    ),
    "twin-1": Recipe(
        files=programs("twin-1", "shared") | SAME_TOOL | configs("twin-1", "10-site.conflist", "bridge"),
        generated=[("net/demo.d/*", None)],
    ),
    "twin-2": Recipe(
        files=programs("twin-2", "bridge", "mesh") | configs("twin-2", "20-twin.conf", "bridge"),
        chain=entries("twin-2", "mesh"),
    ),
    "wide-1": Recipe(generated=[("net/*.conf*", None)]),
    "wide-2": Recipe(generated=[("net/*", "bridge"), ("bin/*", None)]),
    # `doctor` and `reset` know this product's files from their built-in recipe.
    "multus-1": Recipe(
        generated=[("net/*multus*.conf*", "multus"), ("bin/multus*", None)],
        renames=[{"suffix": ".old", "onlyIfNoConfig": True}],
    ),
}
NAMES = sorted({name_of(version) for version in RECIPES})


def versions_of(name):
    return [version for version in RECIPES if name_of(version) == name]
