"""Puts a marker in the place of what a record says, and leaves what an adapter needs to read it."""

import re
from collections.abc import Callable, Iterable, Sequence

from lattice.commit.erasure.json_bytes import JsonValue, Range, text_of, values
from lattice.redaction.markers import edited, marker, merged

BLANK = marker("blanked")
FORGOTTEN = marker("forgotten")
_BLANK_NUMBER = b'"' + marker("secret") + b'"'

_STRUCTURE_KEY = rb"(?:^|_)(?:type|role|kind|cwd|name|tool|time|timestamp|model|id|uuid)$|Id$|ID$|Uuid$"
_ARGUMENT_KEYS = {b"input", b"arguments", b"args"}
_RESULT_KEYS = {b"toolUseResult", b"structuredContent", b"details"}
_LONGEST_TOKEN = 128


def replaced(data: bytes, ranges: Iterable[Range], replacement: bytes) -> bytes:
    spans = merged((start, end, "") for start, end in ranges if start < end)
    return edited(data, [(start, end, replacement) for start, end, _ in spans])


def blanked(record: bytes, said: Sequence[str]) -> bytes:
    """The record without its content. `said` are the texts of its events."""
    if not _is_json_message(record, said):
        return BLANK
    content = (value for value in values(record) if _is_content(record, value, said))
    return edited(record, [(v.start, v.end, _BLANK_NUMBER if v.is_number else BLANK) for v in content])


def strings_where(data: bytes, is_erased: Callable[[str], bool]) -> list[Range]:
    """The strings that pass a test, other than those that give a record its structure."""
    return [
        value.range
        for value in values(data)
        if not value.is_number and not _is_structure(value) and is_erased(text_of(data, value))
    ]


def _is_json_message(record: bytes, said: Sequence[str]) -> bool:
    """A side file is a tool's output as a whole, even if that output is JSON."""
    from lattice.sources.values import decode_or_none  # `put` needs only the markers.

    is_output = any(text.strip().encode() == record.strip() for text in said)
    return not is_output and isinstance(decode_or_none(record), dict | list | str)


def _is_structure(value: JsonValue) -> bool:
    if not _ARGUMENT_KEYS.isdisjoint(value.keys):
        return False
    if not _RESULT_KEYS.isdisjoint(value.keys):
        return value.key == b"type"
    return bool(re.search(_STRUCTURE_KEY, value.key))


def _is_content(record: bytes, value: JsonValue, said: Sequence[str]) -> bool:
    """Formats differ, so a single word that no event shows is taken for a setting or a label, and stays."""
    if _is_structure(value):
        return False
    if not (_ARGUMENT_KEYS | _RESULT_KEYS).isdisjoint(value.keys):
        return True
    if value.is_number:
        return False
    text = text_of(record, value)
    is_word = len(text) <= _LONGEST_TOKEN and text.isascii() and not re.search(r"\s", text)
    return not is_word or not said or any(text in shown for shown in said)
