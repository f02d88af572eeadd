"""Access to the kinds of file that logs come in: text, JSON, SQLite and folders. No agent is known here."""
