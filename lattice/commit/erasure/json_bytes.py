"""Finds the values in JSON without decoding it, so that some can be replaced and every other byte stays.

The JSON may be cut short or stand amid other text, as it does in a tool's output.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    rb'"(?P<string>(?:[^"\\\n]++|\\.)*+)"?(?P<colon>\s*:)?|(?P<number>-?\d[\d.eE+-]*)|[\[\]{}]'
)
_ESCAPE = re.compile(rb'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])')
_DEEPEST = 64


class Range(NamedTuple):
    start: int
    end: int


class JsonValue(NamedTuple):
    """A number, or a string without its quotes.

    `keys` lead to it from the top, and `parents` are where the objects and arrays around it start.
    """

    start: int
    end: int
    is_number: bool
    keys: tuple[bytes, ...]
    parents: tuple[int, ...]

    @property
    def key(self) -> bytes:
        """The nearest key, which the items of an array share."""
        return next((key for key in reversed(self.keys) if key), b"")

    @property
    def range(self) -> Range:
        return Range(self.start, self.end)


def values(data: bytes) -> Iterator[JsonValue]:
    """Yields each number and each string that is neither empty nor a key, in the order of the bytes."""
    keys = [b""]
    parents = [-1]
    for token in _TOKEN.finditer(data):
        if token["colon"]:
            keys[-1] = token["string"]
        elif token["string"] or token["number"]:
            start, end = token.span("number" if token["number"] else "string")
            is_number = bool(token["number"])
            yield JsonValue(start, end, is_number, tuple(keys[-_DEEPEST:]), tuple(parents[-_DEEPEST:]))
        elif token[0] in (b"{", b"["):
            keys.append(b"")
            parents.append(token.start())
        elif token[0] in (b"}", b"]") and len(parents) > 1:
            keys.pop()
            parents.pop()


def text_of(data: bytes, value: JsonValue) -> str:
    """Returns a value's decoded text. Half a surrogate pair becomes U+FFFD, as in an event's text."""
    import json  # Every import loads this module, and few have anything to erase.

    spelled = data[value.start : value.end].decode(errors="replace")
    try:
        text: str = json.loads(f'"{spelled}"', strict=False)
    except ValueError:
        return spelled
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


class Unescaped:
    """A string with each escape as one byte, for finding places in it. Escaped non-ASCII becomes `?`."""

    def __init__(self, data: bytes, value: JsonValue) -> None:
        self._start = value.start
        self._escapes: list[int] = []
        self._bytes_saved = [0]
        self.data = _ESCAPE.sub(self._unescape, data[value.start : value.end])

    def _unescape(self, escape: re.Match[bytes]) -> bytes:
        import json

        self._escapes.append(escape.start() - self._bytes_saved[-1])
        self._bytes_saved.append(self._bytes_saved[-1] + len(escape[0]) - 1)
        character: str = json.loads(b'"' + escape[0] + b'"')
        return character.encode("ascii", "replace")

    def outside(self, inner: Range) -> Range:
        """Returns where a range of `data` lies in the JSON around the string."""
        return Range(self._offset_outside(inner.start), self._offset_outside(inner.end))

    def _offset_outside(self, offset: int) -> int:
        escapes_before = bisect_left(self._escapes, offset)
        return self._start + offset + self._bytes_saved[escapes_before]
