"""`lattice stats`: counts sessions, prompts and tokens."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import Unpack

import click

from lattice.api import GROUPINGS, SessionFilters, Stats, StatsTotals
from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.filters import filter_options, nothing_found
from lattice.cli.layout import abbreviated, column_widths, cut_start, padded
from lattice.cli.output import inline, paint

_TOKEN_HEADINGS = ("INPUT", "CACHED", "OUTPUT")
_LONGEST_BAR = 50
_SHORTEST_BAR = 10


@click.command("stats")
@click.option("--by", type=click.Choice(GROUPINGS), default="day", help="What to group by (day).")
@filter_options
@common_options
def command(by: str, as_json: bool, **filters: Unpack[SessionFilters]) -> None:
    """Count sessions, prompts and tokens.

    INPUT includes what was written to the model's cache, and CACHED is what was read from it. The bars show
    output tokens, or a tool's calls. A reply that several lines or logs repeat counts once.

    \b
    Example:
      lattice stats --by model --since 2026-03-01
    """
    stats = open_store().stats(by, **filters)
    if as_json:
        output.emit(stats)
    elif stats.rows:
        output.page(_table(stats, output.width()))
    else:
        output.note(nothing_found(filters))


def _table(stats: Stats, width: int | None) -> Iterator[str]:
    """Yields the headings, the rows and the totals. A terminal gets bars and short numbers."""
    by_tool = stats.by == "tool"
    keys = [stats.by.upper(), *(_label(row.key, stats.by) for row in stats.rows), "total"]
    numbers: list[tuple[str, ...]] = [("SESSIONS", "CALLS" if by_tool else "PROMPTS", *_TOKEN_HEADINGS)]
    numbers += [_numbers(row, by_tool, is_short=bool(width)) for row in (*stats.rows, stats.totals)]
    widths = column_widths(numbers)
    room = width and max(2 * _SHORTEST_BAR, width - sum(widths) - 2 * len(widths) - 2)
    keys = [cut_start(key, room and room - _SHORTEST_BAR) for key in keys]
    (key_width,) = column_widths([[key] for key in keys])
    heading, *lines, total = (
        "  ".join([padded(key, key_width), *map(str.rjust, values, widths)])
        for key, values in zip(keys, numbers, strict=True)
    )
    yield paint(heading, dim=True)
    bars = _bars(stats, min(room - key_width, _LONGEST_BAR) if room else 0)
    yield from (f"{line}  {paint(bar, 'cyan')}".rstrip() for line, bar in zip(lines, bars, strict=True))
    yield paint(total, bold=True)


def _label(key: str | None, by: str) -> str:
    if key is None:
        return "(no tool)" if by == "tool" else "(unknown)"
    return render.path(key) if by == "project" and Path(key) != Path.cwd() else inline(key)


def _numbers(row: StatsTotals, by_tool: bool, *, is_short: bool) -> tuple[str, ...]:
    counts = (row.sessions, row.tool_calls if by_tool else row.prompts)
    tokens = (row.input_tokens + row.cache_write_tokens, row.cache_read_tokens, row.output_tokens)
    return *map("{:,}".format, counts), *map(abbreviated if is_short else "{:,}".format, tokens)


def _bars(stats: Stats, longest: int) -> list[str]:
    """Returns a bar for each row, in eighths of a column. Where no log gives tokens, they show prompts."""
    measure = (
        "tool_calls" if stats.by == "tool" else "output_tokens" if stats.totals.output_tokens else "prompts"
    )
    values = [getattr(row, measure) for row in stats.rows]
    eighths = (ceil(8 * longest * value / (max(values) or 1)) for value in values)
    return ["█" * (length // 8) + " ▏▎▍▌▋▊▉"[length % 8].strip() for length in eighths]
