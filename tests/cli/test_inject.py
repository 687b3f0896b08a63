"""`hosthook inject`: rendered manifests in, the same with hosthook added out."""

import copy
import json
import os
import shlex
import subprocess

import pytest
import yaml
from support.node import BIN, BINARY, NET, conflist

OURS = ["hosthook-install", "hosthook-watch"]
K3S_BIN, K3S_NET = "/var/lib/rancher/k3s/data/current/bin", "/var/lib/rancher/k3s/agent/etc/cni/net.d"

# Everything in it that a careless round trip would change.
SET = """\
# Source: cni/templates/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: net-multus  # é, to shift every offset
  namespace: "net"
  annotations: {"80": "8080", on: 'true', empty: "", mode: 0644, none: ~, big: 1e3, when: 2026-03-01}
spec:
  template:
    spec:
      hostNetwork: yes
      initContainers:
        # copies the binary
        - name: copy
          args: ["007", 'null', !!str 1]
      containers:
        - name: main
          args:
            - |+
              keep --- this

          volumeMounts:
            - {name: a, mountPath: /host/opt/cni/bin}
            - {name: b, mountPath: /host/etc/cni/net.d}
      volumes:
      - name: a
        hostPath: {path: /opt/cni/bin}
      - name: b
        hostPath:
          path: /etc/cni/net.d/
"""

OTHERS = """\
---
# Source: cni/templates/empty.yaml
---

--- # a comment on the marker
kind: ConfigMap
metadata: {name: quirks, labels: {twice: a, twice: b}}
data: &data
  text: |
    ---
    kind: DaemonSet
  binary: !!binary aGk=
  ? |
    a long key
  : "\\u00e9"
copy: *data
...
%YAML 1.1
---
{"kind": "List", "items": []}
---
"""


def run(text, *flags, env=None):
    data = text if isinstance(text, bytes) else text.encode()
    flags = flags if any(flag.startswith("--recipe") for flag in flags) else ("--recipe=multus", *flags)
    return subprocess.run(
        [BINARY, "inject", *flags], input=data, capture_output=True, timeout=60, env=env or {}
    )


def inject(text, *flags, **keys):
    """Every use also shows that injecting twice equals injecting once."""
    done = run(text, *flags, **keys)
    assert done.returncode == 0, done.stderr
    assert run(done.stdout, *flags, **keys).stdout == done.stdout
    return done.stdout.decode()


def refusal(text, *flags):
    done = run(text, *flags)
    assert (done.returncode, len(done.stdout)) == (2, 0), done.stderr
    return done.stderr.decode()


def objects(text):
    documents = [each for each in yaml.safe_load_all(text) if each]
    return [item for each in documents for item in each.get("items", [each])]


def of_kind(kind, text):
    return [each for each in objects(text) if each["kind"] == kind]


def pod_of(workload):
    return workload["spec"]["template"]["spec"]


def installer(text, index=0):
    return pod_of(of_kind("DaemonSet", text)[index])["initContainers"][0]


def directories(text, index=0):
    env = {each["name"]: each.get("value") for each in installer(text, index)["env"]}
    return env["HOSTHOOK_CNI_BIN_DIR"], env["HOSTHOOK_CNI_NET_DIR"]


def hook_arguments(text):
    [job] = of_kind("Job", text)
    return pod_of(job)["containers"][0]["args"]


def without_ours(text):
    found = copy.deepcopy([json.loads(json.dumps(each, default=repr)) for each in objects(text)])
    for pod in [pod_of(each) for each in found if each["kind"] == "DaemonSet"]:
        for key in ("initContainers", "volumes"):
            pod[key] = [each for each in pod.get(key) or [] if not each["name"].startswith("hosthook-")]
    return found


def daemon_set(*volumes, name="net", namespace="net", **pod):
    """A volume is its name, its host path, and where it is mounted; then any further keys of the mount."""
    mounts = [{"name": each[0], "mountPath": each[2], **dict(each[3:])} for each in volumes]
    pod["containers"] = [{"name": "main", "volumeMounts": mounts}]
    pod["volumes"] = [{"name": each[0], "hostPath": {"path": each[1]}} for each in volumes]
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return "---\n" + yaml.safe_dump(
        {"kind": "DaemonSet", "metadata": metadata, "spec": {"template": {"spec": pod}}}
    )


USUAL = [("bin", BIN, "/a"), ("net", NET, "/b")]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_only_lines_are_added_and_other_documents_keep_their_bytes(line_end, mark):
    before, edited, after = (text.replace("\n", line_end) for text in (mark + OTHERS, SET, OTHERS))
    output = inject(before + edited + after, "--hooks")
    assert output.startswith(before)
    middle, _, hooks = output.removeprefix(before).partition(after)
    remaining = iter(middle.splitlines(keepends=True))
    assert all(line in remaining for line in edited.splitlines(keepends=True))
    assert without_ours(middle) == without_ours(SET)
    assert [each["name"] for each in pod_of(objects(middle)[0])["initContainers"]] == [*OURS, "copy"]
    assert of_kind("Job", hooks)[0]["metadata"]["annotations"]["helm.sh/hook"] == "pre-delete"
    assert output.count("\n") == output.count(line_end)


def test_a_byte_order_mark_before_the_daemonset_and_no_final_line_end():
    output = inject("\ufeff" + SET.rstrip(), "--hooks")
    assert output == "\ufeff" + inject(SET, "--hooks")


HEAD = "kind: DaemonSet\nmetadata: {name: net}\n"
VOLUME = "{name: cni, hostPath: {path: /etc/cni/net.d}}"
POD = HEAD + "spec:\n  template:\n    spec:\n"
SHAPES = {
    "no list": POD + f"      volumes: [{VOLUME}]\n",
    "empty list": POD + f"      initContainers: [ ]\n      volumes: [{VOLUME}]\n",
    "no value": POD + f"      initContainers:   # none\n      volumes:\n        -\n          {VOLUME}\n",
    "no value, last": POD + f"      volumes: [{VOLUME}]\n      initContainers:",
    "null": POD
    + f"      'initContainers': null\n      volumes: !!seq &v\n        # one\n        - {VOLUME}\n",
    "flow": HEAD + f"spec: {{template: {{spec: {{initContainers: ~, volumes: [{VOLUME}]}}}}}}\n",
    "json": json.dumps(objects(daemon_set(*USUAL))[0], indent=2),
    "json on one line": json.dumps(objects(daemon_set(*USUAL))[0]),
    "anchored list": POD
    + "      initContainers: &c\n        - name: x\n          args:\n            - a, b\n            - '1'\n"
    + f"            - 0644\n            - no\n      containers: *c\n      volumes: [{VOLUME}]\n",
    "aliased list": f"x: &v\n  - {VOLUME}\n" + POD + "      volumes: *v\n",
    "merged pod": f"x: &p\n  volumes:\n    - {VOLUME}\n" + POD + "      <<: *p\n      hostNetwork: true\n",
    "a List that shares a pod": "kind: List\nitems:\n"
    + "- kind: DaemonSet\n  metadata: {name: a}\n"
    + f"  spec: &s\n    template: {{spec: {{volumes: [{VOLUME}]}}}}\n"
    + "- kind: Deployment\n  spec: *s\n- kind: DaemonSet\n  metadata: {name: b}\n  spec: *s\n",
}


@pytest.mark.parametrize("text", SHAPES.values(), ids=SHAPES)
def test_any_way_of_writing_a_pod_gains_the_installer_and_nothing_else(text):
    output = inject(text)
    assert without_ours(output) == without_ours(text)
    for each in of_kind("DaemonSet", output):
        pod = pod_of(each)
        assert [container["name"] for container in pod["initContainers"][:2]] == OURS
        volumes = {volume["name"] for volume in pod["volumes"]}
        assert {mount["name"] for mount in pod["initContainers"][0]["volumeMounts"]} < volumes


def test_a_large_and_deep_custom_resource_definition_passes_through():
    schema = {"description": "A field.\n\nIt has: colons, # marks and --- dashes.", "type": "string"}
    for _ in range(40):
        schema = {"type": "object", "properties": {"next": schema}}
    crd = yaml.safe_dump(schema).replace("\n", "\n    ").rstrip()
    text = "kind: CustomResourceDefinition\nversions:\n" + f"  - {crd}\n" * 200 + "---\n"
    assert len(text) > 2_000_000
    assert inject(text + SET) == text + inject(SET)


@pytest.mark.parametrize(
    ("volumes", "expected"),
    [
        (
            [("x", K3S_BIN, "/c/host/opt/cni/bin/"), ("y", K3S_NET, "/c/host/etc/cni/net.d")],
            (K3S_BIN, K3S_NET),
        ),
        (
            [("cnibin", "/home/kubernetes/bin", "/a"), ("cni-net-dir", "/snap/args", "/b")],
            ("/home/kubernetes/bin", "/snap/args"),
        ),
        (
            [
                ("cni", NET, "/a"),
                ("multus-conf", "/etc/cni/multus/net.d", "/b"),
                ("root", "/", "/c"),
                USUAL[0],
            ],
            (BIN, NET),
        ),
        (
            [
                ("cni-bin", "/opt", "/host/opt"),
                ("cni-conf", "/etc", "/host/etc"),
                ("cni-netns", "/run/netns", "/c"),
            ],
            (BIN, NET),
        ),
        (
            [("x", "/var/cni", "/host/opt/cni"), ("y", "/var/conf", "/host/etc/cni")],
            ("/var/cni/bin", "/var/conf/net.d"),
        ),
        ([("cni-bin-dir", '/a "b": $(c) #d', "/a"), USUAL[1]], ('/a "b": $$(c) #d', NET)),
    ],
)
def test_the_directories_come_from_the_volumes(volumes, expected):
    output = inject(daemon_set(*volumes), "--hooks")
    assert directories(output) == expected
    assert {f"--cni-bin-dir={expected[0]}", f"--cni-net-dir={expected[1]}"} < set(hook_arguments(output))


def test_directories_that_cannot_be_told_are_asked_for():
    tie = daemon_set(("cni-bin-a", "/one", "/a"), ("cni-bin-b", "/two", "/b"), USUAL[1])
    assert "both /one and /two" in refusal(tie)
    assert directories(inject(tie, "--cni-bin-dir=/two")) == ("/two", NET)
    mute = daemon_set(("a", "/one", "/a"))
    assert "--cni-bin-dir" in refusal(mute)
    assert directories(inject(mute, "--cni-bin-dir=/one/x")) == ("/one/x", NET)
    assert b"mounts no net dir, so /etc/cni/net.d is assumed" in run(mute, "--cni-bin-dir=/one").stderr


BYSTANDERS = (
    daemon_set(("root", "/", "/host"), ("log", "/var/log", "/log"), ("etc", "/etc", "/e"), name="agent")
    + daemon_set(("net", NET, "/b", ("readOnly", True)), name="reader")
    + daemon_set(*USUAL, name="windows", nodeSelector={"kubernetes.io/os": "windows"})
    + daemon_set(*USUAL, name="hook").replace("metadata:", "metadata:\n  annotations: {helm.sh/hook: test}")
    + daemon_set(*USUAL).replace("DaemonSet", "Deployment")
)


def test_no_fitting_daemonset_is_an_error_that_says_what_was_looked_for():
    message = refusal(BYSTANDERS)
    assert f"hostPath volume for the CNI bin dir or net dir, such as {BIN} or {NET}" in message
    assert "among agent, reader, windows, hook" in message
    assert "the input has no DaemonSet" in refusal("")
    assert "one named typo" in refusal(SET, "--daemonset=typo")
    assert inject(BYSTANDERS + "---\n" + SET).startswith(BYSTANDERS)


def test_daemonsets_share_an_installation_where_they_share_directories():
    text = (
        daemon_set(USUAL[0], name="net-binaries")
        + daemon_set(USUAL[1], name="net")
        + daemon_set(("cni-bin", K3S_BIN, "/a"), ("net", K3S_NET, "/b"), name="edge")
    )
    output = inject(text, "--hooks")
    assert [directories(output, index) for index in range(3)] == [(BIN, NET), (BIN, NET), (K3S_BIN, K3S_NET)]
    assert [job["metadata"]["name"] for job in of_kind("Job", output)] == ["net-hosthook", "edge-hosthook"]
    assert "--name=net" in installer(output)["args"]
    assert "two installations the name one" in refusal(text, "--name=one")
    assert inject(text, "--daemonset=edge").count("hosthook-install") == 1


def test_the_hook_follows_the_daemonset_to_its_namespace():
    def subject(text, *flags, **keys):
        [binding] = of_kind("ClusterRoleBinding", inject(text, "--hooks", *flags, **keys))
        return binding["subjects"][0]["namespace"]

    nowhere = daemon_set(*USUAL, namespace=None)
    assert subject(SET, "-n", "other") == "net"
    assert subject(nowhere, "-n", "other") == "other"
    assert subject(nowhere, env={"HELM_NAMESPACE": "told"}) == "told"
    assert subject(nowhere) == "default"
    assert b"will work only in default" in run(nowhere, "--hooks").stderr
    assert "cannot use the namespace" in refusal(nowhere, "--hooks", "-n", "a: b")


def test_a_second_injection_may_add_the_hook_but_not_change_settings():
    assert of_kind("Job", inject(SET)) == []
    assert inject(inject(SET), "--hooks") == inject(SET, "--hooks")
    assert "has hosthook already" in refusal(inject(SET), "--image=other:1")
    stale = inject(SET, "--hooks").replace("backoffLimit: 0", "backoffLimit: 1")
    assert "beside the Job net-multus-hosthook" in refusal(stale, "--hooks")


def run_installer(node, text):
    """As the kubelet would, but in a temp root."""
    container = installer(text)
    node.env = {each["name"]: each.get("value", "x").replace("$$", "$") for each in container["env"]}
    node.run(*container["args"])


@pytest.mark.parametrize(
    ("at_inject", "at_uninstall", "older"),
    [([], [], "set-aside"), (["--no-adopt"], [], "kept"), ([], ["--no-adopt"], "kept")],
)
def test_the_installer_records_and_by_default_adopts(node, at_inject, at_uninstall, older):
    node.write(f"{NET}/10-net.conflist", conflist("bridge"))
    node.write(f"{NET}/multus.d/multus.kubeconfig", "older")
    output = inject(SET, "--hooks", *at_inject)
    assert ("--adopt" in hook_arguments(output)) == (at_inject == [])
    run_installer(node, output)
    node.write(f"{BIN}/multus", "younger")
    report = node.uninstall("net-multus", *at_uninstall)
    assert report.verdicts(f"{BIN}/multus") == ["removed"]
    assert report.verdicts(f"{NET}/multus.d/multus.kubeconfig") == [older]
    assert node.exists(f"{NET}/multus.d") == (older == "kept")


def test_a_node_that_had_none_keeps_no_trace_but_what_others_wrote(node):
    run_installer(node, inject(SET))
    for path in (f"{BIN}/multus", f"{NET}/multus.d/multus.kubeconfig"):
        node.write(path, "the product's")
    node.write(f"{NET}/00-multus.conflist", conflist("multus"))
    node.write(f"{NET}/multus.d/site.json", "somebody else's")
    node.uninstall("net-multus")
    assert [path for path, facts in node.tree().items() if "sha256" in facts] == [f"{NET}/multus.d/site.json"]
    assert node.listdir("/var/lib") == []


RECIPE = """\
# It's "ours": $(HOME) {{ .x }} \u2028 \u0085
apiVersion: hosthook/v1
generated:
  - path: ${hostCNIBinDir}/demo
  - path: /var/lib/demo/*.json
"""


def test_a_recipe_file_travels_in_the_pod_with_the_volumes_that_it_needs(node):
    recipe = node.home / "demo.yaml"
    recipe.write_text(RECIPE)
    flag = f"--recipe={recipe}"
    assert "--host-path=/var/lib/demo" in hook_arguments(inject(SET, flag, "--hooks"))

    text = daemon_set(
        *USUAL, ("lib", "/var/lib", "/c"), ("state", "/var/lib/demo", "/d"), ("run", "/run", "/e")
    )
    output = inject(text, flag)
    mounted = {mount["mountPath"] for mount in installer(output)["volumeMounts"]}
    assert mounted == {
        f"/host{path}" for path in (BIN, NET, "/var/lib/demo", "/var/lib/hosthook", "/var/lib/cni")
    }
    run_installer(node, output)
    assert node.env["HOSTHOOK_RECIPE"] == RECIPE
    os.utime(node.write("/var/lib/demo/a.json", "{}"))  # As the product would make it, just now.
    assert node.uninstall("net").verdicts("/var/lib/demo/a.json") == ["removed"]

    recipe.write_bytes(("\ufeff" + RECIPE.replace("\n", "\r\n")).encode())
    assert inject(text, flag) == output
    recipe.write_text(RECIPE + "genrated: []\n")
    assert "line 6" in refusal(text, flag)
    recipe.write_text(RECIPE + "#" * 120_000)
    assert "120000 bytes" in refusal(text, flag)


def test_values_and_the_image_reach_both_the_installer_and_the_hook(tmp_path):
    values = tmp_path / "values.yaml"
    values.write_text("strict: true\nimagePullSecrets: [{name: ours}]\ncleanup:\n  timeoutSeconds: 600\n")
    text = daemon_set(*USUAL, imagePullSecrets=[{"name": "theirs"}])
    for image in ("host:5000/hosthook:1", "host/hosthook@sha256:" + "0" * 64):
        output = inject(text, "--hooks", f"--values={values}", f"--image={image}")
        assert installer(output)["image"] == image
        wanted = f"--strict --timeout=540 --image={image} --pull-secret=ours --pull-secret=theirs"
        assert set(shlex.split(wanted)) < set(hook_arguments(output))
    assert pod_of(objects(output)[0])["imagePullSecrets"] == [{"name": "ours"}, {"name": "theirs"}]


def test_a_daemonsets_pull_secrets_reach_the_hook_but_not_another_daemonset():
    text = daemon_set(*USUAL, imagePullSecrets=[{"name": "theirs"}]) + daemon_set(*USUAL, name="other")
    output = inject(text, "--hooks")
    assert "--pull-secret=theirs" in hook_arguments(output)
    assert "imagePullSecrets" not in pod_of(of_kind("DaemonSet", output)[1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ncleanup: {timeout: 5}", "line 2: 'cleanup.timeout' is not a value"),
        ("adopt: 'no'", 'line 1: adopt must be of the type "boolean"'),
        ("cleanup: {parallel: 0}", "cleanup.parallel must be from 1"),
        ("image: {pullPolicy: always}", "must be one of"),
        ("imagePullSecrets: [pull]", "each of imagePullSecrets must be"),
        ("extraHostPaths: [null]", "each of extraHostPaths must be"),
        ("recipe: multus", "--recipe"),
        ("installer: {envFromValues: {A: b}}", "does not see the chart's values"),
        ("stateDir: state", "cannot mount 'state'"),
        ("name: a b", "a name is a letter or digit"),
        ("[]", "it must be"),
    ],
)
def test_bad_values_are_named(tmp_path, text, message):
    (tmp_path / "values.yaml").write_text(text)
    assert message in refusal(SET, f"--values={tmp_path}/values.yaml")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
BROKEN = {
    "indentation": ("a:\n    b: 1\n  c: 2\n", 3, ""),
    "two colons": ("a: 1\nb: c: d\n", 2, ""),
    "no colon": ("a: 1\nb\n", 2, ""),
    "no colon, then a key": ("a: 1\nb\nc: 2\n", 3, ""),
    "open quote": ('a: 1\nb: "open\nc: 2\n', 2, "a quote is never closed"),
    "open bracket": ("a: 1\nb: [1, 2\n", 2, ""),
    "tab": ("a:\n\tb: 1\n", 2, "tab"),
    "stray comma": ("# x\n, a\n", 2, ""),
    "text after the value": ("{a: 1}\nb: 2\n", 2, ""),
    "unknown alias": ("a: 1\nb: *nowhere\n", 2, "anchor"),
    "alias cycle": ("a: &a\n  - *a\n", 2, "inside the value that it names"),
    "aliases that multiply": (LAUGHS, 19, "aliases stand for more than 4 MiB"),
    "depth": ("a: 1\nb: " + "[" * 300 + "]" * 300, 2, "deeper than 256 levels"),
    "NUL": ("a: 1\nb: \0\n", 2, "control character"),
    "Latin-1": ("a: 1\nb: caf\udce9\n", 2, "not UTF-8"),
    "CR alone": ("a: 1\rb: 2\rc: 3\r", 1, "CR alone"),
}


@pytest.mark.parametrize("after", ["", "\n---\nkind: Secret\n"])
@pytest.mark.parametrize(("text", "line", "cause"), BROKEN.values(), ids=BROKEN)
def test_broken_yaml_gives_its_line_and_no_output(text, line, cause, after):
    before = SET + "---\n"
    message = refusal((before + text + after).encode(errors="surrogateescape"))
    assert f"line {len(before.splitlines()) + line}: " in message
    assert cause in message


def test_input_that_is_not_utf8_or_past_a_limit_is_refused():
    assert "line 1: it is UTF-16" in refusal(SET.encode("utf-16"))
    padding = ("#" * 1023 + "\n") * (16 * 1024)
    assert run(SET + padding[len(SET.encode()) :]).returncode == 0
    assert "larger than 16 MiB" in refusal(SET + padding)
    assert "more than 100" in refusal(daemon_set(*USUAL) * 101)
    assert "cannot edit the DaemonSet" in refusal(
        POD + f"      initContainers: x\n      volumes: [{VOLUME}]\n"
    )


def test_a_built_ins_path_that_the_daemon_set_does_not_mount_is_only_a_note():
    done = run(daemon_set(*USUAL))
    assert done.returncode == 0
    assert "mounts no directory for /run/multus/multus.sock, /var/lib/cni/multus" in done.stderr.decode()

    cache = "/var/lib/cni/multus"
    output = inject(daemon_set(*USUAL, ("cache", cache, cache), ("run", "/run", "/host/run")))
    mounted = {each["mountPath"] for each in installer(output)["volumeMounts"]}
    assert (f"/host{cache}" in mounted, "/host/run" in mounted) == (True, False)
