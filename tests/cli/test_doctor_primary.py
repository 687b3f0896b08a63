"""`doctor` says when a node has no network or the wrong one, and `--fix` never makes it so."""

import pytest
from support.doctor import (
    CONTAINERD_CONFIG,
    SITE,
    add_plugins,
    assert_healthy,
    bridge,
    findings,
    only_reported,
    paste,
    single,
    start,
)
from support.node import BIN, NET, conflist
from support.runtime import CONTAINERD, Runtime

FLANNEL, MULTUS = f"{NET}/10-flannel.conflist", f"{NET}/00-multus.conf"
SAMPLES = {
    "10-containerd-net.conflist": "containerd-net",
    "87-podman-bridge.conflist": "podman",
    "100-crio-bridge.conflist": "crio",
    "nerdctl-bridge.conflist": "bridge",
}
LIST, BOM = conflist(bridge(), name="site"), "\ufeff"


def run_flannel(node):
    add_plugins(node, "flannel")
    node.write(FLANNEL, conflist("flannel", name="cbr0"))
    start(node, "flanneld")


def run_multus(node, delegate):
    add_plugins(node, "multus-shim")
    node.write(MULTUS, single("multus", type="multus-shim", clusterNetwork=delegate))
    start(node, "multus-daemon")


@pytest.mark.parametrize(
    "rest", [{}, {"99-loopback.conf": single("lo", type="loopback")}, {"10-site.yaml": LIST}]
)
def test_a_kubelet_with_no_network(working, rest):
    working.path(SITE).unlink()
    for name, text in rest.items():
        working.write(f"{NET}/{name}", text)
    finding = only_reported(working)
    assert (finding["path"], finding["harm"]) == (NET, "no-pods")
    working.write("/proc/2/cmdline", "sshd\0")
    assert_healthy(working)


def test_a_loopback_config_that_sorts_first(working):
    working.write(f"{NET}/00-loopback.conf", single("lo", type="loopback"))
    assert "nothing but its loopback" in only_reported(working)["reason"]


@pytest.mark.parametrize("flags", [[], ["--only=configs"]])
def test_fix_never_exits_0_having_taken_the_last_config(working, flags):
    working.write("/proc/2/cmdline", "sshd\0")
    working.write(SITE, "")
    assert working.run("doctor", "--fix", *flags, code=3).verdicts(NET) == ["missing"]


@pytest.mark.parametrize("dead", [conflist("gone"), "", "{"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_fix_never_hands_a_node_to_a_sample(working, sample, dead):
    working.path(SITE).unlink()
    working.write(f"{NET}/05-dead.conflist", dead)
    working.write(f"{NET}/{sample}", conflist(bridge("10.88.0.0/16"), name=SAMPLES[sample]))
    assert f"{sample} would take over" in only_reported(working)["fix"]
    working.path(f"{NET}/05-dead.conflist").unlink()
    assert_healthy(working)  # A node that was set up with one is its owner's choice.


def test_podmans_network_is_known_by_its_bridge(working):
    working.write(SITE, conflist("gone"))
    working.write(f"{NET}/web.conflist", conflist(bridge("10.89.0.0/24", bridge="cni-podman1"), name="web"))
    assert "web.conflist would take over" in only_reported(working)["fix"]


def test_on_crio_a_config_that_gave_way_to_a_sample_stays(working):
    working.write("/etc/crio/crio.conf", "")
    working.write(SITE, conflist("gone"))
    working.write(f"{NET}/11-crio-ipv4-bridge.conflist", conflist(bridge("10.85.0.0/16"), name="crio"))
    finding = only_reported(working)
    assert (finding["path"], finding["harm"]) == (SITE, "no-traffic")


@pytest.mark.parametrize(
    "files",
    [
        {f"{NET}/10-containerd-net.conf": LIST},
        {f"{NET}/10-containerd-net.conflist": conflist(bridge(), "gone"), "/etc/crio/crio.conf": ""},
    ],
)
def test_a_sample_is_not_cured_into_the_place_of_a_real_network(working, files):
    for path, text in files.items():
        working.write(path, text)
    assert "take the place of 10-site.conflist" in only_reported(working)["fix"]


def test_a_cut_off_config_stays_if_only_the_loopback_would_remain(working):
    working.write(SITE, LIST[:40])
    working.write(f"{NET}/99-loopback.conf", single("lo", type="loopback"))
    assert "no working config would take over" in only_reported(working)["fix"]


def test_a_fault_that_a_repair_uncovers_comes_with_its_command(working):
    working.write(SITE, BOM + conflist(bridge(), "gone"))
    assert paste(working.run("doctor", "--fix", code=3)["answer"]["command"]) == 0
    assert working.types(SITE) == ["bridge"]


def test_canal_runs_flannels_agent_so_an_old_config_of_flannels_is_not_hidden(working):
    run_flannel(working)
    working.rename(SITE, f"{NET}/10-canal.conflist")
    assert_healthy(working)


def test_a_sample_that_a_departed_product_renamed_does_not_come_back(working):
    working.rename(SITE, f"{NET}/87-podman.conflist.cilium_bak")
    working.write(f"{NET}/05-cilium.conflist", conflist("cilium-cni"))
    assert "take over" in only_reported(working)["fix"]


@pytest.mark.parametrize(
    ("name", "text", "cured_name"),
    [
        ("10-site.conf", LIST, "10-site.conflist"),
        ("10-site.json", LIST, "10-site.conflist"),
        ("10-site.conflist", single("site", **bridge()), "10-site.conf"),
        ("10-site.conflist", BOM + LIST, "10-site.conflist"),
        ("10-site.conf", BOM + LIST.replace("\n", "\r\n"), "10-site.conflist"),
    ],
)
def test_a_config_that_can_be_mended_is_mended(working, name, text, cured_name):
    working.path(SITE).unlink()
    working.write(f"{NET}/{name}", text, 0o600)
    working.write(f"{NET}/99-other.conflist", conflist("portmap", name="other"))
    assert paste(working.run("doctor", code=3)["answer"]["command"]) == 0
    assert working.listdir(NET) == [cured_name, "99-other.conflist"]
    assert working.read(f"{NET}/{cured_name}") == text.removeprefix(BOM)
    assert working.tree()[f"{NET}/{cured_name}"]["mode"] == "-rw-------"
    working.run("restore", working.run("restore")["setAside"][0]["id"])
    assert working.read(f"{NET}/{name}") == text


@pytest.mark.parametrize(
    "text", [LIST.replace('"site",', '"site"'), "// ours\n" + LIST, LIST.replace('"name"', '"nmae"')]
)
def test_a_config_with_a_slip_is_left_for_a_person_to_mend(working, text):
    working.write(SITE, text)
    working.write(f"{NET}/99-other.conflist", conflist("portmap", name="other"))
    assert "correct the file by hand" in only_reported(working)["fix"]


@pytest.mark.parametrize("text", [LIST, conflist("gone")], ids=["it has a successor", "it is dead anyway"])
def test_a_misnamed_config_that_is_of_no_use_is_set_aside(working, text):
    working.write(f"{NET}/10-site.conf" if text == LIST else f"{NET}/05-old.conf", text)
    working.run("doctor", "--fix")
    assert working.listdir(NET) == ["10-site.conflist"]


def test_a_config_is_not_mended_into_the_place_of_a_running_network(working):
    run_flannel(working)
    working.rename(SITE, f"{NET}/05-site.conf")
    before = working.tree()
    assert (
        "take the place of 10-flannel"
        in findings(working.run("doctor", "--fix", code=3))[f"{NET}/05-site.conf"]["fix"]
    )
    assert working.tree() == before


@pytest.mark.parametrize("name", ["10-containerd-net.conflist", "00-old.conflist"])
def test_a_config_that_hides_a_running_products(working, name):
    run_flannel(working)
    assert_healthy(working)
    working.rename(SITE, f"{NET}/{name}")
    finding = only_reported(working)
    assert (finding["path"], finding["harm"]) == (f"{NET}/{name}", "no-traffic")
    assert FLANNEL in finding["reason"]


@pytest.mark.parametrize(
    "primary",
    [
        conflist("flannel", "mesh"),
        conflist({"type": "multus", "delegates": [{"name": "cbr0", "plugins": [{"type": "flannel"}]}]}),
        conflist({"type": "multus", "clusterNetwork": "cbr0"}),
        conflist({"type": "multus", "clusterNetwork": "an-object-in-the-cluster"}),
        conflist({"type": "multus", "clusterNetwork": SITE}),
    ],
)
def test_a_config_that_calls_the_running_product_or_may_hides_nothing(working, primary):
    run_flannel(working)
    add_plugins(working, "multus", "mesh")
    working.write(f"{NET}/00-first.conflist", primary)
    assert_healthy(working)


@pytest.mark.parametrize("folder", [f"/host{NET}", NET, "/hostroot/etc/kubernetes/cni/net.d"])
def test_multus_hands_pods_to_a_config_that_is_gone(working, folder):
    run_multus(working, f"{folder}/10-site.conflist")
    assert_healthy(working)
    working.rename(SITE, f"{NET}/20-renamed.conflist")
    assert "10-site.conflist, which is gone" in only_reported(working)["reason"]


def test_multus_may_hand_pods_to_a_config_in_another_directory(working):
    run_multus(working, "/host/run/multus/cni/net.d/10-ovn.conf")
    working.write("/run/multus/cni/net.d/10-ovn.conf", single("ovn", type="bridge"))
    assert_healthy(working)


def test_a_dead_config_that_multus_hands_pods_to_stops_them_and_stays(working):
    run_multus(working, f"/host{SITE}")
    working.write(SITE, conflist("gone"))
    finding = only_reported(working)
    assert (finding["harm"], "00-multus.conf hands pods to it" in finding["fix"]) == ("no-pods", True)


CLASSES = '[plugins."io.containerd.grpc.v1.cri".containerd'
RUNTIME_CONFIGS = {
    "an import": ({CONTAINERD_CONFIG: 'version = 2\nimports = ["/opt/gone.toml"]\n'}, "/opt/gone.toml"),
    "runc's binary": (
        {CONTAINERD_CONFIG: f'version = 2\n{CLASSES}.runtimes.runc.options]\nBinaryName = "/opt/gone"\n'},
        "/opt/gone",
    ),
    "a default class": (
        {CONTAINERD_CONFIG: f'version = 2\n{CLASSES}]\ndefault_runtime_name = "gpu"\n'},
        "gpu",
    ),
    "CRI-O's binary": (
        {
            "/etc/crio/crio.conf": '[crio.runtime]\ndefault_runtime = "x"\n'
            '[crio.runtime.runtimes.x]\nruntime_path = "/opt/gone"\n'
        },
        "/opt/gone",
    ),
    "CRI-O's network": (
        {"/etc/crio/crio.conf": '[crio.network]\ncni_default_network = "gone"\n'},
        "network is gone",
    ),
}


@pytest.mark.parametrize("what", RUNTIME_CONFIGS)
def test_a_runtimes_config_that_names_what_is_missing_is_only_reported(working, what):
    files, words = RUNTIME_CONFIGS[what]
    for path, text in files.items():
        working.write(path, text)
    finding = only_reported(working)
    assert (words in finding["reason"], finding["harm"]) == (True, "no-pods")


def test_a_missing_import_does_not_stop_a_runtime_that_runs(working):
    working.write(CONTAINERD_CONFIG, 'version = 2\nimports = ["/opt/gone.toml"]\n')
    runtime = Runtime().listen(working.path(CONTAINERD))
    assert "will not start again" in only_reported(working)["effect"]
    runtime.close()


@pytest.mark.parametrize(
    "text",
    [
        'imports = ["/etc/containerd/conf.d/*.toml"]',
        'imports = ["/run/k0s/containerd-cri.toml"]',
        f'{CLASSES}.runtimes.gpu.options]\nBinaryName = "/opt/gone"',
        f'{CLASSES}.runtimes.runc.options]\nBinaryName = "on-its-path"',
    ],
)
def test_what_a_runtime_can_do_without_is_no_finding(working, text):
    working.write(CONTAINERD_CONFIG, f"version = 2\n{text}\n")
    assert_healthy(working)


def test_the_report_begins_with_the_answer(working):
    first = working.text("doctor").stdout.splitlines()[0]
    assert first.startswith("Nothing is wrong in these checks: configs, renamed, primary, leases, temp-files")
    assert "no proof that pods start" in first
    assert "checks: sockets." in working.run("doctor", "--only=sockets")["answer"]["text"]

    working.write(f"{SITE}.tmp", "")
    assert (
        "nothing below is known to keep new pods from starting"
        in working.run("doctor", code=3)["answer"]["text"]
    )
    working.write(f"{NET}/00-old.conflist", conflist("gone"))
    first, second = working.text("doctor").stdout.splitlines()[:2]
    assert first.startswith(
        f"New pods cannot start on this node. The trouble is with {NET}/00-old.conflist: it calls gone"
    )
    assert second == f"To repair it: hosthook doctor --fix --root {working.root}"
    assert working.run("doctor", "--fix", "--dry-run")["answer"]["text"] == first
    assert working.run("doctor", "--fix")["answer"]["text"].startswith("What was found is repaired")


def test_the_command_in_the_answer_looks_where_this_run_did(working):
    working.write("/odd net/00-old.conflist", conflist("gone"))
    working.write("/odd net/10-site.conflist", LIST)
    report = working.run("doctor", "--cni-net-dir=/odd net", f"--cni-bin-dir={BIN}", code=3)
    assert paste(report["answer"]["command"]) == 0
    assert working.listdir("/odd net") == ["10-site.conflist"]


def test_a_read_only_view_does_not_change_what_doctor_advises(working):
    working.write(f"{NET}/00-old.conflist", conflist("gone"))
    working.make_read_only(NET)
    assert findings(working.run("doctor", code=3))[f"{NET}/00-old.conflist"]["repair"] == "automatic"
    assert "read-only" in findings(working.run("doctor", "--fix", code=3))[f"{NET}/00-old.conflist"]["fix"]
