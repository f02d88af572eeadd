"""Conversations as people use them: ls, show, stats, export, resume and handoff."""
