"""`show --stat`: what a conversation did."""

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.edits import Edits
from lattice.cache.tables.totals import Totals
from lattice.history.names import resolve_conversation
from lattice.sessions.listing import ConversationInfo, describe
from lattice.sessions.stats import Usage, usage_of
from lattice.sources.commits import commits_made
from lattice.sources.registry import parser


class EditedFile(Struct, frozen=True):
    """A file, and the number of tool calls that changed it."""

    path: str
    edits: int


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
    totals, conversations = cache.table(Totals), cache.table(Conversations)
    subagents = conversations.children(name)
    parse = parser(named.conversation.node.agent)
    records = (record for version in named.recordings for record in version.records())
    return Activity(
        id=name,
        conversation=describe(conversations.get(name), totals.overviews()),
        models=[str(model) for model, _ in totals.by("model", name).get(name, ()) if model],
        files=_edited_files(cache, name),
        commits=commits_made(event for record in records for event in parse(record).events),
        subagents=[subagent.id for subagent in subagents],
        subagent_titles=[subagent.title for subagent in subagents],
        usage=usage_of(cache, [name]),
        subagent_usage=usage_of(cache, [subagent.id for subagent in subagents]),
    )


def _edited_files(cache: Cache, conversation: str) -> list[EditedFile]:
    clauses = (
        "FROM versions v JOIN edits e USING (slot) WHERE v.conversation = ? GROUP BY e.path ORDER BY e.path"
    )
    columns = {"path": "e.path", "edits": "count(DISTINCT e.call)"}
    return cache.table(Edits).select(EditedFile, clauses, (conversation,), **columns)
