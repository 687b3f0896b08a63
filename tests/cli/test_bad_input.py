"""Bad input gets a clear error and changes nothing."""

import json
import os

import pytest
from support.node import BIN, DEMO, STATE

HEAD = "apiVersion: hosthook/v1\nname: demo\n"
GOOD = HEAD + "files:\n  - {path: /opt/fine, content: x}\n"
BOMB = "".join(f"    k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]\n" for n in range(1, 30))

RECIPES = {
    "empty": ("# nothing\n", "the recipe is empty"),
    "syntax": (GOOD + "  - {path: [\n", "line 6"),
    "tab": (HEAD + "files:\n\t- path: /x\n", "line 4 is indented with a tab"),
    "no-break space": (GOOD.replace("name: ", "name:\u00a0"), "line 2 has a no-break space"),
    "bare CR": ("# about\r" + GOOD.replace("\n", "\r"), "end in CR alone"),
    "stray comma": (",", "line 1"),
    "binary": (b"\x7fELF\x02\x01\x00\xff" * 99, "line 1"),
    "version": ("apiVersion: hosthook/v2\n", "line 1: this build reads only"),
    "no name": ("apiVersion: hosthook/v1\n", "'name' is missing"),
    "bad name": ("apiVersion: hosthook/v1\nname: ../x\n", "line 2: a name is"),
    "unknown key": (GOOD + "filez: []\n", "line 5: the key 'filez' is unknown"),
    "repeated key": (GOOD + "name: again\n", "line 5: the key 'name' is repeated"),
    "second document": (GOOD + "---\nname: x\n", "line 6: a second document"),
    "relative": (GOOD + "  - {path: opt/x, content: x}\n", "line 5: cannot use the path 'opt/x'"),
    "dot dot": (GOOD + "  - {path: '${hostCNIBinDir}/../x', content: x}\n", "contains '..'"),
    "nul": (GOOD + '  - {path: "/a\\0b", content: x}\n', "NUL"),
    "repeated path": (GOOD + "  - {path: /opt//fine/, content: y}\n", "line 5: /opt/fine is repeated"),
    "below a file": (GOOD + "  - {path: /opt/fine/x, content: y}\n", "below the file of line 4"),
    "in state": (
        GOOD + f"  - {{path: {STATE}/x, content: x}}\n",
        "line 5: /var/lib/hosthook/x is in the state",
    ),
    "the bin dir": (GOOD + "  - {path: '${hostCNIBinDir}', content: x}\n", "has to stay a directory"),
    "unset": (GOOD + "  - {path: /x, content: '${env.NOPE}'}\n", "line 5: the environment variable NOPE"),
    "no variable": (GOOD + "  - {path: /x, content: '${HOME}'}\n", "write $${"),
    "no source": (GOOD + "  - {path: /x, from: nowhere}\n", "line 5: cannot read"),
    "fifo source": (GOOD + "  - {path: /x, from: fifo}\n", "is a FIFO"),
    "two sources": (GOOD + "  - {path: /x, content: x, symlink: y}\n", "exactly one of"),
    "mode": (GOOD + "  - {path: /x, content: x, mode: 0999}\n", "not octal"),
    "no type": (GOOD + "chain: [{mtu: 1}]\n", "line 5: 'type' is missing"),
    "a number for a version": (
        GOOD + "chain: [{type: t, cniVersion: 1.0}]\n",
        "'cniVersion' is not a string",
    ),
    "text for a capability": (GOOD + "chain: [{type: t, capabilities: {a: yes}}]\n", "is not true or false"),
    "deep for a manifest": (
        GOOD + f"chain: [{{type: t, k: {'[' * 60}{']' * 60}}}]",
        "line 5: a chain entry nests",
    ),
    "field": (GOOD.encode() + b"generated: [{path: /g, field: {k: \xff}}]", "line 5: this text is not UTF-8"),
    "oversized": (GOOD + "#" * (1 << 20), "larger than 1 MiB"),
    "deep": (GOOD + "chain: " + "[" * 500_000, "deeper than 64"),
    "alias bomb": (GOOD + "chain:\n  - type: &k0 t\n" + BOMB, "aliases expanded"),
    "alias cycle": (GOOD + "chain: &a [*a]\n", "line 5: this alias is inside"),
}


@pytest.mark.parametrize("case", RECIPES)
def test_a_bad_recipe(node, case):
    text, cause = RECIPES[case]
    os.mkfifo(node.home / "fifo")
    recipe = node.home / "bad.yaml"
    recipe.write_bytes(text if isinstance(text, bytes) else text.encode())
    stamps = node.stamps()
    assert cause in node.run("install", recipe, code=2).error
    assert node.stamps() == stamps


@pytest.mark.parametrize("recipe", ["/no/such/file", "/", "/dev/zero"])
def test_a_recipe_that_is_not_a_file(node, recipe):
    assert f"cannot use the recipe {recipe}" in node.run("install", recipe, code=2).error


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: f"# about\n\n---\n{text}# end\n---\n".encode(),
    ],
)
def test_a_recipe_as_people_save_it_gives_the_same_files(node, save):
    recipe = node.home / "saved.yaml"
    recipe.write_bytes(save(HEAD + "files:\n  - path: /opt/x\n    content: |\n      één\n      two\n"))
    node.run("install", recipe)
    assert node.read("/opt/x") == "één\ntwo\n"


def changed(manifest, **keys):
    return json.dumps(manifest | keys)


MANIFESTS = {
    "empty": (lambda m: "", "it is empty"),
    "cut off": (lambda m: json.dumps(m)[:-20], "cut off"),
    "newer": (lambda m: json.dumps({"version": 2}), "newer format 2"),
    "no version": (lambda m: "[]", "no format version"),
    "wrong shape": (lambda m: changed(m, files={}), "not a list"),
    "missing key": (lambda m: changed(m, files=[{"path": "/x"}]), "'base' not found"),
    "escapes": (
        lambda m: changed(m, files=[m["files"][0] | {"resolved": "/etc/passwd"}]),
        "not inside its base",
    ),
    "dot dot": (lambda m: changed(m, files=[m["files"][0] | {"base": "/a/.."}]), "'..'"),
    "bad hash": (lambda m: changed(m, files=[m["files"][0] | {"sha256": "../x"}]), "not SHA-256"),
    "renamed": (lambda m: changed(m, name="other"), "the record of 'other'"),
    "deep": (lambda m: "[" * 1_000_000, "deeper than 64"),
}


@pytest.mark.parametrize("case", MANIFESTS)
def test_rule_10_a_damaged_or_newer_manifest_stops_every_run(node, case):
    damage, cause = MANIFESTS[case]
    node.install(DEMO)
    node.write(f"{STATE}/manifests/demo.json", damage(node.manifest()))
    stamps = node.stamps()
    for command in (["uninstall", "demo"], ["status"], ["install", node.recipe("other", files=DEMO)]):
        error = node.run(*command, code=2).error
        assert cause in error
        assert "manifests/demo.json" in error
    assert node.stamps() == stamps


@pytest.mark.parametrize(
    "words",
    [
        ["uninstall", "../x"],
        ["uninstall", "demo", "--adopt"],
        ["uninstall", "demo", "--recipe", "x"],
        ["uninstall", "demo", "--timeout", "soon"],
        ["uninstall", "demo", "--cni-bin-dir", "relative"],
        ["uninstall", "demo", "--state-dir", "/etc/cni"],
        ["uninstall", "demo", "--frobnicate"],
        ["uninstall"],
        ["frobnicate"],
    ],
)
def test_a_bad_command_line(node, words):
    node.install(DEMO)
    done = node.text(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert "cause:" in done.stderr
    assert "remedy:" in done.stderr
    assert node.exists(f"{BIN}/demo")
