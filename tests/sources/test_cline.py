"""Cline, and Roo Code, whose tasks have the same form."""

import json

import pytest

from lattice.sources.discovery import agent_folders
from lattice.sources.places import editor_data
from tests.sources.agent_logs import tokens, voices, written
from tests.sources.samples import CWD, WHEN_MS, document, read_bytes, read_file, text, write

ENVIRONMENT = f"<environment_details>\n# Current Working Directory ({CWD}) Files\n</environment_details>"
HISTORY = "api_conversation_history.json"


def user(*texts):
    return {"role": "user", "content": [text(each) for each in texts]}


def reply(words):
    return {"role": "assistant", "content": words}


def native_result(output):
    return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": output}]}


TASK = user("<task>\nMove the port\n</task>", ENVIRONMENT)


@pytest.fixture
def task(tmp_path):
    return tmp_path / "tasks" / str(WHEN_MS)


def typed(task, *messages):
    return [text for role, text in voices(read_file(task / HISTORY, document(messages))) if role == "user"]


@pytest.mark.parametrize(
    ("extension", "agent"), [("saoudrizwan.claude-dev", "cline"), ("rooveterinaryinc.roo-cline", "roo")]
)
def test_the_extensions_folder_tells_the_agent(home, extension, agent):
    tasks = editor_data("Cursor") / "globalStorage" / extension / "tasks"
    data = document([TASK])
    reading = read_file(tasks / "t1" / HISTORY, data)
    assert (reading.log.agent, reading.log.identity, reading.log.cwd) == (agent, ("t1",), CWD)
    assert reading.bodies == [data]
    assert [(place.agent, place.path) for place in agent_folders() if place.exists] == [(agent, tasks)]


def test_roos_setting_moves_its_tasks(home):
    (editor_data("Code") / "globalStorage/rooveterinaryinc.roo-cline").mkdir(parents=True)
    (home / "moved/tasks").mkdir(parents=True)
    setting = f'"roo-cline.customStoragePath": {json.dumps(str(home / "moved"))},'
    write(editor_data("Code") / "settings.json", f"{{\n // A comment\n {setting}\n}}".encode())
    assert [(place.agent, place.path) for place in agent_folders() if place.exists] == [
        ("roo", home / "moved/tasks")
    ]


def test_a_renamed_task_is_known_by_its_wrappers():
    assert read_bytes(document([TASK])).log.agent == "cline"


def test_roos_item_gives_the_title_folder_parent_and_tokens(task):
    item = {"task": "Ports", "workspace": "/app", "parentTaskId": "t0", "tokensIn": 9, "tokensOut": 2}
    write(task / "history_item.json", document(item))
    reading = read_file(task / HISTORY, document([TASK]))
    log = reading.log
    assert (log.agent, log.title, log.cwd, log.parent) == ("roo", "Ports", "/app", ("t0",))
    assert tokens(reading) == [(9, 2, 0, 0)]


def test_clines_list_of_tasks_gives_the_title(task):
    listed = [{"id": "other", "task": "No"}, {"id": task.name, "task": "Ports"}]
    write(task.parent.parent / "state/taskHistory.json", document(listed))
    assert read_file(task / HISTORY, document([TASK])).log.title == "Ports"


def test_xml_calls_and_their_results_are_not_speech(task):
    messages = [
        reply("<thinking>Hm.</thinking>\nReading.\n<read_file>\n<path>a.xml</path>\n</read_file>"),
        user("[read_file for 'a.xml'] Result:", "<answer>42</answer>"),
        reply("<attempt_completion>\n<result>\nDone.\n</result>\n</attempt_completion>"),
    ]
    reading = read_file(task / HISTORY, document(messages))
    assert reading.said == [
        ("assistant", "thinking", "Hm."),
        ("assistant", "message", "Reading."),
        ("assistant", "tool_call", "read_file\npath: a.xml"),
        ("tool", "tool_result", "<answer>42</answer>"),
        ("assistant", "message", "Done."),
    ]
    assert reading.events[2].call == reading.events[3].call


@pytest.mark.parametrize(
    "message",
    [
        user("<task>\nUse 81\n</task>\n\n<file_content path='a'>80</file_content>", "# Remember the list"),
        user("[ask_followup_question for 'Which?'] Result:", "<answer>\nUse 81\n</answer>", ENVIRONMENT),
        user(
            "[write_to_file for 'a'] Result:\nThe user denied this, saying:\n<feedback>\nUse 81\n</feedback>"
        ),
        user("[TASK RESUMPTION] It stopped.", "New instructions:\n<user_message>\nUse 81\n</user_message>"),
        user('<mode_notice>Now acting</mode_notice><user_input mode="act">Use 81</user_input>'),
        native_result("<user_message>\nUse 81\n</user_message>"),
        native_result(json.dumps({"status": "denied", "feedback": "Use 81"})),
        user("Use 81"),
    ],
)
def test_only_what_the_person_typed_is_the_user(task, message):
    assert typed(task, message) == ["Use 81"]


def test_reminders_and_summaries_are_not_the_user(task):
    marks = ({"isSummary": True}, {"metadata": {"displayRole": "system"}}, {"metadata": {"userRunSpan": 0}})
    assert (
        typed(task, user("[ERROR] You did not use a tool"), *(user("So far") | mark for mark in marks)) == []
    )


@pytest.mark.parametrize(
    ("tool", "change"),
    [
        ("write_to_file", "<content>\none\n</content>"),
        ("replace_in_file", "<diff>\n------- SEARCH\nx\n=======\nx\none\n+++++++ REPLACE\n</diff>"),
        (
            "apply_diff",
            "<diff>\n<<<<<<< SEARCH\n:start_line:3\n-------\nx\n=======\none\n>>>>>>> REPLACE\n</diff>",
        ),
    ],
)
def test_an_edit_counts_each_time_that_it_is_made(task, tool, change):
    messages = [TASK]
    for outcome in ("Saved.", "The user denied this operation.", "Saved."):
        messages += [reply(f"<{tool}>\n<path>a</path>\n{change}\n</{tool}>")]
        messages += [user(f"[{tool} for 'a'] Result:", outcome)]
    assert written(read_file(task / HISTORY, document(messages))) == [(f"{CWD}/a", ["one"])] * 2


def test_the_display_log_dates_the_messages_and_is_read_only_when_alone(task):
    shown = [
        {"ts": WHEN_MS + 1, "type": "say", "say": "text", "text": "Move it", "conversationHistoryIndex": -1},
        {"ts": WHEN_MS + 9, "type": "say", "say": "text", "text": "Moved", "conversationHistoryIndex": 0},
    ]
    alone = read_file(task / "ui_messages.json", document(shown))
    assert voices(alone) == [("user", "Move it"), ("assistant", "Moved")]
    whole = read_file(task / HISTORY, document([user("Move it"), reply("Moved")]))
    assert [event.time for event in whole.events] == [WHEN_MS + 1, WHEN_MS + 9]
    assert whole.log.identity == alone.log.identity
    assert not read_file(task / "ui_messages.json").logs


def test_the_cli_says_within_a_result_whether_its_edit_was_made(task):
    def run(call, tool, arguments, **outcome):
        result = {"type": "tool_result", "tool_use_id": call, "content": json.dumps({"query": "", **outcome})}
        use = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
        return [reply([use]), {"role": "user", "content": [result]}]

    script = "cat > b <<'X'\ntwo\nX\nfalse"
    messages = [
        *run("c1", "editor", {"path": "a", "new_text": "one"}, error="No match", success=False),
        *run(
            "c2", "run_commands", {"commands": [script]}, result="[Command exited with code 1]", success=False
        ),
    ]
    reading = read_file(task / HISTORY, document(messages))
    assert (written(reading), voices(reading)[1]) == ([("b", ["two"])], ("tool", "No match"))


def test_a_task_that_is_cut_off_keeps_its_whole_messages(task):
    reading = read_file(task / HISTORY, document([user("One"), reply("Two")])[:-9])
    assert voices(reading) == [("user", "One")]
    assert [problem.reason for problem in reading.others] == ["the JSON document is cut off"]


def test_a_subagent_names_its_parent_wherever_it_lies():
    origin = {"subagent": "a1", "parentThreadId": "s1"}
    header = {"version": 1, "agent": "subagent", "updated_at": "", "sessionId": "s1__a1", "origin": origin}
    assert read_bytes(document(header | {"messages": [user("Count")]})).log.parent == ("s1",)


def test_a_session_of_the_cli_has_its_manifest_and_subagents(tmp_path):
    def session(name, *messages):
        header = {"version": 1, "agent": "lead", "updated_at": "", "sessionId": name}
        return read_file(tmp_path / f"s1/{name}.messages.json", document(header | {"messages": messages}))

    write(tmp_path / "s1/s1.json", document({"cwd": CWD, "metadata": {"title": "Ports"}}))
    use = {"type": "tool_use", "id": "c1", "name": "editor", "input": {"path": "a", "new_text": "one"}}
    metrics = {"inputTokens": 100, "outputTokens": 5, "cacheReadTokens": 60}
    lead = session(
        "s1",
        reply([use]) | {"metrics": metrics},
        native_result([{"query": "a", "result": "Made", "success": True}]),
    )
    assert (lead.log.title, lead.log.cwd, voices(lead)[-1]) == ("Ports", CWD, ("tool", "Made"))
    assert (written(lead), tokens(lead)) == ([(f"{CWD}/a", ["one"])], [(40, 5, 60, 0)])
    child = session("helper", user("Count")).log
    assert (child.parent, child.cwd, child.title) == (("s1",), CWD, None)
