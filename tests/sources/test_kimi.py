import json
from hashlib import md5

from lattice.sources.sidecars import sidecars
from tests.sources.agent_logs import places, read_folder, tokens, typed, undone, voices, written
from tests.sources.samples import (
    ANSWER,
    ARGUMENTS,
    ASK,
    CWD,
    EVERYTHING,
    OUTPUT,
    SESSION,
    THINK,
    WHEN_MS,
    document,
    jsonl,
    read_bytes,
    read_file,
    text,
    write,
)  # fmt: skip

HEADER = {"type": "metadata", "protocol_version": "1.5", "created_at": WHEN_MS}
CALL = {"id": "c1", "function": {"name": "shell", "arguments": json.dumps(ARGUMENTS)}}
THOUGHT = {"type": "think", "think": THINK}


def prompt(words, **origin):
    message = {"role": "user", "content": [text(words)], "origin": {"kind": "user"} | origin}
    return {"type": "context.append_message", "message": message, "time": WHEN_MS}


def loop(kind, **members):
    return {"type": "context.append_loop_event", "event": {"type": kind, **members}, "time": WHEN_MS}


def uses(call, name, arguments, **result):
    yield loop("tool.call", toolCallId=call, name=name, args=arguments)
    yield loop("tool.result", toolCallId=call, result=result)


def read(*entries):
    return read_bytes(jsonl(HEADER, *entries))


def test_a_session_and_its_subagent_are_named_by_their_folders():
    folder = places("kimi")[0] / "wd_p" / "session_1"
    state = write(folder / "state.json", document({"title": "Ports", "cwd": CWD}))
    main = write(folder / "agents/main/wire.jsonl", jsonl(HEADER, prompt("Hi")))
    task = prompt("<git-context>\nmain\n</git-context>\n\nCount", kind="system_trigger", name="subagent")
    write(folder / "agents/agent-0/wire.jsonl", jsonl(HEADER, task, loop("content.part", part=text("Nine"))))
    reading = read_folder(folder)
    assert [(log.identity, log.parent, log.title, log.cwd) for log in reading.logs] == [
        (("session_1", "agent-0"), ("session_1",), None, CWD),
        (("session_1",), None, "Ports", CWD),
    ]
    assert typed(reading) == ["Hi"]
    assert [event.text for event in reading.events if event.is_task] == ["Count"]
    assert str(state) in sidecars(str(main))


def test_the_python_clis_stand_in_is_no_title(tmp_path):
    write(tmp_path / "state.json", document({"custom_title": "A subagent's task", "title_generated": False}))
    assert read_file(tmp_path / "wire.jsonl", jsonl(HEADER, prompt("Hi"))).log.title is None


def test_a_relayed_subagent_is_read_only_if_it_has_no_log():
    def relayed(words, **members):
        inner = {"type": "TurnBegin", "payload": {"user_input": words}}
        return {"timestamp": 1, "message": {"type": "SubagentEvent", "payload": {"event": inner, **members}}}

    reading = read(prompt("Hi"), relayed("Count"), relayed("Repeated", agent_id="a1"))
    assert voices(reading) == [("user", "Hi"), ("system", "Count")]


def test_logs_copied_into_one_folder_stay_apart(tmp_path):
    one, two = (read_file(tmp_path / "wire.jsonl", jsonl(HEADER, prompt(words))).log for words in "ab")
    assert one.identity != two.identity


def test_the_origin_says_who_spoke():
    reading = read(
        prompt("Plan mode is on", kind="injection"),
        prompt(
            "Review it all",
            kind="skill_activation",
            trigger="user-slash",
            skillName="review",
            skillArgs="a.py",
        ),
        {"type": "turn.steer", "input": [text("stop")], "origin": {"kind": "user"}},
        {"type": "context.apply_compaction", "summary": "Ports so far"},
    )
    assert voices(reading) == [
        ("system", "Plan mode is on"),
        ("user", "/review a.py"),
        ("system", "Review it all"),
        ("user", "stop"),
        ("system", "Ports so far"),
    ]


def test_an_answer_is_the_user():
    output = json.dumps({"answers": {"Where?": "The spare box"}})
    assert typed(read(*uses("c1", "AskUserQuestion", {}, output=output))) == ["The spare box"]


def test_undo_counts_prompts_and_not_shell_commands():
    shell = prompt("<bash-input>\nls\n</bash-input>", kind="shell_command")
    undo = {"type": "context.undo", "count": 1}
    assert undone(read(prompt("Start"), prompt("Use UDP"), shell, undo, prompt("Use TCP"))) == [
        "Use UDP",
        "ls",
    ]


def test_edits_and_usage():
    reading = read(
        {"type": "config.update", "cwd": CWD},
        *uses("c1", "Write", {"path": "a.py", "content": "x = 1"}, output="Wrote"),
        *uses(
            "c2", "Edit", {"path": "a.py", "old_string": "y", "new_string": "z"}, output="No", isError=True
        ),
        {"type": "usage.record", "usage": {"inputOther": 7, "output": 3, "inputCacheRead": 20}},
    )
    assert (written(reading), tokens(reading)) == ([(f"{CWD}/a.py", ["x = 1"])], [(7, 3, 20, 0)])


def test_the_python_cli_is_read_once_with_its_folder_and_title(home):
    write(home / ".kimi/kimi.json", document({"work_dirs": [{"path": "/other"}, {"path": CWD}]}))
    folder = places("kimi")[1] / md5(CWD.encode()).hexdigest() / SESSION
    write(folder / "state.json", document({"custom_title": "Directions"}))
    context = [
        {"role": "_checkpoint", "id": 0},
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": [THOUGHT], "tool_calls": [CALL]},
        {"role": "tool", "content": OUTPUT, "tool_call_id": "c1"},
        {"role": "assistant", "content": ANSWER},
    ]
    write(folder / "context.jsonl", jsonl(*context))
    alone = read_folder(folder)
    wire = [
        ("TurnBegin", {"user_input": ASK}),
        ("ContentPart", THOUGHT),
        ("ToolCall", CALL),
        ("ToolResult", {"tool_call_id": "c1", "return_value": {"output": OUTPUT}}),
        ("ContentPart", text(ANSWER)),
    ]
    lines = ({"timestamp": WHEN_MS / 1000, "message": {"type": kind, "payload": data}} for kind, data in wire)
    write(folder / "wire.jsonl", jsonl(*lines))
    both = read_folder(folder)
    for reading in (alone, both):
        assert reading.said == EVERYTHING
        assert (reading.log.identity, reading.log.cwd, reading.log.title) == ((SESSION,), CWD, "Directions")
    assert {event.time for event in both.events} == {WHEN_MS}
