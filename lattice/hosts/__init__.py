"""How agents reach the store: the MCP server, hooks and the Pi extension."""
