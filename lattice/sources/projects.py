"""Whether a conversation took place in a project."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from pathlib import Path

from lattice.sources import registry
from lattice.sources.model import Log
from lattice.system.paths import is_same, is_within, without_long_prefix
from objects_format.framing import Record


class Project:
    """A set of folders, such as one project's own, its worktrees and the places it has moved from."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._folders = {spelling for folder in folders for spelling in _spellings(folder)}
        self._parents = {parent for folder in self._folders for parent in folder.parents}

    def has_start_of(self, log: Log, source: Path) -> bool:
        """Whether the agent was started in one of the folders, or below one."""
        if cwd := start_folder(log, source):
            return any(map(self._contains, _spellings(cwd)))
        if log.project_hash:
            return log.project_hash in map(_hash, self._folders)
        slug = _recorded_slug(log, source)
        return slug is not None and any(_is_slug_within(slug, folder) for folder in self._folders)

    def parent_started_in(self, log: Log, source: Path) -> Path | None:
        """Returns the folder that the agent was started in, if that is above one of the project's folders."""
        if cwd := start_folder(log, source):
            pairs = product(self._parents, _spellings(cwd))
            return min((parent for parent, start in pairs if is_same(parent, start)), default=None)
        slug = _recorded_slug(log, source)
        for parent in sorted(self._parents):
            if log.project_hash == _hash(parent) or slug == _slug(str(parent)):
                return parent
        return None

    def is_visited(self, agent: str, records: Iterable[Record], start: Path) -> bool:
        """Whether a session that began in `start` went on to work in one of the folders."""
        from lattice.sources.visits import paths_visited  # Few sessions begin above their project.

        # Most records do not name any of the folders, and need not be decoded. JSON may escape the
        # other characters, so only a name's first run of plain ones is looked for.
        hints = {re.split(rb"[^\w.-]", os.fsencode(folder.name))[0] for folder in self._folders}
        likely = (record for record in records if any(hint in record.data for hint in hints))
        return any(self._contains(path) for record in likely for path in paths_visited(agent, record, start))

    def _contains(self, path: Path) -> bool:
        return any(is_within(path, folder) for folder in self._folders)


def start_folder(log: Log, source: Path) -> Path | None:
    """Returns the folder that the agent was started in, if the log or a file beside it gives a usable one."""
    cwd = log.cwd or _recorded_root(log, source)
    return Path(without_long_prefix(cwd)) if cwd and "\0" not in cwd and Path(cwd).is_absolute() else None


def names_a_folder(log: Log, source: Path) -> bool:
    """Says whether the log records its project in any way: as a path, a hash or a slug."""
    return bool(start_folder(log, source) or log.project_hash or _recorded_slug(log, source))


def _spellings(path: Path) -> set[Path]:
    """Returns the ways in which a log may spell a path.

    An agent may or may not have resolved symlinks, and it replaces any bytes of a name that are not UTF-8.
    """
    exact = {os.path.normpath(path), os.path.realpath(path)}
    as_logged = {os.fsencode(name).decode(errors="replace") for name in exact}
    return {Path(name) for name in exact | as_logged}


def _recorded_slug(log: Log, source: Path) -> str | None:
    """Returns the project's slug, for an agent that files its logs under one."""
    find_slug = registry.agent(log.agent).project_slug
    slug = find_slug(source) if find_slug else None
    return None if slug is None else _slug(slug)


def _recorded_root(log: Log, source: Path) -> str | None:
    """Returns the project's folder, for an agent that records it outside the log."""
    find_folder = registry.agent(log.agent).project_folder
    return find_folder(source) if find_folder else None


def _hash(root: Path) -> str:
    from hashlib import sha256

    return sha256(os.fsencode(root)).hexdigest()


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _is_slug_within(slug: str, folder: Path) -> bool:
    """Says whether a slug names the folder or one below it.

    `app-web` may be `app/web` or the sibling `app-web`, so the subfolder must exist.
    """
    own = _slug(str(folder))
    if not slug.startswith(f"{own}-"):
        return slug == own
    with suppress(OSError):
        return any(_is_slug_within(slug, sub) for sub in folder.iterdir() if _slug(sub.name) and sub.is_dir())
    return False
