import pytest

from lattice.sources.messages import messages_of
from tests.sources.agent_logs import tokens, voices, written
from tests.sources.samples import CWD, SESSION, WHEN_MS, document, read_bytes, read_file, write


def item(role, content, **members):
    return {"message": {"role": role, "content": content}, "contextItems": [], **members}


def session(*history, **members):
    header = {"sessionId": SESSION, "workspaceDirectory": f"file://{CWD}"}
    return document({**header, "history": history, **members})


def run(call, tool, arguments, status="done", output="ok"):
    function = {"function": {"name": tool, "arguments": arguments}}
    state = {"toolCallId": call, "toolCall": function, "status": status, "output": [{"content": output}]}
    return item("assistant", "", toolCallStates=[state])


def test_an_editors_session_shows_each_thing_once():
    repeated = {"message": {"role": "tool", "content": "port = 80", "toolCallId": "c1"}}
    reading = read_bytes(
        session(
            item("user", "Read it", contextItems=[{"content": "attached"}]),
            item("thinking", "Hm."),
            run("c1", "read_file", {}, output="port = 80"),
            repeated,
            item("assistant", "So far", conversationSummary="So far"),
        )
    )
    assert reading.log.cwd == CWD
    assert [(message.role, message.text) for message in messages_of("continue", reading.records)] == [
        ("user", "Read it"),
        ("system", "attached"),
        ("assistant", "Hm."),
        ("assistant", "read_file"),
        ("tool", "port = 80"),
        ("system", "So far"),
    ]


@pytest.mark.parametrize("how", ["answered", "provided custom answer", "selected option 2"])
def test_an_answer_to_a_question_is_the_user(how):
    reading = read_bytes(session(run("c1", "AskQuestion", {}, output=f'User {how}: "The spare box"')))
    assert voices(reading)[-1] == ("user", "The spare box")


@pytest.mark.parametrize(
    ("folder", "members", "agent"),
    [
        ("sessions", {}, "continue"),
        (".continue/sessions", {"sessionType": "chat"}, "continue"),
        ("kiro.kiroagent/a", {}, "kiro"),
        ("copy", {"sessionType": "vibe"}, "kiro"),
    ],
)
def test_kiros_sessions_stay_kiros(tmp_path, folder, members, agent):
    log = read_file(tmp_path / folder / "s.json", session(item("user", "Hi"), **members)).log
    assert (log.agent, log.identity) == (agent, (SESSION,))


def test_the_index_dates_a_session(tmp_path):
    index = [{"sessionId": "other", "dateCreated": "1"}, {"sessionId": SESSION, "dateCreated": str(WHEN_MS)}]
    write(tmp_path / "sessions.json", document(index))
    assert read_file(tmp_path / "s.json", session(item("user", "Hi"))).events[0].time == WHEN_MS


def test_only_edits_that_were_made_count():
    change = {"file_path": "a", "edits": [{"old_string": "x", "new_string": "x\none"}]}
    refused = run("c2", "Write", {"filepath": "b", "content": "two"}, status="canceled")
    assert written(read_bytes(session(run("c1", "MultiEdit", change), refused))) == [(f"{CWD}/a", ["one"])]


def test_the_total_counts_only_if_the_replies_have_no_counts():
    total = {"promptTokens": 500, "completionTokens": 50}
    assert tokens(read_bytes(session(item("assistant", "Hi"), usage=total))) == [(500, 50, 0, 0)]
    reply = item("assistant", "Hi")
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 60}}
    reply["message"]["usage"] = usage
    assert tokens(read_bytes(session(reply, usage=total))) == [(40, 5, 60, 0)]
