"""Which other files belong with a log. This runs for every file of every `add`, so it works on strings."""

from collections.abc import Callable
from functools import cache

from lattice.sources.registry import local_agents


def sidecars(path: str) -> list[str]:
    """Lists the files and folders, existing or not, whose change also counts as a change of `path`."""
    if path.endswith((".db", ".vscdb", ".sqlite", ".sqlite3")):
        return [f"{path}-wal"]
    if path.endswith(".zst"):
        return [path.removesuffix(".zst")]
    found = []
    for rule in _sidecar_rules():
        found += rule(path)
    return found


@cache
def _sidecar_rules() -> list[Callable[[str], list[str]]]:
    return [agent.sidecars for agent in local_agents().values() if agent.sidecars]


def revision(path: str) -> int:
    """Returns a number that changes when a file that many logs share says something new of this one."""
    return sum([rule(path) for rule in _revision_rules()])


@cache
def _revision_rules() -> list[Callable[[str], int]]:
    return [agent.revision for agent in local_agents().values() if agent.revision]


def session_log(path: str) -> str | None:
    """Returns the main log of the session that `path` belongs to, if it is a subagent's log or a sidecar."""
    for agent in local_agents().values():
        if agent.session_log and (log := agent.session_log(path)):
            return log
    return None
