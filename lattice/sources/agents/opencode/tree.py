"""Reads OpenCode's older storage: a file for each session, message and part."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from lattice.sources.agents.opencode import records
from lattice.sources.containers import rows
from lattice.sources.containers.folder import Allowed, Folder
from lattice.sources.containers.text import SourceText
from lattice.sources.model import Found
from lattice.sources.naming import new_log
from lattice.sources.reading.conversations import read_text
from lattice.sources.values import decode_object, dig, printable, string
from objects_format.framing import Piece


def read_session(path: Path, data: bytes, allowed: Allowed | None) -> Iterator[Found]:
    """Yields the log made of a session's file and the files of its messages and parts."""
    metadata = records.read_metadata(decode_object(data))
    if not metadata.identity:
        # The file is damaged, or only named like a session.
        yield from read_text(SourceText([data]), path.name, None)
        return
    storage = Folder(path.parents[2], allowed)
    # Folders are named after files that exist, never after an id that a file claims.
    pieces = [rows.header(data.strip()), *_messages(storage, path.stem)]
    cwd = metadata.cwd or _cwd(storage, path)
    yield new_log("opencode", replace(metadata, cwd=cwd), pieces=pieces)
    yield from storage.problems


def _cwd(storage: Folder, session: Path) -> str | None:
    project = decode_object(storage.read(f"project/{session.parent.name}.json"))
    return string(project.get("worktree") or dig(project, "location", "directory"))


def _messages(storage: Folder, session: str) -> Iterator[Piece]:
    for name, data in _files(storage, f"message/{session}"):
        message = decode_object(data)
        if "role" in message and "parts" not in message:  # Its words are in its parts.
            yield rows.header(data)
        else:
            yield from rows.record(data, file=_from_session(name))
        for part, content in _files(storage, f"part/{Path(name).stem}"):
            yield from rows.record(content, records.part_hint(message), _from_session(part))


def _files(storage: Folder, folder: str) -> Iterator[tuple[str, bytes]]:
    for name in storage.names(folder):
        if name.endswith(".json") and (data := storage.read(name)):
            yield name, data


def _from_session(name: str) -> str:
    """Turns a path within the storage folder into one relative to the session's folder."""
    return f"../../{printable(name)}"
