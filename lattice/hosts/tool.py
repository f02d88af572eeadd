"""`Tool`: what the MCP server and Pi need to describe a tool to a model, and to run it.

A tool is a class. Its fields are the parameters, its docstring is the description that the model reads,
and `run` returns the reply. To offer a new one, list it in `TOOLS` in `tools.py`, or in `pi/tools.py`.
"""

import inspect
import os
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import msgspec
from msgspec import Struct

from lattice.api import Store
from lattice.hosts.replies import DEFAULT_REPLY_BYTES
from lattice.text.json_values import Fields


class ToolContext(Struct, frozen=True, kw_only=True):
    """What one call of a tool may use.

    `project` is the only project that it may see (None for the whole store), `max_bytes` the size of
    the reply, and `roots` the folders that it may import from. With `reads_agent_logs` it may also import
    what `add --all` finds in the agents' own folders.
    """

    store: Store
    max_bytes: int
    project: os.PathLike[str] | None = None
    roots: Sequence[Path] = ()
    reads_agent_logs: bool = False


class Tool(Struct):
    """One call of a tool, with its arguments."""

    name: ClassVar[str]
    read_only: ClassVar[bool] = True

    def run(self, context: ToolContext) -> object:
        """Returns the document that the model is sent as JSON."""
        raise NotImplementedError

    def reply_bytes(self) -> int:
        """Returns the size that the reply may have, unless the host needs a smaller reply."""
        return getattr(self, "max_bytes", DEFAULT_REPLY_BYTES)

    @classmethod
    def description(cls) -> str:
        """Returns what the model reads about the tool."""
        return inspect.getdoc(cls) or ""

    @classmethod
    def parameters(cls) -> Fields:
        """Returns the JSON Schema of the arguments."""
        _, definitions = msgspec.json.schema_components([cls])
        schema = definitions[cls.__name__]
        for parameter in schema["properties"].values():
            for alternative in parameter.get("anyOf", [parameter]):
                if "enum" in alternative:
                    alternative["type"] = "string"  # Some providers refuse an `enum` that has no `type`.
        return {"type": "object", "properties": schema["properties"], "required": schema["required"]}
