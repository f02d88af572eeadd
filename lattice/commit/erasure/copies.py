"""Finds the copies of erased text that lattice itself handed out: search replies, `show`, `why`, receipts.

The erased text is not kept, so a copy is known by the id that lattice printed beside it.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator

from lattice.commit.erasure.json_bytes import JsonValue, Range, Unescaped, values
from objects_format.ids import OBSERVATION_PREFIX

_HEX = b"0123456789abcdef"
_SHORT_ID = 10
# With every hex digit as `x`, `find` locates ids far faster than a pattern. A dash marks part of a UUID.
_MASKED_AS = {**dict.fromkeys(_HEX, ord("x")), ord("-"): ord("-")}
_MASK = bytes(_MASKED_AS.get(byte, ord(" ")) for byte in range(256))

_ID_KEYS = {b"id", b"conversation", b"conversation_id", b"artifact", b"record"}
_LABEL_KEYS = {b"title", b"subagent_titles", b"prompt"}
_PLACE_KEYS = {
    b"sources",
    b"path",
    b"pointer",
    b"cwd",
    b"branch",
    b"files",
    b"log",
    b"restored",
    b"missing_folder",
}
_QUOTING_KEYS = {b"text", b"preview", b"content", b"arguments", b"entities", b"fact_key"}
_TEXT_KEYS = _QUOTING_KEYS | _LABEL_KEYS | _PLACE_KEYS
_MATCHED_WORD_KEYS = {b"terms", b"forms", b"related", b"episodes"}
_DEEPEST_QUOTING = 6

_ID = rb"(?P<id>[0-9a-f]{10,64})"
_INDENTED = rb"(?:(?:\r?\n)+    .*)*"
# A conversation's title or prompt stands beside the conversation's id, and not that of its own record.
_PLAIN_LABELS = [
    # A row of `ls`.
    rb"^" + _ID + rb"  (?P<copy>.*)",
    # A row of `blame`, up to the line of code.
    rb"^" + _ID + rb" (?:[\d-]{10}|undated   ) (?P<copy>.*?)(?= +\d+ \xe2\x94\x82|\r?$)",
    # A heading of `why`, with the title and the files below it.
    rb"^### .*, conversation " + _ID + rb"(?:\r?\n)+    (?P<copy>.*" + _INDENTED + rb")",
]
_PLAIN_COPIES = [
    *_PLAIN_LABELS,
    # A search result, or a message of a transcript: the id, its source, and indented text.
    rb"^ *" + _ID + rb"  (?P<copy>.*(?:\n(?![0-9a-f]{10}  )\S.*(?=\n    ))?" + _INDENTED + rb")",
    # `show`, which prints nothing after the text.
    rb"^(?:record|artifact|conversation) (?P<id>[0-9a-f]{64})\r?\n(?P<copy>(?s:.+))",
    # `export --format markdown`, whose title comes before the id.
    rb"^# (?P<copy>.*\s+\S+ conversation `" + _ID + rb"`(?s:.*))",
    # A title in the report of a command.
    rb"^[ \w:]*conversation " + _ID + rb" (?P<copy>.+)",
    # A candidate in `search --debug`.
    rb"^ +" + _ID + rb" +-?\d+\.\d{3}  (?P<copy>.+)",
    # A message that `why` quotes.
    rb"^(?:Earlier prompt|Prompt|Reply) " + _ID + rb", .*(?:\r?\n)+    (?P<copy>.*" + _INDENTED + rb")",
    # A quote, a file or a commit, and the opening facts of a brief from `handoff`. A later brief may quote it
    # in turn, so a match only looks ahead at a quote, and leaves it to be searched too.
    rb"^(?P<by>(?:> )*)\[" + _ID + rb"\] [a-z ]+:\r?\n(?=(?P=by)> (?P<copy>.*(?:\r?\n(?P=by)> .*)*))",
    rb"^(?:> )*- \[" + _ID + rb"\] (?P<copy>.+)",
    rb"# Handoff from session " + _ID + rb"\r?\n(?:> )*Agent: (?P<copy>.+)",
]
_ID_MEMBER = rb'"(?:id|conversation|record)": ?"' + _ID + rb'"(?P<copy>.*)'
_PRINTING_COMMAND = rb"lattice\b[^\n;|&]{0,200}?\b(?:show|export)\b(?P<arguments>[^\n;|&]{1,200})"


class Copies:
    """Finds the text that stands beside an erased id.

    `erased` are ids, or their first digits, of conversations, records, artifacts and observations.
    `partly_erased` are the conversations with a blanked record, which their titles and prompts may quote.
    """

    def __init__(self, erased: Iterable[str], partly_erased: Iterable[str] = ()) -> None:
        self._ids = sorted({name.removeprefix(OBSERVATION_PREFIX)[:_SHORT_ID].encode() for name in erased})
        self._partly_erased = {name[:_SHORT_ID].encode() for name in partly_erased}
        self._id_set = self._partly_erased.union(self._ids)

    def __bool__(self) -> bool:
        return bool(self._ids)

    def are_cited_in(self, data: bytes) -> bool:
        """Tells quickly whether an erased id stands anywhere in `data`."""
        if not self._ids:
            return False
        masked = b" " + bytes(data).translate(_MASK)
        sought = b" " + b"x" * _SHORT_ID
        at = masked.find(sought)
        while at >= 0 and data[at : at + _SHORT_ID] not in self._id_set:
            at = masked.find(sought, at + _SHORT_ID)
        return at >= 0

    def are_printed_by(self, command: bytes) -> bool:
        """Tells whether a shell command shows something erased. With `--raw` or `--grep` it prints no id."""
        if not self._ids or b"lattice" not in command:
            return False
        arguments = b" ".join(found["arguments"] for found in re.finditer(_PRINTING_COMMAND, command))
        return any(map(self._is_erased, re.findall(rb"(?<![0-9a-zA-Z/-])[0-9a-f]{7,64}\b", arguments)))

    def in_text(self, data: bytes, depth: int = 0) -> list[Range]:
        """Returns the ranges of the copies in an output or a message, which may mix JSON with plain lines."""
        if depth > _DEEPEST_QUOTING or not self.are_cited_in(data):
            return []
        plain = _in_shapes(data, _PLAIN_COPIES, self._is_erased)
        plain += _in_shapes(data, _PLAIN_LABELS, self._is_partly_erased)
        return plain + self.in_json(data, depth) + list(self._in_cut_json(data))

    def in_json(self, data: bytes, depth: int = 0) -> list[Range]:
        """Returns the ranges of the copies in JSON. Each lies within one string, so the JSON stays valid.

        A string may itself hold a reply, so the search goes on inside it. `depth` counts those levels.
        """
        if not self.are_cited_in(data):
            return []
        strings = [value for value in values(data) if not value.is_number]
        citing_objects = _objects_citing(data, strings, self._is_erased)
        labelled_objects = _objects_citing(data, strings, self._is_partly_erased)
        ranges = []
        for value in strings:
            is_quotation = value.key in _TEXT_KEYS and not citing_objects.isdisjoint(value.parents)
            is_label = value.key in _LABEL_KEYS and not labelled_objects.isdisjoint(value.parents)
            if is_quotation or is_label or (citing_objects and value.key in _MATCHED_WORD_KEYS):
                ranges.append(value.range)
            elif self.are_cited_in(data[value.start : value.end]):
                inner = Unescaped(data, value)
                ranges += map(inner.outside, self.in_text(inner.data, depth + 1))
        return ranges

    def _in_cut_json(self, data: bytes) -> Iterator[Range]:
        """Yields the rest of the line after an erased id, in JSON whose middle an agent has cut out.

        The quotes no longer pair there, so the end of the copy cannot be told.
        """
        starts = {value.start for value in values(data)}
        position = 0
        pattern = re.compile(_ID_MEMBER)
        while found := pattern.search(data, position):
            position = found.end("id")
            if found.start("id") not in starts and self._is_erased(found["id"]):
                yield Range(*found.span("copy"))

    def _is_partly_erased(self, name: bytes) -> bool:
        return name[:_SHORT_ID] in self._partly_erased

    def _is_erased(self, prefix: bytes) -> bool:
        """Tells whether an erased id starts with these digits."""
        prefix = prefix[:_SHORT_ID]
        at = bisect_left(self._ids, prefix)
        return at < len(self._ids) and self._ids[at].startswith(prefix)


def _in_shapes(data: bytes, shapes: list[bytes], is_sought: Callable[[bytes], bool]) -> list[Range]:
    """Returns the ranges of the copies that have one of these shapes, and an id that is sought."""
    matches = (found for shape in shapes for found in re.finditer(shape, data, re.MULTILINE))
    return [Range(*found.span("copy")) for found in matches if is_sought(found["id"])]


def _objects_citing(data: bytes, strings: list[JsonValue], is_sought: Callable[[bytes], bool]) -> set[int]:
    """Returns where the objects start that have a member whose whole value is an id that is sought."""
    starts = set()
    for value in strings:
        if value.key in _ID_KEYS:
            name = data[value.start : value.end].removeprefix(OBSERVATION_PREFIX.encode())
            if len(name) >= _SHORT_ID and not name.strip(_HEX) and is_sought(name):
                starts.add(value.parents[-1])
    return starts
