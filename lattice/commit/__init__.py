"""Makes new snapshots: edits their content, and derives `index/` and `summary/` from it."""
