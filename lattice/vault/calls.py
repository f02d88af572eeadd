"""Where a tool result came from, and whether that makes it one to archive or to replace."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from lattice import own_output
from lattice.store.config import VaultSettings

_TEXT_FIELDS = ("tool", "session", "call", "arguments", "agent")
_OPENING_BYTES = 4096


class ToolCall(Struct, frozen=True, kw_only=True):
    """`call` is the host's id for the call. `arguments` is text, or anything that JSON can hold."""

    tool: str | None = None
    session: str | None = None
    call: str | None = None
    arguments: Any = None
    error: bool = False
    agent: str | None = None

    def edited(self, edit: Callable[[str], str]) -> "ToolCall":
        """A copy with `edit` applied to every text in it, the arguments having become one."""
        values = {name: getattr(self, name) for name in _TEXT_FIELDS}
        return replace(self, **{name: edit(_as_text(v)) for name, v in values.items() if v is not None})


def should_archive(settings: VaultSettings, data: bytes, origin: ToolCall) -> bool:
    if settings.archive_policy == "off" or is_own_result(data, origin):
        return False
    is_notable = len(data) >= settings.archive_min_bytes or (origin.error and settings.archive_errors_always)
    return settings.archive_policy == "all" or is_notable


def should_replace(settings: VaultSettings, data: bytes, origin: ToolCall) -> bool:
    spared = {tool.casefold() for tool in settings.never_replace_tools}
    return len(data) > settings.replacement_threshold_bytes and (origin.tool or "").casefold() not in spared


def is_own_result(data: bytes, origin: ToolCall) -> bool:
    return (
        own_output.is_own_tool(origin.tool)
        or own_output.is_own_reply(data[:_OPENING_BYTES].decode("utf-8", "replace"))
        or (origin.arguments is not None and own_output.is_own_command(_as_text(origin.arguments)))
    )


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    import json  # msgspec refuses lone surrogates, which hosts do send.

    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str, skipkeys=True)
