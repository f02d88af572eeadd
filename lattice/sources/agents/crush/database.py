"""Crush's `crush.db`: the tables `sessions` and `messages`. `files` holds whole files, and is left out."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from lattice.sources.adapter import LogMetadata, identity_of
from lattice.sources.agents.crush import listed_projects
from lattice.sources.containers import rows
from lattice.sources.containers.database import Database
from lattice.sources.containers.side_records import title_pieces
from lattice.sources.containers.tables import select
from lattice.sources.model import Log
from lattice.sources.naming import new_log
from lattice.sources.values import embedded, identifier, printable, string
from lattice.text.titles import name_or_none
from objects_format.framing import Piece

_SESSION = ("id", "parent_session_id", "title", "created_at")
_MESSAGE = ("id", "role", "parts", "model", "created_at", "is_summary_message")


def sessions(database: Database) -> Iterator[Log]:
    """Yields each session that has messages."""
    cwd = _project_of(database.path.absolute())
    for session in select(database, "sessions", _SESSION):
        name = identifier(session.get("id"))
        pieces: list[Piece] = []
        for message in select(database, "messages", _MESSAGE, session_id=session.get("id")):
            pieces += rows.record(rows.encode({**message, "parts": embedded(message.get("parts"))}))
        if name and pieces:
            metadata = LogMetadata(
                identity=(name,),
                title=string(session.get("title")),
                cwd=cwd,
                session=name,
                parent=identity_of(identifier(session.get("parent_session_id"))) or None,
            )
            log = new_log("crush", metadata, pieces=[rows.header(rows.encode(session)), *pieces])
            yield replace(log, sidecars=title_pieces(name_or_none(log.title)))


def _project_of(database: Path) -> str | None:
    """Returns the project's folder, which the database does not record."""
    if database.parent.name == ".crush":
        return printable(str(database.parent.parent))
    return listed_projects().get(database)
