"""The settings that make an MCP client start lattice's server."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def mcp_config(store: Path, roots: Sequence[str]) -> dict[str, Any]:
    """Names this interpreter in full, since a client's PATH is seldom the user's."""
    environment = {"LATTICE_DIR": str(store)} | (
        {"LATTICE_ALLOWED_ROOTS": os.pathsep.join(roots)} if roots else {}
    )
    return {
        "mcpServers": {
            "lattice": {"command": sys.executable, "args": ["-P", "-m", "lattice", "mcp"], "env": environment}
        }
    }
