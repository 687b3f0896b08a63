"""Where each file came from, and so whether hosthook may destroy it (safety rule 13).

A *record* is one `generated` pattern of one installation, from the command that stored it until the one
that dropped it. A file that matches a record is the product's, unless it is older than that record.
"""

import functools
import os
import re
from dataclasses import dataclass, field, replace

from model.contents import OUR_PARTS, content_of, installations_that_place, part_of, plugin_entries
from model.recipes import RECIPES, versions_of
from model.world import short

NOTHING = frozenset()


@dataclass(eq=False)
class Record:
    name: str
    pattern: str
    plugin: str | None
    older_contents: set = field(default_factory=set)  # Each is a set of parts.
    unmatched_contents: set = field(default_factory=set)  # Those of them that it had no reason to look at.

    def matches_name(self, path):
        return fits(self.pattern, short(path))

    def matches(self, path, data):
        return self.matches_name(path) and (not self.plugin or self.plugin in content_of(data).plugins)


@dataclass(frozen=True)
class Past:
    """What is known about one file. It follows the file through renames, edits and displacement."""

    older_than: frozenset[Record] = NOTHING
    name_older_than: frozenset[Record] = NOTHING  # It has had this name since before these records.
    origin: str = "a file that no record covers"  # For the words of a failure.
    placed: bool = False  # hosthook wrote it here, and nobody has touched it since.
    copied_with_base: bool = False
    chained: frozenset[tuple[str, str]] = NOTHING  # The entries that hosthook put into this very file.
    guests: frozenset[bytes] = NOTHING  # It is our config, and all that people did was to add these entries.
    disowned: bool = False  # It was ours, but had a name that hosthook could not know when its record ended.
    converted: bool = False  # hosthook made this list from X.conf, and nobody has touched it since.
    held_for: frozenset[str] = NOTHING  # It was these installations' product's when its record ended.
    made_for: frozenset[Record] = NOTHING  # Beyond any doubt the product's, if it matches one of these.


class Ledger:
    def __init__(self, snapshot):
        self.now = snapshot
        self.files = dict.fromkeys(snapshot.files, Past())
        self.originals = {}  # The pasts of displaced files, with the snapshot's keys.
        self.records = []
        self.disposable = set(OUR_PARTS)
        self.added_entries = set()  # All that people have chained into any config.
        self.stems_seen = {stem(path) for path in snapshot.files}

    # Questions

    def foreign_parts(self, data):
        return content_of(data).parts - self.disposable

    def is_products(self, path, data, past):
        """Whether the file passes for the product's. It may still be the last copy of an older file."""
        return bool(past.held_for or self.claims(path, data, past))

    def claims(self, path, data, past):
        return [each for each in self.records if each not in past.older_than and each.matches(path, data)]

    # What people do. Each is told before the snapshot that shows it.

    def written(self, path):
        """A new file has this name now. If it replaces an older file, it counts as older too."""
        older = self.files.get(path, Past()).name_older_than
        made_for = NOTHING if stem(path) in self.stems_seen else frozenset(self.records)
        self.files[path] = Past(older, older, "what replaced an older file", made_for=made_for)

    def copied(self, path):
        self.written(path)
        self.files[path] = replace(self.files[path], made_for=NOTHING)

    def edited(self, path):
        past = self.files[path]
        self.files[path] = Past(past.older_than, past.name_older_than, past.origin, chained=past.chained)

    def entry_added(self, path, entry):
        past = self.files[path]
        self.edited(path)
        self.added_entries.add(part_of(entry))
        if past.placed or past.guests:
            self.files[path] = replace(self.files[path], guests=past.guests | {part_of(entry)})

    def renamed(self, source, target):
        past = self.files.pop(source)
        older = self.files.get(target, Past()).name_older_than
        origin = past.origin if past.older_than else "what replaced an older file"
        self.files[target] = Past(past.older_than | older, older, origin, chained=past.chained)

    def rotated(self, path, backup):
        past = self.files[path]
        self.renamed(path, backup)
        self.files[path] = past
        self.written(path)

    def base_copied(self, source, target):
        """A copy has a new inode and birth time, so only its name or bytes can show that it is older."""
        for path, past in list(self.files.items()):
            if path.startswith(source + "/"):
                self.files[path] = past = replace(past, made_for=NOTHING)
                self.files[target + path.removeprefix(source)] = replace(
                    past, older_than=past.name_older_than, copied_with_base=True
                )

    def people_finished(self, snapshot):
        chained_plugins = {entry["type"] for each in snapshot.manifests.values() for entry in each["chain"]}
        for path, data in snapshot.files.items():
            if self.now.files.get(path) != data:
                # An entry that appears where ours could be looks like an edit of ours, which is still ours.
                alike = [each for each in plugin_entries(data) or [] if each["type"] in chained_plugins]
                self.disposable.update(map(part_of, alike))
        self.files = {path: self.files[path] for path in snapshot.files}
        self.note_backups(snapshot)
        self.advance(snapshot)

    def note_backups(self, snapshot):
        """The manual: once a config has our entry again, the file that it was renamed to is a backup."""
        for path, past in self.files.items():
            if is_config(path) or not past.chained:
                continue
            for config, data in snapshot.files.items():
                beside = is_config(config) and os.path.dirname(path) == os.path.dirname(config)
                has_entry = content_of(data).plugins & {plugin for _, plugin in past.chained}
                if beside and has_entry and not self.files[config].chained:
                    self.files[path] = replace(past, chained=NOTHING)

    # What hosthook does

    def command_finished(self, after, restored):
        """Follows the files through a command. `restored` has the paths and bytes that it was to put back."""
        files = {path: self.trace(path, after) for path in after.files}
        self.originals = {key: self.trace_original(key, data) for key, data in after.originals.items()}
        self.files = {
            path: replace(past, guests=past.guests & content_of(after.files[path]).parts)
            if past.guests
            else past
            for path, past in files.items()
        }
        for path, data in after.files.items():
            is_new = self.now.files.get(path) != data
            if any(data == each and (is_new or path == place) for place, each in restored):
                everything = frozenset(self.records)
                self.files[path] = Past(everything, everything, "what restore put back")
                for record in self.records:
                    record.older_contents.add(content_of(data).parts)
        self.note_disowned(after)
        self.advance(after)
        self.follow_records()

    def note_disowned(self, after):
        manifests = after.manifests.values()
        known = {rename["suffix"] for each in manifests for rename in each.get("renames", [])}
        listed = {file["resolved"] for each in manifests for file in each["files"]}
        for path, past in self.files.items():
            original, suffix = os.path.splitext(path)
            if is_config(original) and suffix not in known and original not in listed:
                self.files[path] = replace(past, disowned=True)

    def advance(self, snapshot):
        self.now = snapshot
        self.stems_seen.update(map(stem, snapshot.files))

    def trace(self, path, after):
        """The past of a file that a command has left at this path."""
        before, data = self.now, after.files[path]
        if before.files.get(path) == data:
            return self.files[path]
        content = content_of(data)
        source = self.source_of(path, content.parts, after)
        if source:
            source_path, source_data, past = source
            past = replace(past, chained=past.chained | (content.chained - content_of(source_data).chained))
            if short(source_path) != short(path):
                converted = path == source_path + "list"
                past = replace(past, name_older_than=NOTHING, made_for=NOTHING, converted=converted)
            return past
        # Our config may have lost somebody's entry, and still have the layout that their editor gave it.
        shrank = content.parts < content_of(before.files.get(path, b"")).parts
        is_verbatim = any(data in recipe.files.values() for recipe in RECIPES.values())
        if content.parts <= OUR_PARTS and (is_verbatim or content.chained or not shrank):
            renamed = (
                self.files[each] for each in before.files.keys() - after.files.keys() if each.startswith(path)
            )
            return Past(placed=not any(past.disowned for past in renamed), chained=content.chained)
        # It has lost an entry, as in a repair.
        return replace(self.files.get(path, Past()), made_for=NOTHING)

    def source_of(self, path, parts, after):
        """The file or displaced original that had these parts before: its path, bytes and past."""
        before = self.now
        files = [(each, data, self.files[each]) for each, data in before.files.items()]
        originals = [(key[0], data, self.originals[key]) for key, data in before.originals.items()]
        likeliest_first = [each for each in files if each[0] == path]
        likeliest_first += [each for each in originals if short(each[0]) == short(path)]
        likeliest_first += [each for each in files if are_twins(each[0], path)]
        if not parts <= OUR_PARTS or not is_recipe_path(path, parts):
            likeliest_first += [each for each in files if each[0] not in after.files]
        return next((each for each in likeliest_first if content_of(each[1]).parts == parts), None)

    def trace_original(self, key, data):
        if key in self.originals:
            return self.originals[key]
        if self.now.files.get(key[0]) == data:
            return replace(self.files[key[0]], made_for=NOTHING)
        moved = (past for old, past in self.originals.items() if old[1] == key[1])
        return next(moved, self.files.get(key[0], Past()))

    def follow_records(self):
        """Begins and ends records. The manifests say which are stored, since a kill leaves that open."""
        stored = dict.fromkeys(
            (name, pattern, plugin)
            for name, manifest in self.now.manifests.items()
            for version in versions_of(name)
            for pattern, plugin in RECIPES[version].generated
            if any(short(each["path"]) == pattern for each in manifest["generated"])
        )
        known = {(each.name, each.pattern, each.plugin): each for each in self.records}
        begun = [Record(*key) for key in stored if key not in known]
        ended = [record for key, record in known.items() if key not in stored]
        if not begun and not ended:
            return
        for pasts, contents in ((self.files, self.now.files), (self.originals, self.now.originals)):
            for key, past in pasts.items():
                path = key if pasts is self.files else key[0]
                pasts[key] = self.meet_records(path, contents[key], past, begun, ended)
        self.records = [record for record in self.records if record not in ended] + begun

    def meet_records(self, path, data, past, begun, ended):
        claims = self.claims(path, data, past)
        # What a product has made passes on to later records, and what hosthook has placed is nobody else's.
        if begun and not (claims or past.held_for or past.placed):
            parts = content_of(data).parts
            for record in begun:
                (record.older_contents if record.matches_name(path) else record.unmatched_contents).add(parts)
            past = replace(
                past,
                older_than=past.older_than.union(begun),
                name_older_than=past.name_older_than.union(begun),
                origin=past.origin if past.older_than.intersection(self.records) else "an older file",
            )
        return replace(past, held_for=past.held_for | {record.name for record in claims if record in ended})

    def forget_departed(self):
        """An installation that has gone has no more claim to what it left."""
        installed = self.now.manifests
        for pasts in (self.files, self.originals):
            for key, past in pasts.items():
                if past.held_for or past.chained or past.placed or past.guests:
                    data = self.now.files[key] if pasts is self.files else self.now.originals[key]
                    owners = installations_that_place(content_of(data).parts - past.guests)
                    is_ours = any(name in installed for name in owners)
                    pasts[key] = replace(
                        past,
                        held_for=frozenset(name for name in past.held_for if name in installed),
                        chained=frozenset(entry for entry in past.chained if entry[0] in installed),
                        placed=past.placed and is_ours,
                        guests=past.guests if is_ours else NOTHING,
                    )


@functools.cache
def stem(path):
    """A short path without any suffix. An older X.conf casts doubt on a later X.conflist."""
    folder, name = os.path.split(short(path))
    return folder, name.partition(".")[0]


@functools.cache
def fits(pattern, path):
    """`*` matches within one name, and is the only special character."""
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", "[^/]*"), path))


def is_config(path):
    return path.endswith((".conf", ".conflist", ".json"))


def are_twins(one, other):
    """Whether these are X.conf and X.conflist."""
    return one + "list" == other or other + "list" == one


def is_recipe_path(path, parts):
    placed = (recipe.files.get(short(path)) for recipe in RECIPES.values())
    return any(data and content_of(data).parts == parts for data in placed)
