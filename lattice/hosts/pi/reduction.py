"""Swaps older tool results in Pi's context for receipts, before each call of the model."""

from lattice.api import BadConfig
from lattice.hosts.hooks.content import text_block, text_of, with_text
from lattice.hosts.hooks.event import HookEvent
from lattice.hosts.pi import GET_TOOL, open_configured
from lattice.text.json_values import Fields, fields, text
from lattice.text.tokens import estimate_tokens


def reduce_context(event: HookEvent, context: Fields) -> Fields | None:
    """Returns the new content of each message that changes, by its index."""
    window = context.get("contextWindow")
    messages = event.payload.get("messages")
    if not isinstance(window, int) or window < 1 or not isinstance(messages, list):
        return None
    try:
        store = open_configured(event)
    except BadConfig:
        return None  # Every tool result already warns of it.
    before = [_to_anthropic(fields(message)) for message in messages]
    with store:
        after = store.reduce(
            before,
            window=window,
            session=text(context.get("sessionId")),
            reserved_tokens=estimate_tokens(context.get("systemPromptBytes") or 0),
            get_tool=GET_TOOL,
            cwd=event.folder,
        ).messages
    contents = {}
    for index, (old, new) in enumerate(zip(before, after, strict=True)):
        if old != new:
            receipt = text_of(new["content"][0]["content"])
            contents[index] = with_text(messages[index]["content"], receipt)
    return {"contents": contents} if contents else None


def _to_anthropic(message: Fields) -> Fields:
    """Converts one of Pi's messages to Anthropic's form, which `Store.reduce` reads.

    Images are left out: their base64 says nothing about what they cost.
    """
    content = message.get("content")
    if message.get("role") == "toolResult":
        result = {
            "type": "tool_result",
            "tool_use_id": message.get("toolCallId"),
            "content": text_of(content),
            "is_error": message.get("isError") is True,
        }
        return {"role": "user", "content": [result]}
    if message.get("role") == "assistant" and isinstance(content, list):
        return {"role": "assistant", "content": [_to_anthropic_block(fields(block)) for block in content]}
    return {"role": "user", "content": text_of(content or message.get("summary") or message.get("output"))}


def _to_anthropic_block(block: Fields) -> Fields:
    if block.get("type") == "toolCall":
        return {
            "type": "tool_use",
            "id": block.get("id"),
            "name": block.get("name"),
            "input": block.get("arguments"),
        }
    return text_block(text_of(block.get("text") or block.get("thinking")))
