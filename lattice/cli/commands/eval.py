"""`lattice eval`: compares lattice with other kinds of memory."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from lattice.cli import output
from lattice.cli.context import common_options

if TYPE_CHECKING:
    from lattice.evaluation.comparison.run import Comparison

DEFAULT_BUDGET = 400

output_option = click.option(
    "--output",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the report there, as JSON.",
)


def write_report(report: object, file: Path) -> None:
    """Writes an evaluation's report to a file, as indented JSON."""
    file.write_bytes(msgspec.json.format(msgspec.json.encode(report)) + b"\n")


@click.command("eval")
@click.option(
    "--budget",
    default=DEFAULT_BUDGET,
    show_default=True,
    metavar="TOKENS",
    help="For each answer's evidence.",
)
@output_option
@common_options
def command(budget: int, file: Path | None, as_json: bool) -> None:
    """Compare lattice with three other kinds of memory.

    Puts 70 questions about a built-in history to a recent-token window, a rolling summary, flat
    vector search and lattice, and counts the answers whose evidence suffices. It uses a temporary
    store, never yours.

    \b
    Example:
      lattice eval --output eval.json
    """
    from lattice.evaluation.comparison.run import compare

    comparison = compare(budget)
    if file:
        write_report(comparison, file)
    if as_json:
        output.emit(comparison)
    else:
        output.say(*_lines(comparison))


def _lines(comparison: Comparison) -> Iterator[str]:
    """Yields a table with a row for each kind of memory and a column for each topic."""
    yield (
        f"Questions with sufficient evidence, of {comparison.questions}, "
        f"in {comparison.budget:,} tokens from a history of {comparison.history_tokens:,}."
    )
    yield ""
    headings = ["total", *comparison.standings[0].by_topic, "tokens"]
    yield output.paint("  ".join([f"{'memory':22}", *headings]), bold=True)
    for standing in comparison.standings:
        figures = [standing.sufficient, *standing.by_topic.values(), standing.tokens]
        cells = (f"{figure:{len(heading)}}" for figure, heading in zip(figures, headings, strict=True))
        yield "  ".join([f"{standing.memory:22}", *cells])
