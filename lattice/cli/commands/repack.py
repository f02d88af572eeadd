"""`lattice repack`: makes the store smaller without removing anything."""

import click

from lattice.cli import output
from lattice.cli.context import common_options, open_store
from lattice.text.formatting import size


@click.command("repack")
@common_options
def command(as_json: bool) -> None:
    """Store old snapshots as deltas, removing nothing.

    It runs by itself in the background as snapshots pile up, unless repack.auto is false. Hooks and
    other commands carry on meanwhile.

    \b
    Example:
      lattice repack
    """
    freed = open_store().repack()
    if as_json:
        output.emit({"bytes_freed": freed})
    else:
        output.say(f"Repacked, and freed {size(freed)}." if freed else "The store is already packed.")
