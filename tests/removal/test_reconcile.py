import json
import os
import shutil

import pytest

from lattice import Store
from lattice.commit.transaction import transaction
from lattice.errors import Declined, StoreTooNew
from lattice.git.refs import Refs
from lattice.history.revisions import resolve_snapshot
from lattice.removal import history_redactor, reconcile
from lattice.removal.removal import Removal
from tests.removal.support import (
    JANUARY,
    JUNE,
    SECRET,
    assert_agree,
    assert_invariants,
    at,
    commit,
    conversation_of,
    files,
    opened,
    send,
    snapshot_ids,
    tree,
)
from tests.support import (
    assert_sound,
    canonical,
    claude_log,
    git,
    has,
    holds,
    lattice,
    say,
    tool_result,
    write,
)

TOKEN = "ghp_" + "Zq7Lm2Xv9Rt4" * 3


def test_without_new_removals_nothing_is_rewritten(laptop, desktop, monkeypatch):
    say(laptop, "a", f"it is {SECRET}")
    laptop.redact(SECRET)
    monkeypatch.delattr(reconcile, "Rewrite")
    assert send(laptop, desktop).snapshots_received == 1
    say(laptop, "b", "ahead")
    assert not send(laptop, desktop).merged
    say(laptop, "c", "on one side")
    say(desktop, "d", "on the other")
    assert send(laptop, desktop).merged
    assert_agree(desktop, laptop)


def test_the_merged_tree_is_the_same_in_either_order(laptop, desktop):
    for store, other, ending in ((laptop, desktop, "one way"), (desktop, laptop, "another way")):
        say(store, "a", "a common start", ending)
        store.put("seen by both", session="a", call="1")
        store.commit()
        other.add_remote("direct", str(shutil.copytree(store.path, store.path.with_name("copy"))))
    laptop.pull("direct")
    desktop.pull("direct")
    assert tree(laptop) == tree(desktop) and has(laptop, "another way")


def test_a_stale_machine_is_told_what_would_go_and_keeps_it_until_it_agrees(laptop, desktop):
    say(laptop, "a", "the walrus")
    send(laptop, desktop)
    say(desktop, "a", "the walrus", "grew while offline")
    desktop.put("output while offline", session="a")
    desktop.commit()
    laptop.forget(conversation_of(laptop, "walrus"))
    before = files(desktop)
    with pytest.raises(Declined, match=r"forgotten: conversation \w+ the walrus\n  forgotten: tool result"):
        send(laptop, desktop)
    assert files(desktop) == before
    assert desktop.pull(prune=True).erased == 2 and not holds(desktop.path, "while offline")
    assert_agree(desktop, laptop)


def test_a_stale_remote_brings_nothing_back(laptop, desktop):
    say(laptop, "a", f"it is {SECRET}")
    send(laptop, desktop)
    say(desktop, "b", f"again {SECRET} here")
    desktop.tag(f"at-{SECRET}")
    cited = desktop.search("again").results[0].id
    laptop.redact(SECRET)
    assert send(desktop, laptop).erased == 0 and not holds(laptop.path, SECRET)
    assert laptop.raw(cited) == laptop.raw(laptop.search("again", at="at-REDACTED").results[0].id)
    assert_agree(laptop, desktop)


def test_an_erasure_that_takes_nothing_here_needs_no_consent(laptop, desktop):
    say(desktop, "b", "unrelated")
    say(laptop, "a", f"it is {SECRET}")
    laptop.redact(SECRET)
    assert send(laptop, desktop).erased == 0 and desktop.put(SECRET).redactions == 1


def test_what_this_machines_settings_keep_stays_and_both_come_to_rest(laptop, desktop):
    desktop.configure("retention.artifact_days", 3650)
    with at(JANUARY):
        laptop.put("the cherished output")
        say(laptop, "a", "first")
        say(laptop, "b", "second")
    send(laptop, desktop)
    before = snapshot_ids(desktop)
    with at(JUNE):
        assert laptop.gc(keep_last=1).artifacts_removed
        assert send(laptop, desktop).expired == 0 and desktop.gc().plan == []
        assert has(desktop, "cherished") and snapshot_ids(desktop) == before
        assert_agree(desktop, laptop)
        assert not laptop.push().changed and not desktop.push().changed
        desktop.configure("retention.artifact_days", 30)
        desktop.gc()
        assert_agree(desktop, laptop)
    assert not holds(laptop.path, "cherished")


def test_a_stale_remote_does_not_undo_a_stricter_gc(laptop, desktop):
    laptop.put("a recent output")
    send(laptop, desktop)
    laptop.gc(artifact_quota_bytes=1)
    say(desktop, "b", "moving on")
    send(desktop, laptop)
    assert not holds(laptop.path, "recent output")


def test_thinning_travels_and_keeps_the_remotes_commits(laptop, desktop):
    desktop.configure("retention.keep_last", 1)
    for name in "abc":
        say(laptop, name, f"log {name}")
    send(laptop, desktop)
    say(laptop, "d", "log d")
    laptop.gc(keep_last=1)
    assert not send(laptop, desktop).merged and commit(desktop) == commit(laptop)


def test_a_snapshot_thinned_there_and_tagged_here_returns_to_its_place(laptop, desktop):
    for store in (laptop, desktop):
        store.configure("retention.keep_last", 1)
    for name in "abc":
        say(laptop, name, f"log {name}")
    send(laptop, desktop)
    third, second, _ = snapshot_ids(laptop)
    desktop.tag("keep", second)
    laptop.gc(keep_last=1)
    send(laptop, desktop)
    assert snapshot_ids(desktop) == [third, second]
    assert_agree(desktop, laptop)
    desktop.untag("keep")
    assert desktop.gc().snapshots_removed == [second]
    assert_agree(desktop, laptop)


@pytest.mark.parametrize("protector", ["tag", "lease", "receipt", None])
def test_expiry_yields_to_what_protects_on_this_machine(laptop, desktop, protector):
    with at(JANUARY):
        result = laptop.put("the cherished output\n" * 1000, session="s")
    send(laptop, desktop)
    match protector:
        case "tag":
            desktop.tag("precious")
        case "lease":
            desktop.lease("s", os.getpid())
        case "receipt":
            say(desktop, "b", tool_result("call", result.content))
    say(laptop, "a", "moving on")
    with at(JUNE):
        laptop.gc()
    assert send(laptop, desktop).expired == (protector is None)
    assert (result.artifact.encode() in git(desktop.path, "ls-tree", "-r", "HEAD")) == (protector is not None)
    assert_invariants(desktop)


def test_losing_a_conversation_to_expiry_needs_consent_even_at_a_version_that_gc_never_saw(laptop, desktop):
    say(laptop, "a", "early words", day="2026-01-01")
    send(laptop, desktop)
    say(desktop, "b", "recent work", day="2026-05-30")
    say(laptop, "a", "early words", "late words", day="2026-01-01")
    with at(JUNE):
        laptop.gc(keep_last=1)
        laptop.gc(conversation_days=30)
    with pytest.raises(Declined, match="expired: conversation"):
        send(laptop, desktop)
    desktop.pull(prune=True)
    assert not holds(desktop.path, "early words") and has(desktop, "recent work")
    assert_agree(desktop, laptop)


def test_a_conversation_that_grew_elsewhere_outlives_its_expiry(laptop, desktop):
    say(laptop, "a", "early words", day="2026-01-01")
    send(laptop, desktop)
    say(desktop, "a", "early words", "resumed", day="2026-01-01")
    with at(JUNE):
        laptop.gc(conversation_days=30)
    assert send(laptop, desktop).expired == 0
    assert_agree(desktop, laptop)
    assert has(laptop, "early words")


def test_what_one_machine_removes_while_another_cleans_it_stays_removed(laptop, desktop):
    say(laptop, "a", f"an idle log with {SECRET}", day="2026-01-01")
    artifact = laptop.put(f"a dump with {SECRET}").artifact
    send(laptop, desktop)
    laptop.forget(artifact)
    with at(JUNE):
        laptop.gc(conversation_days=30)
    desktop.redact(SECRET)
    send(laptop, desktop, prune=True)
    assert not holds(desktop.path, "a dump with") and not holds(desktop.path, "an idle log")


def test_a_rescan_travels_but_spares_later_imports(laptop, desktop, home):
    laptop.add(write(home / "a.jsonl", claude_log("a", f"old {TOKEN}")), redact=False)
    send(laptop, desktop)
    laptop.redact(rescan=True)
    desktop.add(write(home / "b.jsonl", claude_log("b", f"deliberate {TOKEN}")), redact=False)
    send(laptop, desktop, prune=True)
    assert not holds(desktop.path, f"old {TOKEN}") and has(desktop, f"deliberate {TOKEN}")
    assert_agree(desktop, laptop)


def test_a_rescan_by_newer_rules_asks_for_an_upgrade(laptop, desktop, home, monkeypatch):
    say(desktop, "b", "unrelated")
    laptop.add(write(home / "a.jsonl", claude_log("a", TOKEN)), redact=False)
    with monkeypatch.context() as newer:
        newer.setattr(history_redactor, "RULES_VERSION", history_redactor.RULES_VERSION + 1)
        newer.setattr(history_redactor, "FIRST_FORMAT_RULES", history_redactor.RULES_VERSION)
        laptop.redact(rescan=True)
    with pytest.raises(StoreTooNew):
        send(laptop, desktop)


@pytest.mark.parametrize("left_out", ["conversation", "version", "observation"])
def test_a_later_snapshot_cannot_take_anything_by_leaving_it_out(laptop, desktop, left_out):
    say(laptop, "a", "the walrus")
    say(laptop, "a", "the walrus", "and the carpenter")
    result = laptop.put("the oysters")
    send(laptop, desktop)
    with opened(laptop) as repository, transaction(repository) as change:
        name = conversation_of(laptop, "walrus")
        if left_out == "conversation":
            change.draft.remove_conversation(name)
        elif left_out == "version":
            first = repository.contents(resolve_snapshot(repository, "HEAD~2"))
            change.draft.set_conversation(first.conversation(name))
        else:
            change.draft.remove_observation(result.observation)
            change.draft.set_artifact(result.artifact, None)
        change.commit("Leave something out")
    send(laptop, desktop)
    assert has(desktop, "the carpenter") and has(desktop, "the oysters")
    assert_sound(desktop)


def test_a_clone_of_a_store_in_mid_removal_does_not_pair_the_new_list_with_the_old_history(
    laptop, home, monkeypatch
):
    say(laptop, "a", f"it is {SECRET}")
    own = Refs.own

    def redact_after_the_first_read(refs):
        value = own(refs)
        if refs._store == laptop.path:
            monkeypatch.setattr(Refs, "own", own)
            laptop.redact(SECRET)
        return value

    monkeypatch.setattr(Removal, "clean_up", lambda self: None)
    monkeypatch.setattr(Refs, "own", redact_after_the_first_read)
    with Store.clone(str(laptop.path), home / "clone") as clone:
        assert Refs.own is own  # The redaction has run.
        clone.pull(prune=True)  # It would rewrite nothing if the clone had the new list already.
        assert has(clone, "it is") and not holds(clone.path, SECRET)


def test_a_title_cannot_add_lines_to_what_the_user_is_asked(laptop, desktop, home):
    document = json.loads(canonical("c", {"role": "user", "content": "hello"}))
    laptop.add(write(home / "c.json", json.dumps(document | {"title": "Plans\nand nothing else"})))
    send(laptop, desktop)
    printed = lattice("--store", laptop.path, "forget", "--yes", laptop.ls()[0].id).stdout.decode()
    with pytest.raises(Declined) as declined:
        send(laptop, desktop)
    assert all("Plans and nothing else" in text for text in (printed, declined.value.message))
