"""Decides from its content how a text is laid out, and whose log it is."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from lattice.sources import limits
from lattice.sources.adapter import EACH, Layout
from lattice.sources.containers.text import SourceText, split
from lattice.sources.model import Skipped
from lattice.sources.reading import candidates
from lattice.sources.registry import adapter
from lattice.sources.values import Fields, decode_or_none, fields, objects
from objects_format.framing import line_record

NO_CONVERSATION = Skipped("holds no conversation in a format that lattice knows")

_EMPTY = Skipped("is empty")
_DOCUMENT_START = re.compile(rb'\s*(?:\[\s*)*\{\s*["}]|\s*\[\s*(?:null|"[^"\n]*"|\d+)\s*,')
_BRACKETED_LINE = re.compile(rb"(?m)^[ \t\0]*[\[{]")
_LINES_TO_TELL_SHAPE = 100
_STRAY_LINES = 5


class Line(Struct, frozen=True):
    """A line that is not blank. `value` is None unless it is a whole object or array."""

    data: bytes
    value: Any


class FirstLines:
    """The objects on a text's first lines. They are decoded only when asked for, and once.

    With `any_count`, only the limit on their bytes applies, and not the one on their number.
    """

    def __init__(self, text: SourceText, *, any_count: bool = False) -> None:
        self.reached_limit = False
        """Whether a reader has come to the limit, with more of the text to follow."""
        self._rest = self._decoded(text, None if any_count else limits.OPENING_RECORDS)
        self._buffered: list[Line] = []

    def __iter__(self) -> Iterator[Fields]:
        return (fields(line.value) for line in self.lines() if isinstance(line.value, dict))

    def lines(self) -> Iterator[Line]:
        """Yields the first lines from the start, however often it is called."""
        index = 0
        while True:
            if index == len(self._buffered):
                if (line := next(self._rest, None)) is None:
                    return
                self._buffered.append(line)
            yield self._buffered[index]
            index += 1

    def _decoded(self, text: SourceText, most_lines: int | None) -> Iterator[Line]:
        # The last line does not count, so that a single long line cannot reach the limit.
        size = size_before_last = 0
        records = filter(None, (line_record(line or b"") for line in split(_bounded(text.peek()))))
        for count, data in enumerate(records):
            if count == most_lines or size_before_last > limits.OPENING_BYTES:
                self.reached_limit = True
                return
            is_bracketed = data.rstrip(b" \t\r\0").endswith((b"}", b"]"))
            yield Line(data, decode_or_none(data) if is_bracketed else None)
            size_before_last = size
            size += len(data)


def _bounded(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields enough blocks to see past one line of the greatest length."""
    size = 0
    for block in blocks:
        yield block
        size += len(block)
        if size > 2 * limits.RECORD_BYTES + limits.OPENING_BYTES:
            return


def refusal_without_json(text: SourceText) -> Skipped | None:
    """Refuses a text if none of its first lines opens with a bracket, which spares it a closer look."""
    lines = size = 0
    is_blank = True
    for block in text.peek():
        if lines > limits.OPENING_RECORDS or size > limits.OPENING_BYTES:
            return Skipped(limits.beyond_opening("holds no JSON"))
        if _BRACKETED_LINE.search(block):
            return None
        lines += block.count(b"\n")
        size += len(block)
        is_blank = is_blank and block.isspace()
    return _EMPTY if is_blank else NO_CONVERSATION


def is_prose(first_lines: FirstLines) -> bool:
    """Tells a text that only quotes JSON, such as a README, from a log with a damaged start."""
    lines = first_lines.lines()
    if (first := next(lines, None)) is None or first.data.lstrip(b" \t\0").startswith((b'{"', b"[{")):
        return False
    starts = [line.data.lstrip(b" \t\0")[:3] for line in (first, *lines)]
    other = sum(not start.startswith((b"{", b"[")) for start in starts)
    return b"```" in starts or other > max(_STRAY_LINES, len(starts) - other)


def is_document(text: SourceText, first_lines: FirstLines) -> bool:
    """Says whether the text is one JSON value, as against a value on each line, some perhaps damaged."""
    if not _DOCUMENT_START.match(text.start):
        return False
    if text.start.lstrip().startswith(b"[") and _first_line_is_long(text):
        return True
    lines = first_lines.lines()
    first = next(lines, None)
    if first is None or first.value is None:
        return not _has_free_standing_object(lines)
    if next(lines, None) is not None:
        return False
    return not (isinstance(first.value, dict) and _is_log_line(first.value))


def _first_line_is_long(text: SourceText) -> bool:
    """Says whether the first line passes 1 MiB, without reading it all: it may be a whole export."""
    size = 0
    for block in text.peek():
        if b"\n" in (block if size else block.lstrip()):
            return False
        size += len(block)
        if size > limits.MIB:
            return True
    return False


def _has_free_standing_object(lines: Iterator[Line]) -> bool:
    """Says whether some line is an object that stands alone.

    Within a document, a comma or a closing bracket would follow it.
    """
    after_object = False
    for line in islice(lines, _LINES_TO_TELL_SHAPE):
        if after_object and not line.data.lstrip().startswith((b",", b"]", b"}")):
            return True
        after_object = isinstance(line.value, dict)
    return after_object and next(lines, None) is None


def _is_log_line(value: Fields) -> bool:
    return agent_of_record(fields(value)) is not None and find_layout(value) is None


def agent_of_record(entry: Fields) -> str | None:
    """Returns the first agent that claims a decoded record, if any does."""
    return next((agent for agent in candidates.names() if adapter(agent).claims(entry)), None)


def find_layout(document: Any, name: str = "", forced: str | None = None) -> tuple[str, Layout] | None:
    """Returns the agent whose conversation a decoded document is, and where its messages are."""
    if isinstance(document, list):
        entries = objects(document[: limits.OPENING_RECORDS])
        agent = next(filter(None, map(agent_of_record, entries)), None)
        if agent is None:
            return None
        return forced or agent, Layout((EACH,), adapter(forced or agent).describe(name, entries))
    document = fields(document)
    for agent in filter(None, (forced, *candidates.names())):
        if layout := adapter(agent).layout(document):
            return forced or agent, layout
    return None
