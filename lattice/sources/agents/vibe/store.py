"""Reads the store in which Vibe 3 keeps a session.

`CURRENT` names a generation. Its manifest lists the chunks that hold the history as the person saw it,
and the journal of the changes since.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from lattice.sources.adapter import identity_of
from lattice.sources.agents.vibe import META
from lattice.sources.agents.vibe.folders import kept_of
from lattice.sources.agents.vibe.records import read_metadata
from lattice.sources.containers import rows
from lattice.sources.containers.folder import Allowed, Folder
from lattice.sources.containers.text import Unreadable, gather
from lattice.sources.model import Found, Log, Skipped
from lattice.sources.values import Fields, array, decode_object, decode_or_none, dig, fields, objects, string


def read_store(path: Path, blocks: Iterator[bytes], allowed: Allowed | None) -> Iterator[Found]:
    """Yields the session whose `CURRENT` is at `path`."""
    current = decode_object(gather(blocks))
    if not str(current.get("store_format")).startswith("mistral.vibe."):
        yield Skipped("holds no conversation in a format that lattice knows")
        return
    store = Folder(path.parent, allowed)
    generation = f"generations/{_name(current.get('generation'))}"
    manifest = fields(_document(store, f"{generation}/manifest.json"))
    state = fields(dig(_document(store, f"{generation}/projection-state.json"), "snapshot"))
    entries = objects(dig(state, "history", "entries"))
    for chunk in array(dig(manifest, "projection_state", "chunks")):
        entries += objects(_document(store, f"chunks/{_name(chunk)}.json"))
    history = {str(entry.get("id", position)): entry for position, entry in enumerate(entries)}
    for change in _changes(store, manifest):
        state = fields(change.get("state")) or state
        _apply(change, history)
    if history:
        runtime = decode_object(store.read(f"{generation}/runtime-state.json"))
        yield _log(store, fields(state.get("session")), runtime, list(history.values()))
    else:
        yield Skipped("is a session that holds no message")
    yield from store.problems


def _name(value: object) -> str:
    """Returns the name of a generation or a chunk, which must not lead out of the store."""
    if not isinstance(value, str) or not re.fullmatch(r"[0-9a-f]+", value):
        raise Unreadable("the session's store names a file wrongly")
    return value


def _document(store: Folder, name: str) -> object:
    document = decode_or_none(store.read(name) or b"")
    if document is None:
        raise Unreadable(f"{name} is missing or damaged; if Vibe is running, add it again")
    return document


def _changes(store: Folder, manifest: Fields) -> Iterator[Fields]:
    journal = dig(manifest, "recovery_journal_segment", "path")
    if journal in store.names("journal"):
        for line in (store.read(journal) or b"").splitlines():
            yield from objects(dig(decode_or_none(line), "payload", "delta"))


def _apply(change: Fields, history: dict[str, Fields]) -> None:
    match change.get("op"):
        case "append_entry" | "replace_entry":
            history[str(dig(change, "entry", "id"))] = fields(change.get("entry"))
        case "remove_entry":
            history.pop(str(change.get("id")), None)
        case "set_history_entries":
            history.clear()
            history.update({str(entry.get("id")): entry for entry in objects(change.get("entries"))})


def _log(store: Folder, session: Fields, runtime: Fields, entries: list[Fields]) -> Log:
    meta = decode_object(store.read(META))
    listed = read_metadata(meta)
    name = string(session.get("id")) or store.folder.absolute().name
    is_subagent = dig(runtime, "identity", "kind") == "subagent"  # A fork has a parent too.
    counts = ("inputTokens", "cachedInputTokens", "outputTokens")
    return Log(
        agent="vibe",
        identity=(name,),
        pieces=[piece for entry in entries for piece in rows.record(rows.encode(entry))],
        sidecars=kept_of(meta, [dig(session, "tokenUsage", count) for count in counts]),
        title=string(session.get("title")) or listed.title,
        cwd=listed.cwd or string(dig(runtime, "session_metadata", "cwd")),
        session=name,
        parent=identity_of(string(session.get("parentSessionId"))) or None if is_subagent else None,
    )
