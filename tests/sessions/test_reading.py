import json

import pytest
from blake3 import blake3

from lattice import InvalidArgument, NameNotFound, Store
from tests.support import claude_log, git, has, jsonl, say, write


def test_a_record_with_neighbours_across_chunks(store):
    say(store, "s1", *(f"turn {n} " + "x " * 40_000 for n in range(9)))
    shown = store.show(f"{store.ls()[0].id[:7]}:5", context=2)
    assert shown.text.startswith("turn 4") and shown.source.line == 5
    assert [message.line for message in shown.before + shown.after] == [3, 4, 6, 7]


def test_a_record_without_conversation_is_shown_raw(store, home):
    record = jsonl({"type": "permission-mode"})
    store.add(write(home / "s1.jsonl", claude_log("s1", "hello") + record))
    assert store.show(blake3(record.strip().encode()).hexdigest()).text == record.strip()


def test_snapshots_by_every_name(store):
    say(store, "s1", "one")
    store.tag("v1")
    say(store, "s2", "two")
    second, first = store.log(stat=True)
    assert all(store.show(name) == first for name in ("v1", "HEAD~1", "HEAD^", first.id[:7], f"{second.id}~"))
    assert (first.tags, first.host, first.stat.conversations_added) == (["v1"], "laptop", 1)
    assert store.log(store.search("one").results[0].conversation, stat=True) == [first]


def test_a_caret_chooses_a_parent_as_in_git(store, home):
    say(store, "s1", "one")
    say(store, "s2", "two")
    with Store.init(home / "other") as other:
        say(other, "s3", "three")
    store.add_remote("origin", str(other.path))
    store.pull()
    for name in ("HEAD^0", "HEAD^1", "HEAD^2", "HEAD^^", "HEAD^~1", "HEAD~2"):
        assert store.show(name).commit == git(store.path, "rev-parse", name).decode().strip()
    with pytest.raises(NameNotFound, match="only 2 parents"):
        store.show("HEAD^3")


def test_a_version_that_is_not_there(store):
    say(store, "s1", "one")
    for version in ("2", "9" * 5000):
        with pytest.raises(NameNotFound, match=r"No version .* It has 1 version"):
            store.show(f"{store.ls()[0].id}@{version}")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("abc", "7 digits"),
        ("HEAD~5", "only 0"),
        ("0123456789", "Nothing"),
        ("obs_0123456789", "No observation"),
        ("../x", "Nothing"),
    ],
)
def test_an_unknown_name_says_why(store, name, message):
    say(store, "s1", "one")
    with pytest.raises(NameNotFound, match=message):
        store.show(name)


def test_an_ambiguous_prefix_lists_its_candidates(store):
    seen = {}
    for text in (b"%d" % n for n in range(10**6)):
        if (other := seen.setdefault(blake3(text).hexdigest()[:7], text)) != text:
            break
    first, second = store.put(text).artifact, store.put(other).artifact
    with pytest.raises(NameNotFound, match="ambiguous") as raised:
        store.show(first[:7])
    assert first in raised.value.message and second in raised.value.message


@pytest.mark.parametrize("limit", [1, 2, 7])
def test_windows_cover_the_text_without_splitting_a_character(store, limit):
    name, seen, end, more = store.put("日本🙂 log\n" * 3).artifact, "", 0, True
    while more:
        window = store.show(name, offset=end, limit=limit)
        seen, end, more = seen + window.text, window.byte_end, window.truncated
    assert seen == "日本🙂 log\n" * 3
    with pytest.raises(InvalidArgument, match="past the end"):
        store.show(name, offset=end + 1)


def test_grep_is_literal_bounded_and_paged(store):
    name = store.put("a.c\nabc\n" + "x" * 9000 + " \x1b[31mA.C\x1b[0m\n" + "a.c\n" * 30).artifact
    first = store.show(name, grep="a.c")
    assert [match.line for match in first.matches[:2]] == [1, 3] and first.truncated
    assert first.matches[1].text.endswith(" A.C") and len(first.matches[1].text) <= 2048
    assert len(store.show(name, grep="a.c", offset=20).matches) == 12


def test_exports_can_be_read_and_imported_again(store, home):
    say(store, "s1", "What now?", "Ship it.")
    name = store.ls()[0].id
    assert b"## assistant (2026-03-01T09:00:01Z)\n\nShip it." in b"".join(
        store.export(name, format="markdown")
    )
    document = b"".join(store.export(name, format="canonical"))
    assert [message["role"] for message in json.loads(document)["messages"]] == ["user", "assistant"]
    assert store.add(write(home / "c.json", document)).errors == [] and has(
        store, "Ship it", agent="canonical"
    )
