"""Connects lattice to agents: the MCP server, hooks, the Pi extension, and their installers."""
