"""`show --stat`: what a conversation did."""

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.edits import Edits
from lattice.cache.tables.overviews import ConversationInfo, Overviews
from lattice.cache.tables.totals import Totals
from lattice.history.names import resolve_conversation
from lattice.sources.commits import commits_made
from lattice.sources.registry import parser


class EditedFile(Struct, frozen=True):
    """A file, and the number of tool calls that changed it."""

    path: str
    edits: int


class Usage(Struct, frozen=True):
    """Four counts of tokens that do not overlap."""

    input_tokens: int
    output_tokens: int
    cache_write_tokens: int
    cache_read_tokens: int


class Activity(Struct, frozen=True, kw_only=True):
    """`commits` are hashes, as the log gave them, and `subagents` ids, earliest first.

    `usage` is what `stats` counts for the conversation itself, and `subagent_usage` for its subagents.
    """

    id: str
    conversation: ConversationInfo
    models: list[str]
    files: list[EditedFile]
    commits: list[str]
    subagents: list[str]
    subagent_titles: list[str]
    usage: Usage
    subagent_usage: Usage


def activity(cache: Cache, conversation: str) -> Activity:
    named = resolve_conversation(cache, conversation)
    name = named.conversation.id
    subagents = cache.table(Conversations).children(name)
    (info,) = cache.table(Overviews).newest_first([name])
    (by_model,) = cache.table(Totals).add_up(["model"], [name])
    parse = parser(named.conversation.node.agent)
    records = (record for version in named.recordings for record in version.records())
    return Activity(
        id=name,
        conversation=info,
        models=[row.key for row in by_model if row.key],
        files=_edited_files(cache, name),
        commits=commits_made(event for record in records for event in parse(record).events),
        subagents=[subagent.id for subagent in subagents],
        subagent_titles=[subagent.title for subagent in subagents],
        usage=_usage(cache, [name]),
        subagent_usage=_usage(cache, [subagent.id for subagent in subagents]),
    )


def _usage(cache: Cache, conversations: list[str]) -> Usage:
    ((row,),) = cache.table(Totals).add_up([None], conversations)
    return Usage(row.input_tokens, row.output_tokens, row.cache_write_tokens, row.cache_read_tokens)


def _edited_files(cache: Cache, conversation: str) -> list[EditedFile]:
    clauses = (
        "FROM versions v JOIN edits e USING (slot) WHERE v.conversation = ? GROUP BY e.path ORDER BY e.path"
    )
    columns = {"path": "e.path", "edits": "count(DISTINCT e.call)"}
    return cache.table(Edits).select(EditedFile, clauses, (conversation,), **columns)
