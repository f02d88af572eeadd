"""`lattice uninstall`: takes lattice out of a host's settings."""

import click

from lattice.api import HOSTS, Store
from lattice.cli import output
from lattice.cli.commands.install import as_document, changed_files, setup_options


@click.command("uninstall")
@setup_options
def command(host: str, everywhere: bool, dry_run: bool, as_json: bool) -> None:
    """Take lattice out of an agent's settings.

    HOST is claude, codex or pi. Only what `lattice install` added is removed. The store stays.

    \b
    Example:
      lattice uninstall claude
    """
    plan = Store.uninstall(host, everywhere=everywhere, dry_run=dry_run)
    if as_json:
        output.emit(as_document(host, plan, dry_run))
    elif changed := changed_files(plan, dry_run):
        output.say(*changed)
    else:
        place = "globally" if everywhere else "for this project; try --global"
        output.say(f"lattice is not installed in {HOSTS[host]} {place}.")
