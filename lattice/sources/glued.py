"""Takes apart a line that holds several records, as two writers or a crash before the newline leave it."""

import json
import re
from collections.abc import Callable

from msgspec.structs import replace

from lattice.sources.model import Parsed
from objects_format.framing import Record

_GAP = re.compile(r"[\s\0\ufeff]*")
_FIRST_KEY = re.compile(r'\{\s*"[^"]+"\s*:')
_MOST_FAILURES = 100
_decoder = json.JSONDecoder(strict=False)


def parse_glued(record: Record, failed: Parsed, parse: Callable[[Record], Parsed]) -> Parsed:
    """Returns the events of each whole record on a line, for which `parse` gave the error in `failed`.

    The error stays if some of the line is no whole record.
    """
    if failed.events or not (failed.error or "").startswith("not valid JSON"):
        return failed
    objects, is_all = glued_objects(record.data)
    parts = [parse(replace(record, data=data)) for data in objects]
    if not parts:
        return failed
    titled = next((part for part in reversed(parts) if part.title), parts[0])
    errors = [part.error for part in parts if part.error]
    return replace(
        titled,
        events=[event for part in parts for event in part.events],
        error=next(iter(errors), None) if is_all else failed.error,
    )


def glued_objects(line: bytes) -> tuple[list[bytes], bool]:
    """Returns the whole JSON objects that follow each other on a line, and whether they are all of it.

    After a record that was cut short, the next is known by beginning with the same key.
    """
    text = line.decode(errors="replace")
    position = _after_gap(text, 0)
    first_key = _FIRST_KEY.match(text, position)
    if first_key is None:
        return [], False
    objects = []
    failures = 0
    while 0 <= position < len(text) and failures < _MOST_FAILURES:
        end = _end_of_record(text, position)
        if end is None:
            failures += 1
            position = text.find(first_key[0], position + 1)
        else:
            objects.append(text[position:end].encode())
            position = _after_gap(text, end)
    return objects, failures == 0


def _end_of_record(text: str, start: int) -> int | None:
    """Returns where the object at `start` ends, or None if it is broken or lies within another value."""
    try:
        value, end = _decoder.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    following = _after_gap(text, end)
    stands_alone = following == len(text) or text[following] == "{"
    is_member = text[max(0, start - 2) : start].rstrip().endswith((":", "[", ","))
    return end if isinstance(value, dict) and stands_alone and not is_member else None


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
