"""Changes a JSON document while keeping the notation, order and layout of whatever stays."""

import json
import re
from typing import Any, NamedTuple

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """A member or an element. Its text is `space + label + source + trailer`."""

    space: str
    label: str
    source: str
    trailer: str
    key: str | None
    value: Any


class _Style(NamedTuple):
    indent: str
    newline: str


def parse(text: str) -> dict[str, Any]:
    """Parses a JSON object. Blank text counts as an empty object."""
    document = json.loads(text) if text.strip() else {}
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def rewrite(text: str, document: dict[str, Any]) -> str:
    """Returns `text` edited to match `document`. New members and elements go last."""
    text = text if text.strip() else "{}\n"
    indented = re.search(r"\n([ \t]+)\S", text)
    style = _Style(indented[1] if indented else "  ", "\r\n" if "\r\n" in text else "\n")
    body = text.strip()
    return text.replace(body, _edit(body, json.loads(body), document, style, style.newline), 1)


def _edit(source: str, old: Any, new: Any, style: _Style, margin: str) -> str:
    """Returns the text for `new`, reusing what it can of `source`, which is the text of `old`.

    `margin` is the line break and indentation of the value's own line, or empty within a one-line value.
    """
    if old == new:
        return source
    if not (old and new and type(old) is type(new) and isinstance(old, dict | list)):
        return _render_value(new, style, margin)
    items, closing = _split(source)
    edit = _edit_members if isinstance(new, dict) else _edit_elements
    kept, added = edit(items, new, style)
    space = items[-1].space
    kept += [space + label + _render_value(value, style, _margin(space)) for label, value in added]
    return source[0] + ",".join(kept) + closing


def _edit_members(items: list[_Item], new: Any, style: _Style) -> tuple[list[str], list[tuple[str, Any]]]:
    """Returns the texts of an object's members that stay, and the (label, value) of each new member."""
    last = {item.key: item for item in items}  # Of two members with one key, the last counts.
    kept = [
        _render_item(item, new[item.key] if last[item.key] is item else item.value, style)
        for item in items
        if item.key in new
    ]
    return kept, [(f"{json.dumps(key)}: ", value) for key, value in new.items() if key not in last]


def _edit_elements(items: list[_Item], new: Any, style: _Style) -> tuple[list[str], list[tuple[str, Any]]]:
    """Returns the texts of an array's elements that stay, and an (empty label, value) for each new one."""
    if len(items) == len(new):
        return [_render_item(item, value, style) for item, value in zip(items, new, strict=True)], []
    kept = []
    rest = list(new)
    for item in items:
        if rest and item.value == rest[0]:
            kept.append(_render_item(item, rest.pop(0), style))
    return kept, [("", value) for value in rest]


def _render_item(item: _Item, value: Any, style: _Style) -> str:
    source = _edit(item.source, item.value, value, style, _margin(item.space))
    return item.space + item.label + source + item.trailer


def _margin(space: str) -> str:
    """Returns the last line break in `space`, with the indentation after it."""
    found = re.search(r"\r?\n[ \t]*\Z", space)
    return found[0] if found else ""


def _render_value(value: Any, style: _Style, margin: str) -> str:
    return json.dumps(value, indent=style.indent if margin else None).replace("\n", margin)


def _split(container: str) -> tuple[list[_Item], str]:
    """Splits a non-empty object or array into its items and the text after the last item."""
    items = []
    at = 1
    while True:
        start = value_start = _skip_space(container, at)
        key = None
        if container[0] == "{":
            key, after = _DECODER.raw_decode(container, start)
            value_start = _skip_space(container, _skip_space(container, after) + 1)
        value, end = _DECODER.raw_decode(container, value_start)
        comma = _skip_space(container, end)
        is_last = container[comma] != ","
        texts = container[at:start], container[start:value_start], container[value_start:end]
        items.append(_Item(*texts, "" if is_last else container[end:comma], key, value))
        if is_last:
            return items, container[end:]
        at = comma + 1


def _skip_space(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at
