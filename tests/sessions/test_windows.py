"""Parts of conversations, records and artifacts."""

import tracemalloc

import pytest

from lattice.sessions import windows
from tests.support import canonical, claude_log, lattice, long_output, say, write

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.mark.parametrize("form", ["jsonl", "json"])
def test_a_match_in_a_conversation_opens_by_its_id_and_by_its_line(store, home, form):
    texts = [f"turn {n}\n" + "x " * 20_000 + f"\nthe pelican {n}" for n in range(12)]
    document = canonical("c", *({"role": "user", "content": text} for text in texts))
    store.add(write(home / f"s1.{form}", document if form == "json" else "\n" + claude_log("s1", *texts)))
    name = store.ls()[0].id
    matches = store.show(name, grep="PELICAN").matches
    assert [match.text for match in matches] == [f"the pelican {n}" for n in range(12)]
    for match, text in zip(matches, texts, strict=True):
        opened = store.show(f"{name}:{match.line}")
        assert (opened.id, opened.text) == (match.id, text)


def test_a_window_says_whether_redaction_altered_it(store):
    text = f"{'plain ' * 20}{TOKEN} end"
    say(store, "s1", text)
    conversation = store.ls()[0].id
    for name in (store.put(text).artifact, f"{conversation}:1", conversation):
        assert store.show(name).redacted and store.show(name, grep="plain").redacted
        start = store.show(name, limit=9999).text.encode().rindex(b"[REDACTED:")
        assert store.show(name, offset=start + 3, limit=2).redacted
        assert not store.show(name, offset=start - 9, limit=9).redacted
    assert b"was redacted" in lattice("show", conversation).stdout


@pytest.mark.parametrize("size", [1, 3, 50])
def test_the_size_of_the_blocks_changes_nothing(size):
    data = ("日本🙂 log\r\n\n" * 30 + "last log").encode()
    blocks = [data[at : at + size] for at in range(0, len(data), size)]
    assert list(windows.matching_lines(blocks, "log")) == list(windows.matching_lines([data], "log"))
    for offset, limit in ((0, 1), (5, 90), (200, None), (len(data), 4)):
        assert windows.excerpt(blocks, offset, limit) == windows.excerpt([data], offset, limit)
        assert b"".join(windows.byte_range(blocks, offset, limit)) == data[offset:][:limit]


def test_no_reader_holds_a_whole_conversation_or_artifact(store):
    texts = [long_output(f"case{n}") for n in range(150)]
    artifact = store.put("".join(texts)).artifact
    size = say(store, "s1", *texts).stat().st_size
    name = store.ls()[0].id
    readers = [
        lambda: store.show(name, limit=100),
        lambda: store.show(name, grep="case149/test_case_0007"),
        lambda: store.show(artifact, offset=size // 2),
        lambda: store.show(artifact, grep="case149/test_case_0007"),
        lambda: sum(map(len, store.raw_blocks(name))),
        lambda: sum(map(len, store.export(name, format="markdown"))),
        lambda: sum(map(len, store.export(name, format="canonical"))),
    ]
    for read in readers:
        tracemalloc.start()
        read()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < size / 2
