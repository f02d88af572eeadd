"""`lattice doctor`: checks the store, its settings and the hosts."""

import click

from lattice.cli import output
from lattice.cli.context import common_options, exit_with, open_store
from lattice.cli.output import paint, safe


@click.command("doctor")
@common_options
def command(as_json: bool) -> None:
    """Check the store, its settings and the hosts, with a fix for each fault.

    \b
    Example:
      lattice doctor
    """
    diagnosis = open_store().doctor()
    if as_json:
        output.emit(diagnosis)
    else:
        width = max(len(check.name) for check in diagnosis.checks)
        for check in diagnosis.checks:
            mark = paint("ok  ", "green") if check.ok else paint("FAIL", "red", bold=True)
            output.say(f"{mark}  {check.name:{width}}  {safe(check.detail)}")
            if check.fix:
                output.say(f"{'':{width + 8}}{safe(check.fix)}")
    exit_with(0 if diagnosis.ok else 1)
