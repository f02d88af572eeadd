"""The doors for agents: the MCP server, hooks and the Pi extension."""
