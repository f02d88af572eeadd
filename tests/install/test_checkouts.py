"""Installations in git checkouts: tracked files, worktrees, and projects that move."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from lattice import LatticeError, Store
from lattice.hosts.dispatch import answer
from lattice.hosts.server import find_served_store
from lattice.install import HOSTS
from lattice.install.shell_lines import shell_line
from lattice.system.background import lattice_command
from tests.install.test_setup import CLAUDE, CODEX, PI, assert_round_trip, faults, install, uninstall
from tests.support import PROGRAMS, claude_log, has, write

CODEX_HOOKS = Path(".codex/hooks.json")


def git(*arguments):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    return subprocess.run(
        ["git", *identity, *map(str, arguments)], check=True, capture_output=True
    ).stdout.decode()


def commit():
    git("add", "-A")
    git("commit", "--allow-empty", "-m", "Work")


@pytest.fixture
def project(home, monkeypatch):
    folder = home / "project"
    git("init", folder)
    monkeypatch.chdir(folder)
    Store.init(folder).close()
    commit()
    return folder


def fire(hooks_file, event, **payload):
    """Runs the installed command, as the host would."""
    (group,) = json.loads(hooks_file.read_text())["hooks"][event]
    data = json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": str(Path.cwd())} | payload)
    command = group["hooks"][0]["command"]
    return subprocess.run(command, shell=True, input=data.encode(), check=True, capture_output=True).stdout


def is_saved(phrase):
    with Store() as store:
        return has(store, phrase)


def assert_git_has_no_local_paths(home):
    commit()
    committed = git("grep", "-h", "", "HEAD") if git("ls-files") else ""
    assert not [local for local in (str(home), sys.executable, "file://", "required") if local in committed]


@pytest.mark.parametrize("host", HOSTS)
def test_new_files_stay_out_of_git_and_leave_no_rule_behind(project, home, host):
    assert_round_trip(home, host)
    install(host)
    assert git("status", "--short") == ""


@pytest.mark.parametrize("host", HOSTS)
def test_files_written_before_git_init_stay_out_too(store, home, host):
    install(host)
    git("init")
    assert_git_has_no_local_paths(home)


@pytest.mark.parametrize("prepare", ["committed", "untracked", "split index"])
def test_the_teams_codex_files_get_entries_that_work_anywhere(project, home, prepare, monkeypatch):
    write(CODEX, 'model = "x"\n')
    write(CODEX_HOOKS, '{"hooks": {"Stop2": []}}\n')
    if prepare != "untracked":
        commit()
    if prepare == "split index":
        git("update-index", "--split-index")
    install("codex")
    assert git("status", "--short", "-uall").count(".codex/") == 2
    assert_git_has_no_local_paths(home)
    monkeypatch.setenv("PATH", f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}")
    fire(CODEX_HOOKS, "PostToolUse", tool_response="the shared dunlin")
    assert is_saved("shared dunlin")
    uninstall("codex")
    assert CODEX.read_text() == 'model = "x"\n' and "lattice" not in CODEX_HOOKS.read_text()


@pytest.mark.parametrize("host", HOSTS)
def test_paths_that_were_committed_are_taken_out(project, home, host):
    install(host, store=Store.init(home / "other").path)
    git("add", "--force", f".{host}")
    commit()
    with Store() as store:
        assert host == "pi" or faults(store)
    install(host)
    assert_git_has_no_local_paths(home)
    assert (host == "pi") == PI.with_name("lattice.local.js").exists()
    uninstall(host)
    assert not [path for path in project.glob(f".{host}/**/*.*") if "lattice" in path.read_text()]


def test_a_tracked_file_cannot_name_a_store(project, home, monkeypatch):
    write(CODEX, 'model = "x"\n')
    commit()
    with pytest.raises(LatticeError, match="cannot name the store"):
        install("codex", store=Store.init(home / "other").path)
    assert git("status", "--short") == ""
    monkeypatch.setenv("LATTICE_DIR", str(home / "other"))
    install("codex")
    assert "--store" not in CODEX_HOOKS.read_text()
    assert_git_has_no_local_paths(home)


@pytest.mark.posix("symbolic links")
def test_global_settings_linked_into_a_repository_of_dotfiles_stay_portable(project, home):
    target = write(project / "codex.toml", 'model = "x"\n')
    commit()
    (home / ".codex").mkdir()
    (home / CODEX).symlink_to(target)
    install("codex", everywhere=True)
    assert "mcp_servers.lattice" in target.read_text()
    assert_git_has_no_local_paths(home)


def test_codex_in_a_worktree_gets_the_main_checkouts_hooks_and_its_own_server(project, home, monkeypatch):
    git("worktree", "add", home / "linked")
    monkeypatch.chdir(home / "linked")
    install("codex")
    assert not CODEX_HOOKS.exists() and CODEX.exists() and (project / CODEX).exists()
    log = write(home / "child.jsonl", claude_log("child", "the delegated knot"))
    fire(project / CODEX_HOOKS, "SubagentStop", transcript_path=None, agent_transcript_path=str(log))
    assert is_saved("delegated knot") and git("status", "--short") == ""
    monkeypatch.chdir(project)
    uninstall("codex")
    assert not list(home.glob("*/.codex"))


def test_a_renamed_project_is_saved_and_gets_its_server_back(project, home, monkeypatch):
    install("claude")
    assert fire(CLAUDE, "SessionStart") == b""
    monkeypatch.chdir(home)  # Windows does not rename the current folder.
    monkeypatch.chdir(project.rename(home / "renamed"))
    assert b"Restart Claude Code" in fire(CLAUDE, "SessionStart")
    log = write(home / "s1.jsonl", claude_log("s1", "the moved stint"))
    assert fire(CLAUDE, "Stop", transcript_path=str(log)) == b"" and is_saved("moved stint")
    with Store() as store:
        assert faults(store) == []
    uninstall("claude")
    assert not (home / ".claude.json").exists()


def test_settings_that_name_the_old_folder_follow_the_move(project, home, monkeypatch):
    old = project / ".lattice"
    command = shell_line(lattice_command("hook", "claude", "--store", str(old)))
    write(CLAUDE, json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}))
    monkeypatch.chdir(home)
    monkeypatch.chdir(project.rename(home / "renamed"))
    log = write(home / "s1.jsonl", claude_log("s1", "the moved stint"))
    assert b"lattice install claude" in fire(CLAUDE, "Stop", transcript_path=str(log))
    assert is_saved("moved stint") and "renamed" in (home / ".claude.json").read_text()
    monkeypatch.setenv("LATTICE_DIR", str(old))
    assert find_served_store(None) == home / "renamed/.lattice"


def test_a_missing_store_is_not_replaced_by_the_global_one(home):
    with Store.init(home) as everything:
        payload = json.dumps({"hook_event_name": "PostToolUse", "tool_response": "a ruff"}).encode()
        reply = answer("codex", lambda: payload, home / "unplugged/.lattice").reply
        assert b"could not save" in reply and not has(everything, "a ruff")


def test_codexs_server_inherits_our_variables_and_the_users(project):
    install("codex")
    CODEX.write_text(CODEX.read_text().replace('"LATTICE_DIR"', '"HTTP_PROXY"'))
    install("codex")
    inherited = tomllib.loads(CODEX.read_text())["mcp_servers"]["lattice"]["env_vars"]
    assert {"HTTP_PROXY", "LATTICE_DIR", "LATTICE_MCP_SCOPE"} <= set(inherited)


def test_claude_codes_older_config_is_used_and_both_are_cleaned(project, home):
    install("claude")
    older = write(home / ".claude/.config.json", '{"theme": "dark"}')
    install("claude")
    assert "mcpServers" in older.read_text() and not (home / ".claude.json").exists()
    uninstall("claude")
    assert older.read_text() == '{"theme": "dark"}'


@pytest.mark.parametrize(("host", "hooks"), [("claude", CLAUDE), ("codex", CODEX_HOOKS), ("pi", PI)])
def test_one_uninstall_is_enough_after_a_file_was_deleted(project, home, host, hooks):
    install(host)
    hooks.unlink()
    install(host)
    uninstall(host)
    assert not (project / f".{host}").exists() and not (home / ".claude.json").exists()
