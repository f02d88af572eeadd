"""Reads OpenCode's older storage: a file for each session, message and part."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from lattice.sources import rows
from lattice.sources.agents import opencode
from lattice.sources.conversations import read_text
from lattice.sources.model import Found
from lattice.sources.naming import new_log
from lattice.sources.neighbours import Allowed, Neighbours, header_of, printable
from lattice.sources.text import SourceText
from lattice.sources.values import dig, string
from objects_format.framing import Piece

_PREFIXES = {"session": "ses_", "message": "msg_", "part": "prt_"}


def place_in_tree(path: Path) -> str | None:
    """`session`, `message` or `part` for a file at `storage/PLACE/OWNER/ID.json`."""
    place = path.parent.parent.name
    fits = place in _PREFIXES and path.name.startswith(_PREFIXES[place]) and path.suffix == ".json"
    return place if fits else None


def read_session(path: Path, data: bytes, allowed: Allowed | None) -> Iterator[Found]:
    heading = opencode.heading(header_of(data))
    if not heading.identity:
        yield from read_text(
            SourceText([data]), path.name, None
        )  # It is damaged, or only named like a session.
        return
    storage = Neighbours(path.parents[2], allowed)
    # Folders are named after files that exist, never after an id that a file claims.
    pieces = [rows.header(data.strip()), *_messages(storage, path.stem)]
    cwd = heading.cwd or _cwd(storage, path)
    yield new_log("opencode", replace(heading, cwd=cwd), pieces=pieces)
    yield from storage.problems


def _cwd(storage: Neighbours, session: Path) -> str | None:
    project = header_of(storage.read(f"project/{session.parent.name}.json"))
    return string(project.get("worktree") or dig(project, "location", "directory"))


def _messages(storage: Neighbours, session: str) -> Iterator[Piece]:
    for name, data in _files(storage, f"message/{session}"):
        message = header_of(data)
        if "role" in message and "parts" not in message:  # Its words are in its parts.
            yield rows.header(data)
        else:
            yield from rows.record(data, file=_from_session(name))
        for part, content in _files(storage, f"part/{Path(name).stem}"):
            yield from rows.record(content, opencode.part_hint(message), _from_session(part))


def _files(storage: Neighbours, folder: str) -> Iterator[tuple[str, bytes]]:
    for name in storage.names(folder):
        if name.endswith(".json") and (data := storage.read(name)):
            yield name, data


def _from_session(name: str) -> str:
    return f"../../{printable(name)}"
