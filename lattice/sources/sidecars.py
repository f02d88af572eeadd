"""Which other files belong with a log. This runs for every file of every `add`, so it works on strings."""

import os

TOOL_RESULTS = "tool-results"

_SEP = os.sep


def sidecars(path: str) -> list[str]:
    """The files and folders, existing or not, whose size and mtime also say whether `path` has changed."""
    folder, _, name = path.rpartition(_SEP)
    if name.endswith(".jsonl"):
        if name.startswith(("rollout-", "session-")):
            return []
        if name.startswith("agent-"):
            return [f"{path[:-6]}.meta.json"]
        if name == "messages.jsonl":
            return [f"{folder}{_SEP}session.json"]
        return [f"{path[:-6]}.json" if folder.endswith(f"{_SEP}cli") else f"{path[:-6]}{_SEP}{TOOL_RESULTS}"]
    if name.endswith((".db", ".vscdb", ".sqlite", ".sqlite3")):
        return [f"{path}-wal"]
    if name.endswith(".zst"):
        return [path[:-4]]
    if name.startswith("ses_"):
        storage, _, place = folder.rpartition(_SEP)[0].rpartition(_SEP)
        return _opencode_files(storage, name.removesuffix(".json")) if place == "session" else []
    return []


def session_log(path: str) -> str | None:
    """The log of the session whose folder holds `path`, if that is a subagent's log or a tool result."""
    for folder in ("subagents", TOOL_RESULTS):
        session, found, _ = path.rpartition(f"{_SEP}{folder}{_SEP}")
        if found:
            return f"{session}.jsonl"
    return None


def _opencode_files(storage: str, session: str) -> list[str]:
    """Each file counts, since one that is rewritten in place leaves its folder's mtime as it was."""
    messages = _with_entries(_SEP.join((storage, "message", session)))
    names = [message.rpartition(_SEP)[2].removesuffix(".json") for message in messages[1:]]
    return messages + [part for name in names for part in _with_entries(_SEP.join((storage, "part", name)))]


def _with_entries(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [folder, *sorted(entry.path for entry in entries)]
    except OSError:
        return [folder]
