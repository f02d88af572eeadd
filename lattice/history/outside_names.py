"""Finds conversations by the names that they have outside the store: a session id, or the path of a log."""

import os
import re

from lattice.cache.build import Cache
from lattice.cache.tables.conversations import Conversations
from lattice.history.revisions import SHORTEST_PREFIX
from lattice.system.files import expanded


def by_session(cache: Cache, name: str) -> list[str]:
    """Returns the conversations whose agent's id is `name`, or else begins with it.

    Claude Code's subagents have their parent's id, which names the parent.
    """
    rows = cache.table(Conversations).with_session_beginning(name)
    exact = [row for row in rows if row.session and len(row.session) == len(name)]
    rows = exact or (rows if len(name) >= SHORTEST_PREFIX else [])
    ids = {row.id for row in rows}
    return [row.id for row in rows if row.parent not in ids]


def by_path(cache: Cache, path: str) -> dict[str, str]:
    """Returns the conversations that were read from a file, each with the path that the store has for it.

    The file need not exist. A relative path that leads to no log is taken for the end of one's path.
    """
    file_name = re.split(r"[/\\]", path)[-1]
    if not file_name or "\0" in path:
        return {}
    sources = cache.table(Conversations).sources_with(file_name)
    here = expanded(path)
    spellings = {path, os.path.abspath(here), os.path.realpath(here)}  # noqa: PTH100
    exact = {conversation: source for conversation, source in sources if source in spellings}
    endings = (f"/{path}", f"\\{path}")
    return exact or {conversation: source for conversation, source in sources if source.endswith(endings)}
