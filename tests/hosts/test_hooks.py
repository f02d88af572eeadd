"""Claude Code's and Codex's hooks."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lattice.hosts.dispatch import answer
from lattice.store.pending import Pending
from lattice.system.lock import locked
from tests.support import claude_log, has, lattice, long_output, write

LONG = long_output("api", middle="the hidden wagtail")
IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


def hook(host, event, **fields):
    payload = {"hook_event_name": event, "session_id": "s1", "tool_use_id": "call_1"} | fields
    return answer(host, lambda: json.dumps(payload).encode())


def swap(tool, response):
    answered = hook("claude", "PostToolUse", tool_name=tool, tool_input={}, tool_response=response)
    assert answered.warnings == []
    return answered.reply and json.loads(answered.reply)["hookSpecificOutput"]["updatedToolOutput"]


def shell(stdout, **fields):
    return {"stdout": stdout, "stderr": "", "interrupted": False, "isImage": False} | fields


def archived(store, receipt):
    return store.raw(json.loads(receipt)["id"]).decode()


def warnings(store):
    return " ".join(warning.message for warning in store.status().warnings)


def test_both_streams_go_into_one_receipt(store):
    reply = swap("Bash", shell("first", stderr=LONG))
    assert reply == shell(reply["stdout"]) and archived(store, reply["stdout"]) == f"first\n{LONG}"


def test_the_whole_persisted_file_is_archived_and_its_keys_go(store, home):
    path = write(home / "spill.txt", LONG)
    reply = swap("Bash", shell(LONG[:100], persistedOutputPath=str(path), persistedOutputSize=len(LONG)))
    assert reply == shell(reply["stdout"]) and archived(store, reply["stdout"]) == LONG


@pytest.mark.parametrize("name", ["missing.txt", "."])
def test_without_its_persisted_file_a_result_is_archived_but_stays(store, name):
    response = shell(LONG, persistedOutputPath=name)
    assert hook("claude", "PostToolUse", tool_name="Bash", tool_response=response).reply is None
    assert has(store, "hidden wagtail") and "Only part" in warnings(store)


def test_another_servers_result_cannot_name_a_file_to_read(store, home):
    swap("mcp__x__y", shell("hello", persistedOutputPath=str(write(home / "private.txt", "a private lark"))))
    assert not has(store, "private lark")


@pytest.mark.parametrize(("tool", "key"), [("Grep", "content"), ("WebFetch", "result")])
def test_a_text_field_is_swapped_and_the_rest_stays(store, tool, key):
    reply = swap(tool, {key: LONG, "other": 7})
    assert reply == {key: reply[key], "other": 7} and archived(store, reply[key]) == LONG


@pytest.mark.parametrize("response", [LONG, [{"type": "text", "text": LONG}, IMAGE]], ids=["text", "blocks"])
def test_an_mcp_result_becomes_blocks_and_keeps_its_images(store, response):
    receipt, *rest = swap("mcp__db__query", response)
    assert archived(store, receipt["text"]) == LONG and rest == [IMAGE] * isinstance(response, list)


def test_a_file_that_is_read_is_swapped_only_if_the_user_allows(store):
    response = {"type": "text", "file": {"filePath": "a.log", "content": LONG}}
    assert swap("Read", response) is None and has(store, "hidden wagtail")
    store.configure("vault.never_replace_tools", [])
    assert archived(store, swap("Read", response)["file"]["content"]) == LONG


@pytest.mark.parametrize(
    ("tool", "response"),
    [
        ("Bash", shell("the hidden wagtail \ud83d")),
        ("Agent", {"content": [{"type": "text", "text": LONG}]}),
        ("Glob", {"filenames": ["hidden wagtail.py"] * 2000}),
        ("Novel", LONG),
    ],
    ids=["small", "report", "list", "unknown"],
)
def test_what_is_not_swapped_is_still_archived(store, tool, response):
    assert swap(tool, response) is None and has(store, "hidden wagtail")


@pytest.mark.parametrize(
    ("tool", "response"),
    [
        ("Edit", {"originalFile": LONG}),
        ("Bash", shell(LONG, isImage=True)),
        ("Read", {"type": "image", "file": {"base64": LONG}}),
        ("mcp__lattice__memory_get", [{"type": "text", "text": LONG}]),
        ("Bash", shell("")),
    ],
    ids=["edit", "screenshot", "image", "own", "empty"],
)
def test_what_is_no_evidence_is_left_alone(store, tool, response):
    assert swap(tool, response) is None and store.status().observations == 0


@pytest.mark.parametrize(
    ("host", "event", "fields", "error"),
    [
        ("claude", "PostToolUseFailure", {"error": LONG}, True),
        ("codex", "PostToolUse", {"tool_response": LONG}, False),
        (
            "codex",
            "PostToolUse",
            {"tool_response": {"content": [{"type": "text", "text": LONG}], "isError": True}},
            True,
        ),
    ],
)
def test_failures_and_codexs_results_are_only_archived(store, host, event, fields, error):
    assert hook(host, event, tool_name="Bash", **fields).reply is None
    seen = store.show(store.search("wagtail").results[0].id).observation
    assert (seen.agent, seen.session, seen.call, seen.error) == (host, "s1", "call_1", error)


@pytest.mark.parametrize("event", ["Stop", "PreCompact", "SessionEnd"])
def test_the_log_and_its_subagents_are_imported(store, home, event):
    log = write(home / "s1.jsonl", claude_log("s1", "the main pipit"))
    write(home / "s1/subagents/agent-a1.jsonl", claude_log("a1", "the delegated pipit"))
    assert hook("claude", event, transcript_path=str(log)).warnings == []
    assert has(store, "main pipit") and has(store, "delegated pipit")
    assert store.log()[0].automatic and store.status().pending_imports == 0


def test_a_missing_log_is_a_fault_only_after_a_turn(store):
    assert hook("claude", "SessionEnd", transcript_path="none.jsonl").warnings == []
    assert hook("codex", "Stop", transcript_path=None).warnings == []
    hook("claude", "Stop", transcript_path="none.jsonl")
    hook("claude", "Stop", transcript_path=str(write(store.path.parent / "noise.jsonl", b"\0\1\2")))
    assert "none.jsonl is not there" in warnings(store) and "noise.jsonl was not imported" in warnings(store)


def test_a_busy_store_leaves_the_log_for_later(store, home):
    log = write(home / "s1.jsonl", claude_log("s1", "the patient rook"))
    with locked(store.path / "write.flock"):
        hook("codex", "Stop", transcript_path=str(log))
        assert swap("Bash", shell(LONG))
    assert "busy" in warnings(store) and not has(store, "patient rook")
    assert store.commit() and has(store, "patient rook")


def test_a_full_disk_leaves_the_result_as_it_was(store, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Pending, "add", fail)
    reply = json.loads(hook("claude", "PostToolUse", tool_name="Bash", tool_response=shell(LONG)).reply)
    assert list(reply) == ["systemMessage"] and "No space left" in reply["systemMessage"]
    assert "No space left" in warnings(store)


@pytest.mark.parametrize("host", ["claude", "codex", "pi", "hal"])
@pytest.mark.parametrize(
    "payload",
    [b"", b"[]", b"{}", b"\xff", b"[" * 100_000, b'{"hook_event_name": "PostToolUse", "type": 7, "cwd": 7}'],
    ids=range(6),
)
def test_a_payload_that_is_not_known_is_a_warning(store, host, payload):
    reply = json.loads(answer(host, lambda: payload).reply or "{}")
    assert reply.keys() <= {"systemMessage"} and f"{host} hook: " in warnings(store)


def test_the_store_is_the_one_where_the_session_began(store, home, monkeypatch):
    monkeypatch.chdir(home)
    hook("codex", "PostToolUse", tool_response="the first tern", cwd=str(store.path.parent))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(store.path.parent))
    hook("claude", "PostToolUseFailure", error="the second tern", cwd=str(home))
    hook("codex", "PostToolUse", tool_response="the third tern", cwd=str(store.path.parent / "deleted/tree"))
    assert has(store, "first tern") and has(store, "second tern") and has(store, "third tern")


@pytest.mark.parametrize("arguments", [["claude"], ["hal"], [], ["claude", "--new-flag"]])
def test_the_command_exits_0_with_no_store_and_when_called_wrongly(arguments):
    payload = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": shell(LONG)}
    done = lattice("hook", *arguments, stdin=json.dumps(payload))
    assert b"updatedToolOutput" not in done.stdout and done.stderr.startswith(b"warning: ")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_the_command_exits_0_when_its_reply_cannot_be_written(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    command = [sys.executable, "-m", "lattice", "hook", "claude", "--json"]
    with Path("/dev/full").open("wb") as full:
        assert subprocess.run(command, input=b"{}", stdout=full).returncode == 0


@pytest.mark.parametrize("host", ["claude", "pi"])
def test_a_tool_result_loads_nothing_heavy(store, host):
    payload = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": shell(LONG)}
    payload |= {"type": "tool_result", "content": LONG}
    command = [sys.executable, "-X", "importtime", "-m", "lattice", "hook", host]
    done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "lattice_receipt" in done.stdout and "lattice.vault.put" in loaded
    assert not loaded & {"mcp", "dulwich", "tantivy", "sqlite3", "rich", "lattice.install.plans"}
