"""OpenCode's speakers and details, and Kilo Code, which shares its formats."""

import json

import pytest

from tests.sources.agent_logs import database, details, places, stored, tokens, typed, undone, voices, written
from tests.sources.samples import CWD, PLAIN, TALK, WHEN_MS, document, read_bytes, read_file, text, write


def says(role, *parts, **members):
    return {"info": {"role": role, "time": {"created": WHEN_MS}, **members}, "parts": parts}


def tool(name, arguments, status="completed", **state):
    call = f"{name}-{status}"
    return {
        "type": "tool",
        "tool": name,
        "callID": call,
        "state": {"status": status, "input": arguments, **state},
    }


def read(path, *messages, revert=None, **tables):
    rows = [
        {"id": f"msg_{n}", "session_id": "ses_1", "time_created": n, "data": json.dumps(message["info"])}
        for n, message in enumerate(messages)
    ]
    parts = [
        {"id": f"prt_{n}{m}", "message_id": f"msg_{n}", "data": json.dumps(part)}
        for n, message in enumerate(messages)
        for m, part in enumerate(message["parts"])
    ]
    session = {"id": "ses_1", "directory": CWD, "revert": json.dumps(revert)}
    return read_file(database(path, session=[session], message=rows, part=parts, **tables))


def export(*messages, version="1.9.0"):
    return read_bytes(
        document({"info": {"id": "ses_1", "directory": CWD, "version": version}, "messages": messages})
    )


@pytest.fixture(params=["database", "export"])
def reader(request, tmp_path):
    return (
        export if request.param == "export" else lambda *messages: read(tmp_path / "opencode.db", *messages)
    )


def test_who_spoke(reader):
    reading = reader(
        says("user", text("A notice") | {"ignored": True}, {"type": "subtask", "prompt": "Review it all"}),
        says("assistant", text("Summary"), summary=True),
        says("user", text("Go on"), summary={"diffs": []}),
    )
    expected = [("system", "A notice"), ("system", "Review it all"), ("system", "Summary"), ("user", "Go on")]
    assert voices(reading) == expected


def test_answers_are_the_user(reader):
    asked = tool("question", {}, output="Answered", metadata={"answers": [["The spare box"], ["Mon", "Fri"]]})
    assert typed(reader(says("assistant", asked))) == ["The spare box\nMon, Fri"]


def test_edits_usage_and_model(reader):
    counts = {"total": 40, "input": 7, "output": 3, "reasoning": 10, "cache": {"read": 20, "write": 0}}
    reading = reader(
        says(
            "assistant",
            tool("edit", {"filePath": "a.py", "oldString": "x = 1", "newString": "x = 2"}),
            tool("write", {"filePath": "b.py", "content": "y"}, "error"),
            {"type": "step-finish", "tokens": counts},
            modelID="m1",
            tokens=counts,
        )
    )
    assert (written(reading), tokens(reading)) == ([(f"{CWD}/a.py", ["x = 2"])], [(7, 13, 20, 0)])
    assert details(reading)[0].model == "m1"


def test_reverted_messages_are_undone(tmp_path):
    messages = says("user", text("Start")), says("user", text("Use UDP")), says("assistant", text("Switched"))
    assert undone(read(tmp_path / "a.db", *messages, revert={"messageID": "msg_1"})) == [
        "Use UDP",
        "Switched",
    ]


@pytest.mark.parametrize("agent", ["opencode", "kilo"])
def test_a_variable_names_the_database(agent, home, monkeypatch):
    monkeypatch.setenv(f"{agent.upper()}_DB", str(home / "work.db"))
    assert home / "work.db" in places(agent)
    assert read(home / "work.db", says("user", text("Hi"))).log.agent == agent
    monkeypatch.setenv(f"{agent.upper()}_DB", "work.db")
    assert home / ".local/share" / agent / "work.db" in places(agent)


def test_kilos_database_is_known_by_its_name_or_its_own_tables(tmp_path):
    hello = says("user", text("Hi"))
    named = read(tmp_path / "kilo.db", hello, credential=[{"value": "private"}])
    renamed = read(tmp_path / "copy.db", hello, kilo_board=[{"id": 1}])
    assert (named.log.agent, renamed.log.agent, typed(named)) == ("kilo", "kilo", ["Hi"])
    assert b"private" not in stored(named)


def test_kilos_export_is_known_by_its_version():
    hello = says("user", text("Hi"))
    assert [export(hello, version=version).log.agent for version in ("7.5.0", "1.17.0")] == [
        "kilo",
        "opencode",
    ]


def test_kilos_older_tasks_are_read_as_clines_are(home):
    (tasks,) = (place for place in places("kilo") if "kilocode.kilo-code" in place.parts)
    write(tasks / "t1/history_item.json", document({"id": "t1", "workspace": CWD, "tokensIn": 7}))
    messages = [{"role": "user", "content": f"<task>\n{PLAIN[0]['content']}\n</task>"}, PLAIN[1]]
    reading = read_file(tasks / "t1/api_conversation_history.json", document(messages))
    assert (reading.log.agent, reading.log.cwd, reading.said) == ("kilo", CWD, TALK)
    assert tokens(reading) == [(7, 0, 0, 0)]
