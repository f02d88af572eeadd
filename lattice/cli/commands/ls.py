"""`lattice ls`: lists sessions."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from typing import Unpack

import click

from lattice.api import Session, SessionFilters, Sessions
from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.filters import filter_options, nothing_found
from lattice.cli.layout import cells, cut, padded
from lattice.cli.output import inline, paint, short
from lattice.system import clock
from lattice.text.formatting import plural

_WIDE = 110
"""On a terminal with fewer columns, everything is shortened to leave room for the title."""


@click.command("ls")
@click.option("-n", "--limit", type=click.IntRange(0), metavar="N", help="Only the newest N.")
@click.option("--subagents", is_flag=True, help="Give each subagent a line of its own, as --json does.")
@filter_options
@common_options
def command(limit: int | None, subagents: bool, as_json: bool, **filters: Unpack[SessionFilters]) -> None:
    """List sessions, newest first.

    "5p" counts a session's prompts, "3f" the files that it edited, and "+2" after its title its subagents.

    \b
    Example:
      lattice ls --since 2026-03-01 -n 20
    """
    store = open_store()
    if as_json:
        output.emit({"conversations": store.ls(limit=limit, **filters)})
        return
    if subagents:
        listed = Sessions(
            [Session(info, []) for info in store.ls(limit=limit, **filters)], orphans=0, folders=[]
        )
    else:
        listed = store.sessions(limit=limit, **filters)
    if listed.sessions:
        output.page(_lines(listed.sessions, output.width()))
    elif limit != 0:
        output.note(nothing_found(filters))
    if listed.orphans and limit is None:
        output.note(
            f"Not listed: {plural(listed.orphans, 'subagent')} with no stored parent. See --subagents."
        )


def _lines(sessions: Sequence[Session], width: int | None) -> Iterator[str]:
    """Yields a line for each session, within a terminal's `width`."""
    infos = [session.conversation for session in sessions]
    is_narrow = width is not None and width < _WIDE
    agents = _column({info.agent for info in infos}, 8 if is_narrow else None)
    branches = _column({info.branch or "" for info in infos}, width and width // 7 + is_narrow)
    prompts = len(str(max(info.prompts for info in infos)))
    files = len(str(max(info.files for info in infos)))
    when = partial(_short_time, today=clock.to_local(clock.now()).date()) if is_narrow else _full_time
    columns = (
        paint("{}", "yellow"),
        paint("{}", dim=True),
        "{}",
        paint("{}", "green"),
        f"{{:{prompts}}}p {{:{files}}}f",
    )
    line = (" " if is_narrow else "  ").join(columns) + "  "
    room = None
    for session, info in zip(sessions, infos, strict=True):
        start = line.format(
            short(info.id),
            when(info.updated),
            agents[info.agent],
            branches[info.branch or ""],
            info.prompts,
            info.files,
        )
        room = room or (width and max(10, width - cells(click.unstyle(start))))
        yield (start + _title(session, room)).rstrip()


def _column(values: Iterable[str], width: int | None) -> dict[str, str]:
    """Returns each value as it is printed: all equally wide, and at most `width`."""
    shown = {value: cut(inline(value or "-"), width) for value in values}
    widest = max(map(cells, shown.values()))
    return {value: padded(text, widest) for value, text in shown.items()}


def _full_time(time: str | None) -> str:
    return render.local_time(time).ljust(16)


def _short_time(time: str | None, today: date) -> str:
    """Formats a time as `ls -l` might: today's by the hour, this year's by the day, others by the month."""
    if time is None:
        return "undated"
    local = clock.to_local(clock.parse(time))
    pattern = "%H:%M" if local.date() == today else "%b %d" if local.year == today.year else "%Y-%m"
    return local.strftime(pattern).ljust(7)


def _title(session: Session, room: int | None) -> str:
    """Formats the title and the number of subagents. "↳" marks a subagent."""
    info = session.conversation
    title = inline(info.title) or ("" if info.events else "(no messages)")
    if info.is_subagent:
        title = f"↳ {title}"
    if not session.subagents:
        return cut(title, room)
    folded = f" +{len(session.subagents)}"
    return cut(title, room and room - len(folded)) + paint(folded, "cyan")
