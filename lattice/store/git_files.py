"""The small files and folders without which git cannot open the store."""

from contextlib import suppress
from pathlib import Path

from lattice.store import location
from lattice.system.files import ensure_directory, move_into, read_if_present, write_atomically

_FOLDERS = ("objects/pack", "refs")
_FILES = {"HEAD": b"ref: refs/heads/main\n", ".git": b"gitdir: .\n", "config": location.GIT_CONFIG}


def broken_git_files(store: Path) -> list[Path]:
    folders = [store / name for name in _FOLDERS if not (store / name).is_dir()]
    return folders + [store / name for name in _FILES if not _is_sound(store / name)]


def mend_git_files(store: Path, damaged_folder: Path) -> list[Path]:
    """Writes the broken ones anew, and returns them."""
    broken = broken_git_files(store)
    for path in broken:
        if path.name not in _FILES:
            ensure_directory(path)
            continue
        if path.name == "config" and path.exists():  # Only this one can hold something of the user's.
            move_into(damaged_folder, path)
        write_atomically(path, _FILES[path.name])
    return broken


def _is_sound(path: Path) -> bool:
    if (read_if_present(path) or b"").strip() == _FILES[path.name].strip():
        return True
    return path.name == "config" and _is_valid_config(path)


def _is_valid_config(path: Path) -> bool:
    from dulwich.config import ConfigFile

    with suppress(OSError, ValueError, KeyError):
        config = ConfigFile.from_path(path)
        core = {name.lower(): value for name, value in config.items((b"core",))}
        return (
            core[b"repositoryformatversion"] == b"0"
            and core[b"bare"] == b"true"
            and core.get(b"logallrefupdates", b"false") in (b"false", b"true", b"always")
        )
    return False
