"""Rules 13 and 14 for network state: what was there first stays, and what an upgrade drops is remembered."""

from collections.abc import Callable
from typing import NamedTuple

import pytest
from support.network import FIREWALLS
from support.node import BIN, NET, STATE, conflist, plugin


class Kind(NamedTuple):
    """`add` makes the object with a number. `wide` claims the numbers 1 and 2, and `first` only 1."""

    add: Callable
    wide: list
    first: list


def add_chain(net, number):
    for program in FIREWALLS:
        net.add_rules(program, "nat", f"-N DEMO-{number}", f"-A PREROUTING -j DEMO-{number}")


def add_firewall_rule(net, number):
    net.add_rules("iptables-nft", "filter", f"-A FORWARD -m comment --comment demo-{number}")


KINDS = {
    "links": Kind(lambda net, n: net.add_links("bridge", f"demo{n}"), ["demo#"], ["demo1"]),
    "chains": Kind(add_chain, ["DEMO-*"], ["DEMO-1"]),
    "firewallRules": Kind(add_firewall_rule, ["demo-*"], ["demo-1"]),
    "ipsets": Kind(lambda net, n: net.run("ipset", "create", f"demo{n}", "hash:ip"), ["demo*"], ["demo1"]),
    "nftTables": Kind(lambda net, n: net.run("nft", f"add table ip demo{n}"), ["demo*"], ["demo1"]),
    "routes": Kind(
        lambda net, n: net.ip(f"route add blackhole 10.{n}.0.0/16 proto 81 table 10{n}"),
        [{"protocol": 81}],
        [{"table": 101}],
    ),
    "routingRules": Kind(
        lambda net, n: net.ip(f"rule add priority 10{n} from 10.{n}.0.1 lookup 81"),
        [{"table": 81}],
        [{"priority": 101}],
    ),
}
LINKS = {"links": ["demo#"]}


def install(net, network, *flags, name="demo"):
    return net.hosthook("install", net.node.recipe(name, network=network), *flags)


def demo_links(net):
    return sorted(name for name in net.links() if name.startswith("demo"))


@pytest.mark.parametrize("key", KINDS)
def test_what_the_install_saw_stays_and_what_came_later_goes(net, key):
    kind = KINDS[key]
    kind.add(net, 1)
    before = net.state()
    install(net, {key: kind.wide})
    kind.add(net, 2)
    net.hosthook("uninstall", "demo")
    assert (net.state(), net.node.exists(STATE)) == (before, False)


BETWEEN = {
    "a reinstall": lambda net: install(net, LINKS),
    "a reinstall that cannot see the network": lambda net: net.node.install(network=LINKS),
    "an upgrade to a wider claim": lambda net: install(net, {"links": ["demo*"]}),
    "an upgrade that drops the claim": lambda net: install(net, {"links": ["other0"]}),
    "a held uninstall": lambda net: net.node.run("uninstall", "demo", code=3, wrapper=net.enter),
}


@pytest.mark.parametrize("between", BETWEEN)
def test_later_runs_do_not_change_which_link_was_there_first(net, between):
    net.add_links("bridge", "demo1")
    install(net, LINKS)
    net.add_links("bridge", "demo2")
    BETWEEN[between](net)
    net.hosthook("uninstall", "demo")
    assert demo_links(net) == ["demo1"]


def test_a_link_that_is_older_than_the_upgrade_that_claims_it_stays(net):
    install(net, {"links": ["other0"]})
    net.add_links("bridge", "demo1")
    install(net, LINKS)
    net.hosthook("uninstall", "demo")
    assert demo_links(net) == ["demo1"]


def test_reset_leaves_a_link_that_the_install_saw(net):
    net.add_links("bridge", "demo1")
    install(net, LINKS)
    net.add_links("bridge", "demo2")
    net.hosthook("reset", "--yes")
    assert demo_links(net) == ["demo1"]


@pytest.mark.parametrize("order", [("demo", "twin"), ("twin", "demo")], ids=" then ".join)
def test_the_last_of_two_installations_takes_only_what_is_newer_than_both(net, order):
    net.add_links("bridge", "demo1")
    install(net, LINKS)
    net.add_links("bridge", "demo2")
    install(net, LINKS, name="twin")
    for name in order:
        net.hosthook("uninstall", name)
    assert demo_links(net) == ["demo1"]


@pytest.mark.parametrize("sees_later", [False, True])
def test_whatever_matches_goes_if_the_install_could_not_see_the_network(net, sees_later):
    net.add_links("bridge", "demo1")
    net.node.run("install", net.node.recipe(network=LINKS), wrapper=net.enter)
    net.add_links("bridge", "demo2")
    if sees_later:
        install(net, LINKS)
    net.hosthook("uninstall", "demo")
    assert demo_links(net) == []


@pytest.mark.parametrize("adopter", ["install", "reinstall", "uninstall"])
def test_adoption_takes_an_older_link(net, adopter):
    net.add_links("bridge", "demo1")
    if adopter != "install":
        install(net, LINKS)
    if adopter == "uninstall":
        net.hosthook("uninstall", "demo", "--adopt", "--recipe", net.node.recipe(network=LINKS))
    else:
        install(net, LINKS, "--adopt")
        net.hosthook("uninstall", "demo")
    assert demo_links(net) == []


@pytest.mark.parametrize("key", KINDS)
def test_an_upgrade_keeps_the_claim_that_it_drops(net, key):
    kind, before = KINDS[key], net.state()
    install(net, {key: kind.first})
    kind.add(net, 1)
    in_use = net.state()
    install(net, {"links": ["other0"]})
    assert net.state() == in_use
    net.hosthook("uninstall", "demo")
    assert (net.state(), net.node.exists(STATE)) == (before, False)


def test_claims_outlast_several_upgrades_and_a_recipe_with_no_network(net):
    for number in (1, 2, 3):
        net.node.install(network={"links": [f"demo{number}"]})
        net.add_links("bridge", f"demo{number}")
    net.node.install()
    stamps = net.node.stamps()
    net.node.install()
    assert net.node.stamps() == stamps
    net.node.run("uninstall", "demo", code=3, wrapper=net.enter)
    net.hosthook("uninstall", "demo")
    assert demo_links(net) == []


@pytest.mark.parametrize("key", KINDS)
def test_a_retracted_claim_is_forgotten_and_nothing_is_removed(net, key):
    kind = KINDS[key]
    install(net, {key: kind.wide})
    kind.add(net, 2)
    theirs = net.state()
    kind.add(net, 1)
    both = net.state()
    install(net, {key: kind.first, "retract": {key: kind.wide}})
    assert net.state() == both
    net.hosthook("uninstall", "demo")
    assert (net.state(), net.node.exists(STATE)) == (theirs, False)


def test_a_retraction_forgets_only_the_claim_that_equals_it(net):
    net.node.install(network={"links": ["demo*", "demo1", {"name": "demo2", "type": "bridge"}]})
    net.node.install(network={"links": ["demo3"]}, name="other")
    net.add_links("bridge", "demo1", "demo2", "demo3", "demo4")
    retract = {"links": [{"name": "demo*"}, "demo2", "demo3"], "ipsets": ["demo1"]}
    net.node.install(network={"retract": retract})
    net.hosthook("uninstall", "demo")
    assert demo_links(net) == ["demo3", "demo4"]
    net.hosthook("uninstall", "other")
    assert demo_links(net) == ["demo4"]


def test_a_retraction_lasts_after_the_recipe_has_dropped_it(net):
    net.node.install(network=LINKS)
    net.node.install(network={"retract": LINKS})
    net.node.install()
    net.add_links("bridge", "demo1")
    net.node.run("uninstall", "demo", wrapper=net.enter)
    assert (demo_links(net), net.node.exists(STATE)) == (["demo1"], False)


def test_a_retraction_claims_nothing_on_a_new_node_and_may_name_the_uplink(net):
    before = net.state()
    install(net, {"retract": {"links": ["eth*"]}})
    net.hosthook("uninstall", "demo", "--adopt", "--recipe", net.node.home / "demo.yaml")
    assert (net.state(), net.node.exists(STATE)) == (before, False)


@pytest.mark.parametrize("retract", [["demo*"], {"bridges": ["demo*"]}, {"retract": LINKS}], ids=str)
def test_a_malformed_retraction_changes_nothing(node, retract):
    node.install(network=LINKS)
    node.checked = False
    stamps = node.stamps()
    node.install(network={"retract": retract}, code=2)
    assert node.stamps() == stamps


def test_an_install_that_could_not_see_the_network_spares_what_another_saw_was_there_first(net):
    net.add_links("bridge", "demo1")
    install(net, LINKS, name="sighted")
    net.node.install(name="blind", network=LINKS)
    net.add_links("bridge", "demo2")
    for name in ("blind", "sighted"):
        net.hosthook("uninstall", name)
    assert (demo_links(net), net.node.exists(STATE)) == (["demo1"], False)


def test_doctor_removes_the_files_of_a_held_uninstall_and_leaves_its_network(net):
    net.node.install([plugin("demo")], network={"links": ["demo0"]})
    net.add_links("bridge", "demo0")
    holder = net.node.write(f"{NET}/10-site.conflist", conflist("demo"))
    net.node.uninstall(code=3)
    holder.unlink()
    for flags in (["--dry-run"], []):
        report = net.hosthook("doctor", "--fix", "--only=installations", *flags, code=3)
        assert (report.verdicts(f"{BIN}/demo"), report.objects("removed")) == (["removed"], [])
        assert (net.node.exists(f"{BIN}/demo"), "demo0" in net.links()) == (bool(flags), True)
    assert net.hosthook("uninstall", "demo").objects("removed") == ["demo0"]
