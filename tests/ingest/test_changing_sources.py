"""Sources that change during or after an import, and sources that meet a limit."""

import json

import pytest

from lattice.ingest import chunking
from lattice.sources import limits
from lattice.verify import sources
from tests.support import assert_sound, canonical, claude_log, has, holds, jsonl, write

TOKEN = "ghp" + "_" + "Qm3Vx8Lp2Rt7Yw4Nb9Kc6Hd1Fg5Js0Za8Ue3"
BOOKKEEPING = jsonl(*[{"type": "file-history-snapshot"}] * (limits.OPENING_RECORDS + 10))
NUMBERS = [{"n": n} for n in range(limits.OPENING_RECORDS + 10)]


def long_log(animal):
    return claude_log("s1", *(f"{animal} {n} " + "and so on " * 1000 for n in range(100))).encode()


def change_midway(monkeypatch, path, contents):
    """Each time an import has read the start of `path`, gives the file the next of `contents`."""
    write_log, contents = chunking.chunk, iter(contents)

    def change_and_write(*arguments):
        if content := next(contents, None):
            with path.open("r+b") as file:
                file.write(content)
                file.truncate()
        return write_log(*arguments)

    monkeypatch.setattr(chunking, "chunk", change_and_write)


@pytest.mark.parametrize("length", [None, 50], ids=["same size", "shorter"])
def test_a_log_overwritten_during_add_is_read_again(store, home, monkeypatch, length):
    path = write(home / "s1.jsonl", long_log("okapi"))
    new = b"".join(long_log("gecko").splitlines(keepends=True)[:length])
    change_midway(monkeypatch, path, [new])
    assert not store.add(path).errors
    assert b"".join(store.export(store.ls()[0].id)) == new and not holds(store.path, "okapi")
    assert_sound(store)


def test_a_log_that_keeps_being_overwritten_is_an_error(store, home, monkeypatch):
    path = write(home / "s1.jsonl", long_log("okapi"))
    change_midway(monkeypatch, path, map(long_log, ["gecko", "heron", "tapir"]))
    report = store.add(path)
    assert report.failed and "overwritten" in report.errors[0].reason and not store.ls()
    assert store.add(path).conversations == 1


def test_a_log_that_keeps_growing_is_no_error(store, home, monkeypatch):
    log = long_log("okapi")
    path = write(home / "s1.jsonl", log)
    change_midway(monkeypatch, path, (log + b"{}\n" * count for count in range(1, 9)))
    assert not store.add(path).errors and has(store, "okapi 99")


@pytest.mark.parametrize("name", ["s1.jsonl", "5b0c1f6e-8d0a-4c57-9d43-2f1f6a7be001.jsonl"])
def test_a_session_is_found_behind_much_bookkeeping(store, home, name):
    first = json.loads(claude_log("s1", "the late heron")) | {"cwd": str(store.path.parent)}
    write(home / ".claude/projects/p" / name, BOOKKEEPING + jsonl(first))
    store.add(discover=True)
    assert has(store, "late heron")


@pytest.mark.parametrize(
    "text",
    [
        jsonl(*NUMBERS) + claude_log("s1", "heron"),
        json.dumps([*NUMBERS, {"role": "user", "content": "heron"}]),
        json.dumps({"data": [*NUMBERS, {"messages": [{"role": "user", "content": "heron"}]}]}),
        "".join(json.dumps(value, indent=1) for value in [*NUMBERS, {"role": "user", "content": "heron"}]),
        "starting up\n" * 50_000 + claude_log("s1", "heron"),
    ],
    ids=["lines", "array", "wrapped array", "pretty lines", "text first"],
)
def test_a_limit_that_refuses_a_file_is_named(store, home, text):
    (error,) = store.add(write(home / "log.json", text)).errors
    assert "limit of its first 1,000" in error.reason


def test_the_limit_on_bookkeeping_is_named(store, home, monkeypatch):
    monkeypatch.setattr(limits, "OPENING_BYTES", 1000)
    (error,) = store.add(write(home / "s1.jsonl", BOOKKEEPING + claude_log("s1", "heron"))).errors
    assert "no message within the limit" in error.reason


def plan(*texts):
    return canonical("plan", *({"role": "user", "content": text} for text in texts))


@pytest.mark.parametrize("secret", ["", TOKEN])
@pytest.mark.parametrize(("order", "is_ok"), [("abc", True), ("axbcx", True), ("bac", False), ("acb", False)])
def test_verify_wants_a_documents_messages_in_their_order(store, home, secret, order, is_ok):
    path = write(home / "plan.json", plan(*(f"{letter} {secret}" for letter in "abc")))
    store.add(path)
    write(path, plan(*(f"{letter} {secret}" for letter in order)))
    assert store.verify(sources=True).ok == is_ok


def test_verify_lets_an_export_reorder_messages_that_have_keys(store, home):
    nodes = {
        key: {"id": key, "message": {"author": {"role": "user"}, "content": {"parts": [key]}}} for key in "ab"
    }
    path = write(home / "chat.json", json.dumps({"id": "c", "mapping": nodes}))
    assert store.add(path).events_added == 2
    write(path, json.dumps({"id": "c", "mapping": dict(reversed(nodes.items()))}))
    assert store.verify(sources=True).ok


def test_verify_compares_each_message_about_once(store, home, monkeypatch):
    texts = [f"note {n}: {TOKEN}" for n in range(200)]
    store.add(write(home / "plan.json", plan(*texts)))
    write(home / "plan.json", plan("new", *texts))
    compare, comparisons = sources.matches_around_markers, []
    monkeypatch.setattr(
        sources, "matches_around_markers", lambda *pair: comparisons.append(1) or compare(*pair)
    )
    assert store.verify(sources=True).ok and 200 <= len(comparisons) <= 400
