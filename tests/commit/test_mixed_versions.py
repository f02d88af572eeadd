"""Stores shared between releases: format 2, unknown agents, and logs that 1.0.0 filed under another agent."""

from contextlib import ExitStack, contextmanager

import pytest

from lattice import Store
from lattice.commit.transaction import transaction
from lattice.errors import Declined
from lattice.sources.model import Parsed
from lattice.sources.reading import candidates
from tests.sources import samples
from tests.support import assert_sound, claude_log, git, has, holds, lattice, say, write

MISFILED = ("qwen", "kimi", "droid", "amp", "continue")


@pytest.fixture
def as_first_release(monkeypatch):
    """Within the block, an import detects agents as release 1.0.0 did, and marks its index as that old."""

    @contextmanager
    def block():
        with monkeypatch.context() as patch, candidates.first_release_only():
            for module in ("index", "summary", "stale"):
                patch.setattr(f"lattice.commit.{module}.DERIVER", 1)
            patch.setattr("lattice.cache.build.DERIVER", 1)
            patch.setattr("lattice.ingest.stat_cache.DERIVER", 1)
            yield

    return block


@pytest.fixture
def pair(home):
    """Two stores that share a remote."""
    git(home / "hub.git", "init", "--bare")
    with ExitStack() as stack:
        stores = [stack.enter_context(Store.init(home / name)) for name in ("old", "new")]
        for store in stores:
            store.add_remote("origin", str(home / "hub.git"))
        yield stores


def log_of(agent, home):
    return write(home / "logs" / f"{agent}.json", samples.FILES[agent][1])


def listing(store):
    return [(row.id, row.agent) for row in store.ls()]


def format_of(store):
    return int(git(store.path, "show", "HEAD:format"))


def answers(store):
    return len(store.search(samples.ANSWER, phrase=True).results)


def file_under(store, agent):
    """Files the store's one conversation under another agent."""
    with transaction(store._repository) as change:
        (stored,) = change.draft.base.all_conversations()
        change.draft.set_conversation(stored.under(agent))
        change.commit("From a later release")


def test_the_first_later_agent_makes_format_2_and_that_is_said_once(store, home):
    say(store, "s1", "Which way?")
    assert format_of(store) == 1
    assert b"format 2" not in lattice("add", "--dry-run", log_of("qwen", home)).stderr
    assert b"now format 2" in lattice("add", log_of("qwen", home)).stderr
    assert b"format 2" not in lattice("add", log_of("amp", home)).stderr
    store.forget(*(row.id for row in store.ls() if row.agent == "qwen"))
    assert format_of(store) == 2
    assert git(store.path, "show", "HEAD~2:format") == b"1\n"


@pytest.mark.parametrize("agent", MISFILED)
def test_a_misfiled_log_keeps_its_id_and_gets_its_agent(store, home, as_first_release, agent):
    path = log_of(agent, home)
    with as_first_release():
        store.add(path)
        ((name, taken_for),) = listing(store)
    assert taken_for != agent and format_of(store) == 1
    store.add(path)
    assert listing(store) == [(name, agent)] and answers(store) == 1 and format_of(store) == 2
    assert store.add(path, force=True).snapshot is None
    assert store.verify(sources=True).ok


def test_a_misfiled_log_whose_source_is_gone_is_read_anew(store, home, as_first_release):
    with as_first_release():
        store.add(log_of("kimi", home))
        assert answers(store) == 0
    (home / "logs/kimi.json").unlink()
    assert [row.agent for row in store.ls()] == ["kimi"] and answers(store) == 1
    assert format_of(store) == 1 and store.verify().is_stale
    assert store.add(discover=True).renewed == 1
    assert format_of(store) == 2 and not store.verify().is_stale and answers(store) == 1
    assert store.add(discover=True).snapshot is None
    assert_sound(store)


def test_a_hook_renews_only_a_part(store, as_first_release, monkeypatch):
    with as_first_release():
        for name in "abc":
            say(store, name, "Which way?")
    monkeypatch.setattr("lattice.ingest.publishing._RENEWED_BY_A_HOOK", 1)
    assert store.add(discover=True, automatic=True).renewed == 1
    assert store.add(discover=True).renewed == 2


def test_a_log_forgotten_under_its_old_id_stays_out_until_it_is_revived(store, home, as_first_release):
    path = log_of("qwen", home)
    with as_first_release():
        store.add(path)
        store.forget(store.ls()[0].id)
    assert "forgotten" in store.add(path).warnings[0].reason and store.ls() == []
    store.add(path, force=True)
    say(store, "other", "Unrelated.")
    store.forget(next(row.id for row in store.ls() if row.agent == "claude"))
    assert [row.agent for row in store.ls()] == ["qwen"]


def test_a_pull_joins_the_two_copies_of_a_log(pair, home, as_first_release):
    old, new = pair
    with as_first_release():
        old.add(log_of("qwen", home))
        old.push()
    new.add(log_of("qwen", home))
    before = listing(new)
    new.pull()
    assert listing(new) == before and answers(new) == 1
    new.push()
    old.pull()
    assert listing(old) == before
    new.forget(before[0][0])
    assert not holds(new.path, samples.ANSWER)
    assert_sound(new)


def test_an_old_machine_does_not_bring_back_what_was_forgotten(pair, home, as_first_release):
    old, new = pair
    with as_first_release():
        old.add(log_of("qwen", home))
        old.push()
    new.add(log_of("qwen", home))
    new.forget(new.ls()[0].id)
    new.pull()
    assert new.ls() == [] and not holds(new.path, samples.ANSWER)


def test_what_an_old_machine_forgets_goes_under_its_new_id_too(pair, home, as_first_release):
    old, new = pair
    with as_first_release():
        old.add(log_of("qwen", home))
        old.forget(old.ls()[0].id)
        old.push()
    new.add(log_of("qwen", home))
    with pytest.raises(Declined):
        new.pull()
    new.pull(prune=True)
    assert new.ls() == [] and not holds(new.path, samples.ANSWER)


def test_an_unknown_agent_is_carried_with_one_warning(pair):
    later, store = pair
    path = say(later, "s1", "the future heron")
    file_under(later, "future")
    later.push()
    assert b"does not know the agent future" in lattice("pull", "--store", store.path).stderr
    assert lattice("ls", "--store", store.path).stderr == b""
    (row,) = store.ls()
    assert (row.agent, row.events, format_of(store)) == ("future", 0, 2) and not has(store, "future heron")
    assert b"".join(store.export(row.id, format="raw")) == path.read_bytes()
    assert any("1 conversation of future" in check.detail for check in store.doctor().checks)
    store.show(row.id)
    store.reindex()
    store.gc()
    assert store.verify(sources=True).ok and later.verify(sources=True).ok
    store.forget(row.id)
    assert not holds(store.path, "future heron")


def test_an_agent_gets_its_events_once_it_is_known(store, home, monkeypatch):
    store.add(log_of("qwen", home))
    with monkeypatch.context() as patch:  # A release without Qwen derives the index again.
        for module in ("commit.index", "cache.build"):
            patch.setattr(f"lattice.{module}.AGENTS", ())
        patch.setattr("lattice.commit.index.parser", lambda agent: lambda record: Parsed())
        store.reindex()
    assert answers(store) == 1
    assert store.add(discover=True).renewed == 1 and answers(store) == 1


def test_two_files_of_one_session_both_count(store, home):
    for day, words in (("2026-03-01", "marten"), ("2026-03-02", "stoat")):
        log = claude_log(samples.SESSION, words, day=day)
        store.add(write(home / day / f"{samples.SESSION}.jsonl", log))
    (row,) = store.ls()
    assert (row.events, row.started[:10], row.updated[:10]) == (2, "2026-03-01", "2026-03-02")
    shown = lattice("show", row.id).stdout
    assert b"stoat" in shown and b"marten" in shown
