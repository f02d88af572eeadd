import json

import pytest

from lattice.sources.discovery import agent_folders
from lattice.sources.messages import messages_of, stream_messages
from lattice.sources.places import editor_data
from tests.sources.agent_logs import tokens, voices, written
from tests.sources.samples import CWD, SESSION, copilot, document, jsonl, parse, read_bytes, read_file, write

OPENING = {"kind": 0, "v": {"sessionId": SESSION, "requests": [], "inputState": {"inputText": "a draft"}}}
SHOWN = [
    {"value": "Look in "},
    {"kind": "inlineReference", "inlineReference": {"path": "/app/ports.toml"}},
    {"value": " first."},
]


def request(prompt, *shown, **members):
    return {"requestId": "r1", "message": {"text": prompt}, "response": shown, **members}


def chat(*requests):
    return document({"sessionId": SESSION, "responderUsername": "Copilot", "requests": requests})


def result(*calls, **metadata):
    uses = [{"id": f"c{n}", "name": c[0], "arguments": json.dumps(c[1])} for n, c in enumerate(calls)]
    outputs = {f"c{n}": {"content": [{"value": call[2]}]} for n, call in enumerate(calls)}
    return {"metadata": {"toolCallRounds": [{"toolCalls": uses}], "toolCallResults": outputs, **metadata}}


def push(*requests, **members):
    return {"kind": 2, "k": ["requests"], "v": requests, **members}


def test_a_reply_is_joined_around_its_links():
    reading = read_bytes(chat(request("Where?", {"kind": "thinking", "value": "Hm."}, *SHOWN)))
    assert voices(reading)[1:] == [("assistant", "Hm."), ("assistant", "Look in `ports.toml` first.")]


def test_a_reply_that_streamed_in_is_shown_once():
    rounds = {"metadata": {"toolCallRounds": [{"response": "Look in `ports.toml` first."}]}}
    streamed = {"kind": 2, "k": ["requests", 0, "response"], "v": SHOWN}
    finished = {"kind": 1, "k": ["requests", 0, "result"], "v": rounds}
    for changes in ([streamed], [streamed, finished]):
        records = read_bytes(jsonl(OPENING, push(request("Where?")), *changes)).records
        assert [m.text for m in messages_of("vscode", records)] == ["Where?", "Look in `ports.toml` first."]


@pytest.mark.parametrize(
    ("kept", "undone"), [(0, ["A", "B", "b", "C"]), (1, ["b", "C"]), (2, ["C"]), (3, [])]
)
def test_the_requests_that_an_edited_prompt_cuts_off_are_abandoned(kept, undone):
    streamed = {"kind": 2, "k": ["requests", 1, "response"], "v": [{"value": "b"}], "i": 0}
    lines = [push(request("A"), request("B")), streamed, push(request("C")), push(request("D"), i=kept)]
    messages = stream_messages("vscode", lambda: read_bytes(jsonl(OPENING, *lines)).records)
    assert [message.text for message in messages if message.abandoned] == undone


def test_a_chat_with_only_a_draft_is_no_conversation():
    assert not read_bytes(jsonl(OPENING, {"kind": 1, "k": ["inputState", "inputText"], "v": "more"})).logs


def test_an_unused_chat_is_worth_no_warning():
    assert [skipped.is_log for skipped in read_bytes(b'{"kind":0,"v":{"requests":[]}}\n').others] == [False]


def test_a_log_that_was_rewritten_as_one_line_is_the_same_chat():
    reading = read_bytes(
        jsonl({"kind": 0, "v": {"sessionId": SESSION, "requests": [request("Hi", "Hello")]}})
    )
    assert (reading.log.agent, reading.log.identity) == ("vscode", (SESSION,))
    assert voices(reading) == [("user", "Hi"), ("assistant", "Hello")]


def test_a_later_line_names_the_chat():
    assert parse("vscode", {"kind": 1, "k": ["customTitle"], "v": "Ports"}).title == "Ports"


def test_context_and_clicks_are_not_the_user_but_answers_are():
    answers = json.dumps({"answers": {"Host": {"selected": ["Spare"], "freeText": "on Friday"}}})
    rendered = [{"text": "<context>Monday</context>\n<userRequest>\nMove it\n</userRequest>"}]
    asked = result(("vscode_askQuestions", {}, answers), renderedUserMessage=rendered)
    said = voices(read_bytes(chat(request("Move it", result=asked), request("Continue", confirmation="Go"))))
    assert [text for role, text in said if role == "user"] == ["Move it", "Spare\non Friday"]
    assert [text for role, text in said if role == "system"] == ["<context>Monday</context>", "Continue"]


def test_a_tools_output_is_read_out_of_its_tree():
    leaves = [{"text": "1 match"}, {"children": [{"text": "port = 80", "lineBreakBefore": True}]}]
    reading = read_bytes(chat(request("Find", result=result(("grep", {}, {"node": {"children": leaves}})))))
    assert voices(reading)[-1] == ("tool", "1 match\nport = 80")


def test_a_cancelled_request_keeps_the_command_that_it_showed():
    terminal = {"commandLine": {"original": "make"}, "terminalCommandOutput": {"text": "built"}}
    shown = {"kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolSpecificData": terminal}
    said = voices(read_bytes(chat(request("Build", shown, result={}))))
    assert said[1:] == [("assistant", "run_in_terminal\nmake"), ("tool", "built")]


def test_only_edits_that_were_made_count():
    edited = "The following files were successfully edited:"
    made = result(
        ("replace_string_in_file", {"filePath": "/a", "oldString": "x", "newString": "one"}, edited),
        ("create_file", {"filePath": "/b", "content": "two"}, "ERROR while calling tool: it exists"),
        ("insert_edit_into_file", {"filePath": "/c", "code": "// ...existing code...\nthree"}, edited),
    )
    reading = read_bytes(
        chat(request("Edit", result=made | {"usage": {"promptTokens": 9, "completionTokens": 2}}))
    )
    assert written(reading) == [("/a", ["one"]), ("/c", ["three"])]
    assert tokens(reading) == [(9, 2, 0, 0)]


@pytest.mark.parametrize(
    "listing",
    [
        {"folder": f"file://{CWD}"},
        {"workspace": f"file://{CWD}/all.code-workspace"},
        {"folder": f"vscode-remote://wsl%2Bubuntu{CWD}"},
    ],
)
def test_the_workspace_gives_the_folder(home, listing):
    storage = editor_data("Code - Insiders") / "workspaceStorage" / "1f"
    write(storage / "workspace.json", document(listing))
    assert read_file(storage / "chatSessions/a.json", chat(request("Hi"))).log.cwd == CWD
    assert [(p.agent, p.path) for p in agent_folders() if p.exists] == [("vscode", storage / "chatSessions")]


def test_a_transcript_does_not_replace_its_chat():
    start = copilot("session.start", sessionId=SESSION, vscodeVersion="1.119.0")
    transcript = read_bytes(jsonl(start, copilot("user.message", content="Hi")))
    assert (transcript.log.agent, voices(transcript)) == ("vscode", [("user", "Hi")])
    assert transcript.log.identity != read_bytes(chat(request("Hi"))).log.identity
