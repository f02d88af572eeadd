"""`Adapter`: the part of an `Agent` that parses records."""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from lattice.sources import limits
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Parsed
from lattice.sources.values import Fields, Malformed
from objects_format.framing import Record

if TYPE_CHECKING:
    from lattice.sources.details import RecordDetails

EACH = "*"


class LogMetadata(Struct, frozen=True, kw_only=True):
    """What a log says about itself. The fields are those of `Log`.

    With no `identity`, the reader makes one from the file's name and the log's records.
    """

    identity: tuple[str, ...] = ()
    title: str | None = None
    cwd: str | None = None
    session: str | None = None
    parent: tuple[str, ...] | None = None
    forked_from: str | None = None
    project_hash: str | None = None
    warning: str | None = None


class Layout(Struct, frozen=True):
    """Where a JSON document keeps its messages: a path of keys, with `EACH` for every member.

    `extras` are top-level members that are messages too, if they are objects. `refusal` is why a
    document that is this format's cannot be read.
    """

    messages: tuple[str, ...]
    metadata: LogMetadata
    extras: tuple[str, ...] = ()
    refusal: str | None = None
    more_lists: tuple[str, ...] = ()
    """Other top-level members that list messages. They have no part in the conversation's id."""
    hints: Mapping[str, str] = {}
    """The `Piece.hint` of each message that needs one, by its JSON Pointer."""


class Adapter(Struct, frozen=True):
    """An agent's format: how to read one record, and how to recognise its logs. It does no I/O."""

    parse: Callable[[Record], Parsed]
    """Returns the events of one record, from that record alone. It may raise `Malformed`."""
    claims: Callable[[Fields], bool] = lambda record: False
    """Says whether a JSONL line is in this format. The first line that any agent claims decides."""
    describe: Callable[[str, Iterable[Fields]], LogMetadata] = lambda name, first_lines: LogMetadata()
    """Reads a JSONL log's metadata from its name, less the extension, and its first lines (reiterable)."""
    layout: Callable[[Fields], Layout | None] = lambda document: None
    """Says where a decoded JSON document keeps its messages, or None if it is not in this format."""
    injected: InjectedText | None = None
    """What this agent puts into the user's messages, beyond `injected.COMMON`. It never affects an id."""
    details: "Callable[[Record], RecordDetails] | None" = None
    """Returns a record's edits, token usage, folder and git branch."""
    bookkeeping: frozenset[str] = frozenset()
    """The types of record that are known to give no events, though they may hold text. See `unread`."""

    def read_record(self, record: Record) -> Parsed:
        """Returns a record's events, or the reason why it has none. It never raises."""
        parsed = self.parse_safely(record)
        if parsed.error:
            from lattice.sources.glued import parse_glued

            parsed = parse_glued(record, parsed, self.parse_safely)
        if self.injected is None:
            return parsed
        return replace(parsed, events=self.injected.split_events(parsed.events))

    def read_details(self, record: Record) -> "RecordDetails":
        """Returns a record's details, which are empty if it has none or is malformed. It never raises."""
        from lattice.sources.details import RecordDetails

        if self.details is None or len(record.data) > limits.RECORD_BYTES:
            return RecordDetails()
        try:
            return self.details(record)
        except Malformed:
            return RecordDetails()

    def parse_safely(self, record: Record) -> Parsed:
        """Calls `parse`, and reports a malformed or oversized record in the result instead of raising."""
        if len(record.data) > limits.RECORD_BYTES:
            return Parsed(error=limits.too_large("the record", limits.RECORD_BYTES))
        try:
            return self.parse(record)
        except Malformed as error:
            return Parsed(error=str(error))


def identity_of(session: str | None) -> tuple[str, ...]:
    """Returns the identity of a log that has this session id, or an empty one if it has none."""
    return (session,) if session else ()


def details_in(module: str) -> "Callable[[Record], RecordDetails]":
    """Returns the function `details` of a module that is imported on first use, as an import needs none."""
    return lambda record: import_module(module).details(record)
