"""What the user keeps out of every store: private sessions, and the folders in `ignore.projects`.

A private session is marked by an empty file named after a hash of its id. The mark is written to the
user's home, where every store of theirs finds it, and to the store, which may move to another home.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from lattice.git.checkout import in_main_checkout
from lattice.system.files import ensure_directory, expanded, write_atomically
from lattice.system.paths import is_within
from objects_format.ids import compound_id


def privacy_requested() -> bool:
    """Returns whether `LATTICE_PRIVATE` is on. An unexpected value counts as on, the safer mistake."""
    return os.environ.get("LATTICE_PRIVATE", "").strip().lower() not in ("", "0", "false", "no", "off")


def mark_private(store: Path | None, session: str | None, log: Path | None = None) -> None:
    """Keeps a session, and the log at `log`, out for good. Raises OSError if no mark could be written."""
    folders = _mark_folders(store)
    errors = []
    for folder in folders:
        try:
            for name in _mark_names(session, log):
                if not (folder / name).exists():
                    write_atomically(ensure_directory(folder) / name, b"")
        except OSError as error:
            errors.append(error)
    if len(errors) == len(folders):
        raise errors[0]


def is_private(store: Path | None, session: str | None, log: Path | None = None) -> bool:
    """Returns whether the session, or the log at `log`, has been marked as private."""
    folders = [folder for folder in _mark_folders(store) if os.access(folder, os.F_OK)]
    names = _mark_names(session, log) if folders else []  # An import asks several times for each log.
    return any(os.access(folder / name, os.F_OK) for folder in folders for name in names)


def stays_private(store: Path | None, session: str | None, log: Path | None = None) -> bool:
    """Marks the session if `LATTICE_PRIVATE` is on, and returns whether it is private."""
    if not privacy_requested():
        return is_private(store, session, log)
    mark_private(store, session, log)
    return True


def _mark_folders(store: Path | None) -> list[Path]:
    # Not XDG_STATE_HOME: an agent's hooks and the user's shell need not share an environment.
    in_home = expanded("~/.local/state/lattice/private")
    return [in_home, store / "private"] if store else [in_home]


def _mark_names(session: str | None, log: Path | None) -> list[str]:
    """Returns the file names that would mark this session and this log."""
    names = []
    if session:
        names.append(compound_id("private session", session.lower()))
    if log:
        names.append(compound_id("private log", os.fsencode(os.path.realpath(log))))
    return names


def ignored_folders(store: Path, projects: Iterable[str]) -> list[Path]:
    """Returns `ignore.projects` as absolute paths, with and without symlinks resolved.

    A relative entry starts at the folder that holds the store.
    """
    folders = [store.parent / expanded(project) for project in projects if project]
    as_written = {Path(os.path.normpath(folder)) for folder in folders}
    resolved = {Path(os.path.realpath(folder)) for folder in folders}
    return sorted(as_written | resolved)


def is_ignored(store: Path, projects: Iterable[str], folder: Path) -> bool:
    """Returns whether `folder` is in one of `projects` (the setting `ignore.projects`) or their worktrees."""
    ignored = ignored_folders(store, projects)
    if not ignored:
        return False
    real = Path(os.path.realpath(folder))
    places = (folder.absolute(), real, in_main_checkout(real))
    return any(is_within(place, project) for place in places for project in ignored)
