"""`lattice clone`: makes a store from a remote or another store."""

from pathlib import Path

import click

from lattice.api import Store
from lattice.cli import output, render
from lattice.cli.context import json_option
from lattice.cli.notices import print_notices
from lattice.cli.progress import progress
from lattice.text.formatting import plural


@click.command("clone")
@click.argument("url")
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--key",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The age identity that opens an encrypted remote.",
)
@json_option
def command(url: str, directory: Path, key: Path | None, as_json: bool) -> None:
    """Create DIR/.lattice from a remote or another store.

    URL is a path, host:path, or an ssh:// or https:// URL, and becomes the remote origin. DIR may
    exist already, as a checkout of the project's code does.

    \b
    Example:
      lattice clone ../hub.git ../second-copy
    """
    with Store.clone(url, directory, key=key, progress=progress()) as store:
        newest = store.log(limit=1)
        conversations = store.status().conversations
        origin = store.remotes()["origin"]
        print_notices(store)
    if not newest:
        output.warn("The remote is empty: nothing has been pushed to it.")
    if as_json:
        snapshot = newest[0].id if newest else None
        output.emit(
            {"store": str(store.path), "url": origin, "snapshot": snapshot, "conversations": conversations}
        )
    else:
        output.say(f"Cloned {plural(conversations, 'conversation')} into {render.path(str(store.path))}.")
