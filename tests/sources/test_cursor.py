import json
import sqlite3
from contextlib import closing

import pytest

from lattice.sources.messages import stream_messages
from tests.sources.agent_logs import tokens, voices, written
from tests.sources.samples import WHEN_MS, jsonl, read_bytes, read_file, text


def line(role, *blocks):
    return {"role": role, "message": {"content": blocks}}


def tool(name, arguments, result=None, **members):
    call = {
        "name": name,
        "status": "completed",
        "rawArgs": json.dumps(arguments),
        "result": json.dumps(result),
    }
    return {"type": 2, "toolFormerData": call | members}


def read_bubbles(folder, bubbles, listed):
    header = {"fullConversationHeadersOnly": [{"bubbleId": name} for name in listed]}
    rows = {f"bubbleId:c:{name}": bubble | {"bubbleId": name} for name, bubble in bubbles.items()}
    with closing(sqlite3.connect(folder / "state.vscdb")) as database, database:
        database.execute("CREATE TABLE cursorDiskKV (key, value)")
        for key, value in (rows | {"composerData:c": header}).items():
            database.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, json.dumps(value)))
    return read_file(folder / "state.vscdb")


@pytest.mark.parametrize(
    ("stamp", "time"),
    [
        ("Thursday, Aug 20, 2026, 12:00 PM (UTC+2)", WHEN_MS),
        ("Thursday, August 20, 2026, 3:30\u202fPM (UTC+5:30)", WHEN_MS),
        ("Thursday, Aug 20, 2026, 12:00 AM (UTC-10)", WHEN_MS),
        ("Thursday, Aug 20, 2026, 10:00 (UTC)", WHEN_MS),
        ("Thursday, Aug 40, 2026, 10:00 AM (UTC)", None),
    ],
)
def test_the_time_tag_dates_the_prompt_and_is_not_speech(stamp, time):
    prompt = text(f"<timestamp>{stamp}</timestamp>\n<user_query>\nMove it\n</user_query>")
    events = read_bytes(jsonl(line("user", prompt))).events
    assert [(event.role, event.text, event.time) for event in events] == [("user", "Move it", time)]


def test_only_the_query_is_the_user_whatever_it_holds():
    query = "Parse <timestamp>1</timestamp>"
    reading = read_bytes(
        jsonl(line("user", text(f"<new_tag>Rules</new_tag>\n<user_query>{query}</user_query>")))
    )
    assert voices(reading) == [("system", "<new_tag>Rules</new_tag>"), ("user", query)]


def test_a_text_transcript_has_thoughts_calls_and_results():
    reply = (
        "[Thinking] Hm.\nLooking.\n[Tool call] Read\n  path: a\n[Tool result] Read\n  port = 80\nIt is 80."
    )
    reading = read_bytes(f"user:\n<user_query>\nWhich?\n</user_query>\n\nassistant:\n{reply}\n".encode())
    assert [(event.kind, event.text) for event in reading.events][1:] == [
        ("thinking", "Hm."),
        ("message", "Looking."),
        ("tool_call", "Read\npath: a"),
        ("tool_result", "port = 80"),
        ("message", "It is 80."),
    ]


def test_a_transcripts_calls_give_its_edits():
    write = {"type": "tool_use", "name": "Write", "input": {"path": "/a", "contents": "one"}}
    change = {"path": "/b", "old_string": "x", "new_string": "two"}
    reading = read_bytes(jsonl(line("assistant", write, write | {"name": "StrReplace", "input": change})))
    assert written(reading) == [("/a", ["one"]), ("/b", ["two"])]


@pytest.mark.parametrize(("listed", "undone"), [("ac", ["b"]), ("", [])])
def test_a_bubble_that_its_conversation_no_longer_lists_is_abandoned(tmp_path, listed, undone):
    reading = read_bubbles(tmp_path, {name: {"type": 1, "text": name} for name in "abc"}, listed)
    assert [
        message.text for message in stream_messages("cursor", lambda: reading.records) if message.abandoned
    ] == undone


def test_only_edits_that_were_accepted_count(tmp_path):
    diff = {"diff": {"chunks": [{"diffString": "  x\n- old\n+     one"}]}}
    bubbles = {
        "a": tool("search_replace", {"file_path": "/a"}, diff),
        "b": tool("write", {"file_path": "/b", "contents": "two"}, userDecision="rejected"),
        "c": {"type": 2, "tokenCount": {"inputTokens": 9, "outputTokens": 2}},
    }
    reading = read_bubbles(tmp_path, bubbles, "abc")
    assert (written(reading), tokens(reading)) == ([("/a", ["    one"])], [(9, 2, 0, 0)])


def test_an_answer_is_the_user_and_a_selection_is_not(tmp_path):
    asked = {
        "questions": [{"id": "q", "options": [{"id": "x", "label": "Red"}, {"id": "y", "label": "Blue"}]}]
    }
    answered = {"answers": [{"questionId": "q", "selectedOptionIds": ["y"], "freeformText": "or green"}]}
    selection = {"type": 1, "context": {"selections": [{"text": "x = 1"}]}}
    reading = read_bubbles(tmp_path, {"a": tool("ask_question", asked, answered), "b": selection}, "ab")
    assert voices(reading)[-2:] == [("user", "Blue\nor green"), ("system", "x = 1")]
