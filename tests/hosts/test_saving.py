"""When hooks save nothing: by the user's choice, or because something is broken."""

import json
from pathlib import Path

import pytest

from lattice import Store
from lattice.hosts.dispatch import answer
from tests.hosts import test_pi as pi
from tests.hosts.test_hooks import LONG, hook, shell, swap, warnings
from tests.install.test_setup import CLAUDE, PI, install
from tests.support import claude_log, has, holds, write


def message(answered):
    return json.loads(answered.reply or "{}").get("systemMessage")


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_with_no_store_the_person_hears_after_each_turn_but_of_one_tool_call_only(home, host):
    call = {"tool_name": "Bash", "tool_response": "3 passed"}
    assert "lattice init" in message(hook(host, "PostToolUse", **call))
    assert message(hook(host, "PostToolUse", **call)) is None
    assert message(hook(host, "PostToolUse", session_id="s2", **call))
    assert all("lattice init" in message(hook(host, "Stop")) for _ in range(2))


def test_a_log_that_bad_settings_held_up_is_saved_once_they_are_mended(store, home):
    log = write(home / "s1.jsonl", claude_log("s1", "the waiting rail"))
    write(store.path / "config.toml", "[vault")
    assert "config.toml" in message(hook("claude", "Stop", transcript_path=str(log)))
    write(store.path / "config.toml", "")
    assert "config.toml" in warnings(store) and store.commit() and has(store, "waiting rail")


def test_lost_history_is_told(store, home):
    hook("claude", "Stop", transcript_path=str(write(home / "s1.jsonl", claude_log("s1", "one"))))
    (store.path / "packed-refs").unlink()
    log = write(home / "s2.jsonl", claude_log("s2", "two"))
    assert "could not save" in message(hook("claude", "Stop", transcript_path=str(log)))


def test_pi_hears_of_a_log_that_was_not_imported(store, home):
    pi.send("agent_settled", {"sessionFile": str(write(home / "noise.jsonl", b"\0\1\2"))})
    assert "noise.jsonl was not imported" in warnings(store)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_session_that_began_private_stays_out_when_resumed(store, home, monkeypatch, host):
    log = home / "s1.jsonl"
    with monkeypatch.context() as private:
        private.setenv("LATTICE_PRIVATE", "1")
        assert hook(host, "SessionStart", transcript_path=str(log)).reply is None
    write(log, claude_log("s1", "the hidden wagtail"))
    write(home / "s1/subagents/agent-a1.jsonl", claude_log("s1", "a delegated wagtail"))
    assert hook(host, "PostToolUse", tool_name="Bash", tool_response=shell(LONG)).reply is None
    assert hook(host, "Stop", transcript_path=str(log)).reply is None
    store.add(home / "s1", log)
    assert not holds(store.path, "wagtail")
    hook(host, "PostToolUse", session_id="s2", tool_name="Bash", tool_response="a public wagtail")
    assert has(store, "public wagtail")


def test_a_private_pi_session_saves_nothing_but_can_search(store, monkeypatch):
    store.put("an earlier dipper")
    monkeypatch.setenv("LATTICE_PRIVATE", "1")
    assert pi.result(LONG) is None
    messages = [{"role": "toolResult", "toolCallId": f"c{n}", "content": pi.blocks(LONG)} for n in range(9)]
    assert pi.send("context", {"contextWindow": 100}, messages=messages) is None
    assert pi.tool("memory_search", query="dipper")["results"] and not holds(store.path, "wagtail")


def test_an_ignored_project_is_not_saved(home):
    secret, public = write(home / "client/src/a.py", "").parent, write(home / "hobby/a.py", "").parent
    with Store.init(home) as store:
        store.configure("ignore.projects", ["~/client"])
        for folder, word in ((secret, "osprey"), (public, "kite")):
            log = write(home / f"{word}.jsonl", claude_log(word, f"said {word}"))
            hook("codex", "PostToolUse", cwd=str(folder), tool_response=f"printed {word}")
            hook("codex", "Stop", cwd=str(folder), transcript_path=str(log))
        assert has(store, "said kite") and has(store, "printed kite") and not holds(store.path, "osprey")


@pytest.mark.parametrize("host", ["claude", "pi"])
def test_without_receipts_a_result_is_archived_and_left_alone(store, host):
    payload = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": shell(LONG)}
    data = json.dumps(payload | {"type": "tool_result", "content": LONG}).encode()
    assert answer(host, lambda: data, receipts=False).reply is None and has(store, "hidden wagtail")
    assert b"lattice_receipt" in answer(host, lambda: data).reply


@pytest.mark.parametrize(("host", "path"), [("claude", CLAUDE), ("pi", PI)])
def test_installing_again_turns_receipts_off_and_on(store, host, path):
    install(host)
    usual = path.read_text()
    install(host, receipts=False)
    assert path.read_text().count("--no-receipts") == usual.count("-P") > 0
    install(host)
    assert path.read_text() == usual


def test_global_hooks_obey_a_project_without_receipts(store):
    install("claude", receipts=False)
    assert swap("Bash", shell(LONG)) is None
    Path(CLAUDE).unlink()
    assert swap("Bash", shell(LONG))
