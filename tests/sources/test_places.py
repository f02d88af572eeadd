"""Folders that an agent's settings or sandbox move its logs to."""

import json

import pytest

from lattice.sources.discovery import agent_folders
from tests.sources.logs import write

PI_LOG = "2026-08-20T10-00-00-000Z_a.jsonl"


def found(agent, *projects):
    return [folder.path for folder in agent_folders(projects) if folder.agent == agent and folder.exists]


def test_pis_session_dir_is_searched_beside_its_usual_folder(home):
    logs = [write(home / folder / PI_LOG) for folder in (".pi/agent/sessions", "pi-logs")]
    write(home / ".pi/agent/settings.json", {"sessionDir": "~/pi-logs"})
    assert found("pi", home / "project") == [log.parent for log in logs]


@pytest.mark.parametrize("settings", [".pi/agent/settings.json", "project/.pi/settings.json"])
def test_a_relative_session_dir_lies_in_the_project(home, settings):
    log = write(home / "project/.pi/sessions" / PI_LOG)
    write(home / settings, {"sessionDir": "./.pi/sessions"})
    assert found("pi", home / "project") == [log.parent]


@pytest.mark.parametrize("content", [json.dumps({"sessionDir": ".."}), '{"sessionDir": 3}', "[]", "{"])
def test_a_checkouts_settings_lead_only_to_pis_logs(home, content):
    write(home / "project/.pi/settings.json").write_text(content)
    assert found("pi", home / "project") == []


def test_geminis_sandbox_folder_is_searched(home):
    log = write(home / ".cache/.gemini/tmp/project/chats/session.jsonl")
    assert found("gemini") == [log.parent]
