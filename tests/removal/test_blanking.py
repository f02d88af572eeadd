"""`redact --record`."""

import json

import pytest

from lattice.errors import Declined, InvalidArgument
from tests.removal.support import (
    SECRET,
    assert_agree,
    assert_invariants,
    conversation_of,
    format_of,
    printed,
    send,
)
from tests.support import (
    assert_sound,
    canonical,
    claude_log,
    claude_record,
    has,
    holds,
    jsonl,
    long_output,
    say,
    tool_result,
    tool_use,
    write,
)

PRIVATE = "The customer list: lemur Ltd, and no one else."


def cited(store, phrase="customer list"):
    return store.search(phrase, phrase=True).results[0].id


def test_it_stays_blank_as_the_log_grows_and_its_old_id_resolves(store):
    say(store, "a", f"{PRIVATE} {SECRET} hunter2hunter2", "I will fix the export.")
    name = cited(store)
    store.redact(SECRET)
    assert store.redact(record=name).format_raised
    assert not store.redact("hunter2hunter2").format_raised
    say(store, "a", f"{PRIVATE} {SECRET} hunter2hunter2", "I will fix the export.", "Thanks.")
    assert not holds(store.path, "lemur") and store.show(name).text == "[REDACTED:blanked]"
    (info,) = store.ls()
    assert (info.events, info.versions, format_of(store)) == (3, 1, 2)
    assert store.verify(sources=True).problems == []
    assert_sound(store)


def codex_log():
    def line(kind, **payload):
        return {"timestamp": "2026-03-01T09:00:00Z", "type": kind, "payload": payload}

    def message(role, kind, text):
        return line("response_item", type="message", role=role, content=[{"type": kind, "text": text}])

    return jsonl(
        line("session_meta", id="a", cwd="/srv/shop"),
        message("user", "input_text", PRIVATE),
        line("event_msg", type="user_message", message=PRIVATE),
        message("assistant", "output_text", "I will fix the export."),
    )


def titled_document():
    messages = (
        {"role": "user", "content": PRIVATE},
        {"role": "assistant", "content": "I will fix the export."},
    )
    return json.dumps(json.loads(canonical("c", *messages)) | {"title": "About lemur"})


LOGS = {
    "codex.jsonl": codex_log(),
    "document.json": titled_document(),
    "cursor.md": "# About lemur\n_Exported on 3/1/2026 from Cursor_\n\n"
    f"---\n\n**User**\n\n{PRIVATE}\n\n---\n\n**Cursor**\n\nI will fix the export.\n",
    "claude.jsonl": claude_log("a", PRIVATE, "I will fix the export.").replace("\n", "\r\n")
    + jsonl(
        {"type": "ai-title", "aiTitle": "Billing for lemur", "sessionId": "a"},
        {"type": "last-prompt", "lastPrompt": PRIVATE[:30] + "…", "sessionId": "a"},
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_its_echoes_and_titles_go_too_in_each_kind_of_log(store, home, name):
    log = write(home / name, LOGS[name])
    store.add(log)
    store.redact(record=cited(store))
    assert store.add(log).snapshot is None and not holds(store.path, "lemur")
    messages = store.show(conversation_of(store, "fix the export")).messages
    assert [(said.role, said.text) for said in messages] == [
        ("user", "[REDACTED:blanked]"),
        ("assistant", "I will fix the export."),
    ]
    assert_sound(store)


def test_the_same_short_word_said_again_stays(store):
    say(store, "a", "yes", "Sure?", "yes")
    name = store.ls()[0].id
    assert store.redact(record=f"{name}:1").records == 1
    assert [said.text for said in store.show(name).messages] == ["[REDACTED:blanked]", "Sure?", "yes"]


@pytest.mark.parametrize("named", ["record", "artifact"])
@pytest.mark.parametrize("rest", ["", long_output("x")], ids=["in the log", "behind a receipt"])
def test_a_tool_result_goes_from_the_log_and_from_the_vault(store, home, named, rest):
    result = store.put(PRIVATE + rest, session="a", call="call")
    record = claude_record("a", 1, "user", tool_result("call", result.content))
    record["toolUseResult"] = {"stdout": result.content, "name": "lemur", "rows": 7654321}
    if rest and named == "artifact":
        del record["toolUseResult"]["name"], record["toolUseResult"]["rows"]
    call = claude_record("a", 0, "assistant", tool_use("call", "Bash", command="cat customers"))
    store.add(write(home / "a.jsonl", jsonl(call, record)))
    store.redact(record=result.artifact if named == "artifact" else f"{store.ls()[0].id}:2")
    assert not store.put(PRIVATE + rest).archived and store.raw(result.artifact) == b"[REDACTED:blanked]"
    assert not holds(store.path, "lemur") and not holds(store.path, "7654321") and has(store, "cat customers")
    assert all(map(json.loads, b"".join(store.export(store.ls()[0].id)).splitlines()))
    assert_invariants(store)


def test_it_travels_and_takes_the_copies_in_search_replies(laptop, desktop):
    say(laptop, "a", PRIVATE, "I will fix the export.")
    send(laptop, desktop)
    name = cited(laptop)
    say(desktop, "b", tool_result("call", printed(desktop, "search --json customer")))
    laptop.redact(record=name)
    with pytest.raises(Declined):
        send(laptop, desktop)
    desktop.pull(prune=True)
    assert not holds(desktop.path, "lemur") and desktop.show(name).text == "[REDACTED:blanked]"
    assert_agree(desktop, laptop)


def test_a_conversation_or_a_snapshot_is_refused(store):
    say(store, "a", PRIVATE)
    for name in (store.ls()[0].id, "HEAD"):
        with pytest.raises(InvalidArgument, match="not one message"):
            store.redact(record=name)
