"""Which other files belong with a log. This runs for every file of every `add`, so it works on strings."""

from functools import cache

from lattice.sources.agent import Agent
from lattice.sources.registry import local_agents


def sidecars(path: str, owner: str | None = None) -> list[str]:
    """Lists the files and folders, existing or not, whose change also counts as a change of `path`.

    `owner` names the agent whose log it is, if that is known, which spares asking all the others.
    """
    if path.endswith((".db", ".vscdb", ".sqlite", ".sqlite3")):
        return [f"{path}-wal"]
    if path.endswith(".zst"):
        return [path.removesuffix(".zst")]
    found = []
    for agent in _agents_to_ask(owner):
        if agent.sidecars:
            found += agent.sidecars(path)
    return found


def revision(path: str, owner: str | None = None) -> int:
    """Returns a number that changes when a file that many logs share says something new of this one."""
    total = 0
    for agent in _agents_to_ask(owner):
        if agent.revision:
            total += agent.revision(path)
    return total


@cache
def _agents_to_ask(owner: str | None) -> list[Agent]:
    """Returns that agent, or all if it has no rule of its own: a fork's logs may follow another's rules."""
    agents = {name: agent for name, agent in local_agents().items() if agent.sidecars or agent.revision}
    return [agents[owner]] if owner in agents else list(agents.values())


def session_log(path: str) -> str | None:
    """Returns the main log of the session that `path` belongs to, if it is a subagent's log or a sidecar."""
    for agent in local_agents().values():
        if agent.session_log and (log := agent.session_log(path)):
            return log
    return None
