"""The products that histories install. They overlap on purpose: in paths, patterns and chain entries.

A version such as `demo-2` is an installation's name and a number. Paths are short: `bin/x` or `net/x`.
"""

import json
from dataclasses import dataclass, field

VARIABLES = {"bin": "${hostCNIBinDir}", "net": "${hostCNINetDir}"}
LINK = b"symlink to "  # How a symlink's target is written where a file's bytes are expected.
AGENT_FILE, AGENT_SOCKET = "/run/agent.ready", "/run/agent.sock"
SYSCTLS = ["ip_default_ttl", "tcp_fin_timeout"]  # Of net.ipv4.

# Values that reach a config through variables. A recipe below has the value, and its text has the variable.
SETTINGS = {"mtu": 1440, "debug": True, "note": 'a "quote", a } and\na newline'}
SETTING_VARIABLES = {"mtu": "${int:env.MTU}", "debug": "${bool:env.UNSET:-true}", "note": "${env.NOTE}"}
ENVIRONMENT = {"MTU": str(SETTINGS["mtu"]), "NOTE": SETTINGS["note"]}


@dataclass
class Recipe:
    files: dict[str, bytes] = field(default_factory=dict)
    chain: list[dict] = field(default_factory=list)
    generated: list[tuple[str, str | None]] = field(default_factory=list)  # A pattern and its plugin.
    renames: list[dict] = field(default_factory=list)
    if_absent: tuple[str, ...] = ()  # Paths among its files.
    when: dict[str, dict] = field(default_factory=dict)  # By a path among its files.
    chain_into: str | None = None
    sysctls: dict[str, int] = field(default_factory=dict)

    def conditions(self, path):
        keys = {"ifAbsent": path in self.if_absent, "when": self.when.get(path)}
        return {key: value for key, value in keys.items() if value}

    def text(self, name):
        keys = {
            "files": [file_entry(path, data) | self.conditions(path) for path, data in self.files.items()],
            "chain": [entry | SETTING_VARIABLES if "mtu" in entry else entry for entry in self.chain],
            "chainInto": self.chain_into,
            "generated": [
                {"path": with_variable(path)} | ({"plugin": plugin} if plugin else {})
                for path, plugin in self.generated
            ],
            "renames": self.renames,
            "sysctls": {f"net.ipv4.{key}": str(value) for key, value in self.sysctls.items()},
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
    text = data.decode()
    for key, value in SETTINGS.items():
        variable = f'"{SETTING_VARIABLES[key]}"' if isinstance(value, str) else SETTING_VARIABLES[key]
        text = text.replace(f'"{key}": {json.dumps(value)}', f'"{key}": {variable}')
    return {"path": with_variable(path), "content": text, "mode": mode}


def program(text):
    return f"#!/bin/sh\n# {text}\n".encode()


def config(path, mark, plugin, **settings):
    """A single-plugin config if the name asks for one, and otherwise a list."""
    entry = {"mark": mark, "type": plugin, **settings}
    body = entry if path.endswith(".conf") else {"plugins": [entry]}
    return json.dumps({"name": mark, "cniVersion": "1.0.0", **body}).encode() + b"\n"


def programs(version, *names):
    return {f"bin/{name}": program(f"{name} of {version}") for name in names}


def configs(version, name, plugin, **settings):
    return {f"net/{name}": config(name, version, plugin, **settings)}


def entries(version, *plugins, **settings):
    return [{"type": plugin, "chainedBy": version, **settings} for plugin in plugins]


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
    "mesh-3": Recipe(
        files=programs("mesh-3", "mesh"), chain=entries("mesh-3", "mesh", **SETTINGS), chain_into="all"
    ),
    "gate-1": Recipe(
        files=programs("gate-1", "gate", "portmap", "shared")
        | configs("gate-1", "06-gate.conflist", "gate", **SETTINGS),
        if_absent=("bin/portmap", "bin/shared"),
        when={"net/06-gate.conflist": {"file": AGENT_FILE}},
        sysctls={"ip_default_ttl": 11, "tcp_fin_timeout": 11},
    ),
    "gate-2": Recipe(
        files=programs("gate-2", "gate", "shared")
        | {"net/demo.d/key": b"key of gate-2"}
        | configs("gate-2", "06-gate.conflist", "gate"),
        if_absent=("bin/shared", "net/demo.d/key"),
        when={"net/06-gate.conflist": {"socket": AGENT_SOCKET}},
        sysctls={"ip_default_ttl": 12},
    ),
    # This product brings its binary itself.
    "late-1": Recipe(chain=entries("late-1", "late", **SETTINGS)),
    "late-2": Recipe(chain=entries("late-2", "late"), chain_into="all", sysctls={"ip_default_ttl": 13}),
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
