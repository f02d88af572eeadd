"""The tool results in a message array, in the shapes of OpenAI's two APIs, Anthropic's and Pi's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lattice.vault.calls import ToolCall

Message = Mapping[str, Any]


class Shape(NamedTuple):
    """The keys under which a result has its call's id, its content and its error flag."""

    call: str
    content: str
    error: str = "is_error"


_RESULT_BY_ROLE = {
    "tool": Shape("tool_call_id", "content"),
    "toolResult": Shape("toolCallId", "content", "isError"),
}
_RESULT_BY_TYPE = {
    "tool_result": Shape("tool_use_id", "content"),
    "function_call_output": Shape("call_id", "output"),
}
_CALL_TYPES = ("tool_use", "toolCall", "function_call")
_TEXT_TYPES = ("text", "input_text")


class ToolResult(Struct, frozen=True):
    """A tool result: the message at `index`, or one `block` of it.

    It has no `origin` if its call is not in the array.
    """

    index: int
    block: int | None
    key: str
    content: Any
    origin: ToolCall | None

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(block["text"] for block in _listed(self.content) if _is_text(block))

    def content_with(self, text: str) -> Any:
        """Returns the content with `text` in place of all its text.

        The last text block stays, since it may carry a prompt cache mark.
        """
        if isinstance(self.content, str):
            return text
        last = max(number for number, block in enumerate(self.content) if _is_text(block))
        return [
            {**block, "text": text} if number == last else block
            for number, block in enumerate(self.content)
            if number == last or not _is_text(block)
        ]

    def placed(self, content: Any, message: Message) -> Message:
        """Returns a copy of this result's message, with other content for the result."""
        if self.block is None:
            return {**message, self.key: content}
        blocks = list(message["content"])
        blocks[self.block] = {**blocks[self.block], self.key: content}
        return {**message, "content": blocks}


def tool_results(messages: Sequence[Message], caller: ToolCall) -> Iterator[ToolResult]:
    """Yields the tool results, oldest first, with the session and folder of `caller`.

    Some hosts reuse ids, so a result answers the latest call with its id.
    """
    calls: dict[str, Message] = {}
    for index, message in enumerate(messages):
        calls.update(_calls(message))
        for block, part in _parts(message):
            if shape := _shape(part):
                origin = _origin(part, shape, calls, caller)
                yield ToolResult(index, block, shape.content, part.get(shape.content), origin)


def _parts(message: Message) -> Iterator[tuple[int | None, Message]]:
    """Yields the message itself, and unless it is a result, each of its blocks with its index."""
    yield None, message
    if not _shape(message):
        blocks = enumerate(_listed(message.get("content")))
        yield from ((number, block) for number, block in blocks if isinstance(block, Mapping))


def _shape(part: Message) -> Shape | None:
    """Returns the keys of a tool result, or None if `part` is something else."""
    return _RESULT_BY_ROLE.get(str(part.get("role"))) or _RESULT_BY_TYPE.get(str(part.get("type")))


def _calls(message: Message) -> Iterator[tuple[str, Message]]:
    """Yields the id and the details of each tool call in a message."""
    listed = [call for call in _listed(message.get("tool_calls")) if isinstance(call, Mapping)]
    for call in listed + [part for _, part in _parts(message) if part.get("type") in _CALL_TYPES]:
        details = call.get("function") or call.get("custom")
        if name := call.get("call_id") or call.get("id"):
            yield str(name), details if isinstance(details, Mapping) else call


def _origin(part: Message, shape: Shape, calls: Mapping[str, Message], caller: ToolCall) -> ToolCall | None:
    """Returns the call that a result answers, if it is among `calls`."""
    name = str(part.get(shape.call))
    if name not in calls:
        return None
    tool = calls[name].get("name")
    return replace(
        caller,
        tool=tool if isinstance(tool, str) else None,
        call=name,
        arguments=calls[name].get("arguments", calls[name].get("input")),
        error=part.get(shape.error) is True,
    )


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else ()


def _is_text(block: Any) -> bool:
    return (
        isinstance(block, Mapping) and block.get("type") in _TEXT_TYPES and isinstance(block.get("text"), str)
    )
