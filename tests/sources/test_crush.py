import json
import sys
from base64 import b64encode

from tests.sources.agent_logs import database, places, stored, typed, voices, written
from tests.sources.samples import (
    ANSWER,
    ARGUMENTS,
    ASK,
    EVERYTHING,
    OUTPUT,
    THINK,
    document,
    read_file,
    write,
)

SESSION = {"id": "s1", "parent_session_id": None, "title": "Directions"}


def says(role, kind, summary=0, **data):
    parts = json.dumps([{"type": kind, "data": data}])
    common = {"session_id": "s1", "created_at": 1787220000, "is_summary_message": summary}
    return {"role": role, "parts": parts, **common}


def uses(call, name, arguments, output, **result):
    yield says("assistant", "tool_call", id=call, name=name, input=json.dumps(arguments))
    yield says("tool", "tool_result", tool_call_id=call, name=name, content=output, **result)


def read(folder, *messages, session=SESSION):
    files = [{"content": "private"}]
    return read_file(database(folder / "crush.db", sessions=[session], messages=messages, files=files))


def test_a_session_is_read_in_the_order_written_and_belongs_to_the_folder_above(tmp_path):
    reading = read(
        tmp_path / ".crush",
        says("user", "text", text=ASK),
        says("assistant", "reasoning", thinking=THINK),
        *uses("c1", "shell", ARGUMENTS, f"{OUTPUT}\n\n<cwd>/p</cwd>"),
        says("assistant", "text", text=ANSWER),
    )
    assert (reading.log.agent, reading.log.title, reading.log.cwd) == ("crush", "Directions", str(tmp_path))
    assert reading.said == EVERYTHING
    assert b"private" not in stored(reading)


def test_the_list_of_projects_leads_to_a_database_kept_elsewhere(home):
    listing = {"projects": [{"path": "/code/app", "data_dir": str(home / "data")}, {"path": 7}]}
    data = "AppData/Local" if sys.platform == "win32" else ".local/share"
    write(home / data / "crush/projects.json", document(listing))
    assert places("crush", home / "p") == [home / "data/crush.db", home / "p/.crush/crush.db"]
    assert read(home / "data", says("user", "text", text=ASK)).log.cwd == "/code/app"


def test_a_child_session_names_its_parent(tmp_path):
    child = SESSION | {"parent_session_id": "s0"}
    assert read(tmp_path, says("user", "text", text="Count"), session=child).log.parent == ("s0",)


def test_who_spoke(tmp_path):
    reading = read(
        tmp_path,
        says("assistant", "text", summary=1, text="Summary"),
        says("user", "binary", MIMEType="text/plain", Data=b64encode(b"port = 80").decode()),
        says("user", "shell_command", command="ls", output="a.py"),
        says("assistant", "finish", reason="error", message="Quota"),
    )
    expected = [
        ("system", "Summary"),
        ("system", "port = 80"),
        ("user", "ls"),
        ("tool", "a.py"),
        ("system", "Quota"),
    ]
    assert voices(reading) == expected


def test_answers_are_the_user(tmp_path):
    output = "Q1: Where?\nUser provided: The spare box\n\nQ2: Now?\nUser answered: no"
    assert typed(read(tmp_path, *uses("c1", "question", {}, output))) == ["The spare box\nno"]


def test_only_the_lines_that_really_changed_count(tmp_path):
    several = {"file_path": "/b.py", "edits": [{"old_string": old, "new_string": old * 2} for old in "pq"]}
    partly = json.dumps({"old_content": "p", "new_content": "pp", "edits_failed": [{"index": 2}]})
    diff = json.dumps({"diff": "--- a\n+++ b\n@@ -1 +1,2 @@\n x\n+y\n"})
    reading = read(
        tmp_path,
        *uses("c1", "write", {"file_path": "/a.py", "content": "x\ny"}, "File written: /a.py", metadata=diff),
        *uses(
            "c2",
            "multiedit",
            several,
            "Applied 1 of 2 edits to file: /b.py (1 edit(s) failed)",
            metadata=partly,
        ),
        *uses("c3", "write", {"file_path": "/c.py", "content": "z"}, "Denied", is_error=True),
    )
    assert written(reading) == [("/a.py", ["y"]), ("/b.py", ["pp"])]
