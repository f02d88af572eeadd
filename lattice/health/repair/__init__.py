"""`repair`: mends what `verify` and `doctor` find, and deletes nothing. See docs/repair.md."""
