"""Finding the user's store, telling it from a stranger's, and creating it."""

import os
from pathlib import Path

from lattice.errors import InvalidArgument, StoreNotFound
from lattice.store import config
from lattice.store.files import ensure_directory, read_if_present, remove_folder, write_atomically

STORE_NAME = ".lattice"

# Git never checks out a path named `.git`, so only `init` can have written this file. It also makes
# the store look like a nested repository, which `git clean -xdf` leaves alone.
_MARKER, _MARKER_TEXT = ".git", b"gitdir: .\n"
_GIT_CONFIG = b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n\tlogallrefupdates = false\n"


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. `Path.expanduser` raises at `~logs`, which names no user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def global_store() -> Path:
    return Path.home() / STORE_NAME


def find_store(start: Path | None = None) -> Path:
    """`LATTICE_DIR`, else the nearest store upward from `start`, else the global one."""
    if named := os.environ.get("LATTICE_DIR"):
        return resolve_store(Path(named))
    here = (start or Path.cwd()).resolve()
    for folder in (here, *here.parents):
        for project in (folder, main_checkout(folder)):
            if project and (project / STORE_NAME).is_dir():
                return project / STORE_NAME
    if global_store().is_dir():
        return global_store()
    raise StoreNotFound(
        f"There is no store in {here} or above it.", "Run `lattice init` here, or `lattice init --global`."
    )


def resolve_store(path: Path) -> Path:
    """The store that `path` is, or holds."""
    path = expanded(path).resolve()
    return path / STORE_NAME if (path / STORE_NAME).is_dir() else path


def existing_folder(path: str | os.PathLike[str]) -> Path:
    folder = expanded(path).resolve()
    if not folder.is_dir():
        raise InvalidArgument(f"{folder} is not a folder.", "Create it first, or check the spelling.")
    return folder


def check_store(store: Path) -> None:
    if not (store / "HEAD").is_file() or not (store / "objects").is_dir():
        raise StoreNotFound(f"{store} is not a lattice store.", "Run `lattice init` to create one.")
    if not _is_own(store):
        raise StoreNotFound(
            f"The store {store} was not made by you on this machine.",
            f"If you trust it, `lattice init {store.parent}` adopts it, dropping its roots and remotes.",
        )


def _is_own(store: Path) -> bool:
    owned = not hasattr(os, "geteuid") or store.stat().st_uid == os.geteuid()
    return owned and (store / _MARKER).is_file() and not (store / _MARKER).is_symlink()


def _common_git_dir(folder: Path) -> Path | None:
    """The git directory of the checkout at `folder`; for a linked worktree, its main checkout's."""
    link = folder / ".git"
    if not link.is_file():
        return link if link.is_dir() else None
    private = folder / os.fsdecode(link.read_bytes().removeprefix(b"gitdir:").strip())
    common = read_if_present(private / "commondir") if private.is_dir() else None
    return (private / os.fsdecode(common.strip()) if common else private).resolve()


def main_checkout(folder: Path) -> Path | None:
    """The main checkout, if `folder` is a linked git worktree."""
    common = _common_git_dir(folder) if (folder / ".git").is_file() else None
    return common.parent if common and common.name == ".git" else None


def create_store(store: Path) -> None:
    """Creates the store, completes a half-made one, or adopts a stranger's. Safe to repeat."""
    if store.exists() and not store.is_dir():
        raise InvalidArgument(
            f"{store} exists and is not a folder.", "Move it away, or choose another place."
        )
    if (
        store.name != STORE_NAME
        and store.is_dir()
        and any(store.iterdir())
        and not (store / config.CONFIG_FILE).exists()
    ):
        raise InvalidArgument(f"{store} holds other files.", "Choose a new or empty folder for the store.")
    ensure_directory(store).chmod(0o700)
    if not _is_own(store):
        _adopt(store)
    for folder in ("objects/pack", "refs/heads"):
        ensure_directory(store / folder)
    files = {
        config.CONFIG_FILE: b"",
        "config": _GIT_CONFIG,
        "HEAD": b"ref: refs/heads/main\n",
        _MARKER: _MARKER_TEXT,
    }
    for name, data in files.items():
        if not (store / name).exists():
            write_atomically(store / name, data)
    _exclude_from_git(store)


def _adopt(store: Path) -> None:
    """Keeps a stranger's history, and drops whatever in it points at this machine or away from it."""
    for path in list(store.rglob("*")):
        if path.is_symlink():
            path.unlink()
    if hasattr(os, "geteuid") and store.stat().st_uid != os.geteuid():
        for path in (store, *store.rglob("*")):
            os.chown(path, os.geteuid(), -1)
    for folder in ("cache", "hooks", "leases", "remotes", "pending/imports", "objects/info"):
        remove_folder(store / folder)
    (store / "config").unlink(missing_ok=True)
    if values := config.read_values(store):
        config.write_values(
            store, {k: v for k, v in values.items() if not k.startswith(("sources.", "remotes."))}
        )


def _exclude_from_git(store: Path) -> None:
    git = next(filter(None, map(_common_git_dir, store.parents)), None)
    if git is None or not (git / "HEAD").exists():
        return
    exclude, line = git / "info" / "exclude", os.fsencode(store.name) + b"/"
    listed = read_if_present(exclude) or b""
    if line not in listed.splitlines():
        ensure_directory(exclude.parent)
        write_atomically(
            exclude, listed + (b"\n" if listed and not listed.endswith(b"\n") else b"") + line + b"\n"
        )
