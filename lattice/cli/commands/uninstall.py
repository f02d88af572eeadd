import click

from lattice.cli import output
from lattice.cli.commands.install import as_document, changed_files, setup_options
from lattice.install import HOSTS


@click.command("uninstall")
@setup_options
def command(host: str, everywhere: bool, dry_run: bool, as_json: bool) -> None:
    """Take lattice out of an agent's settings.

    HOST is claude, codex or pi. Only what `lattice install` added is removed. The store stays.

    \b
    Example:
      lattice uninstall claude
    """
    from lattice.install.plans import plan_uninstall

    plan = plan_uninstall(host, everywhere=everywhere)
    if not dry_run:
        plan.carry_out()
    if as_json:
        return output.emit(as_document(host, plan, dry_run))
    place = "globally" if everywhere else "for this project; try --global"
    lines = changed_files(plan, dry_run) or [f"lattice is not installed in {HOSTS[host]} {place}."]
    return output.say(*lines)
