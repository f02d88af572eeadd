"""Log formats, their detection and their discovery: bytes in, events out. See docs/agents.md."""
