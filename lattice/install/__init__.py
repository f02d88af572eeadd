"""`install` and `uninstall`: edits to other programs' settings that keep the user's own."""

HOSTS = {"claude": "Claude Code", "codex": "Codex", "pi": "Pi"}
