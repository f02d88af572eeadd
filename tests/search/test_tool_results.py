"""An archived output and the conversation that saw it."""

import json
import shutil

import pytest

from lattice import Store
from tests.support import claude_record, jsonl, long_output, say, tool_result, tool_use, write

ERROR = "error: heron socket refused"
SOURCE = "".join(f"def step_{n}(order):\n    return order.total + {n}\n\n" for n in range(300)) + "# osprey\n"


def add_call(store, session, tool, result):
    turns = [
        ("user", "Deploy it."),
        ("assistant", tool_use("t1", tool, target="site")),
        ("user", tool_result("t1", result)),
        ("assistant", "Opened port 8443."),
    ]
    records = (claude_record(session, number, *turn) for number, turn in enumerate(turns))
    path = write(store.path.parent / "logs" / f"{session}.jsonl", jsonl(*records))
    store.add(path)
    return path


@pytest.mark.parametrize("origin", [{}, {"session": "s1", "call": "t1"}], ids=["run", "hook"])
def test_an_output_behind_a_receipt_leads_to_its_conversation(store, origin):
    put = store.put(long_output("deploy", ERROR), tool="Bash", **origin)
    assert store.search(ERROR).results[0].conversation is None
    add_call(store, "s1", "Bash", f"Exit code 1\n{put.content}")
    (conversation,) = store.ls()
    say(store, "s2", "something else")
    for filters in ({}, {"conversation": conversation.id}, {"agent": "claude"}):
        best = store.search(ERROR, **filters).results[0]
        assert (best.id, best.conversation, best.agent) == (put.artifact, conversation.id, "claude")
    other = next(listed.id for listed in store.ls() if listed != conversation)
    assert store.search(ERROR, conversation=other).results == []
    for name in (put.artifact, put.observation):
        shown = store.show(name, context=1)
        assert [message.kind for message in shown.before] == ["tool_call"]
        assert [message.text for message in shown.after] == ["Opened port 8443."]
        assert shown.record == store.show(f"{conversation.id}:3").id


@pytest.mark.parametrize("is_log_first", [False, True])
def test_an_output_leads_to_its_call_whichever_was_stored_first(store, is_log_first):
    if is_log_first:
        add_call(store, "s1", "Bash", "cut short")
    put = store.put(long_output("deploy", ERROR), session="s1", call="t1")
    assert store.search(ERROR).results
    store.commit()
    add_call(store, "s1", "Bash", "cut short")
    assert store.show(put.artifact).record == store.show(f"{store.ls()[0].id}:3").id


def test_the_link_is_the_same_after_the_cache_is_deleted(store):
    add_call(store, "s1", "Bash", "cut short")
    store.put(long_output("deploy", ERROR), session="s1", call="t1")
    before = store.search(ERROR)
    store.close()
    shutil.rmtree(store.path / "cache")
    with Store(store.path) as reopened:
        assert reopened.search(ERROR) == before and before.results[0].conversation


def test_an_output_with_no_call_is_placed_in_its_session_by_time(store, monkeypatch):
    say(store, "s1", "first", "second", "third")
    monkeypatch.setenv("LATTICE_NOW", "2026-03-01T09:00:01.500Z")
    shown = store.show(store.put(ERROR, session="s1").artifact, context=1)
    assert [message.text for message in shown.before + shown.after] == ["second", "third"]


def test_exports_give_the_output_in_place_of_its_receipt(store):
    output = long_output("deploy", ERROR)
    path = add_call(store, "s1", "Bash", "Exit code 1\n" + store.put(output).content)
    name = store.ls()[0].id
    assert output.encode() in b"".join(store.export(name, format="markdown"))
    document = json.loads(b"".join(store.export(name, format="canonical")))
    assert document["messages"][2]["content"] == f"Exit code 1\n{output}"
    assert b"".join(store.export(name)) == path.read_bytes()


@pytest.mark.parametrize("number", ["{:6}→", "{}\t", ""])
@pytest.mark.parametrize("phrase", [False, True])
def test_a_file_that_the_agent_read_is_one_result(store, number, phrase):
    store.put(SOURCE, tool="Read", session="s1", call="t1")
    lines = (number.format(n) + line for n, line in enumerate(SOURCE.splitlines(), 1))
    add_call(store, "s1", "Read", "\n".join(lines) + "\n<system-reminder>Take care.</system-reminder>")
    (result,) = store.search("osprey", phrase=phrase).results
    assert (result.kind, result.source.line) == ("tool_result", 3)


@pytest.mark.parametrize("number", ["{:6}→", "{}\t"])
def test_a_line_s_number_is_no_word_of_a_file_but_a_phrase_finds_it(store, number):
    lines = (number.format(n) + ("return 201" if n == 7 else "pass") for n in range(1, 500))
    add_call(store, "s1", "Read", "\n".join(lines))
    assert store.search("404").results == []
    assert len(store.search("201").results) == 1
    for phrase in ("404", number.format(404) + "pass", number.format(7) + "return 201"):
        assert len(store.search(phrase, phrase=True).results) == 1


def test_numbers_that_do_not_count_lines_are_words(store):
    add_call(store, "s1", "Bash", "status\tcount\n200\t17\n404\t3\n500\t1")
    assert len(store.search("404").results) == 1


def test_what_the_log_left_out_of_an_output_is_still_found(store):
    output = long_output("deploy", ERROR)
    put = store.put(output, session="s1", call="t1", replace=False)
    add_call(store, "s1", "Bash", output[:2000] + "heron: the rest was cut")
    assert put.artifact in [result.id for result in store.search("heron", phrase=True).results]
