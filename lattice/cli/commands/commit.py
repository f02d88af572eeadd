"""`lattice commit`: folds pending tool results into a snapshot."""

import click

from lattice.cli import output, render
from lattice.cli.context import common_options, open_store


@click.command("commit")
@click.option("-m", "--message", help="The snapshot's message.")
@common_options
def command(message: str | None, as_json: bool) -> None:
    """Fold pending tool results into a snapshot.

    They are durable and searchable without this; `add`, `push` and `gc` also do it.

    \b
    Example:
      lattice commit -m "Before the upgrade"
    """
    snapshot = open_store().commit(message)
    if as_json:
        output.emit({"snapshot": snapshot})
    elif snapshot:
        output.say(f"Made snapshot {render.identifier(snapshot)}.")
    else:
        output.say("Nothing is pending.")
