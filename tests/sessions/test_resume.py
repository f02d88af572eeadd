import gzip
import json
import os
import time
from hashlib import sha256
from pathlib import Path

import pytest

from lattice import InvalidArgument, LatticeError
from lattice.sources.resuming import dashed
from tests.sessions.logs import SESSION, Claude, a_days_work, codex, subagent
from tests.support import canonical, jsonl, write

OTHER = "66666666-7777-4888-9999-aaaaaaaaaaaa"
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs file modes and symlinks")


@pytest.fixture
def place(store, home):
    """Where Claude Code looks for the log of `SESSION` from the project's folder."""
    return home / ".claude/projects" / dashed(str(store.path.parent)) / f"{SESSION}.jsonl"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def add(store, path, content):
    store.add(write(store.path.parent / "logs" / path, content))


def save_with_side_files(store):
    write(Path(f"logs/{SESSION}/tool-results/toolu_1.txt"), "A long result.\n")
    write(Path(f"logs/{SESSION}/subagents/workflows/w1/agent-a1.meta.json"), '{"description": "Look"}')
    records = subagent("a1").user("Look.").says("Seen.").records
    add(store, f"{SESSION}/subagents/workflows/w1/agent-a1.jsonl", jsonl(*records))
    return a_days_work().save(store)


def test_the_log_its_side_files_and_its_subagents_come_back_exactly(store, place):
    name = save_with_side_files(store)
    planned = store.resume(name, dry_run=True)
    assert not place.parents[2].exists()
    assert store.resume(name) == planned
    originals = {
        place.parent / path.relative_to("logs"): data for path, data in files_in(Path("logs")).items()
    }
    assert files_in(place.parents[2]) == originals and len(originals) == 4
    assert (planned.command, planned.restored) == (["claude", "--resume", SESSION], str(place))
    assert (planned.cwd, planned.missing_folder) == (str(store.path.parent), "/srv/shop")
    assert abs(place.stat().st_mtime - time.time()) < 3600  # The log is months old.
    assert store.resume(name).files == []


@posix_only
@pytest.mark.posix("mode bits")
def test_what_is_restored_is_private(store, place):
    store.resume(save_with_side_files(store))
    assert {path.stat().st_mode & 0o777 for path in place.parents[2].rglob("*")} == {0o600, 0o700}


def test_a_restore_that_fails_leaves_no_log_and_a_second_completes_it(store, place, monkeypatch):
    name = save_with_side_files(store)
    failures = iter([None, None, OSError("No space left on device")])

    def sync(descriptor):
        if failure := next(failures):
            raise failure

    store.resume(name, dry_run=True)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", sync)
        store.resume(name)
    assert not place.exists() and len(files_in(place.parent)) == 2
    assert len(store.resume(name).files) == 2 and len(files_in(place.parent)) == 4


@pytest.mark.parametrize(
    ("change", "missing"),
    [
        (lambda text: text, 0),
        (lambda text: text.replace("\n", "\r\n"), 0),
        (lambda text: text + '{"type": "later"}\n', 0),
        (lambda text: "".join(text.splitlines(keepends=True)[:-2]), 2),
        (lambda text: '{"type": "other"}\n', 12),
    ],
    ids=["same", "other line ends", "longer", "shorter", "different"],
)
def test_a_log_that_is_there_stays_as_it_is(store, place, change, missing):
    name = a_days_work().save(store)
    before = write(place, change(jsonl(*a_days_work().records))).read_bytes()
    done = store.resume(name)
    assert (done.restored, done.missing_records, place.read_bytes()) == (None, missing, before)


def test_only_a_restored_log_is_called_redacted(store, place):
    log = Claude().user("Use ghp_" + "a1B2" * 9).says("Done.")
    name = log.save(store)
    assert store.resume(name, dry_run=True).redacted
    write(place, jsonl(*log.records))
    done = store.resume(name)
    assert (done.redacted, done.missing_records) == (False, 0)


def test_a_copy_in_another_project_is_used_and_no_second_is_made(store, place):
    name = a_days_work().save(store)
    copy = write(place.parent.with_name("-srv-shop") / place.name, jsonl(*a_days_work().records))
    assert store.resume(name).command == ["claude", "--resume", str(copy)] and not place.exists()


def test_a_subagents_name_resumes_its_session_if_that_is_stored(store):
    child = subagent("a1").user("Look.").says("Seen.").save(store)
    with pytest.raises(InvalidArgument, match=r"is not stored.*lattice handoff"):
        store.resume(child)
    parent = a_days_work().save(store)
    done = store.resume(child)
    assert (done.id, done.subagent, len(done.files)) == (parent, child, 2)


def test_the_newest_version_is_restored_unless_another_is_named(store, place):
    name = Claude().user("The first try.").save(store)
    Claude().user("The rewritten log.").save(store)
    store.resume(name)
    assert "rewritten" in place.read_text()
    place.unlink()
    store.resume(f"{name}@1")
    assert "first try" in place.read_text()


def test_a_copy_that_was_saved_another_way_comes_back_as_the_agent_wrote_it(store, place):
    text = jsonl(*a_days_work().records)
    add(store, "copy.jsonl.gz", gzip.compress(text.encode("utf-16")))
    store.resume(SESSION)
    assert place.read_bytes() == text.encode()


@pytest.mark.parametrize("cwd", ["logs", "//host/share", "\\\\host\\share", "/srv/\0", "/" + "x" * 5000])
def test_only_a_local_absolute_folder_is_started_in(store, cwd):
    assert store.resume(Claude(cwd=cwd).user("Go.").save(store)).cwd == str(store.path.parent)


def test_the_sessions_own_folder_is_started_in(store, home):
    (own := home / "café 🦆").mkdir()
    done = store.resume(Claude(cwd=str(own)).user("Go.").save(store))
    assert (done.cwd, done.missing_folder) == (str(own), None)
    assert Path(done.log).parent.name.endswith("-caf----")


@pytest.mark.parametrize(
    "session", ["../up", "-p", "a b", "a&calc", "%PATH%", "c:x", "nul", "a.", "a\n", "*", "a.jsonl"]
)
def test_an_id_that_is_more_than_a_name_is_refused(store, home, session):
    name = Claude(session).user("Go.").save(store, "odd")
    with pytest.raises(InvalidArgument, match="a path or a flag"):
        store.resume(name)
    assert not (home / ".claude").exists()


def test_a_subagent_whose_name_is_a_path_is_left_out(store, place):
    add(store, "copy.jsonl", jsonl(*subagent("/../../../../x").user("Look.").records))
    assert store.resume(a_days_work().save(store)).files == [str(place)]


@posix_only
@pytest.mark.posix("symbolic links")
def test_no_symlink_leads_out_of_the_agents_folder(store, home, place):
    name = save_with_side_files(store)
    (outside := home / "outside").mkdir()
    place.parent.mkdir(parents=True)
    place.with_suffix("").symlink_to(outside)
    with pytest.raises(LatticeError, match="symlink"):
        store.resume(name)
    assert files_in(outside) == {} and not place.exists()


@posix_only
@pytest.mark.posix("symbolic links")
def test_the_agents_folder_may_be_moved_or_be_a_symlink(store, home, monkeypatch):
    (home / "disk").mkdir()
    (home / "link").symlink_to(home / "disk")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "link"))
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "mine")
    store.resume(a_days_work().save(store))
    assert list(files_in(home / "disk")) == [home / f"disk/projects/mine/{SESSION}.jsonl"]


def test_another_agent_is_offered_a_handoff(store):
    add(store, "chat.json", canonical("launch", {"role": "user", "content": "Go."}))
    with pytest.raises(InvalidArgument, match=r"cannot be resumed from a file.*lattice handoff"):
        store.resume(store.ls()[0].id)
    assert store.can_resume("pi") and not store.can_resume("canonical") and not store.can_resume("later")


def test_a_codex_rollout_keeps_its_name_or_gets_one(store, home):
    kept = f"rollout-2026-02-28T23-00-00-{SESSION}.jsonl"
    add(store, kept, codex(SESSION, 5))
    add(store, "copy.jsonl", codex(OTHER, 7))
    assert store.resume(SESSION).restored == str(home / ".codex/sessions/2026/02/28" / kept)
    made_up = f".codex/sessions/2026/03/01/rollout-2026-03-01T09-00-02-{OTHER}.jsonl"
    done = store.resume(OTHER)
    assert (done.restored, done.command) == (str(home / made_up), ["codex", "resume", OTHER])


@pytest.mark.parametrize(
    "there", ["sessions/2026/03/02/{}", "sessions/2026/03/02/{}.zst", "archived_sessions/{}"]
)
def test_a_codex_rollout_is_found_wherever_codex_has_put_it(store, home, there):
    add(store, "copy.jsonl", codex(SESSION, 5))
    copy = write(home / ".codex" / there.format(f"rollout-2026-03-02T01-00-00-{SESSION}.jsonl"), "")
    done = store.resume(SESSION)
    assert (done.log, done.files) == (str(copy), [])


def test_a_reverted_codex_thread_gets_both_its_rollouts(store):
    first = f"rollout-2026-03-01T09-00-00-{SESSION}.jsonl"
    second = f"rollout-2026-03-02T09-00-00-{SESSION}_{OTHER}.jsonl"
    add(store, first, codex(SESSION, 5))
    add(store, second, codex(SESSION, 7, day="2026-03-02", history_base={"thread_id": SESSION}))
    assert [Path(path).name for path in store.resume(SESSION).files] == [first, second]


def test_a_codex_fork_points_at_the_right_byte_of_a_redacted_log(store):
    lines = codex(SESSION, 5, 9).replace("Go on to 5.", "Use ghp_" + "a1B2" * 9).splitlines()
    base = [json.loads(line) | {"ordinal": number} for number, line in enumerate(lines)]
    end = {"thread_id": SESSION, "end_ordinal_exclusive": 5, "end_byte_offset": len(jsonl(*base[:5]))}
    add(store, "base.jsonl", jsonl(*base))
    add(store, "fork.jsonl", codex(OTHER, 7, history_base=end))
    base_log, fork_log = (Path(path).read_bytes().splitlines(True) for path in store.resume(OTHER).files)
    offset = json.loads(fork_log[0])["payload"]["history_base"]["end_byte_offset"]
    assert offset == len(b"".join(base_log[:5])) != end["end_byte_offset"]
    assert store.resume(OTHER).missing_records == 0


def pi_log(cwd):
    header = {"type": "session", "version": 3, "id": SESSION, "timestamp": "2026-03-01T09:00:00Z", "cwd": cwd}
    message = {"role": "user", "content": "Go."}
    said = {
        "type": "message",
        "id": "a",
        "parentId": None,
        "timestamp": header["timestamp"],
        "message": message,
    }
    return jsonl(header, said)


@pytest.mark.parametrize(("is_here", "flag"), [(True, "--session"), (False, "--fork")])
def test_pi_goes_on_in_a_copy_if_the_folder_is_gone(store, home, monkeypatch, is_here, flag):
    add(store, "copy.jsonl", pi_log(str(store.path.parent) if is_here else "/srv/shop"))
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(home / "flat"))
    done = store.resume(SESSION)
    assert done.command == ["pi", flag, SESSION]
    assert done.restored == str(home / f"flat/2026-03-01T09-00-00-000Z_{SESSION}.jsonl")


def test_gemini_is_started_in_the_project_that_has_its_hash(store, home):
    (project := home / "shop").mkdir()
    said = {"id": "a", "type": "user", "timestamp": "2026-03-01T09:00:00Z", "content": "Go."}
    log = {"sessionId": SESSION, "projectHash": sha256(bytes(project)).hexdigest(), "messages": [said]}
    add(store, "copy.json", json.dumps(log, indent=2))
    assert store.resume(SESSION, dry_run=True).cwd == str(store.path.parent)
    write(home / ".gemini/tmp/shop-1/.project_root", str(project))
    done = store.resume(SESSION)
    expected = home / ".gemini/tmp/shop-1/chats/session-2026-03-01T09-00-11111111.json"
    assert (done.cwd, done.files, json.loads(expected.read_text())) == (str(project), [str(expected)], log)
