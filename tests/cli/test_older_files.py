"""Rule 13: a file that is older than the record is never taken for the product's, whatever it is called."""

import shutil

import pytest
from support.node import BIN, NET, config, conflist, pattern, plugin, script
from support.set_aside import recoverable, restore_all

FOLDER = f"{NET}/demo.d"
FIRST, SECOND, MOVED = f"{FOLDER}/first", f"{FOLDER}/second", f"{FOLDER}/moved"
OUTSIDE = "/etc/site/notes"
GENERATED = [pattern("demo.d/*"), pattern("demo.d/*/*")]
OLDER = {FIRST: "the first older file", SECOND: "the second older file", OUTSIDE: "an older file elsewhere"}
SITE, SITE_TEXT = f"{NET}/10-site.conflist", conflist("bridge", name="site")


@pytest.fixture
def lived_in(node):
    for path, text in OLDER.items():
        node.write(path, text)
    return node


# What people and programs do after the install. Each history leaves an older file's bytes at MOVED.


def renamed_and_its_name_used_again(node):
    node.rename(FIRST, MOVED)
    node.write(FIRST, "the product's")


def rotated_twice(node):
    node.rename(FIRST, f"{FIRST}.1")
    node.write(FIRST, "the product's first")
    node.rename(f"{FIRST}.1", MOVED)
    node.rename(FIRST, f"{FIRST}.1")
    node.write(FIRST, "the product's second")


def moved_up_by_another_older_file(node):
    node.rename(SECOND, MOVED)
    node.rename(FIRST, SECOND)


def renamed_and_edited(node):
    node.rename(FIRST, MOVED)
    node.edit(MOVED, OLDER[FIRST] + ", edited")


def copied_and_truncated(node):
    shutil.copy(node.path(FIRST), node.path(MOVED))
    node.edit(FIRST, "")


def hard_linked_and_replaced(node):
    node.path(MOVED).hardlink_to(node.path(FIRST))
    node.write(FIRST, "the product's")


def moved_in_from_outside_the_pattern(node):
    node.rename(OUTSIDE, MOVED)


def away_during_a_reinstall(node):
    node.rename(FIRST, "/etc/site/away")
    node.install(generated=GENERATED)
    node.rename("/etc/site/away", MOVED)


def renamed_before_a_reinstall(node):
    renamed_and_its_name_used_again(node)
    node.install(generated=GENERATED, code=(0, 3))


HISTORIES = [
    renamed_and_its_name_used_again,
    rotated_twice,
    moved_up_by_another_older_file,
    renamed_and_edited,
    copied_and_truncated,
    hard_linked_and_replaced,
    moved_in_from_outside_the_pattern,
    away_during_a_reinstall,
    renamed_before_a_reinstall,
]


# Each way in which a pattern's matches leave the node.


def uninstall(node):
    node.uninstall(code=(0, 3))


def reset(node):
    node.run("reset", "--yes", code=(0, 3))


def drop_the_pattern(node):
    node.install([plugin("demo")], code=(0, 3))


def place_a_file_there(node):
    node.install([config("demo.d/moved", "placed")], generated=GENERATED, code=(0, 3))
    uninstall(node)


def hand_over_to_a_twin(node):
    node.install(generated=GENERATED, name="twin", code=(0, 3))
    uninstall(node)
    node.uninstall("twin", code=(0, 3))


ENDINGS = [uninstall, reset, drop_the_pattern, place_a_file_there, hand_over_to_a_twin]


@pytest.mark.parametrize("flags", [(), ("--adopt",)], ids=["plain", "adopted"])
@pytest.mark.parametrize("history", HISTORIES)
def test_an_older_file_outlives_the_uninstall(lived_in, history, flags):
    lived_in.install([], *flags, generated=GENERATED)
    history(lived_in)
    older = lived_in.read(MOVED)
    lived_in.write(f"{FOLDER}/newer", "the product's")
    uninstall(lived_in)
    assert not lived_in.exists(f"{FOLDER}/newer")
    assert older in recoverable(lived_in)


@pytest.mark.parametrize("ending", ENDINGS[1:])
@pytest.mark.parametrize("history", [renamed_and_edited, moved_in_from_outside_the_pattern])
def test_an_older_file_outlives_every_other_end_of_the_pattern(lived_in, history, ending):
    lived_in.install(generated=GENERATED)
    history(lived_in)
    older = lived_in.read(MOVED)
    ending(lived_in)
    assert older in recoverable(lived_in)


def test_older_files_outlive_a_move_of_their_directory_into_the_pattern(lived_in):
    lived_in.install(generated=GENERATED)
    lived_in.rename("/etc/site", MOVED)
    uninstall(lived_in)
    assert OLDER[OUTSIDE] in recoverable(lived_in)


def test_an_older_symlink_outlives_the_uninstall(lived_in):
    lived_in.path(f"{FOLDER}/link").symlink_to(OUTSIDE)
    lived_in.install(generated=GENERATED)
    lived_in.rename(f"{FOLDER}/link", MOVED)
    lived_in.path(f"{FOLDER}/link").symlink_to("the product's")
    uninstall(lived_in)
    restore_all(lived_in)
    assert str(lived_in.path(MOVED).readlink()) == OUTSIDE


@pytest.mark.parametrize(
    "history", [renamed_and_edited, copied_and_truncated, moved_in_from_outside_the_pattern]
)
def test_an_older_file_outlives_the_uninstall_on_a_disk_without_birth_times(node, history):
    node.mount("/etc", "-o", "loop", node.make_disk("small-inodes", "-I", "128"))
    for path, text in OLDER.items():
        node.write(path, text)
    node.install(generated=GENERATED)
    history(node)
    older = node.read(MOVED)
    uninstall(node)
    assert older in recoverable(node)


# hosthook writes whole files, so a config that it has edited or given back has a new inode and birth time.


def chained(node):
    node.install([plugin("mesh")], name="mesh", chain=[{"type": "mesh"}])


def chained_and_unchained(node):
    chained(node)
    node.uninstall("mesh")


def displaced_and_given_back(node):
    node.install([config("10-site.conflist", conflist("bridge", name="other"))], name="other")
    node.uninstall("other")


def repaired(node):
    node.run("doctor", "--fix", "--only", "configs")


def renamed_and_renamed_back(node):
    node.rename(SITE, f"{SITE}.cilium_bak")
    node.uninstall("cilium", "--adopt")


@pytest.mark.parametrize("new_name", ["10-site.conflist", "10-site.conflist.bak", "20-renumbered.conflist"])
@pytest.mark.parametrize(
    "rewrite", [chained, chained_and_unchained, displaced_and_given_back, repaired, renamed_and_renamed_back]
)
def test_an_older_config_that_hosthook_rewrote_is_still_not_the_products(node, rewrite, new_name):
    node.write("/etc/containerd/config.toml", "version = 2")
    node.write(f"{BIN}/bridge", script("bridge"), 0o755)
    node.write(SITE, conflist("bridge", "gone", name="site") if rewrite is repaired else SITE_TEXT)
    node.install(generated=[pattern("*.conf*")])
    rewrite(node)
    node.rename(SITE, f"{NET}/{new_name}")
    text = node.read(f"{NET}/{new_name}")
    uninstall(node)
    assert node.texts(NET) == {new_name: text}


def test_an_older_config_that_became_a_list_and_was_renamed_is_still_not_the_products(node):
    node.write(f"{NET}/10-site.conf", '{"cniVersion": "1.0.0", "name": "site", "type": "bridge"}')
    node.install(generated=[pattern("*.conf*")])
    chained(node)
    node.rename(SITE, f"{SITE}.bak")
    uninstall(node)
    assert node.listdir(NET) == ["10-site.conflist.bak"]


def restore_under_a_record(node, path):
    """Brings an older file back to `path` after the record of GENERATED has begun."""
    node.write(path, "older, and restored")
    earlier = node.uninstall("earlier", "--adopt", "--recipe", node.recipe("earlier", generated=GENERATED))
    node.install(generated=GENERATED)
    node.run("restore", earlier["setAsideId"])


@pytest.mark.parametrize("ending", ENDINGS)
def test_what_restore_put_back_is_not_the_products(node, ending):
    restore_under_a_record(node, MOVED)
    ending(node)
    assert "older, and restored" in recoverable(node)


@pytest.mark.parametrize(
    "history", [rotated_twice, renamed_and_edited, copied_and_truncated, renamed_before_a_reinstall]
)
def test_what_restore_put_back_is_not_the_products_under_another_name_either(node, history):
    restore_under_a_record(node, FIRST)
    history(node)
    older = node.read(MOVED)
    uninstall(node)
    assert older in recoverable(node)


def test_what_restore_put_back_after_a_repair_is_not_the_products(node):
    node.write(f"{SITE}.tmp", SITE_TEXT)
    repair = node.run("doctor", "--fix")
    node.install(generated=[pattern("*.tmp")])
    node.run("restore", repair["setAsideId"])
    uninstall(node)
    assert SITE_TEXT in recoverable(node)


@pytest.mark.parametrize("ending", [uninstall, reset, hand_over_to_a_twin])
def test_what_the_product_made_is_deleted_whatever_it_is_called_and_leaves_no_state(lived_in, ending):
    before = lived_in.tree()
    lived_in.install(generated=GENERATED)
    lived_in.write(f"{FOLDER}/log", "rotated")
    lived_in.rename(f"{FOLDER}/log", f"{FOLDER}/log.1")
    lived_in.write(f"{FOLDER}/log", "new")
    lived_in.install(generated=GENERATED)
    lived_in.edit(f"{FOLDER}/log", "edited")
    lived_in.write("/etc/site/staged", "written elsewhere first")
    lived_in.rename("/etc/site/staged", MOVED)
    ending(lived_in)
    assert lived_in.tree() == before


def test_a_new_match_is_set_aside_once_an_older_file_has_gone(lived_in):
    """Saving an edit under a new name looks just the same."""
    lived_in.install(generated=GENERATED)
    lived_in.path(FIRST).unlink()
    lived_in.write(MOVED, "the product's, or an edit of the first")
    assert lived_in.uninstall().verdicts(MOVED) == ["set-aside"]
    assert lived_in.listdir(FOLDER) == ["second"]


@pytest.mark.parametrize("last_copy", [False, True])
def test_a_copy_of_an_older_file_that_matched_no_pattern_is_set_aside_if_it_is_the_last(node, last_copy):
    node.write(f"{BIN}/portmap", "the node's own")
    node.install(generated=[{"path": "${hostCNIBinDir}/demo*"}])
    node.write(f"{BIN}/demo-copy", "the node's own")
    if last_copy:
        node.path(f"{BIN}/portmap").unlink()
    assert node.uninstall().verdicts(f"{BIN}/demo-copy") == ["set-aside" if last_copy else "removed"]


def test_a_match_with_the_bytes_of_an_older_file_that_is_still_in_place_is_set_aside(lived_in):
    lived_in.install(generated=GENERATED)
    lived_in.write(MOVED, OLDER[FIRST])
    report = lived_in.uninstall()
    assert (report.verdicts(MOVED), lived_in.listdir(FOLDER)) == (["set-aside"], ["first", "second"])
    assert report.reason(MOVED) == "hosthook cannot tell whether the product made this file"


def test_an_adopted_match_is_said_to_be_adopted(lived_in):
    report = lived_in.uninstall("demo", "--adopt", "--recipe", lived_in.recipe(generated=GENERATED))
    assert report.reason(FIRST) == "adopted from an earlier installer"


def test_a_match_that_may_be_an_edit_of_an_older_neighbour_that_has_gone_is_set_aside(node):
    node.write(SITE, SITE_TEXT)
    node.install(generated=[pattern("*.generated")])
    node.write(f"{NET}/site.generated", edited := SITE_TEXT.replace("site", "edited"))
    node.path(SITE).unlink()
    node.uninstall()
    assert edited in recoverable(node)


@pytest.mark.parametrize("written", ["before the install", "since"])
def test_a_file_that_was_moved_in_from_another_filesystem_is_judged_by_its_last_change(node, written):
    node.path("/srv/data").mkdir(parents=True)
    node.install(generated=[{"path": "/srv/data/*"}])
    file = node.write("/srv/data/moved", "born now, with a time of long ago")
    if written == "since":
        file.touch()
    assert node.uninstall().verdicts("/srv/data/moved") == ["removed" if written == "since" else "set-aside"]


def test_a_file_that_restore_finds_already_in_place_is_not_the_products(node):
    node.write(MOVED, "older")
    earlier = node.uninstall("earlier", "--adopt", "--recipe", node.recipe("earlier", generated=GENERATED))
    node.install(generated=GENERATED)
    node.write(MOVED, "older")
    node.run("restore", earlier["setAsideId"])
    uninstall(node)
    assert node.read(MOVED) == "older"


GIVEN_STATE = "/opt/vendor"
COMMANDS = {
    "an unknown name": ["uninstall nothing"],
    "install and uninstall": ["install kubelet-sockets", "uninstall kubelet-sockets"],
    "a package's removal": ["hook snap remove --name nothing"],
    "a package's whole life": [
        f"hook snap {phase} --name kubelet-sockets" for phase in ("install", "remove")
    ],
    "reset": ["reset --yes"],
    "doctor": ["doctor --fix"],
}


@pytest.mark.parametrize("commands", COMMANDS)
@pytest.mark.parametrize("name", ["hosthook", "backups/notes", "set-aside/notes/readme"])
def test_somebody_elses_file_in_a_given_state_dir_is_not_ours_by_its_name(node, name, commands):
    node.write(f"{GIVEN_STATE}/{name}", "the vendor's own", 0o755)
    node.flags = ["--state-dir", GIVEN_STATE]
    for command in COMMANDS[commands]:
        refused = name == "hosthook" and command.startswith("hook snap install")
        node.run(*command.split(), code=2 if refused else 0)
    assert node.texts(GIVEN_STATE).get(name) == "the vendor's own"
