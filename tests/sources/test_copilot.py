import pytest

from lattice.sources.discovery import agent_folders
from tests.sources.agent_logs import details, tokens, voices, written
from tests.sources.samples import CWD, SESSION, copilot, jsonl, parse, read_bytes, read_file, write

START = copilot("session.start", sessionId=SESSION, context={"cwd": CWD, "branch": "fix-ports"})


def read(*events):
    return read_bytes(jsonl(START, *events))


def run(call, tool, arguments, output="ok", success=True):
    return [
        copilot("tool.execution_start", toolCallId=call, toolName=tool, arguments=arguments),
        copilot("tool.execution_complete", toolCallId=call, success=success, result={"content": output}),
    ]


def test_the_header_gives_the_id_folder_and_branch():
    reading = read()
    assert (reading.log.identity, reading.log.cwd) == ((SESSION,), CWD)
    assert details(reading)[0].git_branch == "fix-ports"


@pytest.mark.parametrize("mark", [{"source": "skill-pdf"}, {"isAutopilotContinuation": True}])
def test_a_prompt_that_no_one_typed_is_the_systems(mark):
    assert voices(read(copilot("user.message", content="Go on", **mark))) == [("system", "Go on")]


def test_a_subagent_is_told_apart_within_its_parents_log():
    events = [copilot("user.message", content="Count"), copilot("assistant.message", content="Nine")]
    reading = read(*(event | {"agentId": "a1"} for event in events))
    assert [(e.role, e.name) for e in reading.events] == [("system", None), ("assistant", "subagent")]


def test_an_answer_to_a_question_is_the_user():
    reading = read(*run("c1", "ask_user", {"question": "Which?"}, "User responded: The spare box"))
    assert voices(reading)[-1] == ("user", "The spare box")


def test_a_session_of_the_first_versions_is_one_document():
    prompt = {"role": "user", "content": "Hi\n<reminder>Be brief</reminder>"}
    reading = read_bytes(jsonl({"sessionId": SESSION, "chatMessages": [prompt], "timeline": []}))
    assert (reading.log.agent, voices(reading)) == ("copilot", [("user", "Hi"), ("system", "Be brief")])


def test_only_edits_that_were_made_count():
    patch = "*** Begin Patch\n*** Add File: c.py\n+three\n*** End Patch"
    reading = read(
        *run("c1", "create", {"path": "a.py", "file_text": "one\n"}),
        *run("c2", "edit", {"path": "b.py", "old_str": "x", "new_str": "two"}, success=False),
        *run("c3", "apply_patch", patch),
        *run("c4", "bash", {"command": "cat > d.py <<'X'\nfour\nX\nfalse"}, "<exited with exit code 1>"),
    )
    expected = [("a.py", "one"), ("c.py", "three"), ("d.py", "four")]
    assert written(reading) == [(f"{CWD}/{name}", [line]) for name, line in expected]
    assert [call for record in details(reading) for call in record.failed_calls] == ["c2", "c4"]


def test_cached_tokens_are_not_counted_twice():
    usage = {"inputTokens": 100, "outputTokens": 7, "cacheReadTokens": 60, "cacheWriteTokens": 10}
    assert tokens(read(copilot("session.shutdown", modelMetrics={"m": {"usage": usage}}))) == [
        (30, 7, 60, 10)
    ]


def test_the_totals_do_not_count_where_each_request_does():
    usage = {"inputTokens": 100, "outputTokens": 7}
    totals = copilot("session.shutdown", modelMetrics={"m": {"usage": usage}}, accountingSnapshot={})
    assert tokens(read(copilot("session.usage_record", usage=usage), totals)) == [(100, 7, 0, 0)]


@pytest.mark.parametrize("name", ["Port: it's 80", "'Port: it''s 80'", "|-\n  Port:\n  it's 80"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_workspace_file_names_the_session(tmp_path, name, ending):
    text = f"id: x\nname: {name}\nuser_named: true\nupdated_at: now\n"
    write(tmp_path / "workspace.yaml", text.replace("\n", ending).encode())
    record = read_file(tmp_path / "events.jsonl", jsonl(START)).records[-1]
    parsed = parse("copilot", record.data, hint=record.hint)
    assert (parsed.title, parsed.is_title_by_person) == ("Port: it's 80", True)


def test_only_the_log_in_a_sessions_folder_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    session = tmp_path / "session-state" / SESSION
    assert read_file(session / "events.jsonl", jsonl(START)).logs
    assert not read_file(session / "files/chat.jsonl", jsonl({"role": "user", "content": "Hi"})).logs
    assert [place.path for place in agent_folders() if place.exists] == [session.parent]
