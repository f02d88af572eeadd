"""Finds records that hold text and gave no event, which is how a change in an agent's format shows."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from lattice.sources.registry import adapter
from lattice.sources.values import decode_or_none, printable
from objects_format.framing import Record

# Four words in a row, or a run of a script that has no spaces. Ids, paths and times are neither.
_PROSE = r"[^\W\d_]{2}\S{0,30}(?: \S{1,30}){3}|[\u0e00-\u0eff\u3040-\u9fff]{6}"
_NAME_CHARACTERS = 40
_UNTYPED = "(no type)"


class _Inner(Struct):
    type: Any = None


_Member = _Inner | list[msgspec.Raw] | str | float | bool | None


class _Types(Struct):
    """The members that name a record's type. Decoding skips all the others, which is fast."""

    type: Any = None
    kind: Any = None
    role: Any = None
    subtype: Any = None
    payload: _Member = None
    attachment: _Member = None
    event: _Member = None
    data: _Member = None
    message: _Member = None


_decode_types = msgspec.json.Decoder(_Types).decode


def unread_type(agent: str, record: Record) -> str | None:
    """Given a record without events, returns its type if it holds text and is not known bookkeeping."""
    if b" " not in record.data and b"\\u" not in record.data and record.data.isascii():
        return None  # It has no prose, which is quicker to tell than its type.
    try:
        types = _decode_types(record.data)
    except (ValueError, RecursionError):
        return None  # It is reported as malformed.
    reader = adapter(agent)
    if isinstance(types.type, str) and types.type in reader.bookkeeping:
        return None  # Nearly all end here.
    inner = (types.payload, types.attachment, types.event, types.data, types.message)
    kind = _first_name(types.type, types.kind, types.role, record.hint) or _UNTYPED
    if kind == _UNTYPED and record.line == 0:
        return None  # A header, which the adapter reads as metadata.
    subtype = _first_name(types.subtype, *(member.type for member in inner if isinstance(member, _Inner)))
    name = f"{kind}/{subtype}" if subtype else kind
    if not reader.bookkeeping.isdisjoint((kind, name, kind.lower(), name.lower())):
        return None
    if not _holds_prose(decode_or_none(record.data)):
        return None
    parsed = reader.read_record(record)
    return None if parsed.title or parsed.error else name


def _first_name(*values: object) -> str | None:
    return next((printable(v[:_NAME_CHARACTERS]) for v in values if v and isinstance(v, str)), None)


def _holds_prose(value: Any) -> bool:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and _is_prose(value):
            return True
    return False


def _is_prose(text: str) -> bool:
    may_be = " " in text or not text.isascii()  # An image in base64 would take the pattern a second a MB.
    return may_be and re.search(_PROSE, text) is not None
