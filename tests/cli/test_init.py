from tests.cli.support import Result


def test_the_mcp_settings_are_printed(cli):
    assert cli("init project") == Result(
        stdout=(
            "The store is in HOME/project/.lattice.\n"
            "Run `lattice add --all` to import your agents' logs, or `lattice install claude` (or codex, "
            "or pi).\n"
            "\n"
            "To serve it to any other MCP client, use these settings:\n"
            "{\n"
            '  "mcpServers": {\n'
            '    "lattice": {\n'
            '      "command": "PYTHON",\n'
            '      "args": [\n'
            '        "-P",\n'
            '        "-m",\n'
            '        "lattice",\n'
            '        "mcp"\n'
            "      ],\n"
            '      "env": {\n'
            '        "LATTICE_DIR": "HOME/project/.lattice"\n'
            "      }\n"
            "    }\n"
            "  }\n"
            "}\n"
        )
    )


def test_a_folder_and_global_conflict(cli):
    assert cli("init project --global") == Result(
        stderr="error: Give either a folder or --global, not both.\n", status=2
    )
