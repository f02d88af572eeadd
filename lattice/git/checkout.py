"""Reads the git checkout that holds the user's code: its root, its worktrees and what it ignores."""

import os
from contextlib import suppress
from pathlib import Path

from lattice.system.files import ensure_directory, read_if_present


def checkout_root(folder: Path) -> Path | None:
    """The top of the checkout that `folder` is in, which may be a linked worktree or a submodule."""
    return next((place for place in (folder, *folder.parents) if git_directory(place)), None)


def git_directory(root: Path) -> Path | None:
    """Where the checkout at `root` keeps `config` and `info/exclude`. Linked worktrees share one."""
    git = root / ".git"
    try:
        if git.is_file():
            git = root / os.fsdecode(git.read_bytes().removeprefix(b"gitdir:").strip())
            if shared := read_if_present(git / "commondir"):
                git = git / os.fsdecode(shared.strip())
        return git.resolve() if git.is_dir() else None
    except (OSError, ValueError):  # Git, too, takes an unreadable or garbled `.git` for no checkout.
        return None


def main_checkout(root: Path) -> Path | None:
    """The main checkout, if `root` is the top of a linked worktree."""
    git = git_directory(root)
    is_linked = git is not None and git.name == ".git" and (root / ".git").is_file()
    return git.parent if git and is_linked else None


def in_main_checkout(folder: Path) -> Path:
    """The main checkout's counterpart of a folder in a linked worktree. Any other folder is its own."""
    root = checkout_root(folder)
    main = main_checkout(root) if root else None
    return main / folder.relative_to(root) if root and main else folder


def linked_worktrees(root: Path) -> list[Path]:
    """The worktrees that git lists for the main checkout at `root`, deleted ones too until it prunes them."""
    git = None if main_checkout(root) else git_directory(root)
    worktrees = []
    for note in sorted(git.glob("worktrees/*/gitdir")) if git else ():
        with suppress(OSError):
            link = os.fsdecode(note.read_bytes()).strip() if note.is_file() else ""
            if link.endswith(".git"):
                worktrees.append(Path(os.path.normpath(note.parent / link)).parent)
    return worktrees


def exclude(root: Path, pattern: str) -> None:
    """Has git ignore `pattern` in this checkout and its worktrees, on this machine only."""
    if git := git_directory(root):
        add_ignore_pattern(git / "info" / "exclude", pattern)


def add_ignore_pattern(ignore_file: Path, pattern: str) -> None:
    """Appends a line to a file in `.gitignore`'s format, unless the file has it."""
    listed, line = read_if_present(ignore_file) or b"", os.fsencode(pattern)
    if line not in listed.splitlines():
        ensure_directory(ignore_file.parent)
        with ignore_file.open("ab") as file:
            file.write((b"\n" if listed and not listed.endswith(b"\n") else b"") + line + b"\n")
