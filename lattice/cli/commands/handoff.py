"""`lattice handoff`: prints a brief from which another agent can go on with a session."""

import click

from lattice.api import HANDOFF_BUDGET
from lattice.cli import output
from lattice.cli.context import common_options, open_store


@click.command("handoff")
@click.argument("name")
@click.option(
    "--budget",
    metavar="TOKENS",
    type=int,
    default=HANDOFF_BUDGET,
    show_default=True,
    help="The most that the brief may take.",
)
@common_options
def command(name: str, budget: int, as_json: bool) -> None:
    """Write a brief for another agent to start from.

    It quotes the goal, later instructions, the files changed and where the session stopped, each with
    a citation. Turns that you rewound are left out.

    \b
    Example:
      lattice handoff $(lattice ls -n 1 | cut -c 1-10) --budget 1000
    """
    brief = open_store().handoff(name, budget=budget)
    if as_json:
        output.emit(brief)
    else:
        output.page(output.safe(brief.text).splitlines())
