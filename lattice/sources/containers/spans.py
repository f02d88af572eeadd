"""Finds where JSON values lie without decoding them, so that each keeps its exact bytes.

A value that is malformed inside is still found whole, by its quotes and brackets, and is reported alone
when it is parsed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from lattice.sources import limits
from lattice.sources.adapter import EACH
from lattice.sources.containers.text import Unreadable
from lattice.sources.values import Malformed, decode, decode_or_none
from objects_format.framing import Piece

_STRING_BODY = rb'"(?:[^"\\]++|\\.?)*+'
_STRING = re.compile(_STRING_BODY + rb'"', re.S)
_NEXT_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|' + _STRING_BODY + rb'"?)*+(?:([\[{])|([\]}])|\Z)', re.S)
_SCALAR = re.compile(rb'[^\s,:"\[\]{}]++(?!\Z)')
_GAP = re.compile(rb"[\s,:]*+")
_TRAILING = re.compile(r"trailing characters \(byte (\d+)\)")
_skip = msgspec.json.Decoder(msgspec.Raw).decode
_OPENERS = (b"{", b"[")
_CLOSERS = (b"}", b"]")


class Member(NamedTuple):
    """A value in an object or array. `end` is None if the text stops before the value does."""

    key: str
    start: int
    end: int | None


def skip_gap(data: bytes, position: int) -> int:
    """Returns the position after any white space, commas and colons."""
    gap = _GAP.match(data, position)
    return gap.end() if gap else position


def value_end(data: bytes, start: int) -> int | None:
    """Returns where the JSON value at `start` ends, or None if the text stops first."""
    if not data.startswith(_OPENERS, start):
        token = (_STRING if data.startswith(b'"', start) else _SCALAR).match(data, start)
        return token.end() if token else None
    return _end_if_valid(data, start) or _end_by_brackets(data, start)


def _end_if_valid(data: bytes, start: int) -> int | None:
    """Finds the end of a valid value with msgspec, which is far faster than a pattern.

    Its complaint about trailing characters says where the value ends, and that end is then checked.
    """
    try:
        return start + len(_skip(memoryview(data)[start:]))
    except (msgspec.DecodeError, RecursionError) as error:
        trailing = _TRAILING.search(str(error))
    if trailing is None:
        return None
    try:
        return start + len(_skip(memoryview(data)[start : start + int(trailing[1]) - 1]))
    except (msgspec.DecodeError, RecursionError):
        return None


def _end_by_brackets(data: bytes, start: int) -> int | None:
    """Finds the end of a malformed value by counting the brackets outside strings."""
    depth = 0
    for bracket in _NEXT_BRACKET.finditer(data, start):
        if bracket.lastindex is None:
            break
        depth += 1 if bracket.lastindex == 1 else -1
        if not depth:
            return bracket.end()
    return None


def members(data: bytes, start: int) -> Iterator[Member]:
    """Yields the members of the object or array at `start`. An array's keys are its indexes."""
    if not data.startswith(_OPENERS, start):
        return
    is_object = data.startswith(b"{", start)
    position = skip_gap(data, start + 1)
    index = 0
    while position < len(data) and not data.startswith(_CLOSERS, position):
        key = str(index)
        if is_object:
            if (key_end := value_end(data, position)) is None:
                return
            name = decode_or_none(data[position:key_end])
            key = name if isinstance(name, str) else ""
            position = skip_gap(data, key_end)
        end = value_end(data, position)
        yield Member(key, position, end)
        if end is None:
            return
        position = skip_gap(data, end)
        index += 1


def salvage(data: bytes, depth: int = 3) -> Any:
    """Decodes the value in `data`, with None in place of the members that are malformed."""
    try:
        return decode(data)
    except Malformed:
        start = skip_gap(data, 0)
        if not depth or not data.startswith(_OPENERS, start):
            return None
        found = {m.key: salvage(data[m.start : m.end], depth - 1) for m in members(data, start)}
        return found if data.startswith(b"{", start) else list(found.values())


def select(data: bytes, start: int, paths: Sequence[Sequence[str]], pointer: str = "") -> Iterator[Member]:
    """Yields the whole values at these paths, in the order of the text, each keyed by its JSON Pointer."""
    for key, begin, end in members(data, start):
        remaining_paths = [path[1:] for path in paths if path[0] == EACH or path[0].lower() == key.lower()]
        if not remaining_paths:
            continue
        here = f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}"
        if all(remaining_paths):
            yield from select(data, begin, remaining_paths, here)
        elif end is not None and not data.startswith(b"null", begin):
            yield Member(here, begin, end)


def cut(data: bytes, records: Iterable[Member]) -> Iterator[Piece]:
    """Cuts `data` into the given records and the framing around them. A record past the limit is left out."""
    done = 0
    for pointer, start, end in records:
        if start > done:
            yield Piece(data[done:start], framing=True)
        done = end or len(data)
        if done - start <= limits.RECORD_BYTES:
            yield Piece(data[start:done], pointer)
        else:
            yield Piece(b"null", pointer, framing=True)
    if done < len(data):
        yield Piece(data[done:], framing=True)


def stream_elements(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Yields the elements of a JSON array, holding little more than one of them at a time."""
    data = b""
    position = 0
    inside = False
    while True:
        position = skip_gap(data, position)
        if data.startswith(_CLOSERS if inside else _OPENERS, position):
            inside = not inside
            position += 1
        elif not inside and position < len(data):
            raise Unreadable("there is more text after the end of the JSON document")
        elif (end := value_end(data, position)) is not None:
            yield data[position:end]
            position = end
        elif more := _more(blocks, len(data) - position):
            data = b"".join([data[position:], *more])
            position = 0
        elif inside:
            raise Unreadable("the JSON document is cut off")
        else:
            return


def _more(blocks: Iterator[bytes], held: int) -> list[bytes]:
    """Reads at least as many bytes again as are held, so that a long element is scanned only a few times."""
    if held > limits.DOCUMENT_BYTES:
        raise Unreadable(limits.too_large("a conversation in the document", limits.DOCUMENT_BYTES))
    more = []
    wanted = min(held, limits.DOCUMENT_BYTES - held)
    for block in blocks:
        more.append(block)
        wanted -= len(block)
        if wanted < 0:
            break
    return more
