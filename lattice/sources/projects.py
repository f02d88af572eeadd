"""Whether a conversation took place in a project."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lattice.sources.model import Log


def belongs_to(log: Log, source: Path, project: Path) -> bool:
    """Whether the log's working directory is in the project, or in one of its linked git worktrees."""
    roots = {spelling for root in (project, *_worktrees(project)) for spelling in _spellings(root)}
    if cwd := log.cwd or _recorded_root(log, source):
        if "\0" in cwd or not Path(cwd).is_absolute():
            return False
        return any(place.is_relative_to(root) for place in _spellings(Path(cwd)) for root in roots)
    if log.project_hash:
        return log.project_hash in map(_hash, roots)
    if log.agent == "cursor" and "agent-transcripts" in source.parts[1:]:
        slug = source.parts[source.parts.index("agent-transcripts", 1) - 1]
        return any(_is_slug_within(_slug(slug), root) for root in roots)
    return False


def _spellings(path: Path) -> set[Path]:
    """An agent may have been started through a symlink, or have resolved one."""
    return {Path(os.path.normpath(path)), Path(os.path.realpath(path))}


def _worktrees(project: Path) -> Iterator[Path]:
    """Git notes each linked worktree as the path of its `.git` file."""
    for note in (project / ".git" / "worktrees").glob("*/gitdir"):
        with suppress(OSError):
            if note.is_file() and (path := os.fsdecode(note.read_bytes()).strip()).endswith(".git"):
                yield (note.parent / path).parent


def _recorded_root(log: Log, source: Path) -> str | None:
    """Newer versions of Gemini CLI name the project in a file beside `chats`."""
    if log.agent == "gemini":
        for note in (folder.parent / ".project_root" for folder in source.parents if folder.name == "chats"):
            with suppress(OSError):
                return os.fsdecode(note.read_bytes()).strip() if note.is_file() else None
    return None


def _hash(root: Path) -> str:
    from hashlib import sha256

    return sha256(os.fsencode(root)).hexdigest()


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _is_slug_within(slug: str, folder: Path) -> bool:
    """`app-web` may be the folder `app/web` or its neighbour `app-web`, so the subfolder must exist."""
    own = _slug(str(folder))
    if not slug.startswith(f"{own}-"):
        return slug == own
    with suppress(OSError):
        return any(_is_slug_within(slug, sub) for sub in folder.iterdir() if _slug(sub.name) and sub.is_dir())
    return False
