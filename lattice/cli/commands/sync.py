"""`lattice sync`: imports, pulls and pushes."""

import click

from lattice.cli import output
from lattice.cli.commands import add, pull, push
from lattice.cli.context import common_options, exit_with, open_store
from lattice.cli.notices import announce_format


@click.command("sync")
@click.argument("remote", required=False)
@click.option(
    "--background",
    is_flag=True,
    help="For hooks and timers: keep a failure for `status` and the next session to show.",
)
@common_options
def command(remote: str | None, background: bool, as_json: bool) -> None:
    """Import every agent's new logs, then pull and push.

    This is `add --all`, followed by `pull` and `push` if there is a remote. REMOTE is origin by
    default, or the only remote. The logs are saved first, so being offline loses nothing, and if
    another machine pushes meanwhile, it pulls and pushes again. `lattice install HOST --sync` runs it
    whenever a session ends.

    \b
    Example:
      lattice sync
    """
    report = open_store().sync(remote, background=background)
    add.print_report(report.add, quiet=as_json)
    if report.pull and report.pull.format_raised:
        announce_format()
    if as_json:
        output.emit(report)
    elif report.pull and report.push:
        output.say(*pull.describe(report.pull), *push.describe(report.push))
    else:
        output.say(output.paint("There is no remote yet: see `lattice remote add --help`.", dim=True))
    exit_with(1 if report.add.failed else 0)
