"""Logs, stores and machines for tests."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = Path(sysconfig.get_path("scripts"))
"""The folder in which `lattice` is installed."""


def require_posix(what):
    """Does for a helper or a fixture what `pytest.mark.posix` does for a test."""
    if sys.platform == "win32":
        pytest.skip(f"needs {what}")


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def claude_record(session, number, role, content, day="2026-03-01"):
    minutes, seconds = divmod(number, 60)
    return {
        "type": role,
        "sessionId": session,
        "uuid": f"{session}/{number}",
        "cwd": "/srv/shop",
        "timestamp": f"{day}T{9 + minutes // 60:02}:{minutes % 60:02}:{seconds:02}Z",
        "message": {"role": role, "content": content},
    }


def claude_log(session, *texts, day="2026-03-01"):
    """User and assistant take turns."""
    return jsonl(
        *(
            claude_record(session, n, "assistant" if n % 2 else "user", text, day)
            for n, text in enumerate(texts)
        )
    )


def tool_use(call, tool, **arguments):
    return [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]


def tool_result(call, text):
    return [{"type": "tool_result", "tool_use_id": call, "content": text}]


def canonical(name, *messages):
    return json.dumps(
        {"schema": "context-lattice/v1", "conversation_id": name, "messages": messages}, indent=2
    )


def long_output(name, middle="", lines=1000):
    """About 40 KB that a test runner might print."""
    rows = [f"tests/{name}/test_case_{n:04}.py ... passed" for n in range(lines)]
    return "\n".join([*rows[: lines // 2], middle, *rows[lines // 2 :]]) + "\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def say(store, session, *texts, day="2026-03-01"):
    """Writes a Claude Code log beside the store, adds it, and returns its path."""
    path = write(store.path.parent / "logs" / f"{session}.jsonl", claude_log(session, *texts, day=day))
    store.add(path)
    return path


def agent_log(store, session, *texts, folder=None):
    """Writes a log where Claude Code keeps it, of a session in `folder` or else the store's project."""
    log = claude_log(session, *texts).replace('"/srv/shop"', json.dumps(str(folder or store.path.parent)))
    return write(Path.home() / ".claude/projects/shop" / f"{session}.jsonl", log)


def has(store, phrase, **options):
    return bool(store.search(phrase, phrase=True, **options).results)


def git(directory, *arguments):
    done = subprocess.run(["git", f"--git-dir={directory}", *map(str, arguments)], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def assert_sound(store):
    """Both lattice and plain git find nothing wrong."""
    assert store.verify().problems == []
    git(store.path, "fsck", "--strict")


def holds(directory, needle):
    """Whether `needle` is, in any letter case, in any file, git object or search term of a store."""
    from lattice.cache.textindex import TextIndex

    places = [path.read_bytes() for path in directory.rglob("*") if path.is_file()]
    places.append(git(directory, "cat-file", "--batch-all-objects", "--batch"))
    for meta in directory.rglob("text/meta.json"):
        places += [word.encode() for word, _ in TextIndex(meta.parent).words_beginning("", 10**7)]
    return any(needle.lower().encode() in place.lower() for place in places)


def lattice(*arguments, stdin=b"", exits=0, cwd=None, **environment):
    """Runs the real command in a process of its own."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "lattice", *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        cwd=cwd,
        env=os.environ | environment,
        timeout=300,
    )
    assert b"Traceback (most recent" not in done.stderr, done.stderr.decode()
    assert done.returncode == exits, (done.stdout + done.stderr).decode(errors="replace")
    return done
