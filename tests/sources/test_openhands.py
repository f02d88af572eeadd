import pytest

from lattice.sources.sidecars import sidecars
from lattice.system import clock
from tests.sources.agent_logs import places, read_folder, stored, tokens, typed, undone, voices, written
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
    text,
    write,
)  # fmt: skip

NAME = SESSION.replace("-", "")
STATE = {"id": SESSION, "workspace": {"working_dir": CWD}, "secret_registry": {"secret_sources": "private"}}


def event(kind, source, **members):
    return {"id": "e", "timestamp": "2026-08-20T10:00:00", "source": source, "kind": kind, **members}


def says(source, words, **members):
    return event("MessageEvent", source, llm_message={"role": "user", "content": [text(words)]}, **members)


def uses(call, tool, action, observation, **members):
    yield event("ActionEvent", "agent", tool_name=tool, tool_call_id=call, action=action, **members)
    yield event("ObservationEvent", "environment", tool_name=tool, tool_call_id=call, observation=observation)


def read(*events, state=STATE, first=0, name=NAME):
    folder = places("openhands")[0] / name
    if state:
        write(folder / "base_state.json", document(state))
    for number, value in enumerate(events, first):
        write(folder / f"events/event-{number:05}-{SESSION}.json", document(value))
    return read_folder(folder)


@pytest.mark.parametrize("state", [STATE, None])
def test_a_folder_is_one_conversation_in_the_order_of_its_numbers(state):
    reading = read(
        says("user", ASK),
        *uses("c1", "shell", ARGUMENTS | {"kind": "A"}, {"content": [text(OUTPUT)]}, reasoning_content=THINK),
        event("ActionEvent", "agent", tool_name="finish", action={"message": ANSWER}),
        state=state,
        first=99_998,
    )
    assert (reading.log.agent, reading.log.identity, reading.said) == ("openhands", (NAME,), EVERYTHING)
    assert reading.log.cwd == (CWD if state else None)
    assert b"private" not in stored(reading)


def test_a_new_event_counts_as_a_change(tmp_path):
    assert sidecars(str(tmp_path / "base_state.json")) == [str(tmp_path / "events")]


def test_times_are_local(monkeypatch):
    monkeypatch.setenv("TZ", "EET-2")
    clock.reread_zone()
    assert read(says("user", ASK)).events[0].time == WHEN_MS - 2 * 3_600_000


def test_who_spoke():
    reading = read(
        says("user", "Fix it", extended_content=[text("Use tabs")]),
        says("user", "Count", sender="parent"),
        says("environment", "A hook objects"),
        event("Condensation", "environment", summary="So far"),
    )
    assert voices(reading) == [("user", "Fix it")] + [
        ("system", words) for words in ("Use tabs", "Count", "A hook objects", "So far")
    ]


def test_a_reason_for_refusing_is_the_user_unless_a_hook_gave_it():
    refusals = [
        event("UserRejectObservation", "environment", rejection_reason=reason, rejection_source=source)
        for reason, source in [
            ("Not on Fridays", "user"),
            ("Blocked", "hook"),
            ("User rejected the action", "user"),
        ]
    ]
    assert typed(read(*refusals)) == ["Not on Fridays"]


def test_a_subagent_lies_in_its_parents_folder():
    assert read(says("user", "Count"), state=None, name=f"{NAME}/subagents/abc").log.parent == (NAME,)


def test_the_branch_that_the_state_does_not_stand_on_is_undone():
    steps = [("1", "0", "Start"), ("2", "1", "Use UDP"), ("3", "1", "Use TCP")]
    events = [says("user", words, id=name, parent_id=parent) for name, parent, words in steps]
    assert undone(read(*events, state=STATE | {"leaf_event_id": "2"})) == ["Use TCP"]


def test_edits_and_usage():
    usage = {"accumulated_token_usage": {"prompt_tokens": 10, "completion_tokens": 3, "cache_read_tokens": 4}}
    reading = read(
        *uses("c1", "file_editor", {"command": "create", "path": "a.py", "file_text": "x = 1"}, {}),
        *uses("c2", "file_editor", {"command": "view", "path": "a.py"}, {}),
        *uses("c3", "file_editor", {"path": "a.py", "old_str": "y", "new_str": "z"}, {"is_error": True}),
        state=STATE | {"stats": {"usage_to_metrics": {"agent": usage, "condenser": usage}}},
    )
    assert (written(reading), tokens(reading)) == ([(f"{CWD}/a.py", ["x = 1"])], [(12, 6, 8, 0)])
