"""`lattice reindex`: rebuilds everything that is derived."""

import click

from lattice.cli import output, render
from lattice.cli.context import common_options, open_store


@click.command("reindex")
@common_options
def command(as_json: bool) -> None:
    """Derive the index, the summary tree and the cache again.

    It makes a snapshot only if this lattice reads the stored records differently.

    \b
    Example:
      lattice reindex
    """
    snapshot = open_store().reindex()
    if as_json:
        output.emit({"snapshot": snapshot})
    elif snapshot:
        output.say(f"Rebuilt the index and the cache: snapshot {render.identifier(snapshot)}.")
    else:
        output.say("Rebuilt the cache. The index was up to date.")
