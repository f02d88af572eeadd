"""Short logs of Claude Code, Codex, Pi and Gemini CLI, written a turn at a time."""

from tests.sources.samples import CWD, SESSION, WHEN, claude, codex, jsonl, text


def claude_turn(role, content, name, parent=None, **members):
    return claude(role, content, uuid=name, parentUuid=parent, **members)


def codex_says(role, *texts):
    return codex({"type": "message", "role": role, "content": [text(words, "input_text") for words in texts]})


def rollout(home, *records, thread=SESSION, **header):
    """Writes a log into Codex's own folder."""
    path = home / ".codex/sessions/2026/08/20" / f"rollout-2026-08-20T10-00-00-{thread}.jsonl"
    meta = {"id": thread, "cwd": str(home / "project"), "source": "cli"} | header
    return write(path, codex(meta, "session_meta"), *records)


PI_HEADER = {"type": "session", "version": 3, "id": SESSION, "timestamp": WHEN, "cwd": CWD}


def pi_turn(role, words, name, parent=None):
    message = {"role": role, "content": [text(words)]}
    return {"type": "message", "id": name, "parentId": parent, "timestamp": WHEN, "message": message}


def gemini_turn(kind, name, *texts, **members):
    return {"id": name, "timestamp": WHEN, "type": kind, "content": [{"text": t} for t in texts], **members}


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(*records))
    return path
