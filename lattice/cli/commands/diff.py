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
    from lattice.history.diff import ArtifactChange, ConversationChange, Diff
    from lattice.sources.messages import Message

_COLOURS = {"added": "green", "changed": "cyan", "removed": "red"}
_TOOL_LINES, _TOOL_CHARACTERS = 10, 1000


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
    for conversation in changes.conversation_changes:
        yield _conversation(conversation)
        if not stat:
            yield from _details(conversation)
    yield from map(_artifact, changes.artifact_changes)
    if changes.conversation_changes or changes.artifact_changes:
        yield f" {_totals(changes)}"


def _label(change: str, noun: str, name: str) -> str:
    return f"{paint(f'{change:7}', _COLOURS[change], bold=True)} {noun} {paint(short(name), 'yellow')}"


def _conversation(change: ConversationChange) -> str:
    counts = [
        paint(sign + plural(count, "message"), colour)
        for sign, count, colour in (
            ("+", change.messages_added, "green"),
            ("-", change.messages_removed, "red"),
        )
        if count
    ]
    summary = ", ".join(counts) or ("a new source" if change.sources_added else "no message changed")
    label = _label(change.change, "conversation", change.id)
    return f"{label}  {change.agent}  {_brief(change.title)}  ({summary})"


def _details(change: ConversationChange) -> Iterator[str]:
    for source in change.sources_added:
        yield paint(
            f"from {safe(source.host)}:{safe(source.path)}" if source.path else "from standard input",
            dim=True,
        )
    yield ""
    for message in change.messages:
        yield from render.message(_shortened(message))


def _shortened(message: Message) -> Message:
    start = "\n".join(message.text[:_TOOL_CHARACTERS].split("\n")[:_TOOL_LINES])
    if message.kind in ("message", "thinking") or start == message.text.rstrip("\n") or start == message.text:
        return message
    rest = size(len(message.text[len(start) :].encode("utf-8", "replace")))
    return replace(message, text=f"{start}\n[{rest} more: lattice show {short(message.id)}]")


def _artifact(change: ArtifactChange) -> str:
    origin = _brief(f"{change.tool or 'tool'}{' (failed)' * change.error} {change.arguments or ''}")
    return f"{_label(change.change, 'artifact', change.id)}  {origin}  ({size(change.bytes)})"


def _brief(text: str) -> str:
    line = " ".join(text.split())
    return safe(line if len(line) <= 60 else f"{line[:59]}…")


def _totals(changes: Diff) -> str:
    from lattice.history.log import SnapshotStat

    talks, results = changes.conversations, changes.artifacts
    lists = (talks.added, talks.changed, talks.removed, results.added, results.removed)
    return render.stat(SnapshotStat(*map(len, lists)))
