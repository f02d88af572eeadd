"""Reads JSON documents that hold one conversation or many."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec.structs import replace

from lattice.sources import limits
from lattice.sources.adapter import EACH, Layout
from lattice.sources.containers import spans
from lattice.sources.containers.text import SourceText
from lattice.sources.model import Found, Log, ReadProblem, Skipped
from lattice.sources.naming import Identity, identity_from_first_message, new_log, records_of
from lattice.sources.reading.detection import NO_CONVERSATION, agent_of_record, find_layout
from lattice.sources.reading.keyed import conversation_paths
from lattice.sources.values import Malformed, array, decode, fields
from objects_format.framing import Piece

_MENTIONS_MESSAGES = re.compile(rb'(?i)"(?:role|speaker|messages|chat_messages|mapping|bubbles)"\s*:')
# Of two versions with the same records, the longer stays. This byte beside a version that has hints makes
# it replace the one that release 1.0.0 stored without them, by a rule which that release follows too.
_HINTED = Piece(b"\n", framing=True)


def read_document(text: SourceText, name: str, forced: str | None) -> Iterator[Found]:
    """Yields the conversations in a JSON document. An array of conversations is streamed, one at a time."""
    listed = _what_is_listed(text) if text.start.lstrip().startswith(b"[") else "messages"
    if listed == "conversations":
        for index, element in enumerate(spans.stream_elements(text.blocks())):
            yield from read_one_of_many(element, forced, pointer=f"/{index}")
    elif listed == "messages":
        yield from _read_whole(text.whole(), name, forced)
    else:
        yield listed


def _past_limit() -> Skipped:
    return Skipped(limits.beyond_opening("holds no conversation that lattice knows", "entries"))


def _what_is_listed(text: SourceText) -> Literal["conversations", "messages"] | Skipped:
    """Tells what an array holds from its first elements, so that a large file need not be held whole."""
    size = 0
    for count, element in enumerate(spans.stream_elements(text.peek())):
        if count == limits.OPENING_RECORDS or size > limits.OPENING_BYTES:
            return _past_limit()
        value = spans.salvage(element)
        if find_layout(value):
            return "conversations"
        if agent_of_record(fields(value)):
            return "messages"
        size += len(element)
    return NO_CONVERSATION


def _read_whole(data: bytes, name: str, forced: str | None) -> Iterator[Found]:
    """Reads a document held in memory: one conversation, several under keys, or objects in a row."""
    start = spans.skip_gap(data, 0)
    document, fault = _decoded(data)
    if fault and len(values := list(_concatenated(data, start))) > 1:
        yield from _read_concatenated(data, values, name, forced)
    elif (found := find_layout(document, name, forced)) and not _is_one_of_several(found[1], document):
        yield from _with_fault(_conversation(data, *found, name), fault)
    elif paths := list(conversation_paths(document)):
        items = _read_under_keys(data, paths, forced)
        yield from _with_first_id(items, _conversation(data, *found, name)) if found else items
        if fault and spans.value_end(data, start) is None:
            yield ReadProblem(fault)
    elif fault and (spans.value_end(data, start) is None or _MENTIONS_MESSAGES.search(data)):
        yield ReadProblem(fault)
    elif any(len(array(value)) > limits.OPENING_RECORDS for value in fields(document).values()):
        yield _past_limit()
    else:
        yield NO_CONVERSATION


def _decoded(data: bytes) -> tuple[Any, str | None]:
    """Returns as much of the document as can be decoded, and what is wrong with the rest."""
    try:
        return decode(data), None
    except Malformed as error:
        is_cut_off = spans.value_end(data, spans.skip_gap(data, 0)) is None
        fault = "the JSON document is cut off" if is_cut_off else str(error)
        return spans.salvage(data), fault


def _with_fault(found: Iterable[Found], fault: str | None) -> Iterator[Found]:
    """Adds the document's fault, unless it lies in a message, which is reported when that is parsed."""
    for item in found:
        yield item
        if fault and isinstance(item, Log):
            framing = b"".join(piece.data if piece.framing else b"0" for piece in item.pieces)
            if _decoded(framing)[1]:
                yield ReadProblem(fault)


def _concatenated(data: bytes, start: int) -> Iterator[spans.Member]:
    """Finds objects that follow each other, as `jq` prints the lines of a log."""
    index = 0
    while data.startswith(b"{", start) and (end := spans.value_end(data, start)):
        yield spans.Member(f"/{index}", start, end)
        start = spans.skip_gap(data, end)
        index += 1


def _read_concatenated(
    data: bytes, values: list[spans.Member], name: str, forced: str | None
) -> Iterator[Found]:
    """Reads objects in a row, as a conversation each or else as the messages of one."""
    first_values = [spans.salvage(data[start:end]) for _, start, end in values[: limits.OPENING_RECORDS]]
    if find_layout(first_values[0]):
        for pointer, start, end in values:
            yield from read_one_of_many(data[start:end], forced, pointer=pointer)
    elif found := find_layout(first_values, name, forced):
        yield from _logs(data, values, *found, name)
    else:
        yield _past_limit() if len(values) > limits.OPENING_RECORDS else NO_CONVERSATION
        return
    if spans.skip_gap(data, values[-1].end or 0) < len(data):
        yield ReadProblem("the text after the last whole JSON object cannot be read")


def _is_one_of_several(layout: Layout, document: Any) -> bool:
    """Says whether a layout leads into one member of a document whose other members are conversations too."""
    if len(layout.messages) < 3:
        return False
    paths = list(conversation_paths(document))
    return len(paths) > 1 and layout.messages[:1] in paths


def _read_under_keys(data: bytes, paths: list[tuple[str, ...]], forced: str | None) -> Iterator[Found]:
    """Reads the conversations at these paths. One that is not in an array is named by its key."""
    named = {path[-1] for path in paths}
    for pointer, begin, end in spans.select(data, spans.skip_gap(data, 0), paths):
        key = pointer.rpartition("/")[2]
        is_named = key.replace("~1", "/").replace("~0", "~") in named
        yield from read_one_of_many(data[begin:end], forced, pointer=pointer, key=key if is_named else None)


def _with_first_id(items: Iterable[Found], whole: Iterable[Found]) -> Iterator[Found]:
    """Gives its old identity to the one conversation that release 1.0.0 found in the `whole` document."""
    first = next((item for item in whole if isinstance(item, Log)), None)
    pointers = [record.pointer or "" for record in records_of(first.pieces)] if first else []
    for item in items:
        if first and pointers and isinstance(item, Log) and pointers[0].startswith(f"{item.pointer}/"):
            yield replace(item, agent=first.agent, identity=first.identity)
        else:
            yield item


def read_one_of_many(
    data: bytes, forced: str | None, *, pointer: str = "", line: int = 0, key: str | None = None
) -> Iterator[Found]:
    """Reads one conversation of a file or a database that holds many.

    `pointer` or `line` says where it lies. `key` is its name there, if it has one.
    """
    document, fault = _decoded(data)
    if fault and not pointer and len(glued := list(_concatenated(data, 0))) > 1:
        yield from (
            replace(item, line=line) if isinstance(item, Log | ReadProblem) else item
            for item in _read_concatenated(data, glued, "", forced)
        )
        return
    items: Iterable[Found] = []
    if found := find_layout(document, "", forced):
        items = _with_fault(_conversation(data, *found, key), fault)
    elif fault:
        items = [ReadProblem(fault)]
    elif isinstance(document, dict | list) and document:
        items = [ReadProblem("this entry holds no conversation", warning=True)]
    for item in items:
        if isinstance(item, Log):
            yield replace(item, pointer=pointer, line=line)
        elif isinstance(item, ReadProblem):
            reason = f"{pointer}: {item.reason}" if pointer else item.reason
            yield ReadProblem(reason, line=line or None, warning=item.warning)


def _conversation(data: bytes, agent: str, layout: Layout, name: str | None) -> Iterator[Found]:
    if layout.refusal:
        yield ReadProblem(layout.refusal)
        return
    extras = {f"/{key}" for key in layout.extras}
    paths = [layout.messages, *((key,) for key in layout.extras), *((key, EACH) for key in layout.more_lists)]
    messages = [
        member
        for member in spans.select(data, spans.skip_gap(data, 0), paths)
        if member.key.lower() not in extras or data.startswith(b"{", member.start)
    ]
    yield from _logs(data, messages, agent, layout, name)


def _logs(
    data: bytes, messages: list[spans.Member], agent: str, layout: Layout, name: str | None
) -> Iterator[Found]:
    """Yields the log made of these messages, then its warnings.

    `name` is None within a file of many conversations, where only their records tell them apart.
    """
    pieces = list(spans.cut(data, messages))
    if layout.hints:
        pieces = [replace(piece, hint=layout.hints.get(piece.pointer or "")) for piece in pieces]
    more = tuple(f"/{key.lower()}/" for key in layout.more_lists)
    naming = (piece for piece in pieces if not (piece.pointer or "").lower().startswith(more))
    identity = layout.metadata.identity or _made_identity(agent, name, naming)
    log = new_log(agent, layout.metadata, identity, pieces=pieces)
    yield replace(log, sidecars=[_HINTED]) if layout.hints else log
    if layout.metadata.warning:
        yield ReadProblem(layout.metadata.warning, warning=True)
    for piece in pieces:
        if piece.framing and piece.pointer:
            yield ReadProblem(limits.too_large(f"the message at {piece.pointer}", limits.RECORD_BYTES))


def _made_identity(agent: str, name: str | None, pieces: Iterable[Piece]) -> Identity:
    """Identifies a conversation that has no id by its first message, or else by all its records."""
    records = records_of(pieces)
    if name is not None and (identity := identity_from_first_message(agent, name, records)):
        return identity
    return (name or "", *(record.data for record in records))
