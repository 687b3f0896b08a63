"""The chart's containers, each run on a temp root with just the mounts and variables that Helm renders."""

import json
import shutil
import subprocess

import pytest
import yaml
from support.charts import ELSEWHERE, parent_chart, render
from support.manual import block
from support.node import BIN, NET, PROJECT, STATE, Node, conflist, plugin, released_binary, script

SITE = f"{NET}/10-site.conflist"


@pytest.fixture
def rendered(tmp_path):
    """Takes the parent's values, and gives its objects by kind."""

    def by_kind(values, *flags):
        return {
            each["kind"]: each for each in render("demo", parent_chart(tmp_path / "chart", values), *flags)
        }

    return by_kind


def installer(objects):
    return objects["DaemonSet"]["spec"]["template"]["spec"]["initContainers"][0]


def mounts_of(objects):
    """Each host directory, and whether it is read-only."""
    return {
        each["mountPath"].removeprefix("/host"): each["readOnly"]
        for each in installer(objects)["volumeMounts"]
    }


def pod_on(node, objects):
    """As the kubelet would: it makes missing directories, and the container's own root is read-only."""
    inside = Node(node.home / f"pod-{len(node.mounts)}")
    shutil.rmtree(inside.root)
    inside.mounts = node.mounts
    mounts = mounts_of(objects)
    for path in mounts:
        node.path(path).mkdir(parents=True, exist_ok=True)
        inside.path(path).mkdir(parents=True, exist_ok=True)
    inside.make_read_only("/")
    for path in sorted(mounts):
        inside.mount(path, "--rbind", *(["-o", "ro"] if mounts[path] else []), node.path(path))
    inside.env = {
        each["name"]: each.get("value", "").replace("$$", "$") for each in installer(objects)["env"]
    }
    return inside


def install(pod, code=0):
    return pod.run("install", "env:HOSTHOOK_RECIPE", "--name=demo", "--writer=net/pod", code=code)


def test_the_mounts_come_from_the_recipe_as_a_map_or_as_text(rendered):
    objects = rendered({"hosthook": {"recipe": ELSEWHERE}})
    writable = [
        *("/etc/demo", "/var/log/demo", "/var/lib/demo", "/var/lib/a 'b' {c}", "/usr"),
        *("/proc/sys/net", "/proc/sys/fs", "/opt/demo/bin", "/var/lib/kubelet/plugins/demo"),
    ]
    assert mounts_of(objects) == dict.fromkeys([BIN, NET, STATE, *writable], False) | {
        "/var/lib/cni": True,
        "/run/agent": True,
    }
    hook = objects["Job"]["spec"]["template"]["spec"]["containers"][0]["args"]
    assert [each for each in hook if "host-path" in each] == [f"--host-path={path}" for path in writable]
    assert mounts_of(rendered({"hosthook": {"recipe": yaml.safe_load(ELSEWHERE)}})) == mounts_of(objects)


@pytest.mark.parametrize(
    ("paths", "mounts"),
    [
        (["/run/demo", "/run/demo/*"], {"/run/demo"}),
        (["/var/lib/${env.N:-demo}/x", "${env.DIR:-/run/demo}/y"], {"/var/lib/demo", "/run/demo"}),
        (["/var/lib/demo", "/etc/demo.conf", "/opt/demo"], set()),
    ],
)
def test_a_mount_is_no_wider_than_it_has_to_be(rendered, paths, mounts):
    objects = rendered({"hosthook": {"recipe": {"generated": [{"path": path} for path in paths]}}})
    assert set(mounts_of(objects)) == {BIN, NET, STATE, "/var/lib/cni", *mounts}


def test_a_net_dir_that_is_a_symlink_keeps_its_own_mount(node, rendered):
    node.path(NET).rename(node.path("/var/lib/net.d"))
    node.path(NET).symlink_to("../../var/lib/net.d")
    files = [
        {"path": "${hostCNINetDir}/demo.d/key", "content": "a"},
        {"path": "/etc/sysctl.d/90-demo.conf", "content": "b", "optional": True},
    ]
    install(pod_on(node, rendered({"hosthook": {"recipe": {"files": files}}})))
    assert (node.read("/var/lib/net.d/demo.d/key"), node.read(files[1]["path"])) == ("a", "b")


@pytest.mark.parametrize("recipe", ["multus", "{", "files: 7", "files: [7, {when: 7}]\nsysctls: []", "- a"])
def test_a_built_in_or_malformed_recipe_renders_with_the_usual_mounts(rendered, recipe):
    assert set(mounts_of(rendered({"hosthook": {"recipe": recipe}}))) == {BIN, NET, STATE, "/var/lib/cni"}


@pytest.mark.parametrize("read_only", [False, True])
def test_an_optional_file_in_a_missing_directory_is_placed_or_skipped_and_leaves_nothing(
    node, rendered, read_only
):
    paths = ["/usr/local/demo/tool", "/etc/demo.d/tool"]
    for folder in ("/usr", "/etc/demo.d", "/var/lib/cni", STATE):
        node.path(folder).mkdir()
    if read_only:
        node.make_read_only("/usr")
    before = node.tree()
    files = [{"path": path, "content": "a", "optional": True} for path in paths]
    pod = pod_on(node, rendered({"hosthook": {"recipe": {"files": files}}}))
    report = install(pod)
    assert [report.verdicts(path) for path in paths] == [["skipped" if read_only else "created"], ["created"]]
    pod.uninstall()
    assert node.tree() == before


@pytest.mark.parametrize("beside", ["/run/other/*", "/var/lib/other/*"])
@pytest.mark.parametrize(
    "entry",
    [{"generated": [{"path": "${env.DIR}/a"}]}, {"sockets": [{"path": "${env.DIR}/a"}]}],
    ids=lambda each: next(iter(each)),
)
def test_a_pattern_that_is_not_mounted_is_unknown_and_then_held(node, rendered, entry, beside):
    recipe = entry | {"files": [{"path": beside.replace("*", "b"), "content": "b"}]}
    values = {"recipe": recipe, "installer": {"env": [{"name": "DIR", "value": "/run/demo"}]}}
    objects = rendered({"hosthook": values})
    assert install(pod_on(node, objects), code=3).verdicts("/run/demo/a") == ["unknown"]
    assert pod_on(node, objects).uninstall(code=3).verdicts("/run/demo/a") == ["held"]
    node.uninstall()


def test_a_file_that_is_not_mounted_is_unknown_if_optional_and_otherwise_refused(node, rendered):
    file = {"path": "/srv/demo/a", "content": "a", "optional": True}
    pod = pod_on(node, rendered({"hosthook": {"recipe": {"files": [file]}}}))
    assert install(pod, code=3).verdicts(file["path"]) == ["unknown"]
    adopt = ["--adopt", "--recipe=env:HOSTHOOK_RECIPE"]
    assert pod.uninstall("demo", *adopt, code=3).verdicts(file["path"]) == ["unknown"]
    pod.env["HOSTHOOK_RECIPE"] = pod.env["HOSTHOOK_RECIPE"].replace("optional: true", "optional: false")
    assert "extraHostPaths" in install(pod, code=1).error


def test_a_pattern_that_a_pod_of_the_released_chart_did_not_mount_is_cleaned_after_an_upgrade(node, rendered):
    objects = rendered({"hosthook": {"recipe": {"generated": [{"path": "/var/lib/demo/*"}]}}})
    old = pod_on(node, rendered({"hosthook": {"recipe": "multus"}}))
    old.binary, old.checked = released_binary(), False
    pod = pod_on(node, objects)
    old.env = pod.env
    install(old)
    install(pod)
    node.path("/var/lib/demo/state").write_text("the product's")
    pod.run("status")
    pod.uninstall()
    assert node.listdir("/var/lib/demo") == []


@pytest.mark.parametrize(
    "label", ['rack "7"', 'a", "b": {{ .c }}\n${env.MTU} $(HOME) $$ \\ \'', "007", "a\x7fb\x85c"]
)
def test_a_helm_value_reaches_the_node_as_one_value(node, rendered, label):
    values = yaml.safe_load(block("charts.md", "yaml", "envFromValues"))
    values["network"]["label"] = label
    node.write(f"{BIN}/my-cni", script("my-cni"), 0o755)
    node.write(SITE, conflist("bridge"))
    install(pod_on(node, rendered(values, "--set=network.mtu=9000")))
    entry = {"type": "my-cni", "mtu": 9000, "label": label, "level": "info"}
    assert json.loads(node.read(SITE))["plugins"][-1] == entry


def test_a_helm_value_that_is_not_text_arrives_as_json(rendered):
    values = {"big": 20971520, "off": False, "map": {"list": ["a"]}}
    names = {"BIG": "big", "OFF": "off", "MAP": "map", "UNSET": "map.absent.deeper"}
    objects = rendered(values | {"hosthook": {"recipe": "multus", "installer": {"envFromValues": names}}})
    variables = {each["name"]: each["value"] for each in installer(objects)["env"] if each["name"] in names}
    assert variables == {"BIG": "20971520", "OFF": "false", "MAP": '{"list":["a"]}'}


def test_the_example_packages_recipe_serves_a_chart_unchanged(node, rendered, monkeypatch):
    monkeypatch.chdir(sources := PROJECT / "examples/packages")
    install(pod_on(node, rendered({}, f"--set-file=hosthook.recipe={sources}/recipe.yaml")))
    assert node.read(f"{BIN}/example-cni") == (sources / "example-cni").read_text()


def test_the_chart_takes_every_key_of_a_recipe():
    recipe = json.loads((PROJECT / "manifests/schemas/recipe.schema.json").read_text())
    values = json.loads((PROJECT / "charts/hosthook/values.schema.json").read_text())
    assert set(values["properties"]["recipe"]["oneOf"][1]["properties"]) == set(recipe["properties"])


def test_the_probe_never_delays_the_product_and_passes_with_the_released_image(rendered):
    values = {"hosthook": {"recipe": {"files": [plugin("demo")]}}}
    first, sidecar = rendered(values)["DaemonSet"]["spec"]["template"]["spec"]["initContainers"]
    assert [key for key in first | sidecar if key.endswith("Probe")] == ["readinessProbe"]
    subprocess.run([released_binary(), *sidecar["readinessProbe"]["exec"]["command"][1:]], check=True)
    without = rendered(values, "--set=hosthook.readiness.enabled=false")["DaemonSet"]
    assert "ready" not in json.dumps(without).lower()


@pytest.mark.parametrize("key", ["generated", "sockets"])
def test_a_mount_hides_the_symlink_var_run_and_a_run_on_the_whole_host_follows_it(node, rendered, key):
    node.path("/run").mkdir()
    node.mount("/run", "-t", "tmpfs", "tmpfs")
    node.path("/var/run").symlink_to("../run")
    recipe = {
        key: [{"path": "/var/run/demo/made*"}],
        "files": [{"path": "/var/run/demo/ours", "content": "a"}],
    }
    objects = rendered({"hosthook": {"recipe": recipe}})
    install(pod_on(node, objects))
    node.run("status")
    node.uninstall()
    assert node.listdir("/run/demo") == []
