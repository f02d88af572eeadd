"""The store over time: names, reading, log, diff, tags, verification, remotes and removal."""
