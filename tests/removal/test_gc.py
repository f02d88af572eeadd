import json
import os

import pytest

from lattice.errors import StoreDamaged
from tests.removal.support import JANUARY, JUNE, assert_invariants, at, damage, files, snapshot_ids, tree
from tests.support import (
    assert_sound,
    canonical,
    claude_log,
    git,
    has,
    holds,
    lattice,
    long_output,
    say,
    tool_result,
    write,
)


def put(store, word, when=JANUARY, **options):
    with at(when):
        return store.put(long_output(word, f"{word}marker"), **options)


def gc(store, **options):
    with at(JUNE):
        return store.gc(**options)


def test_an_empty_store_has_nothing_to_collect(store):
    assert store.gc().plan == [] and store.log() == []


def test_by_default_only_the_snapshots_of_hooks_are_thinned(store):
    turns = []
    for time, automatic in [
        ("01T08", True),
        ("01T09", False),
        ("01T10", True),
        ("01T11", True),
        ("02T08", True),
    ]:
        turns.append(f"turn at {time}")
        with at(f"2026-01-{time}:00:00Z"):
            store.add(write(store.path.parent / "a.jsonl", claude_log("a", *turns)), automatic=automatic)
    before, content = snapshot_ids(store), tree(store)
    assert gc(store).snapshots_removed == [before[2], before[4]]
    assert snapshot_ids(store) == [before[0], before[1], before[3]] and tree(store) == content
    assert_sound(store)


def test_a_dry_run_changes_nothing_and_gives_the_real_plan(store):
    with at(JANUARY):
        say(store, "a", "an idle conversation", day="2026-01-01")
    say(store, "b", "a busy conversation", day="2026-05-30")
    put(store, "old")
    before, policy = files(store), {"keep_last": 1, "conversation_days": 30}
    planned = gc(store, dry_run=True, **policy)
    assert files(store) == before
    assert [item.kind for item in planned.plan] == ["snapshot", "snapshot", "conversation", "artifact"]
    done = gc(store, **policy)
    assert done.plan == planned.plan and done.bytes_freed == pytest.approx(planned.bytes_freed, rel=0.1)
    assert not holds(store.path, "idle conversation") and not holds(store.path, "oldmarker")
    assert has(store, "busy conversation") and gc(store, **policy).plan == []
    assert_sound(store)


def test_an_artifact_stays_while_any_observation_of_it_does(store):
    old, _ = put(store, "same"), put(store, "same", when="2026-05-30T00:00:00Z")
    assert [(item.kind, item.id) for item in gc(store).plan] == [("observation", old.observation)]
    assert has(store, "samemarker")
    assert_invariants(store)


def test_the_quota_passes_over_what_is_pinned_and_says_so(store):
    pinned = put(store, "leased", when="2026-05-20T00:00:00Z", session="s", lease=os.getpid())
    loose = put(store, "loose", when="2026-05-21T00:00:00Z")
    report = gc(store, artifact_quota_bytes=1000)
    assert report.artifacts_removed == [loose.artifact] and not report.quota_satisfied
    assert report.pinned_bytes == len(store.raw(pinned.artifact))
    store.release("s")
    assert gc(store, artifact_quota_bytes=1000).quota_satisfied


def test_a_tag_protects_until_it_is_deleted(store):
    say(store, "a", "the tagged beginning", day="2026-01-01")
    put(store, "tagged")
    store.tag("v1")
    say(store, "a", "the tagged beginning", "a later turn", day="2026-01-01")
    report = gc(store, conversation_days=1, keep_last=1)
    assert [item.kind for item in report.plan] == ["snapshot"] and has(store, "taggedmarker", at="v1")
    store.untag("v1")
    gc(store, conversation_days=1)
    assert not holds(store.path, "tagged beginning") and not holds(store.path, "taggedmarker")
    assert_invariants(store)


def test_a_receipt_protects_only_while_its_conversation_stays(store):
    cited = put(store, "cited")
    say(store, "a", tool_result("call", cited.content), day="2026-01-01")
    assert gc(store).artifacts_removed == []
    assert gc(store, conversation_days=30).artifacts_removed == [cited.artifact]


def test_an_expired_log_is_passed_over_until_it_grows(store):
    say(store, "a", "first words", day="2026-01-01")
    log = say(store, "a", "first words", "second words", day="2026-01-01")
    gc(store, conversation_days=30)
    assert store.add(log).snapshot is None and not holds(store.path, "first words")
    say(store, "a", "first words", "second words", "third words", day="2026-01-01")
    assert gc(store).conversations_removed == [] and has(store, "first words")


def test_an_undated_conversation_is_as_old_as_its_last_change(store):
    for name, when in (("stale", JANUARY), ("fresh", "2026-05-30T00:00:00Z")):
        with at(when):
            store.add(
                write(store.path.parent / f"{name}.json", canonical(name, {"role": "user", "content": name}))
            )
    gc(store, conversation_days=30)
    assert [conversation.title for conversation in store.ls()] == ["fresh"]


@pytest.mark.parametrize("expired", [False, True])
def test_nothing_is_deleted_while_reachable_data_is_damaged(store, expired):
    artifact = put(store, "victim", when=JANUARY if expired else JUNE).artifact
    say(store, "a", "one")
    say(store, "b", "two")
    damage(store, tree(store, f"artifacts/{'/'.join(artifact[:3])}/{artifact}").strip())
    before = files(store)
    with pytest.raises(StoreDamaged, match="Nothing was deleted"):
        gc(store, keep_last=1)
    assert files(store) == before


def test_nothing_is_deleted_while_a_pack_is_missing(store):
    say(store, "a", "one")
    (first,) = (store.path / "objects" / "pack").glob("*.pack")
    say(store, "b", "two")
    first.unlink()
    before = files(store)
    assert b"missing" in lattice("gc", exits=1).stderr
    assert files(store) == before


def test_refs_and_reflogs_of_plain_git_stay_sound(store):
    for name in "abc":
        say(store, name, f"log {name}")
    git(store.path, "branch", "--create-reflog", "mine", "HEAD~1")
    git(
        store.path,
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@localhost",
        "tag",
        "-am",
        "note",
        "noted",
        "HEAD~2",
    )
    git(store.path, "gc", "--quiet")
    assert gc(store, keep_last=1).git_refs == ["refs/heads/mine", "refs/tags/noted"]
    assert len(store.log()) == 1 and git(store.path, "rev-list", "--count", "mine") == b"2\n"
    assert_sound(store)


def test_the_command_explains_its_plan_and_refuses_a_bad_policy(store):
    artifact = put(store, "old", tool="Bash").artifact
    assert lattice("gc", "--dry-run", LATTICE_NOW=JUNE).stdout.decode().splitlines()[0] == (
        f"artifact     {artifact[:10]} 2026-01-01 38.1 KiB from Bash (older than 30 days)"
    )
    assert b"keep_last cannot be 0" in lattice("gc", "--keep-last", 0, exits=2).stderr
    assert json.loads(lattice("gc", "--json", LATTICE_NOW=JUNE).stdout)["artifacts_removed"] == [artifact]


@pytest.mark.parametrize(
    "rule", [{}, {"artifact_days": 9999, "artifact_quota_bytes": 1}], ids=["age", "quota"]
)
@pytest.mark.parametrize("place", ["queued", "agent's folder", "grown source"])
def test_a_receipt_protects_before_its_log_is_added(store, home, place, rule):
    with at(JANUARY):
        awaited, other = store.put(long_output("awaited")), store.put(long_output("other"))
    path = home / ".claude/projects/shop/a.jsonl" if place == "agent's folder" else home / "a.jsonl"
    if place == "grown source":
        store.add(write(path, claude_log("a", "Run it.")))
    write(path, claude_log("a", "Run it.", tool_result("call", awaited.content)))
    if place == "queued":
        store.add_later(path)
    with at(JUNE):
        assert store.gc(**rule).artifacts_removed == [other.artifact]
