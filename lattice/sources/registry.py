"""The adapters by name. Each is imported on first use, since a search needs only one or two."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from lattice.errors import InvalidArgument
from lattice.sources import limits
from lattice.sources.adapter import Adapter
from lattice.sources.model import Parsed
from lattice.sources.values import Malformed
from objects_format.framing import Record

# In the order that detection asks them: `generic` would claim much of the others.
AGENTS = (
    "claude", "codex", "pi", "cursor", "kiro", "gemini", "opencode", "chatgpt", "claude-ai", "canonical",
    "generic",
)  # fmt: skip


@cache
def adapter(agent: str) -> Adapter:
    if agent not in AGENTS:
        raise InvalidArgument(f"There is no adapter called {agent!r}.", f"Use one of {', '.join(AGENTS)}.")
    found: Adapter = import_module(f"lattice.sources.agents.{agent.replace('-', '_')}").ADAPTER
    return found


@cache
def parser(agent: str) -> Callable[[Record], Parsed]:
    """A pure function from one of this agent's records to its events. It never raises."""
    parse = adapter(agent).parse

    def parse_or_explain(record: Record) -> Parsed:
        if len(record.data) > limits.RECORD_BYTES:
            return Parsed(error=limits.too_large("the record", limits.RECORD_BYTES))
        try:
            return parse(record)
        except Malformed as error:
            return Parsed(error=str(error))

    return parse_or_explain
