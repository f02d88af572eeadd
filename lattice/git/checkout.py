"""Reads the git checkout that holds the user's code: its root, its worktrees, what it tracks and ignores."""

import os
from contextlib import suppress
from pathlib import Path

from lattice.system.files import ensure_directory, read_if_present


def checkout_root(folder: Path) -> Path | None:
    """Returns the top of the checkout that `folder` is in. That may be a linked worktree or a submodule."""
    return next((place for place in (folder, *folder.parents) if git_directory(place)), None)


def git_directory(root: Path) -> Path | None:
    """Returns the folder with `config` and `info/exclude`, or None if `root` is not the top of a checkout.

    Linked worktrees share this folder with their main checkout.
    """
    try:
        git = _own_git_directory(root)
        if (root / ".git").is_file() and (shared := read_if_present(git / "commondir")):
            git = git / os.fsdecode(shared.strip())
        return git.resolve() if git.is_dir() else None
    except (OSError, ValueError):  # Git, too, takes an unreadable or garbled `.git` for no checkout.
        return None


def _own_git_directory(root: Path) -> Path:
    """Returns `.git`, or the folder that it points to if it is a file, as in a worktree or submodule."""
    git = root / ".git"
    if git.is_file():
        return root / os.fsdecode(git.read_bytes().removeprefix(b"gitdir:").strip())
    return git


def main_checkout(root: Path) -> Path | None:
    """Returns the main checkout if `root` is the top of a linked worktree, and otherwise None."""
    git = git_directory(root)
    # A submodule's `.git` is a file too, but points to a folder with another name.
    if git is not None and git.name == ".git" and (root / ".git").is_file():
        return git.parent
    return None


def in_main_checkout(folder: Path) -> Path:
    """Maps a folder in a linked worktree to the same folder in the main checkout.

    Any other folder is returned as it is.
    """
    root = checkout_root(folder)
    main = main_checkout(root) if root else None
    return main / folder.relative_to(root) if root and main else folder


def linked_worktrees(root: Path) -> list[Path]:
    """Returns the worktrees of the main checkout at `root`.

    Deleted worktrees are included until git prunes them.
    """
    git = git_directory(root)
    if git is None or main_checkout(root):
        return []
    worktrees = []
    for link_file in sorted(git.glob("worktrees/*/gitdir")):
        with suppress(OSError):
            link = os.fsdecode(link_file.read_bytes()).strip() if link_file.is_file() else ""
            if link.endswith(".git"):
                worktrees.append(Path(os.path.normpath(link_file.parent / link)).parent)
    return worktrees


def is_tracked(path: Path) -> bool:
    """Returns whether git tracks the file, or the file that it links to, as in a repository of dotfiles."""
    path = path.resolve()
    root = checkout_root(path.parent)
    if root is None:
        return False
    from dulwich.index import Index

    name = path.relative_to(root)
    # A sparse index lists a whole folder as one entry, whose name ends in a slash.
    entries = {os.fsencode(f"{folder.as_posix()}/") for folder in name.parents}
    entries.add(os.fsencode(name.as_posix()))
    try:
        git = _own_git_directory(root)
        indexes = [git / "index", *git.glob("sharedindex.*")]  # `core.splitIndex` writes the second kind.
        return any(entries.intersection(Index(index)) for index in indexes)
    except Exception:  # noqa: BLE001 - dulwich reports an index that it cannot read in many ways.
        return path.exists()  # The safer guess.


def could_be_committed(path: Path) -> bool:
    """Returns whether the file is in a checkout whose ignore rules let `git add` take it."""
    path = path.resolve()
    root = checkout_root(path.parent)
    git = git_directory(root) if root else None
    if root is None or git is None:
        return False
    from dulwich.ignore import IgnoreFilter, IgnoreFilterManager

    exclude_file = git / "info" / "exclude"
    filters = [IgnoreFilter.from_path(exclude_file)] if exclude_file.is_file() else []
    rules = IgnoreFilterManager(str(root), filters, ignorecase=False)
    return not rules.is_ignored(path.relative_to(root).as_posix())


def exclude(root: Path, pattern: str) -> None:
    """Makes git ignore `pattern` in this checkout and its worktrees, on this machine only."""
    if git := git_directory(root):
        add_ignore_pattern(git / "info" / "exclude", pattern)


def add_ignore_pattern(ignore_file: Path, pattern: str) -> None:
    """Appends a line to a file in `.gitignore`'s format, unless the file has it."""
    listed = read_if_present(ignore_file) or b""
    line = os.fsencode(pattern)
    if line not in listed.splitlines():
        ensure_directory(ignore_file.parent)
        with ignore_file.open("ab") as file:
            separator = b"\n" if listed and not listed.endswith(b"\n") else b""
            file.write(separator + line + b"\n")
