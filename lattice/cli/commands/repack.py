"""`lattice repack`: makes the store smaller without removing anything."""

import click

from lattice.api import Store
from lattice.cli import output
from lattice.cli.context import common_options, open_store, store_path
from lattice.text.formatting import size


@click.command("repack")
@click.option("--background", is_flag=True, help="For hooks and timers: keep a failure for `status` to show.")
@common_options
def command(background: bool, as_json: bool) -> None:
    """Store old snapshots as deltas, removing nothing.

    It runs by itself in the background as snapshots pile up, unless repack.auto is false. Hooks and
    other commands carry on meanwhile.

    \b
    Example:
      lattice repack
    """
    if background:  # `open_store` would print the store's notices, once and for all, where nobody reads.
        with Store(store_path()) as store:
            freed = store.repack(background=True)
    else:
        freed = open_store().repack()
    if as_json:
        output.emit({"bytes_freed": freed})
    else:
        output.say(f"Repacked, and freed {size(freed)}." if freed else "Nothing was freed.")
