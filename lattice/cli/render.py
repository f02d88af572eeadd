"""Formats what several commands print: times, paths, messages, snapshots and counts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.cli.output import inline, paint, safe, short
from lattice.system import clock
from lattice.text.formatting import plural

if TYPE_CHECKING:
    from lattice.api import ImportProblem, Message, SnapshotInfo, SnapshotStat
    from lattice.citations import Citation

ROLE_COLOURS = {"user": "green", "assistant": "blue", "tool": "magenta", "system": "bright_black"}
REDACTION_NOTE = "This text was redacted: each [REDACTED:…] marker stands where a secret was."


def local_time(time: str | None) -> str:
    """Formats an ISO 8601 time to the minute, in the user's time zone."""
    return clock.local(time) if time else "undated"


def local_date(time: str) -> str:
    """Returns the date of an ISO 8601 time, in the user's time zone."""
    return local_time(time).partition(" ")[0]


def identifier(full_id: str) -> str:
    """Abbreviates an id and colours it, as git does a commit's."""
    return paint(short(full_id), "yellow")


def labelled(label: str, text: str) -> str:
    """Formats a row of a two-column table, with the label in bold."""
    return f"{paint(label.ljust(10), bold=True)} {text}"


def path(name: str) -> str:
    """Shortens a path that lies under the working directory or the home folder."""
    for base, prefix in ((Path.cwd(), ""), (Path.home(), "~/")):
        is_root = base.parent == base
        if Path(name).is_relative_to(base) and not is_root:
            return inline(prefix + Path(name).relative_to(base).as_posix())
    return inline(name)


def citation(source: Citation) -> str:
    """Formats where a record came from, as PATH:LINE or PATH#POINTER."""
    text = path(source.path) if source.path else "standard input"
    if source.line:
        text += f":{source.line}"
    if source.pointer:
        text += f"#{inline(source.pointer)}"
    return text


def import_problem(problem: ImportProblem) -> str:
    """Formats an import's error or warning, as PATH:LINE: REASON."""
    line = f":{problem.line}" if problem.line else ""
    return f"{path(problem.path)}{line}: {safe(problem.reason)}"


def message_heading(message: Message) -> str:
    """Formats a message's id, speaker, time and line."""
    speaker = paint(inline(message.speaker), ROLE_COLOURS[message.role], bold=True)
    details = local_time(message.time)
    if message.line:
        details += f"  line {message.line}"
    mark = f"  {paint('abandoned', 'red')}" if message.abandoned else ""
    return f"{identifier(message.id)}  {speaker}  {paint(details, dim=True)}{mark}"


def message(message: Message, *, dim: bool = False) -> Iterator[str]:
    """Yields a message's heading, its indented text and a blank line."""
    yield message_heading(message)
    for line in _indented(safe(message.text)):
        yield paint(line, dim=True) if dim else line
    yield ""


def snapshot(info: SnapshotInfo) -> Iterator[str]:
    """Yields the lines for a snapshot, laid out as `git log` lays out a commit."""
    yield paint(f"snapshot {info.id}", "yellow") + tags(info)
    yield f"Host:  {safe(info.host)}"
    yield f"Date:  {clock.to_local(clock.parse(info.time)):%Y-%m-%d %H:%M:%S %z}"
    yield ""
    yield from _indented(safe(info.message))
    if info.stat:
        yield ""
        yield f" {stat(info.stat)}"
    yield ""


def tags(info: SnapshotInfo) -> str:
    """Formats a snapshot's tags to follow its id. Empty if it has none."""
    if not info.tags:
        return ""
    return paint(f" ({safe(', '.join(info.tags))})", "green", bold=True)


def stat(changes: SnapshotStat) -> str:
    """Says how many conversations and artifacts were added, changed and removed."""
    phrases = [
        *counted(
            "conversation",
            added=changes.conversations_added,
            changed=changes.conversations_changed,
            removed=changes.conversations_removed,
        ),
        *counted("artifact", added=changes.artifacts_added, removed=changes.artifacts_removed),
    ]
    return ", ".join(phrases) or "no conversation or artifact changed"


def counted(noun: str, **count_by_verb: int) -> list[str]:
    """Returns phrases such as "2 artifacts added", leaving out the counts that are zero."""
    return [f"{plural(count, noun)} {verb}" for verb, count in count_by_verb.items() if count]


def amounts(count_by_noun: Mapping[str, int]) -> list[str]:
    """Returns phrases such as "2 artifacts", leaving out the counts that are zero."""
    return [plural(count, noun) for noun, count in count_by_noun.items() if count]


def _indented(text: str) -> Iterator[str]:
    for line in text.strip("\n").split("\n"):
        yield f"    {line}" if line else ""
