"""What the lazy tables that have one row for each conversation have in common."""

from lattice.cache.tables.table import Table


def due_schema(table: str) -> str:
    """Returns the statements that keep a list of the conversations that `table` is due to add."""
    return f"""
        CREATE TABLE {table}_due (conversation TEXT PRIMARY KEY) WITHOUT ROWID;
        INSERT INTO {table}_due SELECT id FROM conversations;
        CREATE TRIGGER {table}_wanted AFTER INSERT ON conversations BEGIN
            INSERT INTO {table}_due VALUES (new.id) ON CONFLICT DO NOTHING;
        END;
        CREATE TRIGGER {table}_deleted AFTER DELETE ON {table} BEGIN
            INSERT INTO {table}_due VALUES (old.conversation) ON CONFLICT DO NOTHING;
        END;
    """


class PerConversation(Table):
    """A table whose `conversation` refers to `conversations`, and whose schema ends with `due_schema`."""

    is_lazy = True

    def is_stale(self) -> bool:
        return self.value(f"SELECT 1 FROM {self.name}_due") is not None

    def finish(self) -> None:
        self.add_rows(self.column(f"SELECT id FROM conversations WHERE id IN {self.name}_due"))
        self.db.execute(f"DELETE FROM {self.name}_due")

    def add_rows(self, conversations: list[str]) -> None:
        raise NotImplementedError
