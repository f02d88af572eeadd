"""Readers for the kinds of file that logs come in. None of them knows any one agent."""
