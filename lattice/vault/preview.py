"""The start, the failures and the end of an output, in a given number of bytes of JSON."""

import os
import re
from bisect import bisect_right
from typing import BinaryIO

import msgspec

from lattice.text.passages import character_start, readable
from lattice.vault.failures import OutputLine, failures

_HEAD_SHARE, _TAIL_SHARE = 0.2, 0.35
_MOST_TRAILING_BLANKS = 65536

# Controls, line separators and the marks that reorder text: a receipt is one harmless line.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def preview(output: BinaryIO, room: int, spare: int = 0) -> str:
    """Returns the output's head, failures and tail in `room` bytes, holding only its two ends in memory.

    Each part after a gap begins with its offset. Only failures may use the `spare` bytes beyond `room`.
    """
    size = output.seek(0, os.SEEK_END)
    ends = _read_ends(output, size, room + _MOST_TRAILING_BLANKS)
    if size <= room and cost(whole := printable(readable(ends))) <= room:
        return whole
    left_out = size - len(ends)

    def tail_after(earliest: int, room: int) -> OutputLine:
        tail = _tail(ends, earliest - left_out, room)
        return OutputLine(tail.start + left_out, tail.end + left_out, tail.text)

    room -= cost(_label(size))
    if room <= 0:
        return ""
    head = _head(ends, int(room * _HEAD_SHARE))
    least_tail = tail_after(head.end, int(room * _TAIL_SHARE))
    room -= cost(head.text)
    middle = _fitting(failures(output, head.end, least_tail.start), room + spare - cost(least_tail.text))
    # The tail grows into whatever room the failures leave.
    room = max(room - sum(map(_labelled_cost, middle)), cost(least_tail.text))
    tail = tail_after(middle[-1].end if middle else head.end, room)
    return head.text + "".join(_label(part.start) + part.text for part in (*middle, tail))


def _read_ends(output: BinaryIO, size: int, end_bytes: int) -> bytes:
    """Returns the first and the last `end_bytes` joined, or the whole output if they would overlap."""
    output.seek(0)
    start = output.read(end_bytes)
    output.seek(max(len(start), size - end_bytes))
    return start + output.read()


def cost(text: str) -> int:
    """Returns the number of bytes that `text` takes inside a JSON string."""
    return len(msgspec.json.encode(text)) - 2


def printable(text: str) -> str:
    """Returns `text` with plain line breaks, and U+FFFD for what a terminal might act on."""
    if text.replace("\n", "").replace("\t", "").isprintable():  # Spares compiling the pattern.
        return text
    return re.sub(_UNPRINTABLE, "\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def clipped(text: str, room: int) -> str:
    """Returns the longest start of `text` that costs at most `room`."""
    return text[: bisect_right(range(1, len(text) + 1), room, key=lambda length: cost(text[:length]))]


def _label(offset: int) -> str:
    return f"\n[… byte {offset}] "


def _labelled_cost(line: OutputLine) -> int:
    return cost(_label(line.start) + line.text)


def _part(data: bytes, start: int, end: int) -> OutputLine:
    start, end = character_start(data, start), character_start(data, end)
    return OutputLine(start, end, printable(readable(data[start:end])).rstrip())


def _head(data: bytes, room: int) -> OutputLine:
    """Returns as much of the start as fits, ending at a line break if that loses less than half."""
    end = bisect_right(range(1, room + 1), room, key=lambda size: cost(_part(data, 0, size).text))
    return _part(data, 0, data.rfind(b"\n", end // 2, end) + 1 or end)


def _tail(data: bytes, earliest: int, room: int) -> OutputLine:
    """Returns as much of the end as fits, starting at a line break if that loses less than half."""
    end = len(data) - _trailing_blanks(data)
    sizes = range(1, min(room, end - earliest) + 1)
    size = bisect_right(sizes, room, key=lambda size: cost(_part(data, end - size, end).text))
    start = end - size
    return _part(data, data.find(b"\n", max(start - 1, 0), start + size // 2) + 1 or start, end)


def _trailing_blanks(data: bytes) -> int:
    ending = data[-_MOST_TRAILING_BLANKS:]
    return len(ending) - len(ending.rstrip())


def _fitting(lines: list[OutputLine], room: int) -> list[OutputLine]:
    """Returns the leading lines that fit, the last perhaps cut short, sorted by offset."""
    chosen = []
    for line in lines:
        text = clipped(printable(line.text), room - cost(_label(line.start)))
        if len(text) < min(len(line.text), 40):
            break
        chosen.append(line._replace(text=text))
        room -= _labelled_cost(chosen[-1])
    return sorted(chosen)
