"""The data exports of ChatGPT and claude.ai."""

import json

import pytest

from tests.sources.agent_logs import details, undone, voices
from tests.sources.samples import WHEN_MS, chatgpt, chatgpt_says, document, read_bytes, text

NO_PARENT = "00000000-0000-4000-8000-000000000000"
# Each message's id, parent, speaker and words. The first prompt was edited, and then a reply retried.
TREE = [
    ("1", None, "user", "Use UDP"),
    ("2", "1", "assistant", "UDP it is"),
    ("3", None, "user", "Use TCP"),
    ("4", "3", "assistant", "Port 80"),
    ("5", "3", "assistant", "Port 443"),
]
LEFT_BEHIND = {
    "5": ["Use UDP", "UDP it is", "Port 80"],
    "4": ["Use UDP", "UDP it is", "Port 443"],
    "2": ["Use TCP", "Port 80", "Port 443"],
}


def read_chatgpt(*messages):
    return read_bytes(document(chatgpt("c", *messages)))


def read_claude(*messages, **members):
    return read_bytes(document({"uuid": "c", "chat_messages": messages, **members}))


@pytest.mark.parametrize("current", LEFT_BEHIND)
def test_chatgpts_other_branches_are_undone(current):
    nodes = {"root": {"message": None, "parent": None}}
    for name, parent, role, words in TREE:
        nodes[name] = {"message": chatgpt_says(role, words), "parent": parent or "root"}
    reading = read_bytes(document([{"id": "c", "mapping": nodes, "current_node": current}]))
    assert (reading.log.identity, undone(reading)) == (("c",), LEFT_BEHIND[current])


@pytest.mark.parametrize("current", LEFT_BEHIND)
def test_claudes_other_branches_are_undone(current):
    messages = [
        {"uuid": name, "parent_message_uuid": parent or NO_PARENT, "sender": role, "text": words}
        for name, parent, role, words in TREE
    ]
    assert undone(read_claude(*messages, current_leaf_message_uuid=current)) == LEFT_BEHIND[current]


def test_an_export_without_parents_has_nothing_undone():
    assert (
        undone(read_claude(*({"uuid": name, "sender": role, "text": words} for name, _, role, words in TREE)))
        == []
    )


@pytest.mark.parametrize("spelled", [json.dumps, dict])
def test_a_research_report_is_the_assistants(spelled):
    report = {"content": {"parts": ["Cork lasts.\ue200cite\ue202turn1view0\ue201"]}}
    metadata = {"chatgpt_sdk": {"widget_state": spelled({"report_message": report})}}
    reading = read_chatgpt(chatgpt_says("tool", "", metadata=metadata))
    assert [(e.role, e.text, e.time) for e in reading.events] == [("assistant", "Cork lasts.", WHEN_MS)]


def test_a_web_searchs_pages_are_its_result():
    groups = [{"entries": [{"title": "Cork", "snippet": "Resists damp"}]}]
    reading = read_chatgpt(chatgpt_says("tool", "", metadata={"search_result_groups": groups}))
    assert voices(reading) == [("tool", "Cork\nResists damp")]


def test_markers_leave_only_the_words_that_were_shown():
    city = '\ue200entity\ue202["city","Évora",0]\ue201'
    reply = f"\ue203Visit {city}\ue204 in May【3†source】.\ue200cite\ue202turn0\ue201"
    reading = read_chatgpt(chatgpt_says("assistant", reply, metadata={"model_slug": "m1"}))
    assert (voices(reading), details(reading)[0].model) == ([("assistant", "Visit Évora in May.")], "m1")


def test_claudes_tagged_thoughts_are_thinking():
    reading = read_claude(
        {"sender": "assistant", "content": [text("Sure.<antThinking>A table.</antThinking>Here.")]}
    )
    assert [(e.kind, e.text) for e in reading.events] == [
        ("message", "Sure."),
        ("thinking", "A table."),
        ("message", "Here."),
    ]
