import shlex
import shutil
import subprocess
import sys

import pytest

from lattice.install.entries import Hook
from lattice.install.shell_lines import shell_line, windows_line
from tests.support import write

FOLDERS = ["plain", "Ann Lee (work)", "O'Neil & Søn", "$HOME `id` %OS%", "“a” ‘b’;#@,{x}"]
SHELLS = {"bash": ["-c"], "pwsh": ["-NoProfile", "-Command"]}


def test_a_line_never_begins_with_a_quote():
    words = ["C:\\Program Files\\python.exe", "-P", "--store", "D:\\code\\.lattice"]
    assert windows_line(words) == 'C:/"Program Files/python.exe" -P --store D:/code/.lattice'


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_line_is_read_back(folder):
    words = [f"C:/{folder}/python.exe", "--store", f"//server/{folder}"]
    assert shlex.split(windows_line(words)) == words


@pytest.mark.posix("a script as the program")
@pytest.mark.parametrize("shell", SHELLS)
def test_each_shell_starts_the_program_with_its_arguments_and_input(home, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    programs = [write(home / folder / "show", '#!/bin/sh\necho "$1|$2|$(cat)"\n') for folder in FOLDERS]
    for program in programs:
        program.chmod(0o700)
    script = "\n".join(windows_line([str(path), "-P", str(path.parent)]) for path in programs)
    done = subprocess.run([shell, *SHELLS[shell], script], input="é", capture_output=True, encoding="utf-8")
    inputs = ["é"] + [""] * (len(FOLDERS) - 1)
    assert done.stdout.splitlines() == [f"-P|{home / f}|{i}" for f, i in zip(FOLDERS, inputs, strict=True)]


def test_the_line_that_the_first_release_wrote_on_windows_is_updated_in_place():
    old = '"C:/Program Files/python.exe" -P -m lattice hook codex --store "C:/my code/.lattice"'
    document = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": old, "timeout": 60}]}]}}
    command = [sys.executable, "-P", "-m", "lattice", "hook", "codex"]
    Hook("codex", "Stop", command, 60).add(document)
    assert document["hooks"]["Stop"] == [
        {"hooks": [{"type": "command", "command": shell_line(command), "timeout": 60}]}
    ]
