"""Checks that snapshots are what their names say: git's hashes, the layout, and every BLAKE3 digest.

Start at `verify`, which runs each check and gathers the `problems`. Nothing here repairs anything.

- `snapshots` checks one snapshot, also for `pull`. It descends through `fanout_trees` to `conversations`,
  and all three read through `objects`, which trusts nothing.
- `derived` makes the index and the summary tree again, and compares them with the stored ones.
- `sources` compares the agents' own logs with what was stored from them.
- `writers` keeps a removal that runs meanwhile from being reported as damage.
"""
