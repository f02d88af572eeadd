"""Cleaning data that is too large to hold in memory, through a sliding window."""

from collections.abc import Callable, Iterable, Iterator

from lattice.redaction.markers import Edit, edited

Cleaned = tuple[bytes, int]
"""Cleaned bytes, and the number of replacements in them."""

MARGIN = 1 << 17
"""More than any rule looks to either side of a secret."""

_STEP = 1 << 21


def edit_stream(
    pieces: Iterable[Cleaned], find_edits: Callable[[bytes], list[Edit]], margin: int = MARGIN
) -> Iterator[Cleaned]:
    """Apply `find_edits` to a stream, and add the number of its edits to the counts that the pieces carry."""
    window = _Window(find_edits, margin)
    for data, count in pieces:
        window.count += count
        for start in range(0, len(data), _STEP):
            window.data += data[start : start + _STEP]
            if len(window.data) >= _STEP + 4 * margin:
                yield window.advance()
    yield window.finish()


class _Window:
    """Bytes not yet given out, behind a margin of those that were, which the rules need as context."""

    def __init__(self, find_edits: Callable[[bytes], list[Edit]], margin: int) -> None:
        self.data = bytearray()
        self.count = 0
        self._given = 0
        self._find_edits = find_edits
        self._margin = margin

    def advance(self) -> Cleaned:
        """Give out all but the last margin, where a secret may be incomplete."""
        # Whole lines, where there are any, let a window of JSON lines be recognised as JSON.
        end = self.data.rfind(b"\n", -self._margin) + 1 or len(self.data)
        edits = self._edits_up_to(end)
        cut = end - self._margin
        for start, stop, _ in edits:
            if start < cut < stop:
                cut = start
                # The middle of a huge secret would be replaced anyway, so it need not be kept.
                del self.data[start + self._margin : end - self._margin]
                break
        cleaned = self._give(cut, edits)
        self._drop_old_context()
        return cleaned

    def finish(self) -> Cleaned:
        return self._give(len(self.data), self._edits_up_to(len(self.data)))

    def _edits_up_to(self, end: int) -> list[Edit]:
        edits = self._find_edits(bytes(self.data[:end]))
        return [(max(start, self._given), stop, text) for start, stop, text in edits if stop > self._given]

    def _give(self, cut: int, edits: list[Edit]) -> Cleaned:
        given = self._given
        due = [(start - given, stop - given, text) for start, stop, text in edits if stop <= cut]
        cleaned = edited(bytes(self.data[given:cut]), due), self.count + len(due)
        self._given, self.count = cut, 0
        return cleaned

    def _drop_old_context(self) -> None:
        latest = max(0, self._given - self._margin)
        line_start = self.data.rfind(b"\n", max(0, latest - self._margin), latest) + 1
        dropped = line_start or latest
        del self.data[:dropped]
        self._given -= dropped
