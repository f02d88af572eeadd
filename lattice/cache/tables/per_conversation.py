"""What the lazy tables that have one row for each conversation have in common."""

from lattice.cache.tables.table import Table


class PerConversation(Table):
    """A table with the column `conversation`. A row leaves whenever its conversation changes."""

    is_lazy = True

    def is_stale(self) -> bool:
        query = f"SELECT count(*) > (SELECT count(*) FROM main.{self.name}) FROM main.conversations"
        return bool(self.value(query))

    def missing(self) -> list[str]:
        """Returns the conversations that have no row."""
        return self.column(
            f"SELECT id FROM conversations WHERE id NOT IN (SELECT conversation FROM {self.name})"
        )
