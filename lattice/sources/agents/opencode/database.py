"""OpenCode's `opencode.db`: the tables `session`, `message`, `part` and `session_message`."""

import sqlite3
from collections.abc import Iterator

from lattice.sources.agents.opencode import records
from lattice.sources.containers import rows
from lattice.sources.containers.database import Database, text
from lattice.sources.model import Log
from lattice.sources.naming import new_log
from objects_format.framing import Piece

# Not `share_url`, which is as good as a key to the conversation.
_SESSION_COLUMNS = ("id", "parent_id", "directory", "title", "version", "time_created")


def sessions(source: Database, agent: str) -> Iterator[Log]:
    """Yields each session that has messages, filed under `agent`: forks of OpenCode have the same tables."""
    database = source.connection
    has_whole_messages = "session_message" in source.tables
    listing = database.execute("SELECT * FROM session ORDER BY id")
    columns = [column[0] for column in listing.description]
    for row in listing.fetchall():
        session = {
            name: text(value) for name, value in zip(columns, row, strict=True) if name in _SESSION_COLUMNS
        }
        name = session.get("id", "")
        pieces = list(_messages(database, name))
        if has_whole_messages:
            pieces += _whole_messages(database, name)
        if pieces:
            header = rows.header(rows.encode(session))
            yield new_log(agent, records.read_metadata(session), pieces=[header, *pieces])


def _messages(database: sqlite3.Connection, session: str) -> Iterator[Piece]:
    """Yields each message's row as framing, followed by its parts as records."""
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for name, value in database.execute(query, (session,)).fetchall():
        message = rows.without_keys(value)
        yield rows.header(message)
        hint = records.part_hint(rows.decoded(message))
        parts = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (text(name),))
        for (part,) in parts:
            if data := rows.without_keys(part):
                yield from rows.record(data, hint)


def _whole_messages(database: sqlite3.Connection, session: str) -> Iterator[Piece]:
    """Yields the rows of the newer table, which holds a message with its parts and its type in a column."""
    query = "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY time_created, id"
    for kind, value in database.execute(query, (session,)):
        if data := rows.without_keys(value):
            yield from rows.record(data, records.MESSAGE_HINT + text(kind))
