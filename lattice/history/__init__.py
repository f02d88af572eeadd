"""The store over time: names, the graph of snapshots, `log`, `diff` and tags."""
