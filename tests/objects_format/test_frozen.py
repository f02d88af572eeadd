"""A store written by the release of each format must open, whole, in every later lattice.

Never make `format-1.tar.gz` again. It holds a rewritten log, a document with a correction, a tag, an
artifact in a snapshot and one pending, a forgotten conversation and a redacted secret.
"""

import tarfile
from pathlib import Path

import pytest

from lattice import Store
from tests.support import assert_sound, claude_log, has, holds, say, write

ID_BEFORE_REDACTION = "397e6488dedfb6f63ceca867938647477170b67e17b62ebefba4c11da95fbe08"


@pytest.fixture
def frozen(home):
    with tarfile.open(Path(__file__).with_name("format-1.tar.gz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(home / "project")
    with Store(home / "project") as store:
        yield store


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
