"""Which sessions `add --all` and the hooks save, and which they keep out."""

import json
import os
import shutil
import subprocess

import pytest

from lattice import Store
from lattice.store import private
from tests.support import claude_record, has, holds, jsonl, lattice, tool_result, tool_use, write


def code_git(folder, *arguments):
    command = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def settled(path):
    """Old enough for the stat cache to trust."""
    os.utime(path, (1e9, 1e9))
    return path


def session(home, name, cwd, *later, words="the okapi plan", file=None):
    """A Claude Code log where `add --all` looks. `later` holds members for the records after the first."""
    first = claude_record(name, 0, "user", words) | {"cwd": str(cwd)}
    records = [first, *(first | members for members in later)]
    return settled(write(home / ".claude/projects/p" / (file or f"{name}.jsonl"), jsonl(*records)))


def rollout(home, name, cwd, *items, **header):
    said = {
        "type": "message",
        "role": "user",
        "content": [{"type": "input_text", "text": f"the {name} plan"}],
    }
    records = [{"type": "session_meta", "payload": {"id": name, "cwd": str(cwd), **header}}]
    records += [{"type": "response_item", "payload": item} for item in (said, *items)]
    return write(home / f".codex/sessions/rollout-{name}.jsonl", jsonl(*records))


def saying(role, content):
    return {"type": role, "message": {"role": role, "content": content}}


def call(tool, **arguments):
    return saying("assistant", tool_use("t1", tool, **arguments))


def worktree_of(project, path):
    code_git(project, "init")
    code_git(project, "commit", "--allow-empty", "-m", "Start")
    code_git(project, "worktree", "add", path)
    return path


def test_sessions_from_before_a_rename_are_saved(home):
    Store.init(home / "app").close()
    session(home, "s1", home / "app/src")
    session(home, "s2", home / "app-web", words="the gecko plan")
    with Store((home / "app").rename(home / "shop")) as store:
        store.add(discover=True)
        assert has(store, "okapi") and not has(store, "gecko")


def test_a_former_folder_is_left_to_the_store_that_moved_in(home):
    Store.init(home / "app").close()
    (home / "app").rename(home / "shop")
    Store.init(home / "app").close()
    session(home, "s1", home / "app")
    with Store(home / "shop") as store:
        assert store.add(discover=True).other_projects == 1


def test_any_writer_remembers_a_worktree(store, home):
    project = store.path.parent
    worktree = worktree_of(project, home / "fix")
    store.gc()
    session(home, "s1", worktree)
    code_git(project, "worktree", "remove", worktree)
    store.add(discover=True)
    assert has(store, "okapi")


def test_a_log_passed_over_is_taken_once_its_folder_is_known(store, home):
    session(home, "s1", home / "fix")
    assert store.add(discover=True).other_projects == 1
    worktree_of(store.path.parent, home / "fix")
    assert store.add(discover=True).conversations == 1


def test_a_project_within_a_checkout_has_only_its_part_of_a_worktree(home):
    with Store.init(home / "mono/app") as store:
        worktree = worktree_of(home / "mono", home / "fix")
        session(home, "s1", worktree / "app")
        session(home, "s2", worktree / "web", words="the gecko plan")
        store.add(discover=True)
        assert has(store, "okapi") and not has(store, "gecko")


@pytest.mark.parametrize(
    ("record", "is_saved"),
    [
        ({"cwd": "HOME/project/src"}, True),
        (call("Edit", file_path="HOME/project/main.py"), True),
        (call("Grep", path="project"), True),
        (call("Bash", command="cd project && make"), True),
        (call("Bash", command="git -C '~/project' status"), True),
        (call("Bash", command="echo start\npytest project/tests"), True),
        ({"cwd": "HOME/project-web"}, False),
        (call("Edit", file_path="HOME/web/project/main.py"), False),
        (call("Write", file_path="HOME/web/notes.md", content="See HOME/project/main.py"), False),
        (call("Bash", command="cd web && pytest project/tests"), False),
        (call("Bash", command="grep project notes.txt"), False),
        (saying("user", "Do it as in HOME/project/main.py"), False),
        (saying("user", tool_result("t1", "path: HOME/project/main.py")), False),
    ],
)
def test_a_session_begun_in_a_parent_folder_is_saved_if_it_worked_here(store, home, record, is_saved):
    session(home, "s1", home, json.loads(json.dumps(record).replace("HOME", home.as_posix())))
    assert store.add(discover=True).conversations == is_saved


@pytest.mark.parametrize(
    "item",
    [
        {"type": "function_call", "name": "shell", "arguments": '{"command": ["ls"], "workdir": "project"}'},
        {"type": "custom_tool_call", "name": "apply_patch", "input": "*** Update File: project/a.py\n+1"},
    ],
)
def test_codex_begun_in_a_parent_folder(store, home, item):
    rollout(home, "okapi", home, item)
    rollout(home, "gecko", home)
    store.add(discover=True)
    assert has(store, "okapi") and not has(store, "gecko")


def test_a_subagent_follows_its_session_into_the_project(store, home):
    session(home, "s1", home)
    session(home, "s1", home, words="the gecko errand", file="s1/subagents/agent-a.jsonl")
    assert store.add(discover=True).other_projects == 2
    session(home, "s1", home, call("Bash", command="cd project"))
    assert store.add(discover=True).conversations == 2


def test_a_private_session_stays_out_of_every_store(store, home):
    log = session(home, "s1", store.path.parent)
    session(home, "s1", store.path.parent, file="s1/subagents/agent-a.jsonl")
    write(log.parent / "s1/tool-results/t1.txt", "okapi output")
    copy = shutil.copy(log, home / "copy.jsonl")
    session(home, "s2", store.path.parent, words="the gecko plan")
    private.mark_private(store.path, "s1")
    with Store.init(home) as everything:
        for each in (store, everything):
            each.add_later(log)
            report = each.add(copy, discover=True, force=True)
            assert "private" in report.warnings[0].reason and not report.failed
            assert has(each, "gecko") and not holds(each.path, "okapi")


def test_a_private_mark_moves_with_the_store(store, home):
    private.mark_private(store.path, "s1")
    shutil.rmtree(home / ".local")
    assert store.add(session(home, "s1", home)).kept_out == 1


def test_codex_subagents_of_a_private_session_stay_out_at_any_depth(store, home):
    private.mark_private(None, "a")
    for name, parent in (("b", "a"), ("c", "b")):
        spawn = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}
        rollout(home, name, store.path.parent, source=spawn)
    assert store.add(discover=True).kept_out == 2


@pytest.mark.parametrize("is_private", [True, False])
def test_a_fork_of_a_private_session_stays_out(store, home, is_private):
    first, *forks = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "1234")
    if is_private:
        private.mark_private(None, first)
    cwd = store.path.parent
    session(home, first, cwd, {"sessionId": forks[0]}, file=f"{forks[0]}.jsonl")
    rollout(home, forks[1], cwd, forked_from_id=first)
    header = {"type": "session", "id": forks[2], "cwd": str(cwd), "parentSession": f"/pi/2026_{first}.jsonl"}
    said = saying("user", "the okapi plan") | {"type": "message", "id": "e1", "parentId": None}
    write(home / ".pi/agent/sessions/p/fork.jsonl", jsonl(header, said))
    report = store.add(discover=True)
    assert (report.kept_out, report.conversations) == ((3, 0) if is_private else (0, 3))


@pytest.mark.parametrize(("value", "is_private"), [("1", True), ("yes", True), ("0", False), ("", False)])
def test_the_variable_marks_a_session_for_good(store, monkeypatch, value, is_private):
    monkeypatch.setenv("LATTICE_PRIVATE", value)
    assert private.stays_private(store.path, "s1") == is_private
    monkeypatch.delenv("LATTICE_PRIVATE")
    assert private.stays_private(store.path, "s1") == is_private


def test_ignored_projects_stay_out_until_the_setting_changes(home):
    (home / "clients/acme").mkdir(parents=True)
    worktree = worktree_of(home / "clients/acme", home / "fix")
    log = session(home, "s1", home / "clients/acme")
    session(home, "s2", worktree)
    session(home, "s3", home, call("Read", file_path=str(home / "clients/acme/a.py")))
    session(home, "s4", home / "clients-old", words="the gecko plan")
    with Store.init(home) as store:
        store.configure("ignore.projects", ["~/clients"])
        store.add_later(log)
        store.add(log, automatic=True)
        assert [store.add(discover=True).kept_out for _ in range(2)] == [3, 3]
        assert has(store, "gecko") and not holds(store.path, "okapi")
        assert store.add(log).conversations == 1  # A person asked for this one.
        store.configure("ignore.projects", None)
        assert store.add(discover=True).conversations == 2


def test_add_all_names_what_it_passed_over_each_time(store, home):
    other = session(home, "s1", home / "web")
    notes = settled(write(other.with_name("notes.txt"), "Not a log."))
    reasons = {file.path: file.reason for file in store.add(discover=True).passed_over}
    assert "another project" in reasons[str(other)] and "no conversation" in reasons[str(notes)]
    assert {file.path: file.reason for file in store.add(discover=True).passed_over} == reasons
    assert b"s1.jsonl: belongs to another project" in lattice("add", "--all", "--verbose").stdout


@pytest.mark.linux("file names that are not UTF-8")
def test_paths_in_latin_1_are_read_and_reported(store, home, monkeypatch):
    odd = home / os.fsdecode(b"caf\xe9")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(odd / ".claude"))
    worktree_of(store.path.parent, odd / "fix")
    session(odd, "s1", home / "caf\ufffd/fix", file=os.fsdecode(b"\xe9.jsonl"))
    session(odd, "s2", home / "web")
    report = json.loads(lattice("add", "--all", "--json").stdout)
    assert (report["conversations"], report["other_projects"]) == (1, 1)
    assert has(store, "okapi") and store.verify(sources=True).ok
