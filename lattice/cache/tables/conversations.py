"""The table of conversations. The newest version describes each, and its counts cover all of its logs."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from lattice.cache.tables.table import Table, json_list
from objects_format.derived import Outline

if TYPE_CHECKING:
    from lattice.store.contents import StoredConversation


class ConversationRow(Struct, frozen=True):
    """`events` and `versions` are counts. `sources` and `hosts` are JSON lists of where it was read."""

    id: str
    agent: str
    title: str
    events: int
    start: int | None
    end: int | None
    versions: int
    parent: str | None
    sources: str
    hosts: str
    session: str | None
    cwd: str | None


class AgentTotals(Struct, frozen=True):
    agent: str
    conversations: int
    events: int


class Conversations(Table):
    name = "conversations"
    schema = """
        CREATE TABLE conversations (
            id TEXT PRIMARY KEY, agent TEXT, title TEXT, events INTEGER, start INTEGER, end INTEGER,
            versions INTEGER, parent TEXT, sources TEXT, hosts TEXT, session TEXT, cwd TEXT
        ) WITHOUT ROWID;
    """
    in_project = "id IN project_conversations"

    def add(self, conversation: "StoredConversation") -> None:
        node, newest = conversation.node, conversation.newest
        outline = Outline(
            0, [chunk for version in conversation.recordings for chunk in version.outline.chunks]
        )
        paths = sorted({source.path for source in node.sources if source.path})
        row = ConversationRow(
            id=conversation.id,
            agent=node.agent,
            title=newest.title,
            events=outline.events,
            start=outline.start,
            end=outline.end,
            versions=len(node.versions),
            parent=node.parent,
            sources=msgspec.json.encode(paths).decode(),
            hosts=msgspec.json.encode(sorted({source.host for source in node.sources})).decode(),
            session=node.session,
            cwd=newest.manifest.cwd,
        )
        self.insert([row])

    def remove(self, conversation: str) -> None:
        self.db.execute("DELETE FROM conversations WHERE id = ?", (conversation,))

    def newest_first(self) -> list[ConversationRow]:
        return self.select(ConversationRow, "FROM conversations ORDER BY end DESC, id")

    def get(self, conversation: str) -> ConversationRow:
        return self.select(ConversationRow, "FROM conversations WHERE id = ?", (conversation,))[0]

    def children(self, conversation: str) -> list[ConversationRow]:
        """Returns the subagents that a conversation started, earliest first."""
        clauses = "FROM conversations WHERE parent = ? ORDER BY start, id"
        return self.select(ConversationRow, clauses, (conversation,))

    def with_session_beginning(self, prefix: str) -> list[ConversationRow]:
        """Returns the conversations whose agent's id begins with `prefix`, in any letter case."""
        clauses = "FROM conversations WHERE substr(session, 1, length(?1)) = ?1 COLLATE NOCASE"
        return self.select(ConversationRow, clauses, (prefix,))

    def sources_with(self, text: str) -> list[tuple[str, str]]:
        """Returns each source path that has `text` in it, after its conversation."""
        query = "SELECT c.id, value FROM conversations c, json_each(c.sources) WHERE instr(value, ?)"
        return self.db.execute(query, (text,)).fetchall()

    def titles(self, conversations: Iterable[str]) -> dict[str, str]:
        query = "SELECT id, title FROM conversations WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self.db.execute(query, (json_list(conversations),)))

    def totals_by_agent(self) -> list[AgentTotals]:
        clauses = "FROM conversations GROUP BY agent"
        return self.select(AgentTotals, clauses, conversations="count(*)", events="sum(events)")

    def subagents_of(self, parents: Iterable[str]) -> list[str]:
        """Returns the conversations that any of these started."""
        query = "SELECT id FROM conversations WHERE parent IN (SELECT value FROM json_each(?))"
        return self.column(query, (json_list(parents),))
