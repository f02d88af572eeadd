"""Cursor's `state.vscdb`: a row for each conversation and each bubble, or in old versions one for all."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from lattice.sources.adapter import EACH
from lattice.sources.agents.cursor import records
from lattice.sources.containers import rows, spans
from lattice.sources.containers.database import Database, snapshot, text
from lattice.sources.containers.folder import Allowed, Folder
from lattice.sources.model import Found, Log, ReadProblem
from lattice.sources.naming import new_log
from lattice.sources.reading.documents import read_one_of_many
from lattice.sources.values import Fields, array, decode_object, objects, parse_time, path_in_uri, string

_OLD_CHATS = "workbench.panel.aichat.view.aichat.chatdata"


def conversations(database: Database) -> Iterator[Found]:
    """Yields the conversations ("composers") in a database, then the chat tabs of old versions."""
    if "cursorDiskKV" in database.tables:
        storage = database.path.parent.parent / "workspaceStorage"
        workspaces = cache(lambda: _workspaces(storage, database.allowed))
        for composer in _composers(database.connection):
            yield from _conversation(database.connection, composer, workspaces)
    if "ItemTable" in database.tables:
        yield from _old_chats(database.connection, database.path, database.allowed)


def _composers(database: sqlite3.Connection) -> list[str]:
    """Lists the conversations' ids.

    Bubbles' keys count too, since a conversation's own row can be missing or NULL.
    """
    keys = database.execute(
        "SELECT key FROM cursorDiskKV WHERE key GLOB 'composerData:*' OR key GLOB 'bubbleId:*'"
    )
    return sorted({text(key).split(":")[1] for (key,) in keys} - {""})


def _value(database: sqlite3.Connection, table: str, key: str) -> bytes:
    row = database.execute(f"SELECT value FROM {table} WHERE key = ?", (key,)).fetchone()
    return rows.without_keys(row[0]) if row else b""


def _conversation(
    database: sqlite3.Connection, composer: str, workspaces: Callable[[], dict[str, str]]
) -> Iterator[Log]:
    """Yields the conversation with this id, unless it is empty."""
    data = _value(database, "cursorDiskKV", f"composerData:{composer}")
    header = rows.decoded(data)
    inline = list(spans.select(data, 0, [("conversation", EACH)])) if header.get("conversation") else []
    listed, left_out = _bubbles(database, composer, header)
    bubbles = listed + left_out
    if not inline and not bubbles:
        return
    pieces = list(spans.cut(data + b"\n", inline))
    for position, bubble in enumerate(bubbles):
        pieces += rows.record(bubble, records.UNDONE if 0 < len(listed) <= position else None)
    metadata = records.read_metadata({**header, "composerId": composer})
    cwd = metadata.cwd or _named_workspace(bubbles) or workspaces().get(composer)
    yield new_log("cursor", replace(metadata, cwd=cwd), pieces=pieces)


def _bubbles(database: sqlite3.Connection, composer: str, header: Fields) -> tuple[list[bytes], list[bytes]]:
    """Returns a conversation's bubbles in order, and those that an edit or a rewind left out."""
    prefix = f"bubbleId:{composer}"
    found = database.execute(
        "SELECT key, value FROM cursorDiskKV WHERE key > ? AND key < ?", (f"{prefix}:", f"{prefix};")
    )
    bubbles = {}
    for key, value in found:
        if data := rows.without_keys(value):
            _, _, bubble_id = text(key).split(":", 2)
            bubbles[bubble_id] = data
    order = [string(entry.get("bubbleId")) for entry in objects(header.get("fullConversationHeadersOnly"))]
    listed = [bubbles.pop(name) for name in order if name and name in bubbles]
    return listed, sorted(bubbles.values(), key=_created)


def _created(bubble: bytes) -> int:
    return parse_time(rows.decoded(bubble).get("createdAt")) or 0


def _named_workspace(bubbles: list[bytes]) -> str | None:
    """Returns the folder that the first bubble names, if it names one."""
    uris = array(rows.decoded(bubbles[0]).get("workspaceUris")) if bubbles else []
    return path_in_uri(uris[0]) if uris else None


def _folder_of(workspace: Path, allowed: Allowed | None) -> str | None:
    return path_in_uri(decode_object(Folder(workspace, allowed).read("workspace.json")).get("folder"))


def _workspaces(storage: Path, allowed: Allowed | None) -> dict[str, str]:
    """Maps conversation ids to folders, which only the database of each folder's workspace records."""
    folders: dict[str, str] = {}
    for path in sorted(storage.glob("*/state.vscdb")):
        # A workspace that cannot be read is reported when its own turn comes.
        with suppress(OSError, sqlite3.Error):
            if path.is_symlink() or path.parent.is_symlink() or (allowed and not allowed(path)):
                continue
            if folder := _folder_of(path.parent, allowed):
                with snapshot(path, allowed) as database:
                    listing = rows.decoded(_value(database, "ItemTable", "composer.composerData"))
                for entry in objects(listing.get("allComposers")):
                    folders[text(entry.get("composerId"))] = folder
    return folders


def _old_chats(database: sqlite3.Connection, path: Path, allowed: Allowed | None) -> Iterator[Found]:
    """Yields the chat tabs that old versions kept together in one row."""
    data = _value(database, "ItemTable", _OLD_CHATS)
    for pointer, start, end in spans.select(data, 0, [("tabs", EACH)]):
        for found in read_one_of_many(data[start:end], "cursor", pointer=pointer):
            if isinstance(found, Log):
                yield replace(found, cwd=_folder_of(path.parent, allowed))
            elif isinstance(found, ReadProblem) and not found.warning:  # Every workspace has an empty tab.
                yield found
