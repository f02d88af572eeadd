"""Replaces a record's content with markers, and leaves the structure that an adapter needs to read it."""

import re
from collections.abc import Callable, Iterable, Sequence

from lattice.commit.erasure.json_bytes import JsonValue, Range, text_of, values
from lattice.redaction.markers import edited, merged
from objects_format.markers import marker

BLANK = marker("blanked")
FORGOTTEN = marker("forgotten")
_BLANK_NUMBER = b'"' + marker("secret") + b'"'

_STRUCTURE_KEY = rb"(?:^|_)(?:type|role|kind|cwd|name|tool|time|timestamp|model|id|uuid)$|Id$|ID$|Uuid$"
_ARGUMENT_KEYS = {b"input", b"arguments", b"args"}
_RESULT_KEYS = {b"toolUseResult", b"structuredContent", b"details"}
_LONGEST_TOKEN = 128


def replaced(data: bytes, ranges: Iterable[tuple[int, int]], replacement: bytes) -> bytes:
    """Returns `data` with `replacement` in place of each range. Ranges that overlap count as one."""
    spans = merged((start, end, "") for start, end in ranges if start < end)
    return edited(data, [(start, end, replacement) for start, end, _ in spans])


def blanked(record: bytes, event_texts: Sequence[str]) -> bytes:
    """Returns the record with markers in place of its content. `event_texts` are what its events say."""
    if not _is_json_message(record, event_texts):
        return BLANK
    edits = []
    for value in values(record):
        if _is_content(record, value, event_texts):
            edits.append((value.start, value.end, _BLANK_NUMBER if value.is_number else BLANK))
    return edited(record, edits)


def strings_where(data: bytes, is_erased: Callable[[str], bool]) -> list[Range]:
    """Returns the ranges of the JSON strings that pass a test, except those that give structure."""
    return [
        value.range
        for value in values(data)
        if not value.is_number and not _is_structure(value) and is_erased(text_of(data, value))
    ]


def _is_json_message(record: bytes, event_texts: Sequence[str]) -> bool:
    """Tells whether a record is a JSON message, and not a sidecar file whose whole text is the output."""
    from lattice.sources.values import decode_or_none  # `put` needs only the markers.

    is_output = any(text.strip().encode() == record.strip() for text in event_texts)
    return not is_output and isinstance(decode_or_none(record), dict | list | str)


def _is_structure(value: JsonValue) -> bool:
    """Tells whether a value is an id, a type, a time or the like, outside a tool's arguments."""
    if not _ARGUMENT_KEYS.isdisjoint(value.keys):
        return False
    if not _RESULT_KEYS.isdisjoint(value.keys):
        return value.key == b"type"
    return bool(re.search(_STRUCTURE_KEY, value.key))


def _is_content(record: bytes, value: JsonValue, event_texts: Sequence[str]) -> bool:
    """Tells whether a value is to be blanked.

    Formats differ, so a single word that no event shows is taken for a setting or a label, and stays.
    """
    if _is_structure(value):
        return False
    if not (_ARGUMENT_KEYS | _RESULT_KEYS).isdisjoint(value.keys):
        return True
    if value.is_number:
        return False
    text = text_of(record, value)
    is_word = len(text) <= _LONGEST_TOKEN and text.isascii() and not re.search(r"\s", text)
    return not is_word or not event_texts or any(text in shown for shown in event_texts)
