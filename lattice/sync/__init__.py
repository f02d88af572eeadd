"""Moving a store between machines through a git remote. See docs/sync.md."""
