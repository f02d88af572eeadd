"""`lattice blame`: prints a file beside the conversations that wrote it."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache
from itertools import groupby, zip_longest

import click

from lattice.api import Blame, BlamedLine, BlamedRun
from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.layout import cells, cut, padded
from lattice.cli.output import paint, safe
from lattice.errors import InvalidArgument

_WIDE_COLUMNS = 130
"""In a narrower terminal the prompt goes above its lines, since beside them it would leave no room."""
_PROMPT_COLUMNS = 36
_PROMPT_LINES = 4
_LABEL_COLUMNS = len("0123456789 2026-03-01")


@click.command("blame")
@click.argument("file")
@click.option("-L", "span", metavar="A,B", help="Only the lines from A to B. Also A,+COUNT, A, and ,B.")
@common_options
def command(file: str, span: str | None, as_json: bool) -> None:
    """Show each line of a file beside the conversation that wrote it.

    The file is read as it is now, committed or not. Lines that no stored conversation wrote stay blank.

    \b
    Example:
      lattice blame -L 3,7 uploader/retry.py
    """
    first, last = _parse_span(span or "")
    blamed = open_store().blame(file, first=first, last=last)
    for warning in blamed.warnings:
        output.warn(warning)
    if as_json:
        output.emit(blamed)
    else:
        output.page(_listing(blamed))


def _parse_span(span: str) -> tuple[int, int | None]:
    found = re.fullmatch(r"(\d{1,9})?(?:,(\+)?(\d{1,9})?)?", span)
    if not found:
        raise InvalidArgument(f"-L takes line numbers, not {span!r}.", "Write it as -L 10,40.")
    first = int(found[1] or 1)
    return first, int(found[3]) + (first - 1 if found[2] else 0) if found[3] else None


def _listing(blamed: Blame) -> Iterator[str]:
    """Yields the lines, in groups that came of one prompt."""
    runs = {number: run for run in blamed.runs for number in range(run.first, run.last + 1)}
    digits = len(str(blamed.lines[-1].line)) if blamed.lines else 0
    columns = output.width() or _WIDE_COLUMNS

    def origin(line: BlamedLine) -> object:
        return line.conversation and (line.conversation, runs[line.line].prompt_record)

    for _, group in groupby(blamed.lines, origin):
        lines = list(group)
        run = runs.get(lines[0].line)
        codes = [_code(line, digits) for line in lines]
        yield from _beside(run, codes) if columns >= _WIDE_COLUMNS else _above(run, codes, columns)


def _code(line: BlamedLine, digits: int) -> str:
    bar = paint("│", "yellow") if line.conversation else " "
    return f"{paint(str(line.line).rjust(digits), dim=True)} {bar} {safe(line.text).expandtabs(4)}".rstrip()


def _beside(run: BlamedRun | None, codes: list[str]) -> Iterator[str]:
    label = _label(run) if run else " " * _LABEL_COLUMNS
    prompt = _prompt_column(_prompt(run), min(len(codes), _PROMPT_LINES)) if run else []
    for code, words in zip_longest(codes, prompt, fillvalue=" " * _PROMPT_COLUMNS):
        yield f"{label} {paint(words, 'green')} {code}"


def _above(run: BlamedRun | None, codes: list[str], columns: int) -> Iterator[str]:
    if run:
        yield f"{_label(run)} {paint(cut(_prompt(run), columns - _LABEL_COLUMNS - 1), 'green')}"
    yield from codes


def _label(run: BlamedRun) -> str:
    date = render.local_date(run.time) if run.time else "undated   "
    return f"{render.identifier(run.conversation)} {paint(date, dim=True)}"


def _prompt(run: BlamedRun) -> str:
    """Returns the start of the prompt, or else of the title, on one line."""
    return safe(" ".join((run.prompt or run.title)[: 2 * _WIDE_COLUMNS].split()))


@cache
def _prompt_column(text: str, most_lines: int) -> list[str]:
    """Wraps a prompt to its column. Cached, since one prompt usually stands beside many groups of lines."""
    lines = textwrap.wrap(text, _PROMPT_COLUMNS if cells(text) == len(text) else _PROMPT_COLUMNS // 2)
    lines[most_lines - 1 :] = [cut(" ".join(lines[most_lines - 1 :]), _PROMPT_COLUMNS)]
    return [padded(line, _PROMPT_COLUMNS) for line in lines]
