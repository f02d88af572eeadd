"""A title is a person's name for a conversation, else the agent's, else the first real request."""

import os

import pytest

from lattice.text.titles import name_or_none
from tests.sources.logs import PI_HEADER, codex_says, pi_turn, rollout, write
from tests.sources.samples import OTHER, SESSION, claude


def titles(store):
    return sorted(conversation.title for conversation in store.ls())


@pytest.mark.parametrize(
    "opening",
    [
        "<command-name>/model</command-name><command-args>opus</command-args>",
        "/compact keep all of the schema",
        "<bash-input>git status</bash-input>",
        "[Image #1]",
        [{"type": "image"}],
        "<unheard_of>some context</unheard_of>",
    ],
)
def test_the_first_real_request_is_the_title(store, home, opening):
    records = claude("user", opening), claude("user", "[Image #2] /etc/hosts is wrong")
    store.add(write(home / "log.jsonl", *records))
    assert titles(store) == ["/etc/hosts is wrong"]


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("/goal make the build green", "make the build green"),
        ("<task>Make it green</task>", "Make it green"),
        ("/init", "Reading the code."),
        ("<system-reminder>Be brief.</system-reminder>", "Reading the code."),
    ],
)
def test_without_a_plain_request_the_title_is_still_no_command_or_tag(store, home, prompt, title):
    store.add(write(home / "log.jsonl", claude("user", prompt), claude("assistant", "Reading the code.")))
    assert titles(store) == [title]


@pytest.mark.parametrize(
    "title", ["New chat", "Untitled", "New session - 2026-08-20T10:00:00.000Z", "/init", " "]
)
def test_a_placeholder_is_no_name(title):
    assert name_or_none(title) is None


@pytest.mark.parametrize("title", ["New chat window", "<div> is not centred", "/var/log fills up", "会議"])
def test_a_name_that_resembles_a_placeholder_stays(title):
    assert name_or_none(title) == title


def test_a_persons_name_outranks_a_title_made_up_chunks_later(store, home):
    named = {"type": "custom-title", "customTitle": "cutover", "sessionId": SESSION}
    filler = [claude("assistant", f"{n} " + "words " * 20_000) for n in range(12)]
    generated = {"type": "ai-title", "aiTitle": "A failing script", "sessionId": SESSION}
    store.add(write(home / "log.jsonl", claude("user", "Why?"), named, *filler, generated))
    assert titles(store) == ["cutover"]


@pytest.mark.parametrize(("leaf", "title"), [("u1", "A failing script"), ("elsewhere", "Why?")])
def test_claudes_summary_is_the_title_only_of_the_session_it_sums_up(store, home, leaf, title):
    summary = {"type": "summary", "summary": "A failing script", "leafUuid": leaf}
    store.add(write(home / "log.jsonl", summary, claude("user", "Why?", uuid="u1")))
    assert titles(store) == [title]


def test_pis_last_name_is_the_title(store, home):
    names = [{"type": "session_info", "name": name} for name in ("draft", "cutover")]
    store.add(write(home / "log.jsonl", PI_HEADER, pi_turn("user", "Why?", "a"), *names))
    assert titles(store) == ["cutover"]


def test_a_codex_thread_is_renamed_though_its_log_is_unchanged(store, home):
    logs = [rollout(home, codex_says("user", "Look here"), thread=thread) for thread in (SESSION, OTHER)]
    for log in logs:
        os.utime(log, (1e9, 1e9))
    store.add(*logs)
    lines = []
    for day, name in enumerate(["Cutover", "Draft", "Cutover"], 1):
        lines.append({"id": SESSION, "thread_name": name, "updated_at": f"2026-08-2{day}T10:00:00Z"})
        write(home / ".codex/session_index.jsonl", *lines)
        store.add(*logs)
        assert titles(store) == [name, "Look here"]
    (named,) = [conversation for conversation in store.ls() if conversation.title == "Cutover"]
    assert len(store.show(named.id).versions) == 1
    assert store.verify().ok
