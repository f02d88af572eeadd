"""Connects lattice to agents: the MCP server, hooks, the Pi extension, and their installers."""

HOSTS = {"claude": "Claude Code", "codex": "Codex", "pi": "Pi"}
