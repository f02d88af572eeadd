"""Goose's `sessions.db`. Its rows are stored in the shape of the older logs' lines."""

from collections.abc import Iterator

from msgspec.structs import replace

from lattice.sources.agents.goose.records import TOTALS, read_metadata
from lattice.sources.containers import rows
from lattice.sources.containers.database import Database
from lattice.sources.containers.side_records import title_pieces, totals_piece
from lattice.sources.containers.tables import select
from lattice.sources.model import Log
from lattice.sources.naming import new_log
from lattice.sources.values import Fields, dig, embedded
from objects_format.framing import Piece

# Not a session's recipe, nor its extensions' settings, which may hold keys.
_HEADER = ("id", "name", "description", "working_dir", "created_at", "session_type", "parent_session_id")
_MESSAGE = ("role", "created_timestamp", "content_json", "metadata_json")


def sessions(database: Database) -> Iterator[Log]:
    """Yields each session that has messages."""
    listed = select(database, "sessions", (*_HEADER, *TOTALS, "model_config_json", "user_set_name"))
    identities = {session.get("id"): read_metadata(session).identity for session in listed}
    for session in listed:
        messages = select(database, "messages", _MESSAGE, session_id=session.get("id"))
        if pieces := [piece for message in messages for piece in _message(message)]:
            header = rows.header(rows.encode({key: session.get(key) for key in _HEADER}))
            is_subagent = session.get("session_type") == "sub_agent"
            parent = identities.get(session.get("parent_session_id")) if is_subagent else None
            # Older versions do not name a subagent's parent, so a record marks it as well.
            mark = rows.record(b'{"session_type":"sub_agent"}') if is_subagent else ()
            metadata = replace(read_metadata(session), parent=parent)
            given_name = metadata.title if session.get("user_set_name") else None
            log = new_log("goose", metadata, pieces=[header, *mark, *pieces])
            yield replace(log, sidecars=_totals(session) + title_pieces(given_name))


def _message(row: Fields) -> Iterator[Piece]:
    message = {
        "role": row.get("role"),
        "created": row.get("created_timestamp"),
        "content": embedded(row.get("content_json")),
        "metadata": embedded(row.get("metadata_json")),
    }
    return rows.record(rows.encode(message))


def _totals(session: Fields) -> list[Piece]:
    totals = {key: session[key] for key in TOTALS if session.get(key)}
    model = dig(embedded(session.get("model_config_json")), "model_name")
    return [totals_piece(totals, model=model)] if totals else []
