"""What single keys of a recipe promise, whatever the exit code and wherever the run was killed."""

import os
from dataclasses import dataclass

from model.contents import content_of, installations_that_place, is_loadable, part_of, plugin_entries
from model.failure import Failure
from model.ledger import Past, is_config
from model.recipes import RECIPES, Recipe, versions_of
from model.world import Snapshot, World, short


@dataclass
class Run:
    """One run of hosthook, with the node before and after it."""

    world: World
    before: Snapshot
    after: Snapshot
    pasts: dict[str, Past]  # Those of the files before it.
    verb: str
    name: str
    version: str  # What an install or a watcher was to install.
    code: int

    @property
    def recipe(self):
        return RECIPES.get(self.version, Recipe())

    def both(self, short_path):
        """The bytes at a path before and after, or None. A single config may have been made a list."""
        return tuple(
            self.world.visible(each, short_path) or self.world.visible(each, short_path + "list")
            for each in (self.before, self.after)
        )

    def configs(self):
        """Those that a runtime would load afterwards, by their short paths."""
        paths = [path for path in self.after.files if os.path.dirname(path) == self.world.bases["net"]]
        found = {
            short(path): self.world.visible(self.after, short(path)) for path in paths if is_config(path)
        }
        return {path: data for path, data in found.items() if data and is_loadable(path, data)}


def is_placed_by(name, data):
    return bool(data) and name in installations_that_place(content_of(data).parts)


def check_if_absent(run):
    for path in {path for version in versions_of(run.name) for path in RECIPES[version].if_absent}:
        was, now = run.both(path)
        if was and now != was and not is_placed_by(run.name, was):
            raise Failure("ifAbsent did not leave what was there", f"{run.verb} changed {path}")


def check_when(run):
    if run.world.unmounted():
        return
    for path in run.recipe.when:
        was, now = run.both(path)
        if is_placed_by(run.name, was) and not now:
            raise Failure("a file went with its agent", path)
        if not run.world.agent and not was and now:
            raise Failure("a file did not wait for its agent", path)
        if run.world.agent and run.verb == "install" and run.code == 3 and not now:
            raise Failure("a file still waits though its agent is there", path)


def check_entries_wait_for_their_binaries(run):
    if "bin" in run.world.unmounted():
        return
    for plugin in (entry["type"] for entry in run.recipe.chain):
        if run.both(f"bin/{plugin}")[1]:
            continue
        for path, data in run.configs().items():
            was = run.both(path.removesuffix("list"))[0], run.both(path)[0]
            had_it = any(plugin in content_of(each).plugins for each in was if each)
            if (run.name, plugin) in content_of(data).chained and not had_it:
                raise Failure("an entry did not wait for its binary", f"{path} calls {plugin}")
        if run.verb == "install" and run.code == 0:
            raise Failure("install exited 0 without the binary of its entry", plugin)


def check_chained_into_all(run):
    if run.recipe.chain_into == "all" and run.verb == "install" and run.code == 0:
        for path, data in run.configs().items():
            if missing := {entry["type"] for entry in run.recipe.chain} - content_of(data).plugins:
                raise Failure(
                    "install exited 0 without chaining every config", f"{path} lacks {min(missing)}"
                )


def check_values_in_entries(run):
    """As JSON text, in which neither "1" nor true is 1."""
    wanted = set(map(part_of, run.recipe.chain))
    for path, data in run.configs().items():
        for entry in plugin_entries(data):
            if entry.get("chainedBy") == run.version and part_of(entry) not in wanted:
                raise Failure("an entry has a wrong value", f"{path} has {entry}")


def check_guests_stay(run):
    for path in run.recipe.files:
        guests = run.pasts.get(run.world.resolve(path), Past()).guests
        was, now = run.both(path)
        if was and not guests <= content_of(now or b"").parts:
            raise Failure("somebody's entry went from our config", f"{path} holds {now!r}")


def check_earlier_config_is_no_original(run):
    """It is at our path and begins with our own plugin, which the node has too."""
    binary = f"bin/{run.name}"
    if run.verb != "install" or run.code != 0 or run.before.manifests or binary not in run.recipe.files:
        return
    if binary in run.recipe.if_absent or not run.world.visible(run.before, binary):
        return
    to_give_back = {
        file["resolved"]
        for file in run.after.manifests[run.name]["files"]
        if "original" in file and not file["original"].get("adopted")
    }
    for path in filter(is_config, run.recipe.files):
        was = run.world.visible(run.before, path)
        is_earlier = was and is_loadable(path, was) and plugin_entries(was)[0]["type"] == run.name
        if is_earlier and run.world.resolve(path) in to_give_back:
            raise Failure("an earlier installer's config is kept as an original", path)


def check_earlier_config_stays_away(run):
    """Only `restore` brings back a config of our own plugin that was set aside."""
    if run.verb not in ("install", "uninstall"):
        return
    stored = [data for items in run.before.set_aside.values() for _, data in items]
    for recipe in (RECIPES[version] for version in versions_of(run.name)):
        for path in filter(is_config, recipe.files):
            was, now = run.both(path)
            is_back = now != was and now in stored and now not in run.before.originals.values()
            if is_back and is_loadable(path, now) and run.name in content_of(now).plugins:
                raise Failure("an earlier installer's config came back", path)


def check_sysctls(run):
    """A key that no installation claims has the value that a person, or the boot, gave it last."""
    manifests = run.after.manifests.values()
    claimed = {os.path.basename(entry["path"]) for each in manifests for entry in each.get("sysctls", [])}
    for key, value in run.after.sysctls.items():
        if key not in claimed and value != run.world.own_sysctls[key]:
            raise Failure("a sysctl did not get its own value back", f"{key} is {value}")
    if run.verb == "install" and run.code == 0:
        for key, value in run.recipe.sysctls.items():
            if run.after.sysctls.get(key) != value:
                raise Failure("install exited 0 without its sysctl", f"{key} is not {value}")


def check_keys(run):
    check_if_absent(run)
    check_when(run)
    check_entries_wait_for_their_binaries(run)
    check_chained_into_all(run)
    check_values_in_entries(run)
    check_guests_stay(run)
    check_earlier_config_is_no_original(run)
    check_earlier_config_stays_away(run)
    check_sysctls(run)
