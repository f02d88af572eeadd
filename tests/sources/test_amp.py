from tests.sources.agent_logs import details, tokens, voices, written
from tests.sources.samples import CWD, WHEN, WHEN_MS, document, read_bytes, text

TREE = {"uri": f"file://{CWD}", "repository": {"ref": "refs/heads/fix/ports"}}


def read(*messages, **members):
    thread = {"v": 3, "id": "T-1", "messages": messages, "env": {"initial": {"trees": [TREE]}}}
    return read_bytes(document(thread | members))


def run(call, tool, arguments, **outcome):
    return [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": call, "name": tool, "input": arguments}],
        },
        {"role": "user", "content": [{"type": "tool_result", "toolUseID": call, "run": outcome}]},
    ]


def test_a_thread_has_its_title_folder_branch_times_and_tokens():
    usage = {"timestamp": WHEN, "inputTokens": 3, "outputTokens": 9, "cacheReadInputTokens": 50}
    reading = read(
        {"role": "user", "content": [text("Hi")], "meta": {"sentAt": WHEN_MS - 5}},
        {"role": "assistant", "content": [text("Hello")], "usage": usage},
        title="Greeting",
    )
    assert (reading.log.title, reading.log.cwd) == ("Greeting", CWD)
    assert [event.time for event in reading.events] == [WHEN_MS - 5, WHEN_MS]
    assert tokens(reading) == [(3, 9, 50, 0)]
    assert [record.git_branch for record in details(reading)] == [None, None, "fix/ports"]


def test_summaries_and_mentioned_files_are_not_the_user():
    summary = {"type": "summary", "summary": {"type": "message", "summary": "So far"}}
    mention = {"role": "user", "content": [text("See @a")], "fileMentions": {"files": [{"content": "x = 1"}]}}
    reading = read({"role": "info", "content": [summary]}, mention)
    assert voices(reading) == [("system", "So far"), ("user", "See @a"), ("system", "x = 1")]


def test_only_edits_that_were_made_count():
    reading = read(
        *run("c1", "edit_file", {"path": "/a", "old_str": "x", "new_str": "one"}, status="done", result="ok"),
        *run(
            "c2", "create_file", {"path": "/b", "content": "two"}, status="error", error={"message": "Full"}
        ),
    )
    assert written(reading) == [("/a", ["one"])]
    assert voices(reading)[-1] == ("tool", "Full")
