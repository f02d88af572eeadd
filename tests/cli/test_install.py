from tests.cli.support import Result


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
