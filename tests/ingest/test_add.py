import hashlib
import io
import os
import random
import shutil
import subprocess
import sys

import pytest

from lattice import Store
from lattice.cache import extract
from lattice.ingest import parallel
from lattice.sources import reader
from lattice.system.files import folder_size
from tests.support import assert_sound, canonical, claude_log, git, has, holds, jsonl, lattice, say, write

TOKEN = "ghp" + "_" + "Qm3Vx8Lp2Rt7Yw4Nb9Kc6Hd1Fg5Js0Za8Ue3"


def noise(count, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.randbytes(5).hex() for _ in range(200)) for _ in range(count)]


def exported(store, name=None):
    return b"".join(store.export(name or store.ls()[0].id))


def age(path):
    os.utime(path, (1e9, 1e9))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        claude_log("s1", "héllo", "bye").replace("\n", "\r\n\r\n"),
        canonical("c", {"role": "user", "content": "héllo"}),
    ],
)
def test_a_deleted_log_comes_back_byte_for_byte(store, home, text, encoding):
    path = write(home / "log", text.encode(encoding))
    store.add(path)
    path.unlink()
    assert exported(store) == text.encode(encoding) and has(store, "héllo")


@pytest.mark.parametrize("seed", range(4))
def test_the_same_bytes_give_the_same_tree_however_they_arrived(store, home, seed):
    rng, path = random.Random(seed), home / "s1.jsonl"
    turns = noise(150, seed)
    turns[rng.randrange(150)] = f"use {TOKEN}"
    turns[rng.randrange(150)] = "large " * 50_000
    log = claude_log("s1", *turns).encode()
    for end in sorted(rng.sample(range(len(log)), 5)):
        store.add(write(path, log[:end]))
    store.add(write(path, log))
    other = Store.init(home / "other")
    other.add(path)
    assert git(store.path, "rev-parse", "HEAD^{tree}") == git(other.path, "rev-parse", "HEAD^{tree}")
    assert store.search(turns[70][:10]) == other.search(turns[70][:10])


def test_workers_give_the_same_tree_and_answers(store, home, monkeypatch):
    for n in range(5):
        write(
            home / f"logs/s{n}.jsonl",
            claude_log(f"s{n}", f"common word{n}", *noise(3, n), day=f"2026-0{n + 1}-01"),
        )
    other = Store.init(home / "other")
    for path in sorted((home / "logs").iterdir(), reverse=True):
        other.add(path)
    monkeypatch.setattr(parallel, "PARALLEL_BYTES", 0)
    monkeypatch.setattr(extract, "PARALLEL_BYTES", 0)
    monkeypatch.setattr("lattice.system.batches.BATCH_BYTES", 1)
    assert store.add(home / "logs").events_added == 20
    assert git(store.path, "rev-parse", "HEAD^{tree}") == git(other.path, "rev-parse", "HEAD^{tree}")
    assert store.search("common word3") == other.search("common word3")
    store.reindex()
    assert store.search("common word3") == other.search("common word3")
    assert_sound(store)


def test_a_grown_log_stores_and_counts_only_what_is_new(store):
    turns = noise(1000)
    path = say(store, "s1", *turns)
    before = folder_size(store.path / "objects")
    report = store.add(write(path, claude_log("s1", *turns, "one more")))
    assert (report.events_added, report.conversations) == (1, 1)
    assert folder_size(store.path / "objects") - before < before / 5
    assert store.add(path).snapshot is None


def test_a_repeated_last_line_is_kept(store):
    path = say(store, "s1", "hello")
    store.add(write(path, path.read_bytes() * 2))
    assert exported(store) == path.read_bytes()


def test_a_rewritten_log_keeps_both_versions_and_the_later_is_the_newest(store):
    say(store, "s1", "opening", "the lost middle", "closing")
    path = say(store, "s1", "opening", "another reply")
    (listed,) = store.ls()
    assert listed.versions == 2 and exported(store) == path.read_bytes()
    assert b"lost middle" in exported(store, f"{listed.id}@1") and has(store, "lost middle")
    assert [hit.occurrences for hit in store.search("opening").results] == [1]


def test_a_malformed_line_is_reported_stored_and_audited(store, home):
    first, second = claude_log("s1", "before", "after").splitlines()
    path = write(home / "s1.jsonl", f"{first}\n\n{{oops\n{second}\n" + jsonl({"type": "permission-mode"}))
    report = store.add(path)
    assert [(error.path, error.line) for error in report.errors] == [(str(path), 3)]
    assert (report.events_added, report.skipped, report.failed) == (2, 1, [])
    assert exported(store) == path.read_bytes() and store.audit()[0].errors == report.errors
    lattice("add", path)
    lattice("add", "--strict", path, exits=1)


def test_a_file_without_conversation_fails_only_when_named(store, home):
    other = write(home / "logs/package.json", '{"name": "x"}')
    write(home / "logs/s1.jsonl", claude_log("s1", "kept"))
    report = store.add(age(other).parent)
    assert (report.failed, report.other_files, report.files) == ([], 1, 1)
    assert store.add(other, home / "absent").failed == [str(other), str(home / "absent")]


def test_a_log_without_messages_is_a_warning(store, home):
    write(home / "logs/s1.jsonl", jsonl({"type": "file-history-snapshot", "snapshot": {}}))
    assert "no message" in store.add(home / "logs").warnings[0].reason


def test_a_secret_is_cleaned_before_anything_is_hashed(store):
    path = say(store, "s1", f"deploy with {TOKEN}", "token = lexer.next()")
    line = path.read_bytes().split(b"\n")[0]
    assert not holds(store.path, TOKEN[4:]) and not holds(store.path, hashlib.sha256(line).hexdigest())
    assert store.search("deploy with").results[0].source.redacted and has(store, "token = lexer.next()")


def test_an_unredacted_version_is_pointed_out(store, home):
    path = write(home / "s1.jsonl", claude_log("s1", f"deploy with {TOKEN}", *noise(200)))
    store.add(path, redact=False)
    assert has(store, TOKEN)
    report = store.add(path)
    assert "redact --rescan" in report.warnings[0].reason and TOKEN.encode() not in exported(store)


def test_an_unchanged_file_is_not_opened_until_the_cache_or_history_goes(store, home, monkeypatch):
    say(store, "s0", "first")
    earlier_refs = {name: (store.path / name).read_bytes() for name in ("packed-refs", "refs.copy")}
    path = age(write(home / "s1.jsonl", claude_log("s1", "hello")))
    store.add(path)
    with monkeypatch.context() as patch:
        patch.setattr(reader, "read", None)
        assert store.add(path).unchanged == 1
    for name, data in earlier_refs.items():  # As when all but the cache comes back from a backup.
        (store.path / name).write_bytes(data)
    assert store.add(path).events_added == 1
    shutil.rmtree(store.path / "cache")
    assert store.add(path).unchanged == 0
    # The size and the time stay, so only the status change time tells, and Windows does not give that.
    edited = claude_log("s1", "hallo there" if sys.platform == "win32" else "hallo")
    assert store.add(age(write(path, edited))).events_added == 1


def test_a_dry_run_and_a_stream(store):
    log = claude_log("s1", "piped in").encode()
    assert store.add(stream=io.BytesIO(log), dry_run=True).events_added == 1
    assert store.log() == [] and not holds(store.path, "piped in")
    store.add(stream=io.BytesIO(log), message="From a pipe")
    assert store.search("piped").results[0].source.path is None and store.log()[0].message == "From a pipe"


def test_a_project_takes_only_its_own_conversations(store, home):
    ours = claude_log("s1", "ours").replace("/srv/shop", (store.path.parent / "src").as_posix())
    age(write(home / ".claude/projects/a/s1.jsonl", ours))
    age(write(home / ".claude/projects/b/s2.jsonl", claude_log("s2", "theirs")))
    report = store.add(discover=True)
    assert has(store, "ours") and not has(store, "theirs") and report.other_projects == 1
    assert [folder.agent for folder in report.searched if folder.exists] == ["claude"]
    store.add(discover=True, everywhere=True)
    assert has(store, "theirs")


def test_a_deferred_log_goes_in_with_the_next_commit(store, home):
    store.add_later(write(home / "s1.jsonl", claude_log("s1", "left for later")))
    assert store.status().pending_imports == 1 and store.commit()
    assert has(store, "left for later") and store.status().pending_imports == 0


@pytest.mark.linux("file names that are not UTF-8")
def test_a_file_name_that_is_not_utf8(store, home):
    assert store.add(write(home / os.fsdecode(b"caf\xe9.jsonl"), claude_log("s1", "hello"))).errors == []
    assert store.ls()[0].sources[0].endswith(".jsonl")


def test_four_writers_at_once(store, home):
    logs = [write(home / f"s{n}.jsonl", claude_log(f"s{n}", f"writer{n}")) for n in range(4)]
    writers = [subprocess.Popen([sys.executable, "-m", "lattice", "add", log]) for log in logs]
    assert [writer.wait(120) for writer in writers] == [0] * 4
    assert all(has(store, f"writer{n}") for n in range(4))
    assert_sound(store)


def test_a_moved_log_is_cited_where_it_now_is(store, home):
    moved = say(store, "s1", "the jitter").replace(write(home / "zoo/s1.jsonl", ""))
    store.add(moved)
    store.add(stream=io.BytesIO(moved.read_bytes()))
    assert store.search("jitter").results[0].source.path == str(moved)


def test_the_newest_version_follows_the_file_back_and_elsewhere(store, home):
    for reply in ("oak", "elm", "oak"):
        path = say(store, "s1", "which room?", reply)
        assert exported(store) == path.read_bytes()
    moved = write(home / "zoo/s1.jsonl", claude_log("s1", "which room?", "oak", "thanks"))
    store.add(moved)
    assert exported(store) == moved.read_bytes() and store.add(moved, path).snapshot is None


def test_a_subagent_is_titled_by_its_prompt(store, home):
    log = claude_log("s1", "Survey the parser.", "Done.").replace('"cwd"', '"isSidechain": true, "cwd"')
    store.add(write(home / "agent-a1.jsonl", log))
    assert store.ls()[0].title == "Survey the parser."


def test_an_add_that_finds_nothing_new_loads_neither_git_nor_redaction(store):
    store.add(path := age(say(store, "s1", "hello")))
    script = "import sys, lattice; print(lattice.Store().add(sys.argv[1]).unchanged, *sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert loaded[0] == "1" and "lattice.ingest.stat_cache" in loaded
    assert not {"lattice.git.objects", "lattice.redaction", "tantivy"} & {*loaded}


def test_an_add_of_unchanged_files_still_takes_in_what_is_pending(store):
    store.add(path := age(say(store, "s1", "hello")))
    store.put("a tool's output")
    report = store.add(path)
    assert (report.unchanged, report.observations) == (1, 1) and report.snapshot
