"""Keeps the settings files that name this machine's paths out of git."""

import os
import re
from pathlib import Path

from msgspec import Struct

from lattice.git.checkout import checkout_root, git_directory
from lattice.system.files import ensure_directory, read_if_present

_COMMENT = b"# For this machine only. Added by `lattice install`."


class IgnoreRule(Struct, frozen=True):
    """A line in one of git's ignore files. A comment above it tells it from the user's own lines."""

    file: Path
    pattern: bytes

    def add(self) -> None:
        """Appends the rule and its comment, unless the file has the pattern."""
        listed = read_if_present(self.file) or b""
        if self.pattern not in listed.splitlines():
            ensure_directory(self.file.parent)
            with self.file.open("ab") as file:
                line_break = b"\n" if listed and not listed.endswith(b"\n") else b""
                file.write(line_break + _COMMENT + b"\n" + self.pattern + b"\n")

    def remove(self) -> None:
        """Takes the rule out, and deletes an ignore file that held nothing else."""
        listed = read_if_present(self.file) or b""
        left = re.sub(re.escape(_COMMENT) + rb"\r?\n" + re.escape(self.pattern) + rb"\r?\n", b"", listed)
        if left and left != listed:
            self.file.write_bytes(left)
        elif left != listed:
            self.file.unlink()


def exclude_rule(path: Path) -> IgnoreRule | None:
    """The rule in `info/exclude` that hides the file, if it is in a checkout."""
    path = path.resolve()
    root = checkout_root(path.parent)
    git = git_directory(root) if root else None
    return IgnoreRule(git / "info" / "exclude", _pattern(path, root)) if root and git else None


def gitignore_rule(path: Path, project: Path) -> IgnoreRule:
    """For a project that is not a checkout yet: the rule that a later `git init` will find."""
    return IgnoreRule(project / ".gitignore", _pattern(path, project))


def _pattern(path: Path, root: Path) -> bytes:
    return b"/" + re.sub(rb"([\\*?\[])", rb"\\\1", os.fsencode(path.relative_to(root).as_posix()))
