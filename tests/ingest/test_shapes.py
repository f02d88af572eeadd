"""Nothing in a file is silently unsearchable, and a file that only resembles a log is refused."""

import json

import pytest

from tests.support import claude_log, has, jsonl, lattice, write


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


def glued(*values):
    return "".join(map(json.dumps, values)) + "\n"


OTTER, HERON = said("the otter"), said("the heron")
WITH_BOTH = {
    "two lists": (1, glued({"history": OTTER, "messages": HERON})),
    "keys": (2, glued({"a": {"messages": OTTER}, "b": {"history": HERON}})),
    "keys of lists": (2, glued({"a": OTTER, "b": HERON})),
    "nested keys": (2, glued({"v": 1, "chats": {"a/1": {"messages": OTTER}, "b": {"messages": HERON}}})),
    "glued records": (1, jsonl(*said("first")) + glued(*OTTER, *HERON)),
    "a cut record": (1, jsonl(*OTTER) + '{"role": "user", "cont' + glued(*HERON)),
    "glued chats": (3, glued({"messages": said("first")}) + glued({"messages": OTTER}, {"messages": HERON})),
}
NO_CONVERSATION = {
    "a program's log": jsonl({"level": "info", "type": "system", "message": "listening on port 80"}),
    "accounts": glued([{"id": 1, "type": "user", "value": 3}]),
    "functions": glued({"items": [{"type": "function", "name": "f", "body": "return 1"}]}),
    "a deployment": glued({"executionId": "e1", "actions": [{"name": "deploy"}]}),
    "a trace": jsonl({"uuid": "a", "parentUuid": None, "sessionId": "s", "name": "span"}),
    "web analytics": jsonl({"type": "session_start", "id": "a", "title": "x"}, {"type": "click"}),
}


@pytest.mark.parametrize("shape", WITH_BOTH)
def test_every_message_is_found(store, home, shape):
    conversations, text = WITH_BOTH[shape]
    store.add(write(home / "log.json", text))
    assert has(store, "the otter") and has(store, "the heron")
    assert len(store.ls()) == conversations


def test_a_list_that_repeats_another_is_read_once(store, home):
    assert store.add(write(home / "log.json", glued({"history": OTTER, "messages": OTTER}))).events_added == 1


def test_a_conversation_under_a_key_keeps_its_id_as_it_grows(store, home):
    for later in ([], said("and then")):
        store.add(write(home / "log.json", glued({"a": OTTER, "b": HERON + later})))
    assert sorted(row.events for row in store.ls()) == [1, 2]


@pytest.mark.parametrize("kind", NO_CONVERSATION)
def test_a_file_that_only_resembles_a_log_is_refused_by_name(store, home, kind):
    path = write(home / "data.json", NO_CONVERSATION[kind])
    report = store.add(path)
    assert report.failed == [error.path for error in report.errors] == [str(path)]
    assert report.snapshot is None


def test_records_with_text_and_no_event_are_counted(store, home):
    new_kind = {"type": "memo", "note": "The pelican pool has a leak"}
    silent = {"type": "heartbeat", "id": "0190aaaa-1111", "path": "/home/dev/project"}
    known = {"type": "progress", "data": {"type": "hook", "text": "Still running the same hook"}}
    path = write(home / "s1.jsonl", claude_log("s1", "Hello") + jsonl(new_kind, silent, known, new_kind))
    assert b"claude memo (2)\n" in lattice("add", path).stderr
    write(path, path.read_text() + jsonl(new_kind | {"n": 2}))
    assert [(entry.type, entry.records) for entry in store.add(path).unread] == [("memo", 1)]
    (check,) = (check for check in store.doctor().checks if check.name == "records")
    assert check.detail.endswith("cannot search it: claude memo (3)")


def test_add_all_lists_what_it_found(store, home):
    assert b"Found no agent's logs" in lattice("add", "--all").stdout
    write(home / ".claude/projects/p/s1.jsonl", claude_log("s1", "Hello"))
    found = lattice("add", "--all").stdout
    assert b"~/.claude/projects" in found and b"codex" not in found
    assert b"(not there)" in lattice("add", "--all", "--verbose").stdout
