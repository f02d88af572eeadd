"""Lays counts by day out as the columns of a chart."""

from collections.abc import Sequence
from datetime import date
from math import ceil

from msgspec import Struct

from lattice.api import StatsRow

_FEWEST_COLUMNS = 45
_MOST_COLUMNS = 150


class Column(Struct, frozen=True):
    """The `count` from the day `first` to the day `last`. `height` is its share of the tallest column's."""

    first: date
    last: date
    count: int
    height: float


def columns(rows: Sequence[StatsRow], measure: str) -> list[Column]:
    """Returns a column for each day up to the last, quiet days too. Over a long time, days share a column."""
    counts = {date.fromisoformat(row.key).toordinal(): getattr(row, measure) for row in rows if row.key}
    if not counts:
        return []
    end = max(counts)
    days = max(end - min(counts) + 1, min(_FEWEST_COLUMNS, end))
    width = ceil(days / _MOST_COLUMNS)
    sums = [0] * ceil(days / width)
    for day, count in counts.items():
        sums[(end - day) // width] += count
    tallest = max(sums) or 1
    lasts = range(end, 0, -width)
    return [
        Column(date.fromordinal(max(1, last - width + 1)), date.fromordinal(last), count, count / tallest)
        for last, count in zip(lasts, sums, strict=False)
    ][::-1]
