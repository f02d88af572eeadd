"""`lattice init`: creates a store."""

import os
from pathlib import Path

import click

from lattice.api import Store
from lattice.cli import output
from lattice.cli.context import common_options, store_path
from lattice.errors import InvalidArgument


@click.command("init")
@click.argument(
    "directory", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path)
)
@click.option("--global", "in_home", is_flag=True, help="Create ~/.lattice, the store for every project.")
@click.option(
    "--root",
    "roots",
    metavar="DIR",
    multiple=True,
    help="A folder of logs for `add --all` and the MCP server.",
)
@common_options
def command(directory: Path | None, in_home: bool, roots: tuple[str, ...], as_json: bool) -> None:
    """Create a store in DIR/.lattice.

    It is safe to repeat. It also adopts a store that arrived in someone else's checkout, dropping
    that store's roots and remotes. With --json it prints the settings for an MCP client.

    \b
    Example:
      lattice init --root examples/logs
    """
    if directory and in_home:
        raise InvalidArgument("Give either a folder or --global, not both.")
    with _create_store(Path.home() if in_home else directory, roots) as store:
        settings = store.mcp_config()
        hidden = store.shadowed_store()
    if hidden:
        output.warn(
            f"This store hides {hidden} from commands and hooks that run in {store.path.parent}. "
            f"If you meant to use that one, delete {store.path} before you add anything to it."
        )
    if as_json:
        output.emit({"store": str(store.path), "mcp_config": settings})
        return
    output.say(
        f"The store is in {output.safe(str(store.path))}. Next:",
        "  lattice add --all        import the sessions that your agents already have",
        "  lattice install claude   save new ones as they happen (or codex, or pi)",
    )
    if roots:
        output.say("  lattice init --json      print the settings for any other MCP client")


def _create_store(directory: Path | None, roots: tuple[str, ...]) -> Store:
    """Creates the store in `directory`, else where `--store` or LATTICE_DIR says, else here."""
    if directory:
        return Store.init(directory, roots=roots)
    if named := store_path() or os.environ.get("LATTICE_DIR"):
        return Store.create(named, roots=roots)
    return Store.init(roots=roots)
