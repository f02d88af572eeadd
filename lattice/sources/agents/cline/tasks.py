"""Reads a task of the Cline extension or one of its forks: a JSON array, in a folder named by its id."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from lattice.sources.adapter import EACH
from lattice.sources.agents.cline import DISPLAY_LOG, TASK_ITEM
from lattice.sources.agents.cline.prompts import typed_text
from lattice.sources.containers import rows, spans
from lattice.sources.containers.folder import Allowed, Folder
from lattice.sources.containers.text import SourceText
from lattice.sources.model import Found, Log, ReadProblem, Skipped
from lattice.sources.values import (
    Fields,
    decode_or_none,
    decode_text,
    identifier,
    objects,
    parse_time,
    pick,
    printable,
    string,
)
from objects_format.framing import Piece

_FOLDER = re.compile(rb"# Current Work(?:ing|space) Directory \(((?:[^\\\"]|\\[^n])+?)\) Files")
_TOTALS = ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")


def conversation(agent: str, path: Path, blocks: Iterator[bytes], allowed: Allowed | None) -> Iterator[Found]:
    """Yields the task whose log is at `path`, and then its problems."""
    text = SourceText(blocks)
    data = text.whole()
    start = spans.skip_gap(data, 0)
    members = list(spans.select(data, start, [(EACH,)])) if data.startswith(b"[", start) else []
    folder = Folder(path.parent, allowed)
    if members:
        pieces = list(spans.cut(data, members))
        if path.name != DISPLAY_LOG:
            pieces = _dated(pieces, folder)
        yield replace(_log(agent, path, data, pieces, folder), encoding=text.encoding, bom=text.bom)
    if data.strip() and spans.value_end(data, start) is None:
        yield ReadProblem("the JSON document is cut off")
    elif not members:
        yield Skipped("is a task that holds no message")
    yield from text.problems + folder.problems


def _log(agent: str, path: Path, data: bytes, pieces: list[Piece], folder: Folder) -> Log:
    task = printable(path.parent.name)
    item = _history_item(task, folder)
    named = _FOLDER.search(data)
    cwd = string(pick(item, "cwdOnTaskInitialization", "workspace"))
    parent = identifier(item.get("parentTaskId"))
    # Only Cline's newer messages and the display log count tokens. Otherwise the task's totals are kept.
    totals = {key: item[key] for key in _TOTALS if key in item}
    needs_totals = totals and path.name != DISPLAY_LOG and b'"metrics":' not in data
    # A log that was copied out of its folder has lost its id.
    is_filed = path.parent.parent.name == "tasks" or re.fullmatch(r"\d{13}|[0-9a-f-]{36}", task)
    first_record = next(piece.data for piece in pieces if not piece.framing)
    return Log(
        agent=agent,
        identity=(task,) if is_filed else (path.stem, first_record),
        session=task if is_filed else None,
        pieces=pieces,
        sidecars=[Piece(rows.encode(totals), file=TASK_ITEM)] if needs_totals else [],
        title=typed_text(item.get("task")),
        cwd=cwd or (decode_text(named[1]).replace("\\\\", "\\") if named else None),
        parent=(parent,) if parent else None,
    )


def _history_item(task: str, folder: Folder) -> Fields:
    """Returns what the extension's list of tasks says of this one. Roo keeps that in the task's folder."""
    if own := folder.read(TASK_ITEM):
        return rows.decoded(own)
    listed = objects(decode_or_none(folder.read("../../state/taskHistory.json") or b"[]"))
    return next((item for item in listed if identifier(item.get("id")) == task), {})


def _dated(pieces: list[Piece], folder: Folder) -> list[Piece]:
    """Gives the messages their times as hints, if they have none of their own.

    Each entry of the display log has a time, and the index of the last message that stood before it.
    """
    if any("ts" in rows.decoded(piece.data) for piece in pieces[:2] if not piece.framing):
        return pieces
    times = {"/0": parse_time(folder.folder.name)}  # Cline's id for a task is the time it began.
    for entry in objects(decode_or_none(folder.read(DISPLAY_LOG) or b"[]")):
        if type(index := entry.get("conversationHistoryIndex")) is int:
            times[f"/{index + 1}"] = parse_time(entry.get("ts"))
    return [
        replace(piece, hint=str(time)) if (time := times.get(piece.pointer or "")) else piece
        for piece in pieces
    ]
