"""Checks that snapshots are what their names say: git's hashes, the layout, and every BLAKE3 digest."""
