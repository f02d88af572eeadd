"""Finds the folders and files that an agent worked on, from its records.

Only what the agent did counts: its working directory, and the paths that it gave to tools. A path in a
message or in a tool's output does not, since listing a parent folder names every project in it.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from lattice.sources.registry import parser
from lattice.sources.values import decode_or_none, dig, string
from objects_format.framing import Record

# A tool call's text has one `key: value` line for each argument.
_FOLDER_ARGUMENT = re.compile(r"(?im)^(?:cwd|workdir|working_?dir(?:ectory)?|dir_path|directory): (.+)")
_PATH_ARGUMENT = re.compile(
    r"(?im)^(?:(?:file|notebook|absolute)_?path|path|target_(?:file|directory)): (.+)"
)
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)")
_COMMAND_ARGUMENT = re.compile(r"(?ims)^(?:command|cmd): (.+?)(?=^\w+: |\Z)")
_SHELL_WORD = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|([^\s;&|()<>"'=]+)""")
_TAKES_A_FOLDER = ("cd", "pushd", "-C")


def paths_visited(agent: str, record: Record, start: Path) -> Iterator[Path]:
    """Yields the absolute paths that one record worked on, in a session that began in `start`."""
    entry = decode_or_none(record.data)
    cwd = string(dig(entry, "cwd") or dig(entry, "payload", "cwd"))
    folder = _absolute(cwd, start) if cwd else start
    yield folder
    for event in parser(agent)(record).events:
        if event.kind == "tool_call":
            yield from _paths_in_call(event.text, folder)


def _paths_in_call(call: str, folder: Path) -> Iterator[Path]:
    """Yields the paths in a tool call's arguments, patch and shell command."""
    if named := _FOLDER_ARGUMENT.search(call):
        folder = _absolute(named[1], folder)
        yield folder
    for path in (*_PATH_ARGUMENT.findall(call), *_PATCHED_FILE.findall(call)):
        yield _absolute(path, folder)
    for command in _COMMAND_ARGUMENT.findall(call):
        yield from _paths_in_command(command, folder)


def _paths_in_command(command: str, folder: Path) -> Iterator[Path]:
    """Yields the paths in a shell command.

    A bare word, as in `grep app`, counts only where a folder is expected.
    """
    previous = ""
    for match in _SHELL_WORD.finditer(command):
        word = match[1] or match[2] or match[3] or ""
        if previous in _TAKES_A_FOLDER:
            folder = _absolute(word, folder)
            yield folder
        elif "/" in word:
            yield _absolute(word, folder)
        previous = word


def _absolute(path: str, folder: Path) -> Path:
    home = str(Path.home())
    path = re.sub(r"^(?:~|\$HOME)(?=/|$)", lambda _: home, path.strip())
    return Path(os.path.normpath(folder / path))
