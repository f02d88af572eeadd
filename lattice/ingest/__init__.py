"""Imports logs: read, redact, chunk, index, commit."""
