import hashlib
import os
import sys
from pathlib import Path

import pytest

from lattice.sources.discovery import agent_folders, walk
from lattice.sources.model import Log, ReadProblem
from lattice.sources.projects import Project
from lattice.sources.registry import local_agents
from lattice.sources.sidecars import sidecars
from lattice.store.folders import project_folders
from tests.sources.samples import write


def belongs_to(log, source, project):
    return Project(project_folders(project)).has_start_of(log, source)


def places(agent):
    return [folder.path for folder in agent_folders() if folder.agent == agent]


def test_every_place_is_listed_whether_or_not_it_exists(home):
    (home / ".claude/projects").mkdir(parents=True)
    folders = agent_folders()
    assert {folder.agent for folder in folders} == set(local_agents()) - {"aider"}  # It has no central place.
    assert [folder.agent for folder in folders if folder.exists] == ["claude"]
    assert all(folder.path.is_relative_to(home) for folder in folders)


@pytest.mark.parametrize(
    ("agent", "variable", "inside"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "projects"),
        ("codex", "CODEX_HOME", "archived_sessions"),
        ("pi", "PI_CODING_AGENT_DIR", "sessions"),
        ("kiro", "KIRO_HOME", "sessions"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/tmp/app/chats"),
        ("opencode", "XDG_DATA_HOME", "opencode/opencode.db"),
    ],
)
def test_each_agents_variable_is_honoured(home, monkeypatch, agent, variable, inside):
    (home / "moved" / inside).mkdir(parents=True)
    monkeypatch.setenv(variable, "~/moved")
    assert home / "moved" / inside in places(agent)


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_each_system_has_its_own_place(home, monkeypatch, platform, folder):
    monkeypatch.setattr(sys, "platform", platform)
    assert home / folder / "Cursor/User/globalStorage/state.vscdb" in places("cursor")


@pytest.mark.posix("symbolic links")
def test_a_walk_is_sorted_and_passes_what_could_stop_it(tmp_path):
    for name in ("b", "a/z", "a/c/d", ".git/x", "a/node_modules/x", ".lattice/x"):
        write(tmp_path / name, b"")
    os.mkfifo(tmp_path / "fifo")
    for link, target in {"a/up": "..", "self": "self", "dangling": "nowhere"}.items():
        (tmp_path / link).symlink_to(target)
    assert list(walk(str(tmp_path))) == [str(tmp_path / name) for name in ("a/c/d", "a/z", "b")]
    assert list(walk(str(tmp_path / "b"))) == [str(tmp_path / "b")]


@pytest.mark.posix("symbolic links")
def test_a_walk_follows_a_link_only_where_allowed(tmp_path):
    write(tmp_path / "outside/log", b"")
    root = tmp_path / "root"
    root.mkdir()
    (root / "link").symlink_to(tmp_path / "outside")
    assert list(walk(str(root))) == [str(root / "link/log")]
    assert list(walk(str(root), lambda path: path.resolve().is_relative_to(root))) == []


def test_an_unreadable_folder_is_reported_and_the_walk_goes_on(tmp_path, monkeypatch):
    write(tmp_path / "locked/x", b"")
    later = write(tmp_path / "open/x", b"")
    scandir = os.scandir

    def refusing(path):  # Permissions do not stop the superuser, as whom tests may run.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    refusal = (str(tmp_path / "locked"), ReadProblem("cannot be read: Permission denied"))
    assert list(walk(str(tmp_path))) == [refusal, str(later)]


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "app/.git/worktrees/fix/gitdir", f"{tmp_path}/fix/.git\n".encode())
    (tmp_path / "app/docs").mkdir()
    return tmp_path / "app"


@pytest.mark.parametrize(
    ("folder", "belongs"),
    [
        ("app", True),
        ("app/gone/deep", True),
        ("fix/src", True),
        ("app-web", False),
        ("", False),
        ("app/..", False),
    ],
)
def test_a_log_belongs_to_the_project_it_ran_in(project, folder, belongs):
    log = Log(agent="claude", identity=("s",), cwd=f"{project.parent}/{folder}")
    assert belongs_to(log, Path("log"), project) == belongs


@pytest.mark.posix("symbolic links")
def test_a_log_may_name_its_project_through_a_link(project):
    (link := project.with_name("link")).symlink_to("app")
    assert belongs_to(Log(agent="claude", identity=("s",), cwd=str(link)), Path("log"), project)


@pytest.mark.windows
def test_a_log_may_spell_its_project_in_any_way_that_windows_allows(project):
    for cwd in (str(project).upper(), str(project).lower(), project.as_posix(), f"\\\\?\\{project}\\docs"):
        assert belongs_to(Log(agent="codex", identity=("s",), cwd=cwd), Path("log"), project)


@pytest.mark.parametrize("cwd", [None, ".", "/a\0b"])
def test_a_log_without_a_folder_belongs_nowhere(project, monkeypatch, cwd):
    monkeypatch.chdir(project)
    assert not belongs_to(Log(agent="generic", identity=("s",), cwd=cwd), Path("log"), project)


def test_gemini_names_its_project_by_hash_or_in_a_note(project, tmp_path):
    log = Log(agent="gemini", identity=("s",), project_hash=hashlib.sha256(bytes(project)).hexdigest())
    source = tmp_path / "tmp/app/chats/session.jsonl"
    assert belongs_to(log, source, project) and not belongs_to(log, source, tmp_path)
    write(tmp_path / "tmp/app/.project_root", bytes(project))
    assert belongs_to(log, source, tmp_path)


@pytest.mark.parametrize(("suffix", "belongs"), [("", True), ("-docs", True), ("-web", False), ("le", False)])
def test_cursor_names_its_project_by_slug(project, suffix, belongs):
    slug = project.as_posix().replace(":", "").strip("/").replace("/", "-").replace("_", "-") + suffix
    source = Path("projects", slug, "agent-transcripts/a/a.jsonl")
    assert belongs_to(Log(agent="cursor", identity=("s",)), source, project) == belongs


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/p/s.jsonl", ["/p/s/tool-results"]),
        ("/p/agent-a.jsonl", ["/p/agent-a.meta.json"]),
        ("/sessions/cli/s.jsonl", ["/sessions/cli/s/tool-results", "/sessions/cli/s.json"]),
        ("/p/state.vscdb", ["/p/state.vscdb-wal"]),
        ("/p/rollout-1.jsonl.zst", ["/p/rollout-1.jsonl"]),
        ("/p/notes.md", []),
        ("/p/ses_1.json", []),
    ],
)
def test_sidecars(path, expected):
    assert sidecars(os.path.normpath(path)) == list(map(os.path.normpath, expected))


def test_an_opencode_session_changes_with_each_of_its_files(tmp_path):
    files = [write(tmp_path / name, b"") for name in ("message/ses_1/msg_1.json", "part/msg_1/prt_1.json")]
    expected = {str(path) for file in files for path in (file, file.parent)}
    assert set(sidecars(str(tmp_path / "session/p/ses_1.json"))) == expected
