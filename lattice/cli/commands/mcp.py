"""`lattice mcp`: serves the store over MCP."""

import sys

import click

from lattice.api import Store
from lattice.cli import output
from lattice.cli.context import common_options, store_path
from lattice.errors import StoreNotFound


@click.command("mcp")
@common_options
def command(as_json: bool) -> None:
    """Serve the store to an agent over MCP, on standard input and output.

    An MCP client starts this itself: `lattice install` sets that up, and `lattice init --json` prints
    the settings for any other client. The server imports only from the folders in
    LATTICE_ALLOWED_ROOTS and, if LATTICE_MCP_AGENT_LOGS=1, the agents' own logs of the project.
    From ~/.lattice it shows only the project that it is started in, unless LATTICE_MCP_SCOPE=all.
    `lattice-mcp` is the same command.

    \b
    Example:
      LATTICE_ALLOWED_ROOTS=~/chat-exports lattice mcp
    """
    from lattice.hosts.server import find_served_store, serve

    try:
        Store(find_served_store(store_path())).close()
    except StoreNotFound as error:
        output.warn(str(error))  # Serving goes on, since a host may refuse to start without its servers.
    if sys.stdin.isatty():
        output.note("Waiting for an MCP client on standard input. Press Ctrl-D to stop.")
    serve(store_path())
