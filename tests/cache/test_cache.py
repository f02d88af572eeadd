import random
import shutil

import pytest

from lattice import Store
from lattice.cache.update import Update
from lattice.system.lock import locked
from tests.support import claude_log, claude_record, has, jsonl, say, write

WORDS = ["oak", "acorn", "jay", "squirrel", "winter", "branch", "nest", "moss"]


@pytest.mark.parametrize("seed", range(4))
def test_answers_do_not_depend_on_how_the_cache_was_built(store, seed):
    rng, logs = random.Random(seed), {}
    for _ in range(14):
        name, texts = (
            rng.choice("abc"),
            [" ".join(rng.choices(WORDS, k=3)) for _ in range(rng.randrange(1, 30))],
        )
        logs[name] = logs.get(name, [])[: rng.choice([2, 1000, 1000])] + texts
        say(store, name, *logs[name])
        store.put(texts[0])
        store.search("oak")
    questions = [" ".join(rng.sample(WORDS, rng.randint(1, 3))) for _ in range(10)]
    before = [
        store.search(question, phrase=phrase, debug=True)
        for question in questions
        for phrase in (False, True)
    ]
    shutil.rmtree(store.path / "cache")
    assert [
        store.search(question, phrase=phrase, debug=True)
        for question in questions
        for phrase in (False, True)
    ] == before


@pytest.mark.parametrize(
    "pattern", ["current", "files.db", "*/catalog.db", "*/text/meta.json", "*/text/*.term", "*/text/*.idx"]
)
@pytest.mark.parametrize("content", [b"", b"garbage" * 99, None])
def test_a_damaged_cache_is_rebuilt(store, pattern, content):
    path = say(store, "s1", "the sturdy limpet")
    store.close()
    for victim in store.path.glob(f"cache/{pattern}"):
        victim.unlink() if content is None else victim.write_bytes(content)
    with Store() as reopened:
        assert reopened.search("limpet").results and reopened.add(path).snapshot is None


def test_a_kill_between_the_two_commits_is_noticed(store, monkeypatch):
    say(store, "s1", "one limpet")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Update, "lost_text", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        say(store, "s2", "two limpets")
    before = store.search("limpet", debug=True)
    shutil.rmtree(store.path / "cache")
    assert len(before.results) == 2 and store.search("limpet", debug=True) == before


def test_a_reader_goes_round_an_import_and_still_sees_a_put(store, monkeypatch):
    monkeypatch.setattr("lattice.cache.manager._PATIENCE_SECONDS", 0)
    say(store, "s1", "an old walrus")
    with locked(store.path / "write.flock"), locked(store.path / "cache.flock"):
        store.put("a new walrus")
        assert len(store.search("walrus").results) == 2
    store.close()
    assert len(list(store.path.glob("cache/*/"))) == 1


def test_an_open_store_sees_what_another_adds(store, home):
    assert not has(store, "narwhal")
    with Store() as other:
        other.add(write(home / "s1.jsonl", claude_log("s1", "a narwhal")))
        other.reindex()
    assert has(store, "narwhal")


def test_a_small_add_does_not_rebuild(store):
    say(store, "s1", "first")
    build = (store.path / "cache/current").read_bytes()
    say(store, "s1", "first", "second")
    store.put("third")
    store.commit()
    assert has(store, "second") and has(store, "third")
    assert (store.path / "cache/current").read_bytes() == build


def test_search_in_the_past(store):
    say(store, "s1", "the first draft")
    say(store, "s1", "the first draft", "a later draft")
    store.put("a pending draft")
    assert [hit.text for hit in store.search("draft", at="HEAD~1").results] == ["the first draft"]
    assert len(store.search("draft").results) == 3


def test_an_undone_turn_ranks_the_same_whichever_version_came_first(home):
    def log(*turns):
        return jsonl(
            *(
                claude_record("s1", number, "user", text) | {"parentUuid": parent and f"s1/{parent}"}
                for number, parent, text in turns
            )
        )

    start = (1, None, "hello")
    edited = write(home / "a/s1.jsonl", log(start, (2, 1, "heron"), (3, 1, "tapir")))
    other = write(home / "b/s1.jsonl", log(start, (4, 1, "okapi"), (5, 4, "a heron among many more words")))
    scores = []
    for name, paths in (("one", [edited, other]), ("two", [other, edited])):
        with Store.init(home / name) as store:
            for path in paths:
                store.add(path)
            scores.append(
                {found.text: (found.abandoned, found.score) for found in store.search("heron").results}
            )
    assert scores[0] == scores[1] and scores[0]["heron"][0] and len(scores[0]) == 2
