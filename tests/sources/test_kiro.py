from tests.sources.agent_logs import voices, written
from tests.sources.samples import CWD, document, jsonl, kiro, read_bytes

PROMPT = kiro("Prompt", ("text", "Move it"))


def test_summaries_and_open_files_are_not_the_user():
    prompt = kiro("Prompt", ("text", "Move it\n<OPEN-EDITOR-FILES>a.py</OPEN-EDITOR-FILES>"))
    reading = read_bytes(jsonl(prompt, {"kind": "Compaction", "data": {"summary": "So far"}}))
    assert voices(reading) == [("user", "Move it"), ("system", "a.py"), ("system", "So far")]


def test_only_the_clis_edits_that_were_made_count():
    def run(call, status, **arguments):
        return [
            kiro("AssistantMessage", ("toolUse", {"toolUseId": call, "name": "write", "input": arguments})),
            kiro("ToolResults", ("toolResult", {"toolUseId": call, "status": status})),
        ]

    made = run("c1", "success", path="/a", oldStr="x", newStr="x\none")
    reading = read_bytes(jsonl(PROMPT, *made, *run("c2", "error", path="/b", content="two")))
    assert written(reading) == [("/a", ["one"])]


def test_the_databases_edits_succeed_in_the_next_pair():
    use = {"id": "c1", "name": "fs_write", "args": {"command": "create", "path": "a", "file_text": "one"}}
    place = {"env_state": {"current_working_directory": CWD}}
    results = {"ToolUseResults": {"tool_use_results": [{"tool_use_id": "c1", "status": "Success"}]}}
    history = [
        {"user": {"content": {}, "env_context": place}, "assistant": {"ToolUse": {"tool_uses": [use]}}},
        {"user": {"content": results}, "assistant": {}},
    ]
    assert written(read_bytes(document({"history": history}))) == [(f"{CWD}/a", ["one"])]


def test_an_executions_edit_counts_once_it_is_accepted():
    change = {"file": "a", "originalContent": "x", "modifiedContent": "x\none"}
    actions = [
        {"actionId": state, "actionType": "replace", "actionState": state, "input": change}
        for state in ("Rejected", "Accepted")
    ]
    assert written(read_bytes(document({"executionId": "e1", "actions": actions}))) == [("a", ["one"])]
