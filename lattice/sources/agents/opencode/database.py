"""OpenCode's `opencode.db`: the tables `session`, `message`, `part` and `session_message`."""

import sqlite3
from collections.abc import Iterator

from msgspec.structs import replace

from lattice.sources.agents.opencode import records
from lattice.sources.agents.opencode.notes import Message, with_notes
from lattice.sources.containers import rows
from lattice.sources.containers.database import Database, text
from lattice.sources.containers.side_records import title_pieces
from lattice.sources.model import Log
from lattice.sources.naming import new_log
from lattice.sources.values import embedded
from lattice.text.titles import name_or_none

# Not `share_url`, which is as good as a key to the conversation.
_SESSION_COLUMNS = ("id", "parent_id", "directory", "title", "version", "time_created")


def sessions(source: Database, agent: str) -> Iterator[Log]:
    """Yields each session that has messages, filed under `agent`: forks of OpenCode have the same tables."""
    database = source.connection
    listing = database.execute("SELECT * FROM session ORDER BY id")
    columns = [column[0] for column in listing.description]
    for row in listing.fetchall():
        values = {name: text(value) for name, value in zip(columns, row, strict=True)}
        session = {name: value for name, value in values.items() if name in _SESSION_COLUMNS}
        name = session.get("id", "")
        messages: list[Message] = []
        if "part" in source.tables:
            messages += _messages(database, name)
        if "session_message" in source.tables:
            messages += _whole_messages(database, name)
        if messages:
            header = rows.header(rows.encode(session))
            pieces = with_notes(messages, embedded(values.get("revert")))
            log = new_log(agent, records.read_metadata(session), pieces=[header, *pieces])
            yield replace(log, sidecars=title_pieces(name_or_none(log.title)))


def _messages(database: sqlite3.Connection, session: str) -> Iterator[Message]:
    """Yields each message, with its row as framing and its parts as records."""
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for name, value in database.execute(query, (session,)).fetchall():
        row = rows.without_keys(value)
        members = rows.decoded(row)
        hint = records.part_hint(members)
        pieces = [rows.header(row)]
        parts = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (text(name),))
        for (part,) in parts:
            if data := rows.without_keys(part):
                pieces += rows.record(data, hint)
        yield Message(text(name), members, pieces)


def _whole_messages(database: sqlite3.Connection, session: str) -> Iterator[Message]:
    """Yields the rows of the newer table, which holds a message with its parts and its type in a column."""
    query = "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY time_created, id"
    for name, kind, value in database.execute(query, (session,)):
        if data := rows.without_keys(value):
            yield Message(text(name), {}, list(rows.record(data, records.MESSAGE_HINT + text(kind))))
