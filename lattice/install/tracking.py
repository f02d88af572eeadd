"""Whether git shares a settings file with other people, and keeping our own files out of git."""

import os
import re
from pathlib import Path

from msgspec import Struct

from lattice.git.checkout import checkout_root, git_directory
from lattice.system.files import ensure_directory, read_if_present

_COMMENT = b"# For this machine only. Added by `lattice install`."


def is_tracked(path: Path) -> bool:
    """Whether git tracks the file, or the file that it links to, as in a repository of dotfiles."""
    path = path.resolve()
    root = checkout_root(path.parent)
    if root is None:
        return False
    from dulwich.index import Index

    name = path.relative_to(root)
    # A sparse index lists a whole folder as one entry, whose name ends in a slash.
    spellings = {os.fsencode(name.as_posix()), *(os.fsencode(f"{up.as_posix()}/") for up in name.parents)}
    try:
        return any(spellings.intersection(Index(index)) for index in _index_files(root))
    except Exception:  # noqa: BLE001
        return path.exists()  # For an index that dulwich cannot read, this is the safer guess.


def _index_files(root: Path) -> list[Path]:
    """A linked worktree has an index of its own, and `core.splitIndex` keeps most entries beside it."""
    git = root / ".git"
    if git.is_file():
        git = root / os.fsdecode(git.read_bytes().removeprefix(b"gitdir:").strip())
    return [git / "index", *git.glob("sharedindex.*")]


def could_be_committed(path: Path) -> bool:
    """Whether the file is in a checkout whose ignore rules let `git add` take it."""
    path = path.resolve()
    root = checkout_root(path.parent)
    git = git_directory(root) if root else None
    if root is None or git is None:
        return False
    from dulwich.ignore import IgnoreFilter, IgnoreFilterManager

    exclude = git / "info" / "exclude"
    filters = [IgnoreFilter.from_path(exclude)] if exclude.is_file() else []
    rules = IgnoreFilterManager(str(root), filters, ignorecase=False)
    return not rules.is_ignored(path.relative_to(root).as_posix())


class IgnoreRule(Struct, frozen=True):
    """A line in one of git's ignore files. A comment above it tells it from the user's own lines."""

    file: Path
    pattern: bytes

    def add(self) -> None:
        listed = read_if_present(self.file) or b""
        if self.pattern not in listed.splitlines():
            ensure_directory(self.file.parent)
            with self.file.open("ab") as file:
                line_break = b"\n" if listed and not listed.endswith(b"\n") else b""
                file.write(line_break + _COMMENT + b"\n" + self.pattern + b"\n")

    def remove(self) -> None:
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
