"""Answers one event from a host. This runs after every tool call, so it imports no more than `put` does."""
