"""The settings that make an MCP client start lattice's server."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lattice.system.background import lattice_command

SERVER_NAME = "lattice"
STORE_VARIABLE = "LATTICE_DIR"
ROOTS_VARIABLE = "LATTICE_ALLOWED_ROOTS"
AGENT_LOGS_VARIABLE = "LATTICE_MCP_AGENT_LOGS"
"""If 1, the server may also import the logs that agents keep of the store's project, as the hooks do."""
SCOPE_VARIABLE = "LATTICE_MCP_SCOPE"
CLIENT_VARIABLE = "LATTICE_MCP_CLIENT"
"""Names the host that starts the server, so that replies fit what the host passes on."""
INHERITED_VARIABLES = (
    STORE_VARIABLE, ROOTS_VARIABLE, SCOPE_VARIABLE, "LATTICE_PRIVATE", "LATTICE_HOST", "LATTICE_NOW",
)  # fmt: skip
"""What the server must get from the user's shell to agree with the hooks."""


def server_entry(store: Path | None, roots: Sequence[str]) -> dict[str, Any]:
    """With no `store`, the server finds one from the folder in which it is started."""
    command, *arguments = lattice_command("mcp")
    environment = {STORE_VARIABLE: str(store or ""), ROOTS_VARIABLE: os.pathsep.join(roots)}
    return {"command": command, "args": arguments, "env": {k: v for k, v in environment.items() if v}}


def mcp_config(store: Path, roots: Sequence[str]) -> dict[str, Any]:
    return {"mcpServers": {SERVER_NAME: server_entry(store, roots)}}
