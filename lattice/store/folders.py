"""The folders that a project has been worked on in: where it is, where it was, and its worktrees.

An agent's log names only the folder that the agent ran in. To know that log after the folder has been
renamed or removed, the store keeps a list of every folder that it has seen. The list is never synced.
"""

import os
from contextlib import suppress
from pathlib import Path

from lattice.git import checkout
from lattice.store import location
from lattice.system.files import read_if_present, sync_file


def project_folders(project: Path) -> list[Path]:
    """Returns every known folder of the project at `project`, which need not have a store."""
    return sorted({*present_folders(project), *_former_folders(project / location.STORE_NAME)})


def store_folders(store: Path) -> list[Path]:
    """Returns every known folder of the project that `store` belongs to."""
    return sorted({*present_folders(store.parent), *_former_folders(store)})


def present_folders(project: Path) -> list[Path]:
    """Returns the project's folder, and the same folder in each linked worktree."""
    root = checkout.checkout_root(project)
    if root is None:
        return [project]
    return [project, *(worktree / project.relative_to(root) for worktree in checkout.linked_worktrees(root))]


def note_project(store: Path) -> None:
    """Records the project's present folders, and keeps git away from the store.

    Every import and hook calls this, since the project may have moved or become a checkout. It needs
    no lock and never fails: the caller's own work matters more, and the next caller tries again.
    """
    with suppress(OSError):
        location.hide_from_git(store)
    note_folders(store)


def note_folders(store: Path) -> None:
    """Records the project's present folders. Every writer calls this, and it touches only the store."""
    if location.is_global(store):
        return
    with suppress(OSError):
        recorded = _recorded_folders(store)
        new = [folder for folder in present_folders(store.parent) if folder not in recorded]
        if new:
            with (store / location.FOLDERS_FILE).open("ab") as file:
                file.write(b"".join(b"\0" + os.fsencode(folder) + b"\n" for folder in new))
                sync_file(file)


def _recorded_folders(store: Path) -> list[Path]:
    """Reads the store's list of folders.

    An entry is a NUL, a path and a newline. An entry that was cut short would name a parent folder, so it
    is dropped.
    """
    entries = (read_if_present(store / location.FOLDERS_FILE) or b"").split(b"\0")[1:]
    folders = [Path(os.fsdecode(entry[:-1])) for entry in entries if entry.endswith(b"\n")]
    return [folder for folder in folders if folder.is_absolute()]


def _former_folders(store: Path) -> list[Path]:
    """Returns the recorded folders, except those that another project's store has since moved into."""

    def has_another_store(folder: Path) -> bool:
        there = folder / store.name
        return os.access(there, os.F_OK) and not there.samefile(store)

    return [folder for folder in _recorded_folders(store) if not has_another_store(folder)]
