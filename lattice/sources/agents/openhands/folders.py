"""Reads a conversation's folder: its events in order, and a little of its state."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from lattice.sources.agents.openhands import EVENTS, STATE, event_number
from lattice.sources.containers import rows
from lattice.sources.containers.folder import Allowed, Folder
from lattice.sources.containers.side_records import totals_piece
from lattice.sources.model import Found, Log, Skipped
from lattice.sources.naming import records_of
from lattice.sources.values import Fields, decode_object, dig, fields, printable, string
from objects_format.framing import BOM, Piece


def read_conversation(path: Path, allowed: Allowed | None) -> Iterator[Found]:
    """Yields the conversation that `path` stands for: its `base_state.json`, or else its first event."""
    root = path.parent if path.name == STATE else path.parent.parent
    folder = Folder(root, allowed)
    state = decode_object(folder.read(STATE))
    pieces: list[Piece] = []
    for name in _event_files(folder):
        if data := folder.read(name):
            file = printable(name if path.name == STATE else name.removeprefix(f"{EVENTS}/"))
            pieces += rows.record(data.removeprefix(BOM.encode()).strip(), _utc_offset(data), file)
    if pieces:
        last_event = decode_object(records_of(pieces)[-1].data)
        name = (string(state.get("id")) or printable(root.name)).replace("-", "")
        yield Log(
            agent="openhands",
            identity=(name,),
            pieces=pieces,
            sidecars=[_kept_of(state, last_event)] if state else [],
            cwd=string(dig(state, "workspace", "working_dir")),
            session=name,
            parent=(printable(root.parents[1].name),) if root.parent.name == "subagents" else None,
        )
    else:
        yield Skipped("is a conversation that holds no event")
    yield from folder.problems


def _event_files(folder: Folder) -> list[str]:
    """Lists the events by their numbers, which may have more digits than they are padded to."""
    numbered = ((event_number(name.removeprefix(f"{EVENTS}/")), name) for name in folder.names(EVENTS))
    return [name for _, name in sorted((number, name) for number, name in numbered if number is not None)]


def _utc_offset(event: bytes) -> str | None:
    """Returns this machine's offset at an event's time, as in `+0200`, if that time names no zone."""
    try:
        time = datetime.fromisoformat(decode_object(event).get("timestamp", ""))
        return None if time.tzinfo else f"{time.astimezone():%z}"
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def _kept_of(state: Fields, last_event: Fields) -> Piece:
    """Returns what is kept of the state. The rest has the model's settings and the registered secrets."""
    counts: Counter[str] = Counter()
    for use in fields(dig(state, "stats", "usage_to_metrics")).values():  # The agent's, and its helpers'.
        totals = fields(dig(use, "accumulated_token_usage")).items()
        counts.update(
            {name: count for name, count in totals if name.endswith("_tokens") and type(count) is int}
        )
    leaf = state.get("leaf_event_id")
    went_back_to = None if leaf == last_event.get("id") else leaf
    return totals_piece(counts, model=dig(state, "agent", "llm", "model"), went_back_to=went_back_to)
