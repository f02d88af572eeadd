"""Takes things out of history, and merges histories so that they stay out. See docs/retention.md.

History keeps everything reachable, so removing means rewriting. `gc`, `forget` and `redact` differ only in
which entries they add to the removal list. An *expiry* (`gc`) yields to tags, leases and receipts. An
*erasure* (`forget`, `redact`) yields to nothing. `removal.Removal` takes all three through these steps:

1. Choose the entries.
   `gc` asks `retention`, `forget` asks `cascade`, and `redact --record` asks `record_entries`.
   `quotations` finds the copies that have lost their ids, with `origins` and `wording`.
   `entries` has helpers to make entries and look them up.
2. Rewrite history.
   `rewriting` passes every snapshot through `filter`, which decides what is left of one conversation or
   observation. The filter asks `protection` what may not expire. It changes text through
   `conversation_redactor` (versions and chunks) and `history_redactor` (one record, artifact or label).
3. Publish.
   `reachability` checks that the new history is whole, and `publishing` moves all refs at once.
4. Delete the old bytes.
   `sweep` cleans the packs, the pending files, the logs and the cache. Before it deletes, `unreachable` takes
   back any snapshot that lost its ref without being removed.

`reconcile` is the merge behind `pull`. It runs steps 2 and 3 over two histories with both removal lists,
and `losses` tells the user what that would take from this machine.

Keeping erased text out of *new* content is the job of `lattice.commit.erasure`.
"""
