"""Compares paths as the disk does."""

from pathlib import Path


def is_within(path: Path, folder: Path) -> bool:
    """Returns whether `path` is `folder` or lies below it, however either is spelled.

    A Mac's disk ignores letter case, and whether an accent is a character of its own. Where two names differ
    only in such ways, the disk is asked whether they are one folder.
    """
    if path.is_relative_to(folder):
        return True
    start = path.parts[: len(folder.parts)]
    if _folded(start) != _folded(folder.parts):
        return False
    try:
        return Path(*start).samefile(folder)
    except OSError:
        return False


def is_same(path: Path, other: Path) -> bool:
    return len(path.parts) == len(other.parts) and is_within(path, other)


def _folded(names: tuple[str, ...]) -> str:
    joined = "/".join(names)
    if joined.isascii():
        return joined.lower()
    from unicodedata import normalize

    return normalize("NFD", joined).casefold()


def without_long_prefix(path: str) -> str:
    r"""Drops the `\\?\` with which some programs on Windows begin a path."""
    return path.replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\")
