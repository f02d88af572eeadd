import ctypes
import json
import subprocess
import sys

import pytest

from lattice.system.programs import batch_line, find_program, start
from tests.support import write

AWKWARD = ["plain", "", "two words", "a&echo.b", "!PATH!", "a|b>c", "^(x)", "C:\\my folder\\", "é"]


def test_a_batch_line_keeps_every_character_of_syntax_between_quotes():
    line = batch_line(["C:\\my tools\\npm.cmd", "--yes", 'say "a&b"', 'x\\"', "dir \\", ""])
    assert line == r'"C:\my tools\npm.cmd" --yes "say ""a&b""" "x\\""" "dir \\" ""'


def test_a_batch_line_refuses_a_line_break_at_which_cmd_would_cut_it():
    with pytest.raises(OSError, match="several lines"):
        batch_line(["claude.cmd", "one\ntwo"])


@pytest.mark.windows
@pytest.mark.parametrize(
    "arguments", [AWKWARD, ['say "a&b"'], ["%PATH%"]], ids=["syntax", "quote", "variable"]
)
def test_a_cmd_program_gets_its_arguments_as_they_were(home, monkeypatch, arguments):
    if arguments == ["%PATH%"] and hasattr(ctypes.windll.ntdll, "wine_get_version"):
        pytest.skip("Wine's cmd.exe expands each line twice")
    script = write(home / "show.py", "import json, sys; print(json.dumps(sys.argv[1:]))")
    write(home / "my tools/show", "#!/bin/sh\n")  # npm puts a shell script beside each of its .cmd files.
    write(home / "my tools/show.cmd", f'@"{sys.executable}" "{script}" %*\r\n')
    monkeypatch.setenv("PATH", str(home / "my tools"), prepend=";")
    printed, _ = start(["show", *arguments], stdout=subprocess.PIPE).communicate()
    assert json.loads(printed) == arguments


def test_a_program_in_the_current_folder_is_found_only_by_its_path(home):
    planted = write(home / ("planted.exe" if sys.platform == "win32" else "planted"), "")
    planted.chmod(0o700)
    assert find_program("planted") is None and find_program("./planted") == str(planted)
    with pytest.raises(FileNotFoundError):
        start(["planted"])
