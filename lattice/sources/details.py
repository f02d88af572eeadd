"""The types of the optional parts of an agent: `Adapter.details` and `Agent.resume`.

Importing and searching need none of this, so they never load this module.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct


class Edit(Struct, frozen=True, kw_only=True):
    """The lines that a tool call asked to write to one file. `path` is spelled as in the log.

    The edit counts once its `call` appears in some record's `succeeded_calls`.
    """

    call: str
    path: str
    lines: Sequence[str]


class TokenUsage(Struct, frozen=True, kw_only=True):
    """The tokens of one reply, as four counts that do not overlap.

    Logs repeat a reply's usage, so count each `reply` id once. With `is_running_total`, the counts
    cover the whole conversation so far.
    """

    reply: str | None = None
    model: str | None = None
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    is_running_total: bool = False


class Title(Struct, frozen=True):
    """A name for the conversation. A person's outranks the agent's."""

    text: str
    given_by: Literal["person", "agent"]


class RecordDetails(Struct, frozen=True, kw_only=True):
    """What one record tells beyond its events. `id` and `parent_id` place it in the log's tree of turns."""

    id: str | None = None
    parent_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    title: Title | None = None
    usage: TokenUsage | None = None
    edits: Sequence[Edit] = ()
    succeeded_calls: Sequence[str] = ()


class ResumeRequest(Struct, frozen=True, kw_only=True):
    """A session to continue in the folder `cwd`. `file_name` is the name that its log had."""

    session: str
    file_name: str
    cwd: Path


class ResumePlan(Struct, frozen=True, kw_only=True):
    """Where the agent looks for the log on this machine, and the command that continues it."""

    log_path: Path
    command: Sequence[str]
