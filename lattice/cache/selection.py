"""Finds the conversations that pass the filters of `ls`, which `search` and `stats` share."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path
from unicodedata import normalize

from msgspec import Struct
from msgspec.structs import asdict

from lattice.cache.build import Cache
from lattice.cache.tables.events import IN_VERSION


class ConversationFilter(Struct, frozen=True, kw_only=True):
    """What a conversation must be to count.

    It has an event from `since` up to, but not including, `until`. It ran in the folder `project` or below,
    was on `branch` at some time, was read on `host`, and edited a path that ends with `file`.
    """

    since: int | None = None
    until: int | None = None
    project: str | os.PathLike[str] | None = None
    branch: str | None = None
    host: str | None = None
    agent: str | None = None
    file: str | None = None


_CONDITIONS = {
    "since": "c.end >= :since",
    "until": "c.start < :until",
    "host": "EXISTS (SELECT 1 FROM json_each(c.hosts) WHERE value = :host COLLATE NOCASE)",
    "agent": "c.agent = :agent",
}
_NOT_ONLY_AROUND = f"""(
    c.start >= :since OR c.end < :until OR EXISTS (
        SELECT 1 FROM versions v JOIN events e ON {IN_VERSION}
        WHERE v.conversation = c.id AND e.time >= :since AND e.time < :until
    )
)"""
"""A conversation that began before a period and ended after it may have been idle throughout."""


def select_conversations(cache: Cache, wanted: ConversationFilter) -> set[str] | None:
    """Returns the ids of the conversations that pass, or None if no filter is set."""
    passing = [set(conversations) for conversations in _passing_each(cache, wanted)]
    return set.intersection(*passing) if passing else None


def _passing_each(cache: Cache, wanted: ConversationFilter) -> Iterator[Iterable[str]]:
    """Yields what passes each filter that is set. Most searches set none, so their code is loaded late."""
    values = {name: value for name, value in asdict(wanted).items() if value is not None}
    conditions = [condition for name, condition in _CONDITIONS.items() if name in values]
    if wanted.since is not None and wanted.until is not None:
        conditions.append(_NOT_ONLY_AROUND)
    if conditions:
        yield cache.catalog.column(f"SELECT id FROM conversations c WHERE {' AND '.join(conditions)}", values)
    if wanted.project is not None:
        from lattice.cache.scope import conversations_in

        yield conversations_in(cache.catalog, wanted.project)
    if wanted.branch is not None:
        from lattice.cache.tables.git_branches import GitBranches

        yield cache.table(GitBranches).conversations_on(wanted.branch)
    if wanted.file is not None:
        yield _editors_of(cache, wanted.file)


def _editors_of(cache: Cache, file: str) -> Iterator[str]:
    """Yields the conversations that edited a path whose last names are those of `file`."""
    from lattice.cache.tables.edits import Edits

    is_outside = file.startswith(("~/", "../", "..\\"))
    wanted = _names(str(Path(file).expanduser().absolute()) if is_outside else file)
    for edit in cache.table(Edits).named_like(wanted[-1]):
        # A log that gives no folder has relative paths, which may be the shorter of the two.
        pairs = zip(reversed(wanted), reversed(_names(edit.path)), strict=False)
        if all(ours == theirs for ours, theirs in pairs):
            yield edit.conversation


def _names(path: str) -> list[str]:
    """Splits a path of any system. One that begins at the root has an empty first name."""
    return posixpath.normpath(normalize("NFC", path).replace("\\", "/")).split("/")
