"""`lattice ls`: lists sessions."""

from collections.abc import Iterator, Sequence
from typing import Unpack

import click

from lattice.api import Session, SessionFilters
from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.filters import filter_options, nothing_found
from lattice.cli.layout import cells, column_widths, cut, padded
from lattice.cli.output import inline, paint, short
from lattice.system import clock

_HEADINGS = ("ID", "WHEN", "AGENT", "BRANCH", "PROMPTS", "FILES")
_WIDE = 120
"""From this many columns on, there is room for the year and the time of day together."""


@click.command("ls")
@click.option("-n", "--limit", type=click.IntRange(0), metavar="N", help="Only the newest N.")
@filter_options
@common_options
def command(limit: int | None, as_json: bool, **filters: Unpack[SessionFilters]) -> None:
    """List sessions, newest first.

    "+2" after a title counts the session's subagents, which `show --stat` lists. With --json, each subagent
    has a row of its own.

    \b
    Example:
      lattice ls --since 2026-03-01 -n 20
    """
    store = open_store()
    if as_json:
        output.emit({"conversations": store.ls(limit=limit, **filters)})
    elif sessions := store.sessions(limit=limit, **filters):
        output.page(_table(sessions, output.width()))
    elif limit != 0:
        output.note(nothing_found(filters))


def _table(sessions: Sequence[Session], width: int | None) -> Iterator[str]:
    """Yields a line for each session. On a terminal they have headings, and fit its `width`."""
    this_year = f"{clock.to_local(clock.now()).year}-" if width and width < _WIDE else None
    rows = [_columns(session, this_year, width and width // 7) for session in sessions]
    widths = column_widths([_HEADINGS, *rows] if width else rows)
    room = width and max(10, width - sum(widths) - 2 * len(widths) + 1)
    if width:
        yield paint(f"{'  '.join(_aligned(_HEADINGS, widths))}  TITLE", dim=True)
    styles = [paint("{}", "yellow"), paint("{}", dim=True), "{}", paint("{}", "green"), "{}", "{}", "{}"]
    line = "  ".join(styles)
    for session, row in zip(sessions, rows, strict=True):
        yield line.format(*_aligned(row, widths), _title(session, room and room - 1)).rstrip()


def _columns(session: Session, this_year: str | None, branch_width: int | None) -> tuple[str, ...]:
    """Returns the values under `_HEADINGS`. With `this_year`, a time loses either its year or its hour."""
    info = session.conversation
    when = render.local_time(info.updated)
    if this_year:
        when = when.removeprefix(this_year) if when.startswith(this_year) else when.partition(" ")[0]
    branch = cut(inline(info.branch or "-"), branch_width)
    return short(info.id), when, inline(info.agent), branch, str(info.prompts), str(info.files)


def _aligned(row: Sequence[str], widths: Sequence[int]) -> list[str]:
    """Pads words on the right, and the two counts on the left."""
    return [*map(padded, row[:-2], widths), *map(str.rjust, row[-2:], widths[-2:])]


def _title(session: Session, room: int | None) -> str:
    """Formats the title and the number of subagents. "↳" marks a subagent whose parent is not stored."""
    info = session.conversation
    title = inline(info.title) or ("" if info.events else "(no messages)")
    if info.parent:
        title = f"↳ {title}"
    if not session.subagents:
        return cut(title, room)
    folded = f" +{len(session.subagents)}"
    return cut(title, room and room - cells(folded)) + paint(folded, "cyan")
