import sqlite3
from contextlib import closing

import pytest
import zstandard

from tests.sources.agent_logs import details, tokens, voices, written
from tests.sources.samples import CWD, WHEN, WHEN_MS, document, read_file, text
from tests.support import assert_sound, holds

HELLO = {"User": {"content": [{"Text": "Hello"}]}}


@pytest.fixture
def read(tmp_path):
    def read(*threads):
        with closing(sqlite3.connect(tmp_path / "threads.db")) as database, database:
            columns = "id, summary, data_type, data, parent_id, folder_paths, created_at"
            database.execute(f"CREATE TABLE threads ({columns})")
            for number, data in enumerate(threads):
                row = (f"t{number}", "Ports", "zstd", data, "t0" if number else None, f"{CWD}\n/lib", WHEN)
                database.execute("INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        return read_file(tmp_path / "threads.db")

    return read


def thread(*messages, **members):
    return zstandard.compress(document({"messages": messages, "updated_at": "2026-09-01", **members}))


def test_the_columns_give_the_id_title_folder_parent_and_time(read):
    reading = read(thread(HELLO), thread(HELLO), thread())
    headings = [(log.identity, log.title, log.cwd, log.parent) for log in reading.logs]
    assert headings == [(("t0",), "Ports", CWD, None), (("t1",), "Ports", CWD, ("t0",))]
    assert ({event.time for event in reading.events}, reading.others) == ({WHEN_MS}, [])


def test_redact_reaches_the_branch_in_the_hints(read, store, tmp_path):
    trees = [{"worktree_path": CWD, "git_state": {"current_branch": "for-quokka-holdings"}}]
    read(thread(HELLO, initial_project_snapshot={"worktree_snapshots": trees}))
    store.add(tmp_path / "threads.db")
    assert store.ls()[0].branch == "for-quokka-holdings"
    store.redact("quokka-holdings")
    assert not holds(store.path, "quokka") and store.ls()[0].branch.startswith("for-[REDACTED")
    assert store.add(tmp_path / "threads.db", force=True).snapshot is None
    assert_sound(store)


def test_a_damaged_thread_is_named_and_costs_no_other(read):
    reading = read(thread(HELLO)[:-9], thread(HELLO))
    assert reading.log.identity == ("t1",)
    assert [problem.reason.partition(":")[0] for problem in reading.others] == ["thread t0"]


def test_mentions_and_summaries_are_not_the_user(read):
    mention = {"User": {"content": [{"Text": "See"}, {"Mention": {"uri": {}, "content": "x = 1"}}]}}
    reading = read(thread(mention, "Resume", {"Compaction": {"Summary": "So far"}}))
    assert (voices(reading), reading.errors) == (
        [("user", "See"), ("system", "x = 1"), ("system", "So far")],
        [],
    )


def test_a_thread_of_an_older_version_is_read(read):
    reply = {
        "id": 1,
        "role": "assistant",
        "segments": [text("Hm.", "thinking")],
        "tool_uses": [{"id": "c1", "name": "grep", "input": {"regex": "port"}}],
        "tool_results": [{"tool_use_id": "c1", "content": {"Text": "port = 80"}}],
    }
    reading = read(thread({"role": "user", "segments": [text("Find it")], "context": "Attached"}, reply))
    assert [event.text for event in reading.events] == [
        "Find it",
        "Attached",
        "Hm.",
        "grep\nregex: port",
        "port = 80",
    ]
    assert [event.role for event in reading.events] == ["user", "system", "assistant", "assistant", "tool"]


def test_edits_are_placed_in_the_folder_that_their_path_names(read):
    uses = [
        {"id": "c1", "name": "edit_file", "input": {"type": "json", "value": {"path": "lib/a.py"}}},
        {"id": "c2", "name": "write_file", "input": {"path": "project/b.py", "content": "two"}},
        {"id": "c3", "name": "write_file", "input": {"path": "project/c.py", "content": "three"}},
    ]
    results = {"c1": {"output": {"old_text": "x", "new_text": "x\none"}}, "c2": {}, "c3": {"is_error": True}}
    reply = {"Agent": {"content": [{"ToolUse": use} for use in uses], "tool_results": results}}
    snapshot = {"worktree_snapshots": [{"git_state": {"current_branch": "fix"}}]}
    usage = {"input_tokens": 9, "output_tokens": 2}
    reading = read(thread(reply, initial_project_snapshot=snapshot, cumulative_token_usage=usage))
    assert sorted(written(reading)) == [(f"{CWD}/b.py", ["two"]), ("/lib/a.py", ["one"])]
    assert (details(reading)[0].git_branch, tokens(reading)) == ("fix", [(9, 2, 0, 0)])
