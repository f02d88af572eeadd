"""Finds the user's store, tells it from a store that someone else made, and creates it."""

import os
from pathlib import Path

from lattice.errors import InvalidArgument, StoreNotFound
from lattice.git import checkout
from lattice.store import config
from lattice.store.git_files import GIT_FILES, MARKER_FILE
from lattice.system.files import ensure_directory, expanded, remove_folder, write_atomically
from lattice.system.ownership import is_mine, make_private, take_over

STORE_NAME = ".lattice"
FOLDERS_FILE = "folders"
"""Lists where the project has been on this machine."""


def global_store() -> Path:
    """Returns the path of the store in the home folder, whether it exists or not."""
    return Path.home() / STORE_NAME


def is_global(store: Path) -> bool:
    return store.resolve() == global_store().resolve()


def find_store(start: Path | None = None) -> Path:
    """Returns `LATTICE_DIR`, else the nearest store at or above `start`, else the global store."""
    if named := os.environ.get("LATTICE_DIR"):
        return resolve_store(Path(named))
    here = (start or Path.cwd()).resolve()
    if store := nearest_store(here):
        return store
    if global_store().is_dir():
        return global_store()
    raise StoreNotFound(
        f"There is no store in {here} or above it.", "Run `lattice init` here, or `lattice init --global`."
    )


def nearest_store(start: Path) -> Path | None:
    """Returns the store in `start` or the closest folder above it.

    A linked worktree uses the store of its main checkout.
    """
    for folder in (start, *start.parents):
        if (folder / STORE_NAME).is_dir():
            return folder / STORE_NAME
        if (shared := checkout.in_main_checkout(folder) / STORE_NAME).is_dir():
            return shared
    return None


def hidden_by(store: Path) -> Path | None:
    """Returns the other project store that would be found from this store's folder if it were gone."""
    folder = store.parent
    if store.name != STORE_NAME or folder == folder.parent:
        return None
    shared = checkout.in_main_checkout(folder) / STORE_NAME
    other = shared if shared != store and shared.is_dir() else nearest_store(folder.parent)
    return None if other is None or is_global(other) else other


def resolve_store(path: Path) -> Path:
    """Returns the store in the folder `path`, or `path` itself if it holds none."""
    path = expanded(path).resolve()
    return path / STORE_NAME if (path / STORE_NAME).is_dir() else path


def existing_folder(path: str | os.PathLike[str]) -> Path:
    """Returns `path` as an absolute path.

    Raises `InvalidArgument` unless it is a folder with a UTF-8 name.
    """
    folder = expanded(path).resolve()
    if not folder.is_dir():
        raise InvalidArgument(f"{folder} is not a folder.", "Create it first, or check the spelling.")
    require_utf8(folder)
    return folder


def require_utf8(path: Path) -> None:
    """Raises unless the path is UTF-8, since the search index, the settings and JSON can only hold text."""
    readable = os.fsencode(path).decode(errors="backslashreplace")
    if readable != os.fsencode(path).decode(errors="ignore"):
        raise InvalidArgument(
            f"The path {readable} is not valid UTF-8.",
            "Rename that folder, or keep the project's logs in the store of `lattice init --global`.",
        )


def check_store(store: Path) -> None:
    """Raises `StoreNotFound` unless `store` is a store that this user made on this machine."""
    if not (store / "HEAD").is_file() or not (store / "objects").is_dir():
        if (store / MARKER_FILE).is_file() and (store / MARKER_FILE).read_bytes() == GIT_FILES[MARKER_FILE]:
            raise StoreNotFound(f"The store {store} has lost git's own files.", "Run `lattice repair`.")
        raise StoreNotFound(f"{store} is not a lattice store.", "Run `lattice init` to create one.")
    if not is_own(store):
        raise StoreNotFound(
            f"The store {store} was not made by you on this machine.",
            f"If you trust it, `lattice init {store.parent}` adopts it, dropping its roots and remotes.",
        )


def is_own(store: Path) -> bool:
    """Returns whether this user ran `init` here. A store that came with a cloned project lacks the marker."""
    return is_mine(store) and (store / MARKER_FILE).is_file() and not (store / MARKER_FILE).is_symlink()


def create_store(store: Path) -> None:
    """Creates the store, completes a half-made one, or adopts a stranger's. Safe to repeat."""
    require_utf8(store)
    if store.exists() and not store.is_dir():
        raise InvalidArgument(
            f"{store} exists and is not a folder.", "Move it away, or choose another place."
        )
    looks_like_a_store = store.name == STORE_NAME or (store / config.CONFIG_FILE).exists()
    if not looks_like_a_store and store.is_dir() and any(store.iterdir()):
        raise InvalidArgument(f"{store} holds other files.", "Choose a new or empty folder for the store.")
    make_private(ensure_directory(store))
    was_complete = is_own(store)  # The marker is written last.
    if not was_complete:
        _adopt(store)
    for folder in ("objects/pack", "refs/heads"):
        ensure_directory(store / folder)
    files = {config.CONFIG_FILE: b"", **GIT_FILES}
    if was_complete:
        del files[config.CONFIG_FILE]  # Empty settings would hide their loss, which `repair` can mend.
    for name, data in files.items():
        if not (store / name).exists():
            write_atomically(store / name, data)
    hide_from_git(store)


def _adopt(store: Path) -> None:
    """Makes someone else's store safe to use.

    The history stays, and whatever points to files or remotes goes.
    """
    for path in list(store.rglob("*")):
        if path.is_symlink():
            path.unlink()
    if not is_mine(store):
        take_over(store)
    for folder in ("cache", "hooks", "leases", "remotes", "pending/imports", "objects/info"):
        remove_folder(store / folder)
    for name in ("config", "config.copy.toml", FOLDERS_FILE):
        (store / name).unlink(missing_ok=True)
    if values := config.read_values(store):
        dropped = ("sources.", "remotes.", "keys.")
        kept = {key: value for key, value in values.items() if not key.startswith(dropped)}
        config.write_values(store, kept)


def hide_from_git(store: Path) -> None:
    """Makes git ignore the store, which it would otherwise take for a broken submodule.

    Where there is no checkout yet, a `.gitignore` is written for the checkout that `git init` may make.
    None is put in the home folder, or beside a store that the user placed by name: those are not projects.
    """
    pattern = f"{store.name}/"
    if root := checkout.checkout_root(store.parent):
        checkout.exclude(root, pattern)
    elif store.name == STORE_NAME and not is_global(store):
        checkout.add_ignore_pattern(store.parent / ".gitignore", pattern)
