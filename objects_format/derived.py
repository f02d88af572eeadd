"""The nodes under `index/` and `summary/`: pure functions of the content and of the deriving code."""

from typing import Literal

from msgspec import Struct

DERIVER = 2
"""The version of the deriving code. Raise it whenever the same content would give other nodes."""

ID_DIGITS = 16
"""So much of a record's id is kept here. Its bytes give the rest, which would not compress."""

Role = Literal["user", "assistant", "tool", "system"]
Kind = Literal["message", "thinking", "tool_call", "tool_result"]


class IndexedEvent(Struct, frozen=True, omit_defaults=True):
    """An event without its text. `own` marks lattice's own replies; `receipts` are observation ids."""

    role: Role
    kind: Kind
    time: int | None = None
    tool: str | None = None
    call: str | None = None
    fact_key: str | None = None
    echo: bool = False
    own: bool = False
    receipts: list[str] = []


class IndexedRecord(Struct, frozen=True, array_like=True):
    """`id` is the start of the record's id. `line`, `start` and `end` count from 0 within the chunk."""

    id: str
    line: int | None
    start: int
    end: int
    events: list[IndexedEvent]


class Summary(Struct, frozen=True, omit_defaults=True):
    """A node of the summary tree. An episode also names its conversation and its first record."""

    events: int
    episodes: int = 1
    start: int | None = None
    end: int | None = None
    terms: dict[str, int] = {}
    entities: list[str] = []
    lines: list[str] = []
    conversation: str | None = None
    record: str | None = None


class ChunkIndex(Struct, frozen=True, omit_defaults=True):
    """What one chunk holds. `title` is the last one it declares; `opening` the first thing a user typed."""

    records: list[IndexedRecord]
    episodes: list[Summary] = []
    title: str | None = None
    opening: str | None = None
    fallback: str | None = None


class ChunkOutline(Struct, frozen=True, omit_defaults=True):
    events: int = 0
    start: int | None = None
    end: int | None = None
    title: str | None = None
    opening: str | None = None
    fallback: str | None = None


class Outline(Struct, frozen=True):
    """One version at a glance, a row for each chunk. `deriver` is the version of the deriving code."""

    deriver: int
    chunks: list[ChunkOutline]

    @property
    def events(self) -> int:
        return sum(chunk.events for chunk in self.chunks)

    @property
    def start(self) -> int | None:
        return min((chunk.start for chunk in self.chunks if chunk.start is not None), default=None)

    @property
    def end(self) -> int | None:
        return max((chunk.end for chunk in self.chunks if chunk.end is not None), default=None)

    def title(self, declared: str | None) -> str:
        """The last title in the records, else the one `declared` beside them, else the opening words."""
        titles = [*(c.title for c in reversed(self.chunks)), declared, *(c.opening for c in self.chunks)]
        return next(filter(None, [*titles, *(c.fallback for c in self.chunks)]), "")
