"""Taking things out of history, and merging histories so that they stay out. See docs/retention.md.

`gc`, `forget`, `redact` and `reconcile` all work alike. They add entries to the removal list, pass
each snapshot through a `Sieve` made of that list, publish the new history, and `sweep` up the old.
"""
