"""The table of the edits that succeeded, with an index of the lines that they wrote."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING
from unicodedata import normalize

from msgspec import Struct, msgpack
from msgspec.structs import replace

from lattice.cache.parsed import ParsedChunk
from lattice.cache.tables.table import AddedChunk, ChunkTable, json_list
from lattice.text.code_lines import key_hashes, line_keys
from objects_format.derived import IndexedRecord

if TYPE_CHECKING:
    from lattice.sources.details import Edit

_LISTED = "(SELECT value FROM json_each(?))"


class EditRow(Struct, array_like=True, gc=False):
    """What one call did to one file. The call's record is at `start` and `line` of `chunk`.

    `diff` has a line for each of `Edit.diff`: its first character, then its key (see `code_lines`).
    """

    call: str
    path: str
    start: int
    line: int | None
    time: int | None
    diff: bytes
    is_whole_file: bool
    chunk: int = 0


class StoredEdit(Struct, frozen=True, gc=False):
    """An `EditRow` with its `id`, and with its conversation's id, version, last time and first folder."""

    id: int
    call: str
    path: str
    chunk: int
    start: int
    line: int | None
    time: int | None
    diff: bytes
    is_whole_file: bool
    conversation: str
    slot: int
    end: int | None
    cwd: str | None


class Step(Struct, array_like=True, gc=False):
    """The part of a record's details that bears on edits. `cwd` is set only where it changes."""

    cwd: str | None
    asked: list[EditRow]
    corrected: list[EditRow]
    succeeded: list[str]
    failed: list[str]


class _Progress(Struct, array_like=True):
    """Where a log stands after a chunk: its folder, and the edits whose result has not come, by call."""

    cwd: str | None
    waiting: dict[str, list[EditRow]]


class Edits(ChunkTable[Step]):
    name = "edits"
    # An edit leaves with the chunk of its result, which is never before the chunk of its call.
    schema = """
        CREATE TABLE edits (
            id INTEGER PRIMARY KEY, slot INTEGER, result_chunk INTEGER REFERENCES chunks ON DELETE CASCADE,
            chunk INTEGER, start INTEGER, line INTEGER, time INTEGER, call TEXT, path TEXT, file_name TEXT,
            is_whole_file INTEGER, diff BLOB
        );
        CREATE INDEX edits_by_slot ON edits (slot, call);
        CREATE INDEX edits_by_result ON edits (result_chunk);
        CREATE INDEX edits_by_file_name ON edits (file_name);
        CREATE TABLE edited_lines (
            hash INTEGER, edit INTEGER REFERENCES edits ON DELETE CASCADE, PRIMARY KEY (hash, edit)
        ) WITHOUT ROWID;
        CREATE INDEX edited_lines_by_edit ON edited_lines (edit);
        CREATE TABLE edit_progress (
            chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE, slot INTEGER, progress BLOB
        );
        CREATE INDEX edit_progress_by_slot ON edit_progress (slot);
    """
    in_project = None
    extracted_type = Step
    is_lazy = True

    @staticmethod
    def extract(chunk: ParsedChunk) -> list[Step]:
        steps = []
        cwd = None
        for record, details in zip(chunk.index.records, chunk.details, strict=True):
            step = Step(
                cwd=details.cwd if details.cwd != cwd else None,
                asked=[_row(edit, record) for edit in details.edits],
                corrected=[_row(edit, record) for edit in details.corrected_edits],
                succeeded=list(details.succeeded_calls),
                failed=list(details.failed_calls),
            )
            cwd = details.cwd or cwd
            if step.cwd or step.asked or step.succeeded or step.failed:
                steps.append(step)
        return steps

    def add_chunk(self, chunk: AddedChunk, extracted: list[Step]) -> None:
        if not extracted:
            return
        progress = self._progress(chunk.slot)
        for step in extracted:
            for edit in _completed(progress, step, chunk.id):
                self._add(edit, chunk)
        row = (chunk.id, chunk.slot, msgpack.encode(progress))
        self.db.execute("INSERT INTO edit_progress VALUES (?, ?, ?)", row)

    def _progress(self, slot: int) -> _Progress:
        if saved := self.value(
            "SELECT progress FROM edit_progress WHERE slot = ? ORDER BY chunk DESC", (slot,)
        ):
            return msgpack.decode(saved, type=_Progress)
        return _Progress(self.value("SELECT cwd FROM main.versions WHERE slot = ?", (slot,)), {})

    def _add(self, edit: EditRow, chunk: AddedChunk) -> None:
        repeated = "SELECT 1 FROM edits WHERE slot = ? AND call = ? AND path = ? AND diff = ?"
        if self.value(repeated, (chunk.slot, edit.call, edit.path, edit.diff)):
            return  # A log may repeat a call and its result.
        self.insert([edit], slot=chunk.slot, result_chunk=chunk.id, file_name=_file_name(edit.path))
        edit_id = self.value("SELECT last_insert_rowid()")
        hashes = key_hashes([line[1:] for line in edit.diff.split(b"\n") if line.startswith(b"+")])
        self.db.executemany("INSERT INTO edited_lines VALUES (?, ?)", [(each, edit_id) for each in hashes])

    def named_like(self, path: str) -> list[StoredEdit]:
        """Returns the edits to any file that has the last part of `path` as its name, in any letter case."""
        return self._stored("file_name = ?", _file_name(path))

    def writing(self, keys: list[bytes], at_least: int) -> list[StoredEdit]:
        """Returns the edits, to any file, that wrote `at_least` this many of the long lines among `keys`."""
        sharing = f"SELECT edit FROM edited_lines WHERE hash IN {_LISTED} GROUP BY edit HAVING count(*) >= ?"
        return self._stored(f"e.id IN ({sharing})", json_list(key_hashes(keys)), at_least)

    def paths_of(self, conversation: str) -> list[str]:
        """Returns the files that a conversation edited."""
        query = "SELECT DISTINCT e.path FROM edits e JOIN versions v USING (slot) WHERE v.conversation = ?"
        return self.column(query, (conversation,))

    def _stored(self, condition: str, *parameters: object) -> list[StoredEdit]:
        clauses = f"""
            FROM edits e JOIN versions v USING (slot) JOIN conversations c ON c.id = v.conversation
            WHERE {condition} ORDER BY v.conversation, v.age, e.id
        """
        columns = {name: f"e.{name}" for name in ("id", "path", "start", "line")}
        return self.select(StoredEdit, clauses, parameters, **columns, cwd="v.cwd")


def _row(edit: "Edit", record: IndexedRecord) -> EditRow:
    times = (event.time for event in record.events if event.time is not None)
    diff = b"\n".join(_keyed(edit.diff))
    return EditRow(
        edit.call, edit.path, record.start, record.line, next(times, None), diff, edit.is_whole_file
    )


def _keyed(diff: Iterable[str]) -> Iterator[bytes]:
    for line in diff:
        text = "" if line.startswith("@") else line[1:]
        yield line[:1].encode() + b"".join(line_keys(text.encode(errors="replace")))


def _completed(progress: _Progress, step: Step, chunk: int) -> Iterator[EditRow]:
    """Moves `progress` past a record, and yields the edits that the record says were made."""
    from lattice.sources.edits import join_path  # Here, since a search has no use for it.

    progress.cwd = step.cwd or progress.cwd
    for call in {edit.call for edit in step.asked}:
        progress.waiting[call] = [
            replace(edit, path=join_path(progress.cwd, edit.path), chunk=chunk)
            for edit in step.asked
            if edit.call == call
        ]
    for call in step.succeeded:
        if asked := progress.waiting.pop(call, None):
            yield from [
                replace(
                    asked[0], path=join_path(progress.cwd, edit.path), diff=edit.diff, is_whole_file=False
                )
                for edit in step.corrected
                if edit.call == call
            ] or asked
    for call in step.failed:
        progress.waiting.pop(call, None)


def _file_name(path: str) -> str:
    name = re.split(r"[/\\]", path)[-1]
    return normalize("NFC", name.encode(errors="replace").decode()).casefold()
