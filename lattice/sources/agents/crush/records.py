"""Crush's messages: a row with a list of typed parts."""

import re
from binascii import a2b_base64

from lattice.sources.adapter import Adapter, details_in
from lattice.sources.events.content import shell_run, text_events, thinking_events, tool_call, tool_result
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    Malformed,
    decode,
    decode_text,
    fields,
    normalized,
    objects,
    parse_time,
    require_fields,
    string,
)
from objects_format.derived import Role
from objects_format.framing import Record

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "tool": "tool"}
_FOLDER_NOTE = r"\n{0,2}<cwd>[^\n]{0,4096}</cwd>\Z"
_ANSWER = r"(?ms)^User (?:answered|selected|provided): (.*?)(?=^User [a-z]+: |^Q\d+: |\Z)"


def parse(record: Record) -> Parsed:
    """Returns the events of one message."""
    message = require_fields(decode(record.data))
    if message.get("type") == "title":
        return Parsed(title=string(message.get("title")))
    if not isinstance(message.get("parts"), list):
        raise Malformed("`parts` is not a list")
    is_summary = message.get("is_summary_message")
    role = "system" if is_summary else _ROLES.get(normalized(message.get("role")), "system")
    time = parse_time(message.get("created_at"))
    return Parsed([event for part in objects(message.get("parts")) for event in _events(role, part, time)])


def _events(role: Role, part: Fields, time: int | None) -> list[Event]:
    data = fields(part.get("data"))
    match normalized(part.get("type")):
        case "text":
            return text_events(role, data.get("text"), time)
        case "reasoning":
            return thinking_events(data.get("thinking"), time)
        case "tool_call":
            return tool_call(data.get("name"), data.get("input"), data.get("id"), time)
        case "tool_result":
            return _result_events(data, time)
        case "shell_command":
            return shell_run(data.get("command"), data.get("output"), time)
        case "binary" | "image_url":
            return text_events("system", _attachment(data), time)
        case "finish" if data.get("reason") == "error":
            reasons = (string(data.get(key)) for key in ("message", "details"))
            return text_events("system", "\n".join(filter(None, reasons)), time)
    return []


def _result_events(result: Fields, time: int | None) -> list[Event]:
    """Returns a tool's result, and what the person answered if the tool put questions to them."""
    output = re.sub(_FOLDER_NOTE, "", string(result.get("content")) or "")
    answers = re.findall(_ANSWER, output) if result.get("name") == "question" else []
    typed = text_events("user", "\n".join(answer.strip() for answer in answers), time)
    return tool_result(output, result.get("tool_call_id"), time, result.get("name")) + typed


def _attachment(file: Fields) -> str:
    """Returns the text of an attached file, which Crush keeps in base64, or else a placeholder."""
    if not normalized(file.get("MIMEType")).startswith("text/"):
        return "[file]"
    try:
        return decode_text(a2b_base64(string(file.get("Data")) or ""))
    except ValueError:
        return "[file]"


ADAPTER = Adapter(
    parse,
    injected=InjectedText(prefixes=("The previous session was interrupted because it got too long",)),
    details=details_in("lattice.sources.agents.crush.details"),
)
