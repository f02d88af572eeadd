"""The table of the edits that succeeded, with an index of the lines that they wrote."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING
from unicodedata import normalize

from msgspec import Struct, msgpack
from msgspec.structs import replace

from lattice.cache.parsed import ParsedChunk
from lattice.cache.tables.table import AddedChunk, ChunkTable, json_list
from lattice.text.code_lines import key_hashes, line_keys
from objects_format.ids import content_id

if TYPE_CHECKING:
    from lattice.sources.details import Edit

ADDED, REMOVED, REPEATED = b"+", b"-", b"="
"""The marks in a stored diff. A repeated line was removed and added again, which makes no one its author."""

_DETAILS = ("cwd", "edits", "corrected_edits", "succeeded_calls", "creating_calls", "failed_calls")
_LISTED = "(SELECT value FROM json_each(?))"
_LAST_EVENT = """
    SELECT e.id FROM event_ranges r JOIN events e ON e.id >= r.first_other AND e.id < r.end_other
    WHERE r.chunk = ? AND e.start <= ? ORDER BY e.id DESC LIMIT 1
"""


class EditRow(Struct, gc=False):
    """What one call did to one file. The call's record has the id `record`, and is at `start` of `chunk`.

    `diff` has a line for each of `Edit.diff`: its mark, then its key (see `code_lines`).
    """

    call: str
    path: str
    file_name: str
    record: str
    chunk: int
    start: int
    event: int | None
    time: int | None
    diff: bytes
    is_whole_file: bool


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
    """A record, with the part of its details that bears on edits: encoded, so a search loads no more."""

    details: bytes
    record: str
    start: int
    time: int | None
    chunk: int = 0


class Edits(ChunkTable[Step]):
    name = "edits"
    # An edit leaves with the chunk of its call or of its result, whichever is later.
    schema = """
        CREATE TABLE edits (
            id INTEGER PRIMARY KEY, slot INTEGER, result_chunk INTEGER REFERENCES chunks ON DELETE CASCADE,
            chunk INTEGER, start INTEGER, record TEXT, event INTEGER, time INTEGER, call TEXT, path TEXT,
            file_name TEXT, is_whole_file INTEGER, diff BLOB
        );
        CREATE INDEX edits_by_slot ON edits (slot, call);
        CREATE INDEX edits_by_result ON edits (result_chunk);
        CREATE INDEX edits_by_file_name ON edits (file_name);
        CREATE INDEX edits_by_time ON edits (time);
        CREATE TABLE edited_lines (
            hash INTEGER, edit INTEGER REFERENCES edits ON DELETE CASCADE, PRIMARY KEY (hash, edit)
        ) WITHOUT ROWID;
        CREATE INDEX edited_lines_by_edit ON edited_lines (edit);
        CREATE TABLE edit_outcomes (
            chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE, slot INTEGER, outcomes BLOB
        );
        CREATE INDEX edit_outcomes_by_slot ON edit_outcomes (slot);
    """
    in_project = None
    extracted_type = Step
    is_lazy = True

    @staticmethod
    def extract(chunk: ParsedChunk) -> list[Step]:
        from lattice.sources.details import RecordDetails

        steps = []
        cwd = None
        for indexed, record, details in zip(chunk.index.records, chunk.records, chunk.details, strict=True):
            if (
                details.edits
                or details.succeeded_calls
                or details.failed_calls
                or details.cwd not in (None, cwd)
            ):
                kept = RecordDetails(**{name: getattr(details, name) for name in _DETAILS})
                time = next((event.time for event in indexed.events if event.time is not None), None)
                record_id = content_id(record.data) if details.edits else ""
                steps.append(Step(msgpack.encode(kept), record_id, indexed.start, time))
            cwd = details.cwd or cwd
        return steps

    def add_chunk(self, chunk: AddedChunk, extracted: list[Step]) -> None:
        from lattice.sources.details import RecordDetails
        from lattice.sources.outcomes import Outcomes

        if not extracted:
            return
        if saved := self.value(
            "SELECT outcomes FROM edit_outcomes WHERE slot = ? ORDER BY chunk DESC", (chunk.slot,)
        ):
            outcomes = msgpack.decode(saved, type=Outcomes[Step])
        else:
            outcomes = Outcomes(self.value("SELECT cwd FROM main.versions WHERE slot = ?", (chunk.slot,)))
        for step in extracted:
            details = msgpack.decode(step.details, type=RecordDetails)
            for call, edit in outcomes.read(details, replace(step, details=b"", chunk=chunk.id)):
                self._add(edit, call, chunk)
        row = (chunk.id, chunk.slot, msgpack.encode(outcomes))
        self.db.execute("INSERT INTO edit_outcomes VALUES (?, ?, ?)", row)

    def _add(self, edit: "Edit", call: Step, chunk: AddedChunk) -> None:
        diff = _keyed(edit.diff)
        row = EditRow(
            call=edit.call,
            path=edit.path,
            file_name=_file_name(edit.path),
            record=call.record,
            chunk=call.chunk,
            start=call.start,
            event=self.value(_LAST_EVENT, (call.chunk, call.start)),
            time=call.time,
            diff=b"\n".join(diff),
            is_whole_file=edit.is_whole_file,
        )
        repeated = "SELECT 1 FROM edits WHERE slot = ? AND call = ? AND path = ? AND diff = ?"
        if self.value(repeated, (chunk.slot, row.call, row.path, row.diff)):
            return  # A log may repeat a call and its result.
        self.insert([row], slot=chunk.slot, result_chunk=chunk.id)
        edit_id = self.value("SELECT last_insert_rowid()")
        hashes = key_hashes([line[1:] for line in diff if line.startswith(ADDED)])
        self.db.executemany("INSERT INTO edited_lines VALUES (?, ?)", [(each, edit_id) for each in hashes])

    def named_like(self, path: str) -> list[StoredEdit]:
        """Returns the edits to any file that has the last part of `path` as its name, in any letter case."""
        return self._stored("file_name = ?", _file_name(path))

    def writing(self, keys: list[bytes], at_least: int) -> list[StoredEdit]:
        """Returns the edits, to any file, that wrote `at_least` this many of the long lines among `keys`."""
        sharing = f"SELECT edit FROM edited_lines WHERE hash IN {_LISTED} GROUP BY edit HAVING count(*) >= ?"
        return self._stored(f"e.id IN ({sharing})", json_list(key_hashes(keys)), at_least)

    def earliest_time(self) -> int:
        """Returns the time of the first edit, or 0 if any is undated."""
        return self.value("SELECT time FROM edits ORDER BY time LIMIT 1") or 0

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


def _keyed(diff: Sequence[str]) -> list[bytes]:
    """Returns each line of a diff as its mark and its key."""
    removed = {"".join(line[1:].split()) for line in diff if line.startswith("-")}
    marks = (
        REPEATED if removed and line[0] == "+" and "".join(line[1:].split()) in removed else line[0].encode()
        for line in diff
    )
    text = "".join("\n" if line[0] == "@" else line[1:].replace("\n", "") + "\n" for line in diff)
    return [mark + key for mark, key in zip(marks, line_keys(text.encode()), strict=True)]


def _file_name(path: str) -> str:
    name = re.split(r"[/\\]", path)[-1]
    return normalize("NFC", name).casefold()
