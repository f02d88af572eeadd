"""How much of a store a model's tools may see."""

import os
from pathlib import Path

from lattice.errors import InvalidArgument
from lattice.hosts.mcp_settings import SCOPE_VARIABLE
from lattice.hosts.setup.projects import find_project
from lattice.store.checkout import in_main_checkout
from lattice.store.location import is_global


def visible_project(store: Path, folder: Path) -> Path | None:
    """The one project that an agent in `folder` may see, or None if it may see the whole store."""
    scope = os.environ.get(SCOPE_VARIABLE, "").strip().lower() or "project"
    if scope not in ("all", "project"):
        raise InvalidArgument(f"{SCOPE_VARIABLE} cannot be {scope!r}.", "Set it to `all` or `project`.")
    if scope == "all" or not is_global(store):
        return None
    return in_main_checkout(find_project(folder))
