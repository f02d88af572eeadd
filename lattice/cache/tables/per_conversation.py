"""What the lazy tables that have one row for each conversation have in common."""

from collections.abc import Mapping

from lattice.cache.tables.table import Table
from lattice.store.contents import StoredConversation


def due_schema(table: str) -> str:
    """Returns the statements that keep a list of the conversations that `table` is due to add."""
    return f"""
        CREATE TABLE {table}_due (conversation TEXT PRIMARY KEY) WITHOUT ROWID;
        CREATE TRIGGER {table}_deleted AFTER DELETE ON {table} BEGIN
            INSERT INTO {table}_due VALUES (old.conversation) ON CONFLICT DO NOTHING;
        END;
    """


class PerConversation(Table):
    """A table whose `conversation` refers to `conversations`, and whose schema ends with `due_schema`."""

    is_lazy = True

    def add_conversation(self, conversation: StoredConversation, slots: Mapping[str, int]) -> None:
        self.db.execute(f"INSERT OR IGNORE INTO {self.name}_due VALUES (?)", (conversation.id,))

    def is_stale(self) -> bool:
        return self.value(f"SELECT 1 FROM {self.name}_due") is not None

    def finish(self) -> None:
        self.add_rows(self.column(f"SELECT id FROM conversations WHERE id IN {self.name}_due"))
        self.db.execute(f"DELETE FROM {self.name}_due")

    def add_rows(self, conversations: list[str]) -> None:
        raise NotImplementedError
