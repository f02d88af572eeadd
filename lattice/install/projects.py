"""Finds the project that an agent works in, and its checkouts."""

from pathlib import Path

from lattice.git.checkout import checkout_root, git_directory, in_main_checkout, linked_worktrees
from lattice.store import location


def is_home(folder: Path) -> bool:
    return folder == Path.home().resolve()


def find_project(start: Path) -> Path:
    """The nearest folder that has a store or is a git checkout, short of the home; or else `start`."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if is_home(folder):
            break
        if (in_main_checkout(folder) / location.STORE_NAME).is_dir() or git_directory(folder):
            return folder
    return start


def checkouts_of(project: Path) -> list[Path]:
    """The project's folder in the main checkout and in every linked worktree, `project` first."""
    main = in_main_checkout(project)
    root = checkout_root(main)
    linked = [worktree / main.relative_to(root) for worktree in linked_worktrees(root)] if root else []
    return list(dict.fromkeys(folder.resolve() for folder in (project, main, *linked) if folder.is_dir()))
