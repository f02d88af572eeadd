import pytest

from tests.cli.support import Result
from tests.support import agent_log, has


def test_the_changed_files_are_named(cli, store):
    assert cli("install claude") == Result(
        stdout=(
            "Created HOME/.claude.json (MCP server).\n"
            "Created HOME/project/.claude/settings.local.json (hooks, permission).\n"
            "Claude Code now uses the store HOME/project/.lattice.\n"
            "\n"
            "Run `lattice add --all` to import the sessions that are already there.\n"
            "Restart Claude Code if it is running.\n"
        )
    )
    assert cli("install claude") == Result(stdout="lattice is already installed in Claude Code.\n")


def test_the_host_is_unknown(cli, store):
    assert cli("install emacs") == Result(
        stderr=(
            "Usage: lattice install [OPTIONS] HOST\n"
            "Try 'lattice install --help' for help.\n"
            "\n"
            "Error: Invalid value for 'HOST': 'emacs' is not one of 'claude', 'codex', 'pi'.\n"
        ),
        status=2,
    )


@pytest.mark.parametrize(("reply", "is_imported"), [("\n", True), ("n\n", False)])
def test_on_a_terminal_it_offers_to_import(cli, store, monkeypatch, reply, is_imported):
    agent_log(store, "s1", "Fix the gannet test.")
    monkeypatch.setattr("lattice.cli.commands.install._can_ask", lambda: True)
    assert "Import the sessions" in cli("install claude", stdin=reply).stdout
    assert has(store, "gannet") == is_imported


def test_sync_asks_for_a_remote(cli, store):
    assert "lattice remote add origin URL" in cli("install pi --sync").stdout
