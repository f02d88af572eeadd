import pytest

from lattice.sources.sidecars import sidecars
from tests.sources.agent_logs import places, read_folder, stored, tokens, typed, undone, voices, written
from tests.sources.samples import CWD, SESSION, WHEN, document, jsonl, read_bytes, text, write

HEADER = {"type": "session_start", "id": SESSION, "title": "Fix the port", "cwd": CWD}


def says(role, *blocks, envelope=(), **members):
    message = {"role": role, "content": blocks, **members}
    return {"type": "message", "id": "m", "timestamp": WHEN, "message": message, **dict(envelope)}


def uses(call, name, output, arguments, **flags):
    yield says("assistant", {"type": "tool_use", "id": call, "name": name, "input": arguments})
    yield says("user", {"type": "tool_result", "tool_use_id": call, "content": output, **flags})


def read(*entries, **header):
    return read_bytes(jsonl(HEADER | header, *entries))


@pytest.mark.parametrize(
    ("given", "title"),
    [("Ports", "Ports"), ("New Session", "Fix the port"), ("Start new chat", "Fix the port")],
)
def test_a_placeholder_is_no_title(given, title):
    assert read(says("user", text("Hi")), sessionTitle=given).log.title == title


def test_only_a_called_session_is_a_subagent():
    assert read(callingSessionId="caller").log.parent == ("caller",)
    assert read(parent="forked").log.parent is None


def test_context_files_and_summaries_are_not_the_user():
    attached = "Contents of /p/a.py (lines 1-1 of 1):\nport = 80"
    reading = read(
        says("user", text("Skills: none"), visibility="llm_only"),
        says("user", text("Read @a.py"), text(attached)),
        {"type": "compaction_state", "summaryText": "Ports so far"},
    )
    assert voices(reading) == [
        ("system", "Skills: none"),
        ("user", "Read @a.py"),
        ("system", attached),
        ("system", "Ports so far"),
    ]


def test_answers_are_the_user():
    output = "1. [question] Where?\n[answer] The spare box\n\n2. [question] When?\n[answer] Friday\n"
    assert typed(read(*uses("c1", "AskUser", output, {}))) == ["The spare box\nFriday"]


def test_a_replaced_prompt_is_undone_but_one_without_a_parent_undoes_nothing():
    steps = [("1", "0", "Start"), ("2", "1", "Use UDP"), ("3", "1", "Use TCP"), ("4", None, "Go on")]
    entries = [
        says("user", text(words), envelope={"id": n, "parentId": parent}) for n, parent, words in steps
    ]
    assert undone(read(*entries)) == ["Use UDP"]


def test_only_edits_that_were_made_count():
    patch = "*** Begin Patch\n*** Add File: b.py\n+y = 1\n*** End Patch"
    change = {"file_path": "a.py", "old_str": "x = 1", "new_str": "x = 2"}
    reading = read(
        *uses("c1", "Edit", "{}", change, is_error=False),
        *uses("c2", "ApplyPatch", '{"success":true}', {"input": patch}),
        *uses("c3", "Create", "Error: denied", {"file_path": "c.py", "content": "z = 1"}),
    )
    assert written(reading) == [(f"{CWD}/a.py", ["x = 2"]), (f"{CWD}/b.py", ["y = 1"])]


def test_only_the_usage_is_taken_from_the_settings(home):
    (folder,) = places("droid")
    log = write(folder / "p" / f"{SESSION}.jsonl", jsonl(HEADER, says("user", text("Hi"))))
    settings = {"model": "m", "tokenUsage": {"inputTokens": 7, "outputTokens": 3}, "other": "private"}
    beside = write(log.with_suffix(".settings.json"), document(settings))
    reading = read_folder(home / ".factory")
    assert tokens(reading) == [(7, 3, 0, 0)]
    assert b"private" not in stored(reading)
    assert str(beside) in sidecars(str(log))


def test_new_totals_keep_no_earlier_version(store, home):
    log = home / ".factory" / f"{SESSION}.jsonl"
    for count in (1, 2):
        write(log, jsonl(HEADER, *(says("user", text(f"Step {n}")) for n in range(count))))
        write(log.with_suffix(".settings.json"), document({"tokenUsage": {"inputTokens": count}}))
        store.add(log)
    (conversation,) = store.ls()
    assert conversation.versions == 1
