"""Cursor: transcripts filed by project, the editor's databases, and its exports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.sources.agent import Agent
from lattice.sources.places import editor_data, matches

if TYPE_CHECKING:
    from lattice.sources.containers.database import Database
    from lattice.sources.containers.folder import Folder
    from lattice.sources.containers.text import SourceText
    from lattice.sources.model import Found, Log


def _places() -> Iterator[Path]:
    yield from matches(Path.home() / ".cursor" / "projects", "*/agent-transcripts")
    editor = editor_data("Cursor")
    yield editor / "globalStorage" / "state.vscdb"
    yield from matches(editor / "workspaceStorage", "*/state.vscdb")


def _read_text(text: SourceText, name: str) -> Iterable[Found] | None:
    if b"Exported on " not in text.start and b"<user_query>" not in text.start:
        return None
    from lattice.sources.agents.cursor.transcripts import is_transcript, read_transcript

    return [read_transcript(text.whole(), name)] if is_transcript(text.start) else None


def _read_database(database: Database) -> Iterable[Found] | None:
    if not database.tables & {"cursorDiskKV", "ItemTable"}:
        return None
    from lattice.sources.agents.cursor.database import conversations

    return conversations(database)


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Gives a subagent's transcript its parent, after which the folder above `subagents` is named."""
    from lattice.sources.values import uuid_in

    if path.parent.name != "subagents":
        return log
    parent = uuid_in(path.parent.parent.name)
    return replace(log, parent=(parent,) if parent else None)


def _project_slug(path: Path) -> str | None:
    """Returns the name of the folder above `agent-transcripts`."""
    if "agent-transcripts" not in path.parts[1:]:
        return None
    return path.parts[path.parts.index("agent-transcripts", 1) - 1]


AGENT = Agent(
    places=_places,
    read_text=_read_text,
    read_database=_read_database,
    complete=_complete,
    project_slug=_project_slug,
)
