"""The table of versions. Each has a small number, its slot, by which other tables refer to it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import asdict

from lattice.cache.tables.table import Table, json_list
from lattice.store.versions import Version

if TYPE_CHECKING:
    from lattice.store.contents import StoredConversation


class VersionRow(Struct, frozen=True):
    """`age` is 0 for a conversation's newest version. Citations name `path`, `pointer` and `line`."""

    conversation: str
    version: str
    age: int
    agent: str
    path: str
    pointer: str
    line: int
    session: str | None
    parent: str | None
    cwd: str | None
    is_subagent: bool


class Versions(Table):
    name = "versions"
    schema = """
        CREATE TABLE versions (
            slot INTEGER PRIMARY KEY, conversation TEXT, version TEXT, age INTEGER, agent TEXT,
            path TEXT, pointer TEXT, line INTEGER, session TEXT, parent TEXT, cwd TEXT, is_subagent INTEGER
        );
        CREATE INDEX versions_by_session ON versions (session);
        CREATE INDEX versions_by_conversation ON versions (conversation);
    """
    in_project = "conversation IN project_conversations"

    def slots(self, conversation: str) -> dict[str, int]:
        """Returns the slot of each of a conversation's versions, by the version's id."""
        query = "SELECT version, slot FROM versions WHERE conversation = ?"
        return dict(self.db.execute(query, (conversation,)))

    def is_subagent(self, slot: int) -> bool:
        return bool(self.value("SELECT is_subagent FROM versions WHERE slot = ?", (slot,)))

    def put(self, slot: int | None, conversation: "StoredConversation", version: Version, age: int) -> int:
        """Stores a version in `slot`, or in a new slot if that is None, and returns the slot."""
        source, node = conversation.cited_location(version), conversation.node
        row = VersionRow(
            conversation=conversation.id,
            version=version.id,
            age=age,
            agent=node.agent,
            path=source.path,
            pointer=source.pointer,
            line=source.line,
            session=node.session,
            parent=node.parent,
            cwd=version.manifest.cwd,
            is_subagent=conversation.is_subagent,
        )
        if slot is None:
            self.insert([row])
            return int(self.value("SELECT last_insert_rowid()"))
        # REPLACE would delete the row first, and with it the chunks that the slot is to keep.
        assignments = ", ".join(f"{field} = :{field}" for field in VersionRow.__struct_fields__)
        self.db.execute(
            f"UPDATE versions SET {assignments} WHERE slot = :slot", {"slot": slot, **asdict(row)}
        )
        return slot

    def remove(self, slot: int) -> None:
        self.db.execute("DELETE FROM versions WHERE slot = ?", (slot,))

    def folders(self) -> list[str]:
        """Returns the working folders that conversations' newest versions name."""
        return self.column("SELECT DISTINCT cwd FROM versions WHERE age = 0 AND cwd != ''")

    def started_in(self, folders: Iterable[str]) -> list[str]:
        """Returns the conversations whose newest version names one of these working folders."""
        query = "SELECT conversation FROM versions WHERE age = 0 AND cwd IN (SELECT value FROM json_each(?))"
        return self.column(query, (json_list(folders),))

    def without_folder(self) -> list[VersionRow]:
        """Returns the newest version of each conversation that names no working folder."""
        return self.select(VersionRow, "FROM versions WHERE age = 0 AND ifnull(cwd, '') = ''")
