"""Prints a search's results for a person."""

import os
import textwrap
from collections.abc import Iterator

from lattice.api import Bundle, Evidence
from lattice.cli import output, render
from lattice.cli.excerpts import excerpt_lines
from lattice.cli.output import inline, paint, safe, short
from lattice.text.formatting import plural, speaker

_INDENT = "    "
_TITLE_CHARACTERS = 60
_WIDEST = 120
_NARROWEST = 30


def print_bundle(bundle: Bundle, *, hints: bool = True) -> None:
    """Prints the results, or says on stderr why there are none and prints the nearest.

    `hints` suggest the next command or flag. `demo` turns them off, since its store is gone by then.
    """
    if not bundle.results:
        output.note(_why_nothing(bundle, hints))
    lines: list[str] = []
    if bundle.trace:
        from lattice.cli.traces import trace_lines

        lines += trace_lines(bundle.trace)
    for best, *others in bundle.by_turn():
        lines += [_heading(best), *_source(best), *_text(best)]
        for result in others:
            lines += [_heading_in_turn(result), *_text(result)]
        lines.append("")
    if bundle.results:
        lines.append(_footer(bundle, hints))
    output.page(lines)


def _footer(bundle: Bundle, hints: bool) -> str:
    omitted = f", {bundle.omitted} more over the budget" if bundle.omitted else ""
    totals = f"{plural(len(bundle.results), 'result')}{omitted}, confidence {bundle.confidence:.2f}."
    more = f" For more: {paint(_show_command(bundle.results[0]), bold=True)}" if hints else ""
    return paint(totals, dim=True) + more


def _why_nothing(bundle: Bundle, hints: bool) -> str:
    if bundle.omitted:
        return "There is evidence, but none fits in --max-bytes."
    if bundle.nearest:
        hint = " (--no-abstain shows more)" if hints else ""
        return f"No good evidence (confidence {bundle.confidence:.2f}). These come nearest{hint}:"
    return "Found no match. Other words, dates or filters may find one."


def _show_command(result: Evidence) -> str:
    """Returns the `lattice show` command that prints more around a result."""
    offset = result.next_action.arguments["offset"] if result.next_action else 0
    if offset or result.kind == "artifact":
        context = " -C 2" if result.kind == "artifact" and result.conversation else ""
        return f"lattice show {short(result.id)} --offset {offset} --limit 8192{context}"
    return f"lattice show {short(result.id)} -C 2"


def _heading(result: Evidence) -> str:
    details = "  ".join(filter(None, [render.local_time(result.time), result.agent]))
    title = textwrap.shorten(inline(result.title or ""), _TITLE_CHARACTERS, placeholder="…")
    if title == "…":  # It has no space to be cut at.
        title = inline(result.title or "")[:_TITLE_CHARACTERS] + "…"
    parts = [*_who(result), paint(safe(details), dim=True), paint(title, bold=True), *_marks(result)]
    return "  ".join(filter(None, parts))


def _heading_in_turn(result: Evidence) -> str:
    """Returns the heading of a result that is printed under a better one from its turn."""
    place = f"line {result.source.line}" if result.source.line else inline(result.source.pointer or "")
    details = paint(f"same turn, {place}".removesuffix(", "), dim=True)
    return "  " + "  ".join([*_who(result), details, *_marks(result)])


def _who(result: Evidence) -> list[str]:
    name = speaker(result.role, result.kind, result.tool, result.name)
    return [render.identifier(result.id), paint(inline(name), render.ROLE_COLOURS[result.role], bold=True)]


def _marks(result: Evidence) -> Iterator[str]:
    if result.occurrences > 1:
        yield paint(f"seen {result.occurrences} times", dim=True)
    if result.abandoned:
        yield paint("abandoned", "red")
    if result.superseded_by:
        yield paint(f"superseded by {short(result.superseded_by)}", "red")


def _source(result: Evidence) -> Iterator[str]:
    if result.conversation and result.kind == "artifact":
        yield paint(f"archived from conversation {short(result.conversation)}", "cyan")
    elif result.conversation:
        yield paint(render.citation(result.source), "cyan")


def _text(result: Evidence) -> list[str]:
    """Returns the excerpt, wrapped if there is a terminal or `COLUMNS` to give a width."""
    given = os.environ.get("COLUMNS", "")  # `shutil` would read both, but is slow to import.
    columns = (
        int(given) if given.isdecimal() else os.get_terminal_size().columns if output.is_terminal() else 0
    )
    width = min(max(columns, _NARROWEST), _WIDEST) - len(_INDENT) if columns else None
    return [_INDENT + line for line in excerpt_lines(result, width)]
