"""What an adapter makes of a source: logs to store, and events to search."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from objects_format.derived import Kind, Role
from objects_format.framing import Piece


class Event(Struct, frozen=True):
    """One thing said or seen. Every string in it can be encoded as UTF-8.

    Events with the same role and text are one search result. `echo` marks a copy that a log may or
    may not repeat properly elsewhere, such as a queued prompt; it is cited only for want of another.
    `call` joins a tool result to its call, which lends it `tool`.

    A title is never made from a shell command that the person ran (`is_command`). It can be made from
    what another agent asked of this one (`is_task`).
    """

    role: Role
    kind: Kind
    text: str
    time: int | None = None
    tool: str | None = None
    call: str | None = None
    name: str | None = None
    fact_key: str | None = None
    entities: Sequence[str] = ()
    echo: bool = False
    is_command: bool = False
    is_task: bool = False


class TreePlace(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A record's place in the tree of turns, from which `branches` finds the turns that were undone."""

    id: str | None = None
    parent_id: str | None = None
    starts_turn: bool = False
    """Whether a fork at this record means that the person went back, as it does at any prompt.

    Set it on every message of a format whose tree forks for no other reason.
    """
    current_id: str | None = None
    """The record at which the conversation stands, for a format that says so. Otherwise the last does."""
    rewinds_to: str | None = None
    """Withdraws the record with this id, and all since."""
    rewinds_turns: int = 0
    """Withdraws this many of the latest turns."""
    never_forks: bool = False
    """Whether later records name this one as their parent though they follow on from where the log stood."""
    keeps_turns: int | None = None
    """Withdraws all but this many of the first turns."""
    turn_count: int | None = None
    """How many turns begin in this record, for a format in which a prompt does not tell."""
    is_withdrawn: bool = False
    """Whether the log says outright that this record was undone."""


class Parsed(Struct, frozen=True):
    """What one record holds. `error` says why it is malformed; it is stored all the same."""

    events: Sequence[Event] = ()
    title: str | None = None
    error: str | None = None
    is_title_by_person: bool = False
    """Whether a person chose `title`, which then outranks any that the agent made up."""
    title_of: str | None = None
    """The `TreePlace.id` of the record that `title` sums up, where that may lie in another log."""
    place: TreePlace | None = None
    is_subagent: bool | None = None
    """On a log's first record: whether another agent writes its prompts. If None, `Log.parent` decides."""


class ReadProblem(Struct, frozen=True):
    """Something in a source that could not be read, or with `warning` something the user should know."""

    reason: str
    line: int | None = None
    warning: bool = False


OVERWRITTEN = ReadProblem("was overwritten while it was being read; add it again once it is still")
"""Comes after a file's logs, and withdraws them: they may hold parts of two texts."""


class Skipped(Struct, frozen=True):
    """A file that is not damaged but holds no conversation, or with `companion` is read with another.

    `is_log` marks a file that is worth a warning: an agent's log that has only bookkeeping so far, or
    a file that might have been one but for a limit.
    """

    reason: str
    companion: bool = False
    is_log: bool = False


class Log(Struct, frozen=True, kw_only=True):
    """One conversation as found in a source, in UTF-8 and without a BOM.

    Its body is either `lines` (JSONL, endings kept) or `pieces`. A body may be lazy: read it before
    asking the source for its next log. `sidecars` are files that belong with it but are not exported.

    `identity`, with `agent`, makes the conversation's id, and `parent` is the identity of the
    conversation that started this one as a subagent. `session` is the id that the agent gives its
    hooks. `pointer` and `line` place the log within a file of many conversations, and `member` names
    that file within a ZIP archive. `project_hash` is the SHA-256 of a `cwd` that the log does not give.
    """

    agent: str
    identity: tuple[bytes | str, ...]
    lines: Iterable[bytes] | None = None
    pieces: Iterable[Piece] = ()
    sidecars: Iterable[Piece] = ()
    encoding: str = "utf-8"
    bom: bool = False
    title: str | None = None
    cwd: str | None = None
    session: str | None = None
    parent: tuple[bytes | str, ...] | None = None
    forked_from: str | None = None
    """The `session` whose history this log begins with."""
    pointer: str = ""
    line: int = 0
    member: str | None = None
    project_hash: str | None = None
    former: tuple[str, tuple[bytes | str, ...]] | None = None
    """The agent and the identity that release 1.0.0 gives a later agent's log. The reader fills it in."""


Found = Log | ReadProblem | Skipped
