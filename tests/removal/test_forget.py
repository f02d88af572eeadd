import os
import subprocess
import sys

import pytest

from lattice.errors import InvalidArgument, NameNotFound
from tests.removal.support import JANUARY, assert_invariants, at, conversation_of, files, snapshot_ids
from tests.support import (
    assert_sound,
    claude_record,
    git,
    has,
    holds,
    jsonl,
    lattice,
    long_output,
    say,
    tool_result,
    tool_use,
    write,
)


def add_subagent(store, session, *contents):
    records = (claude_record(session, n, "assistant", content) for n, content in enumerate(contents, 100))
    log = jsonl(*(record | {"isSidechain": True, "agentId": "helper"} for record in records))
    store.add(write(store.path.parent / "logs" / session / "subagents" / "agent-helper.jsonl", log))


def test_a_conversation_goes_from_all_history_despite_tags_and_leases(store):
    say(store, "kept", "the bystander")
    say(store, "a", "the walrus confessed")
    store.put("the walrus output", session="a", lease=os.getpid())
    store.tag("v1")
    log = say(store, "a", "the walrus confessed", "and went on")
    before = snapshot_ids(store)
    store.forget(conversation_of(store, "walrus confessed"))
    assert store.add(log).snapshot is None and not holds(store.path, "walrus")
    assert snapshot_ids(store) == before and has(store, "the bystander", at="v1")
    assert_sound(store)
    assert_invariants(store)


def test_subagents_and_observations_go_too_but_not_what_others_saw(store):
    unowned = store.put(long_output("x", "known by its receipt"))
    say(store, "a", "the parent", tool_result("call", unowned.content))
    add_subagent(store, "a", "the child")
    own, shared = store.put("seen once", session="a"), store.put("seen twice", session="a")
    store.put("seen twice", session="b")
    report = store.forget(conversation_of(store, "the parent"))
    assert (len(report.conversations), report.observations) == (2, 3)
    assert set(report.artifacts) == {own.artifact, unowned.artifact}
    assert not any(holds(store.path, text) for text in ("the child", "seen once", "known by its receipt"))
    assert store.raw(shared.artifact) == b"seen twice"


def test_a_subagent_takes_only_its_own_calls(store):
    say(store, "a", "the parent")
    add_subagent(store, "a", "the child", tool_use("call-2", "Bash", command="ls"))
    store.put("output of the parent", session="a", call="call-1")
    childs = store.put("output of the helper", session="a", call="call-2")
    assert store.forget(conversation_of(store, "the child")).artifacts == [childs.artifact]
    assert has(store, "the parent") and has(store, "output of the parent")


def test_forks_are_listed_and_stay(store):
    say(store, "a", "the shared opening", "original ending")
    say(store, "fork", "the shared opening", "forked ending")
    say(store, "stranger", "the shared opening", day="2026-04-04")
    report = store.forget(conversation_of(store, "original ending"))
    assert [fork.id for fork in report.forks] == [conversation_of(store, "forked ending")]


def test_a_pending_artifact_is_forgotten_and_not_archived_again(store):
    result = store.put("a regrettable dump")
    assert store.forget(result.observation).artifacts == [result.artifact]
    assert not store.put("a regrettable dump").archived and not holds(store.path, "regrettable")
    assert_sound(store)


def test_a_revived_conversation_can_be_forgotten_again(store):
    log = say(store, "a", "the walrus")
    for _ in range(2):
        store.forget(conversation_of(store, "walrus"))
        assert not holds(store.path, "walrus")
        store.add(log, force=True)
    assert has(store, "walrus")


def test_it_sets_off_no_retention(store):
    with at(JANUARY):
        store.put("an ancient output")
    say(store, "a", "the walrus")
    store.forget(conversation_of(store, "walrus"))
    assert has(store, "ancient output")


def test_a_dry_run_or_one_wrong_name_removes_nothing(store):
    say(store, "a", "the walrus")
    store.put("pending")
    name, before = conversation_of(store, "walrus"), files(store)
    assert [gone.id for gone in store.forget(name, dry_run=True).conversations] == [name]
    for wrong, cause in ((f"{name}:1", "one record"), (f"{name}@1", "one version"), ("HEAD", "a snapshot")):
        with pytest.raises(InvalidArgument, match=cause):
            store.forget(name, wrong)
    with pytest.raises(NameNotFound):
        store.forget(name, "0000000")
    assert files(store) == before


def test_it_refuses_while_a_ref_of_plain_git_would_keep_the_content(store):
    say(store, "a", "the walrus")
    git(store.path, "branch", "backup")
    name = conversation_of(store, "walrus")
    with pytest.raises(InvalidArgument, match="refs/heads/backup"):
        store.forget(name)
    git(store.path, "update-ref", "-d", "refs/heads/backup")
    store.forget(name)
    assert not holds(store.path, "walrus")


@pytest.mark.posix("a pseudo-terminal")
def test_the_command_asks_on_a_terminal_and_refuses_elsewhere(store):
    say(store, "a", "the walrus")
    name = conversation_of(store, "walrus")
    assert b"--yes" in lattice("forget", name, exits=2).stderr
    for answer, status, left in ((b"n\n", 2, 1), (b"y\n", 0, 0)):
        keyboard, terminal = os.openpty()
        os.write(keyboard, answer)
        command = [sys.executable, "-P", "-m", "lattice", "forget", name]
        done = subprocess.run(command, stdin=terminal, stdout=terminal, stderr=terminal, timeout=120)
        assert b"Would forget 1 conversation" in os.read(keyboard, 65536)
        os.close(keyboard)
        os.close(terminal)
        assert (done.returncode, len(store.ls())) == (status, left)
