"""Finds the copies of erased text that lattice itself handed out: search replies, `show`, receipts.

The erased text is not kept, so a copy is known by the id that lattice printed beside it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from lattice.commit.erasure.json_bytes import Range, Unescaped, values
from objects_format.ids import OBSERVATION_PREFIX

_HEX = b"0123456789abcdef"
_SHORT_ID = 10
# With every hex digit as `x`, `find` locates ids far faster than a pattern. A dash marks part of a UUID.
_MASKED_AS = {**dict.fromkeys(_HEX, ord("x")), ord("-"): ord("-")}
_MASK = bytes(_MASKED_AS.get(byte, ord(" ")) for byte in range(256))

_ID_KEYS = {b"id", b"conversation", b"conversation_id", b"artifact"}
_TEXT_KEYS = {b"text", b"preview", b"title", b"content", b"arguments", b"entities", b"fact_key"}
_MATCHED_WORD_KEYS = {b"terms", b"forms", b"related", b"episodes"}
_DEEPEST_QUOTING = 6

_ID = rb"(?P<id>[0-9a-f]{10,64})"
_PLAIN_COPIES = [
    # A search result, a message of a transcript, or a row of `ls`: the id, its source, and indented text.
    rb"^ *" + _ID + rb"  (?P<copy>.*(?:\n(?![0-9a-f]{10}  )\S.*(?=\n    ))?(?:(?:\r?\n)+    .*)*)",
    # `show`, which prints nothing after the text.
    rb"^(?:record|artifact|conversation) (?P<id>[0-9a-f]{64})\r?\n(?P<copy>(?s:.+))",
    # `export --format markdown`, whose title comes before the id.
    rb"^# (?P<copy>.*\s+\S+ conversation `" + _ID + rb"`(?s:.*))",
    # A title in the report of a command.
    rb"^[ \w:]*conversation " + _ID + rb" (?P<copy>.+)",
    # A candidate in `search --debug`.
    rb"^ +" + _ID + rb" +-?\d+\.\d{3}  (?P<copy>.+)",
]
_ID_MEMBER = rb'"(?:id|conversation)": ?"' + _ID + rb'"(?P<copy>.*)'
_PRINTING_COMMAND = rb"lattice\b[^\n;|&]{0,200}?\b(?:show|export)\b(?P<arguments>[^\n;|&]{1,200})"


class Copies:
    """Finds the text that stands beside an erased id.

    `erased` are ids, or their first digits, of conversations, records, artifacts and observations.
    """

    def __init__(self, erased: Iterable[str]) -> None:
        self._ids = sorted({name.removeprefix(OBSERVATION_PREFIX)[:_SHORT_ID].encode() for name in erased})
        self._id_set = set(self._ids)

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
        matches = (found for shape in _PLAIN_COPIES for found in re.finditer(shape, data, re.MULTILINE))
        plain = [Range(*found.span("copy")) for found in matches if self._is_erased(found["id"])]
        return plain + self.in_json(data, depth) + list(self._in_cut_json(data))

    def in_json(self, data: bytes, depth: int = 0) -> list[Range]:
        """Returns the ranges of the copies in JSON. Each lies within one string, so the JSON stays valid.

        A string may itself hold a reply, so the search goes on inside it. `depth` counts those levels.
        """
        if not self.are_cited_in(data):
            return []
        strings = [value for value in values(data) if not value.is_number]
        citing_objects = {
            value.parents[-1]
            for value in strings
            if value.key in _ID_KEYS and self._is_whole_id(data[value.start : value.end])
        }
        ranges = []
        for value in strings:
            is_quotation = value.key in _TEXT_KEYS and not citing_objects.isdisjoint(value.parents)
            if is_quotation or (citing_objects and value.key in _MATCHED_WORD_KEYS):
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

    def _is_whole_id(self, text: bytes) -> bool:
        """Tells whether `text` is an erased id and nothing else."""
        name = text.removeprefix(OBSERVATION_PREFIX.encode())
        return len(name) >= _SHORT_ID and not name.strip(_HEX) and self._is_erased(name)

    def _is_erased(self, prefix: bytes) -> bool:
        """Tells whether an erased id starts with these digits."""
        prefix = prefix[:_SHORT_ID]
        at = bisect_left(self._ids, prefix)
        return at < len(self._ids) and self._ids[at].startswith(prefix)
