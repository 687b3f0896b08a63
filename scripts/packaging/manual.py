#!/usr/bin/env python3
"""manual.py DIR COMMAND...: writes man pages and shell completions below DIR, from COMMAND's own --help."""

from __future__ import annotations

import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Entry:
    """An option, an argument or a command, as `--help` lists it."""

    names: list[str]
    value: str  # Such as DIR or text|json. Empty for a flag.
    about: str
    notes: list[str]

    @property
    def choices(self) -> list[str]:
        return self.value.split("|") if "|" in self.value else []


@dataclass
class Command:
    words: list[str]
    summary: str = ""
    usage: str = ""
    lists: dict[str, list[Entry]] = field(default_factory=dict)
    texts: list[tuple[str, list[str]]] = field(default_factory=list)  # Examples and the like, by title.
    below: list[Command] = field(default_factory=list)

    @property
    def page(self) -> str:
        return "-".join(self.words)

    @property
    def options(self) -> list[Entry]:
        return [entry for entries in self.lists.values() for entry in entries if entry.names[0][0] == "-"]

    def walk(self) -> Iterator[Command]:
        yield self
        for command in self.below:
            yield from command.walk()


def read_entry(left: str, about: str) -> Entry:
    notes = [f"Also set by {name}" for name in re.findall(r"\(Env:(\w+)\)", left)]
    if needs := re.search(r"Needs: (.*?)(?: Excludes:|$)", left):
        notes.append(f"Needs {needs[1]}")
    names, *rest = re.split(r"REQUIRED|\(Env:|Needs:|Excludes:", left)[0].split()
    return Entry(names.split(","), rest[0] if rest and rest[0] != "..." else "", about, notes)


def read_entries(lines: list[str], column: int) -> Iterator[Entry]:
    """A description starts at `column`: on the entry's own line if there is room, else on the next."""
    for block in re.split(r"\n(?=  \S)", "\n".join(lines)):
        first, *more = block.splitlines()
        left, about = (first, " ".join(more)) if more else (first[:column], first[column:])
        yield read_entry(left, " ".join(about.split()))


def read_command(program: list[str], words: list[str]) -> Command:
    text = subprocess.check_output([*program, *words[1:], "--help"], text=True)
    head, *blocks = (block.strip("\n").splitlines() for block in text.split("\n\n") if block.strip())
    command = Command(words, summary=head[0], usage=head[-1].removeprefix("Usage: "))
    own_line = re.search(r"^ +-h, *--help +", text, re.MULTILINE)
    for title, *lines in blocks:
        if not title.endswith(":") or not lines:
            command.texts.append(("Notes", [title, *lines]))
        elif own_line and (title in ("Positionals:", "Commands:") or lines[0].startswith("  -")):
            command.lists[title[:-1]] = list(read_entries(lines, len(own_line[0])))
        else:
            command.texts.append((title[:-1], lines))
    for entry in command.lists.pop("Commands", []):
        command.below.append(read_command(program, [*words, entry.names[0]]))
    return command


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def man_page(command: Command, version: str) -> Iterator[str]:
    yield f'.TH {command.page.upper()} 1 "" "{version}" "hosthook manual"'
    yield from (".SH NAME", rf"{command.page} \- {roff(command.summary)}")
    yield from (".SH SYNOPSIS", roff(command.usage))
    if command.below:
        yield ".SH COMMANDS"
    for each in command.below:
        yield from (".TP", f".BR {each.page} (1)", roff(each.summary))
    for title, entries in command.lists.items():
        yield f".SH {'ARGUMENTS' if title == 'Positionals' else title.upper()}"
        for entry in entries:
            yield from (".TP", rf"\fB{roff(', '.join(entry.names))}\fR \fI{roff(entry.value)}\fR")
            yield roff(". ".join([entry.about, *entry.notes]))
    for title, lines in command.texts:
        yield from (f".SH {title.upper()}", ".nf", *(roff(line.removeprefix("  ")) for line in lines), ".fi")
    if len(command.words) > 1:
        yield from (".SH SEE ALSO", f".BR {'-'.join(command.words[:-1])} (1)")


def bash(top: Command) -> Iterator[str]:
    """Where it offers nothing, bash falls back on file names."""
    leads = "|".join(command.page for command in top.walk())
    yield from (
        "_hosthook() {",
        "  local command=hosthook word offer previous=${COMP_WORDS[COMP_CWORD - 1]} typed=$2",
        "  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}",
        "  [[ $typed != = ]] || typed=",
        '  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do',
        f"    case $command-$word in {leads}) command+=-$word ;; esac",
        "  done",
        '  case "$command $previous $typed" in',
    )
    for command in top.walk():
        for option in command.options:
            if option.value:
                cases = "|".join(f"'{command.page} {name} '*" for name in option.names)
                yield f"    {cases}) offer={shlex.quote(' '.join(option.choices))} ;;"
        names = " ".join(name for option in command.options for name in option.names)
        yield f"    '{command.page} '*' -'*) offer='{names}' ;;"
        yield f"    '{command.page} '*) offer='{' '.join(each.words[-1] for each in command.below)}' ;;"
    yield from (
        "  esac",
        '  mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$typed")',
        "}",
        "complete -o default -F _hosthook hosthook",
    )


def zsh(top: Command) -> Iterator[str]:
    def plain(text: str) -> str:
        return re.sub(r"([][:\\])", r"\\\1", text)

    yield "#compdef hosthook"
    for command in top.walk():
        specs = []
        for option in command.options:
            action = f"({' '.join(option.choices)})" if option.choices else "_files"
            value = f":{plain(option.value)}:{action}" if option.value else ""
            for name in option.names:
                joined = "=" if option.value and name.startswith("--") else ""
                specs.append(f"*{name}{joined}[{plain(option.about)}]{value}")
        specs += ["1:command:->command", "*::argument:->below"] if command.below else ["*:argument:_files"]
        yield f"_{command.page}-command() {{"
        yield "  local curcontext=$curcontext state state_descr line; local -A opt_args"
        yield " \\\n    ".join(["  _arguments -C -S", *map(shlex.quote, specs)]) + " && return"
        if command.below:
            yield f"  local -a below=({shlex.join(f'{c.words[-1]}:{c.summary}' for c in command.below)})"
            yield "  case $state in"
            yield "    command) _describe command below ;;"
            yield f'    below) _call_function - "_{command.page}-$words[1]-command" ;;'
            yield "  esac"
        yield "}"
    yield '_hosthook-command "$@"'


def fish(top: Command) -> Iterator[str]:
    def quoted(text: str) -> str:
        return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"

    yield from (
        "function __hosthook_in",
        "    set -l command hosthook",
        "    for word in (commandline -opc)[2..]",
        f"        contains -- $command-$word {' '.join(command.page for command in top.walk())}",
        "        and set command $command-$word",
        "    end",
        "    test $command = $argv[1]",
        "end",
    )
    for command in top.walk():
        start = f"complete -c hosthook -n '__hosthook_in {command.page}'"
        for each in command.below:
            yield f"{start} -f -a {each.words[-1]} -d {quoted(each.summary)}"
        for option in command.options:
            names = (f"-l {name[2:]}" if name.startswith("--") else f"-s {name[1:]}" for name in option.names)
            value = f" -x -a {quoted(' '.join(option.choices))}" if option.choices else " -r"
            yield f"{start} {' '.join(names)}{value if option.value else ''} -d {quoted(option.about)}"


def main(directory: str, *program: str) -> None:
    top = read_command(list(program), ["hosthook"])
    version = subprocess.check_output([*program, "--version"], text=True).strip()
    files = {
        "bash-completion/completions/hosthook": bash(top),
        "zsh/site-functions/_hosthook": zsh(top),
        "fish/vendor_completions.d/hosthook.fish": fish(top),
        **{f"man/man1/{command.page}.1": man_page(command, version) for command in top.walk()},
    }
    for name, lines in files.items():
        path = Path(directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
