import pytest

from tests.sources.agent_logs import details, places, tokens, undone, voices, written
from tests.sources.samples import CWD, SESSION, jsonl, parse, qwen, read_bytes, read_file, write


def call(name, number, **arguments):
    return qwen("assistant", {"functionCall": {"id": f"c{number}", "name": name, "args": arguments}})


def result(name, number, **response):
    return qwen("tool_result", {"functionResponse": {"id": f"c{number}", "name": name, "response": response}})


def system(subtype, **payload):
    return qwen("system", subtype=subtype, systemPayload=payload)


def test_a_log_that_opens_with_bookkeeping_is_not_claudes():
    log = read_bytes(jsonl(system("ui_telemetry"), qwen("user", {"text": "Hello"}))).log
    assert (log.agent, log.identity, log.cwd) == ("qwen", (SESSION,), CWD)


@pytest.mark.parametrize(
    "mark", [{"subtype": "notification"}, {"subtype": "cron"}, {"provenance": "goal_runtime"}]
)
def test_a_prompt_that_no_one_typed_is_the_systems(mark):
    assert voices(read_bytes(jsonl(qwen("user", {"text": "Go on"}, **mark)))) == [("system", "Go on")]


def test_mentioned_files_and_expanded_commands_are_not_the_user():
    files = [{"text": "\n--- Content from referenced files ---"}, {"text": "port = 80"}]
    expanded = qwen("user", {"text": "Review the diff."}, systemPayload={"displayText": "/review"})
    reading = read_bytes(jsonl(qwen("user", {"text": "Read @a.toml"}, *files), expanded))
    assert [text for role, text in voices(reading) if role == "user"] == ["Read @a.toml", "/review"]
    assert {("system", "port = 80"), ("system", "Review the diff.")} <= set(voices(reading))


def test_an_answer_to_a_question_is_the_user():
    output = "User has provided the following answers:\n\n**Host**: The spare box\n**Day**: Friday"
    reading = read_bytes(
        jsonl(result("ask_user_question", 1, output=output), result("grep", 2, output=output))
    )
    assert [text for role, text in voices(reading) if role == "user"] == ["The spare box\nFriday"]


@pytest.mark.parametrize(("source", "by_person"), [("manual", True), (None, True), ("auto", False)])
def test_a_title_says_who_gave_it(source, by_person):
    parsed = parse("qwen", system("custom_title", customTitle="Ports", titleSource=source))
    assert (parsed.title, parsed.is_title_by_person) == ("Ports", by_person)


def test_a_subagent_has_its_parent_and_description(tmp_path):
    write(tmp_path / "agent-x.meta.json", b'{"description": "Count ports"}')
    task = qwen("user", {"text": "Count"}, isSidechain=True, agentId="x")
    reading = read_file(tmp_path / "agent-x.jsonl", jsonl(task))
    log = reading.log
    assert (log.identity, log.parent, log.title) == ((SESSION, "x"), (SESSION,), "Count ports")
    assert voices(reading) == [("system", "Count")]


def test_a_rewind_undoes_the_turns_that_it_branches_off_before():
    reading = read_bytes(
        jsonl(
            qwen("user", {"text": "Pick a port"}, uuid="1"),
            qwen("assistant", {"text": "80"}, uuid="2", parentUuid="1"),
            qwen("user", {"text": "Use UDP"}, uuid="3", parentUuid="2"),
            qwen("assistant", {"text": "Switched"}, uuid="4", parentUuid="3"),
            system("rewind") | {"uuid": "5", "parentUuid": "2"},
            system("session_artifact_snapshot") | {"uuid": "6", "parentUuid": "4"},
        )
    )
    assert undone(reading) == ["Use UDP", "Switched"]


def test_only_edits_that_were_made_count():
    reading = read_bytes(
        jsonl(
            call("edit", 1, file_path="a.py", old_string="x = 1", new_string="x = 2"),
            result("edit", 1, output="ok"),
            call("write_file", 2, file_path="b.py", content="y = 1"),
            result("write_file", 2, error="denied"),
        )
    )
    assert written(reading) == [(f"{CWD}/a.py", ["x = 2"])]


def test_usage_counts_cached_tokens_and_thoughts_once():
    usage = {"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 9}
    usage |= {"thoughtsTokenCount": 4, "totalTokenCount": 109}
    reading = read_bytes(jsonl(qwen("assistant", {"text": "Hi"}, usageMetadata=usage, gitBranch="ports")))
    assert (tokens(reading), details(reading)[0].git_branch) == ([(40, 9, 60, 0)], "ports")


def test_the_runtime_folder_outranks_the_home(home, monkeypatch):
    monkeypatch.setenv("QWEN_HOME", str(home / "a"))
    monkeypatch.setenv("QWEN_RUNTIME_DIR", str(home / "b"))
    assert places("qwen") == [home / "b/projects"]
