"""What the charts' values do to the objects that Helm renders."""

import json
import subprocess

import pytest
import yaml
from support.charts import render
from support.node import BINARY, PROJECT

HOOK, JANITOR = PROJECT / "charts/hosthook", PROJECT / "charts/hosthook-janitor"
OPENSHIFT = "--api-versions=security.openshift.io/v1"


@pytest.mark.parametrize("chart", [HOOK, JANITOR], ids=["hook", "janitor"])
@pytest.mark.parametrize(
    ("flags", "granted"),
    [
        ([], []),
        ([OPENSHIFT], ["privileged"]),
        ([OPENSHIFT, "--set=scc.grant=false"], []),
        (["--set=scc.grant=true,scc.name=own"], ["own"]),
    ],
)
def test_an_scc_is_granted_where_the_cluster_has_them_or_a_value_says_so(chart, flags, granted):
    rules = [rule for each in render("demo", chart, *flags) for rule in each.get("rules", [])]
    assert [name for rule in rules if rule["verbs"] == ["use"] for name in rule["resourceNames"]] == granted


def test_the_janitor_only_reads_outside_its_namespace():
    [role] = [each for each in render("demo", JANITOR) if each["kind"] == "ClusterRole"]
    assert {verb for rule in role["rules"] for verb in rule["verbs"]} == {"get", "list", "watch"}


def test_the_janitor_has_the_hooks_image_values_and_gives_its_own_image_to_workers():
    hook, janitor = (yaml.safe_load((chart / "values.yaml").read_text()) for chart in (HOOK, JANITOR))
    assert janitor["image"] == hook["image"]
    values = "--set=image.repository=host:5000/x,image.tag=20240101,products={multus,flannel}"
    [deployment] = [each for each in render("demo", JANITOR, values) if each["kind"] == "Deployment"]
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    assert container["image"] == "host:5000/x:20240101"
    assert {"--image=host:5000/x:20240101", "--products=multus,flannel"} <= set(container["args"])


def test_the_janitor_takes_every_built_in_recipe_that_has_a_daemon_set():
    schema = json.loads((JANITOR / "values.schema.json").read_text())
    recipes = sorted((PROJECT / "manifests/recipes").glob("*.yaml"))
    with_daemon_sets = [path.stem for path in recipes if "daemonSets" in path.read_text()]
    assert schema["properties"]["products"]["items"]["enum"] == with_daemon_sets


def test_a_janitor_with_an_unknown_product_does_not_start():
    done = subprocess.run(
        [BINARY, "cluster", "watch", "--products=mutlus"], capture_output=True, text=True, env={}
    )
    assert (done.returncode, "mutlus" in done.stderr) == (2, True)
