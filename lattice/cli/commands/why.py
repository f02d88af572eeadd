"""`lattice why`: prints the conversations that wrote some code.

The output is also Markdown. All stored text is in indented blocks, where a pull request shows it as it is.
"""

import textwrap
from collections.abc import Iterator

import click

from lattice.api import Quote, Turn, Why, Writer
from lattice.cli import output, render
from lattice.cli.context import common_options, exit_with, open_store
from lattice.cli.output import inline, paint, safe, short
from lattice.text.formatting import plural

_WIDTH = 100
_INDENT = "    "
_QUOTED_LINES = 8
_FILES_SHOWN = 5
_TURNS_SHOWN = 3


@click.command("why")
@click.argument("target", default="HEAD", metavar="[COMMIT | A..B | FILE:LINE]")
@click.option("--full", is_flag=True, help="Show every prompt and file, and quote messages whole.")
@common_options
def command(target: str, full: bool, as_json: bool) -> None:
    """Show the conversations that wrote a commit, a branch or a line.

    Each comes with the prompts that led to its edits, and what the agent said of them. The default is
    HEAD; FILE:FIRST-LAST and FILE work too. The output can be pasted into a pull request. Exits with 1
    if no conversation wrote any of it.

    \b
    Example:
      lattice why main..HEAD
    """
    answer = open_store().why(target)
    for warning in answer.warnings:
        output.warn(warning)
    if as_json:
        output.emit(answer)
    elif answer.conversations:
        output.page(_answer(answer, full))
    elif not answer.warnings:
        output.note(_nothing_found(answer))
    exit_with(0 if answer.conversations else 1)


def _nothing_found(answer: Why) -> str:
    if answer.path is None and not answer.commits:
        return "There are no commits in that range."
    if answer.path is None and not answer.lines:
        return "That adds no lines of text, white space aside, and no stored conversation removed any."
    return f"No stored conversation wrote {_subject(answer)}. `lattice add --all` imports new logs."


def _subject(answer: Why) -> str:
    lines = plural(answer.lines, "line")
    if answer.path is not None:
        return "this line" if answer.lines == 1 else f"these {lines}"
    if [answer.commit] == answer.commits:
        return f"the {lines} added by {short(answer.commits[0])}"
    return f"the {lines} added by {plural(len(answer.commits), 'commit')}"


def _answer(answer: Why, full: bool) -> Iterator[str]:
    written = sum(writer.lines for writer in answer.conversations)
    share = "" if written == answer.lines else f"{written:,} of "
    deed = f"wrote {share}{_subject(answer)}" if written else "removed lines"
    yield f"{plural(len(answer.conversations), 'conversation')} {deed}."
    for writer in answer.conversations:
        yield from _writer(writer, full)


def _writer(writer: Writer, full: bool) -> Iterator[str]:
    work = plural(writer.lines, "line") if writer.lines else f"{plural(writer.removed, 'line')} removed"
    agent = f"{inline(writer.agent)} subagent" if writer.parent else inline(writer.agent)
    yield ""
    yield f"{paint(f'### {work} by {agent}', bold=True)}, conversation {render.identifier(writer.id)}"
    yield ""
    files = writer.files if full else writer.files[:_FILES_SHOWN]
    others = f" and {len(writer.files) - len(files)} more" if files != writer.files else ""
    if not any(turn.prompt and turn.prompt.text.startswith(writer.title[:40]) for turn in writer.turns):
        yield from _block(inline(writer.title), None if full else 1)
    yield from (paint(line, "cyan") for line in _block(inline(", ".join(files) + others), None))
    largest = sorted(writer.turns, key=lambda turn: -turn.lines)[: None if full else _TURNS_SHOWN]
    shown = [turn for turn in writer.turns if turn in largest]
    for place, turn in enumerate(shown):
        quoted = [quote for earlier in shown[:place] for quote in (earlier.prompt, earlier.earlier_prompt)]
        yield from _turn(turn, quoted, None if full else _QUOTED_LINES)
    if hidden := len(writer.turns) - len(shown):
        yield ""
        yield paint(f"And {plural(hidden, 'smaller prompt')}, which `--full` shows.", dim=True)


def _turn(turn: Turn, quoted: list[Quote | None], most_lines: int | None) -> Iterator[str]:
    if turn.earlier_prompt and turn.earlier_prompt not in quoted:
        yield from _quote("Earlier prompt", "user", turn.earlier_prompt, most_lines)
    if turn.prompt:
        yield from _quote("Prompt", "user", turn.prompt, most_lines)
    if turn.reply:
        yield from _quote("Reply", "assistant", turn.reply, most_lines)


def _quote(label: str, role: str, quote: Quote, most_lines: int | None) -> Iterator[str]:
    time = paint(render.local_time(quote.time), dim=True)
    yield ""
    yield f"{paint(label, render.ROLE_COLOURS[role], bold=True)} {render.identifier(quote.record)}, {time}:"
    yield ""
    yield from _block(safe(quote.text), most_lines)


def _block(text: str, most_lines: int | None) -> list[str]:
    """Wraps and indents text, and cuts it after `most_lines`."""
    width = max(min(output.width() or _WIDTH, _WIDTH) - len(_INDENT) - 2, 20)
    lines: list[str] = []
    for line in text.strip().split("\n"):
        lines += textwrap.wrap(line, width, break_on_hyphens=False) or [""]
        if most_lines and len(lines) > most_lines:
            lines = ("\n".join(lines[:most_lines]).rstrip() + " …").split("\n")
            break
    return [_INDENT + line if line else "" for line in lines]
