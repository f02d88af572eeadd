"""A store says format 1 until it holds something that release 1.0.0 cannot handle, and 2 from then on."""

from lattice.commit.transaction import transaction
from tests.removal.support import (
    JANUARY,
    JUNE,
    SECRET,
    assert_agree,
    at,
    conversation_of,
    format_of,
    opened,
    send,
)
from tests.support import claude_log, git, lattice, say, write

TOKEN = "ghp_" + "Zq7Lm2Xv9Rt4" * 3
KINDS_OF_FORMAT_1 = {
    *("secrets", "rescans", "aliases", "expired_snapshots", "expired_observations", "expired_versions"),
    *("forgotten_conversations", "forgotten_artifacts", "forgotten_observations"),
}


def test_ordinary_removals_leave_it_at_1(store, home):
    with at(JANUARY):
        store.put("an old output")
    say(store, "a", "the walrus")
    store.add(write(home / "b.jsonl", claude_log("b", SECRET, TOKEN)), redact=False)
    store.forget(conversation_of(store, "walrus"), store.put("a dump").artifact)
    store.redact(SECRET)
    store.redact(rescan=True)
    with at(JUNE):
        store.gc(keep_last=1)
    kinds = git(store.path, "ls-tree", "--name-only", "refs/lattice/removals").decode().split()
    assert format_of(store) == 1 and KINDS_OF_FORMAT_1.issuperset(kinds)


def test_the_higher_format_wins_in_a_merge_and_outlives_rewrites(laptop, desktop):
    say(laptop, "a", "the walrus")
    send(laptop, desktop)
    with opened(laptop) as repository, transaction(repository) as change:
        change.draft.require_format(2)
        change.commit("Store something new")
    say(desktop, "b", f"it is {SECRET}")
    assert send(laptop, desktop).format_raised
    desktop.forget(conversation_of(desktop, "walrus"))
    desktop.redact(SECRET)
    say(desktop, "c", "later")
    assert_agree(desktop, laptop)
    first = git(desktop.path, "rev-list", "--max-parents=0", "HEAD").decode().strip()
    assert (format_of(desktop), format_of(desktop, first)) == (2, 1)


def test_the_change_is_announced_once(store):
    say(store, "a", "one", "two")
    name = store.ls()[0].id
    said = [lattice("redact", "--yes", "--record", f"{name}:{line}").stderr for line in (1, 2)]
    assert [b"format 2" in text for text in said] == [True, False]
