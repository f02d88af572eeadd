"""Zed's `threads.db`. A row's `data` is the whole thread as JSON, usually packed with zstd."""

from collections.abc import Iterator

from msgspec import json
from msgspec.structs import replace

from lattice.sources.agents.zed import records
from lattice.sources.containers import spans
from lattice.sources.containers.database import Database, text
from lattice.sources.containers.text import Unreadable, gather
from lattice.sources.model import Found, Log, ReadProblem
from lattice.sources.reading.archives import unzstd
from lattice.sources.reading.documents import read_one_of_many
from lattice.sources.values import Fields, dig, fields, parse_time, string


def conversations(database: Database) -> Iterator[Found]:
    """Yields each thread that has a message."""
    found = database.connection.execute("SELECT * FROM threads")
    names = [column[0] for column in found.description]
    for values in found:
        row = dict(zip(names, values, strict=True))
        for item in _thread(row):
            if isinstance(item, ReadProblem):
                item = replace(item, reason=f"thread {text(row['id'])}: {item.reason}")
            yield item


def _thread(row: Fields) -> Iterator[Found]:
    data = row["data"] if isinstance(row["data"], bytes) else b""
    try:
        if text(row["data_type"]) == "zstd":
            data = gather(unzstd([data], len(data)))
    except Unreadable as error:
        yield ReadProblem(str(error))
        return
    thread = fields(spans.salvage(data))
    if thread.get("messages") == []:
        return
    for found in read_one_of_many(data, "zed"):
        yield _with_columns(found, row, thread) if isinstance(found, Log) else found


def _with_columns(log: Log, row: Fields, thread: Fields) -> Log:
    """Adds what the row's other columns tell, and gives each record the thread's `Context` as its hint."""
    worktrees = [string(tree.get("worktree_path")) for tree in records.worktrees(thread)]
    folders = text(row.get("folder_paths")).splitlines() or list(filter(None, worktrees))
    began = text(row.get("created_at")) or dig(thread, "initial_project_snapshot", "timestamp")
    context = records.Context(
        time=parse_time(began or text(row.get("updated_at"))),
        folders=folders,
        branch=string(dig(next(iter(records.worktrees(thread)), {}), "git_state", "current_branch")),
        model=string(dig(thread, "model", "model")),
    )
    hint = json.encode(context).decode()
    parent = text(row.get("parent_id"))
    return replace(
        log,
        identity=(text(row["id"]),),
        session=text(row["id"]),
        title=log.title or text(row["summary"]) or None,
        cwd=folders[0] if folders else None,
        parent=(parent,) if parent else log.parent,
        pieces=[piece if piece.framing else replace(piece, hint=hint) for piece in log.pieces],
    )
