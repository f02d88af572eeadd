import json

import pytest

from lattice.sources.model import ReadProblem
from lattice.sources.sidecars import sidecars
from tests.sources.agent_logs import details, places, read_folder, stored, tokens, typed, voices, written
from tests.sources.samples import (
    ANSWER,
    ARGUMENTS,
    ASK,
    CWD,
    EVERYTHING,
    OUTPUT,
    PLAIN,
    SESSION,
    TALK,
    THINK,
    WHEN_MS,
    document,
    jsonl,
    read_bytes,
    read_file,
    text,
    write,
)  # fmt: skip

META = {
    "session_id": SESSION,
    "title": "Directions",
    "git_branch": "maps",
    "environment": {"working_directory": CWD},
    "stats": {"session_prompt_tokens": 10, "session_cached_tokens": 4, "session_completion_tokens": 3},
    "config": {"mcp_servers": [{"headers": {"X": "private"}}]},
}


def says(role, content, **members):
    return {"role": role, "content": content, "injected": False, **members}


def uses(call, name, arguments, output, **members):
    function = {"name": name, "arguments": json.dumps(arguments)}
    yield says("assistant", "", tool_calls=[{"id": call, "function": function}])
    yield says("tool", output, name=name, tool_call_id=call, **members)


def test_the_metadata_identifies_and_describes_a_log_and_its_settings_stay_out(tmp_path):
    write(tmp_path / "meta.json", document(META | {"parent_session_id": "before-compaction"}))
    write(tmp_path / "messages.jsonl", jsonl(*PLAIN))
    reading = read_folder(tmp_path)
    log = reading.log
    assert (log.agent, log.identity, log.title, log.cwd, log.parent) == (
        "vibe",
        (SESSION,),
        "Directions",
        CWD,
        None,
    )
    assert (tokens(reading), details(reading)[-1].git_branch) == ([(6, 3, 4, 0)], "maps")
    assert b"private" not in stored(reading)


def test_the_metadata_dates_a_log(tmp_path):
    write(tmp_path / "meta.json", document(META | {"start_time": "2026-08-20T12:00:00+02:00"}))
    reading = read_file(tmp_path / "messages.jsonl", jsonl(*PLAIN))
    assert [(event.role, event.time) for event in reading.events if event.time] == [("system", WHEN_MS)]


def test_another_programs_messages_are_not_vibes(tmp_path):
    write(tmp_path / "meta.json", document({"session_id": SESSION}))
    assert read_file(tmp_path / "messages.jsonl", jsonl(*PLAIN)).log.agent == "generic"


def test_a_subagent_lies_in_its_parents_folder(tmp_path):
    write(tmp_path / "meta.json", document(META))
    write(tmp_path / "agents/explore/meta.json", document(META | {"session_id": "child"}))
    assert read_file(tmp_path / "agents/explore/messages.jsonl", jsonl(*PLAIN)).log.parent == (SESSION,)


def test_an_early_document_loses_its_settings(tmp_path):
    reading = read_file(tmp_path / "session.json", document({"metadata": META, "messages": PLAIN}))
    assert (reading.log.agent, reading.said) == ("vibe", TALK)
    assert b"private" not in stored(reading)


def test_who_spoke():
    reading = read_bytes(
        jsonl(
            says("user", "Summary so far", injected=True),
            says("user", "Review it all", input_text="/review"),
            says("user", "Ran ls", injected=True, manual_shell={"command": "ls", "stdout": "a.py"}),
        )
    )
    assert voices(reading) == [
        ("system", "Summary so far"),
        ("user", "/review"),
        ("system", "Review it all"),
        ("user", "ls"),
        ("tool", "a.py"),
    ]


@pytest.mark.parametrize("as_data", [False, True])
def test_an_answer_is_the_user(as_data):
    answers = [{"question": "Where?", "answer": "Ana's box", "is_other": True}]
    kept = {"tool_result": {"output": {"answers": answers}}} if as_data else {}
    output = "Answered" if as_data else f"answers: {answers}\ncancelled: False"
    assert typed(read_bytes(jsonl(*uses("c1", "ask_user_question", {}, output, **kept)))) == ["Ana's box"]


def test_only_edits_that_were_made_count():
    block = "<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE"
    lines = [
        *uses("c1", "search_replace", {"file_path": "/a.py", "content": block}, "applied"),
        *uses("c2", "write_file", {"path": "/b.py", "content": "y"}, "<tool_error>exists</tool_error>"),
    ]
    assert written(read_bytes(jsonl(*lines))) == [("/a.py", ["x = 2"])]


def test_the_settings_can_move_the_sessions(home):
    write(home / ".vibe/config.toml", b'[session_logging]\nsave_dir = "~/kept"\n')
    assert places("vibe") == [home / ".vibe/logs/session", home / "kept"]
    write(home / ".vibe/config.toml", b"save_dir = [")
    assert places("vibe") == [home / ".vibe/logs/session"]


def entry(name, kind, **members):
    return {"id": name, "type": kind, "createdAt": WHEN_MS, **members}


def effect(name, tool, arguments, **state):
    return entry(name, "effect", detail={"toolName": tool, "input": arguments}, state=state)


def write_store(folder, entries, changes=()):
    current = {"store_format": "mistral.vibe.unified-session-store/v1", "generation": "07"}
    manifest = {
        "projection_state": {"chunks": ["ab"]},
        "recovery_journal_segment": {"path": "journal/08.jsonl"},
    }
    session = {"id": SESSION, "tokenUsage": {"inputTokens": 9, "outputTokens": 2}}
    write(folder / "meta.json", document(META))
    write(folder / "generations/07/manifest.json", document(manifest))
    write(folder / "generations/07/projection-state.json", document({"snapshot": {"session": session}}))
    write(folder / "chunks/ab.json", document(entries))
    write(folder / "chunks/cd.json", document(PLAIN))  # The model's copy of the messages.
    write(folder / "journal/08.jsonl", jsonl({"payload": {"delta": list(changes)}}) + b'{"payload": {')
    return write(folder / "CURRENT", document(current))


def test_a_store_is_its_chunks_and_then_its_journal(tmp_path):
    entries = [
        entry("1", "message", role="user", content=[text(ASK)]),
        entry("2", "reasoning", text=THINK),
        effect("3", "shell", ARGUMENTS, status="running"),
        entry("4", "notice", message="Waiting"),
    ]
    output = {"type": "success", "content": [text(OUTPUT)]}
    changes = [
        {"op": "replace_entry", "id": "3", "entry": effect("3", "shell", ARGUMENTS, output=output)},
        {"op": "remove_entry", "id": "4"},
        {"op": "append_entry", "entry": entry("5", "message", role="assistant", content=[text(ANSWER)])},
    ]
    current = write_store(tmp_path, entries, changes)
    reading = read_folder(tmp_path)
    assert (reading.log.identity, reading.log.cwd, reading.said) == ((SESSION,), CWD, EVERYTHING)
    assert tokens(reading) == [(9, 2, 0, 0)]
    assert b"private" not in stored(reading)
    assert str(tmp_path / "journal/08.jsonl") in sidecars(str(current))


def test_a_stores_edits(tmp_path):
    states = {"/a.py": "completed", "/b.py": "failed"}
    writes = [
        effect(p, "file_system.write_file", {"path": p, "content": "x"}, status=s) for p, s in states.items()
    ]
    assert written(read_file(write_store(tmp_path, writes))) == [("/a.py", ["x"])]


def test_a_store_with_a_missing_chunk_is_an_error(tmp_path):
    current = write_store(tmp_path, [])
    (tmp_path / "chunks/ab.json").unlink()
    reading = read_file(current)
    assert reading.logs == []
    assert [type(problem) for problem in reading.others] == [ReadProblem]
    assert "chunks/ab.json" in reading.others[0].reason
