"""The names that people have at hand: the agent's id for a session, and a citation."""

import pytest

from lattice import InvalidArgument, NameNotFound
from tests.sessions.logs import SESSION, Claude, subagent
from tests.support import canonical, write

LETTERED = "abcdef12-2222-4333-8444-555555555555"


def test_a_session_id_names_the_session_and_not_its_subagents(store):
    parent = Claude(LETTERED).user("Begin.").says("Begun.").save(store)
    subagent("a1b2c3d", LETTERED).user("Look around.").save(store)
    for name in (LETTERED, LETTERED.upper(), LETTERED[:8], LETTERED[:13], f"{LETTERED}@1"):
        assert store.show(name).id == store.activity(name).id == parent
    assert store.show(f"{LETTERED}:2").text == "Begun."
    assert store.search("begun", conversation=LETTERED).results and len(store.log(LETTERED)) == 1
    with pytest.raises(NameNotFound):
        store.show(LETTERED[:6])


def test_a_citation_names_its_record_even_when_the_file_is_gone(store, home):
    conversation = Claude().user("Begin.").says("Begun.").save(store, "a@b:1")
    (hit,) = store.search("begun", phrase=True).results
    path = home / "project/logs/a@b:1.jsonl"
    stored = path.read_bytes()
    path.unlink()
    for name in (
        path,
        "logs/a@b:1.jsonl",
        "~/project/logs/a@b:1.jsonl",
        "../project/logs/a@b:1.jsonl",
        path.name,
    ):
        assert store.show(f"{name}:2").id == hit.id
        assert store.show(str(name)).id == conversation
    assert b"".join(store.export(hit.id)) == b"".join(store.export(f"{path}:2")) == stored
    with pytest.raises(NameNotFound, match="no record on line 3"):
        store.show(f"{path}:3")
    with pytest.raises(InvalidArgument, match="one record"):
        store.forget(f"{path}:2")


def test_a_citation_with_a_pointer(store, home):
    messages = [{"role": "user", "content": text} for text in ("The heron.", "The ibis.")]
    store.add(write(home / "chat.json", canonical("chat", *messages)))
    (hit,) = store.search("ibis").results
    assert store.show(f"{hit.source.path}#{hit.source.pointer}").id == hit.id


def test_an_ambiguous_name_lists_its_candidates(store):
    one = Claude(SESSION).user("The heron.").save(store, "one/log")
    two = Claude(SESSION[:-1] + "6").user("The ibis.").save(store, "two/log")
    for name in (SESSION[:8], SESSION[:20], "log.jsonl", "log.jsonl:1"):
        with pytest.raises(NameNotFound, match="ambiguous") as raised:
            store.show(name)
        assert all(part in raised.value.message for part in (one, two, "The heron.", "The ibis."))


@pytest.mark.parametrize(
    "name", ["", ":1", "@", "/", "~nobody/a:1", "a\0b", "\udcff:1", "%", "x:" + "9" * 30]
)
def test_an_odd_name_is_simply_unknown(store, name):
    Claude().user("Begin.").save(store)
    with pytest.raises(NameNotFound):
        store.show(name)
