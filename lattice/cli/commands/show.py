"""`lattice show`: prints a record, an artifact, a conversation or a snapshot."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress

import click

from lattice.api import Store, Transcript, Window
from lattice.cli import output, render
from lattice.cli.activity import activity_lines
from lattice.cli.context import common_options, exit_with, open_store
from lattice.cli.conversation import View, conversation_lines, dialogue_lines
from lattice.cli.output import paint, safe, short
from lattice.errors import InvalidArgument
from lattice.text.formatting import size

# A window on a conversation has its times in UTC, so that its byte offsets are the same everywhere.
_MESSAGE_HEADING = re.compile(r"^(?P<speaker>## .*) \((?P<time>[\d-]{10}T[\d:]{8}Z)\)$", re.MULTILINE)


@click.command("show")
@click.argument("name")
@click.option("--dialogue", is_flag=True, help="Only what the person and the agent said.")
@click.option("--stat", is_flag=True, help="The conversation's files, commits, subagents and tokens.")
@click.option("--full", is_flag=True, help="Unfold a conversation's tool calls, results and thinking.")
@click.option("--raw", is_flag=True, help="Print the stored bytes, and nothing else.")
@click.option("-C", "--context", default=0, metavar="N", help="Show N records before and after it.")
@click.option("--offset", default=0, metavar="N", help="Start at this byte, or with --grep at this match.")
@click.option("--limit", type=int, metavar="N", help="At most this many bytes, or with --grep lines.")
@click.option("--grep", metavar="TEXT", help="Only the lines with TEXT, in any letter case.")
@common_options
def command(
    name: str,
    dialogue: bool,
    stat: bool,
    full: bool,
    raw: bool,
    context: int,
    offset: int,
    limit: int | None,
    grep: str | None,
    as_json: bool,
) -> None:
    """Show a record, an artifact, a conversation or a snapshot.

    NAME is 7 or more digits of an id, the agent's own session id, a citation's PATH:LINE,
    CONVERSATION:LINE, CONVERSATION@VERSION, an observation id, a tag, HEAD or HEAD~N.

    \b
    Example:
      lattice show HEAD
    """
    is_part = bool(offset or limit is not None or grep is not None)
    if dialogue + stat + full + (raw or is_part) > 1:
        raise InvalidArgument(
            "--dialogue, --stat and --full each show a whole conversation.",
            "Give only one of them, and none of --raw, --offset, --limit and --grep.",
        )
    if raw and (as_json or grep is not None):
        raise InvalidArgument("--raw prints bytes: it takes neither --json nor --grep.")
    store = open_store()
    view = View(output.width(), full)
    if raw:
        output.write_stored(store.raw_blocks(name, offset=offset, limit=limit))
    elif as_json and (dialogue or stat):
        output.emit(store.dialogue(name) if dialogue else store.activity(name))
    elif dialogue:
        output.page(dialogue_lines(store.dialogue(name), view))
    elif stat:
        output.page(activity_lines(store.activity(name), view.width))
    elif not (as_json or is_part) and store.kind_of(name) == "conversation":
        output.page(conversation_lines(store.page(name, size=None), view))
    else:
        _show(store, name, context, offset, limit, grep, as_json=as_json)


def _show(
    store: Store, name: str, context: int, offset: int, limit: int | None, grep: str | None, *, as_json: bool
) -> None:
    """Prints a snapshot, a part of some text, or a conversation as JSON."""
    shown = store.show(name, context=context, offset=offset, limit=limit, grep=grep)
    # The default limit protects a model's context. A person, who has a pager, gets the whole text.
    wants_all = not as_json and not limit and grep is None
    if wants_all and isinstance(shown, Window) and shown.truncated:
        shown = store.show(name, context=context, offset=offset, limit=sys.maxsize)
    if as_json or isinstance(shown, Transcript):
        output.emit(shown)
    elif isinstance(shown, Window):
        output.page(_window(shown))
    else:
        output.page(render.snapshot(shown))
    if isinstance(shown, Window) and shown.matches == []:  # Without --grep, `matches` is None.
        exit_with(1)


def _window(window: Window) -> Iterator[str]:
    """Yields the lines that `--grep` matched, or else the text between its neighbouring messages."""
    if window.matches is not None:
        for match in window.matches:
            yield f"{paint(str(match.line), 'green')}:{safe(match.text)}"
        yield from _redaction_note(window)
        if window.truncated:
            yield paint("More lines match; use --offset or --limit.", dim=True)
        return
    for message in window.before:
        yield from render.message(message, dim=True)
    yield from _heading(window)
    text = _MESSAGE_HEADING.sub(_local_heading, window.text) if window.type == "conversation" else window.text
    yield ""
    yield safe(text).removesuffix("\n")
    yield from _redaction_note(window)
    if window.truncated:
        rest = size(window.total_bytes - window.byte_end)
        yield paint(f"{rest} more: lattice show {short(window.id)} --offset {window.byte_end}", dim=True)
    if window.after:
        yield ""
    for message in window.after:
        yield from render.message(message, dim=True)


def _local_heading(heading: re.Match[str]) -> str:
    """Rewrites the UTC time in a message's heading to the user's time zone."""
    with suppress(InvalidArgument, ValueError, OverflowError):  # A message may hold a look-alike.
        return f"{heading['speaker']} ({render.local_time(heading['time'])})"
    return heading[0]


def _redaction_note(shown: Window) -> Iterator[str]:
    """Yields a line that explains the redaction markers, if the text has any."""
    if shown.redacted:
        yield paint(render.REDACTION_NOTE, dim=True)


def _heading(window: Window) -> Iterator[str]:
    """Yields a window's id, and where its record or tool result came from."""
    yield paint(f"{window.type} {window.id}", "yellow")
    if window.source and window.conversation:
        yield f"From:    {safe(window.speaker or 'bookkeeping')}, {render.local_time(window.time)}"
        yield f"In:      {window.agent} conversation {short(window.conversation)}"
        redacted = " (redacted)" if window.source.redacted else ""
        yield f"Source:  {render.citation(window.source)}{redacted}"
        yield f"SHA-256: {window.source.sha256}"
    if observation := window.observation:
        tool = safe(observation.tool or "a tool")
        if observation.error:
            tool += " (failed)"
        yield f"From:    {tool}, {render.local_time(observation.time)}, {observation.id}"
        if window.conversation:
            yield f"In:      {window.agent} conversation {short(window.conversation)}"
        if observation.arguments:
            yield f"Input:   {safe(observation.arguments)}"
        yield f"Size:    {size(window.total_bytes)}"
