"""`lattice golden-eval`: checks search against labelled questions."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lattice.cli import output
from lattice.cli.commands.eval import output_option, write_report
from lattice.cli.context import common_options, exit_with

if TYPE_CHECKING:
    from lattice.evaluation.golden.gates import Gate
    from lattice.evaluation.golden.run import GoldenReport


@click.command("golden-eval")
@output_option
@common_options
def command(file: Path | None, as_json: bool) -> None:
    """Check search against labelled questions about coding sessions.

    Lists the questions that it gets wrong, then each gate. If a gate fails the exit status is 1.
    It uses a temporary store, never yours.

    \b
    Example:
      lattice golden-eval --output golden.json
    """
    from lattice.evaluation.golden.run import golden_eval

    report = golden_eval()
    if file:
        write_report(report, file)
    if as_json:
        output.emit(report)
    else:
        output.say(*_lines(report))
    exit_with(0 if report.passed else 1)


def _lines(report: GoldenReport) -> Iterator[str]:
    """Yields the questions that search got wrong, then each gate's verdict."""
    missed = [outcome for outcome in report.questions if outcome.fault]
    yield f"Missed {len(missed)} of {len(report.questions)} questions about {report.conversations} sessions."
    for outcome in missed:
        yield output.paint(f"  {outcome.fault:17} {outcome.topic:13} {outcome.question}", dim=True)
    yield ""
    yield from map(_gate_line, report.gates)


def _gate_line(gate: Gate) -> str:
    verdict = output.paint("pass", "green") if gate.passed else output.paint("FAIL", "red", bold=True)
    value = "none" if gate.value is None else f"{gate.value:.3f}"
    return f"{verdict}  {gate.name.replace('_', ' '):22} {value:5}  {gate.bound} {gate.threshold:.2f}"
