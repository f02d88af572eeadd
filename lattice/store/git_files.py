"""The small files and folders without which git cannot open the store."""

from pathlib import Path

from lattice.git.config import BARE_CONFIG, is_bare_config
from lattice.system.files import ensure_directory, move_into, read_if_present, write_atomically

_FOLDERS = ("objects/pack", "refs")

# Git never checks out a path named `.git`, so only `init` can have written this file. It also makes
# the store look like a nested repository, which `git clean -xdf` leaves alone.
MARKER_FILE = ".git"

GIT_FILES = {"config": BARE_CONFIG, "HEAD": b"ref: refs/heads/main\n", MARKER_FILE: b"gitdir: .\n"}
"""What `init` writes, in order. The marker is last, so a store that has it is complete."""


def broken_git_files(store: Path) -> list[Path]:
    """Returns those of git's files and folders that are missing or invalid."""
    folders = [store / name for name in _FOLDERS if not (store / name).is_dir()]
    return folders + [store / name for name in GIT_FILES if not _is_sound(store / name)]


def mend_git_files(store: Path, damaged_folder: Path) -> list[Path]:
    """Writes the broken files and folders anew, and returns them."""
    broken = broken_git_files(store)
    for path in broken:
        if path.name not in GIT_FILES:
            ensure_directory(path)
            continue
        if path.name == "config" and path.exists():  # Only this one can hold something of the user's.
            move_into(damaged_folder, path)
        write_atomically(path, GIT_FILES[path.name])
    return broken


def _is_sound(path: Path) -> bool:
    if (read_if_present(path) or b"").strip() == GIT_FILES[path.name].strip():
        return True
    return path.name == "config" and is_bare_config(path)
