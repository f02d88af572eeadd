"""Reads the model's side of a task. A call is a `tool_use` block, or XML within the reply's text."""

import re
from collections.abc import Iterator

from lattice.sources.events.content import content_events, text_events, thinking_events, tool_call
from lattice.sources.events.rendering import plain_text
from lattice.sources.model import Event
from lattice.sources.values import Fields, array, fields, normalized, string

# These tools only speak to the person, in the argument named here.
_SPOKEN = {
    "attempt_completion": "result",
    "submit_and_exit": "summary",
    "ask_followup_question": "question",
    "ask_question": "question",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
    "act_mode_respond": "response",
}
_XML_TOOLS = (
    *_SPOKEN, "access_mcp_resource", "apply_diff", "apply_patch", "browser_action", "codebase_search",
    "condense", "edit_file", "execute_command", "fetch_instructions", "generate_image", "insert_content",
    "list_code_definition_names", "list_files", "load_mcp_documentation", "new_rule", "new_task", "read_file",
    "replace_in_file", "report_bug", "run_slash_command", "search_and_replace", "search_files",
    "summarize_task", "switch_mode", "update_todo_list", "use_mcp_tool", "use_skill", "use_subagents",
    "web_fetch", "web_search", "write_to_file",
)  # fmt: skip
_ELEMENT = re.compile(rf"(?s)(?<!`)<(thinking(?=>)|(?:{'|'.join(_XML_TOOLS)})(?=>\s*<))>(.*?)(?:</\1>|\Z)")
_OPENING_TAG = re.compile(r"<([a-z_]+)>")


def reply_events(message: Fields, index: int, time: int | None) -> list[Event]:
    """Returns the events of the assistant's message, which is number `index` in its task."""
    events = thinking_events(string(message.get("reasoning_content")), time)
    for block in reply_blocks(message, index):
        tool, arguments = string(block.get("name")), fields(block.get("input"))
        if block.get("type") == "reasoning":
            events += thinking_events(block.get("text") or block.get("summary"), time)
        elif tool in _SPOKEN and (said := string(arguments.get(_SPOKEN[tool]))):
            rest = {key: value for key, value in arguments.items() if key != _SPOKEN[tool] and value}
            events += text_events("assistant", said.strip(), time)
            events += tool_call(tool, rest, block.get("id"), time) if rest else []
        else:
            events += content_events("assistant", block, time)
    return events


def reply_blocks(message: Fields, index: int) -> Iterator[Fields]:
    """Yields the message's blocks, with the XML in its text turned into blocks too."""
    content = message.get("content")
    for block in array(content) or [content]:
        if isinstance(block, dict) and normalized(fields(block).get("type")) != "text":
            yield fields(block)
            continue
        text, done = plain_text(block), 0
        for element in _ELEMENT.finditer(text):
            name, body = element.groups()
            yield {"type": "text", "text": text[done : element.start()].strip()}
            if name == "thinking":
                yield {"type": "thinking", "thinking": body.strip()}
            else:
                yield {
                    "type": "tool_use",
                    "id": xml_call(index, name),
                    "name": name,
                    "input": xml_arguments(body),
                }
            done = element.end()
        yield {"type": "text", "text": text[done:].strip()}


def xml_call(index: int, tool: str) -> str:
    """Makes an id for an XML call, which has none, from the number of its message."""
    return f"{tool} {index}"


def xml_arguments(body: str) -> Fields:
    """Returns a call's arguments. Nothing is escaped, so code runs to the last of its closing tags."""
    arguments = {}
    position = 0
    while opening := _OPENING_TAG.search(body, position):
        name = opening[1]
        find = body.rfind if name in ("content", "diff", "args") else body.find
        end = find(f"</{name}>", opening.end())
        position = end if end >= 0 else len(body)
        arguments[name] = body[opening.end() : position].strip("\r\n")
    return arguments
