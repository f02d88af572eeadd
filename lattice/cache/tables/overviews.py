"""The table of what `ls` says of each conversation, kept ready so that listing thousands costs little."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct, msgpack

from lattice.cache.failures import CacheDamaged
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.edits import Edits
from lattice.cache.tables.git_branches import GitBranches
from lattice.cache.tables.per_conversation import PerConversation, due_schema
from lattice.cache.tables.table import json_list
from lattice.cache.tables.totals import Totals
from lattice.cache.tables.versions import Versions
from lattice.system import clock


class ConversationInfo(Struct, frozen=True, kw_only=True, gc=False):
    """One row of `ls`.

    `events` and the times describe the newest version. `prompts` and edited `files` are counts. `session` is
    the agent's own id for it, `cwd` the folder that it began in, and `branch` the one that it ended on.
    `parent` is the conversation that started it as a subagent, which not every subagent's log names.
    """

    id: str
    agent: str
    title: str
    events: int
    sources: list[str]
    started: str | None
    updated: str | None
    versions: int
    parent: str | None
    is_subagent: bool
    session: str | None
    cwd: str | None
    branch: str | None
    hosts: list[str]
    prompts: int
    files: int


class Overviews(PerConversation):
    name = "overviews"
    # The rows lie in the order in which they are listed.
    schema = f"""
        CREATE TABLE overviews (
            conversation TEXT UNIQUE REFERENCES conversations ON DELETE CASCADE, end INTEGER, info BLOB,
            PRIMARY KEY (end DESC, conversation)
        ) WITHOUT ROWID;
        {due_schema(name)}
    """
    in_project = "conversation IN project_conversations"

    def add_rows(self, conversations: list[str]) -> None:
        for conversation in conversations:
            self._add(conversation)

    def _add(self, conversation: str) -> None:
        row = Conversations(self.db).get(conversation)
        slot = self.value("SELECT slot FROM versions WHERE conversation = ? AND age = 0", (conversation,))
        info = ConversationInfo(
            id=row.id,
            agent=row.agent,
            title=row.title,
            events=row.events,
            sources=msgspec.json.decode(row.sources),
            started=clock.iso_or_none(row.start),
            updated=clock.iso_or_none(row.end),
            versions=row.versions,
            parent=row.parent,
            is_subagent=Versions(self.db).is_subagent(slot),
            session=row.session,
            cwd=row.cwd,
            branch=GitBranches(self.db).last_of(slot),
            hosts=msgspec.json.decode(row.hosts),
            prompts=Totals(self.db).prompts_of(conversation),
            files=len(Edits(self.db).paths_of(conversation)),
        )
        self.db.execute(
            "INSERT INTO overviews VALUES (?, ?, ?)", (row.id, row.end or 0, msgpack.encode(info))
        )

    def newest_first(
        self, among: Iterable[str] | None = None, limit: int | None = None
    ) -> list[ConversationInfo]:
        """Returns the newest `limit` conversations: of all, or of those in `among`."""
        query = """
            SELECT info FROM overviews WHERE ?1 IS NULL OR conversation IN (SELECT value FROM json_each(?1))
            ORDER BY end DESC, conversation LIMIT ?2
        """
        parameters = (None if among is None else json_list(among), -1 if limit is None else min(limit, 2**62))
        decode = msgpack.Decoder(ConversationInfo).decode
        try:
            return [decode(info) for (info,) in self.db.execute(query, parameters)]
        except msgspec.DecodeError as error:
            raise CacheDamaged(f"An overview cannot be read: {error}.") from error
