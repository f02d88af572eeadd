"""A store written by the release of each format must open, whole, in every later lattice.

Never make `format-1.tar.gz` again. It holds a rewritten log, a document with a correction, a tag, an
artifact in a snapshot and one pending, a forgotten conversation and a redacted secret.

Nor `format-2.tar.gz`. It holds a Qwen log that 1.0.0 filed under Claude and tagged, one that it never saw,
one that was forgotten, a blanked record, and a conversation of an agent that no release knows.
"""

import tarfile
from pathlib import Path

import pytest

from lattice import Store
from tests.support import assert_sound, claude_log, has, holds, jsonl, say, write

ID_BEFORE_REDACTION = "397e6488dedfb6f63ceca867938647477170b67e17b62ebefba4c11da95fbe08"


def unpacked(name, home):
    with tarfile.open(Path(__file__).with_name(name)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(home / "project")
    return Store(home / "project")


@pytest.fixture
def frozen(home):
    with unpacked("format-1.tar.gz", home) as store:
        yield store


@pytest.fixture
def second(home):
    with unpacked("format-2.tar.gz", home) as store:
        yield store


def qwen_log(session, words):
    message = {"role": "user", "parts": [{"text": words}]}
    record = {"uuid": "u1", "parentUuid": None, "sessionId": session, "timestamp": "2026-03-01T09:00:00Z"}
    return jsonl(
        record | {"type": "user", "cwd": "/home/dev/project", "version": "0.9.0", "message": message}
    )


def test_it_verifies_and_is_searchable(frozen):
    assert_sound(frozen)
    assert [(listed.agent, listed.versions) for listed in frozen.ls()] == [("canonical", 1), ("claude", 2)]
    assert "idle sockets" in frozen.search("why did we change the retry policy").results[0].text
    assert frozen.search("staging region").results[0].text == "Make that eu-west-2."
    assert frozen.raw(frozen.search("checksum mismatch").results[0].id) == b"error: checksum mismatch\n"
    assert has(frozen, "still pending")


def test_its_tag_and_its_removals_hold(frozen, home):
    assert has(frozen, "idle sockets", at="v1") and not has(frozen, "eu-west-2", at="v1")
    assert frozen.show(ID_BEFORE_REDACTION).text == "The door opens with [REDACTED:secret]."
    frozen.add(write(home / "gone.jsonl", claude_log("gone", "a forgotten remark")))
    say(frozen, "new", "Again: otter-4417-lantern")
    assert (
        has(frozen, "Again")
        and not holds(frozen.path, "forgotten remark")
        and not holds(frozen.path, "4417-lantern")
    )
    frozen.gc()
    assert_sound(frozen)


def test_format_2_verifies_and_is_searchable(second):
    assert_sound(second)
    listed = {row.id[:10]: row.agent for row in second.ls()}
    assert listed == {
        "b89e66b898": "claude",
        "5857a4e32d": "qwen",
        "738d886edf": "qwen",
        "ecf00e2f8f": "no-such-agent",
    }
    assert (
        has(second, "remark that stays") and has(second, "fresh remark") and has(second, "refiled", at="v1")
    )
    assert b"a remark from later" in b"".join(second.export("ecf00e2f8f", format="raw"))


def test_the_ids_and_removals_of_format_2_hold(second, home):
    before = {row.id for row in second.ls()}
    for session, word in (("refiled", "refiled"), ("fresh", "fresh"), ("gone", "forgotten")):
        second.add(write(home / f"{session}.jsonl", qwen_log(session, f"a {word} remark")))
    say(second, "blank", "a remark that stays", "a blanked remark")
    assert {row.id for row in second.ls()} == before
    assert not holds(second.path, "forgotten remark") and not holds(second.path, "blanked remark")
    second.gc()
    assert_sound(second)
