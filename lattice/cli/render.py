"""Things that several commands print, as lines."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.cli.output import inline, paint, safe, short
from lattice.system import clock
from lattice.text.formatting import plural

if TYPE_CHECKING:
    from lattice.citations import Citation
    from lattice.history.log import SnapshotInfo, SnapshotStat
    from lattice.ingest.report import ImportProblem
    from lattice.sources.messages import Message

ROLE_COLOURS = {"user": "green", "assistant": "blue", "tool": "magenta", "system": "bright_black"}


def when(time: str | None) -> str:
    """A time from a JSON field, to the minute and in the person's zone."""
    return clock.local(time) if time else "undated"


def day(time: str) -> str:
    """The person's date at a time from a JSON field."""
    return when(time).partition(" ")[0]


def path(name: str) -> str:
    """Relative to the working directory or the home folder, where that is shorter."""
    for base, label in ((Path.cwd(), ""), (Path.home(), "~/")):
        if Path(name).is_relative_to(base) and base.parent != base:
            return inline(label + str(Path(name).relative_to(base)))
    return inline(name)


def place(source: Citation) -> str:
    where = path(source.path) if source.path else "standard input"
    line = f":{source.line}" if source.line else ""
    return where + line + (f"#{inline(source.pointer)}" if source.pointer else "")


def import_problem(problem: ImportProblem) -> str:
    return f"{path(problem.path)}{f':{problem.line}' if problem.line else ''}: {safe(problem.reason)}"


def indented(text: str, prefix: str = "    ") -> Iterator[str]:
    return (prefix + line if line else "" for line in text.strip("\n").split("\n"))


def message(said: Message, *, dim: bool = False) -> Iterator[str]:
    line = f"line {said.line}" if said.line else ""
    heading = paint(inline(said.speaker), ROLE_COLOURS[said.role], bold=True)
    about = paint(f"{when(said.time)}  {line}".rstrip(), dim=True)
    yield f"{paint(short(said.id), 'yellow')}  {heading}  {about}"
    yield from (paint(row, dim=dim) if dim else row for row in indented(safe(said.text)))
    yield ""


def snapshot(info: SnapshotInfo) -> Iterator[str]:
    yield paint(f"snapshot {info.id}", "yellow") + tags(info)
    yield f"Host:  {safe(info.host)}"
    yield f"Date:  {clock.to_local(clock.parse(info.time)):%Y-%m-%d %H:%M:%S %z}"
    yield ""
    yield from indented(safe(info.message))
    if info.stat:
        yield from ("", f" {stat(info.stat)}")
    yield ""


def tags(info: SnapshotInfo) -> str:
    return paint(f" ({safe(', '.join(info.tags))})", "green", bold=True) if info.tags else ""


def stat(counts: SnapshotStat) -> str:
    parts = (
        (counts.conversations_added, "conversation", "added"),
        (counts.conversations_changed, "conversation", "changed"),
        (counts.conversations_removed, "conversation", "removed"),
        (counts.artifacts_added, "artifact", "added"),
        (counts.artifacts_removed, "artifact", "removed"),
    )
    return (
        ", ".join(f"{plural(count, noun)} {verb}" for count, noun, verb in parts if count)
        or "no conversation or artifact changed"
    )
