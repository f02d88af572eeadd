"""`lattice diff`: shows what changed between two snapshots."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import paint, safe, short
from lattice.text.formatting import plural, size

if TYPE_CHECKING:
    from lattice.api import ArtifactChange, ConversationChange, Diff, Message

_COLOURS = {"added": "green", "changed": "cyan", "removed": "red"}
_TOOL_LINES = 10
_TOOL_CHARACTERS = 1000
_TITLE_CHARACTERS = 60


@click.command("diff")
@click.argument("old", metavar="[A]", required=False)
@click.argument("new", metavar="[B]", required=False)
@click.option("--stat", is_flag=True, help="One line for each change, without the messages.")
@common_options
def command(old: str | None, new: str | None, stat: bool, as_json: bool) -> None:
    """Show what changed between two snapshots, as readable messages.

    B is HEAD by default, and A the snapshot before it. Long tool calls and results are shortened,
    except under --json.

    \b
    Example:
      lattice diff --stat
    """
    changes = open_store().diff(old, new, stat=stat)
    if as_json:
        output.emit(changes)
    else:
        output.page(_lines(changes, stat))


def _lines(changes: Diff, stat: bool) -> Iterator[str]:
    """Yields each changed conversation, then each changed artifact, then the totals."""
    for conversation in changes.conversation_changes:
        yield _conversation_line(conversation)
        if not stat:
            yield from _details(conversation)
    yield from map(_artifact_line, changes.artifact_changes)
    if changes.conversation_changes or changes.artifact_changes:
        yield f" {_totals(changes)}"


def _label(change: str, noun: str, name: str) -> str:
    """Formats the start of a line, such as "added   conversation 3f9a1c07be"."""
    return f"{paint(change.ljust(7), _COLOURS[change], bold=True)} {noun} {render.identifier(name)}"


def _conversation_line(change: ConversationChange) -> str:
    counts = []
    if change.messages_added:
        counts.append(paint(f"+{plural(change.messages_added, 'message')}", "green"))
    if change.messages_removed:
        counts.append(paint(f"-{plural(change.messages_removed, 'message')}", "red"))
    summary = ", ".join(counts) or ("a new source" if change.sources_added else "no message changed")
    label = _label(change.change, "conversation", change.id)
    return f"{label}  {change.agent}  {_brief(change.title)}  ({summary})"


def _details(change: ConversationChange) -> Iterator[str]:
    """Yields a conversation's new sources and its changed messages."""
    for source in change.sources_added:
        origin = f"{safe(source.host)}:{safe(source.path)}" if source.path else "standard input"
        yield paint(f"from {origin}", dim=True)
    yield ""
    for message in change.messages:
        yield from render.message(_shortened(message))


def _shortened(message: Message) -> Message:
    """Cuts a long tool call or result, and appends the command that shows the rest."""
    start = "\n".join(message.text[:_TOOL_CHARACTERS].split("\n")[:_TOOL_LINES])
    is_whole = start in (message.text, message.text.rstrip("\n"))
    if is_whole or message.kind in ("message", "thinking"):
        return message
    rest = size(len(message.text[len(start) :].encode("utf-8", "replace")))
    return replace(message, text=f"{start}\n[{rest} more: lattice show {short(message.id)}]")


def _artifact_line(change: ArtifactChange) -> str:
    failed = " (failed)" if change.error else ""
    origin = _brief(f"{change.tool or 'tool'}{failed} {change.arguments or ''}")
    return f"{_label(change.change, 'artifact', change.id)}  {origin}  ({size(change.bytes)})"


def _brief(text: str) -> str:
    """Fits text on one short line."""
    line = " ".join(text.split())
    if len(line) > _TITLE_CHARACTERS:
        line = line[: _TITLE_CHARACTERS - 1] + "…"
    return safe(line)


def _totals(changes: Diff) -> str:
    from lattice.api import SnapshotStat

    counts = SnapshotStat(
        conversations_added=len(changes.conversations.added),
        conversations_changed=len(changes.conversations.changed),
        conversations_removed=len(changes.conversations.removed),
        artifacts_added=len(changes.artifacts.added),
        artifacts_removed=len(changes.artifacts.removed),
    )
    return render.stat(counts)
