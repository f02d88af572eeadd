"""The repository: objects, refs, snapshots, locks, the pending journal and the settings."""
