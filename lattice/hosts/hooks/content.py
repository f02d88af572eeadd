"""Reads tool output as hosts hand it over: in content blocks, or spilled into a file."""

from pathlib import Path
from typing import Any

from lattice.hosts.hooks.event import HookEvent
from lattice.text.formatting import size
from lattice.text.json_values import Fields, fields

MAX_SPILL_BYTES = 256 * 1024 * 1024


def is_text(block: object) -> bool:
    """Returns whether a content block is a well-formed text block."""
    return fields(block).get("type") == "text" and isinstance(fields(block).get("text"), str)


def text_block(text: str) -> Fields:
    return {"type": "text", "text": text}


def text_of(content: object) -> str:
    """Returns the text of `content`, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if is_text(block))
    return content if isinstance(content, str) else ""


def with_text(content: object, text: str) -> list[Any]:
    """Returns `content` with its text replaced. Images and the like stay, since they are not archived."""
    others = [block for block in content if not is_text(block)] if isinstance(content, list) else []
    return [text_block(text), *others]


def encoded(text: str) -> bytes:
    """Encodes as UTF-8, keeping the lone surrogates that hosts sometimes send."""
    return text.encode("utf-8", "surrogatepass")


def read_spill(event: HookEvent, name: str) -> bytes | None:
    """Reads the file in which a host keeps an output that it cut short. Warns and returns None on failure."""
    path = Path(name)
    try:
        if not path.is_file():  # A pipe or a device might never end.
            cause = "it is missing, or not a file"
        elif path.stat().st_size > MAX_SPILL_BYTES:
            cause = f"it is over {size(MAX_SPILL_BYTES)}"
        else:
            return path.read_bytes()
    except OSError as error:
        cause = str(error.strerror)
    event.warn(f"Only part of an output was archived. The whole, in {name}, was not read: {cause}.")
    return None
