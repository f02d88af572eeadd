"""The nodes under `index/` and `summary/`: pure functions of the content and of the deriving code."""

from typing import Literal

from msgspec import Struct

DERIVER = 3
"""The version of the deriving code. Raise it whenever the same content would give other nodes."""

ID_DIGITS = 16
"""How many digits of a record's id the index keeps. The rest would not compress, and can be recomputed."""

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
    """Where a record lies in its chunk, and its events.

    `id` is the start of the record's id. `line`, `start` and `end` count from 0 within the chunk.
    """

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
    """The index of one chunk: its records, its episodes, and four candidates for a title.

    `name` is the last title that a person gave, and `title` the last that the agent made up. `opening` is
    the first request. Without one, `fallback` is the first reply. `is_subagent` is what the first record
    says, if anything, on whether the log's prompts come from another agent.
    """

    records: list[IndexedRecord]
    episodes: list[Summary] = []
    title: str | None = None
    opening: str | None = None
    fallback: str | None = None
    name: str | None = None
    is_subagent: bool | None = None


class ChunkOutline(Struct, frozen=True, omit_defaults=True):
    """A chunk's number of events, their time span, and the titles from its `ChunkIndex`."""

    events: int = 0
    start: int | None = None
    end: int | None = None
    title: str | None = None
    opening: str | None = None
    fallback: str | None = None
    name: str | None = None
    is_subagent: bool | None = None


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
        """Returns a person's name for it, else the agent's, else the first request.

        `declared` is the manifest's title, which yields to those in the records.
        """
        candidates = [chunk.name for chunk in reversed(self.chunks)]
        candidates += [chunk.title for chunk in reversed(self.chunks)]
        candidates.append(declared)
        candidates += [chunk.opening for chunk in self.chunks]
        candidates += [chunk.fallback for chunk in self.chunks]
        return next((title for title in candidates if title), "")
