"""Turns that the person rewound or edited away."""

import pytest

from tests.sources.logs import PI_HEADER, claude_turn, codex_says, gemini_turn, pi_turn, write
from tests.sources.samples import GEMINI_HEADER, SESSION, codex

OPENING, UNDONE, KEPT = (
    ["Which queue?", "Pick one."],
    ["Use Kafka.", "Kafka it is."],
    ["Use Redis.", "Redis then."],
)
ROLES = ["user", "assistant"] * 3
TEXTS = OPENING + UNDONE + KEPT
PARENTS = [None, "0", "1", "2", "1", "4"]


def tree(turn):
    return [turn(ROLES[n], TEXTS[n], str(n), PARENTS[n]) for n in range(6)]


CODEX = [codex_says(role, words) for role, words in zip(ROLES, TEXTS, strict=True)]
ROLLBACK = codex({"type": "thread_rolled_back", "num_turns": 1}, "event_msg")
REMINDER = codex_says("user", "<goal_context></goal_context>")
GEMINI = [gemini_turn(("user", "gemini")[n % 2], str(n), words) for n, words in enumerate(TEXTS)]
LOGS = {
    "claude": tree(claude_turn),
    "codex": [codex({"id": SESSION}, "session_meta"), *CODEX[:4], REMINDER, ROLLBACK, *CODEX[4:]],
    "pi": [PI_HEADER, *tree(pi_turn)],
    "gemini": [GEMINI_HEADER, *GEMINI[:4], {"$rewindTo": "2"}, *GEMINI[4:]],
}


def abandoned(store):
    """The undone texts, on which the transcript and the search must agree."""
    (conversation,) = store.ls()
    messages = store.show(conversation.id).messages
    shown = [message.text for message in messages if message.abandoned]
    hits = [hit for message in messages for hit in store.search(message.text, phrase=True).results]
    assert {hit.text for hit in hits if hit.abandoned} == set(shown)
    return shown


@pytest.mark.parametrize("agent", LOGS)
def test_a_later_rewind_marks_what_was_stored_before(store, home, agent):
    store.add(write(home / "log.jsonl", *LOGS[agent][: 4 + (agent != "claude")]))
    assert abandoned(store) == []
    store.add(write(home / "log.jsonl", *LOGS[agent]))
    assert abandoned(store) == UNDONE


def test_going_back_to_a_branch_restores_it(store, home):
    store.add(write(home / "log.jsonl", *LOGS["pi"]))
    assert abandoned(store) == UNDONE
    store.add(write(home / "log.jsonl", *LOGS["pi"], pi_turn("user", "Back again.", "6", "3")))
    assert abandoned(store) == KEPT


def test_the_messages_around_a_record_are_marked_too(store, home):
    store.add(write(home / "log.jsonl", *LOGS["claude"]))
    (hit,) = store.search("Use Redis", phrase=True).results
    window = store.show(hit.id, context=3)
    assert [message.abandoned for message in window.before + window.after] == [False, True, True, False]


def test_parallel_calls_and_a_compaction_undo_nothing(store, home):
    def result(call, output):
        return [{"type": "tool_result", "tool_use_id": call, "content": output}]

    answered = {"toolUseResult": {"answers": {"Where?": "Lisbon"}}}
    records = [
        claude_turn("user", "Start here.", "0"),
        claude_turn("assistant", "Two calls.", "1", "0"),
        claude_turn("user", result("a", "Your questions have been answered: one"), "2", "1", **answered),
        claude_turn("user", result("b", "second output"), "3", "1"),
        {"type": "system", "subtype": "compact_boundary", "uuid": "4", "logicalParentUuid": "3"},
        claude_turn("user", "Carry on.", "5", "4"),
    ]
    store.add(write(home / "log.jsonl", *records))
    assert abandoned(store) == []


def test_commands_that_share_a_caveat_undo_nothing(store, home):
    records = [
        claude_turn("user", "Caveat: The messages below were generated locally.", "0", isMeta=True),
        claude_turn("user", "<command-name>/clear</command-name>", "1", "0"),
        claude_turn("user", "Use Kafka.", "2", "1"),
        claude_turn("user", "<bash-input>make test</bash-input>", "3", "0"),
    ]
    store.add(write(home / "log.jsonl", *records))
    assert abandoned(store) == []
