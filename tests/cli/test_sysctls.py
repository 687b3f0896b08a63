"""A recipe's `sysctls`, on the real kernel. Each test has a network namespace of its own."""

import subprocess

import pytest
from support.lab import eventually
from support.network import Network
from support.node import BIN, DEMO, NET, STATE, conflist
from support.watching import wait_until_idle

KEY = "net.ipv4.conf.all.rp_filter"
RANGE = "net.ipv4.ip_local_port_range"


class Kernel(Network):
    """The node's root has the namespace's /proc/sys/net, and no other part of /proc."""

    def __init__(self, node):
        super().__init__(node)
        self.mount_point = node.path("/proc/sys/net")
        self.mount_point.mkdir(parents=True, exist_ok=True)
        self.run("mount", "--bind", "/proc/sys/net", self.mount_point)
        self[KEY] = "0"

    @staticmethod
    def path(key):
        return "/proc/sys/" + key.translate(str.maketrans("./", "/."))

    def __getitem__(self, key):
        return " ".join(self.run("cat", self.path(key)).split())

    def __setitem__(self, key, value):
        self.run("tee", self.path(key), stdin=value)

    def install(self, sysctls, name="demo", code=0, files=()):
        return self.node.install(
            files, "--host-network", name=name, code=code, wrapper=self.enter, sysctls=sysctls
        )

    def uninstall(self, name="demo", code=0):
        return self.hosthook("uninstall", name, code=code)

    def status(self, name="demo", code=0):
        [installation] = self.hosthook("status", name, code=code)["installations"]
        return [line["verdict"] for line in installation["objects"]]

    def reboot(self):
        self.close()
        self.__init__(self.node)


@pytest.fixture
def kernel(node):
    kernel = Kernel(node)
    yield kernel
    kernel.close()


def test_a_value_is_set_checked_and_given_back(kernel, node):
    before = kernel[RANGE]
    wanted = {KEY: 2, RANGE: " 20000  30000\n"}
    assert kernel.install(wanted).objects("updated") == [KEY, RANGE]
    assert (kernel[KEY], kernel[RANGE], kernel.status()) == ("2", "20000 30000", ["ok", "ok"])
    stamps = node.stamps()
    assert kernel.install(wanted).objects("unchanged") == [KEY, RANGE]
    assert node.stamps() == stamps
    assert kernel.uninstall().objects("restored") == [KEY, RANGE]
    assert (kernel[KEY], kernel[RANGE], node.exists(STATE)) == ("0", before, False)


def test_keys_that_limit_each_other_are_set_and_given_back_in_an_order_that_works(kernel):
    lowest = "net.ipv4.ip_unprivileged_port_start"
    kernel[RANGE] = "1024 60000"
    kernel.install({RANGE: "20000 60000", lowest: 5000})
    kernel.install({RANGE: "3000 60000", lowest: 2000})
    assert (kernel[RANGE], kernel[lowest]) == ("3000 60000", "2000")
    kernel.uninstall()
    assert (kernel[RANGE], kernel[lowest]) == ("1024 60000", "1024")


FORWARD = "net.ipv4.ip_forward"


def test_what_the_kernel_changes_along_with_a_key_is_given_back_too(kernel):
    kernel.run("ip", "link", "add", "e0", "type", "bridge")
    before = {FORWARD: "0", "net.ipv4.conf.e0.forwarding": "1", "net.ipv4.conf.all.accept_redirects": "0"}
    for key, value in before.items():
        kernel[key] = value
    kernel.install({FORWARD: 1})
    kernel.install({"net.ipv4.conf.all.forwarding": 1, FORWARD: 1}, name="other")
    kernel.uninstall()
    assert kernel[FORWARD] == "1"
    kernel.uninstall("other")
    assert {key: kernel[key] for key in before} == before
    assert kernel["net.ipv4.conf.lo.forwarding"] == "0"


@pytest.mark.parametrize("name", ["demo", "other"])
def test_a_value_for_one_link_wins_over_the_one_for_all(kernel, name):
    one = "net.ipv4.conf.lo.forwarding"
    kernel[FORWARD] = "0"
    kernel.install({one: 0}, name=name)
    kernel.install({FORWARD: 1} | ({one: 0} if name == "demo" else {}))
    assert (kernel[FORWARD], kernel[one]) == ("1", "0")
    kernel.uninstall()
    assert (kernel[FORWARD], kernel[one]) == ("0", "0")


def test_a_link_that_is_made_again_does_not_have_our_value(kernel):
    key = "net.ipv4.conf.e0.proxy_arp"
    kernel.run("ip", "link", "add", "e0", "type", "bridge")
    kernel.install({key: 1})
    kernel.run("ip", "link", "delete", "e0")
    kernel.run("ip", "link", "add", "e0", "type", "bridge")
    assert kernel.status(code=3) == ["missing"]
    kernel[key] = "1"
    assert (kernel.uninstall().objects("gone"), kernel[key]) == ([key], "1")


def test_a_dry_run_sets_nothing(kernel, node):
    report = kernel.hosthook("install", node.recipe(sysctls={KEY: 1}), "--dry-run")
    assert (report.objects("updated"), kernel[KEY]) == ([KEY], "0")


def test_a_value_that_somebody_else_set_stays(kernel):
    kernel.install({KEY: 1})
    kernel[KEY] = "2"
    assert kernel.status(code=3) == ["changed"]
    assert (kernel.uninstall().objects("kept"), kernel[KEY]) == ([KEY], "2")


def test_a_repair_gives_back_what_it_displaced(kernel):
    kernel.install({KEY: 1})
    kernel[KEY] = "2"
    kernel.install({KEY: 1})
    kernel.uninstall()
    assert kernel[KEY] == "2"


def test_an_upgrade_keeps_the_first_value_and_gives_back_what_it_drops(kernel):
    before = kernel[RANGE]
    kernel.install({KEY: 1, RANGE: "20000 30000"})
    assert kernel.install({KEY: 2}).objects("restored") == [RANGE]
    assert (kernel[KEY], kernel[RANGE]) == ("2", before)
    kernel.uninstall()
    assert kernel[KEY] == "0"


@pytest.mark.parametrize("booted_with", ["1", "2"])
@pytest.mark.parametrize("installs_again", [True, False])
def test_after_a_reboot_the_old_value_is_the_new_boots(kernel, booted_with, installs_again):
    kernel.install({KEY: 1})
    kernel.reboot()
    kernel[KEY] = booted_with
    assert kernel.status(code=(0, 3)) == ["ok" if booted_with == "1" else "missing"]
    if installs_again:
        kernel.install({KEY: 1})
        assert kernel[KEY] == "1"
    kernel.uninstall()
    assert kernel[KEY] == booted_with


@pytest.mark.parametrize(
    ("second", "leaves_first", "between"),
    [("2", "one", "2"), ("2", "two", "1"), ("1", "one", "1"), ("1", "two", "1")],
)
def test_installations_share_a_key_and_leave_in_any_order(kernel, second, leaves_first, between):
    kernel.install({KEY: 1}, "one")
    warnings = kernel.install({KEY: second}, "two")["warnings"]
    assert any("one wants" in each for each in warnings) == (second != "1")
    assert kernel.status("one") == ["ok" if second == "1" else "shared"]
    kernel.uninstall(leaves_first)
    assert kernel[KEY] == between
    kernel.uninstall({"one": "two", "two": "one"}[leaves_first])
    assert kernel[KEY] == "0"


@pytest.mark.parametrize(
    "key",
    [
        "net.ipv4.conf.br.100.rp_filter",
        "net.ipv4.conf.br/100.rp_filter",
        "net/ipv4/conf/br.100/rp_filter",
        "net.ipv4.conf.${env.LINK}.rp_filter",
    ],
)
def test_a_links_name_may_have_a_dot(kernel, node, key):
    kernel.add_links("bridge", "br.100")
    kernel[printed := "net.ipv4.conf.br/100.rp_filter"] = "0"
    node.env["LINK"] = "br.100"
    assert (kernel.install({key: 1}).objects("updated"), kernel[printed]) == ([printed], "1")


@pytest.mark.parametrize(
    ("sysctls", "cause"),
    [
        *(
            ({key: 1}, "not the key of one sysctl")
            for key in ["net", "net..x", "net/../net/x", "net.//.net.x", "/net/x", "net.*.x", "net.${env.UP}"]
        ),
        ({KEY: "1\n2"}, "one line"),
        ({KEY: "${env.LINES}"}, "one line"),
        ({KEY: 1, KEY.replace(".", "/"): 2}, "repeated"),
        ({"net.ipv4.conf.all": 1}, "a group of keys"),
        ({"net.ipv4.route.flush": 1}, "both read and set"),
        ({"net.ipv4.conf.all.mc_forwarding": 1}, "both read and set"),
    ],
)
def test_a_bad_key_or_value_changes_nothing(kernel, node, sysctls, cause):
    node.env |= {"UP": "../net/x", "LINES": "1\n2"}
    before = node.tree()
    assert cause in kernel.install(sysctls, code=2, files=DEMO).error
    assert (node.tree(), kernel[KEY]) == (before, "0")


@pytest.mark.parametrize(
    ("value", "cause"),
    [('"a" {b}', "refuses it"), ("20000", "shows that as"), ("0x5000 30000", "20480 30000")],
)
def test_a_value_that_the_kernel_does_not_take_as_it_is_places_no_file(kernel, node, value, cause):
    before, files = kernel[RANGE], node.tree()
    assert cause in kernel.install({KEY: 1, RANGE: value}, code=1, files=DEMO).error
    assert (kernel[RANGE], node.listdir(BIN), kernel.status(code=3)) == (before, [], ["ok", "missing"])
    kernel.uninstall()
    assert (kernel[KEY], kernel[RANGE], node.tree()) == ("0", before, files)


def test_a_key_that_does_not_exist_is_set_once_it_does(kernel, node):
    key = "net.ipv4.conf.late0.arp_ignore"
    assert kernel.install({key: 2, KEY: 1}, code=3).objects("missing") == [key]
    assert (kernel[KEY], kernel.status(code=3)) == ("1", ["ok", "missing"])
    command = node.command("install", node.home / "demo.yaml", "--watch", "--host-network")
    # It ends with the namespace.
    watcher = subprocess.Popen([*kernel.enter, *command], stdout=subprocess.PIPE, env=node.environment())
    watcher.stdout.readline()
    kernel[KEY] = "2"
    kernel.add_links("bridge", "late0")
    eventually(lambda: kernel[key] == "2", "the watcher to set the key")
    assert kernel[KEY] == "2"
    wait_until_idle(watcher)
    kernel.ip("link delete late0")
    kernel.add_links("bridge", "late0")
    node.write("/wake-up", "")  # The watcher would otherwise look only after a minute.
    eventually(lambda: kernel[key] == "2", "the watcher to set the key of the new link")
    kernel.ip("link delete late0")
    assert kernel.uninstall().objects("gone") == [key]


@pytest.mark.parametrize("lacks", ["the flag", "the mount"])
def test_a_run_that_cannot_see_the_kernel_does_not_say_clean(kernel, node, lacks):
    kernel.install({KEY: 1})
    look_alike = node.write(kernel.path(KEY), "1\n")
    flags, wrapper = (
        ([], kernel.enter)
        if lacks == "the flag"
        else (["--host-network"], [*kernel.enter[:2], *kernel.enter[4:]])
    )
    [installation] = node.run("status", *flags, code=3, wrapper=wrapper)["installations"]
    assert [line["verdict"] for line in installation["objects"]] == ["unknown"]
    recipe = node.recipe(sysctls={KEY: 2})
    assert node.run("install", recipe, *flags, code=3, wrapper=wrapper).objects("unknown") == [KEY]
    assert node.run("uninstall", "demo", *flags, code=3, wrapper=wrapper).objects("held") == [KEY]
    assert (kernel[KEY], look_alike.read_text()) == ("1", "1\n")
    kernel.uninstall()
    assert kernel[KEY] == "0"


def test_a_read_only_mount_stops_an_install_and_holds_an_uninstall(kernel):
    kernel.install({KEY: 1})
    kernel.run("mount", "-o", "remount,bind,ro", kernel.mount_point)
    assert "Read-only" in kernel.install({KEY: 2}, code=1).error
    assert kernel.hosthook("uninstall", "demo", "--dry-run", "--assume-writable").objects("restored") == [KEY]
    assert (kernel.uninstall(code=3).objects("held"), kernel[KEY]) == ([KEY], "1")


def test_a_held_plugin_keeps_its_sysctls(kernel, node):
    kernel.install({KEY: 1}, files=DEMO)
    theirs = node.write(f"{NET}/20-theirs.conflist", conflist("demo"))
    assert (kernel.uninstall(code=3).objects("held"), kernel[KEY]) == ([KEY], "1")
    theirs.unlink()
    kernel.uninstall()
    assert kernel[KEY] == "0"


@pytest.mark.parametrize(("header", "value"), [("file (host network).", "1"), ("file.", "0")])
def test_a_pod_sets_sysctls_with_no_capability_and_only_on_the_hosts_network(kernel, node, header, value):
    (node.home / "hosts").write_text(f"# Kubernetes-managed hosts {header}\n")
    kernel.run("mount", "--bind", node.home / "hosts", "/etc/hosts")
    node.env["HOSTHOOK_HOST_SYSCTLS"] = "true"
    wrapper = [*kernel.enter, "setpriv", "--bounding-set=-all,+dac_override"]
    node.run("install", node.recipe(sysctls={KEY: 1}), code=0 if value == "1" else 3, wrapper=wrapper)
    assert kernel[KEY] == value


def test_adoption_leaves_a_value_that_nobody_recorded(kernel, node):
    kernel[KEY] = "1"
    report = kernel.hosthook("uninstall", "demo", "--adopt", "--recipe", node.recipe(sysctls={KEY: 1}))
    assert (report.objects("kept"), kernel[KEY]) == ([KEY], "1")
