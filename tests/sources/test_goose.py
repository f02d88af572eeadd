import json

from tests.sources.agent_logs import database, places, stored, tokens, typed, voices, written
from tests.sources.samples import CWD, WHEN, WHEN_MS, document, jsonl, read_bytes, read_file, text

HEADER = {"working_dir": CWD, "description": "Ports", "message_count": 1}
SESSION = {
    "id": "20260820_1",
    "name": "Ports",
    "working_dir": CWD,
    "created_at": WHEN,
    "session_type": "user",
}


def says(role, *blocks, **members):
    return {"role": role, "created": WHEN_MS // 1000, "content": blocks, **members}


def uses(call, name, arguments, **result):
    request = {"status": "success", "value": {"name": name, "arguments": arguments}}
    yield says("assistant", {"type": "toolRequest", "id": call, "toolCall": request})
    yield says("user", {"type": "toolResponse", "id": call, "toolResult": result})


def row(session, words, content=None):
    content = content or json.dumps([text(words)])
    return {
        "session_id": session["id"],
        "role": "user",
        "content_json": content,
        "created_timestamp": 1787220000,
    }


def read_sessions(path, *sessions):
    return read_file(database(path, sessions=sessions, messages=[row(session, "Hi") for session in sessions]))


def test_a_database_gives_the_session_and_its_totals_but_not_its_settings(tmp_path):
    totals = {
        "accumulated_input_tokens": 10,
        "accumulated_output_tokens": 3,
        "accumulated_cache_read_tokens": 4,
    }
    settings = {"recipe_json": "private", "model_config_json": '{"model_name": "m", "x": "private"}'}
    reading = read_sessions(tmp_path / "sessions.db", SESSION | totals | settings)
    assert (reading.log.agent, reading.log.title, reading.log.cwd) == ("goose", "Ports", CWD)
    assert [(event.text, event.time) for event in reading.events] == [("Hi", WHEN_MS)]
    assert tokens(reading) == [(6, 3, 4, 0)]
    assert b"private" not in stored(reading)


def test_a_rename_is_taken_though_no_message_is_new(store, tmp_path):
    for name in ("A long first name", "Short", "Ports"):
        (tmp_path / "a.db").unlink(missing_ok=True)
        session = SESSION | {"name": name, "user_set_name": 1}
        store.add(database(tmp_path / "a.db", sessions=[session], messages=[row(session, "Hi")]))
        assert [conversation.title for conversation in store.ls()] == [name]


def test_two_machines_sessions_of_one_number_stay_apart(tmp_path):
    here = read_sessions(tmp_path / "a.db", SESSION).log
    there = read_sessions(tmp_path / "b.db", SESSION | {"created_at": "2026-08-20 11:00:00"}).log
    assert here.identity != there.identity


def test_an_imported_log_and_an_export_are_the_session_in_the_database(tmp_path):
    imported = SESSION | {"id": "20250820_100000"}
    log = read_file(tmp_path / "20250820_100000.jsonl", jsonl(HEADER, says("user", text("Hi")))).log
    assert log.identity == read_sessions(tmp_path / "a.db", imported).log.identity
    export = read_bytes(document(SESSION | {"conversation": [says("user", text("Hi"))]})).log
    assert export.identity == read_sessions(tmp_path / "b.db", SESSION).log.identity


def test_a_subagent_names_its_parent(tmp_path):
    child = SESSION | {"id": "20260820_2", "session_type": "sub_agent", "parent_session_id": SESSION["id"]}
    subagent, parent = read_sessions(tmp_path / "a.db", child, SESSION).logs
    assert (subagent.parent, parent.parent) == (parent.identity, None)


def test_a_damaged_row_is_stored_and_reported(tmp_path):
    messages = [row(SESSION, "", '[{"text": "cut of'), row(SESSION, "Hi")]
    reading = read_file(database(tmp_path / "a.db", sessions=[SESSION], messages=messages))
    assert (typed(reading), len(reading.errors)) == (["Hi"], 1)
    assert b"cut of" in stored(reading)


def test_who_spoke():
    answer = {"actionType": "elicitationResponse", "userData": {"host": "spare box"}}
    lines = [
        says("user", text("Summary"), metadata={"userVisible": False}),
        says("assistant", {"type": "systemNotification", "msg": "Compacted"}),
        says("user", {"type": "actionRequired", "data": answer}, metadata={"userVisible": False}),
    ]
    assert voices(read_bytes(jsonl(HEADER, *lines, says("user", text("Hi"))))) == [
        ("system", "Summary"),
        ("system", "Compacted"),
        ("user", "host: spare box"),
        ("user", "Hi"),
    ]


def test_a_result_for_two_audiences_is_read_once():
    copies = [text("a.py") | {"annotations": {"audience": [reader]}} for reader in ("assistant", "user")]
    reading = read_bytes(jsonl(HEADER, *uses("c1", "shell", {}, status="success", value={"content": copies})))
    assert voices(reading)[-1] == ("tool", "a.py")


def test_only_edits_that_were_made_count():
    older = {"command": "write", "path": "a.py", "file_text": "x = 1"}
    lines = [
        *uses("c1", "developer__text_editor", older, status="success", value=[]),
        *uses(
            "c2", "edit", {"path": "a.py", "before": "x = 1", "after": "x = 2"}, status="success", value={}
        ),
        *uses("c3", "write", {"path": "b.py", "content": "y"}, status="success", value={"isError": True}),
        *uses("c4", "write", {"path": "c.py", "content": "z"}, status="error", error="denied"),
    ]
    assert written(read_bytes(jsonl(HEADER, *lines))) == [
        (f"{CWD}/a.py", ["x = 1"]),
        (f"{CWD}/a.py", ["x = 2"]),
    ]


def test_places(home, monkeypatch):
    assert home / ".local/share/goose/sessions" in places("goose")
    monkeypatch.setenv("GOOSE_PATH_ROOT", str(home / "root"))
    assert places("goose") == [home / "root/data/sessions"]
