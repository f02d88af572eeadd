import pytest

from tests.support import canonical, claude_log, say, write


def test_sources_may_grow_or_go_but_not_change(store, home):
    texts = "the limit is 40", "key AKIA" + "Q3ZX7LM2PB8TR5WN"
    path = say(store, "s1", *texts)
    message = {"role": "user", "content": "hello"}
    document = write(home / "c.json", canonical("c", message))
    store.add(document)
    write(path, claude_log("s1", *texts, "more"))
    write(document, canonical("c", message, {"role": "user", "content": "more"}))
    assert store.verify(sources=True).ok
    for changed in (claude_log("s1", "the limit is 90", texts[1]), claude_log("s1", texts[0]), ""):
        write(path, changed)
        assert [(p.kind, p.object) for p in store.verify(sources=True).problems] == [("source", str(path))]
    path.unlink()
    assert store.verify(sources=True).ok


@pytest.mark.parametrize("order", [(0, 2, 1), (0, 3, 1, 2)], ids=["swapped", "pushed down"])
def test_a_line_that_has_moved_has_changed(store, order):
    path = say(store, "s1", "one", "two", "three")
    lines = claude_log("s1", "one", "two", "three", "four").splitlines(keepends=True)
    write(path, "".join(lines[number] for number in order))
    (problem,) = store.verify(sources=True).problems
    assert problem.detail.endswith("line 2 has changed, moved or gone")


def test_a_source_is_not_held_to_what_another_host_has_at_that_path(store, monkeypatch):
    path = say(store, "s1", "one", "two")
    with monkeypatch.context() as patch:
        patch.setenv("LATTICE_HOST", "desktop")
        say(store, "s1", "one", "two", "said on the desktop only")
    write(path, claude_log("s1", "one", "two"))
    assert store.verify(sources=True).ok
    write(path, claude_log("s1", "won", "two"))
    assert not store.verify(sources=True).ok


def test_a_copy_with_lines_left_out_has_not_changed(store, home):
    log = say(store, "s1", "one", "two", "key AKIA" + "Q3ZX7LM2PB8TR5WN").read_text()
    copy = write(home / "s1.jsonl", log.partition("\n")[2])
    store.add(copy)
    assert len(store.ls()[0].sources) == 2 and store.verify(sources=True).ok
    write(copy, copy.read_text().replace("two", "too"))
    assert [problem.object for problem in store.verify(sources=True).problems] == [str(copy)]
