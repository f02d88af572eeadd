"""Reads a session's `messages.jsonl` with the `meta.json` beside it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from lattice.sources.agents.vibe import META
from lattice.sources.agents.vibe.records import START, is_metadata, read_metadata
from lattice.sources.containers import rows
from lattice.sources.containers.folder import Allowed, Folder
from lattice.sources.containers.side_records import title_pieces, totals_piece
from lattice.sources.containers.text import SourceText
from lattice.sources.model import Found, Log
from lattice.sources.reading.conversations import read_text
from lattice.sources.values import Fields, decode_object, dig, string
from objects_format.framing import Piece


def read_log(path: Path, blocks: Iterator[bytes], allowed: Allowed | None) -> Iterable[Found] | None:
    """Returns the log's conversation, or None if no `meta.json` of Vibe's lies beside it."""
    folder = Folder(path.parent, allowed)
    meta = decode_object(folder.read(META))
    if not is_metadata(meta):
        return None
    # `parent_session_id` may name the session before a compaction. A subagent is known by its place.
    is_subagent = path.absolute().parent.parent.name == "agents"
    parent = string(decode_object(folder.read(f"../../{META}")).get("session_id")) if is_subagent else None
    return (
        _described(found, meta, parent) if isinstance(found, Log) else found
        for found in read_text(SourceText(blocks), path.name, "vibe")
    )


def _described(log: Log, meta: Fields, parent: str | None) -> Log:
    metadata = read_metadata(meta)
    stats = ("session_prompt_tokens", "session_cached_tokens", "session_completion_tokens")
    return replace(
        log,
        identity=metadata.identity,
        session=metadata.session,
        title=metadata.title,
        cwd=metadata.cwd,
        parent=(parent,) if parent else None,
        sidecars=[*kept_of(meta, [dig(meta, "stats", name) for name in stats]), *_start(meta)],
    )


def _start(meta: Fields) -> list[Piece]:
    """Returns the record that dates the session, since its messages have no times."""
    time = string(meta.get("start_time"))
    return [Piece(rows.encode({"type": START, "time": time}), file=META)] if time else []


def kept_of(meta: Fields, tokens: list[object]) -> list[Piece]:
    """Returns what is kept of `meta.json`, whose settings may hold keys.

    `tokens` are the session's totals: all input, the cached part of it, and output.
    """
    counts = dict(zip(("input", "cached", "output"), tokens, strict=True))
    model = dig(meta, "config", "active_model") or meta.get("model")
    name = string(meta.get("title")) if meta.get("title_source") == "manual" else None
    return [totals_piece(counts, model=model, git_branch=meta.get("git_branch")), *title_pieces(name)]
