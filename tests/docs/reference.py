"""Writes docs/commands.md from `--help`:  python -m tests.docs.reference"""

import re

import click

from lattice.cli.main import COMMANDS, cli
from tests.support import ROOT

PAGE = ROOT / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

<!-- Written by `python -m tests.docs.reference`. -->

| Convention | |
|---|---|
| The store | `--store DIR`, else `LATTICE_DIR`, else the nearest `.lattice` upward, else `~/.lattice`. \
A linked git worktree uses its main checkout's |
| Output | data on stdout; progress and warnings on stderr. Every command takes `--json`, and then prints \
one JSON document; a failure's has `error` and `hint`. `NO_COLOR` and `PAGER` are honoured |
| Exit status | 0: done. 1: a negative answer, such as no evidence, damage, or a declined push. 2: the call \
was wrong or refused |
| Times | In JSON, ISO 8601 in UTC. For people, and in a day that you name, local (`TZ`). `LATTICE_NOW` \
replaces the clock, and `LATTICE_HOST` the machine's name |
"""


def contexts():
    """The top command, then each command and subcommand."""
    top = click.Context(cli, info_name="lattice", terminal_width=100, help_option_names=["-h", "--help"])
    yield top
    for name in COMMANDS:
        context = click.Context(cli.get_command(top, name), info_name=name, parent=top)
        yield context
        for subname, command in getattr(context.command, "commands", {}).items():
            yield click.Context(command, info_name=subname, parent=context)


def section(context):
    """A command's help, without the options that every command has."""
    text = context.get_help()
    if context.parent:
        text = re.sub(r"(?m)^  (--json|--store DIR|-h, --help) .*\n?(?: {5,}.*\n?)*", "", text)
        text = text.rstrip().removesuffix("Options:").rstrip()
    return f"\n## {context.command_path}\n\n```text\n{text}\n```\n"


def reference():
    return INTRODUCTION + "".join(map(section, contexts()))


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
