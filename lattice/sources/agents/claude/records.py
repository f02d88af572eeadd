"""Parses Claude Code's JSONL entries and its files of tool results."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lattice.sources.adapter import Adapter, LogMetadata, details_in, identity_of
from lattice.sources.agents.claude.speakers import INJECTED, typed_in_result, without_paste_marks
from lattice.sources.events.content import content_events, echoes, text_events, tool_result
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    Malformed,
    array,
    decode,
    decode_or_none,
    decode_text,
    dig,
    fields,
    normalized,
    parse_time,
    pick,
    require_fields,
    string,
    uuid_in,
)
from objects_format.derived import Role
from objects_format.framing import Record

TOOL_RESULT_FILE = "tool-result"

_TITLES = {"summary", "ai-title", "custom-title"}
_BOOKKEEPING = {
    "file-history-snapshot", "queue-operation", "permission-mode", "ai-title", "custom-title",
    "api-request-blob",
}  # fmt: skip
_SESSION = ("sessionId", "session_id")
_NOT_A_TASK = ("Warmup", "[SUGGESTION MODE")
_ATTACHED_TEXT = {
    "file": ("content", "file", "content"),
    "directory": ("content",),
    "selected_lines_in_ide": ("content",),
    "plan_file_reference": ("planContent",),
    "goal_status": ("condition",),
}
"""Where each kind of attachment that the person chose keeps its text."""
_STATUS_LINES = ("compact_boundary", "microcompact_boundary", "bridge_status")
_WITHOUT_EVENTS = {
    "system", "progress", "last-prompt", "agent-name", "pr-link", "tag", "mode",
    "worktree-state", "bridge-session", "file-history-delta", "content-replacement", "attribution-snapshot",
    *_BOOKKEEPING, *_TITLES,
    *(
        f"attachment/{name}"
        for name in (
            "agent_listing_delta", "command_permissions", "compact_file_reference", "deferred_tools_delta",
            "diagnostics", "edited_text_file", "hook_additional_context", "hook_blocking_error",
            "hook_cancelled", "hook_non_blocking_error", "hook_success", "hook_system_message",
            "invoked_skills", "mcp_instructions_delta", "nested_memory", "opened_file_in_ide", "plan_mode",
            "plan_mode_exit", "skill_listing", "task_reminder", "todo_reminder", *_ATTACHED_TEXT,
        )
    ),
}  # fmt: skip
"""Settings, progress reports, reminders and copies of what another entry holds."""


class _Message(Struct, gc=False):
    content: str | list[Any] | dict[str, Any] | None
    model: Any = None


class _Entry(Struct, rename="camel", gc=False):
    """The members that are read. The decoder steps over the rest: `toolUseResult` is a third of a log."""

    type: str
    uuid: Any = None
    parent_uuid: Any = None
    logical_parent_uuid: Any = None
    subtype: Any = None
    timestamp: Any = None
    message: _Message | str | None = None
    content: Any = None
    attachment: Any = None
    operation: Any = None
    origin: Any = None
    prompt_source: Any = None
    is_meta: Any = None
    is_sidechain: Any = None
    is_compact_summary: Any = None
    summary: Any = None
    leaf_uuid: Any = None
    ai_title: Any = None
    custom_title: Any = None


_decode_entry = msgspec.json.Decoder(_Entry).decode


def parse(record: Record) -> Parsed:
    """Returns the events or the title in one entry, or in one file of tool output."""
    if record.hint == TOOL_RESULT_FILE:
        return Parsed(_tool_result_file_events(record))
    entry = decode(record.data, _decode_entry)
    if not isinstance(entry, _Entry):
        entry = _lenient_entry(require_fields(entry))
    kind = normalized(entry.type)
    if kind in ("user", "assistant"):
        return Parsed(_message_events(kind, entry, record), place=_place(entry))
    if kind in _TITLES:
        name = string(entry.custom_title)
        title = name or string(entry.ai_title or entry.summary)
        # Older versions open a log with summaries of the sessions before it.
        return Parsed(title=title, is_title_by_person=bool(name), title_of=string(entry.leaf_uuid))
    return Parsed(_queue_and_notice_events(kind, entry), place=_place(entry))


def _place(entry: _Entry) -> TreePlace | None:
    if entry.is_sidechain:  # Older versions write a subagent's own tree into the parent's log.
        return None
    # One caveat is the parent of every command that the person runs in a session, however much later.
    is_caveat = isinstance(entry.message, _Message) and _is_caveat(entry.message.content)
    parent = string(entry.parent_uuid or entry.logical_parent_uuid)
    return TreePlace(string(entry.uuid), parent, never_forks=is_caveat)


def _is_caveat(content: Any) -> bool:
    return isinstance(content, str) and content.startswith(("Caveat: ", "<local-command-caveat>"))


def _lenient_entry(members: Fields) -> _Entry:
    """Builds an entry that the strict decoder refused for its characters, letter case or shape."""
    wanted: Fields = {field.name: members.get(field.encode_name) for field in msgspec.structs.fields(_Entry)}
    message = wanted["message"]
    if not isinstance(message, str):
        content = dig(message, "content")
        is_content = isinstance(content, str | list | dict)
        wanted["message"] = _Message(content, dig(message, "model")) if is_content else None
    return _Entry(**wanted)


def _message_events(kind: str, entry: _Entry, record: Record) -> list[Event]:
    if entry.message is None:
        raise Malformed("`message.content` is missing, or is neither text nor a list of blocks")
    message = _Message(entry.message) if isinstance(entry.message, str) else entry.message
    time = parse_time(entry.timestamp)
    if kind == "assistant":
        # Claude Code writes its own notices, such as an error of the API, as replies of no model.
        role: Role = "system" if message.model == "<synthetic>" else "assistant"
        return content_events(role, message.content, time)
    events = _prompt_events(_author_role(entry), message.content, time)
    if entry.is_sidechain and entry.parent_uuid is None and not entry.is_meta:
        return [replace(event, is_task=not event.text.startswith(_NOT_A_TASK)) for event in events]
    results = [event for event in events if event.kind == "tool_result"]
    return events + [typed for result in results for typed in typed_in_result(result, record.data)]


def _prompt_events(role: Role, content: Any, time: int | None) -> list[Event]:
    return [
        replace(event, text=without_paste_marks(event.text)) if event.role == "user" else event
        for event in content_events(role, content, time)
    ]


def _author_role(entry: _Entry) -> Role:
    """Returns who wrote a `user` record. A subagent's prompts come from its parent, not a person."""
    if entry.is_meta or entry.is_compact_summary or entry.prompt_source == "system":
        return "system"
    if entry.origin:
        return "user" if _is_human(entry.origin) else "system"
    return "system" if entry.is_sidechain else "user"


def _is_human(origin: Any) -> bool:
    return normalized(dig(origin, "kind")) == "human"


def _queue_and_notice_events(kind: str, entry: _Entry) -> list[Event]:
    """Returns notices, attachments, and prompts typed while the agent was busy.

    A queued prompt may or may not become a message later, so it is an echo.
    """
    if kind == "queue-operation" and normalized(entry.operation) == "enqueue":
        return echoes(_prompt_events("user", entry.content, parse_time(entry.timestamp)))
    if kind == "attachment":
        return _attachment_events(fields(entry.attachment), parse_time(entry.timestamp))
    notice, subtype = string(entry.content), normalized(entry.subtype)
    if kind != "system" or notice is None or subtype in _STATUS_LINES or notice.startswith("Running "):
        return []
    role: Role = "user" if subtype == "local_command" else "system"
    return text_events(role, notice, parse_time(entry.timestamp))


def _attachment_events(attachment: Fields, time: int | None) -> list[Event]:
    kind = normalized(attachment.get("type"))
    if kind == "queued_command":
        origin = attachment.get("origin")
        mode = normalized(attachment.get("commandMode"))
        is_prompt = mode in ("prompt", "") and not attachment.get("isMeta")
        role: Role = "user" if is_prompt and (not origin or _is_human(origin)) else "system"
        return echoes(_prompt_events(role, attachment.get("prompt"), time))
    keys = _ATTACHED_TEXT.get(kind)
    return text_events("system", dig(attachment, *keys), time) if keys else []


def _tool_result_file_events(record: Record) -> list[Event]:
    """Returns a file's text as the result of the call that it is named after. PDFs and media have none."""
    if record.data.startswith((b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")):
        return []
    name = (record.file or "").rpartition("/")[2].partition(".")[0]
    call = name if name.startswith("toolu_") and name.isascii() else None
    return tool_result(_content_blocks(record.data) or decode_text(record.data), call, None)


def _content_blocks(data: bytes) -> list[Any] | None:
    """Returns the blocks in a file that holds a result as JSON, as an MCP tool's does."""
    blocks = array(decode_or_none(data)) if data[:100].lstrip().startswith(b"[") else []
    has_text = any(dig(block, "type") == "text" and string(dig(block, "text")) for block in blocks)
    return blocks if has_text and all("type" in fields(block) for block in blocks) else None


def claims(entry: Fields) -> bool:
    """Says whether a line is a message or a bookkeeping entry of Claude Code's."""
    kind = normalized(entry.get("type"))
    if kind in ("user", "assistant"):
        return "message" in entry and ("uuid" in entry or "sessionId" in entry)
    in_tree = "leafUuid" in entry or ("parentUuid" in entry and "sessionId" in entry)
    return kind in _BOOKKEEPING or (in_tree and "role" not in entry)


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Finds a log's session and folder.

    A log can open with the previous session's id, so the id in its file name comes first.
    """
    first = next((entry for entry in first_lines if pick(entry, *_SESSION)), {})
    session = string(pick(first, *_SESSION))
    cwd = next(filter(None, (string(entry.get("cwd")) for entry in first_lines)), None)
    if agent := _subagent(name, first):
        identity = (*identity_of(session), agent)
        return LogMetadata(identity=identity, cwd=cwd, session=session, parent=identity_of(session) or None)
    opened_as = session
    if named := uuid_in(name):
        session = named
    elif any(entry.get("sessionId") == name for entry in first_lines):
        session = name
    forked_from = opened_as if opened_as != session else None
    return LogMetadata(identity=identity_of(session), cwd=cwd, session=session, forked_from=forked_from)


def _subagent(name: str, first: Fields) -> str | None:
    """Returns the subagent's own id, if the log is a subagent's.

    Its records carry the parent's session id, and some open by replaying the parent's records.
    """
    if name.startswith("agent-"):
        return name.removeprefix("agent-").partition(" ")[0]
    return string(first.get("agentId")) if first.get("isSidechain") else None


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    injected=INJECTED,
    details=details_in("lattice.sources.agents.claude.details"),
    bookkeeping=frozenset(_WITHOUT_EVENTS),
)
