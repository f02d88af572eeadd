"""Fits text to the columns of a terminal, where some characters take two and some none."""

from collections.abc import Sequence
from unicodedata import combining, east_asian_width


def cells(text: str) -> int:
    """Returns the number of columns that `text` takes. Loading rich for this would slow `ls` by a tenth."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(character) in "WF" else not combining(character) for character in text)


def cut(text: str, width: int | None) -> str:
    """Shortens a line to `width` columns, marking the cut. None is no limit."""
    if width is None or cells(text) <= width:
        return text
    kept = text[: max(0, width - 1)]
    while cells(kept) > max(0, width - 1):
        kept = kept[:-1]
    return f"{kept}…"


def cut_start(text: str, width: int | None) -> str:
    """Shortens a line at its start, as suits a path."""
    return cut(text[::-1], width)[::-1]


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def column_widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cells, column)) for column in zip(*rows, strict=True)]


def abbreviated(count: int) -> str:
    """Returns a count in at most five characters, as in "950", "12.3k" or "4.1M"."""
    size = float(count)
    for unit in ("", "k", "M", "G"):
        if size < 999.5:
            return f"{size:.{1 if unit and size < 99.95 else 0}f}{unit}"
        size /= 1000
    return f"{size:.0f}T"
