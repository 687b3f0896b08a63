"""Snapshots of a temp root, and what `diff` and `learn` make of them."""

import json

import yaml

from support.node import schema


class Comparer:
    """With a `net`, it also covers that namespace's network."""

    def __init__(self, node, net=None):
        self.node = node
        self.flags, self.wrapper = (["--host-network"], net.enter) if net else ([], ())
        self.before = node.home / "before.json"
        self.recipe = node.home / "learnt.yaml"

    def printed(self, *words, code=0):
        done = self.node.text(*words, *self.flags, wrapper=self.wrapper)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def snapshot(self, *words, to=None, code=0):
        text = self.printed("snapshot", *words, code=code)
        schema("snapshot").validate(json.loads(text))
        (to or self.before).write_text(text)
        return text

    def diff(self, *words, code=3):
        return self.node.run("diff", self.before, *words, *self.flags, code=code, wrapper=self.wrapper)

    def differences(self):
        """Each one's verdict, by its path or its name."""
        report = self.diff(code=(0, 3))
        found = {
            line.get("path") or line["name"]: line["verdict"] for line in report["paths"] + report["objects"]
        }
        assert report["exitCode"] == (3 if found else 0)
        return found

    def learn(self, *words, code=0):
        """Returns the recipe without its name and version."""
        self.recipe.write_text(self.printed("learn", *(words or [self.before]), "--name=demo", code=code))
        recipe = yaml.safe_load(self.recipe.read_text())
        schema("recipe").validate(recipe)
        assert (recipe.pop("apiVersion"), recipe.pop("name")) == ("hosthook/v1", "demo")
        return recipe

    def left_out(self):
        return self.recipe.read_text().partition("# Left out:")[2]

    def uninstall(self):
        words = ["uninstall", "demo", "--adopt", "--recipe", self.recipe, *self.flags]
        return self.node.run(*words, wrapper=self.wrapper)


def claimed_paths(recipe):
    return {
        entry["path"].replace("${hostCNIBinDir}", "BIN").replace("${hostCNINetDir}", "NET")
        for entry in recipe["generated"]
    }
