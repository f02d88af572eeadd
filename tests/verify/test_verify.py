import shutil

import pytest
from msgspec.structs import replace

from lattice import Store
from lattice.commit import episodes, index, summary
from lattice.git.refs import MAIN
from lattice.store.repository import Repository
from lattice.store.snapshots import write_commit
from lattice.verify import verify
from tests.support import claude_log, git, has, say, write


def flip_a_bit(store, path_in_tree):
    """Damages the first object whose path ends so, and returns its id."""
    listing = git(store.path, "ls-tree", "-rt", "HEAD").decode().splitlines()
    name = next(row.split()[2] for row in listing if row.endswith(path_in_tree))
    store.close()
    repository = Repository(store.path)
    pack = next(pack for pack in repository.objects.packs if pack.offset(name.encode()))
    data = bytearray(pack.path.read_bytes())
    data[pack.offset(name.encode()) + 9] ^= 4
    pack.path.write_bytes(data)
    return name


@pytest.mark.parametrize(
    "victim",
    [
        "/000000",
        "manifest.json",
        "conversation.json",
        "outline.json",
        "B3SUMS",
        "node.json",
        "format",
        "\tsummary",
    ],
)
def test_verify_names_a_damaged_object_and_its_conversation(store, victim):
    say(store, "s1", "hello there", "and back")
    conversation = store.ls()[0].id
    name = flip_a_bit(store, victim)
    report = store.verify()
    problem = next(problem for problem in report.problems if problem.object == name)
    assert not report.ok and problem.kind == "damaged" and problem.hint
    assert problem.conversation == (
        None if victim in ("B3SUMS", "node.json", "format", "\tsummary") else conversation
    )
    assert not store.doctor().ok


def test_one_damaged_chunk_leaves_the_rest_searchable(store):
    say(store, "s1", "a lost limpet")
    flip_a_bit(store, "/000000")
    say(store, "s2", "a whole limpet")
    for _ in ("with the cache", "without"):
        answer = store.search("limpet")
        assert [hit.text for hit in answer.results] == ["a whole limpet"] and "verify" in answer.warnings[0]
        shutil.rmtree(store.path / "cache")


def test_a_missing_pack_is_found(store):
    say(store, "s1", "one")
    (pack,) = store.path.glob("objects/pack/*.idx")
    say(store, "s2", "two")
    pack.unlink()
    assert "missing" in {problem.kind for problem in store.verify().problems}


def test_a_wrong_root_is_found_though_git_is_content(store):
    say(store, "s1", "one")
    repository = Repository(store.path)
    head = repository.head()
    with repository.objects.writing() as pack:
        forged = write_commit(repository.objects, replace(head.snapshot, root="0" * 64))
        pack.finish()
    repository.refs.update({MAIN: (head.name, forged.name)})
    git(store.path, "fsck", "--strict")
    assert "BLAKE3 root" in store.verify().problems[0].detail


def test_a_wrong_index_is_a_problem_that_reindex_mends(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(episodes, "one_line", str.upper)
        say(store, "s1", "several different words")
    assert [problem.kind for problem in store.verify().problems] == ["derived"]
    assert store.reindex() and store.verify().ok and store.reindex() is None


def test_an_older_index_is_stale_not_damaged(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(index, "DERIVER", 0)
        patch.setattr(summary, "DERIVER", 0)
        say(store, "s1", "an old limpet")
    report = store.verify()
    assert report.ok and report.is_stale and has(store, "old limpet") and store.doctor().ok
    assert store.reindex() and not store.verify().is_stale


def test_damage_stops_no_other_import_and_the_source_mends_it(store, home):
    path = say(store, "s1", "a limpet")
    flip_a_bit(store, "/000000")
    write(path, claude_log("s1", "a limpet", "grown"))
    report = store.add(path, write(home / "s2.jsonl", claude_log("s2", "a whelk")))
    assert report.failed == [str(path)] and has(store, "whelk")
    store.add(write(path, claude_log("s1", "a limpet")), force=True)
    store.gc()
    assert store.verify().ok and has(store, "limpet")


@pytest.mark.parametrize("check", ["verify", "doctor"])
@pytest.mark.posix("to delete a pack that is open")
def test_a_removal_in_the_middle_of_a_check_is_no_damage(store, monkeypatch, check):
    say(store, "s1", "the first heron")
    say(store, "s2", "the second walrus")
    history, secrets = verify._history, ["second walrus"]

    def overtaken(repository):
        found = history(repository)
        if secrets:
            with Store(store.path) as other:
                other.redact(secrets.pop())
            repository.objects.refresh()
        return found

    monkeypatch.setattr(verify, "_history", overtaken)
    assert getattr(store, check)().ok and not secrets
