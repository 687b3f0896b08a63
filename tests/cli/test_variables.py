"""Variables with types and defaults, and values that try to be more than one value."""

import json

import pytest
from support.node import BIN, BINARY, NET, config, conflist, plugin, released_binary

LIST = f"{NET}/10-net.conflist"
AWKWARD = ['", "type": "x', "two\nlines", "${env.OTHER}", "{{ .Values.x }}", '}], "x": [{', "\\", "$${"]


def entry_with(node, text, code=0, **env):
    node.write(LIST, conflist("bridge"))
    node.env = env
    report = node.install([plugin("demo")], chain=[{"type": "demo", "key": text}], code=code)
    return report.error if code else json.loads(node.read(LIST))["plugins"][1]["key"]


def own_config(members):
    return config("10-net.conflist", '{"name": "net", "plugins": [{"type": "demo", ' + members + "}]}")


@pytest.mark.parametrize(
    ("text", "env", "value"),
    [
        ("${env.X:-info}", {}, "info"),
        ("${env.X:-info}", {"X": ""}, "info"),
        ("${env.X:-info}", {"X": "5"}, "5"),
        ("${env.X:-}", {}, ""),
        ("${env.X:-a:-b}", {}, "a:-b"),
        ("${int:env.X:-1500}", {}, 1500),
        ("${int:env.X:--1}", {}, -1),
        ("${int:env.X}", {"X": "0090"}, 90),
        ("${bool:env.X:-false}", {}, False),
        ("${bool:env.X:-false}", {"X": "True"}, True),
        (["${int:env.X}", {"on": "${bool:env.Y}"}], {"X": "1", "Y": "false"}, [1, {"on": False}]),
        ("port ${int:env.X}", {"X": "80"}, "port 80"),
        ("${int:env.X}${int:env.X}", {"X": "1"}, "11"),
        ("$${int:env.X}", {}, "${int:env.X}"),
    ],
)
def test_a_chain_entry_gets_a_value_of_the_variables_type(node, text, env, value):
    assert json.dumps(entry_with(node, text, **env)) == json.dumps(value)


@pytest.mark.parametrize(
    ("text", "value"),
    [("${int:env.MTU}", each) for each in ('1, "x": 2', "", "1.5", "1e3", " 1", "1\n", "0x10", "9" * 20)]
    + [("${bool:env.MTU:-true}", each) for each in ("yes", "1", "true ")]
    + [("${int:env.MTU:-many}", "1"), ("${env.MTU:-${env.OTHER}}", "1"), ("${float:env.MTU}", "1")],
)
def test_a_value_or_default_of_another_type_is_refused_by_name(node, text, value):
    assert "MTU" in entry_with(node, text, code=2, MTU=value)
    assert node.texts() == {LIST[1:]: conflist("bridge")}


def test_an_error_does_not_show_the_value(node):
    assert "hunter2" not in entry_with(node, "${int:env.X}", code=2, X="hunter2")


def test_elsewhere_a_typed_variable_is_checked_and_written_as_text(node):
    files = [
        {"path": "/etc/demo-${int:env.N:-1}", "content": "on=${bool:env.ON:-TRUE}"},
        own_config('"mtu": ${int:env.N:-1}, "label": "${int:env.N:-1}"'),
    ]
    node.env = {"N": "../x"}
    assert "N is not a whole number" in node.install(files, code=2).error
    node.env = {"N": "07"}
    node.install(files)
    assert node.read("/etc/demo-7") == "on=true"
    assert json.loads(node.read(LIST))["plugins"] == [{"type": "demo", "mtu": 7, "label": "7"}]


@pytest.mark.parametrize("value", AWKWARD)
def test_an_awkward_value_stays_one_value(node, value):
    node.env = {"X": value, "OTHER": "expanded again"}
    files = [
        plugin("mesh"),
        own_config('"key": "${env.X:-none}"'),
        {"path": "/etc/list.json", "content": '["${env.X:-none}"]'},
        {"path": "/etc/plain", "content": "${env.X:-none}"},
    ]
    node.install(files, chain=[{"type": "mesh", "key": "${env.X:-none}"}])
    assert json.loads(node.read(LIST))["plugins"] == [
        {"type": each, "key": value} for each in ("demo", "mesh")
    ]
    assert (json.loads(node.read("/etc/list.json")), node.read("/etc/plain")) == ([value], value)


@pytest.mark.parametrize(
    ("members", "value"),
    [
        ('"mtu": ${env.X:-1}', '1, "x": 2'),
        ('"mtu": ${env.X:-1}', ', "x": 2'),
        ('"mtu": ${env.X:-1}', '1}, {"type": "x"'),
        ('"dns": {"search": [${env.X:-}]}', '"a"], "x": ["b"'),
        ('"dir": "c:\\${env.X}"', '", "x": "'),
    ],
)
def test_a_value_outside_a_json_string_adds_no_key(node, members, value):
    node.env = {"X": value}
    assert "X" in node.install([own_config(members)], code=2)["error"]["cause"]
    assert node.texts() == {}


@pytest.mark.parametrize(
    ("members", "value"),
    [
        ('"mtu": ${env.X}', "1400"),
        ('"ipam": ${env.X}', '{"type": "host-local"}'),
        ('"dns": {"search": [${env.X}]}', '"a", "b"'),
        ('${env.X} "last": 1', '"mtu": 1400,'),
        ('${env.X} "last": 1', ""),
    ],
)
def test_whole_json_still_goes_where_a_recipe_asks_for_it(node, members, value):
    node.env = {"X": value}
    node.install([own_config(members.replace("env.X", "env.X:-"))])
    assert node.read(LIST) == own_config(members.replace("${env.X}", value))["content"]


@pytest.mark.parametrize(
    ("path", "text", "value"),
    [
        (LIST, '{"name": "net", "plugins": [{"type": "demo", "mtu": ${env.X}}]}', '1400, "a": 2'),
        (LIST, '{"name": "net", "plugins": [{"type": "demo"${env.X}]}', '}, {"type": "portmap"}'),
        ("/etc/demo/a.json", '["${env.X}"]', 'a", "b'),
        ("/etc/demo/a.json", '{"dir": "c:\\${env.X}"}', "\\"),
        ("/etc/demo/a.json", "[section]\nurl=${env.X}", "http://a:1"),
        ("/etc/demo/a.conf", "{ url: ${env.X} }", "http://a:1"),
    ],
)
def test_a_plain_variable_is_filled_in_as_the_released_binary_does_it(node, path, text, value):
    node.env, node.checked = {"X": value}, False
    written = []
    for node.binary in (released_binary(), BINARY):
        node.install([{"path": path, "content": text}])
        written.append(node.read(path))
        node.uninstall()
    assert written[0] == written[1]


@pytest.mark.parametrize("text", ["[section]\nurl=${env.X:-none}", "{ url: ${env.X:-none} }"])
def test_content_that_is_not_json_takes_any_value(node, text):
    node.env = {"X": "http://a:1"}
    node.install([{"path": "/etc/demo/a.json", "content": text}])
    assert "http://a:1" in node.read("/etc/demo/a.json")


def test_a_plain_variable_that_breaks_a_config_is_refused(node):
    node.env = {"X": "1}"}
    assert "no runtime loads" in node.install([own_config('"mtu": ${env.X}')], code=2).error


def test_an_uninstall_needs_none_of_the_installs_variables(node):
    node.write(LIST, conflist("bridge"))
    before = node.tree()
    node.env = {"NAME": "mesh", "MTU": "9000"}
    node.install(
        [plugin("${env.NAME:-demo}", "#!/bin/sh\n")], chain=[{"type": "mesh", "mtu": "${int:env.MTU}"}]
    )
    node.env = {}
    node.run("status")
    node.uninstall()
    assert node.tree() == before


def test_adoption_says_when_it_went_by_a_default(node):
    node.write(LIST, conflist("bridge", {"type": "demo", "mtu": 9000}))
    node.write(f"{BIN}/demo", "older")
    recipe = node.recipe(
        files=[plugin("${env.NAME:-demo}")], chain=[{"type": "${env.NAME:-demo}", "mtu": "${int:env.MTU}"}]
    )
    [warning] = node.uninstall("demo", "--adopt", "--recipe", recipe)["warnings"]
    assert "NAME is not set here" in warning
    assert (node.types(LIST), node.listdir(BIN)) == (["bridge"], [])
