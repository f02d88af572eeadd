"""The agents by name. Each module, and then its parser, is imported only when it is first needed."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from lattice.errors import InvalidArgument
from lattice.sources.agent import Agent

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from lattice.sources.adapter import Adapter
    from lattice.sources.model import Parsed
    from lattice.sources.resuming import ResumeRules
    from objects_format.framing import Record

# Detection asks the agents in this order, so a format comes before any looser one that resembles it.
# Each that is asked must be loaded, so otherwise the agents that call `add` from a hook come first.
# A name is part of its conversations' ids, and must never change.
_LOCAL_AGENTS = (
    "qwen",
    "claude",
    "droid",
    "kimi",
    "vibe",
    "goose",
    "openhands",
    "codex",
    "pi",
    "crush",
    "kilo",
    "vscode",
    "copilot",
    "continue",
    "amp",
    "roo",
    "cline",
    "zed",
    "aider",
    "cursor",
    "kiro",
    "gemini",
    "opencode",
)
# These have no place on this machine, so discovery never imports them.
_EXPORT_FORMATS = ("chatgpt", "claude-ai", "canonical", "generic")

AGENTS = (*_LOCAL_AGENTS, *_EXPORT_FORMATS)
FALLBACK = AGENTS[-1]
"""The format that takes whatever else looks like messages."""


@cache
def agent(name: str) -> Agent:
    """Returns the agent of this name, without loading its parser."""
    found: Agent = import_module(_module_of(name)).AGENT if name in _LOCAL_AGENTS else Agent()
    return found


@cache
def local_agents() -> Mapping[str, Agent]:
    """Returns the agents that keep logs on this machine, by name and in the order of detection."""
    return {name: agent(name) for name in _LOCAL_AGENTS}


@cache
def adapter(name: str) -> Adapter:
    """Loads and returns an agent's adapter."""
    module = f"{_module_of(name)}.records" if name in _LOCAL_AGENTS else _module_of(name)
    found: Adapter = import_module(module).ADAPTER
    return found


@cache
def parser(name: str) -> Callable[[Record], Parsed]:
    """Returns a pure function from one of this agent's records to its events. The function never raises.

    A later release may have stored an agent that is unknown here. Its records have no events.
    """
    if name not in AGENTS:
        from lattice.sources.model import Parsed

        return lambda record: Parsed()
    return adapter(name).read_record


def resume_rules(name: str) -> ResumeRules | None:
    """Loads and returns the rules for resuming an agent, if it can be resumed from a file."""
    return import_module(f"{_module_of(name)}.resume").RULES if agent(name).is_resumable else None


def _module_of(name: str) -> str:
    if name not in AGENTS:
        raise InvalidArgument(f"There is no adapter called {name!r}.", f"Use one of {', '.join(AGENTS)}.")
    return f"lattice.sources.agents.{name.replace('-', '_')}"
