"""Reads OpenCode's older storage: a file for each session, message and part."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from lattice.sources.agents.opencode import records
from lattice.sources.agents.opencode.notes import Message, with_notes
from lattice.sources.containers import rows
from lattice.sources.containers.folder import Allowed, Folder
from lattice.sources.containers.text import SourceText
from lattice.sources.model import Found
from lattice.sources.naming import new_log
from lattice.sources.reading.conversations import read_text
from lattice.sources.values import decode_object, dig, printable, string


def read_session(agent: str, path: Path, data: bytes, allowed: Allowed | None) -> Iterator[Found]:
    """Yields the log made of a session's file and the files of its messages and parts."""
    session = decode_object(data)
    metadata = records.read_metadata(session)
    if not metadata.identity:
        # The file is damaged, or only named like a session.
        yield from read_text(SourceText([data]), path.name, None)
        return
    storage = Folder(path.parents[2], allowed)
    # Folders are named after files that exist, never after an id that a file claims.
    pieces = [rows.header(data.strip()), *with_notes(_messages(storage, path.stem), session.get("revert"))]
    cwd = metadata.cwd or _cwd(storage, path)
    yield new_log(agent, replace(metadata, cwd=cwd), pieces=pieces)
    yield from storage.problems


def _cwd(storage: Folder, session: Path) -> str | None:
    project = decode_object(storage.read(f"project/{session.parent.name}.json"))
    return string(project.get("worktree") or dig(project, "location", "directory"))


def _messages(storage: Folder, session: str) -> Iterator[Message]:
    for name, data in _files(storage, f"message/{session}"):
        members = decode_object(data)
        has_no_words = "role" in members and "parts" not in members  # They are in its parts.
        pieces = [rows.header(data)] if has_no_words else list(rows.record(data, file=_from_session(name)))
        for part, content in _files(storage, f"part/{Path(name).stem}"):
            pieces += rows.record(content, records.part_hint(members), _from_session(part))
        yield Message(Path(name).stem, members, pieces)


def _files(storage: Folder, folder: str) -> Iterator[tuple[str, bytes]]:
    for name in storage.names(folder):
        if name.endswith(".json") and (data := storage.read(name)):
            yield name, data


def _from_session(name: str) -> str:
    """Turns a path within the storage folder into one relative to the session's folder."""
    return f"../../{printable(name)}"
