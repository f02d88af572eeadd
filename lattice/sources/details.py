"""The types of `Adapter.details`: what a record tells beyond its events.

Importing and searching need none of this, so they never load this module.
"""

from collections.abc import Iterable, Sequence

from msgspec import Struct


class Edit(Struct, frozen=True, kw_only=True):
    """What a tool call asked to change in one file. The functions in `edits` build these.

    The edit counts once its `call` appears in some record's `succeeded_calls`.
    """

    call: str
    path: str
    """Spelled as in the log. If it is relative, `edits.join_path` places it in the log's latest `cwd`.

    Its last part is `*` if a command replaced text in files that it found only as it ran.
    """
    lines: Sequence[str]
    """The lines that the call added, without those that it only repeated."""
    diff: Sequence[str] = ()
    """The change, to show. Each line starts with "+", "-" or a space, and "@@" stands between hunks."""
    is_whole_file: bool = False
    """Whether the call may have overwritten a file, so that `lines` may only repeat what was there."""


def is_unique_call(call: str) -> bool:
    """Whether a call's id is long enough to have been drawn at random. One such as `call_0` may recur."""
    return len(call) >= 16 and not call.startswith("functions.")


class TokenUsage(Struct, frozen=True, kw_only=True):
    """The tokens of one reply, as four counts that do not overlap.

    Logs repeat a reply's usage as it grows, so count each `reply` id once, at its largest. With
    `is_running_total`, the counts cover the whole conversation so far.
    """

    reply: str | None = None
    model: str | None = None
    """If None, the latest `RecordDetails.model` before it."""
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    is_running_total: bool = False
    is_reply_local: bool = False
    """Whether `reply` is unique only within a conversation and its forks (see `forked_from`)."""


def running_total(model: str | None, counts: Iterable[object]) -> TokenUsage | None:
    """Returns a conversation's usage so far, or None if it has none.

    `counts` are a log's prompt tokens, which include the cached ones, then its output, cache reads and
    cache writes.
    """
    prompt, output, cache_read, cache_write = map(token_count, counts)
    if not prompt and not output:
        return None
    return TokenUsage(
        model=model,
        input=max(0, prompt - cache_read - cache_write),
        output=output,
        cache_read=cache_read,
        cache_write=cache_write,
        is_running_total=True,
    )


def token_count(value: object) -> int:
    """Returns a number of tokens from a log, or 0 for anything that cannot be one."""
    return value if type(value) is int and 0 < value < 2**40 else 0


class RecordDetails(Struct, frozen=True, kw_only=True):
    """What one record tells beyond its events."""

    cwd: str | None = None
    git_branch: str | None = None
    model: str | None = None
    forked_from: str | None = None
    """The agent's id of the session whose history this log copies."""
    usage: TokenUsage | None = None

    edits: Sequence[Edit] = ()
    corrected_edits: Sequence[Edit] = ()
    """What a result says really changed, as when a file was overwritten. They replace its call's `edits`."""
    succeeded_calls: Sequence[str] = ()
    """The calls whose edits were made. A command that wrote a file and failed later is in both lists."""
    creating_calls: Sequence[str] = ()
    """The calls whose result says that the file is new, so that all its lines are."""
    failed_calls: Sequence[str] = ()
    """The calls whose result is an error."""
