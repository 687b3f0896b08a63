"""What has to be true after each command. It knows the manual, and nothing of the product's code.

Three promises are checked here: nobody's bytes are lost, an exit 0 is true, and `status` agrees.
`keys.py` has those of single keys of a recipe.
"""

import re
from dataclasses import dataclass

from model.contents import content_of, installations_that_place
from model.failure import Failure
from model.keys import Run, check_keys
from model.ledger import Ledger, are_twins, is_config
from model.recipes import RECIPES, name_of
from model.world import short


@dataclass
class Command:
    """What a run of hosthook was asked to do. A package script counts as an install or an uninstall."""

    # Also "list" and "discard" for `restore`, "fix" for `doctor`, a watcher's "upkeep", and "mistyped" for an
    # install with a variable of the wrong type.
    verb: str
    name: str = ""  # An installation, or the id of a set-aside.
    version: str = ""
    adopt: bool = False
    by_package: bool = False


class Oracle:
    def __init__(self, world):
        self.world = world
        self.ledger = Ledger(world.snapshot())
        self.last = None  # The latest command that acted, and its result, unless people have acted since.
        self.dropped = []  # The records that it ended.
        self.watched = None  # The version that the watcher installed.
        self.watcher_may_write = False  # Only while that version is the one that was installed last.

    @property
    def now(self):
        return self.ledger.now

    def people_finished(self):
        self.ledger.people_finished(self.world.snapshot())
        self.last = None

    def judge(self, command, result):
        before, after = self.now, self.world.snapshot()
        check_ending(command, result)
        if command.verb == "mistyped" and result.code != 2 and not (result.killed or self.world.unmounted()):
            raise Failure("a variable of the wrong type was not refused", f"exit {result.code}")
        if command.verb in ("status", "doctor", "list") or result.code == 2:
            why = "exit 2" if result.code == 2 else command.verb
            check_unchanged(f"{why} changed the node", before.stamps, after.stamps)
        if command.verb == "upkeep" and not self.watcher_may_write:
            # Like any run, it may still sweep up the temp files and the empty STATE of a killed one.
            kind = "a watcher wrote after a newer install or an uninstall"
            check_unchanged(kind, before.files | before.manifests, after.files | after.manifests)
        self.check_state_disk(command, result)
        self.check_nothing_lost(command, after)

        pasts = self.ledger.files
        restored = before.set_aside.get(command.name, []) if command.verb == "restore" else []
        records = self.ledger.records
        self.ledger.command_finished(after, restored)
        if outcome(result) == 0:
            self.check_success(command, before, records)
        version = (
            self.watched if command.verb == "upkeep" else command.version if command.verb == "install" else ""
        )
        name = name_of(version) if version else command.name
        check_keys(Run(self.world, before, after, pasts, command.verb, name, version, outcome(result)))
        self.ledger.forget_departed()
        if "state" not in self.world.unmounted():
            self.check_agreement(command, result)
        self.follow_watcher(command, result, before)
        if command.verb not in ("status", "doctor", "list"):
            self.last = (command, result)
            self.dropped = [record for record in records if record not in self.ledger.records]

    def follow_watcher(self, command, result, before):
        if not self.watched or command.verb == "upkeep":
            return
        name = name_of(self.watched)
        if before.manifests.get(name) == self.now.manifests.get(name):
            return
        if command.verb == "install" and command.name == name:
            self.watcher_may_write = command.version == self.watched
        elif command.verb == "reset" or (command.verb, command.name) == ("uninstall", name):
            self.watcher_may_write = False

    # Nobody's bytes are lost

    def check_nothing_lost(self, command, after):
        ledger, before = self.ledger, self.now
        stored = [
            *after.originals.values(),
            *(data for items in after.set_aside.values() for _, data in items),
        ]
        anywhere = [*after.files.values(), *stored]

        def is_among(data, places):
            parts = ledger.foreign_parts(data)
            return not parts or any(parts <= content_of(each).parts for each in places)

        def lost(what, path, data):
            return Failure(f"lost {what}", f"{command.verb} destroyed {path}, which held {data!r}")

        def check_last_copy(path, data, past):
            parts, claims = content_of(data).parts, ledger.claims(path, data, past)
            if claims and not past.held_for and not is_among(data, anywhere):
                if all(parts in record.older_contents for record in claims):
                    raise lost("the last copy of an older file", path, data)
                if all(parts in record.older_contents | record.unmatched_contents for record in claims):
                    raise lost("the last copy of an older file that matched no pattern", path, data)

        def origin(path, data, past):
            covered = any(record.matches(path, data) for record in ledger.records)
            return past.origin if covered else "a file that no record covers"

        written = [data for path, data in after.files.items() if before.files.get(path) != data]
        for path, data in before.files.items():
            if after.files.get(path) == data:
                continue
            past = ledger.files[path]
            # A copy that was elsewhere all along does not make up for the file itself.
            twins = [each for other, each in after.files.items() if are_twins(path, other)]
            if is_among(data, written + twins + stored) or gives_way_to_its_owner(path, past, before):
                continue
            if not ledger.is_products(path, data, past):
                raise lost(origin(path, data, past), path, data)
            check_last_copy(path, data, past)

        for key, data in before.originals.items():
            past = ledger.originals[key]
            if not is_among(data, anywhere):
                if not ledger.is_products(key[0], data, past):
                    raise lost("a displaced original", key[0], data)
                check_last_copy(key[0], data, past)

        for identifier, items in before.set_aside.items():
            if (command.verb, command.name) != ("discard", identifier):
                for path, data in items:
                    if not is_among(data, anywhere):
                        raise lost("what was set aside", path, data)

    # An exit 0 is true

    def check_state_disk(self, command, result):
        if "state" not in self.world.unmounted():
            return
        if files := self.world.written_in_place_of("state"):
            raise Failure("began a second STATE while its disk was away", f"{command.verb} wrote {files[0]}")
        needs_state = command.verb in ("install", "status", "reset") or command.name in self.now.manifests
        if needs_state and command.verb != "upkeep" and outcome(result) == 0:
            raise Failure(
                "exit 0 while the disk of STATE was away", f"{command.verb} could not see the manifests"
            )

    def check_success(self, command, before, records):
        if command.verb == "install":
            self.check_installed(command)
        elif command.verb == "uninstall":
            manifest = before.manifests.get(command.name)
            if manifest and (not command.by_package or "package" in manifest):
                self.check_uninstalled(command.name, records)
            elif command.adopt:
                self.check_adopted(command)
        elif command.verb == "reset":
            for name in before.manifests:
                self.check_uninstalled(name, records)
        elif command.verb in ("restore", "discard"):
            self.check_restored(command, before)

    def visible(self, short_path):
        return self.world.visible(self.now, short_path)

    def check_installed(self, command):
        recipe = RECIPES[command.version]
        if command.name not in self.now.manifests:
            raise Failure("install exited 0 with no manifest", command.name)
        away = self.world.unmounted()  # What goes into a bare mount point is on no snapshot.
        for path, data in recipe.files.items():
            found = self.visible(path) or self.visible(path + "list") or b""
            is_ours = content_of(found).parts - self.ledger.added_entries == content_of(data).parts
            will_do = path in recipe.if_absent and self.visible(path) is not None
            if path[:3] not in away and not is_ours and not will_do:
                raise Failure("install exited 0 without its file", f"{path} holds {found!r}")
        if recipe.chain and "net" not in away:
            folder = self.world.bases["net"]
            configs = [
                path for path in self.now.files if path.rpartition("/")[0] == folder and is_config(path)
            ]
            called = content_of(self.now.files[min(configs)]).plugins if configs else set()
            if missing := {entry["type"] for entry in recipe.chain} - called:
                raise Failure(
                    "install exited 0 without its chain", f"the primary does not call {min(missing)}"
                )

    def check_uninstalled(self, name, records):
        remaining = self.now.manifests
        if name in remaining:
            raise Failure("uninstall exited 0 and kept its manifest", name)
        wanted = {entry["type"] for manifest in remaining.values() for entry in manifest["chain"]}
        listed = {file["resolved"] for each in remaining.values() for file in each["files"] + each["found"]}
        for path, data in self.now.files.items():
            past, content = self.ledger.files[path], content_of(data)
            is_current = self.world.resolve(short(path)) == path
            if past.copied_with_base and not is_current:
                continue  # A copy of a base that hosthook may never have been shown.
            if short(path)[:3] in self.world.unmounted():
                where = " on a disk that was away"
            else:
                where = " in a copied base" if past.copied_with_base else ""

            owners = installations_that_place(content.parts - past.guests)
            is_ours = past.placed or past.guests
            if is_ours and name in owners and not owners & remaining.keys() and path not in listed:
                raise Failure(f"uninstall exited 0 and left its file{where}", path)
            for owner, plugin in past.chained & content.chained:
                if owner == name and plugin not in wanted and is_current:
                    raise Failure(
                        f"uninstall exited 0 and left its chain entry{where}", f"{path} calls {plugin}"
                    )
            made = any(
                each.name == name and each in past.made_for and each.matches(path, data) for each in records
            )
            if (
                made
                and not any(each.matches_name(path) for each in self.ledger.records)
                and path not in listed
            ):
                raise Failure(f"uninstall exited 0 and left a generated file{where}", path)

    def check_adopted(self, command):
        """Without a manifest, `uninstall --adopt` clears the recipe's paths that nobody else has."""
        manifests = self.now.manifests.values()
        shared = {short(file["path"]) for each in manifests for file in each["files"] + each["found"]}
        recipe = RECIPES[command.version]
        for path in recipe.files.keys() - shared - set(recipe.if_absent):
            if self.visible(path) is None or self.ledger.files[self.world.resolve(path)].converted:
                continue
            if not any(record.matches_name(path) for record in self.ledger.records):
                raise Failure("uninstall --adopt exited 0 and left a file", path)

    def check_restored(self, command, before):
        if command.name in self.now.set_aside:
            raise Failure(f"{command.verb} exited 0 and kept the record", command.name)
        if command.verb == "restore":
            for path, data in before.set_aside[command.name]:
                if short(path)[:3] in self.world.unmounted():
                    raise Failure("restore exited 0 while the file's disk was away", path)
                if data not in (self.now.files.get(path), self.visible(short(path))):
                    raise Failure("restore exited 0 without the file", path)

    # The commands that only look agree with the last one that acted

    def check_agreement(self, command, result):
        last, last_result = self.last or (Command(""), None)
        if command.verb == "status" and result.code in (0, 3):
            listed = {each["name"]: each["attention"] for each in result.report["installations"]}
            self.check_status(listed, result.code)
            if last_result and not last_result.killed:
                self.check_status_after(last, last_result, result)
        elif command.verb == "status":
            raise Failure("status failed", result.stderr)
        elif command.verb == "doctor" and last.verb == "fix" and last_result.code == 0 and result.code != 0:
            lines = needing_attention(result.lines())
            raise Failure(f"doctor has findings after --fix exited 0: {gist(lines)}", describe(lines))
        elif command.verb == "list":
            listed = {
                (each["id"], line["resolved"]) for each in result.report["setAside"] for line in each["paths"]
            }
            for identifier, items in self.now.set_aside.items():
                for path, _ in items:
                    if (identifier, path) not in listed:
                        raise Failure("restore does not list what is set aside", f"{path} in {identifier}")

    def check_status(self, listed, code):
        if listed.keys() != self.now.manifests.keys():
            raise Failure("status does not list the manifests", f"it lists {sorted(listed)}")
        if any(listed.values()) and code == 0:
            raise Failure("status exited 0 though something needs attention", str(listed))
        for name, manifest in self.now.manifests.items():
            if manifest["phase"] != "installed" and not listed[name]:
                raise Failure("status is content with an unfinished run", f"{name} is {manifest['phase']}")

    def is_about_own_configs_plugin(self, name, line):
        """An install only warns when a config of its own calls a plugin that the node lacks."""
        called = re.match(r"it calls (\S+), which fails every pod", line["reason"])
        return called and called[1] not in [entry["type"] for entry in self.now.manifests[name]["chain"]]

    def check_status_after(self, command, result, status):
        section = next((each for each in status.report["installations"] if each["name"] == command.name), {})
        if command.verb == "install" and outcome(result) == 0 and section["attention"]:
            lines = needing_attention(section["paths"])
            if not lines or not all(self.is_about_own_configs_plugin(command.name, line) for line in lines):
                raise Failure(
                    f"status wants attention after install exited 0: {gist(lines)}", describe(lines)
                )
        if section.get("attention") or outcome(result) != 3:
            return
        lines = needing_attention(result.lines())
        if command.verb == "install":
            lines = [line for line in lines if not self.is_last_word(line)]
            if lines:
                raise Failure(f"status is content after install exited 3: {gist(lines)}", describe(lines))
        if command.verb == "uninstall" and not command.adopt and any(x["verdict"] == "held" for x in lines):
            raise Failure("status is content after uninstall held files", describe(lines))

    def is_last_word(self, line):
        """An upgrade that drops a pattern says once which of its older files have changed."""
        return line["verdict"] == "changed" and any(each.matches_name(line["path"]) for each in self.dropped)


def check_ending(command, result):
    if result.killed:
        return
    if result.code is None:
        raise Failure("hang", f"{command.verb} did not end")
    if result.code not in (0, 1, 2, 3):
        raise Failure("crash", f"{command.verb} ended with {result.code}: {result.stderr}")
    if "fault of its own" in result.stdout + result.stderr:
        raise Failure("a fault of its own", result.stderr)
    if command.verb != "upkeep" and result.report.get("exitCode") != result.code:
        raise Failure(
            "the report and the exit code differ", f"exit {result.code}: {result.stdout}{result.stderr}"
        )


def check_unchanged(kind, before, after):
    for path in sorted(before.keys() | after.keys()):
        if before.get(path) != after.get(path):
            raise Failure(kind, path)


def gives_way_to_its_owner(path, past, before):
    """The manual: when the owner writes X.conf again, the list that we made of it goes."""
    return past.converted and bool(content_of(before.files.get(path.removesuffix("list"), b"")).plugins)


def outcome(result):
    """The exit code, as it would be if a package script did not turn 3 into 0."""
    return 3 if result.code == 0 and result.report.get("outcome") == "attention" else result.code


def needing_attention(lines):
    return [line for line in lines if line["attention"]]


def describe(lines):
    return "; ".join(f"{line['verdict']} {line['path']}: {line['reason']}" for line in lines)


def gist(lines):
    """The first line's verdict and the start of its reason, without names. It tells causes apart."""
    if not lines:
        return "no path"
    words = [word for word in lines[0]["reason"].split() if word.rstrip(",;:").isalpha()]
    return f"{lines[0]['verdict']} ({' '.join(words[:5]).rstrip(',;:')})"
