"""OpenCode: sessions in a database or, in older versions, in a tree of files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import matches, xdg_data_home

if TYPE_CHECKING:
    from lattice.sources.containers.database import Database
    from lattice.sources.containers.folder import Allowed
    from lattice.sources.model import Found

_PREFIXES = {"session": "ses_", "message": "msg_", "part": "prt_"}
_SCHEMAS = ({"session", "message", "part"}, {"session", "session_message"})


def data_places(program: str) -> Iterator[Path]:
    """Lists where OpenCode, or the fork of it with this name, keeps sessions on every system."""
    data = xdg_data_home() / program
    databases = matches(data, f"{program}*.db")
    yield from databases
    chosen = os.environ.get(f"{program.upper()}_DB")  # A path, or a name within the data folder.
    if chosen and chosen != ":memory:" and data / chosen not in databases:
        yield data / chosen
    yield data / "storage" / "session"


def _kind_in_tree(path: Path) -> str | None:
    """Returns `session`, `message` or `part` for a file at `storage/KIND/OWNER/ID.json`."""
    kind = path.parent.parent.name
    if kind in _PREFIXES and path.name.startswith(_PREFIXES[kind]) and path.suffix == ".json":
        return kind
    return None


def _sidecars(path: str) -> list[str]:
    """Lists every file of a session: one that is rewritten in place leaves its folder's mtime as it was."""
    if "ses_" not in path:
        return []
    session = Path(path)
    if _kind_in_tree(session) != "session":
        return []
    storage = session.parents[2]
    messages = storage / "message" / session.stem
    message_files = _entries(messages)
    found = [str(messages), *message_files]
    for message in message_files:
        parts = storage / "part" / Path(message).stem
        found += [str(parts), *_entries(parts)]
    return found


def _entries(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entry.path for entry in entries)
    except OSError:
        return []


def _read_with(path: Path) -> str | None:
    if _kind_in_tree(path) in ("message", "part"):
        return "its session's file, under storage/session"
    return None


def read_tree(
    agent: str, path: Path, blocks: Iterator[bytes], allowed: Allowed | None
) -> Iterable[Found] | None:
    """Reads a session in a tree of files as `agent`'s, or returns None if the file is no session's."""
    if _kind_in_tree(path) != "session":
        return None
    from lattice.sources.agents.opencode.tree import read_session
    from lattice.sources.containers.text import gather

    return read_session(agent, path, gather(blocks), allowed)


def read_tables(agent: str, database: Database) -> Iterable[Found] | None:
    """Reads a database's sessions as `agent`'s, or returns None if it has other tables than OpenCode's."""
    if not any(tables <= database.tables for tables in _SCHEMAS):
        return None
    from lattice.sources.agents.opencode.database import sessions

    return sessions(database, agent)


AGENT = Agent(
    places=partial(data_places, "opencode"),
    sidecars=_sidecars,
    read_with=_read_with,
    read_file=partial(read_tree, "opencode"),
    read_database=partial(read_tables, "opencode"),
)
