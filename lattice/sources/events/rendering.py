"""Turns tool arguments and results into the text that a person would read and search."""

import re
from collections.abc import Iterator
from typing import Any

from lattice.sources import limits
from lattice.sources.values import dig, fields, normalized, pick, string, too_deep

_BLOB_CHARACTERS = 1000
_DATA_URI = rf"(?<=;base64,)[A-Za-z0-9+/=]{{{_BLOB_CHARACTERS},}}"
_BLOB = r"(?=.{0,200}[0-9])(?=.{0,200}[A-Z])(?=.{0,200}[a-z])[A-Za-z0-9+/]+={0,2}"
_MEDIA = {
    "image": "[image]", "image_url": "[image]", "input_image": "[image]", "image_asset_pointer": "[image]",
    "audio": "[audio]", "input_audio": "[audio]", "audio_asset_pointer": "[audio]",
    "document": "[document]", "file": "[file]", "input_file": "[file]",
}  # fmt: skip


def without_blobs(text: str) -> str:
    """Replaces the data in long base64 data URIs with a placeholder."""
    return re.sub(_DATA_URI, "[base64]", text) if ";base64," in text else text


def readable(value: Any) -> str:
    """Returns any JSON value as `key: value` lines, with its strings decoded."""
    return "\n".join(_lines(value, "", 0))


def _lines(value: Any, label: str, depth: int) -> Iterator[str]:
    if depth > limits.NESTING:
        raise too_deep()
    if isinstance(value, str):
        is_blob = len(value) >= _BLOB_CHARACTERS and label and re.fullmatch(_BLOB, value)
        if value:
            yield label + ("[base64]" if is_blob else without_blobs(value))
    elif isinstance(value, dict):
        if label and value:
            yield label.rstrip()
        for key, member in value.items():
            yield from _lines(member, f"{key}: ", depth + 1)
    elif isinstance(value, list):
        if label and value and all(isinstance(item, str) for item in value):
            yield from _lines(" ".join(value), label, depth)  # A command's words read best on one line.
            return
        if label and value:
            yield label.rstrip()
        for item in value:
            yield from _lines(item, "", depth + 1)
    elif value is not None:
        yield label + str(value).lower()


def placeholder(block: Any) -> str | None:
    """Returns what stands in for an image, sound or file. A plain-text document stands for itself."""
    block = fields(block)
    if normalized(dig(block, "source", "type")) == "text":
        return string(dig(block, "source", "data"))
    if "inlineData" in block:
        return "[file]"
    return _MEDIA.get(normalized(pick(block, "type", "content_type")))


def plain_text(content: Any) -> str:
    """Returns the text of a string or of a list of blocks, as it was written.

    Anything else is made readable.
    """
    if isinstance(content, str):
        return without_blobs(content)
    blocks = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, map(_block_text, blocks)))


def _block_text(block: Any) -> str:
    members = fields(block)
    text = members.get("text")
    if isinstance(text, str) and (len(members) == 1 or "type" in members):
        return without_blobs(text)
    return placeholder(block) or readable(block)
