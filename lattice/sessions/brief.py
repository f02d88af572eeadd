"""Lays out quotes in sections, and shortens them or leaves them out so that all fit a number of bytes."""

import re
from collections.abc import Iterable

from msgspec import Struct

_CUT = " […] "
_SHORTEST_EXCERPT = 40
_HEAD_SHARE = 0.65
"""How much of an excerpt comes from the start of a text. The rest is its end, where a question would be."""


class Quote(Struct, eq=False):
    """Stored text after a `label` that cites it. `shown` is what the brief has of both so far.

    A quote with `is_line` stands on its label's line, whole or not at all.
    """

    label: str
    text: str
    is_line: bool = False
    shown: str = ""

    def within(self, size: int | None) -> str:
        """Returns the quote as it is printed, with about `size` bytes of its text."""
        if self.is_line:
            return f"{self.label}{' '.join(self.text.split())}\n"
        lines = excerpt(self.text, size).splitlines()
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
        self.room = size - len(preamble.encode())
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
            before = len(quote.shown.encode())
            shown = _fitted(quote, size, self.room - reserved - overhead + before)
            if shown is None:
                return
            if (added := len(shown.encode()) - before) > 0:
                quote.shown = shown
                self.room -= added + overhead
                self._begun.add(section.heading)

    def render(self) -> str:
        return self._preamble + "".join(section.render() for section in self._sections)


def _fitted(quote: Quote, size: int | None, room: int) -> str | None:
    """Returns a quote with at most `size` bytes of its text, or with fewer if it would not fit `room`."""
    size = min(room if size is None else size, room, len(quote.text.encode()))
    while (excess := len((shown := quote.within(max(size, _SHORTEST_EXCERPT))).encode()) - room) > 0:
        if quote.is_line or size <= _SHORTEST_EXCERPT:
            return None
        size -= min(excess, size // 4)
    return shown


def excerpt(text: str, size: int | None) -> str:
    """Returns a text, or its start and its end in `size` bytes, cut between words where it has any."""
    data = text.strip().encode()
    if size is None or len(data) <= size:
        return text.strip()
    size -= len(_CUT.encode())
    head_size = int(size * _HEAD_SHARE)
    head = data[:head_size].decode(errors="ignore")
    tail = data[head_size - size :].decode(errors="ignore")
    return re.sub(r"\s+\S{0,20}\Z", "", head) + _CUT + re.sub(r"\A\S{0,20}\s+", "", tail)
