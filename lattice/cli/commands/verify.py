"""`lattice verify`: checks the store for damage."""

import click

from lattice.cli import output
from lattice.cli.context import common_options, exit_with, open_store
from lattice.cli.output import paint, safe
from lattice.text.formatting import plural


@click.command("verify")
@click.option("--sources", is_flag=True, help="Also compare with this machine's source files.")
@common_options
def command(sources: bool, as_json: bool) -> None:
    """Rehash everything, and check the derived trees.

    It repairs nothing, and exits 1 if it finds a problem. A source that is missing or has grown is
    no problem; one that has changed is.

    \b
    Example:
      lattice verify --sources
    """
    report = open_store().verify(sources=sources)
    if as_json:
        output.emit(report)
    else:
        for problem in report.problems:
            output.say(
                f"{paint(problem.kind, 'red', bold=True)} {safe(problem.object)}",
                f"    {safe(problem.detail)}",
            )
        found = plural(len(report.problems), "problem") if report.problems else "no problems"
        hints = dict.fromkeys(problem.hint for problem in report.problems)
        output.say(f"Checked {plural(report.snapshots, 'snapshot')}: {found}.", *hints, *report.notes)
    exit_with(0 if report.ok else 1)
