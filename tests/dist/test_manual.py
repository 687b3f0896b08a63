"""The man pages and completions, as man and the three shells read them."""

import contextlib
import os
import pty
import re
import subprocess

import pytest
from support.dist import output
from support.node import BINARY, PROJECT

SHARE = PROJECT / "build/static/share"

COMPLETED = {
    "clu": "cluster",
    "cluster uni": "cluster uninstall",
    "install --cni-b": "install --cni-bin-dir",
    "install only-": "install only-file.yaml",
    "status --output j": "status --output json",
    "status --output=j": "status --output=json",
    "status -o t": "status -o text",
    "cluster deferred --can": "cluster deferred --cancel",
    "uninstall status --ado": "uninstall status --adopt",
    "restore --zzz": "restore --zzz",
}


def helps(*words):
    text = output(BINARY, *words, "--help")
    yield "-".join(["hosthook", *words]), text
    listed = re.search(r"^Commands:\n(.*?)\n\n", text, re.MULTILINE | re.DOTALL)
    for name in re.findall(r"^  (\S+)", listed[1] if listed else "", re.MULTILINE):
        yield from helps(*words, name)


def test_each_command_has_a_page_with_every_word_of_its_help():
    pages = dict(helps())
    assert {file.stem for file in SHARE.glob("man/man1/*")} == set(pages) > {"hosthook-cluster-status"}
    for name, text in pages.items():
        shown = output("mandoc", "-Werror", "-Tascii", "-Owidth=1000", SHARE / f"man/man1/{name}.1")
        words = set(re.findall(r"\w+", re.sub(".\b", "", shown).lower()))
        missing = set(re.findall(r"\w+", text.lower())) - words
        assert missing <= {"usage", "positionals", "required", "env"}, name


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        (["bash", "--norc", "-i"], f"source '{SHARE}/bash-completion/completions/hosthook'"),
        (["zsh", "-f", "-i"], f"fpath+=('{SHARE}/zsh/site-functions'); autoload compinit; compinit -uD"),
    ],
    ids=["bash", "zsh"],
)
def test_tab_completes(tmp_path, shell, setup):
    (tmp_path / "only-file.yaml").touch()
    lines = [
        setup,
        'hosthook() { echo "$*" >>typed; }',
        *(f"hosthook {start}\t" for start in COMPLETED),
        "exit",
    ]
    keyboard, terminal = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(
        ["timeout", "-sKILL", "60", "setsid", "-wc", *shell], cwd=tmp_path, env=environment, **streams
    ):
        os.close(terminal)
        os.write(keyboard, "".join(f"{line}\n" for line in lines).encode())
        with contextlib.suppress(OSError):
            while os.read(keyboard, 4096):
                pass
    os.close(keyboard)
    assert (tmp_path / "typed").read_text().splitlines() == list(COMPLETED.values())


@pytest.mark.parametrize(("start", "whole"), COMPLETED.items())
def test_fish_completes(tmp_path, start, whole):
    (tmp_path / "only-file.yaml").touch()
    script = f"source '{SHARE}/fish/vendor_completions.d/hosthook.fish'; complete -C 'hosthook {start}'"
    offers = output(
        "fish", "--no-config", "-c", script, cwd=tmp_path, env={"HOME": str(tmp_path)}
    ).splitlines()
    assert [offer.split("\t")[0] for offer in offers][:1] == ([whole.split()[-1]] if whole != start else [])
