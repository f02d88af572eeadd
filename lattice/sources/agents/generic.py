"""Messages in the common shapes: OpenAI, Anthropic, Google, ShareGPT, speaker and text, or nested."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, identity_of
from lattice.sources.events.content import content_events, thinking_events, tool_call, tool_result
from lattice.sources.events.responses import item_events
from lattice.sources.model import Event, Log, Parsed
from lattice.sources.values import (
    Fields,
    array,
    decode,
    decode_object,
    dig,
    embedded,
    fields,
    identifier,
    normalized,
    objects,
    parse_time,
    pick,
    printable,
    require_fields,
    string,
)
from objects_format.derived import Role
from objects_format.framing import Piece, Record

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Folder

ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "me", "you", "customer", "prompter", "user_message"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "model", "agent", "assistant_message"), "assistant"),
    **dict.fromkeys(("gpt", "chatgpt", "claude", "gemini", "bard", "bing", "copilot"), "assistant"),
    **dict.fromkeys(("cursor", "kiro", "codex", "chatbot", "function_call", "tool_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "tool_result", "toolresult"), "tool"),
    **dict.fromkeys(("function_response", "tool_response"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_SPEAKER = ("role", "speaker", "sender", "from", "author")
_TEXT = ("content", "text", "value", "parts", "message", "body", "utterance", "rawText")
_CALLS = ("tool_calls", "toolCalls", "function_call")
_TIME = ("timestamp", "created_at", "createdAt", "create_time", "time", "ts", "created", "date", "datetime")
_WRAPPERS = ("message", "data", "payload")
_LISTS = (
    "messages", "conversations", "conversation", "turns", "history", "chat", "chat_history", "transcript",
    "contents", "dialogue", "dialog", "entries", "events", "items", "input", "data",
)  # fmt: skip
_SESSION = ("conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "chat_id")
_ITEMS = ("reasoning", "function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output")


def parse(record: Record) -> Parsed:
    """Returns the events of one JSON message."""
    return parse_message(require_fields(decode(record.data)))


def parse_message(entry: Fields) -> Parsed:
    """Returns the events of a decoded message in any of the common shapes."""
    message = _innermost(entry)
    raw_time = pick(entry, *_TIME) or pick(message, *_TIME)
    time = parse_time(raw_time)
    if normalized(message.get("type")) in _ITEMS and "role" not in message:
        return Parsed(item_events(message, time))
    speaker = _speaker(message) or _speaker(entry)
    if not speaker:
        return _without_speaker(entry)
    role, warning = _role(speaker, message)
    events = turn_events(role, message, _content(speaker, message), time)
    name = string(message.get("name")) if normalized(speaker) in ROLES else speaker
    if name and role != "tool":
        events = [replace(event, name=name) for event in events]
    return Parsed(events, error=warning or time_warning(raw_time, time))


def _without_speaker(entry: Fields) -> Parsed:
    """Reads an entry that names no speaker: it is a header, or a message that lacks its role."""
    if "content" in entry and "type" not in entry and "title" not in entry:
        return Parsed(error="the message has no `role`")
    return Parsed(title=string(_with_metadata(entry).get("title")))


def _innermost(entry: Fields) -> Fields:
    """Returns the message itself, which may lie in a wrapper or two beside its time or its role."""
    for _ in range(2):
        wrapped = pick(entry, *_WRAPPERS)
        if not isinstance(wrapped, dict) or pick(entry, "content", "text"):
            break
        entry = fields(wrapped)
    return entry


def _speaker(message: Fields) -> str | None:
    speaker = pick(message, *_SPEAKER)
    if isinstance(speaker, dict):
        speaker = pick(fields(speaker), "role", "name")
    if name := string(speaker):
        return name
    kind = normalized(message.get("type"))
    return kind if kind in ROLES else None


def _role(speaker: str, message: Fields) -> tuple[Role, str | None]:
    """Returns the speaker's role, and a warning if that is a guess.

    A speaker with a name is a person, but an unknown `role` could be anyone.
    """
    if role := ROLES.get(normalized(speaker)):
        return role, None
    if "role" not in message:
        return "user", None
    return "system", f"the role {speaker[:40]!r} is not user, assistant, tool or system; read as system"


def time_warning(raw_time: Any, time: int | None) -> str | None:
    """Returns a warning if a message gives a time that could not be parsed."""
    if time is not None or not raw_time or isinstance(raw_time, dict | list):
        return None
    return f"the time {str(raw_time)[:40]!r} is not an ISO 8601 or epoch time since 1970; kept undated"


def _content(speaker: str, message: Fields) -> Any:
    content = pick(message, *_TEXT)
    if normalized(speaker) not in ("function_call", "tool_call"):
        return content
    calls = _one_or_many(embedded(content))  # ShareGPT spells a call as JSON inside the text.
    return [{**call, "type": "tool_call"} for call in calls if "name" in call] or content


def _one_or_many(value: Any) -> list[Fields]:
    return objects(array(value) or [value])


def turn_events(role: Role, message: Fields, content: Any, time: int | None) -> list[Event]:
    """Returns the events of `content`, and of the reasoning and calls that `message` holds beside it."""
    if role == "tool" and not any("result" in normalized(block.get("type")) for block in objects(content)):
        call = pick(message, "tool_call_id", "toolCallId", "call_id")
        tool = pick(message, "name", "toolName")
        return tool_result(content or pick(message, "output", "result"), call, time, tool)
    events = thinking_events(string(pick(message, "reasoning_content", "reasoning", "thinking")), time)
    events += content_events(role, content, time)
    for call in _one_or_many(pick(message, *_CALLS)):
        function = fields(call.get("function")) or call
        arguments = pick(function, "arguments", "args", "input")
        events += tool_call(function.get("name"), arguments, call.get("id"), time)
    return events


def claims(entry: Fields) -> bool:
    """Says whether an entry has a known speaker, and text or tool calls."""
    message = _innermost(entry)
    has_speaker = normalized(_speaker(message) or _speaker(entry)) in ROLES or "speaker" in message
    has_text = any(
        key in message and not isinstance(message.get(key), int | float) for key in (*_TEXT, *_CALLS)
    )
    return has_speaker and has_text and not _is_other_data(entry)


def _is_other_data(entry: Fields) -> bool:
    """Says whether an entry's `type` only happens to be a role: it is a program's log line, or a function."""
    if pick(entry, *_SPEAKER) or pick(_innermost(entry), *_SPEAKER):
        return False
    return "level" in entry or "severity" in entry or normalized(entry.get("type")) == "function"


def _with_metadata(header: Fields) -> Fields:
    """Returns the header with the members of its `metadata` lifted into it."""
    return fields({**fields(header.get("metadata")), **header})


def read_metadata(header: Fields) -> LogMetadata:
    """Reads a session's id, title and folder from a header, under their common names."""
    header = _with_metadata(header)
    session = identifier(pick(header, *_SESSION))
    return LogMetadata(
        identity=identity_of(session),
        title=string(pick(header, "title", "name")),
        cwd=string(pick(header, "cwd", "workspacePath", "workspaceDirectory")),
        session=session,
    )


def with_metadata_file(log: Log, name: str, folder: "Folder") -> Log:
    """Returns the log with the JSON file `name` as its sidecar, and with the metadata found there."""
    data = folder.read(name)
    if not data:
        return log
    header = decode_object(data)
    metadata = read_metadata(header)
    return replace(
        log,
        title=string(header.get("description")) or metadata.title or log.title,
        cwd=log.cwd or metadata.cwd,
        session=log.session or metadata.session,
        sidecars=[Piece(data, file=printable(name), framing=True)],
    )


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the metadata in the lines that stand before the first message."""
    headers = takewhile(lambda entry: not claims(entry), first_lines)
    return read_metadata({key: value for header in headers for key, value in header.items()})


def holds_messages(value: Any) -> bool:
    """Says whether a value is a list with a message near its start."""
    return any(map(claims, objects(array(value)[:50])))


def other_lists(document: Fields, key: str, is_list: Callable[[Any], bool]) -> tuple[str, ...]:
    """Returns the members besides `key` that list messages, but none that only repeats what `key` has."""
    main = array(document.get(key))
    lists = (name for name, value in document.items() if is_list(value))
    return tuple(name for name in lists if any(entry not in main for entry in document[name]))


def layout(document: Fields) -> Layout | None:
    """Finds a list of messages under one of the common keys, or one level further down."""
    for key in _LISTS:
        if holds_messages(document.get(key)):
            more = other_lists(document, key, holds_messages)
            return Layout(
                (key, EACH), read_metadata(document), extras=("chosen", "rejected"), more_lists=more
            )
    keys = [key for key, value in document.items() if holds_messages(dig(value, "messages"))]
    if not keys:
        return None
    inner = read_metadata({**document, **document[keys[0]]})
    return Layout((keys[0], "messages", EACH), replace(inner, warning=_only_first_warning(keys)))


def _only_first_warning(keys: list[str]) -> str | None:
    if len(keys) == 1:
        return None
    return (
        f"{len(keys):,} members hold messages, and only those of {keys[0][:40]!r} can be searched; "
        "list the conversations in an array, and add that"
    )


ADAPTER = Adapter(parse, claims, describe, layout)
