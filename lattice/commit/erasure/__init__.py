"""Keeps out what `forget` and `redact` erased, wherever it turns up again. See docs/retention.md.

`put`, `add` and the rewriting of history all go through this package, so they store the same bytes.
"""
