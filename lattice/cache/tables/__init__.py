"""The catalog's tables. Each module holds one table's schema, rows, upkeep and queries."""
