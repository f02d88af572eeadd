"""The table of the edits that succeeded, with an index of the lines that they wrote."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING
from unicodedata import normalize

from msgspec import Struct, msgpack
from msgspec.structs import replace

from lattice.cache.parsed import ParsedChunk
from lattice.cache.tables.table import AddedChunk, ChunkTable, json_list
from lattice.text.code_lines import key_hashes, line_keys
from objects_format.derived import IndexedRecord
from objects_format.framing import Record
from objects_format.ids import content_id

if TYPE_CHECKING:
    from lattice.sources.details import Edit

ADDED, REMOVED, REPEATED = b"+", b"-", b"="
"""The marks in a stored diff. A repeated line was removed and added again, which makes no one its author."""

_LISTED = "(SELECT value FROM json_each(?))"
_LAST_EVENT = """
    SELECT e.id FROM event_ranges r JOIN events e ON e.id >= r.first_other AND e.id < r.end_other
    WHERE r.chunk = ? AND e.start <= ? ORDER BY e.id DESC LIMIT 1
"""


class EditRow(Struct, array_like=True, gc=False):
    """What one call did to one file. The call's record has the id `record`, and is at `start` of `chunk`.

    `diff` has a line for each of `Edit.diff`: its mark, then its key (see `code_lines`).
    """

    call: str
    path: str
    record: str
    start: int
    time: int | None
    diff: bytes
    is_whole_file: bool
    chunk: int = 0


class StoredEdit(Struct, frozen=True, gc=False):
    """An `EditRow` in its log: `next_message` is the event id of the first message after the call.

    `end` and `cwd` are its conversation's last time and first folder.
    """

    id: int
    call: str
    path: str
    record: str
    time: int | None
    diff: bytes
    is_whole_file: bool
    is_abandoned: bool
    next_message: int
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
    created: list[str]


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
            chunk INTEGER, start INTEGER, record TEXT, event INTEGER, time INTEGER, call TEXT, path TEXT,
            file_name TEXT, is_whole_file INTEGER, diff BLOB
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
        for indexed, record, details in zip(chunk.index.records, chunk.records, chunk.details, strict=True):
            step = Step(
                cwd=details.cwd if details.cwd != cwd else None,
                asked=[_row(edit, indexed, record) for edit in details.edits],
                corrected=[_row(edit, indexed, record) for edit in details.corrected_edits],
                succeeded=list(details.succeeded_calls),
                failed=list(details.failed_calls),
                created=list(details.creating_calls),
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
        event = self.value(_LAST_EVENT, (edit.chunk, edit.start))
        self.insert(
            [edit], slot=chunk.slot, result_chunk=chunk.id, event=event, file_name=_file_name(edit.path)
        )
        edit_id = self.value("SELECT last_insert_rowid()")
        hashes = key_hashes([line[1:] for line in edit.diff.split(b"\n") if line.startswith(ADDED)])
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
            LEFT JOIN events event ON event.id = e.event
            WHERE {condition} ORDER BY v.conversation, v.age, e.id
        """
        columns = {name: f"e.{name}" for name in ("id", "path", "record", "time")}
        columns |= {
            name: f"ifnull(event.{name.removeprefix('is_')}, 0)" for name in ("is_abandoned", "next_message")
        }
        return self.select(StoredEdit, clauses, parameters, **columns, cwd="v.cwd")


def _row(edit: "Edit", indexed: IndexedRecord, record: Record) -> EditRow:
    time = next((event.time for event in indexed.events if event.time is not None), None)
    diff = b"\n".join(_keyed(edit.diff))
    return EditRow(
        edit.call, edit.path, content_id(record.data), indexed.start, time, diff, edit.is_whole_file
    )


def _keyed(diff: Sequence[str]) -> Iterator[bytes]:
    removed = {"".join(line[1:].split()) for line in diff if line.startswith("-")}
    for line in diff:
        is_repeated = removed and line.startswith("+") and "".join(line[1:].split()) in removed
        text = "" if line.startswith("@") else line[1:]
        yield (REPEATED if is_repeated else line[:1].encode()) + b"".join(
            line_keys(text.encode(errors="replace"))
        )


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
        asked = progress.waiting.pop(call, [])
        corrected = [edit for edit in step.corrected if edit.call == call]
        if asked and corrected:
            for edit in corrected:
                path = join_path(progress.cwd, edit.path)
                yield replace(asked[0], path=path, diff=edit.diff, is_whole_file=False)
        else:
            yield from (
                replace(edit, is_whole_file=False) if call in step.created else edit for edit in asked
            )
    for call in step.failed:
        progress.waiting.pop(call, None)


def _file_name(path: str) -> str:
    name = re.split(r"[/\\]", path)[-1]
    return normalize("NFC", name.encode(errors="replace").decode()).casefold()
