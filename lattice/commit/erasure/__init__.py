"""Keeps out what `forget` and `redact` erased, wherever it turns up again. See docs/retention.md.

`put`, `add` and the rewriting of history all go through this package, so they store the same bytes.

- `erasures` answers questions about the removal list. Start there.
- `outputs` checks a tool result before it is archived, and `streams` one that is too large for memory.
- `logs` cleans a conversation's log, record by record.
- `copies` finds erased text in lattice's own replies, and `blanking` empties a record. Both edit JSON in
  place through `json_bytes`.
"""
