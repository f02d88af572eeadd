"""The start, the failures and the end of an output, in a given number of bytes of JSON."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from lattice.text.passages import character_start, readable
from lattice.vault.failures import OutputLine, failures, failures_in_file

_HEAD_SHARE, _TAIL_SHARE = 0.2, 0.35
_MOST_TRAILING_BLANKS = 65536

# Controls, line separators and the marks that reorder text: a receipt is one harmless line.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def preview(data: bytes, room: int, spare: int = 0) -> str:
    """Each part after a gap begins with its offset. Only failures may use the `spare` bytes beyond `room`."""
    if len(data) <= room and cost(whole := printable(readable(data))) <= room:
        return whole
    return _parts(data, 0, partial(failures, data), room, spare)


def preview_of_file(path: Path, room: int, spare: int = 0) -> str:
    """As `preview`, holding only the two ends of the file in memory."""
    size, end_bytes = path.stat().st_size, room + _MOST_TRAILING_BLANKS
    if size <= 2 * end_bytes:
        return preview(path.read_bytes(), room, spare)
    with path.open("rb") as file:
        ends = file.read(end_bytes)
        file.seek(size - end_bytes)
        ends += file.read(end_bytes)
    return _parts(ends, size - len(ends), partial(failures_in_file, path), room, spare)


def _parts(
    ends: bytes, left_out: int, find_failures: Callable[[int, int], list[OutputLine]], room: int, spare: int
) -> str:
    """`ends` is the output without `left_out` bytes of its middle."""

    def tail_after(earliest: int, room: int) -> OutputLine:
        tail = _tail(ends, earliest - left_out, room)
        return OutputLine(tail.start + left_out, tail.end + left_out, tail.text)

    room -= cost(_label(len(ends) + left_out))
    if room <= 0:
        return ""
    head = _head(ends, int(room * _HEAD_SHARE))
    least_tail = tail_after(head.end, int(room * _TAIL_SHARE))
    room -= cost(head.text)
    middle = _fitting(find_failures(head.end, least_tail.start), room + spare - cost(least_tail.text))
    room = max(room - sum(map(_labelled_cost, middle)), cost(least_tail.text))
    tail = tail_after(middle[-1].end if middle else head.end, room)
    return head.text + "".join(_label(part.start) + part.text for part in (*middle, tail))


def cost(text: str) -> int:
    """The bytes that `text` takes inside a JSON string."""
    return len(msgspec.json.encode(text)) - 2


def printable(text: str) -> str:
    return re.sub(_UNPRINTABLE, "\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def clipped(text: str, room: int) -> str:
    """The longest start of `text` that fits."""
    return text[: bisect_right(range(1, len(text) + 1), room, key=lambda length: cost(text[:length]))]


def _label(offset: int) -> str:
    return f"\n[… byte {offset}] "


def _labelled_cost(line: OutputLine) -> int:
    return cost(_label(line.start) + line.text)


def _part(data: bytes, start: int, end: int) -> OutputLine:
    start, end = character_start(data, start), character_start(data, end)
    return OutputLine(start, end, printable(readable(data[start:end])).rstrip())


def _head(data: bytes, room: int) -> OutputLine:
    end = bisect_right(range(1, room + 1), room, key=lambda size: cost(_part(data, 0, size).text))
    return _part(data, 0, data.rfind(b"\n", end // 2, end) + 1 or end)


def _tail(data: bytes, earliest: int, room: int) -> OutputLine:
    end = len(data) - _trailing_blanks(data)
    sizes = range(1, min(room, end - earliest) + 1)
    size = bisect_right(sizes, room, key=lambda size: cost(_part(data, end - size, end).text))
    start = end - size
    return _part(data, data.find(b"\n", max(start - 1, 0), start + size // 2) + 1 or start, end)


def _trailing_blanks(data: bytes) -> int:
    ending = data[-_MOST_TRAILING_BLANKS:]
    return len(ending) - len(ending.rstrip())


def _fitting(lines: list[OutputLine], room: int) -> list[OutputLine]:
    """The leading ones that fit, the last perhaps cut short, in the output's own order."""
    chosen = []
    for line in lines:
        text = clipped(printable(line.text), room - cost(_label(line.start)))
        if len(text) < min(len(line.text), 40):
            break
        chosen.append(line._replace(text=text))
        room -= _labelled_cost(chosen[-1])
    return sorted(chosen)
