"""How much of a store a model's tools may see."""

import os
from pathlib import Path

from lattice.errors import InvalidArgument
from lattice.git.checkout import in_main_checkout
from lattice.install.mcp_settings import SCOPE_VARIABLE
from lattice.install.projects import find_project
from lattice.store.location import is_global

Project = os.PathLike[str]


def visible_project(store: Path, folder: Path) -> Project | None:
    """The one project that an agent in `folder` may see, or None if it may see the whole store."""
    scope = os.environ.get(SCOPE_VARIABLE, "").strip().lower() or "project"
    if scope not in ("all", "project"):
        raise InvalidArgument(f"{SCOPE_VARIABLE} cannot be {scope!r}.", "Set it to `all` or `project`.")
    if scope == "all" or not is_global(store):
        return None
    from lattice.cache.scope import ExactFolder  # Here, since it loads the search index.

    project = in_main_checkout(find_project(folder))
    holds_every_project = Path.home().resolve().is_relative_to(project)
    return ExactFolder(project) if holds_every_project else project
