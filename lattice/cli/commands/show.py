"""`lattice show`: prints a record, an artifact, a conversation or a snapshot."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress

import click

from lattice.api import Transcript, Window
from lattice.cli import output, render
from lattice.cli.context import common_options, exit_with, open_store
from lattice.cli.output import inline, paint, safe, short
from lattice.errors import InvalidArgument
from lattice.text.formatting import size

# A window on a conversation has its times in UTC, so that its byte offsets are the same everywhere.
_MESSAGE_HEADING = re.compile(r"^(?P<speaker>## .*) \((?P<time>[\d-]{10}T[\d:]{8}Z)\)$", re.MULTILINE)


@click.command("show")
@click.argument("name")
@click.option("--raw", is_flag=True, help="Print the stored bytes, and nothing else.")
@click.option("-C", "--context", default=0, metavar="N", help="Show N records before and after it.")
@click.option("--offset", default=0, metavar="N", help="Start at this byte, or with --grep at this match.")
@click.option("--limit", type=int, metavar="N", help="At most this many bytes, or with --grep lines.")
@click.option("--grep", metavar="TEXT", help="Only the lines with TEXT, in any letter case.")
@common_options
def command(
    name: str, raw: bool, context: int, offset: int, limit: int | None, grep: str | None, as_json: bool
) -> None:
    """Show a record, an artifact, a conversation or a snapshot.

    NAME is 7 or more digits of an id, CONVERSATION:LINE, CONVERSATION@VERSION, an observation id,
    a tag, HEAD or HEAD~N.

    \b
    Example:
      lattice show HEAD
    """
    store = open_store()
    if raw:
        if as_json or grep is not None:
            raise InvalidArgument("--raw prints bytes: it takes neither --json nor --grep.")
        output.write_stored(store.raw_blocks(name, offset=offset, limit=limit))
        return
    shown = store.show(name, context=context, offset=offset, limit=limit, grep=grep)
    # The default limit protects a model's context. A person, who has a pager, gets the whole text.
    wants_all = not as_json and not limit and grep is None
    if wants_all and isinstance(shown, Window) and shown.truncated:
        shown = store.show(name, context=context, offset=offset, limit=sys.maxsize)
    if as_json:
        output.emit(shown)
    elif isinstance(shown, Window):
        output.page(_window(shown))
    elif isinstance(shown, Transcript):
        output.page(_transcript(shown))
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


def _redaction_note(shown: Window | Transcript) -> Iterator[str]:
    """Yields a line that explains the redaction markers, if the text has any."""
    if shown.redacted:
        yield paint("This text was redacted: each [REDACTED:…] marker stands where a secret was.", dim=True)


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


def _transcript(transcript: Transcript) -> Iterator[str]:
    """Yields a conversation's title, agent and sources, then every message."""
    yield paint(f"conversation {transcript.id}", "yellow")
    yield f"Title:   {inline(transcript.title)}"
    yield f"Agent:   {transcript.agent}"
    yield from (f"Source:  {render.path(source)}" for source in transcript.sources)
    if len(transcript.versions) > 1:
        number = transcript.versions.index(transcript.version) + 1
        yield f"Version: {number} of {len(transcript.versions)}; name another as {short(transcript.id)}@N"
    yield from _redaction_note(transcript)
    yield ""
    for message in transcript.messages:
        yield from render.message(message)
