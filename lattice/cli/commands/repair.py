"""`lattice repair`: mends a damaged store."""

import click

from lattice.cli import output
from lattice.cli.context import common_options, exit_with, open_store
from lattice.cli.output import paint, safe


@click.command("repair")
@click.option("--dry-run", is_flag=True, help="Say what would be mended, and change nothing.")
@common_options
def command(dry_run: bool, as_json: bool) -> None:
    """Mend what verify and doctor find.

    It rebuilds what can be derived, takes what is missing from remotes and source logs, and deletes
    nothing. It exits 1 if something is gone for good. The store works afterwards either way.

    \b
    Example:
      lattice repair --dry-run
    """
    report = open_store(damaged=True).repair(dry_run=dry_run)
    if as_json:
        output.emit(report)
    else:
        output.say(
            *(f"{paint('mended', 'green')}  {safe(line)}" for line in report.mended),
            *(f"{paint('lost', 'red', bold=True)}    {safe(line)}" for line in report.lost),
            *map(safe, report.notes),
        )
        if not report.mended and not report.lost:
            output.say("Nothing needs mending.")
        elif dry_run:
            output.say("This was a dry run: nothing has changed.")
    exit_with(1 if report.lost else 0)
