"""Formats a conversation for `show`: what was said, each tool call on one line, and edits as diffs."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from lattice.api import ConversationPage, FileChange, Message, Step, Transcript
from lattice.cli import render
from lattice.cli.layout import cells, cut, cut_start, padded
from lattice.cli.output import inline, paint, safe, short
from lattice.text.formatting import plural

_INDENT = "    "
_DIFF_LINES = 16
_DIFF_COLOURS = {"+": "green", "-": "red"}
_LONGEST_SUMMARY = 100
"""Where there is no terminal to fit."""


class View(Struct, frozen=True):
    """The terminal's `width`, if there is one, and whether to show in `full` what is usually folded."""

    width: int | None
    full: bool = False

    def room(self, taken: int) -> int | None:
        """Returns the columns that are left on a line."""
        return self.width and max(10, self.width - taken)


def conversation_lines(page: ConversationPage, view: View) -> Iterator[str]:
    """Yields a conversation's heading and its steps."""
    yield from _heading(page)
    titles = {subagent.id: subagent.title for subagent in page.subagents}
    was_said = True
    for step in page.steps:
        is_said = step.message.kind == "message" and step.message.role in ("user", "assistant")
        if is_said or was_said:
            yield ""
        was_said = is_said
        yield from _said(step.message, view) if is_said else _folded(step, view)
        for subagent in step.subagents:
            yield _subagent(subagent, titles.pop(subagent), _INDENT, view)
    if titles:
        yield from (
            "",
            paint("Subagents" if len(titles) == len(page.subagents) else "Other subagents", bold=True),
        )
        yield from (_subagent(subagent, title, "  ", view) for subagent, title in titles.items())


def dialogue_lines(transcript: Transcript, view: View) -> Iterator[str]:
    """Yields a conversation's heading and its messages."""
    yield from _heading(transcript)
    for message in transcript.messages:
        yield ""
        yield from _said(message, view)


def _heading(shown: ConversationPage | Transcript) -> Iterator[str]:
    yield paint(f"conversation {shown.id}", "yellow")
    yield f"Title:   {inline(shown.title)}"
    yield f"Agent:   {inline(shown.agent)}"
    if isinstance(shown, ConversationPage):
        known = {
            "Session:": shown.session,
            "Folder: ": shown.cwd,
            "Parent: ": shown.parent and short(shown.parent),
        }
        yield from (f"{label} {inline(value)}" for label, value in known.items() if value)
    yield from (f"Source:  {render.path(source)}" for source in shown.sources)
    if len(shown.versions) > 1:
        number = shown.versions.index(shown.version) + 1
        yield f"Version: {number} of {len(shown.versions)}; name another as {short(shown.id)}@N"
    if shown.redacted:
        yield paint(render.REDACTION_NOTE, dim=True)


def _said(message: Message, view: View) -> Iterator[str]:
    """Yields a message's heading and text. People paste code and logs, so their text is not Markdown."""
    yield render.message_heading(message)
    is_markdown = message.role == "assistant" and not message.abandoned
    for line in _text_lines(message.text, view.room(len(_INDENT)), is_markdown=is_markdown):
        yield line and _INDENT + (paint(line, dim=True) if message.abandoned else line)


def _text_lines(text: str, room: int | None, *, is_markdown: bool = False) -> Iterator[str]:
    if room is None:
        return iter(safe(text).strip("\n").split("\n"))
    from lattice.cli.markdown import markdown_lines, wrapped_lines

    return (markdown_lines if is_markdown else wrapped_lines)(text.strip("\n"), room)


def _folded(step: Step, view: View) -> Iterator[str]:
    """Yields one line for a tool call, a thought or injected text, and under it what must not be missed."""
    yield _folded_line(step, view)
    if view.full:
        for message in filter(None, (step.message, step.result)):
            lines = _text_lines(message.text, view.room(len(_INDENT) + 2))
            bar = paint("│" if message is step.result else "┆", dim=True)
            yield from (f"{_INDENT}{bar} {line}".rstrip() for line in lines)
    elif step.error:
        yield _INDENT + paint(cut(inline(step.error), view.room(len(_INDENT)) or _LONGEST_SUMMARY), "red")
    for change in step.changes:
        yield from _diff(change, view, with_path=change.path != step.summary)


def _folded_line(step: Step, view: View) -> str:
    """Formats a step's name and summary, then the size and the id of what is folded away."""
    message = step.message
    is_call = message.kind == "tool_call"
    name = message.tool if is_call else "thinking" if message.kind == "thinking" else message.speaker
    label = f"{'✗' if step.failed else '●' if is_call else '·'} {cut(inline(name or 'tool'), 30)}"
    hidden = step.result or message
    size = "no result" if is_call and not step.result else plural(hidden.text.strip().count("\n") + 1, "line")
    note = f"abandoned, {size}" if message.abandoned else size
    room = view.room(cells(label) + len(note) + len(short(hidden.id)) + 7)
    summary = padded(cut(inline(step.summary), room or _LONGEST_SUMMARY), room or 0)
    is_faint = message.abandoned or not is_call
    label = (
        paint(label, dim=True) if is_faint else paint(label, "red" if step.failed else "magenta", bold=True)
    )
    summary = paint(summary, dim=True) if is_faint else summary
    return f"  {label} {summary}  {paint(f'{note}  {short(hidden.id)}', dim=True)}"


def _diff(change: FileChange, view: View, *, with_path: bool) -> Iterator[str]:
    room = view.room(len(_INDENT))
    if with_path:
        yield _INDENT + paint(cut_start(inline(change.path), room), bold=True)
    lines: Sequence[str] = change.diff if view.full else _with_little_context(change.diff)
    shown = lines if view.full else lines[:_DIFF_LINES]
    for line in shown:
        text = cut(inline(line[:1] + line[1:].expandtabs(4)), None if view.full else room).rstrip()
        colour = _DIFF_COLOURS.get(line[:1])
        yield text and _INDENT + paint(text, colour, dim=colour is None)
    if len(shown) < len(lines):
        yield _INDENT + paint(f"… {plural(len(lines) - len(shown), 'more line')}", dim=True)


def _with_little_context(diff: Sequence[str]) -> list[str]:
    """Keeps only the unchanged lines that are next to a change, with "@@" where more were left out."""
    changed = {number for number, line in enumerate(diff) if line[:1] in _DIFF_COLOURS}
    kept = sorted(
        {near for number in changed for near in (number - 1, number, number + 1) if 0 <= near < len(diff)}
    )
    lines = []
    for previous, number in zip([None, *kept], kept, strict=False):
        if previous is not None and number > previous + 1 and "@@" not in (diff[previous], diff[number]):
            lines.append("@@")
        lines.append(diff[number])
    return lines


def _subagent(conversation: str, title: str, indent: str, view: View) -> str:
    name = render.identifier(conversation)
    return f"{indent}↳ {name}  {cut(inline(title), view.room(len(indent) + len(short(conversation)) + 4))}"
