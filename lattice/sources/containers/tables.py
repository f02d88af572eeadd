"""Reads chosen columns of a table whose columns differ between an agent's versions."""

from collections.abc import Iterable

from lattice.sources.containers.database import Database, text
from lattice.sources.values import Fields


def select(database: Database, table: str, columns: Iterable[str], **equal: object) -> list[Fields]:
    """Returns the rows that match `equal`, in the order of their insertion, with those columns that exist."""
    existing = database.columns(table)
    names = [name for name in columns if name in existing]
    condition = " AND ".join(f"{name} = :{name}" for name in equal) or "1"
    query = f"SELECT {', '.join(names)} FROM {table} WHERE {condition} ORDER BY rowid"
    return [
        {
            name: text(value) if isinstance(value, bytes) else value
            for name, value in zip(names, row, strict=True)
        }
        for row in database.connection.execute(query, equal)
    ]
