"""Lays out quotes in sections, and shortens them or leaves them out so that all fit a number of bytes."""

import re
from collections.abc import Iterable

from msgspec import Struct

_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_CUT = " […] "
_SHORTEST_EXCERPT = 80


class Quote(Struct, eq=False):
    """Stored text after a `label` that cites it. `shown` is what the brief has of both so far.

    A quote with `is_line` stands on its label's line, whole or not at all. An excerpt takes `head_share` of
    its bytes from the start of the text, and the rest from the end.
    """

    label: str
    text: str
    is_line: bool = False
    head_share: float = 0.65
    shown: str = ""

    def within(self, size: int) -> str:
        """Returns the quote as it is printed, with about `size` bytes of its text."""
        if self.is_line:
            return f"{self.label}{' '.join(self.text.split())}\n"
        lines = excerpt(self.text, size, self.head_share).splitlines()
        return f"{self.label}\n" + "".join(f"> {line.rstrip()}\n" for line in lines if line.strip())


class Section(Struct):
    """`counted` are the quotes of which the heading says how many are shown, if not all are."""

    heading: str
    quotes: list[Quote]
    counted: list[Quote] = []

    def render(self) -> str:
        body = "".join(quote.shown for quote in self.quotes)
        shown = sum(bool(quote.shown) for quote in self.counted)
        count = f" ({shown} of {len(self.counted)})" if shown < len(self.counted) else ""
        return f"\n## {self.heading}{count}\n{body}" if body else ""

    def overhead(self) -> int:
        """Returns the most bytes that the heading can take."""
        total = len(self.counted)
        return len(f"\n## {self.heading}\n") + (len(f" ({total} of {total})") if total else 0)


class Brief:
    """A preamble and sections, in which no quote is shown until `show` finds room for it."""

    def __init__(self, preamble: str, sections: list[Section], size: int) -> None:
        self.room = size - _size(preamble)
        self._preamble = preamble
        self._sections = sections
        self._section_of = {quote: section for section in sections for quote in section.quotes}
        self._begun: set[str] = set()

    def show(self, quotes: Iterable[Quote], size: int | None, share: float = 1) -> None:
        """Shows up to `size` bytes of each quote in turn, until they have taken `share` of the room left."""
        reserved = int(self.room * (1 - share))
        for quote in quotes:
            section = self._section_of[quote]
            overhead = 0 if section.heading in self._begun else section.overhead()
            before = _size(quote.shown)
            shown = _fitted(quote, size, self.room - reserved - overhead + before)
            if shown and (added := _size(shown) - before) > 0:
                quote.shown = shown
                self.room -= added + overhead
                self._begun.add(section.heading)

    def render(self) -> str:
        return self._preamble + "".join(section.render() for section in self._sections)


def _size(text: str) -> int:
    """Returns a text's bytes, with room for a terminal to get each control character spelled out."""
    return len(text.encode()) + 3 * len(re.findall(_CONTROLS, text))


def _fitted(quote: Quote, size: int | None, room: int) -> str | None:
    """Returns a quote with at most `size` bytes of its text, or with fewer if it would not fit `room`."""
    if room <= len(quote.label):
        return None
    size = min(room if size is None else size, room, len(quote.text.encode()))
    while (excess := _size(shown := quote.within(max(size, _SHORTEST_EXCERPT))) - room) > 0:
        if quote.is_line or size <= _SHORTEST_EXCERPT:
            return None
        size -= min(excess, size // 4)
    return shown


def excerpt(text: str, size: int, head_share: float) -> str:
    """Returns a text, or its start and its end in `size` bytes, cut between lines or words if it can be."""
    data = text.strip().encode()
    if len(data) <= size:
        return text.strip()
    size -= len(_CUT.encode())
    head_size = int(size * head_share)
    head = data[:head_size].decode(errors="ignore")
    tail = data[head_size - size :].decode(errors="ignore")
    head = re.sub(r"\n[^\n]{0,20}\Z|\s\S{0,30}\Z", "", head)
    return head.rstrip() + _CUT + re.sub(r"\A[^\n]{0,20}\n|\A\S{0,30}\s", "", tail).lstrip()
