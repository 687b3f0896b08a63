"""`hosthook check`, and what `install` makes of the same mistakes."""

import json
import subprocess

import pytest
import yaml
from support.node import BIN, BINARY, DEMO, NET, PROJECT, Report, config, conflist, pattern, plugin, schema

LIST = "05-demo.conflist"
SINGLE_TEXT = '{"name": "demo", "type": "demo"}'
NOT_LOADED = {
    "template": (LIST, '{"name": "demo", "plugins": [{"type": "demo", "mtu": {{ .Values.mtu }}}]}', "{{ }}"),
    "template for a type": (LIST, conflist("{{ .Values.type }}"), "{{ }}"),
    "cut off": (LIST, conflist("demo")[:-4], "cut off"),
    "empty": (".hidden.json", "", "it is empty"),
    "yaml": (LIST, "name: demo\n", "not valid JSON"),
    "byte order mark": (LIST, "\ufeff" + conflist("demo"), "BOM"),
    "no type": (LIST, conflist({"mtu": 1}), "has no type"),
    "no name": (LIST, '{"plugins": [{"type": "demo"}]}', "has no name"),
    "no plugins": (LIST, '{"name": "demo"}', "no 'plugins' list"),
    "empty plugins": (LIST, conflist(), "lists nothing"),
    "a list in a .conf": ("05-demo.conf", conflist("demo"), "only from a .conflist"),
    "one plugin in a .conflist": (LIST, SINGLE_TEXT, "no 'plugins' list"),
}
DOUBTFUL = {
    "two stars": ({"generated": [pattern("demo.d/**")]}, "does not reach into directories"),
    "braces": ({"generated": [pattern("demo.{conf,json}")]}, "braces match only themselves"),
    "question mark": ({"sockets": [{"path": "/run/demo?.sock"}]}, "? matches only itself"),
    "class": ({"generated": [pattern("[0-9]*-demo.conf")]}, "brackets"),
    "regular expression": ({"generated": [pattern(r"demo\.conf")]}, "backslash"),
    "iptables": ({"network": {"links": ["demo+"]}}, "unlike in iptables"),
    "variable in a claim": ({"network": {"links": ["de${env.X}"]}}, "not filled in"),
    "star in a file": ({"files": [{"path": "/etc/demo/*", "content": ""}]}, "is no pattern"),
    "star in a plugin": ({"generated": [pattern("*.conf", plugin="demo*")]}, "is no pattern"),
    "template in a string": ({"files": [config(LIST, conflist({"type": "a", "b": "{{ c }}"}))]}, "{{ }}"),
    "variable in a key": ({"files": [*DEMO], "chain": [{"type": "demo", "a": {"${env.K}": 1}}]}, "in a key"),
    "network name": ({"files": [config(LIST, conflist("demo", name="my net"))]}, "would fail every pod"),
    "part": ({"files": [config(LIST, conflist("a")), config("net/b.conf", "{")]}, "net/b.conf"),
}


def check(recipe, code=0, wrapper=(), **env):
    done = subprocess.run(
        [*wrapper, BINARY, "check", recipe, "-o", "json"], capture_output=True, text=True, env=env
    )
    assert done.returncode == code, done.stdout + done.stderr
    report = Report(json.loads(done.stdout))
    schema("report").validate(report)
    return report


def reasons(report, verdict):
    return "\n".join(line["reason"] for line in report["objects"] if line["verdict"] == verdict)


@pytest.mark.parametrize("case", NOT_LOADED)
def test_a_config_that_no_runtime_loads_is_refused_before_any_change(node, case):
    name, text, cause = NOT_LOADED[case]
    recipe = node.recipe(files=[plugin("demo"), config(name, text)])
    stamps = node.stamps()
    for report in (check(recipe, 2), node.run("install", recipe, code=2)):
        assert name in report.error
        assert cause in report.error
    assert node.stamps() == stamps


@pytest.mark.parametrize(
    "files",
    [
        [{"path": "${hostCNINetDir}/" + LIST, "from": f"configs/{LIST}"}],
        [{"path": "${hostCNINetDir}", "from": "configs"}],
        [{"path": f"{NET}/{LIST}", "content": "{"}],
        [{"path": f"{NET}/{LIST}", "symlink": "real"}, config("real", "{")],
    ],
    ids=["from a file", "from a directory", "absolute", "symlink"],
)
def test_a_bad_config_is_found_however_the_recipe_brings_it(node, files):
    (node.home / "configs").mkdir()
    (node.home / "configs" / LIST).write_text("{")
    recipe = node.recipe(files=files)
    assert LIST in check(recipe, 2).error
    assert LIST in node.run("install", recipe, code=2).error


def test_a_bad_part_is_refused_where_the_runtime_loads_parts(node):
    node.write("/etc/containerd/config.toml", "version = 3")
    node.write(f"{NET}/10-net.conflist", conflist("bridge"))
    before = node.tree()
    assert "net/demo.conf" in node.install([config("net/demo.conf", "{")], code=2).error
    assert node.tree() == before


@pytest.mark.parametrize("case", DOUBTFUL)
def test_check_refuses_and_install_only_warns_of_what_may_be_in_use(node, case):
    keys, cause = DOUBTFUL[case]
    recipe = node.recipe(**keys)
    assert cause in check(recipe, 2).error
    assert cause in "".join(node.run("install", recipe)["warnings"])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"files": [plugin("demo", mode="0644")], "chain": [{"type": "demo"}]}, "is not executable"),
        ({"files": [plugin("demo", "exit 0"), DEMO[1]]}, "neither a program nor a script"),
        ({"files": [{"path": f"{NET}/kube.conf", "kubeconfig": True}]}, "is a kubeconfig"),
        ({"files": [config(LIST, conflist("a")[:-2] + ', "disableGC": 1}')]}, "CNI 1.1"),
        ({"files": [{"path": "/var/lib/hosthook/x", "content": ""}]}, "state directory"),
        ({"files": [{"path": BIN, "content": ""}]}, "has to stay a directory"),
        ({"files": [config("a", ""), config("a/b", "")]}, "below the file"),
        (
            {"files": [{"path": "/var/snap/microk8s/current/args/cni-network/a.conf", "content": "{"}]},
            "no runtime",
        ),
        ({"files": [DEMO[0] | {"when": {"port": 1}}, DEMO[1] | {"when": {"port": 2}}]}, "the same 'when'"),
        ({"files": [{"path": "/a", "from": "bin/*"}]}, "is no pattern"),
        ({"sysctls": {"net.ipv4.conf.{{.Values.link}}.rp_filter": "1"}}, "{{ }}"),
        ({"sysctls": {"net.ipv4.conf.all.rp_filter": "{{ .Values.filter }}"}}, "{{ }}"),
        ({"sysctls": {"net.ipv4.conf.eth?.rp_filter": "1"}}, "is no pattern"),
        ({"chain": [{"type": "demo", "ipam": "dhcp"}]}, "is not an object"),
        ({"chain": [{"type": "demo", "mtu": "${int:env.MTU:-x}"}]}, "default of MTU"),
    ],
)
def test_check_finds_without_a_node_what_an_install_would_meet(node, keys, cause):
    assert cause in check(node.recipe(**keys), 2).error


def test_a_config_beyond_our_limits_is_not_called_broken(node):
    recipe = node.recipe(files=[config(LIST, conflist({"type": "a", "n": "N"}).replace('"N"', "1e999"))])
    for report in (check(recipe, 2), node.run("install", recipe, code=2)):
        assert "a runtime may load it" in report.error
        assert "no runtime loads" not in report.error


def test_what_a_runtime_loads_or_never_reads_passes(node):
    (node.home / "latin").write_bytes(SINGLE_TEXT.replace("}", ', "by": "Andr\xe9"}').encode("latin-1"))
    recipe = node.recipe(
        files=[
            plugin("demo"),
            {"path": f"{NET}/10-latin.conf", "from": "latin"},
            config("20-parts.conflist", '{"name": "parts"}'),
            config("parts/first.conf", '{"type": "demo"}'),
            config("demo.d/settings.conf", "key = {{ value }}"),
            config("template.conflist.in", "{{ .PodCIDR }}"),
        ]
    )
    assert check(recipe)["summary"] == "check demo: no mistakes"
    node.run("install", recipe)


def test_check_says_what_it_could_not_check(node):
    recipe = node.recipe(
        files=[
            {"path": "${hostCNINetDir}/" + LIST, "from": "/only/in/the/image"},
            {"path": "${env.DIR}/kubeconfig", "kubeconfig": True},
            config("10-whole.conflist", "${env.CONFIG}"),
            config("20-typed.conf", '{"name": "${env.NET}", "type": "demo", "mtu": ${int:env.MTU}}'),
        ],
        generated=[pattern("${env.NET}/*")],
        chain=[{"type": "mesh"}],
    )
    skipped = reasons(check(recipe), "skipped")
    for word in ("/only/in/the/image", "DIR", "CONFIG", "NET", "MTU", "10-whole.conflist", "no plugin mesh"):
        assert word in skipped
    assert "10-whole.conflist" in check(recipe, 2, CONFIG="{").error


@pytest.mark.parametrize("text", ['{"name": "${env.NET}"', '{"mtu": ${env.MTU}, "a": {{ .Values.a }}}'])
def test_an_unset_variable_hides_no_other_mistake(node, text):
    assert LIST in check(node.recipe(files=[config(LIST, text)]), 2).error


def test_the_text_report_lists_every_mistake(node):
    recipe = node.recipe(files=[config(LIST, "{")], generated=[pattern("**")])
    done = subprocess.run([BINARY, "check", recipe], capture_output=True, text=True)
    assert [line.split()[:3] for line in done.stdout.splitlines()] == [["blocked", "recipe", "line"]] * 2
    assert (done.returncode, "has 2 mistakes" in done.stderr) == (2, True)


def test_check_looks_at_nothing_of_this_machines_node(node):
    log = node.home / "calls"
    check(node.recipe(files=DEMO), wrapper=["strace", "-f", "-e", "trace=%file", "-o", log], PATH="/usr/bin")
    assert [
        word for word in ("cni", "containerd", "/var/lib") if word in log.read_text().split("\n", 1)[1]
    ] == []


def test_every_built_in_and_example_recipe_passes(tmp_path):
    recipes = [path.stem for path in (PROJECT / "manifests/recipes").iterdir()]
    for path in [*PROJECT.glob("examples/**/*.yaml"), *PROJECT.glob("charts/*/values.yaml")]:
        if "templates" in path.parts:
            continue
        parsed = next(yaml.safe_load_all(path.read_text()), None) or {}
        if parsed.get("apiVersion") == "hosthook/v1":
            recipes.append(path)
        elif isinstance(in_values := parsed.get("hosthook", {}).get("recipe"), dict):
            recipes.append(tmp_path / f"{path.parent.name}.yaml")
            recipes[-1].write_text(yaml.safe_dump({"apiVersion": "hosthook/v1", **in_values}))
    assert PROJECT / "examples/plugins.yaml" in recipes
    for recipe in recipes:
        check(recipe)


@pytest.mark.parametrize(("name", "warned"), [("05-demo.conf", False), ("20-demo.conf", True)])
def test_a_config_of_ours_that_sorts_after_another_gets_a_warning(node, name, warned):
    node.write(f"{NET}/10-site.conflist", conflist("bridge"))
    recipe = {"files": [plugin("demo"), plugin("mesh"), config(name, SINGLE_TEXT)], "chainInto": "all"}
    for chain in ([], [{"type": "mesh"}]):
        for report in (node.install(**recipe, chain=chain), node.run("status")):
            assert (f"sorts after {NET}/10-site.conflist" in "".join(report["warnings"])) == warned


def test_check_lists_a_plugin_that_a_config_calls_and_the_recipe_does_not_place(node):
    recipe = node.recipe(files=[plugin("demo"), config(LIST, conflist("dmeo"))])
    assert "no plugin dmeo" in reasons(check(recipe), "skipped")


@pytest.mark.parametrize("first", ["of the node", "of the recipe"])
def test_install_only_warns_of_settings_that_sort_after_a_config(node, first):
    files = [config("99-settings.json", '{"logLevel": "info"}')]
    if first == "of the node":
        node.write(f"{NET}/10-site.conflist", conflist("bridge"))
    else:
        files += DEMO
    assert "99-settings.json" in "".join(node.install(files)["warnings"])
    assert "99-settings.json" in check(node.recipe(files=files), 2).error


@pytest.mark.parametrize(
    ("site", "name", "text"),
    [
        (conflist("bridge"), "05-settings.json", "{}"),
        ("{", "99-settings.json", "{}"),
        (conflist("bridge"), "99-settings.json", "[]"),
        (conflist("bridge"), "99-settings.conf", "log=info"),
        (conflist("bridge"), "99-demo.conf", '{"cniVersion": "1.0.0", "name": "demo"}'),
    ],
)
def test_any_other_file_with_the_name_of_a_config_is_refused(node, site, name, text):
    node.write(f"{NET}/10-site.conflist", site)
    assert name in node.install([config(name, text)], code=2).error
