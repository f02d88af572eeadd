"""`user` means that a person typed it."""

import json

import pytest

from lattice.sources.registry import parser
from objects_format.framing import Record
from tests.sources.logs import codex_says, gemini_turn, pi_turn, rollout
from tests.sources.samples import OTHER, SESSION, claude, codex, text


def voices(agent, record, **place):
    parsed = parser(agent)(Record(json.dumps(record).encode(), **place))
    assert parsed.error is None
    return [(event.role, event.text) for event in parsed.events]


def typed(agent, record):
    return [words for role, words in voices(agent, record) if role == "user"]


def claude_result(output, **members):
    return claude("user", [{"type": "tool_result", "tool_use_id": "toolu_1", "content": output}], **members)


def test_answers_to_claudes_questions_and_their_notes_are_the_users():
    outcome = {
        "answers": {"Where?": "Lisbon", "When?": "Friday"},
        "annotations": {"When?": {"notes": "late"}},
    }
    record = claude_result('Your questions have been answered: "Where?"="Lisbon".', toolUseResult=outcome)
    assert typed("claude", record) == ["Lisbon", "Friday", "late"]
    assert typed("claude", claude_result("Read 2 answers.", toolUseResult=outcome)) == []


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("the user said:\nkeep the\nold name", ["keep the\nold name"]),
        ("the user said:\nnot yet\n\nNote: The user's next message may hold more.", ["not yet"]),
        ("the user said:\nThe user wants to clarify these questions.", []),
        ("STOP what you are doing.", []),
    ],
)
def test_the_reason_for_refusing_claudes_call_is_the_users(ending, expected):
    refusal = f"The user doesn't want to proceed with this tool use. To tell you how to proceed, {ending}"
    assert typed("claude", claude_result(refusal)) == expected


def attachment(**members):
    return {"type": "attachment", "attachment": members}


@pytest.mark.parametrize(
    "record",
    [
        attachment(type="file", content={"type": "text", "file": {"content": "heron"}}),
        attachment(type="selected_lines_in_ide", content="heron"),
        attachment(type="queued_command", prompt="heron", commandMode="prompt", origin={"kind": "peer"}),
        claude("user", "heron", promptSource="system"),
        claude("user", '<cross-session-message from="a">heron</cross-session-message>'),
        claude("assistant", "", message={"model": "<synthetic>", "content": [text("heron")]}),
        {"type": "system", "subtype": "informational", "content": "heron"},
    ],
)
def test_what_claude_code_adds_is_searchable_and_the_systems(record):
    assert voices("claude", record) == [("system", "heron")]


def test_a_paste_into_claude_code_loses_its_marks():
    prompt = 'Why?\n<pasted_content id="1">\nKeyError\n</pasted_content id="1">'
    assert voices("claude", claude("user", prompt)) == [("user", "Why?\nKeyError")]


def test_a_side_file_is_read_as_blocks_only_if_it_is_blocks():
    side = {"hint": "tool-result", "file": "s/tool-results/toolu_1.json"}
    assert voices("claude", [text('a "b"\nc'), {"type": "image"}], **side) == [("tool", 'a "b"\nc\n[image]')]
    rows = [{"type": "bug", "title": "slow"}]
    assert voices("claude", rows, **side) == [("tool", json.dumps(rows))]


@pytest.mark.parametrize(
    "message",
    [
        '<codex_internal_context source="goal">heron</codex_internal_context>',
        "<goal_context>heron</goal_context>",
        '<hook_prompt hook_run_id="1">heron</hook_prompt>',
        "<user_action>heron</user_action>",
        "<external_page>heron</external_page>",
        "Automation: heron\nAutomation ID: nightly",
        "The following is the Codex agent history, with a heron in it.",
    ],
)
def test_what_codex_adds_is_searchable_and_the_systems(message):
    ((role, words),) = voices("codex", codex_says("user", message))
    assert role == "system" and "heron" in words


@pytest.mark.parametrize(
    "blocks",
    [
        ["<image name=[Image #1]>", "</image>", "heron"],
        ["# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request for Codex:\nheron\n"],
        ['<codex_internal_context source="user_goal">\nUser set the goal: "heron"\n'],
        ['<send_user_message_question_reply>[{"answer":"heron"}]</send_user_message_question_reply>'],
    ],
)
def test_what_a_person_typed_comes_out_of_codexs_wrappers(blocks):
    assert typed("codex", codex_says("user", *blocks)) == ["heron"]


def test_answers_to_codexs_questions_are_the_users():
    answers = json.dumps({"answers": {"place": {"answers": ["Lisbon", "user_note: never Porto"]}}})
    output = {"type": "function_call_output", "call_id": "c1", "output": answers}
    assert typed("codex", codex(output)) == ["Lisbon", "never Porto"]


def test_what_a_reply_tells_codexs_app_is_set_apart():
    reply = 'Done.\n\n::git-commit{cwd="/p"}\n<oai-mem-citation>\nMEMORY.md:3\n</oai-mem-citation>'
    marks = '::git-commit{cwd="/p"}\nMEMORY.md:3'
    assert voices("codex", codex_says("assistant", reply)) == [("assistant", "Done."), ("system", marks)]
    code = "Use `std::move` in </div>\n"
    assert voices("codex", codex_says("assistant", code)) == [("assistant", code)]


def test_what_one_codex_agent_tells_another_is_read_without_its_envelope():
    letter = "Message Type: FINAL_ANSWER\nTask name: /root\nSender: /root/audit\nPayload:\nheron"
    blocks = [text(letter, "input_text"), {"type": "encrypted_content", "encrypted_content": "x"}]
    for record in (
        codex({"type": "agent_message", "author": "/root/audit", "content": blocks}),
        codex({"author": "/root/audit", "content": letter}, "inter_agent_communication"),
    ):
        assert voices("codex", record) == [("system", "heron")]


def test_files_attached_in_pi_are_not_the_user_but_pasted_xml_is():
    attached = '<file name="/a.txt">\nheron\n</file>\n<file name="/b.txt">\nibis\n</file>\nCompare them'
    expected = [("system", "heron"), ("system", "ibis"), ("user", "Compare them")]
    assert voices("pi", pi_turn("user", attached, "a")) == expected
    pasted = "Why is <file>app.log</file> empty?"
    assert typed("pi", pi_turn("user", pasted, "a")) == [pasted]


def test_files_attached_in_gemini_are_not_the_user():
    parts = "Explain @a.txt", "\n--- Content from referenced files ---", "heron", "\n--- End of content ---"
    expected = [("user", "Explain @a.txt"), ("system", "heron")]
    assert voices("gemini", gemini_turn("user", "1", *parts)) == expected
    assert voices("gemini", gemini_turn("user", "1", "\n".join(parts))) == expected
    assert voices("gemini", gemini_turn("user", "1", *parts, displayContent=[{"text": parts[0]}])) == expected


def test_geminis_wording_around_commands_and_hints_is_dropped():
    run = "I ran the following shell command:\n```sh\nls\n```\n\n"
    run += "This produced the following result:\n```\na\n```"
    assert voices("gemini", gemini_turn("user", "1", run)) == [("user", "ls"), ("tool", "a")]
    hint = "User steering update:\n<user_input>\nskip the docs\n</user_input>\nInternal instruction: adapt."
    assert voices("gemini", gemini_turn("user", "1", hint)) == [("user", "skip the docs")]


def test_answers_to_geminis_questions_are_the_users():
    reply = {"id": "c1", "name": "ask_user", "response": {"output": '{"answers":{"0":"Lisbon"}}'}}
    call = {"id": "c1", "name": "ask_user", "args": {}, "result": [{"functionResponse": reply}]}
    assert typed("gemini", gemini_turn("gemini", "1", toolCalls=[call])) == ["Lisbon"]


def roles_of(store, phrase):
    return [hit.role for hit in store.search(phrase, phrase=True).results]


@pytest.mark.parametrize(
    "source", [{"subagent": "review"}, {"subagent": {"thread_spawn": {"parent_thread_id": OTHER}}}]
)
def test_a_subagents_task_is_its_title_but_not_the_user(store, home, source):
    store.add(rollout(home, codex_says("user", "Audit the heron pool"), source=source))
    (conversation,) = store.ls()
    assert conversation.title == "Audit the heron pool"
    assert roles_of(store, "heron pool") == ["system"]
    assert [message.role for message in store.show(conversation.id).messages] == ["system"]


def test_a_prompt_that_a_subagent_replays_is_one_result_and_the_users(store, home):
    prompt = codex_says("user", "Find the heron leak")
    spawned = {"subagent": {"thread_spawn": {"parent_thread_id": SESSION}}}
    store.add(rollout(home, prompt | {"timestamp": "2026-08-20T11:00:00Z"}, thread=OTHER, source=spawned))
    store.add(rollout(home, prompt))
    assert roles_of(store, "heron leak") == ["user"]


def test_a_persons_fork_is_no_subagent(store, home):
    store.add(rollout(home, codex_says("user", "Try the heron way"), session_id=OTHER, forked_from_id=OTHER))
    assert roles_of(store, "heron way") == ["user"]
