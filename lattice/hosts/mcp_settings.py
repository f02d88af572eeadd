"""The settings that make an MCP client start lattice's server."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

SERVER_NAME = "lattice"
STORE_VARIABLE, ROOTS_VARIABLE = "LATTICE_DIR", "LATTICE_ALLOWED_ROOTS"


def lattice_command(*arguments: str) -> list[str]:
    """Names this interpreter in full, since a host's PATH is seldom the user's.

    `-P` keeps a folder named `lattice` in the host's working directory from being run instead.
    """
    return [sys.executable, "-P", "-m", "lattice", *arguments]


def server_entry(store: Path | None, roots: Sequence[str]) -> dict[str, Any]:
    """With no `store`, the server finds one from the folder in which it is started."""
    command, *arguments = lattice_command("mcp")
    environment = {STORE_VARIABLE: str(store or ""), ROOTS_VARIABLE: os.pathsep.join(roots)}
    return {"command": command, "args": arguments, "env": {k: v for k, v in environment.items() if v}}


def mcp_config(store: Path, roots: Sequence[str]) -> dict[str, Any]:
    return {"mcpServers": {SERVER_NAME: server_entry(store, roots)}}
