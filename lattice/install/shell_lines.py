"""Writes a command as a line for the shell in which a host runs its hooks. `shlex.split` reads it back."""

import re
import shlex
import sys
from collections.abc import Sequence

_EXPANDED = "$`“”„"
"""What bash or PowerShell obeys even between double quotes. PowerShell takes curly quotes for plain ones."""
_PLAIN = r"A-Za-z0-9_./:-"


def shell_line(words: Sequence[str]) -> str:
    return windows_line(words) if sys.platform == "win32" else shlex.join(words)


def windows_line(words: Sequence[str]) -> str:
    """Returns a line that means the same to PowerShell and Git Bash, since a host picks either as it runs.

    PowerShell takes a word that begins with a quote for a string, and starts no program. So the quotes open
    within a path, as in `C:/"Program Files/python.exe"`.
    """
    return " ".join(_quoted(word.replace("\\", "/")) for word in words)


def _quoted(word: str) -> str:
    if re.fullmatch(f"[{_PLAIN}]+", word):
        return word
    root = "".join(re.findall(f"^[{_PLAIN}]*/", word))
    runs = re.findall(f"[{_EXPANDED}]+|[^{_EXPANDED}]+", word.removeprefix(root))
    return root + "".join(f"'{run}'" if run[0] in _EXPANDED else f'"{run}"' for run in runs)
