import shutil

import pytest
from msgspec.structs import replace

from lattice import Store
from lattice.commit import episodes, index, summary
from lattice.git.refs import MAIN
from lattice.store.repository import Repository
from lattice.store.snapshots import write_commit
from tests.support import canonical, claude_log, git, has, say, write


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
    assert report.ok and "reindex" in report.notes[0] and has(store, "old limpet")
    assert [check.name for check in store.doctor().checks if not check.ok] == ["index"]
    assert store.reindex() and store.doctor().ok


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


def test_doctor_gives_a_fix_for_each_fault(store):
    assert store.doctor().ok
    store.path.chmod(0o755)
    (store.path / "config.toml").write_text("[vault\n")
    faults = {check.name: check.fix for check in Store().doctor().checks if not check.ok}
    assert "chmod 700" in faults["permissions"] and faults["settings"]


def test_status_and_inspect(store):
    say(store, "s1", "repair the invoices", "done", day="2026-03-01")
    say(store, "s2", "repair the fonts", day="2026-05-01")
    store.configure("retention.artifact_quota_bytes", 5)
    store.put("ten bytes!")
    status, inspection = store.status(), store.inspect()
    assert (status.conversations, status.events, status.pending, status.storage.artifact_bytes) == (
        2,
        3,
        1,
        10,
    )
    assert "quota" in status.warnings[-1].message
    assert [(month.month, month.events) for month in inspection.timeline] == [("2026-03", 2), ("2026-05", 1)]
    assert inspection.summary[0].terms[0] == "repair" and len(inspection.summary[0].children) == 2


def test_damage_stops_no_other_import_and_the_source_mends_it(store, home):
    path = say(store, "s1", "a limpet")
    flip_a_bit(store, "/000000")
    write(path, claude_log("s1", "a limpet", "grown"))
    report = store.add(path, write(home / "s2.jsonl", claude_log("s2", "a whelk")))
    assert report.failed == [str(path)] and has(store, "whelk")
    store.add(write(path, claude_log("s1", "a limpet")), force=True)
    store.gc()
    assert store.verify().ok and has(store, "limpet")
