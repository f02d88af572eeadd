"""Finds and starts other programs, in the same way on every system."""

import errno
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_BATCH_SUFFIXES = (".bat", ".cmd")
_SUFFIXES = (".com", ".exe", *_BATCH_SUFFIXES)
_LINE_VARIABLE = "LATTICE_BATCH_COMMAND"
_PLAIN_WORD = r"[\w./\\:@+-]+"


def find_program(name: str) -> str | None:
    """Returns the full path of a program, which is looked for on PATH unless its name has a folder."""
    if sys.platform == "win32":
        return _find_on_windows(name)
    import shutil

    found = shutil.which(name)
    return found and str(Path(found).absolute())


def _find_on_windows(name: str) -> str | None:
    """Windows' own search, and `shutil.which`, would first try the current folder, which may be a stranger's
    checkout with a `git.exe` in it.
    """
    folders = (
        [folder.strip('"') for folder in os.get_exec_path() if folder] if Path(name).name == name else [""]
    )
    suffixes = [""] if name.lower().endswith(_SUFFIXES) else _SUFFIXES
    paths = (Path(folder, name + suffix) for folder in folders for suffix in suffixes)
    return next((str(path.absolute()) for path in paths if os.path.isfile(path)), None)  # noqa: PTH113


def start(
    command: Sequence[str], *, env: Mapping[str, str] | None = None, **options: Any
) -> "subprocess.Popen[bytes]":
    """Starts a command as `Popen` does. No argument is read as shell syntax, even for a `.cmd` program."""
    if sys.platform == "win32":
        program = _find_on_windows(command[0])
        if program is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), command[0])
        command = [program, *command[1:]]
        if program.lower().endswith(_BATCH_SUFFIXES):
            # Only cmd.exe runs these. It expands a variable once, so a `%` in the line stays as it is.
            env = {**(os.environ if env is None else env), _LINE_VARIABLE: batch_line(command)}
            shell = str(Path(os.environ["SYSTEMROOT"], "System32", "cmd.exe"))
            command = [shell, "/d", "/v:off", "/c", f"%{_LINE_VARIABLE}%"]
    return subprocess.Popen(command, env=env, **options)


def batch_line(command: Sequence[str]) -> str:
    """Returns a command as a line in which cmd.exe finds no syntax.

    A quote is doubled, since cmd.exe does not know the usual backslash before it and would end the quoting.
    """
    if any("\n" in word or "\r" in word for word in command):
        raise OSError(errno.EINVAL, "A .cmd or .bat program cannot take an argument of several lines")
    return " ".join(word if re.fullmatch(_PLAIN_WORD, word) else _quoted(word) for word in command)


def _quoted(word: str) -> str:
    """Backslashes before a quote are doubled too, or the program would take them for an escape."""
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
