"""Where a tool result came from, and whether that makes it one to archive or to replace."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from lattice.sources import own_output
from lattice.store.config import VaultSettings

GET_TOOL = "memory_get"
"""The tool that a receipt names, unless the host has another."""

_TEXT_FIELDS = ("tool", "session", "call", "arguments", "agent", "cwd")


class ToolCall(Struct, frozen=True, kw_only=True):
    """The call that gave a tool result.

    `call` is the host's id for it. `arguments` is text, or anything that JSON can hold.
    """

    tool: str | None = None
    session: str | None = None
    call: str | None = None
    arguments: Any = None
    error: bool = False
    agent: str | None = None
    cwd: str | None = None

    def edited(self, edit: Callable[[str], str]) -> "ToolCall":
        """Returns a copy with `edit` applied to every text field. The arguments become text first."""
        values = {name: getattr(self, name) for name in _TEXT_FIELDS}
        return replace(self, **{name: edit(_as_text(v)) for name, v in values.items() if v is not None})


def folder_of_call(cwd: str | os.PathLike[str] | None = None) -> str | None:
    """Returns `cwd` or the working directory as an absolute path, or None if that directory was deleted."""
    with suppress(OSError):
        return str(Path(cwd or ".").absolute())
    return None


def should_archive(settings: VaultSettings, data: bytes, origin: ToolCall) -> bool:
    """Returns whether the archive policy takes this result."""
    if settings.archive_policy == "off" or is_own_result(data, origin):
        return False
    is_notable = len(data) >= settings.archive_min_bytes or (origin.error and settings.archive_errors_always)
    return settings.archive_policy == "all" or is_notable


def should_replace(settings: VaultSettings, data: bytes, origin: ToolCall) -> bool:
    """Returns whether the model should get a receipt in place of this result."""
    if len(data) <= settings.replacement_threshold_bytes or is_never_replaced(settings, origin):
        return False
    from lattice.vault.code_reading import is_code_to_read  # Most results are small.

    return not is_code_to_read(data, origin.arguments, origin.agent)


def is_never_replaced(settings: VaultSettings, origin: ToolCall) -> bool:
    """Returns whether the tool is in `vault.never_replace_tools`."""
    return (origin.tool or "").casefold() in {tool.casefold() for tool in settings.never_replace_tools}


def is_own_result(data: bytes, origin: ToolCall) -> bool:
    """Returns whether the result is lattice's own reply, which is never archived again."""
    if own_output.is_own_tool(origin.tool) or own_output.is_own_command(origin.arguments):
        return True
    opening = data[: own_output.OPENING_CHARACTERS].decode("utf-8", "replace")
    return own_output.may_be_own_reply(opening) and own_output.is_own_reply(data.decode("utf-8", "replace"))


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    from lattice.text import exact_json  # msgspec refuses lone surrogates, which hosts do send.

    return exact_json.dumps(value)
