from tests.cli.support import Result


def test_the_changed_files_are_named(cli, store):
    cli("install claude")
    assert cli("uninstall claude") == Result(
        stdout=(
            "Deleted HOME/project/.claude/settings.local.json (hooks, permission).\n"
            "Deleted HOME/.claude.json (MCP server).\n"
        )
    )
    assert cli("uninstall claude") == Result(
        stdout="lattice is not installed in Claude Code for this project; try --global.\n"
    )


def test_the_host_is_unknown(cli, store):
    assert cli("uninstall emacs") == Result(
        stderr=(
            "Usage: lattice uninstall [OPTIONS] HOST\n"
            "Try 'lattice uninstall --help' for help.\n"
            "\n"
            "Error: Invalid value for 'HOST': 'emacs' is not one of 'claude', 'codex', 'pi'.\n"
        ),
        status=2,
    )
